"""How a message feels, from its words and the way it is typed."""

from dataclasses import dataclass

import regex

from dinah.core.patterns import deferred
from dinah.turn.language.lexicon import Lexicon

_INTENSE_FROM = 2

_SAD_FACE = deferred(r"[😢😞😔😥😰😿💔☹🙁]|:'?\((?!\S)")
_GLAD_FACE = deferred(r"[😂🤣😆😁😄😍🤩🥳🎉]")
_EMPHASIS = (
    regex.compile(r"[!！]"),
    regex.compile(r"[!！]{2}"),
    regex.compile(r"\p{Lu}{5}|\p{Lu}{2} \p{Lu}{3}"),
    regex.compile(r"([^\W\d_w])\1\1"),  # "sooo", but not "www."
)


@dataclass(frozen=True)
class Mood:
    distress: bool
    glad: bool
    intense: bool
    """Typed with feeling, which may be of any kind."""
    fun_with_others: bool
    goodbye: bool
    back: bool


def read_mood(lexicon: Lexicon, text: str) -> Mood:
    return Mood(
        distress=_SAD_FACE.search(text) is not None or lexicon.matches("distress", text),
        glad=_GLAD_FACE.search(text) is not None or lexicon.matches("excitement", text),
        intense=sum(bool(pattern.search(text)) for pattern in _EMPHASIS) >= _INTENSE_FROM,
        fun_with_others=lexicon.matches("company", text),
        goodbye=lexicon.matches("goodbye", text),
        back=lexicon.matches("back", text),
    )
