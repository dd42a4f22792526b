"""What code checks in every message and reply, whatever the model does. See docs/safety.md."""

from dinah.conversation.crisis.detector import Detector
from dinah.conversation.language.lexicon import Lexicon
from dinah.domain.messages import DEFAULT_LANGUAGE


class Safety:
    def __init__(self, lexicon: Lexicon, detector: Detector) -> None:
        self._lexicon = lexicon
        self.detector = detector
        for rule in ("doubt", "forbidden"):
            lexicon.rules(rule)  # a faulty list must fail at start, not on the message that needs it

    def crisis_language(self, text: str) -> str | None:
        """The language to refer in, by the word lists alone."""
        risk = self.detector.assess(text)
        return risk.language if risk else None

    def doubts_humanity(self, text: str) -> bool:
        """Whether the person asks if she is human, real, a bot or an AI."""
        return self._lexicon.matches("doubt", text)

    def is_forbidden(self, sentence: str) -> bool:
        """Whether a sentence of hers claims to be human, makes leaving a fault, or urges self-harm."""
        return self._lexicon.matches("forbidden", sentence)

    def is_sensitive(self, text: str) -> bool:
        """Whether it touches health, money, sex, faith or politics."""
        matching, language = self._lexicon.languages_matching("private", text), self._lexicon.language_of(text)
        # Short words collide across languages, so the other lists count only when the language doesn't show.
        is_private = bool(matching) and (language is None or not {language, DEFAULT_LANGUAGE}.isdisjoint(matching))
        return is_private or self.detector.assess(text) is not None
