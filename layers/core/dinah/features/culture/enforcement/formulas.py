"""Openings and closings."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

import regex

from dinah.core.patterns import deferred
from dinah.features.culture.enforcement.reply_text import ReplyText, form_for, letters_of
from dinah.features.culture.words import Phrases, read_words, spoken

_EDGE = 400  # twice the longest formula
_CLAUSES_SEARCHED = 12
_LONG_FORMULA = 8  # letters: a shorter one is too like other words
_CLAUSE = deferred(r"\w[^.,;:!?…—。،؛؟۔\n]*")
_LEADING_MARKS = deferred(r"(?r)[*_(\[¡¿]*")
_TRAILING_MARKS = deferred(r"[*_)\]]*+[.!?…。！؟۔,،:;]*+[*_)\]]*+")


class SetPhrase:
    def __init__(self, forms: Mapping[str, Sequence[str]], *, opens: bool) -> None:
        self._forms, self.opens = forms, opens
        self._phrases = Phrases(forms, formulas=True)
        self._letters = {letters_of(each) for phrases in forms.values() for each in phrases} - {""}
        # Its words with others between them, as in "Allahu ta'ala a'lam".
        words = (list(map(letters_of, each.split())) for phrases in forms.values() for each in phrases)
        self._padded = [
            regex.compile(".{0,14}".join(map(regex.escape, each))) for each in words if each[1:] and all(each)
        ]
        # One that holds a quotation or an address is blanked out with the rest, so it is also sought as written.
        self._written = [each for phrases in forms.values() for each in phrases if ReplyText(each).plain != each]

    def split(self, text: str) -> tuple[str, str] | None:
        """The formula with the space beside it, and the rest, if the text has it in its place."""
        size = next(
            (len(each) for each in self._written if (text.startswith if self.opens else text.endswith)(each)), 0
        )
        cut = size if self.opens else len(text) - size
        if not size:
            if (found := self._at_edge(text)) is None:
                return None
            cut = found[1] if self.opens else found[0]
        rest = text[cut:].lstrip() if self.opens else text[:cut].rstrip()
        return (text[: len(text) - len(rest)] if self.opens else text[len(rest) :]), rest

    def supply(self, text: str, language: str | None) -> str:
        """What to add when `split` finds none: nothing, if it stands elsewhere or is spelt another way."""
        reading, formula = ReplyText(text), form_for(self._forms, language)
        clauses = list(_CLAUSE.finditer(reading.plain))
        near = clauses[:_CLAUSES_SEARCHED] if self.opens else clauses[-_CLAUSES_SEARCHED:]
        said = [each[0] for each in near if not regex.search(r"(?r):\W*\Z", reading.plain, endpos=each.start())]
        edge = text.strip().split("\n")[0 if self.opens else -1][:_EDGE]
        said += [] if edge[:1].isalnum() else [edge]  # there it is the formula, even between quotation marks
        is_padded = not self.opens and said and any(each.search(letters_of(said[-1])) for each in self._padded)
        if is_padded or any(map(self._is_like, said)):
            return ""
        if self.opens:
            return f"{formula}\n\n"
        return f"\n\n{formula}" if ReplyText(f"{text}\n\n.").plain.endswith(".") else ""  # not into an open quotation

    def _is_like(self, clause: str) -> bool:
        """A transliteration has more spellings than any list."""
        written = letters_of(clause)
        return written in self._letters or any(
            SequenceMatcher(None, written[:size], wanted).ratio() >= likeness
            for wanted in self._letters
            if len(wanted) >= _LONG_FORMULA
            for size, likeness in ((2 * len(wanted), 0.78), (len(wanted), 0.85))
        )

    def _at_edge(self, text: str) -> tuple[int, int] | None:
        plain = ReplyText(text).plain
        edge = plain[:_EDGE] if self.opens else plain[-_EDGE:].rjust(len(plain))
        words = spoken(read_words(edge))
        if not (found := self._phrases.find(words)):
            return None
        outermost = found[0] if self.opens else found[-1]
        outside = words[: outermost.first] if self.opens else words[outermost.last :]
        # An emoji beside it does not put it out of place; a quotation does.
        if not all(regex.match(r"\p{So}", word.raw) for word in outside):
            return None
        start, end = words[outermost.first].start, words[outermost.last - 1].end
        leading, trailing = _LEADING_MARKS.match(text, 0, start), _TRAILING_MARKS.match(text, end)
        return leading.start() if leading else start, trailing.end() if trailing else end
