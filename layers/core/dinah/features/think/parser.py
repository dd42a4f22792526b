"""Reads a branch or its scores out of whatever the model wrote."""

from dataclasses import dataclass

import regex

from dinah.features.think.tree import Score
from dinah.turn.pacing.sentences import join_sentences, split_sentences

MAX_THOUGHT_CHARACTERS = 1500
_MAX_LABEL_CHARACTERS = 60
_MAX_READ_CHARACTERS = 20_000
_MARKUP = r"[ \t*_#>`-]{0,8}"
_LABEL = regex.compile(rf"(?i)\A{_MARKUP}label{_MARKUP}:(.*)")
_REQUEST = regex.compile(rf"(?im)^{_MARKUP}ask{_MARKUP}:[*_ ]*(.+)")
_ECHOED_NOTE = regex.compile(r"⟦[^⟦⟧]*(?:⟧|\Z)|⟧")
# A label is shown to people, so it keeps nothing that could be a link, a mention or markup.
_NOT_IN_A_LABEL = regex.compile(r"\S*://\S*|www\.\S*|[^\p{L}\p{M}\p{N} ,'’+=^()?-]")
_NUMBER = (
    r"(?P<sign>[-−–+]?)(?P<number>\d{1,3}(?:[.,]\d+)?)(?!\d)[ ]?(?:(?P<percent>%)|(?:/|out of)[ ]?(?P<of>\d{1,3}))?"
)
_RANGE = regex.compile(r"\([^()\n]{0,30}\d[ ]?(?:to|[-–])[ ]?\+?\d[^()\n]{0,30}\)")  # "Chance (0 to 100): 80"


@dataclass(frozen=True)
class ParsedBranch:
    label: str
    thought: str
    requests: list[str]
    """For tools, in plain words: how a model with no tool calls uses a skill."""


def read_branch(text: str) -> ParsedBranch:
    text = _ECHOED_NOTE.sub("", text[:_MAX_READ_CHARACTERS]).strip()
    label = ""
    if found := _LABEL.match(text):
        label = " ".join(_NOT_IN_A_LABEL.sub(" ", found[1]).split())
        # With no more lines, or too long for a label, it is the thought itself.
        is_label = len(label) <= _MAX_LABEL_CHARACTERS and found.end() < len(text)
        label, text = (label, text[found.end() :]) if is_label else ("", text[found.start(1) :])
    return ParsedBranch(label, shortened(_REQUEST.sub("", text).strip()), _REQUEST.findall(text))


def read_score(text: str) -> Score | None:
    """None unless both numbers are there, and in range."""
    text = _RANGE.sub("", text[-_MAX_READ_CHARACTERS:])
    chance, potential = _share("chance|probabili", text), _share("poten[tc]ial", text)
    if chance is None or potential is None or chance < 0:
        return None
    return Score(chance, potential, "model")


def shortened(thought: str) -> str:
    """The first sentences and the last, which is likeliest to hold the conclusion."""
    if len(thought) <= MAX_THOUGHT_CHARACTERS:
        return thought
    *sentences, last = split_sentences(thought)
    ending = [last] if len(last.text) <= MAX_THOUGHT_CHARACTERS // 3 else []
    room, kept = MAX_THOUGHT_CHARACTERS - len(join_sentences(ending)), []
    for sentence in sentences:
        room -= len(sentence.text + sentence.gap)
        if room < 0:
            break
        kept.append(sentence)
    return join_sentences(kept + ending) or f"{thought[: MAX_THOUGHT_CHARACTERS - 1]}…"


def _share(name: str, text: str) -> float | None:
    """The last number given that name, as a share of 1: from 80, 80%, 0.8 or 8/10."""
    matches = list(regex.finditer(rf"(?i)(?:{name})[^\d\n]{{0,25}}?{_NUMBER}", text))
    if not matches:
        return None
    found = matches[-1]
    number = float(found["number"].replace(",", "."))
    is_fraction = not found["number"].isdigit() and number <= 1 and not found["percent"]
    scale = int(found["of"]) if found["of"] else 1 if is_fraction else 100
    if not scale or number > scale:
        return None
    return round(number / scale, 2) * (-1 if number and found["sign"] not in ("", "+") else 1)
