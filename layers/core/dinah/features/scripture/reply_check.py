"""Holds the quotations in every persona's replies to their sources."""

import logging
from functools import cached_property

from dinah.core.errors import SettingsError, loggable
from dinah.core.feature import FeatureContext
from dinah.core.messages import fill
from dinah.features.scripture.checker import Checker, Quotation
from dinah.features.scripture.marks import faults_in, marked
from dinah.features.scripture.placing import unplaceable, with_verses
from dinah.turn.hooks import ReplyRules
from dinah.turn.prompt.quoting import quoted
from dinah.turn.state import Context
from dinah.turn.understanding import Understanding

log = logging.getLogger(__name__)

SKILL = "scripture"


class ScriptureRules(ReplyRules):
    def __init__(self, feature: FeatureContext, checker: Checker) -> None:
        self._feature = feature
        self._checker = checker

    def guidelines(self, context: Context) -> str:
        """A tiny model would copy the example, and never place a verse rightly."""
        can_place = SKILL in context.persona.file.skills and context.services.models().reply[0].follows_notes
        return self._words["guidelines"] if can_place else ""

    def faults(self, text: str, understanding: Understanding, *, doubts_too: bool) -> list[str]:
        unplaced = [fill(self._words["rewrite.unplaceable"], words=quoted(each)) for each in unplaceable(text)]
        # Only the verses: a hadith that can't be checked is no fault.
        verses = self._checker_of(understanding.context).check(text, verses_only=True)
        return [*unplaced, *faults_in(text, verses, self._words)]

    def amend(self, text: str, understanding: Understanding) -> str:
        state, context = understanding.state, understanding.context
        say, placed = self._feature.messages.under("scripture", context.locale(state)), with_verses(text)
        remarks = [say("unplaced")] * bool(unplaceable(placed)) + [say("credit")] * (placed != text)
        return marked(placed, self._quotations(placed, context), say, remarks)

    def _quotations(self, text: str, context: Context) -> list[Quotation]:
        """Only a persona that deals in scripture is taken to mean a hadith, when it says what a prophet said."""
        checker = self._checker_of(context)
        try:
            return checker.check(text, verses_only=SKILL not in context.persona.file.skills)
        except SettingsError as error:  # the reply still goes, and says what was not checked
            log.error("collection not read", extra=loggable(error))
            return checker.without_collections().check(text)

    def _checker_of(self, context: Context) -> Checker:
        checker: Checker = context.kept.setdefault(self, self._checker.for_one_reply())
        return checker

    @cached_property
    def _words(self) -> dict[str, str]:
        return self._feature.folders.table("tasks", "scripture.toml")
