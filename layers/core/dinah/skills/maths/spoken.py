"""Turns the words of a message that stand for maths into signs: "o seno de x ao quadrado" is `sin x ^2`."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from dinah.skills.mentions import without_mentions

_ACCENTED = re.compile("[À-ÖØ-öø-ÿ]")
_IS = re.compile(r"\b[éÉ]\b")  # which must not become Euler's number
_TIMES = re.compile(r"(?<![\w^])(\d+)(?:x| x |X| X )(?=\d)")
_FACTORIAL = re.compile(r"(\d) +fac?torial\b(?! +\d)")
_CHOOSE = re.compile(r"(\d+) +(?:choose|escolhe) +(\d+)")
_PERCENT_OF = re.compile(r"% (?:of|de)\b")
_LATEX_INTEGRAL = re.compile(r"(?:\\int|∫)\s*_(\{[^{}]*\}|\\[a-z]+|-?\w)\s*\^(\{[^{}]*\}|\\[a-z]+|\w)")
_LATEX_LIMIT = re.compile(r"\\?lim\s*(?:_\s*)?[{(]\s*(\w)\s*(?:\\to|->|→)\s*([^{}()]+)[})]")
_LEIBNIZ = re.compile(r"\bd/d([a-z])\b|\\frac\{d\}\{d([a-z])\}")


def phrases(listed: str) -> list[str]:
    """The entries of a list in prompts/skills/maths.toml, without accents."""
    return [phrase for each in unaccented(listed).replace("\n", ",").split(",") if (phrase := each.strip())]


def any_of(listed: Iterable[str]) -> str:
    """A pattern for whole phrases, the longest first. One that ends in * is the beginning of a word."""
    patterns = (re.escape(each).replace(r"\*", r"\w*") for each in sorted(listed, key=len, reverse=True))
    return rf"(?<![\w\\])(?:{'|'.join(patterns)})(?![^\W\d])"


def unaccented(text: str) -> str:
    """Only letters change: folding the whole text would turn x² into x2."""
    composed = _IS.sub("eh", unicodedata.normalize("NFC", text))
    return _ACCENTED.sub(lambda found: unicodedata.normalize("NFD", found[0])[0], composed).replace("’", "'")


class Spoken:
    def __init__(self, texts: Mapping[str, str]) -> None:
        lines = (line.rpartition(" = ") for line in texts["words.spoken"].splitlines())
        self._signs = {phrase: sign for listed, _, sign in lines for phrase in phrases(listed)}
        self._pattern = re.compile(any_of(self._signs), re.IGNORECASE)

    def written(self, text: str) -> str:
        text = " ".join(unaccented(without_mentions(text)).replace("`", " ").split())
        text = _LATEX_INTEGRAL.sub(lambda found: f" integral from {_bare(found[1])} to {_bare(found[2])} ", text)
        text = _LATEX_LIMIT.sub(lambda found: f" limit {found[1]} -> {_bare(found[2])} ", text)
        text = _LEIBNIZ.sub(lambda found: f" derivative wrt {found[1] or found[2]} ", text)
        text = text.replace("∫", " integral ")
        text = _PERCENT_OF.sub("/100* ", text)
        text = self._pattern.sub(lambda found: f" {self._signs[found[0].lower()]} ", text)
        text = _CHOOSE.sub(r"binomial(\1,\2)", text)
        text = _FACTORIAL.sub(r"\1!", text)
        return " ".join(_TIMES.sub(r"\1*", text).split())


def _bare(latex: str) -> str:
    return latex.strip("{}").replace(" ", "")
