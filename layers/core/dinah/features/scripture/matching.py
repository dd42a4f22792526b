"""Finds words in the Quran: exactly, nearly, or as a run inside other text."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from heapq import nlargest
from itertools import pairwise

from dinah.features.scripture.quran import Passage, Quran, Spelling
from dinah.features.scripture.spelling import SMALL_ALEF, with_small_alefs, without_alefs

_RAREST_WORDS = 10
_TOO_COMMON = 350
_BAND = 8  # words: votes this close together are for one place
_CANDIDATES = 6
_SLACK = 12
_LONGEST_GAP = 3
_JOINING_LETTERS = "وف"  # a quotation may leave out the "and" or "so" that it starts with
NEGATIONS = {joining + word for joining in ("", *_JOINING_LETTERS) for word in ("لا", "لم", "لن", "ليس")}
_NOT_OR_WHAT = {"ما", "وما", "فما"}


@dataclass(frozen=True)
class Match:
    passage: Passage
    shared: int
    """How many of the quotation's words the passage has, in order."""
    likeness: float
    """From 0 to 1, with rare words counting for more."""
    first: int
    stop: int
    """The quotation's words from the first shared one to the last."""
    is_exact: bool = False


def exact_passages(quran: Quran, letters: Sequence[str]) -> list[Passage]:
    """Every place that has just these words, in either spelling. Those with an "and" joined on come last."""
    places = ((each, start) for each in quran.spellings for start in _starts(each, letters))
    found = {(each.letters[at] != letters[0], each.passage(at, at + len(letters))) for each, at in places}
    return list(dict.fromkeys(passage for _, passage in sorted(found)))


def drops_a_negation(quran: Quran, letters: Sequence[str]) -> bool:
    """Whether a verse has "not" just before these words, wherever they stand. Without it they say the opposite."""
    negations = NEGATIONS | _NOT_OR_WHAT if "الا" in letters else NEGATIONS  # with "except", it is a "not"
    places = [(each, start) for each in quran.spellings for start in _starts(each, letters)]
    return all(
        each.letters[start] == letters[0]
        and each.letters[start - 1] in negations
        and len(each.passage(start - 1, start + 1)) == 1
        for each, start in places
    )


def nearest(quran: Quran, letters: Sequence[str], cited: Passage | None = None) -> list[Match]:
    """The best first. `cited` is tried too, and wins a tie."""
    coarse, matches = [without_alefs(each) for each in letters], dict[Passage, Match]()
    known = [sum(word in each.places for word in coarse) for each in quran.spellings]
    for spelling in quran.spellings[: 1 + (known[1] > known[0])]:
        extents = [(start, start + len(coarse)) for start in _likely_starts(spelling, coarse)]
        if cited and quran.has(cited) and len(cited) <= _SLACK:
            extents.append(spelling.extent(cited))
        for start, stop in extents:
            match = _aligned(quran, spelling, letters, coarse, max(start - _SLACK, 0), stop + _SLACK)
            if match and (match.passage not in matches or _rank(match) > _rank(matches[match.passage])):
                matches[match.passage] = match
    return sorted(
        matches.values(), key=lambda each: (_rank(each), bool(cited and cited.meets(each.passage))), reverse=True
    )


def runs(quran: Quran, letters: Sequence[str], shortest: int) -> Iterator[int]:
    """Each index at which that many words of the Quran start."""
    coarse = [without_alefs(each) for each in letters]
    pairs = [pair in quran.pairs for pair in pairwise(coarse)]
    for index in range(len(coarse) - shortest + 1):
        if all(pairs[index : index + shortest - 1]):
            some = coarse[index : index + shortest]
            if any(next(_coarse_starts(each, some), None) is not None for each in quran.spellings):
                yield index


def ends_a_verse(quran: Quran, letters: Sequence[str], passage: Passage) -> bool:
    return any(each.letters[each.extent(passage)[1] - 1] == letters[-1] for each in quran.spellings)


def search(quran: Quran, letters: Sequence[str], limit: int) -> list[Passage]:
    """The verses that have most of these words, with any prefix or ending, and rare words first."""
    spelling, scores = quran.usual, defaultdict[Passage, float](float)
    for word in {each.removeprefix("ال") if len(each) > 4 else each for each in letters}:
        forms = {each for each in set(spelling.letters) if word in each and len(each) <= 2 * len(word)}
        places = (at for form in forms for at in spelling.places[without_alefs(form)] if spelling.letters[at] == form)
        verses = {spelling.passage(at, at + 1) for at in places}
        for verse in verses:
            scores[verse] += math.log(len(spelling.numbers) / len(verses))
    ranked = sorted(scores, key=lambda verse: (-scores[verse], len(quran.text(verse))))
    return list(dict.fromkeys([*(exact_passages(quran, letters) if len(letters) > 1 else ()), *ranked]))[:limit]


def _rank(match: Match) -> tuple[bool, float]:
    return match.is_exact, round(match.likeness, 3)


def _coarse_starts(spelling: Spelling, coarse: list[str]) -> Iterator[int]:
    counts = [len(spelling.places.get(word, ())) for word in coarse]
    offset = counts.index(min(counts))
    starts = (place - offset for place in spelling.places.get(coarse[offset], ()))
    words, first, length = spelling.coarse, coarse[0], len(coarse)
    return (start for start in starts if words[start] == first and words[start : start + length] == coarse)


def _starts(spelling: Spelling, letters: Sequence[str]) -> Iterator[int]:
    rest = [without_alefs(each) for each in letters[1:]]
    for joining in ("", *_JOINING_LETTERS) if letters and all(each in spelling.places for each in rest) else ():
        words = [joining + letters[0], *letters[1:]]
        starts = _coarse_starts(spelling, [without_alefs(words[0]), *rest])
        yield from (start for start in starts if spelling.letters[start : start + len(words)] == words)


def _weight(spelling: Spelling, word: str) -> float:
    """A word that is not in the Quran at all weighs as a rare one."""
    return math.log(len(spelling.coarse) / max(len(spelling.places.get(word, ())), 20))


def _likely_starts(spelling: Spelling, coarse: list[str]) -> list[int]:
    """Each rare word votes for where the quotation would start, and the more if its neighbours agree."""
    votes, last = defaultdict[int, float](float), len(spelling.coarse) - 1
    known = sorted((len(spelling.places[word]), index) for index, word in enumerate(coarse) if word in spelling.places)
    for count, index in known[:_RAREST_WORDS]:
        weight, bands = _weight(spelling, coarse[index]), dict[int, float]()
        before, after = coarse[index - 1] if index else "", "".join(coarse[index + 1 : index + 2])
        for place in spelling.places[coarse[index]] if count <= _TOO_COMMON or not votes else ():
            agreeing = 1 + (spelling.coarse[place - 1] == before) + (spelling.coarse[min(place + 1, last)] == after)
            for band in {(place - index) // _BAND, (place - index + _BAND // 2) // _BAND}:
                bands[band] = max(bands.get(band, 0), weight * agreeing)
        for band, worth in bands.items():
            votes[band] += worth
    return [band * _BAND for band in nlargest(_CANDIDATES, votes, key=votes.__getitem__)]


def _aligned(
    quran: Quran, spelling: Spelling, letters: Sequence[str], coarse: list[str], start: int, stop: int
) -> Match | None:
    blocks = SequenceMatcher(None, coarse, spelling.coarse[start:stop], autojunk=False).get_matching_blocks()[:-1]
    if not blocks:
        return None
    # A lone word far from the rest is there by chance.
    while len(blocks) > 1 and blocks[0].size == 1 and _is_far(blocks[0], blocks[1]):
        blocks.pop(0)
    while len(blocks) > 1 and blocks[-1].size == 1 and _is_far(blocks[-2], blocks[-1]):
        blocks.pop()
    begins, ends = start + blocks[0].b, start + blocks[-1].b + blocks[-1].size
    shared = [word for each in blocks for word in coarse[each.a : each.a + each.size]]
    missed = max(ends - begins - len(coarse), 0) * _weight(spelling, "") / 4
    total = sum(_weight(spelling, word) for word in coarse) + missed
    passage, first, last = spelling.passage(begins, ends), blocks[0].a, blocks[-1].a + blocks[-1].size
    likeness = sum(_weight(spelling, word) for word in shared) / total
    around = spelling.passage(max(begins - first, 0), min(ends + len(coarse) - last, len(spelling.coarse)))
    if 2 * len(shared) >= len(coarse) and _is_another_spelling(quran, letters, around):
        return Match(around, len(coarse), 1.0, 0, len(coarse), is_exact=True)
    return Match(passage, len(shared), likeness, first, last)


def _is_far(one: Sequence[int], following: Sequence[int]) -> bool:
    return max(following[0] - one[0] - one[2], following[1] - one[1] - one[2]) > _LONGEST_GAP


def _is_another_spelling(quran: Quran, letters: Sequence[str], passage: Passage) -> bool:
    """Models mix the two spellings, write a small alef in full, and join or part words. The letters must agree."""
    usual, uthmani = (
        [*filter(None, map(with_small_alefs, " ".join(each.texts(passage)).split()))] for each in quran.spellings
    )
    pieces = []
    for _, a, a_stop, b, b_stop in SequenceMatcher(
        None, _coarse(usual), _coarse(uthmani), autojunk=False
    ).get_opcodes():
        pairs = zip(usual[a:a_stop], uthmani[b:b_stop], strict=False)
        whole = [("".join(usual[a:a_stop]), "".join(uthmani[b:b_stop]))]
        pieces += list(pairs) if a_stop - a == b_stop - b else whole
    said = "".join(letters)
    return any(
        _reads_on(pieces[index:], joining + said) for index in range(len(pieces)) for joining in ("", *_JOINING_LETTERS)
    )


def _coarse(words: list[str]) -> list[str]:
    return [without_alefs(each.replace(SMALL_ALEF, "")) for each in words]


def _reads_on(pieces: Sequence[tuple[str, str]], said: str) -> bool:
    """Whether the letters are those of the first so many pieces, each in one of its spellings."""
    reached = {0}
    for piece in pieces:
        forms = {form for word in piece for form in _forms(word)}
        reached = {at + len(form) for at in reached for form in forms if said.startswith(form, at)}
        if len(said) in reached or not reached:
            break
    return len(said) in reached


@lru_cache(maxsize=10_000)
def _forms(word: str) -> list[str]:
    """A small alef is left out, written in full, or written in place of the letter that carries it."""
    head, *rest = re.split(f"([وي]?{SMALL_ALEF})", word, maxsplit=1)
    if not rest:
        return [word]
    carrier = rest[0][:-1]
    return [head + middle + tail for middle in {carrier, carrier + "ا", "ا"} for tail in _forms(rest[1])]
