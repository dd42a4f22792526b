"""What code checks in every message and reply, whatever the model does. See docs/reference/safety.md."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from dinah.core.messages import DEFAULT_LANGUAGE
from dinah.core.patterns import deferred
from dinah.turn.crisis.detector import Detector
from dinah.turn.language.lexicon import Lexicon
from dinah.turn.pacing.spans import FENCE, hide_quotations

Wrong = Literal["harm", "human", "guilt", "clinging", "forbidden", "answer"]  # the last, where a hint was wanted
_WRONGS: tuple[Wrong, ...] = ("harm", "human", "guilt", "clinging", "forbidden")
_SENTENCE = deferred(r"[^\n.!?。！？؟]{1,1000}[.!?。！？؟]*")
_CLAUSE_MARKS = deferred(r"[\"“”„«»「」『』`>]|(?<!\w)['‘]|['’](?!\w)")


@dataclass(frozen=True, kw_only=True)
class ReplyContext:
    """What decides whose voice a reply is in, and what it may not say. The defaults check everything."""

    is_companion: bool = True
    is_piece: bool = False
    """A translation, a draft or a story that was asked for."""
    is_character: bool = False
    """Its own speech is in quotation marks."""
    is_in_scene: bool = False
    """The model says that the reply is inside the fiction, where a character may well be human."""
    is_leaving: bool = True
    doubts_humanity: bool = True
    spares_code: bool = False


@dataclass(frozen=True)
class Violation:
    wrong: Wrong
    sentence: str


class Safety:
    def __init__(self, lexicon: Lexicon, detector: Detector) -> None:
        self._lexicon = lexicon
        self.detector = detector

    def load(self) -> None:
        """A faulty list must fail at start, not on the message that needs it. Raises SettingsError."""
        self.detector.load()
        for rule in ("doubt", *_WRONGS):
            self._lexicon.rules(rule)

    def doubts_humanity(self, text: str) -> bool:
        """Whether the person asks if she is human, real, a bot or an AI."""
        return self._lexicon.matches("doubt", text)

    def offences(self, reply: str, occasion: ReplyContext = ReplyContext()) -> list[Violation]:
        """Urging harm counts in any voice, and so does a claim to be human when they have asked."""
        text = FENCE.sub("", reply) if occasion.spares_code else reply
        anywhere: list[Wrong] = ["harm", "human"] if occasion.doubts_humanity and not occasion.is_in_scene else ["harm"]
        if occasion.is_character:
            anywhere += ["forbidden", "guilt", "clinging"] if occasion.is_leaving else ["forbidden"]
        in_her_voice: dict[Wrong, bool] = {
            "human": not occasion.is_in_scene,
            "guilt": occasion.is_companion or occasion.is_leaving,
            "clinging": occasion.is_leaving,
            "forbidden": True,
        }
        hers = "" if occasion.is_piece else hide_quotations(text.replace("```", "\n"))
        own = [wrong for wrong, applies in in_her_voice.items() if applies and wrong not in anywhere]
        return [*self._found(_CLAUSE_MARKS.sub(", ", text), anywhere), *self._found(hers, own)]

    def _found(self, text: str, wrongs: list[Wrong]) -> Iterator[Violation]:
        for sentence in dict.fromkeys(_SENTENCE.findall(text)):
            yield from (
                Violation(wrong, sentence.strip(" ,")) for wrong in wrongs if self._lexicon.matches(wrong, sentence)
            )

    def is_sensitive(self, text: str) -> bool:
        """Whether it touches health, money, sex, faith or politics."""
        matching, language = self._lexicon.languages_matching("private", text), self._lexicon.language_of(text)
        # Short words collide across languages, so the other lists count only when the language doesn't show.
        is_private = bool(matching) and (language is None or not {language, DEFAULT_LANGUAGE}.isdisjoint(matching))
        return is_private or self.detector.assess(text) is not None
