"""How well quoted verses are checked: DINAH_BENCH_ISLAMICEVAL=<folder> python -m benchmarks.scripture

docs/reference/measurements.md explains the measures.
"""

import os
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks.islamiceval import SETTING, Answer, Marked, read_answers
from benchmarks.measuring import print_table, print_target
from dinah.core.prompt_folders import PromptFolders
from dinah.features.scripture.checker import Checker, Kind, Quotation, Status
from dinah.features.scripture.quran import quran
from dinah.features.scripture.spelling import words_in

PUBLISHED = {"A": 90.06, "B": 89.82, "C": 68.2}  # the best, on the hidden test set, with hadith too
MOST_MILLISECONDS = 100
_WRONG = (Status.CORRECTED, Status.NOT_FOUND)


def covering(marked: Marked, found: list[Quotation]) -> Quotation | None:
    """The quotation that shares most characters with the marked one."""
    best = max(found, key=lambda each: min(each.end, marked.end) - max(each.start, marked.start), default=None)
    return best if best and best.start < marked.end and marked.start < best.end else None


def _finding(answer: Answer, found: list[Quotation]) -> float:
    """Macro F1 over characters, of "verse" and "no verse"."""
    marked = {at for each in answer.marked if each.is_verse for at in range(each.start, each.end)}
    ours = {at for each in found if each.kind is Kind.VERSE for at in range(each.start, each.end)}
    everything = set(range(len(answer.text)))
    classes = [(one, other) for one, other in ((marked, ours), (everything - marked, everything - ours)) if one | other]
    return statistics.mean(2 * len(one & other) / (len(one) + len(other)) for one, other in classes)


def _is_corrected_rightly(marked: Marked, found: Quotation | None) -> bool:
    """With the same whole verses, or with none where the labellers found none."""
    given = quran().text(found.passage) if found and found.passage else ""
    wanted = "" if marked.correction.strip() == "خطأ" else marked.correction
    return [each.letters for each in words_in(given)] == [each.letters for each in words_in(wanted)]


def main() -> int:
    if not os.environ.get(SETTING):
        print(f"Scripture is not measured: set {SETTING} to IslamicEval's folder (docs/reference/measurements.md).")
        return 0
    checker, answers = Checker(PromptFolders()), read_answers(Path(os.environ[SETTING]))
    began = time.process_time()
    checker.check(answers[0].text)
    loading, counts, scores, times = time.process_time() - began, Counter[str](), [], []
    for answer in answers:
        began = time.process_time()
        own = checker.for_one_reply()
        own.check(answer.text, verses_only=True)  # a turn checks once for the rewrite, and again for the marks
        found = own.check(answer.text)
        times.append(1000 * (time.process_time() - began))
        scores += [_finding(answer, found)] if answer.task == "A" else []
        for marked in (each for each in answer.marked if each.is_verse and answer.task != "A"):
            ours = covering(marked, found)
            status = ours.status if ours and ours.kind is Kind.VERSE else None
            verdict = "verified" if status is Status.VERIFIED else "caught" if status in _WRONG else "missed"
            counts.update([f"{answer.task} {marked.is_right}", f"{answer.task} {marked.is_right} {verdict}"])
            counts["corrected"] += answer.task == "C" and _is_corrected_rightly(marked, ours)
    right, wrong, to_correct = counts["B True"], counts["B False"], counts["C True"] + counts["C False"]
    ours_by_task = {
        "A": statistics.mean(scores),
        "B": (counts["B True verified"] + counts["B False caught"]) / (right + wrong),
        "C": counts["corrected"] / to_correct,
    }
    rows = [[task, f"{100 * score:.1f}", PUBLISHED[task]] for task, score in ours_by_task.items()]
    print_table("IslamicEval's tasks", ["Task", "Here, for verses", "Best published"], rows)
    met = [
        _share("at least 93% of right verses are verified", counts["B True verified"], right, least=0.93),
        _share("at least 90% of wrong verses are caught", counts["B False caught"], wrong, least=0.90),
        _share("at most 3% of wrong verses pass", counts["B False verified"], wrong, most=0.03),
    ]
    figure = f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms; loading takes {loading:.1f} s"
    print_target(f"checking adds under {MOST_MILLISECONDS} ms to a turn", figure, met=max(times) < MOST_MILLISECONDS)
    return int(not all(met))


def _share(target: str, count: int, total: int, *, least: float = 0, most: float = 1) -> bool:
    is_met = least <= count / total <= most
    print_target(target, f"{count} of {total} ({count / total:.1%})", met=is_met)
    return is_met


if __name__ == "__main__":
    sys.exit(main())
