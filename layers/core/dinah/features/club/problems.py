"""Reads judges and problems as people write them: `CodeForces-4A`, `cf 4a`, `4A`."""

import re
from collections.abc import Sequence

_SHORT_NAMES = {"cf": "codeforces", "luogu": "洛谷"}


def judge_called(judges: Sequence[str], typed: str) -> str | None:
    wanted = typed.strip().casefold()
    by_name = {judge.casefold(): judge for judge in judges}
    return by_name.get(wanted) or by_name.get(_SHORT_NAMES.get(wanted, ""))


def split_problem(judges: Sequence[str], typed: str) -> tuple[str | None, str]:
    """The judge, where the text starts with a known one, and the rest."""
    for gap in reversed(list(re.finditer(r"[\s:/_-]+|(?<=[^\W\d])(?=\d)", typed))):
        if (judge := judge_called(judges, typed[: gap.start()])) and typed[gap.end() :]:
            return judge, typed[gap.end() :]
    return None, typed
