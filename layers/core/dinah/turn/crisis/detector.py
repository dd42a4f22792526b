"""Whether a message is talk of suicide or self-harm. See docs/reference/safety.md."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from dinah.core.clock import Deadline
from dinah.core.errors import loggable
from dinah.turn.crisis.examples import LANGUAGE
from dinah.turn.crisis.excerpts import unacted, windows
from dinah.turn.crisis.lists import ListMatch, Lists
from dinah.turn.crisis.word_scorer import WordScorer, shipped_word_scorer
from dinah.turn.language.lexicon import Lexicon

log = logging.getLogger(__name__)

# By how many votes the text's language must lead to overrule that of the phrase found.
_CLEAR_LEAD = 2
# Of its words, for a text to count as English, by the language that it seems to be in.
_KNOWN_SHARE = {LANGUAGE: 0.45, None: 0.7}
_EMBEDDED_CHARACTERS = 2000  # as many as recall embeds, so that the two share one request


@dataclass(frozen=True)
class Risk:
    language: str
    """To refer in."""
    is_plain: bool
    """If not, it yields to a capable model's word that the message is fiction or idiom."""


class ByMeaning(Protocol):
    def finds(self, text: str, wording: float, deadline: Deadline) -> bool: ...

    def prepare(self, deadline: Deadline) -> None: ...


class Detector:
    def __init__(self, lexicon: Lexicon, meaning: Callable[[], ByMeaning] | None = None) -> None:
        """`meaning` comes late: it needs memory's embedder, and the lists must work even where that can't be set up."""
        self._lexicon = lexicon
        self._meaning = meaning

    def load(self) -> None:
        """Reads now what the first message would. Raises SettingsError for a faulty file."""
        _ = self._lists, self._wording

    def assess(self, text: str, deadline: Deadline | None = None) -> Risk | None:
        """Their own or another's. With no deadline it asks no model and no store. It never raises."""
        if found := self._lists.find(text):
            return Risk(self._language(found), found.is_plain)
        is_found = any(map(self._by_wording, windows(text))) or (deadline and self._by_meaning(text, deadline))
        return Risk(LANGUAGE, is_plain=False) if is_found else None

    def prepare(self, deadline: Deadline) -> None:
        """For when nobody waits: it may take a minute, once for each embedder. It never raises."""
        try:
            if self._meaning:
                self._meaning().prepare(deadline)
        except Exception as error:
            log.warning("crisis probe not fitted", extra=loggable(error))

    @cached_property
    def _lists(self) -> Lists:
        return Lists(self._lexicon)

    @cached_property
    def _wording(self) -> WordScorer:
        return shipped_word_scorer()

    def _by_wording(self, window: str) -> bool:
        said = unacted(window)
        return self._wording.score(said) > self._wording.threshold and self._is_english(said)

    def _by_meaning(self, text: str, deadline: Deadline) -> bool:
        start = text[:_EMBEDDED_CHARACTERS]
        said = unacted(start)
        if self._meaning is None or not self._is_english(said):
            return False
        try:
            return self._meaning().finds(start, self._wording.score(said), deadline)
        except Exception as error:  # the turn goes on, and its model may still see the risk
            log.warning("crisis check without meaning", extra=loggable(error))
            return False

    def _is_english(self, text: str) -> bool:
        """The examples are, so a score says nothing of any other language."""
        needed = _KNOWN_SHARE.get(self._lexicon.language_of(text))
        return needed is not None and self._wording.known_share(text) >= needed

    def _language(self, found: ListMatch) -> str:
        """Languages share words ("suicidio") and borrow slang ("kms"), so the words around the phrase decide."""
        votes = self._lexicon.votes(found.window)
        leads = dict.fromkeys(found.languages, _CLEAR_LEAD)
        return max([*leads, *votes], key=lambda code: votes.get(code, 0) + leads.get(code, 0))
