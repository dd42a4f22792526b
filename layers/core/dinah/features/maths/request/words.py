"""Cuts a message into words. What is in brackets or between dollar signs is one word, and a comma or a stop another."""

import re
import unicodedata
from collections.abc import Iterator

PAUSE = ","

_EMOJI = re.compile(r"<a?:\w+:\d+>|(?<!\S)(?::\w+:|[:;]-?[)(DP]|<3)\s*$")
_FENCED = re.compile(r"[$`]+([^$`]+)[$`]+|\"([^\"]+)\"")
_BOUND = r"(\{(?:[^{}]|\{[^{}]*\})*\}|\\[a-z]+|-?\d+|\w)"
_INTEGRAL = re.compile(rf"(?:\\int|∫)(?![a-z])(?:\s*_{_BOUND}\s*\^{_BOUND})?")
_LIMIT = re.compile(r"\\?\blim\s*(?:_\s*)?[{(]\s*(\w)\s*(?:\\to|->|→)\s*((?:[^{}()]|\{[-+]\})+)[})]")
_ARROW = re.compile(r"-+>|→|\\to\b")
_GLUED_PAUSE = re.compile(r"(?<=[a-zA-Z]{3})([,:])(?=\S)")
_ENDING = re.compile(r"(?:[,;:?]|(?<!\d\.)(?<!\d\.\.)\.(?<!\d\.\.)|(?<=[a-zA-Z?]{2})!+|(?<=\?)!+)+$")


def without_emoji(text: str) -> str:
    kept = (each for each in _EMOJI.sub(" ", text) if each == "°" or not _is_emoji(each))
    return "".join(kept)


def with_operators_in_words(text: str) -> str:
    """The bounds on an integral's sign, and the point under a limit's, become clauses."""
    if _INTEGRAL.search(text) or _LIMIT.search(text) or _ARROW.search(text):
        text = text.replace("$", " ").replace("`", " ")
    text = _INTEGRAL.sub(_integral, text)
    text = _LIMIT.sub(lambda found: f" lim {found[1]} → {_bare(found[2])} , ", text)
    return _ARROW.sub(" → ", text)


def split(text: str) -> list[str]:
    words: list[str] = []
    for word in _unbroken(text.strip()):
        ending = _ENDING.search(word)
        stem = word[: ending.start()] if ending else word
        words += [*filter(None, [stem]), *([PAUSE] if ending else [])]
    return words


def _unbroken(text: str) -> Iterator[str]:
    at, depth, word = 0, 0, ""
    while at < len(text):
        if fenced := _FENCED.match(text, at):
            word, at = word + (fenced[1] or fenced[2]).strip(), fenced.end()
            continue
        character, at = text[at], at + 1
        depth = max(depth + (character in "([{") - (character in ")]}"), 0)
        if depth or not character.isspace():
            word += character
        if not depth and (character.isspace() or _GLUED_PAUSE.match(text, at - 1)):
            yield from (word, PAUSE) if character == "\n" else (word,)
            word = ""
    yield word


def _is_emoji(character: str) -> bool:
    is_picture = ord(character) >= 0x2600 and unicodedata.category(character) in ("So", "Sk")
    return is_picture or character in "\ufe0f\u200d"


def _integral(found: re.Match[str]) -> str:
    return f" ∫ from {_bare(found[1])} to {_bare(found[2])} , " if found[1] else " ∫ "


def _bare(latex: str) -> str:
    return (latex[1:-1] if latex.startswith("{") else latex).replace(" ", "")
