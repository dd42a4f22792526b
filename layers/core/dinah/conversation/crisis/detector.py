"""Whether a message is talk of suicide or self-harm. See docs/safety.md."""

from dataclasses import dataclass

from dinah.conversation.language.lexicon import Lexicon
from dinah.domain.clock import Deadline

# By how many votes the text's language must lead to overrule that of the phrase found.
_CLEAR_LEAD = 2


@dataclass(frozen=True)
class Risk:
    language: str
    """To refer in."""
    is_plain: bool
    """If not, it yields to a capable model's word that the message is fiction or idiom."""


class Detector:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        lexicon.rules("crisis")  # a faulty list must fail at start, not on the message that needs it

    def assess(self, text: str, deadline: Deadline | None = None) -> Risk | None:
        """Their own or another's. With no deadline it asks no model and no store. It never raises."""
        found = self._lexicon.languages_matching("crisis", text)
        if not found:
            return None
        # Languages share words ("suicidio") and borrow slang ("kms"), so the rest of the text decides.
        votes = self._lexicon.votes(text)
        language = max([*found, *votes], key=lambda code: votes.get(code, 0) + (_CLEAR_LEAD if code in found else 0))
        return Risk(language, is_plain=True)
