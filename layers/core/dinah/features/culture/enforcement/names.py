"""Finds the names that `follows` checks list, and where each one ends."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from dinah.core.patterns import deferred
from dinah.features.culture.enforcement.reply_text import ReplyText, letters_of
from dinah.features.culture.rule import Rule, RuleCheck
from dinah.features.culture.words import PhraseMatch, Phrases, read_words

SURE, TITLE, SHORT = range(3)
_LINEAGE = r"(?:ibn|bin|bint|b\.|son of|daughter of|ا?بن|بنت)"
_AFTER_LINEAGE = deferred(rf"(?ri)\b{_LINEAGE}[ -]")
_MORE_LINEAGE = regex.compile(rf"[*_]* [*_]*(?:{_LINEAGE} |[ae]\w\w?-|ال(?!ذ|ت[يى]\b|ل))")
_MORE_NAME = regex.compile(r"-\w|(?:['’]s)?[*_]* [*_]*(?:of |al |['‘ʿ]?\p{Lu}\p{Ll})")


class Honorific:
    def __init__(self, rule: Rule, check: RuleCheck) -> None:
        self.rule, self.forms = rule, check.follows
        self.accepted, self.together = Phrases(check.follows, formulas=True), Phrases(check.together, formulas=True)
        self.names = [Phrases(each, proper=True) for each in (check.after, check.after_title, check.after_short)]
        self.lists = {field: Phrases(forms) for field, forms in rule.namesakes}
        forms = [each for group in (*check.follows.values(), *check.together.values()) for each in group]
        self.sounds = {sound for each in forms if len(sound := sound_of(each)) > 3}
        self.stems = {word.key[:5] for each in forms for word in read_words(each) if len(word.key) > 4}


class Name(NamedTuple):
    found: PhraseMatch
    honorific: Honorific
    doubt: int
    start: int
    end: int
    is_namesake: bool = False


def find_names(reading: ReplyText, honorifics: Sequence[Honorific]) -> list[Name]:
    words, groups = reading.words, list[list[Name]]()
    matches = [
        Name(found, honorific, doubt, words[found.first].start, words[found.last - 1].end)
        for honorific in honorifics
        for doubt, phrases in enumerate(honorific.names)
        for found in phrases.every(words)
    ]
    for match in sorted(matches, key=lambda each: each.start):
        if not groups or match.start >= max(each.end for each in groups[-1]):
            groups.append([])
        groups[-1].append(match)
    ends = {each.found.last for each in matches}
    return [_whole(reading, each, [each.rule.name for each in honorifics], ends) for each in groups]


def _whole(reading: ReplyText, matches: Sequence[Name], rules: list[str], ends: set[int]) -> Name:
    """Of overlapping matches, the last rule's gives the honorific, and the fullest tells how sure the name is."""
    plain, start, first = reading.plain, matches[0].start, matches[0].found.first
    fullest = max(matches, key=lambda each: (each.end, -each.start))
    # "Ali" is the same man as "Ali ibn Abi Talib", but "the Prophet" is not "the Prophet Musa".
    bearers = [
        each
        for each in matches
        if (each.end == fullest.end or _MORE_LINEAGE.match(plain, each.end))
        and not _AFTER_LINEAGE.match(plain, start, each.start)
    ]
    chosen = max([fullest, *bearers], key=lambda each: rules.index(each.honorific.rule.name))
    lists, last, back = fullest.honorific.lists, fullest.found.last, max(first - 8, 0)
    nearby = reading.words[back : last + 8]
    is_namesake = (
        _AFTER_LINEAGE.match(plain, 0, start)
        or any(each.match(plain, fullest.end) for each in (_MORE_LINEAGE, _MORE_NAME))
        or (first in ends and plain[start].isupper())  # the second half of "Muhammad Ali"
        or lists["not_before"].end_from(reading.words, last)
        or any(each.last == first - back for each in lists["not_after"].every(nearby))
        or any(each.first < last - back <= each.last for each in lists["not_in"].every(nearby))
    )
    return fullest._replace(honorific=chosen.honorific, start=start, is_namesake=bool(is_namesake))


def sound_of(text: str) -> str:
    """The consonants that every transliteration agrees on."""
    return regex.sub(r"(.)\1+", r"\1", regex.sub("[aeiouywhاویه]", "", letters_of(text)).replace("z", "d"))
