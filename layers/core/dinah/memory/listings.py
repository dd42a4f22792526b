"""What a node of the lookup index holds: the words of some records, or hashes of their tags, as one text."""

import base64
import hashlib
from bisect import bisect, bisect_left
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from dinah.memory.matching import SearchPhrase, fragments_of

WORDS, TAGS = FIELDS = ("words", "tags")
ANYTHING = "*"
"""Stands for a listing that is too long or can't be read."""
NEVER = 2**40
_HASH = 5  # characters
_STRETCH = 256 * _HASH  # of sorted tags, in which a text search is quicker than halving further
_FEW_WORDS = 200

Hashes = frozenset[str]
Lost = list[str] | None
"""What has left a listing. None if much has gone, or something has come."""


@dataclass(frozen=True)
class Entry:
    """One record."""

    number: int
    text: str = ""
    tags: Iterable[str] = ()
    unlisted_until: float = 0
    """Its words must not be kept, or can't be read. Until then every search reads it."""


@dataclass(frozen=True)
class Contents:
    """Of a node or a text. Each answer may be a false yes, and is never a false no."""

    listing: Callable[[str], str]

    @classmethod
    def of(cls, text: str) -> "Contents":
        words = _joined(WORDS, fragments_of(text))
        return cls(lambda field: words if field == WORDS else ANYTHING)

    def has_any(self, choices: Iterable[Collection[str]]) -> bool:
        """Whether it has all the fragments of one of them."""
        words = self.listing(WORDS)
        return any(words == ANYTHING or all(map(words.__contains__, fragments)) for fragments in choices)

    def has_phrase(self, phrase: SearchPhrase) -> bool:
        """Exactly, or nearly."""
        return self.has_any(phrase.as_number) or all(map(self.has_any, phrase.as_words))

    def has_tag(self, hashes: Hashes) -> bool:
        """Any of them."""
        if not hashes or (tags := self.listing(TAGS)) == ANYTHING:
            return bool(hashes)
        firsts = [tags[at : at + _HASH] for at in range(_STRETCH, len(tags), _STRETCH)]
        return any(tags.find(each, at := _STRETCH * bisect(firsts, each), at + _STRETCH) >= 0 for each in hashes)


def hashed(tags: Iterable[str]) -> Hashes:
    digests = (hashlib.blake2s(each.encode(errors="surrogatepass"), digest_size=6).digest() for each in tags)
    return frozenset(base64.b64encode(each)[:_HASH].decode() for each in digests)


def listing_of(field: str, entries: Sequence[Entry]) -> str:
    if field == WORDS:  # the separator keeps two numbers from being read as one
        return _joined(field, fragments_of("\n\n\n".join(each.text for each in entries)))
    return _joined(field, hashed(set(chain.from_iterable(each.tags for each in entries))))


def merged(field: str, listings: Sequence[str]) -> str:
    return ANYTHING if ANYTHING in listings else _joined(field, {it for each in listings for it in _split(field, each)})


def revised(field: str, parent: str, lost: Lost, child: str, siblings: Callable[[], list[str]]) -> tuple[str, Lost]:
    """A parent's listing once one child has changed, and what it has lost in turn. It is quick when that is little."""
    if ANYTHING in (parent, child):
        return ANYTHING, None
    if lost is None:
        return (after := merged(field, [child, *siblings()])), lost_between(field, parent, after)
    for sibling in siblings() if lost else ():
        if sibling == ANYTHING:
            return ANYTHING, None
        lost = [each for each in lost if _find(field, each, sibling) < 0]
    for each in lost:
        if (at := _find(field, each, parent)) >= 0:
            parent = parent[:at] + parent[at + len(each) + (field == WORDS) :]
    return parent if parent.strip() else "", lost


def lost_between(field: str, before: str, after: str) -> Lost:
    if ANYTHING in (before, after):
        return None
    had, has = set(_split(field, before)), set(_split(field, after))
    return sorted(had - has) if has <= had and len(had) - len(has) <= _FEW_WORDS else None


def _find(field: str, item: str, listing: str) -> int:
    return _place_of_word(item, listing) if field == WORDS else _place_of(item, listing)


def _place_of_word(word: str, words: str) -> int:
    """That of the space before it."""

    def word_over(at: int) -> str:
        return words[words.rfind(" ", 0, at + 1) + 1 : words.find(" ", at + 1)]

    at = bisect_left(range(len(words) - 1), word, key=word_over)
    return at if words.startswith(f" {word} ", at) else -1


def _place_of(tag: str, tags: str) -> int:
    at = _HASH * bisect_left(range(0, len(tags), _HASH), tag, key=lambda start: tags[start : start + _HASH])
    return at if tags.startswith(tag, at) else -1


def _joined(field: str, items: Collection[str]) -> str:
    return f" {' '.join(sorted(items))} " if items and field == WORDS else "".join(sorted(items))


def _split(field: str, listing: str) -> list[str]:
    return listing.split() if field == WORDS else [listing[at : at + _HASH] for at in range(0, len(listing), _HASH)]
