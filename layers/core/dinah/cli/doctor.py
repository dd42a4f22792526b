"""`dinah doctor`"""

import json

import typer

from dinah.cli.stack_option import chosen_stack
from dinah.core.clock import Clock
from dinah.core.feature import Verdict
from dinah.core.settings import local_values
from dinah.operating.checks import CHECKS
from dinah.operating.doctor import CheckContext, run_checks

_COLOURS = {Verdict.OK: "green", Verdict.NOTE: "yellow", Verdict.FAULT: "red"}
_VERDICT_WIDTH = 9


def show_findings(*, as_json: bool) -> bool:
    """Whether no check found a fault."""
    rows, width = [], max(len(check.name) for check in CHECKS) + 2
    with CheckContext(chosen_stack.get(), local_values, Clock()) as context:
        for name, finding in run_checks(context, CHECKS):
            rows.append({"check": name, "verdict": finding.verdict, "text": finding.text})
            if not as_json:
                verdict = typer.style(finding.verdict.ljust(_VERDICT_WIDTH), _COLOURS.get(finding.verdict))
                text = finding.text.replace("\n", "\n" + " " * (_VERDICT_WIDTH + width))
                typer.echo(f"{verdict}{name.ljust(width)}{text}")
    is_well = all(row["verdict"] != Verdict.FAULT for row in rows)
    if as_json:
        typer.echo(json.dumps({"ok": is_well, "checks": rows}))
    return is_well
