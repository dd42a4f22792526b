"""Counts what people saw of each turn on the fake Discord, and what the fake model billed."""

from collections import Counter, defaultdict
from datetime import timedelta
from itertools import pairwise

from dinah.transports.discord.intake import PROGRESS_MARK
from tests.faults import report as names
from tests.faults.chaos import Crash
from tests.faults.erasures import Erasures
from tests.faults.model import MARK, SEEN, SENTENCES, TOKENS_A_CALL
from tests.faults.plan import REVISIONS, TURNS
from tests.faults.report import Report, marks_in
from tests.faults.unprompted import count_check_ins, count_contests, count_reminders
from tests.faults.world import START

_NOT_READ = ("media.unreachable", "media.not_seen", "media.not_heard")


def count(outcome):
    chaos, erasures = outcome.chaos, Erasures(outcome)
    report = Report(chaos.struck, chaos.crashes)
    for event in outcome.events:
        _tally(report, event.kind, event.id, chaos)
        _count_outcome(report, outcome, event, was_taken_back=erasures.may_have_cut(event))
        _count_doubles(report, outcome, event)
        _count_turn(report, outcome, event)
        _count_result(report, outcome, event, was_taken_back=erasures.may_have_cut(event))
    for kind, event_id in (*count_reminders(report, outcome, erasures), *count_contests(report, outcome)):
        _tally(report, kind, event_id, chaos)
    for job in outcome.rounds:
        _tally(report, "hourly job", job.id, chaos)
    count_check_ins(report, outcome)
    erasures.count(report)
    _count_outside_calls(report, outcome)
    _count_order(report, outcome)
    _count_charges(report, outcome)
    report.found[names.BUGS] = [*outcome.discord.violations, *(each for each in chaos.struck if each.startswith("bug"))]
    report.totals["Crashes, each followed by a fresh worker"] = chaos.crashes.total()
    report.totals["Commits that lost a race"] = chaos.lost_races
    report.totals["Most jobs at once"] = outcome.world.most_at_once
    report.totals["Dead letters"] = len(outcome.world.dead)
    return report


def _tally(report, kind, event_id, chaos):
    report.ran[kind] += 1
    report.met_a_fault[kind] += event_id in chaos.met


def _count_outcome(report, outcome, event, *, was_taken_back):
    thinking, is_turn = outcome.engine.messages.text("status.thinking"), event.kind in TURNS
    views = outcome.shown(event.id)
    waiting = [each for each in views if each.text == thinking or each.text.startswith(PROGRESS_MARK)]
    report.found[names.LEFT_THINKING] += [event.number for each in waiting if each.is_on_screen]
    report.totals["Turns"] += is_turn
    is_whole = len({mark[2] for each in views for mark in marks_in(each.text)}) == SENTENCES
    others = [each for each in views if not (MARK.search(each.text) or each in waiting)]
    if is_turn and not is_whole and len(others) > 1:
        report.found[names.ERROR_TWICE].append(event.number)
    if event.kind == "check-in":
        report.found[names.CHECK_IN_CUT] += [event.number] * bool(outcome.commit_of(event.id) and not is_whole)
    elif not event.is_accepted:
        report.found[names.NOT_ACCEPTED].append(event.number)
    elif is_whole:
        report.totals["Turns answered in full"] += 1
    elif others:
        report.totals["Turns that ended in a visible error, or in a skill's bare result"] += is_turn
        is_withdrawn = outcome.told_at(event, "failure.withdrawn") is not None
        report.totals["Of those, replies held back because they repeated what was erased"] += is_withdrawn
    elif was_taken_back:
        report.totals["Turns taken back before all of the answer had gone"] += 1
    elif event.kind not in REVISIONS:
        report.found[names.SILENT].append(event.number)


def _count_doubles(report, outcome, event):
    seen, excused = set(), Counter()
    for view in outcome.shown(event.id):
        marks = set(marks_in(view.text))
        if marks & seen:
            excused[view.text] += 1
            is_excused = "nonce" not in view.message.body and excused[view.text] <= outcome.chaos.unrecorded[view.text]
            report.found[names.NO_NONCE if is_excused else names.DOUBLED].append(event.number)
        seen |= marks


def _count_turn(report, outcome, event):
    commits, drafts = outcome.ledger.commits[event.id], outcome.models.drafts[event.id]
    if len(commits) > 1:
        report.found[names.STORED_TWICE].append(event.number)
    shown = {mark for view in outcome.shown(event.id) for mark in marks_in(view.text)}
    # The words of a reply are not kept if something was erased in its place while it was being written.
    is_kept_without_words = commits and not commits[0].reply and len({mark[:2] for mark in shown}) == 1
    if not (shown <= set(marks_in(commits[0].reply if commits else "")) or is_kept_without_words):
        report.found[names.UNSTORED].append(event.number)
    cut_off = outcome.chaos.cut_off[event.id]
    causes = [names.ASKED_AFTER_CRASH if each is Crash else names.ASKED_AFTER_STORE for each in cut_off]
    for cause in [*causes, *[names.ASKED_TWICE] * drafts][: max(drafts - 1, 0)]:
        report.found[cause].append(event.number)


def _count_result(report, outcome, event, *, was_taken_back):
    expected = SEEN if event.kind in ("picture", "voice", "file") else event.result
    text = "\n".join(each.text for each in outcome.shown(event.id))
    if expected is None or was_taken_back or not text:
        return
    failures = ("failure.gave_up", "failure.not_queued", "failure.withdrawn", "maths.busy", *_NOT_READ)
    if expected in text:
        report.totals["Skills' results and files that reached their answer"] += 1
    elif outcome.told_at(event, *failures) is None and "Discord closed your command" not in text:
        report.found[names.NO_RESULT] += [event.number] * (event.kind not in TURNS or bool(MARK.search(text)))


def _count_outside_calls(report, outcome):
    """A redo asks again with a new button, which nobody presses."""
    pressed = {str(each.first.number) for each in outcome.of_kind("Run button")}
    calls = Counter(outcome.booked)
    report.found[names.RAN_TWICE] += [room for room, times in calls.items() if times > (room in pressed)]
    report.totals["Outside calls"] = calls.total()


def _count_order(report, outcome):
    """In a channel, replies come in the order in which their messages were queued, each from its start with no gap.

    A deep turn and a check-in wait for no other, so only their own parts have an order.
    """
    channels = defaultdict(list)
    for event in outcome.events:
        for view in outcome.shown(event.id):
            place = event.id if event.kind in ("deep turn", "check-in") else view.message.channel
            channels[place] += [(view.order, event.id, mark[2]) for mark in marks_in(view.text)]
    for sentences in channels.values():
        in_time = dict.fromkeys((outcome.world.taken.get(each[1], 0), each[2], each[1]) for each in sorted(sentences))
        for before, (turn, sentence, event_id) in pairwise([(-1, 0), *in_time]):
            if (turn, sentence) != (before[0], before[1] + 1) and not (turn > before[0] and sentence == 0):
                report.found[names.DISORDERED].append(outcome.by_id[event_id].number)


def _count_charges(report, outcome):
    """Each counter is held against the calls that reached it, so that a call it missed can't hide one counted twice."""
    store, billed = outcome.engine.store, outcome.models.billed
    for (counter, key), calls in outcome.chaos.entered.items():
        totals = store.get(counter, key).data if key else store.counters(counter)
        report.found[names.CHARGED_TWICE] += [counter] * (totals["tokens"] // TOKENS_A_CALL - len(calls))
    days = (START.date() + timedelta(days=each) for each in range(3))
    unmetered = billed - sum(outcome.engine.spending.of_day(day).tokens for day in days) // TOKENS_A_CALL
    report.found[names.UNCOUNTED if unmetered > 0 else names.CHARGED_TWICE] += ["the day"] * abs(unmetered)
    report.totals["Model calls"] = billed
