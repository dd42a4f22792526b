"""Splits a reply into the smallest pieces that may stand apart."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import regex
import sentencex

from dinah.core.outgoing import FileRecipe
from dinah.core.patterns import deferred
from dinah.turn.pacing.spans import EMOTICON, FENCE, SMILE, hide_spans

# Those that sentencex misses, or knows only when told the language. A reply may mix languages.
_ABBREVIATIONS = frozenset(
    """approx apt av avv capt cf col dept dott dr dra drs ecc eng es esp etc ex exma exmo fig gen godz hab ing inż itd
    itp jr lt mgr mr mrs ms mt np nr pag pág pl pp prob prof profa pt rev sg sgt sig sigg sr sra srta st sta św
    tel tj tzn tzw ul vol vs wg ww zob""".split()  # noqa: SIM905
)
_BEFORE_A_NUMBER_ONLY = frozenset(["ok", "no", "n", "p", "art", "cap", "ca", "str", "min", "max", "ch"])
_LAST_WORD = deferred(r"(?r)(?<![\w.'’])(?:\w+\.)*\w+")
_LIST_NUMBER = deferred(r"(?r)(?:\A|[\n:.!?;,])\s*\d{1,2}")
_LIST_ITEM = deferred(r"(?:[-*•]|\d{1,2}[.)])\s")
_FACE = rf"[\U0001F600-\U0001F644\U0001F910-\U0001F917\U0001F920-\U0001F92F\U0001F970-\U0001F97A{SMILE}]"
_STOPS = ".!?。！？؟"
_END_MARK = deferred(rf"[{_STOPS}]+|{_FACE}")
_LOWER_CASE_WRITER = deferred(r"\A\W*+\p{Ll}(?!x)|[!?]\s++\p{Ll}(?!x)")  # not hidden code, which is all x
# What belongs to the sentence before it: more marks, closing marks, emoji and emoticons.
_TAIL = deferred(
    rf"""(?:[.!?…。！？؟\p{{Pe}}\p{{Pf}}]
      |[ \t]*+(?:(?=[\p{{Extended_Pictographic}}\p{{Regional_Indicator}}]|[\d\#*]\uFE0F)\X|<a?:\w+:\d+>|{EMOTICON})
    )*+\s*+""",
    regex.VERBOSE,
)


@dataclass(frozen=True)
class Sentence:
    """A sentence with its spans whole, a line of a list, or a code block."""

    text: str
    gap: str = ""
    """The white space after it."""

    @property
    def is_code_block(self) -> bool:
        return self.text.startswith("```")

    @property
    def is_list_item(self) -> bool:
        return bool(_LIST_ITEM.match(self.text))

    @property
    def leads_on(self) -> bool:
        """It makes no sense without what follows."""
        return self.text.rstrip("*_").endswith((":", "：")) or bool(regex.match(r"#{1,3} ", self.text))


def split_sentences(text: str) -> list[Sentence]:
    """Joined again, the sentences are the stripped text."""
    text = text.strip()
    cuts = sorted({0, len(text), *_cuts(text)})
    pieces = (text[start:end] for start, end in pairwise(cuts))
    return [Sentence(piece.rstrip(), piece[len(piece.rstrip()) :]) for piece in pieces]


def join_sentences(sentences: Iterable[Sentence]) -> str:
    return "".join(sentence.text + sentence.gap for sentence in sentences).strip()


def without_code(sentences: Sequence[Sentence], blocks: Sequence[Sentence]) -> tuple[list[Sentence], list[FileRecipe]]:
    """The other sentences, and those code blocks as files, in the order of the text."""
    prose: list[Sentence] = []
    files: list[FileRecipe] = []
    for sentence in sentences:
        if not any(sentence is block for block in blocks):
            prose.append(sentence)
            continue
        language, _, code = sentence.text.removeprefix("```").removesuffix("```").partition("\n")
        is_tag = regex.fullmatch(r"[\w+#-]*\s*", language)
        files.append(FileRecipe.of_text(f"code-{len(files) + 1}.txt", code if is_tag else f"{language}\n{code}"))
        if prose:
            prose[-1] = Sentence(prose[-1].text, "\n\n")
    return prose, files


def _cuts(text: str) -> Iterator[int]:
    hidden = hide_spans(text)
    for block in FENCE.finditer(text):
        if "\n" in block[0] and hidden[block.start()] == "x":  # not one inside a spoiler or a quotation
            yield block.start()
            yield len(text) - len(text[block.end() :].lstrip())
    lower_case = bool(_LOWER_CASE_WRITER.search(hidden))
    for line_end in regex.finditer(r"\n\s*", hidden):
        if _line_stands_alone(hidden, line_end, lower_case=lower_case):
            yield line_end.end()
    position = 0
    while mark := _END_MARK.search(hidden, position):
        # A face is read again from its start, so that it stays whole with its skin tone or its other half.
        tail = _TAIL.match(text, mark.end() if mark[0][-1] in _STOPS else mark.start())
        position = max(tail.end() if tail else 0, mark.end())
        if position < len(text) and _ends_sentence(hidden, mark, position, lower_case=lower_case):
            yield position


def _line_stands_alone(hidden: str, line_end: regex.Match[str], *, lower_case: bool) -> bool:
    """All do, but for a sentence that was wrapped."""
    last = hidden[max(line_end.start() - 20, 0) : line_end.start()].rstrip()[-1:]
    if line_end[0].count("\n") > 1 or _LIST_ITEM.match(hidden, line_end.end()):
        return True
    wrapped = hidden[line_end.end() : line_end.end() + 1].islower() and last.isalpha() and not lower_case
    return not (wrapped or last in (",", "،", "、"))


def _ends_sentence(hidden: str, mark: regex.Match[str], next_start: int, *, lower_case: bool) -> bool:
    following, spaced = hidden[next_start], hidden[next_start - 1].isspace()
    if following in ",;:،、" or "\n" in hidden[mark.end() : next_start]:  # the end of a line is judged apart
        return False
    if mark[0][-1] in "。！？":
        return True
    if not spaced and (following.isascii() or mark[0][-1] == "."):  # main.py, 3.50, a?b
        return False
    if mark[0][-1] in "!?؟":
        return True
    if following.islower() and not lower_case:
        return False
    if mark[0][-1] != ".":  # a face, which people use as a full stop
        starts_sentence = spaced or not regex.match(r"[をがはにのでともへや]", following)
        return starts_sentence and bool(regex.search(r"\w", hidden[max(mark.start() - 3, 0) : mark.start()]))
    return not mark[0].endswith("..") and not _is_inner_stop(hidden, mark.start(), following)


def _is_inner_stop(hidden: str, stop: int, following: str) -> bool:
    """A full stop after an abbreviation, an initial or the number of a list item."""
    if _LIST_NUMBER.match(hidden, 0, stop):
        return True
    word = found[0] if (found := _LAST_WORD.match(hidden, max(stop - 30, 0), stop)) else ""
    if word.lower() in _BEFORE_A_NUMBER_ONLY:
        return following.isdigit()
    if word in ("", "I") or word[0].isdigit() or set(word) <= set("Xx"):
        return False
    is_initial = len(word) == 1 and word.isupper()
    return is_initial or ("." in word and len(word) <= 6) or _is_abbreviation(word)


@lru_cache(maxsize=4096)
def _is_abbreviation(word: str) -> bool:
    # sentencex is asked about one word at a time: it knows no Markdown, and some white space makes it panic.
    known = word.isascii() and len(word) > 2 and len(sentencex.segment("en", f"See {word}. Then go.")) == 1
    return known or word.lower() in _ABBREVIATIONS
