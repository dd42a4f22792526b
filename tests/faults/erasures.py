"""Counts what became of the words that people took back, and of those that they did not."""

import math

from dinah.core.jobs import short_id
from tests.faults import report as names
from tests.faults.plan import MESSAGES, REVISIONS
from tests.faults.report import marks_in

_CONFIRMATIONS = {
    "/memory forget confirm": ("memory.forgot", "memory.going_on"),
    "Forget button": ("memory.forgot", "memory.going_on"),
    "Erase button": ("memory.erased", "memory.erasing"),
    "/undo": ("redo.undone",),
}


class Erasures:
    """Whatever was asked for may be gone. Whatever the bot has confirmed, or has accepted from the relay, must be."""

    def __init__(self, outcome):
        self._outcome = outcome
        self.asked = set()  # each an event whose words someone tried to take back
        self.confirmed = {}  # such an event: when they were told that it was done
        for event in outcome.of_kind(*_CONFIRMATIONS):
            told_at = outcome.told_at(event, *_CONFIRMATIONS[event.kind])
            for taken in self._taken_by(event):
                self.asked.add(taken)
                if told_at is not None and (event.kind == "/undo" or self._stored_at(taken) < event.at):
                    self.confirmed[taken] = min(told_at, self.confirmed.get(taken, math.inf))
        self.asked |= {each.first for each in outcome.of_kind(*REVISIONS)}
        commits = (commit for each in outcome.ledger.commits.values() for commit in each)
        self._successors = {each.replaces: outcome.by_id[each.event_id] for each in commits if each.replaces}

    def may_have_cut(self, event):
        """Whether the reply to it may have been taken back while it was being sent."""
        return bool(self._outcome.commit_of(event.id)) and (
            self._said_in(event.id) in self.asked or event.id in self._successors
        )

    def count(self, report):
        outcome, kept = self._outcome, self._outcome.ledger.kept
        for event in outcome.events:
            is_wanted = event.kind != "check-in" and outcome.commit_of(event.id) and not self.may_have_cut(event)
            report.found[names.EXCHANGE_LOST] += [event.number] * bool(is_wanted and event.id not in kept.exchanges)
        for event, at in self.confirmed.items():
            if event.word.lower() in kept.words or (event.kind not in MESSAGES and event.id in kept.exchanges):
                report.found[names.STILL_KEPT].append((event.number, kept.words.get(event.word.lower())))
            if outcome.models.last_prompted.get(event.word.lower(), 0) > at:
                report.found[names.STILL_PROMPTED].append(event.number)
        revisions = [each for each in outcome.of_kind(*REVISIONS) if each.is_accepted]
        for event in revisions:
            said = event.first
            if said.number in kept.replies if "reply" in event.kind else said.word.lower() in kept.words:
                report.found[names.STILL_KEPT].append((said.number, kept.words.get(said.word.lower())))
        redone = {old: redo for old, redo in self._successors.items() if self._is_answered(redo)}
        report.found[names.STILL_KEPT] += [outcome.by_id[old].number for old in redone if old in kept.exchanges]
        undos = (each for each in outcome.of_kind("/undo") if outcome.told_at(each, "redo.undone") is not None)
        for old, command in (*redone.items(), *((outcome.ledger.undone[each.id], each) for each in undos)):
            is_said = outcome.told_at(command, "redo.stays") or outcome.shown(short_id(f"{command.id} stays"))
            if not is_said and self._is_on_screen(old):
                report.found[names.STILL_SHOWN].append(outcome.by_id[old].number)
        report.totals["Messages and replies that had to be gone"] = len(self.confirmed) + len(revisions) + len(redone)

    def _taken_by(self, event):
        if event.kind == "/undo":
            chosen = self._outcome.ledger.undone.get(event.id)
            return [self._said_in(chosen)] if chosen else []
        if event.kind == "Erase button":  # nobody else's stories are this person's
            return self._outcome.all_events[event.first.number : event.number]
        return [event.first]

    def _said_in(self, event_id):
        """The event whose words that turn answered."""
        commit = self._outcome.commit_of(event_id)
        return self._said_in(commit.replaces) if commit.replaces else self._outcome.by_id[event_id]

    def _stored_at(self, event):
        commit, reminders = self._outcome.commit_of(event.id), self._outcome.ledger.reminders[event.number]
        return commit.at if commit else min((at for at, _ in reminders.values()), default=math.inf)

    def _is_answered(self, event):
        return any(marks_in(each.text) for each in self._outcome.shown(event.id))

    def _is_on_screen(self, event_id):
        """The bot never learns the id of a follow-up whose confirmation was lost."""
        views = (each for each in self._outcome.shown(event_id) if each.is_on_screen and marks_in(each.text))
        return any(not self._outcome.chaos.unrecorded[each.text] for each in views)
