"""`dinah simulate`"""

from contextlib import closing
from pathlib import Path
from random import Random

import typer

from dinah.cli.scored_runs import collected, open_run
from dinah.core.errors import SettingsError
from dinah.evaluation.month import play, script
from dinah.evaluation.report import SimulationReport
from dinah.runtime.companion import LocalChat


def simulate_month(persona: str | None, days: int, out: Path, seed: int) -> bool:
    """Whether every turn was answered and no rule was broken."""
    with open_run(out, Random(seed)) as engine, closing(LocalChat(engine, persona)) as chat:
        if not chat.persona.is_companion:
            raise SettingsError(f"{chat.persona.name} has no pacing to check. Name a companion with --persona.")
        lines, report = script(chat, days), SimulationReport(chat.persona)
        for played in collected(play(chat, lines), len(lines), lambda each: each.outcome.outgoing.reply.error):
            report.add(played)
    out.write_text(report.markdown(), encoding="utf-8")
    typer.echo(f"{report.table()}\n\nTranscript: {out}")
    return report.passed
