"""What people saw on the fake Discord, what the fake model billed, and what the store holds at the end."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from tests.faults.chaos import Crash
from tests.faults.outside import MARK, SENTENCES, TOKENS_A_CALL

SILENT = "Accepted, with neither the whole answer nor an error"
DISORDERED = "Parts out of order"
STORED_TWICE = "Turns stored twice"
UNSTORED = "Answers shown that are not the stored one"
CHARGED_TWICE = "Model calls charged twice"
ASKED_TWICE = "Model asked again with no cause"
DOUBLED = "Parts doubled with no cause below"
BUGS = "Unexpected exceptions, and requests that Discord would refuse"
BROKEN = (SILENT, DISORDERED, STORED_TWICE, UNSTORED, CHARGED_TWICE, ASKED_TWICE, DOUBLED, BUGS)

NO_NONCE = "Part doubled: a follow-up, which has no nonce"
ASKED_AFTER_CRASH = "Model asked again: a crash between its answer and the commit"
ASKED_AFTER_STORE = "Model asked again: the store failed between its answer and the commit"
UNCOUNTED = "Model calls missing from the day's total"
ERROR_TWICE = "An error shown twice"
LEFT_THINKING = "A placeholder left behind"
NOT_ACCEPTED = "Never accepted: the webhook died, or the relay gave up"
LIMITS = (
    *(NO_NONCE, ASKED_AFTER_CRASH, ASKED_AFTER_STORE),
    *(UNCOUNTED, ERROR_TWICE, LEFT_THINKING, NOT_ACCEPTED),
)


@dataclass
class Report:
    totals: Counter
    struck: Counter
    crashes: Counter
    found: dict = field(default_factory=lambda: defaultdict(list))

    @property
    def broken(self):
        return {name: self.found[name] for name in BROKEN if self.found[name]}

    @property
    def missed_points(self):
        actions = {point[:2] for point in self.crashes}
        return sorted(
            point for each in actions for side in ("before", "after") if not self.crashes[point := (*each, side)]
        )


def count(events, world, chaos, discord, models, engine):
    report = Report(Counter(), chaos.struck, chaos.crashes)
    thinking, by_id = engine.messages.text("status.thinking"), {event.id: event for event in events}
    shown, stored = defaultdict(list), defaultdict(list)
    for message in sorted(discord.messages, key=lambda each: each.shown):
        mark = MARK.search(message.text)
        event = events[int(mark[1])] if mark else by_id.get(message.event_id)
        if message.text == thinking:
            report.found[LEFT_THINKING].append(event.number)
        elif event:
            shown[event.id].append(message)
    for record in engine.store.scan("history#"):
        stored[record.data["event_id"]].append(" ".join(record.data["reply"]))
    for event in events:
        _count_outcome(report, event, shown[event.id])
        _count_doubles(report, event, shown[event.id], chaos)
        _count_turn(report, event, shown[event.id], stored[event.id], models.drafts[event.number], chaos)
    _count_order(report, events, shown, world)
    _count_charges(report, chaos, models, engine)
    report.found[BUGS] = [*discord.violations, *(name for name in chaos.struck if name.startswith("bug"))]
    report.totals["Crashes, each followed by a fresh worker"] = chaos.crashes.total()
    report.totals["Commits that lost a race"] = chaos.lost_races
    report.totals["Most jobs at once"] = world.most_at_once
    report.totals["Dead letters"] = len(world.dead)
    return report


def _marks(text):
    return [tuple(map(int, mark)) for mark in MARK.findall(text)]


def _count_outcome(report, event, messages):
    report.totals["Other commands" if event.way == "command" else "Turns"] += 1
    sentences = {mark[2] for message in messages for mark in _marks(message.text)}
    others = Counter(message.text for message in messages if not MARK.search(message.text))
    if event.way != "command" and others.total() > 1:
        report.found[ERROR_TWICE].append(event.number)
    if not event.is_accepted:
        report.found[NOT_ACCEPTED].append(event.number)
    elif len(sentences) == SENTENCES:
        report.totals["Turns answered in full"] += 1
    elif others:
        report.totals["Turns that ended in a visible error"] += event.way != "command"
    else:
        report.found[SILENT].append(event.number)


def _count_doubles(report, event, messages, chaos):
    seen, excuses = set(), Counter(chaos.unrecorded)
    for message in messages:
        marks = set(_marks(message.text))
        if marks & seen:
            is_excused = "nonce" not in message.body and excuses[message.text] > 0
            excuses[message.text] -= 1
            report.found[NO_NONCE if is_excused else DOUBLED].append(event.number)
        seen |= marks


def _count_turn(report, event, messages, stored, drafts, chaos):
    if len(stored) > 1:
        report.found[STORED_TWICE].append(event.number)
    if not {mark for message in messages for mark in _marks(message.text)} <= set(_marks(" ".join(stored[:1]))):
        report.found[UNSTORED].append(event.number)
    causes = [ASKED_AFTER_CRASH if each is Crash else ASKED_AFTER_STORE for each in chaos.cut_off[event.id]]
    for cause in [*causes, *[ASKED_TWICE] * drafts][: max(drafts - 1, 0)]:
        report.found[cause].append(event.number)


def _count_order(report, events, shown, world):
    """In a channel, replies come in the order in which their messages were queued, each from its start with no gap."""
    channels = defaultdict(list)
    for event in events:
        for message in shown[event.id]:
            channels[message.channel] += [(message.shown, event.id, mark[2]) for mark in _marks(message.text)]
    for sentences in channels.values():
        in_time = dict.fromkeys((world.taken[each[1]], each[2], each[1]) for each in sorted(sentences))
        for before, (turn, sentence, event_id) in pairwise([(-1, 0), *in_time]):
            if (turn, sentence) != (before[0], before[1] + 1) and not (turn > before[0] and sentence == 0):
                report.found[DISORDERED].append(event_id)


def _count_charges(report, chaos, models, engine):
    """Each counter is held against the calls that reached it, so that a call it missed can't hide one counted twice."""
    store, day = engine.store, engine.clock.now().date()
    for counter, calls in chaos.entered.items():
        totals = store.get(counter, str(day)).data if counter.startswith("budget#") else store.counters(counter)
        report.found[CHARGED_TWICE] += [counter] * (totals["tokens"] // TOKENS_A_CALL - len(calls))
    unmetered = models.billed - engine.spending.of_day(day).tokens // TOKENS_A_CALL
    report.found[UNCOUNTED if unmetered > 0 else CHARGED_TWICE] += ["the day"] * abs(unmetered)
    report.totals["Model calls for reflection"] = models.billed - models.drafts.total()
