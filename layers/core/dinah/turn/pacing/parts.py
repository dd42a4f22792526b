"""Groups sentences into the one to three messages of a reply, and times them."""

import unicodedata
from collections.abc import Sequence
from itertools import combinations, pairwise

from dinah.turn.pacing.sentences import Sentence, join_sentences

MAX_PARTS = 3
_PAUSE, _SHORTEST_DELAY, _LONGEST_DELAY = 0.6, 1.0, 12.0
_COST_OF_A_MISSING_BREAK = 0.5  # against the unevenness of the parts, which always costs less


def group(sentences: Sequence[Sentence], wanted: int, max_length: int) -> list[str] | None:
    """`wanted` parts; fewer if the text has too few ends, more if it is too long. None if three can't hold it."""
    if sum(len(sentence.text) for sentence in sentences) > MAX_PARTS * max_length:
        return None
    anywhere = range(1, len(sentences))
    clean = [cut for cut in anywhere if _is_clean_cut(sentences, cut)]
    for cuts in (clean, anywhere):
        for count in range(min(wanted, len(clean) + 1), MAX_PARTS + 1):
            if parts := _best_grouping(sentences, cuts, count, max_length):
                return parts
    return None


def group_the_start(sentences: Sequence[Sentence], wanted: int, max_length: int) -> list[str]:
    """As many of the first sentences as three parts hold."""
    kept: list[Sentence] = []
    parts_used, room = 1, max_length
    for sentence in sentences:
        if len(sentence.text) > room:
            parts_used, room = parts_used + 1, max_length
        if parts_used > MAX_PARTS or len(sentence.text) > max_length:
            break
        kept.append(sentence)
        room -= len(sentence.text + sentence.gap)
    while len(kept) > 1 and kept[-1].leads_on:
        kept.pop()
    return (group(kept, wanted, max_length) if kept else None) or []


def delays(parts: Sequence[str], characters_per_second: float) -> list[float]:
    """The time that typing each part takes. The first was typed while the model wrote."""
    typing = (_PAUSE + _keystrokes(part) / characters_per_second for part in parts[1:])
    return [0.0, *(round(min(max(seconds, _SHORTEST_DELAY), _LONGEST_DELAY), 1) for seconds in typing)]


def _keystrokes(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) == "W" else 1 for character in text)


def _is_clean_cut(sentences: Sequence[Sentence], cut: int) -> bool:
    """A cut that leaves both sides complete in themselves."""
    before, after = sentences[cut - 1], sentences[cut]
    line_start = next((index for index in range(cut - 1, 0, -1) if "\n" in sentences[index - 1].gap), 0)
    inside_item = sentences[line_start].is_list_item and "\n" not in before.gap
    has_words = any(character.isalnum() for character in after.text)
    return has_words and not (before.leads_on or after.is_list_item or inside_item)


def _best_grouping(sentences: Sequence[Sentence], cuts: Sequence[int], count: int, max_length: int) -> list[str] | None:
    starts = [0]
    for sentence in sentences:
        starts.append(starts[-1] + len(sentence.text + sentence.gap))

    best: tuple[float, tuple[int, ...]] | None = None
    for chosen in combinations(cuts, count - 1):
        bounds = (0, *chosen, len(sentences))
        lengths = [starts[end] - starts[start] - len(sentences[end - 1].gap) for start, end in pairwise(bounds)]
        if max(lengths) <= max_length:
            # A blank line is the best place, and the end of a line the next best.
            missing = sum(max(2 - sentences[cut - 1].gap.count("\n"), 0) for cut in chosen)
            cost = missing * _COST_OF_A_MISSING_BREAK + (max(lengths) - min(lengths)) / starts[-1] / 2
            best = min(best or (cost, bounds), (cost, bounds))
    return [join_sentences(sentences[start:end]) for start, end in pairwise(best[1])] if best else None
