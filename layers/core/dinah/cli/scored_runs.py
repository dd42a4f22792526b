"""What `dinah simulate` and `dinah evaluate` share."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from random import Random
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from dinah.cli.startup import read_settings
from dinah.core.errors import SettingsError
from dinah.core.settings import Settings
from dinah.operating.scratch import scratch_engine
from dinah.runtime.local import LocalEngine

_FAILURES_TO_GIVE_UP = 3

_Result = TypeVar("_Result")


def open_run(
    out: Path, random: Random | None = None, /, adjusted: Callable[[Settings], Settings] = lambda settings: settings
) -> AbstractContextManager[LocalEngine]:
    """--out is tried before any model call is paid for."""
    settings = read_settings()
    try:
        out.open("a").close()
    except OSError as error:
        raise SettingsError(f"{out} cannot be written ({error.strerror}). Choose another --out.") from None
    return scratch_engine(adjusted(settings), random)


def collected(coming: Iterable[_Result], total: int, error_of: Callable[[_Result], str | None]) -> list[_Result]:
    results = []
    for result in track(coming, "Asking", total, console=Console(stderr=True), transient=True):
        results.append(result)
        if len(results) == _FAILURES_TO_GIVE_UP and all(map(error_of, results)):
            raise SettingsError(f"The model is not answering: {error_of(result)}")
    return results
