"""The lexicons' phrase notation (see docs/authors/languages.md) and its matching.

Not regular expressions: those take long to compile on a cold start, and an operator's could backtrack.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress, pairwise
from operator import not_

from dinah.core.folding import fold
from dinah.turn.language.passage import LONGEST_ENDING, LONGEST_STEM, Passage, split_words

Option = tuple[str, ...]  # words in a row; none, when the slot may be left out
Slot = tuple[Option, ...]
Phrase = tuple[Slot, ...]

_ANY_WORD = "."
_CLAUSE_EDGE = ("^",)
_QUESTION_END = ("?",)
_UNLESS = ("!",)  # first in a slot whose other options must not come next
_SIGNS = {"^": _CLAUSE_EDGE, "$": _CLAUSE_EDGE, "?": _QUESTION_END}
_GAP: Slot = tuple((_ANY_WORD,) * length for length in range(4))
# A wide gap is a row of these, so that a comma may fall anywhere in it.
_WIDE_STEP: Slot = ((_ANY_WORD,), ())
_WIDE_WORDS = 12
_ALWAYS_HELD = frozenset([""])


class Notation:
    """Reads phrases, given the named sets of the file that they are in."""

    def __init__(self, sets: Mapping[str, str]) -> None:
        self._slots: dict[str, Slot] = {"...": _GAP}
        for name, options in sets.items():
            self._slots[f"@{name}"] = self._slot("|".join(fold(options).split()))

    def phrases(self, lines: str) -> tuple[Phrase, ...]:
        """One phrase for each line. Raises ValueError for a line that makes no sense."""
        stripped = (line.strip() for line in fold(lines).splitlines())
        return tuple(self._phrase(line) for line in stripped if line and not line.startswith("#"))

    def _phrase(self, line: str) -> Phrase:
        phrase = tuple(
            slot
            for written in line.split()
            for slot in ([_WIDE_STEP] * _WIDE_WORDS if written == "~" else [self._slot(written)])
        )
        if all(() in slot or _CLAUSE_EDGE in slot or _UNLESS in slot for slot in phrase):
            raise ValueError(f'"{line}" would match every message')
        return phrase

    def _slot(self, written: str) -> Slot:
        if written.startswith("!"):
            return (_UNLESS, *self._slot(written[1:]))
        if written not in self._slots:
            optional = written.startswith("[") and written.endswith("]")
            parts = (written[1:-1] if optional else written).split("|")
            options = tuple(option for part in parts for option in self._options(part))
            self._slots[written] = (*options, ()) if optional else options
        return self._slots[written]

    def _options(self, written: str) -> Slot:
        if written in self._slots:
            return self._slots[written]
        if written in _SIGNS:
            return (_SIGNS[written],)
        words = split_words(written.removesuffix("*"))
        if not words or written.startswith(("@", "[")) or written.endswith("]"):
            raise ValueError(f'"{written}" is neither a word nor a known set')
        if written.endswith("*"):
            words[-1] = f"{words[-1][:LONGEST_STEM]}*"
        elif written.startswith("*"):
            words[0] = f"*{words[0][-LONGEST_ENDING:]}"
        return (tuple(words),)


@dataclass(frozen=True)
class PhraseRule:
    """Phrases to look for, and the harmless phrases whose words don't count towards them."""

    phrases: tuple[Phrase, ...]
    harmless: tuple[Phrase, ...] = ()

    def matches(self, passage: Passage) -> bool:
        lacks = passage.held.isdisjoint
        likely = compress(self._needs, map(not_, map(lacks, self._rarest_needs)))
        possible = [phrase for phrase, needs in likely if not any(map(lacks, needs))]
        if not (possible and _contains(passage, possible)):
            return False
        covered = 0
        for phrase in self.harmless:
            covered |= _covered_by(phrase, passage)
        return not covered or _contains(passage.without(covered), possible)

    def vocabulary(self) -> set[str]:
        """Every word and stem that it names, and as "a b" each pair that it joins with an underscore."""
        slots = {id(slot): slot for phrase in (*self.phrases, *self.harmless) for slot in phrase}
        options = {option for slot in slots.values() for option in slot if option and option[0][0].isalpha()}
        return {word for option in options for word in (*option, *map(" ".join, pairwise(option)))}

    @cached_property
    def _needs(self) -> list[tuple[Phrase, list[frozenset[str]]]]:
        """A phrase is only walked if the text has a word for each slot that needs one, which is seldom."""
        return [(phrase, [words for slot in phrase if (words := _last_words(slot))]) for phrase in self.phrases]

    @cached_property
    def _rarest_needs(self) -> list[frozenset[str]]:
        """One for each phrase, which rules most of them out in a single pass."""
        return [max(needs, key=_shortest_length, default=_ALWAYS_HELD) for _, needs in self._needs]


@lru_cache(maxsize=256)
def _shortest_length(words: frozenset[str]) -> int:
    return min(map(len, words))


@lru_cache(maxsize=256)  # a file's sets come up again and again
def _last_words(slot: Slot) -> frozenset[str]:
    """Empty if the slot can do without a word."""
    if any(option in ((), _UNLESS, _CLAUSE_EDGE, _QUESTION_END) or _ANY_WORD in option for option in slot):
        return frozenset()
    return frozenset(option[-1] for option in slot)


def _contains(passage: Passage, phrases: Iterable[Phrase]) -> bool:
    """A phrase with a wide gap may span sentences. No other does."""
    return any(_walk(phrase, passage, 0 if _WIDE_STEP in phrase else passage.sentence_edges) for phrase in phrases)


def _walk(phrase: Phrase, passage: Passage, barriers: int) -> list[tuple[int, int]]:
    """Where matches stand before each slot and after the last, or nothing if there is no match.

    Each step is a pair: matches that have yet to read a word, and those under way, which barriers stop.
    """
    steps = [(-1, 0)]
    for slot in phrase:
        waiting = under_way = 0
        for _, still_waiting, reached in _moves(slot, steps[-1], passage, barriers):
            waiting |= still_waiting
            under_way |= reached
        if not waiting | under_way:
            return []
        steps.append((waiting, under_way))
    return steps if steps[-1][1] else []


def _moves(slot: Slot, step: tuple[int, int], passage: Passage, barriers: int) -> Iterator[tuple[Option, int, int]]:
    waiting, under_way = step
    if slot[:1] == (_UNLESS,):
        barred = 0
        for option, _, reached in _moves(slot[1:], (0, under_way), passage, passage.clause_edges):
            barred |= reached >> len(option)
        yield (), waiting, under_way & ~barred
        return
    for option in slot:
        if option and (option[0] in passage.spellings or option[0] == _ANY_WORD):
            reached = under_way & ~barriers | waiting
            for index, word in enumerate(option):
                found = passage.words if word == _ANY_WORD else passage.spellings.get(word, 0) & passage.words
                reached = ((reached & ~passage.clause_edges if index else reached) & found) << 1
            yield option, 0, reached
        elif not option:
            yield option, waiting, under_way
        elif option in (_CLAUSE_EDGE, _QUESTION_END):
            edges = passage.clause_edges if option == _CLAUSE_EDGE else passage.question_ends
            yield (), waiting & edges, under_way & edges


def _covered_by(phrase: Phrase, passage: Passage) -> int:
    """The words that matches use, gaps aside. A comma ends a match: "die, laughing" is no idiom."""
    barriers = passage.sentence_edges if _WIDE_STEP in phrase else passage.clause_edges
    steps = _walk(phrase, passage, barriers)
    if not steps:
        return 0
    covered, ends = 0, steps[-1][1]
    for slot, step in zip(reversed(phrase), reversed(steps[:-1]), strict=True):
        starts = 0
        for option, _, reached in _moves(slot, step, passage, barriers):
            starts |= (reached & ends) >> len(option)
            if _ANY_WORD not in option:
                for back in range(1, len(option) + 1):
                    covered |= (reached & ends) >> back
        ends = starts
    return covered
