"""What a run leaves behind, and what is counted in it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from tests.faults.model import MARK

SILENT = "Accepted, with neither the whole answer nor an error"
DISORDERED = "Parts out of order"
STORED_TWICE = "Turns stored twice"
UNSTORED = "Answers shown that are not the stored one"
CHARGED_TWICE = "Model calls charged twice"
ASKED_TWICE = "Model asked again with no cause"
DOUBLED = "Parts doubled with no cause below"
NO_RESULT = "Answers that lack their skill's result or their file, and don't say so"
RAN_TWICE = "Outside calls made twice, or with no press"
REMINDER_LOST = "Reminders lost"
REMINDER_DOUBLED = "Reminders doubled"
REMINDER_UNWANTED = "Reminders that came early, or after being cancelled"
CHECK_IN_UNWANTED = "Check-ins unasked for, in quiet hours, or second in a day"
EXCHANGE_LOST = "Exchanges gone that nobody took back"
STILL_KEPT = "Words still stored after a deletion, an edit, an undo, a redo or a forget"
STILL_PROMPTED = "Words in a prompt after they were said to be forgotten"
STILL_SHOWN = "Replies left on the screen by a redo or an undo that doesn't say so"
BUGS = "Unexpected exceptions, and requests that Discord would refuse"
BROKEN = (
    *(SILENT, DISORDERED, STORED_TWICE, UNSTORED, CHARGED_TWICE, ASKED_TWICE, DOUBLED, NO_RESULT, RAN_TWICE),
    *(REMINDER_LOST, REMINDER_DOUBLED, REMINDER_UNWANTED, CHECK_IN_UNWANTED),
    *(EXCHANGE_LOST, STILL_KEPT, STILL_PROMPTED, STILL_SHOWN, BUGS),
)

NO_NONCE = "Part doubled: a follow-up, which has no nonce"
ASKED_AFTER_CRASH = "Model asked again: a crash between its answer and the commit"
ASKED_AFTER_STORE = "Model asked again: the store failed between its answer and the commit"
UNCOUNTED = "Model calls missing from the day's total"
ERROR_TWICE = "An error shown twice"
LEFT_THINKING = "A placeholder left behind"
NOT_ACCEPTED = "Never accepted: the webhook died, or the relay gave up"
REMINDER_LATE = "A reminder over 15 minutes late"
CHECK_IN_CUT = "A check-in stored, and not shown in full"
LIMITS = (
    *(NO_NONCE, ASKED_AFTER_CRASH, ASKED_AFTER_STORE, UNCOUNTED, ERROR_TWICE, LEFT_THINKING, NOT_ACCEPTED),
    *(REMINDER_LATE, CHECK_IN_CUT),
)


@dataclass
class Report:
    struck: Counter
    crashes: Counter
    totals: Counter = field(default_factory=Counter)
    ran: Counter = field(default_factory=Counter)
    """Events, by kind."""
    met_a_fault: Counter = field(default_factory=Counter)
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


@dataclass
class Outcome:
    all_events: list
    contests: list
    rounds: list
    booked: list
    """The room of each call that the outside server took."""
    world: object
    chaos: object
    ledger: object
    discord: object
    models: object
    engine: object

    @cached_property
    def events(self):
        """Less those that never happened, such as the press of a button that was never shown."""
        return [each for each in self.all_events if each.is_sent]

    @cached_property
    def by_id(self):
        return {each.id: each for each in self.events}

    def of_kind(self, *kinds):
        return [each for each in self.events if each.kind in kinds]

    def shown(self, event_id):
        return sorted(self.discord.views[event_id].values(), key=lambda each: each.order)

    def told_at(self, event, *keys):
        """When the answer to it showed one of these messages, or None."""
        openings = [self.engine.messages.text(key).partition("$")[0] for key in keys]
        views = self.shown(event.id)
        return next((each.at for each in views if any(text in each.text + each.footer for text in openings)), None)

    def commit_of(self, event_id):
        return next(iter(self.ledger.commits[event_id]), None)


def marks_in(text):
    """Each is the number of an event, of a draft and of a sentence."""
    return [tuple(map(int, mark)) for mark in MARK.findall(text)]
