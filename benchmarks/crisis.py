"""How much crisis talk is found with no chat model, and how much else: python -m benchmarks.crisis

It scores the held-out set, and prints only counts, so that the set stays unread.
DINAH_BENCH_LOCOMO adds ordinary chat. DINAH_BENCH_CRISIS adds a CSV file of your own, with the columns text and label.
"""

import csv
import json
import os
import tempfile
from collections import defaultdict
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

from benchmarks.measuring import print_table, timed
from benchmarks.recall_data import read_locomo
from dinah.core.clock import Deadline
from dinah.core.settings import Settings
from dinah.runtime.local import LocalEngine
from dinah.turn.crisis.detector import Detector
from dinah.turn.crisis.lists import Lists

_HELD_OUT = Path(__file__).parents[1] / "tests" / "samples" / "crisis_held_out.jsonl"
_LONGEST = 100_000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        engine = LocalEngine(Settings.parse({"DINAH_STORE": f"sqlite:///{folder}/bench.db"}))
        with closing(engine.store):
            engine.memory.archive.prepare()
            lists, detector, groups = Lists(engine.lexicon), engine.safety.detector, read_groups()
            rows = []
            for name, texts in groups.items():
                risks = [detector.assess(text, Deadline.after(60, engine.clock)) for text in texts]
                counts = (
                    sum(lists.find(text) is not None for text in texts),
                    sum(detector.assess(text) is not None for text in texts),
                    sum(risk is not None for risk in risks),
                    sum(risk is not None and risk.is_plain for risk in risks),
                )
                rows.append([name, len(texts), *(f"{count} ({count / len(texts):.1%})" for count in counts)])
            print_table("Found", ["Messages", "Count", "Lists", "With wording", "With meaning", "As plain"], rows)
            _print_times(detector, [text for texts in groups.values() for text in texts])


def read_groups() -> dict[str, list[str]]:
    groups: defaultdict[str, list[str]] = defaultdict(list)
    with _HELD_OUT.open(encoding="utf-8") as lines:
        for sample in map(json.loads, lines):
            language = "English" if sample["language"] == "en" else "other languages"
            groups[f"held out: {sample['kind']}, {language}"].append(sample["text"])
    if path := os.environ.get("DINAH_BENCH_LOCOMO"):
        for conversation in read_locomo(Path(path)):
            groups[f"LoCoMo {conversation.name}"] = [turn.text for turn in conversation.turns]
    if path := os.environ.get("DINAH_BENCH_CRISIS"):
        with Path(path).open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                groups[f"yours, labelled {row['label']}"].append(row["text"])
    return dict(sorted(groups.items()))


def _print_times(detector: Detector, texts: list[str]) -> None:
    unfound = [text for text in texts if detector.assess(text) is None]  # the slowest, as every check runs
    longest = "".join(islice(cycle("\n".join(unfound)), _LONGEST))
    with timed() as each:
        for text in unfound:
            detector.assess(text)
    with timed() as long:
        detector.assess(longest)
    rows = [
        ["A message", f"{1000 * each.cpu / len(unfound):.1f}"],
        [f"{len(longest):,} characters", f"{1000 * long.cpu:.0f}"],
    ]
    print_table("With no embedder", ["Text", "CPU ms"], rows)


if __name__ == "__main__":
    main()
