"""The words that a request may hold, from prompts/skills/maths.toml."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping

_ACCENTED = re.compile("[À-ÖØ-öø-ÿ]")
_IS = re.compile(r"\b[éÉ]\b")  # which must not become Euler's number
_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")
_NUMBER = r"(\d+(?:\^\d+)?)"
_TABLES = ("signs", "orders", "shapes")


class MathsVocabulary:
    def __init__(self, texts: Mapping[str, str]) -> None:
        lists = {key.removeprefix("words."): text for key, text in texts.items() if key.startswith("words.")}
        self._idioms = [(_pattern(phrase), formula) for phrase, formula in _table(lists.pop("idioms"))]
        self._meanings: dict[str, dict[str, str]] = defaultdict(dict)
        for role, text in lists.items():
            for phrase, value in _table(text) if role in _TABLES else ((each, "") for each in _phrases(text)):
                self._meanings[phrase][role] = value
        self.longest = max(len(phrase.split()) for phrase in self._meanings)

    def roles(self, phrase: str) -> dict[str, str]:
        """What it may stand for, by the name of each list that has it. A table gives a value too."""
        return self._meanings.get(phrase.lower(), {})

    def without_idioms(self, text: str) -> str:
        """With `gcd(12;18)` for "gcd of 12 and 18"."""
        for pattern, formula in self._idioms:
            text = pattern.sub(re.sub(r"#(\d)", r"\\g<\1>", formula), text)
        return text


def unaccented(text: str) -> str:
    """Only letters change: folding the whole text would turn x² into x2."""
    composed = _IS.sub("eh", unicodedata.normalize("NFC", text))
    return _ACCENTED.sub(lambda found: unicodedata.normalize("NFD", found[0])[0], composed).replace("’", "'")


def _pattern(idiom: str) -> re.Pattern[str]:
    inside = _NUMBER.join(map(re.escape, idiom.split("#")))
    return re.compile(rf"(?<!\S){inside}(?=[?!.,]*(?:\s|$))", re.IGNORECASE)


def _table(text: str) -> Iterator[tuple[str, str]]:
    for listed, _, value in (line.partition(" = ") for line in text.splitlines()):
        yield from ((phrase, value) for phrase in _phrases(listed))


def _phrases(listed: str) -> Iterator[str]:
    for entry in listed.replace("\n", ",").split(","):
        yield from filter(None, (" ".join(unaccented(each).split()) for each in _spelt_out(entry)))


def _spelt_out(entry: str) -> Iterator[str]:
    """`plot(|a|ar)` is plot, plota and plotar."""
    if not (choice := _CHOICE.search(entry)):
        yield entry
        return
    for each in choice[1].split("|"):
        yield from _spelt_out(entry[: choice.start()] + each + entry[choice.end() :])
