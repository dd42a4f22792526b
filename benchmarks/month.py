"""The scripted month of `dinah simulate`, on the built-in model."""

from contextlib import closing
from random import Random

from benchmarks.measuring import print_target
from dinah.core.settings import Settings
from dinah.evaluation.month import play, script
from dinah.evaluation.report import SimulationReport
from dinah.operating.scratch import scratch_engine
from dinah.runtime.companion import LocalChat

DAYS = 30


def main() -> None:
    with scratch_engine(Settings.parse({}), Random(1)) as engine, closing(LocalChat(engine)) as chat:
        report = SimulationReport(chat.persona)
        for played in play(chat, script(chat, DAYS)):
            report.add(played)
    print(report.table())
    found = f"{report.broken.total()} broken and {report.failures} failed, in {len(report.replies)} replies"
    print_target("no rule of pacing is broken, and no turn fails", found, met=report.passed)


if __name__ == "__main__":
    main()
