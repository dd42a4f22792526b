"""One turn's checks, applied to a reply."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex

from dinah.conversation.enforcement.formulas import Formula
from dinah.conversation.enforcement.honorifics import Honorifics, Speaker
from dinah.conversation.enforcement.reading import Edit, Reading, edited
from dinah.personas.culture.rule import Kind, Rule
from dinah.personas.culture.words import Phrases, read_words, spoken

_BOLD = regex.compile(r"\*\*(?:[^\n]|\n(?!\n))+?\*\*")
_SCRIPTS = regex.compile(
    r"(\p{Latin})|(\p{Arabic})|(\p{Cyrillic})|(\p{Greek})|(\p{Hebrew})|(\p{Hangul})|([\p{Han}\p{Hiragana}\p{Katakana}])"
)
_FEWEST_LETTERS = 12  # fewer show no language: "OK", a name, a number


@dataclass(frozen=True)
class Breach:
    rule: Rule
    kind: Kind
    words: str = ""
    """For `never_says`, what was said."""

    @property
    def needs_rewrite(self) -> bool:
        return self.kind in ("never_says", "same_language")


class _Checks:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.formulas = [
            Formula(forms, opens=bool(check.opens_with))
            for check in rule.checks
            if (forms := check.opens_with or check.closes_with)
        ]
        self.honorifics = Honorifics(rule) if any(check.follows for check in rule.checks) else None
        self.bold = [Phrases(check.bold, proper=True) for check in rule.checks if check.bold]
        self.banned = [Phrases(check.never_says) for check in rule.checks if check.never_says]
        self.same_language = any(check.same_language for check in rule.checks)
        self._small_talk = Phrases(rule.small_talk)

    def is_small_talk(self, message: str) -> bool:
        words = [word for word in spoken(read_words(message)) if word.raw[0].isalnum()]
        return bool(words) and sum(each.last - each.first for each in self._small_talk.find(words)) == len(words)


@lru_cache(maxsize=256)
def _prepared(rule_json: str) -> _Checks:
    return _Checks(Rule.model_validate_json(rule_json))


class Inspector:
    """The first rule's opening comes first, and its closing last."""

    def __init__(
        self, rules: Sequence[Rule], speaker: Speaker, language: str | None, language_of: Callable[[str], str | None]
    ) -> None:
        self._checks = [_prepared(rule.model_dump_json(exclude_defaults=True)) for rule in rules if rule.checks]
        self._speaker, self._language, self._language_of = speaker, language, language_of
        self._formulas = [
            (checks.rule, formula)
            for checks in self._checks
            if checks.formulas and not checks.is_small_talk(speaker.message)
            for formula in checks.formulas
        ]

    def mend(self, text: str) -> str:
        if not self._checks:
            return text
        language = self._language_of(Reading(self._unframed(text)[0]).plain) or self._language
        opening = closing = ""
        for _, formula in self._formulas:
            if formula.split(opening.strip() if formula.opens else closing.strip()):  # two rules want the same
                continue
            piece, text = formula.split(text) or formula.supply(text, language)
            opening, closing = (opening + piece, closing) if formula.opens else (opening, piece + closing)
        for checks in self._checks:
            if checks.honorifics:
                text = edited(text, checks.honorifics.missing(Reading(text), self._speaker, language))
        for phrases in (phrases for checks in self._checks for phrases in checks.bold):
            text = edited(text, _not_bold(Reading(text), phrases))
        return (opening + text + closing if text else f"{opening.strip()}\n\n{closing.strip()}").strip()

    def breaches(self, text: str) -> list[Breach]:
        if not self._checks:
            return []
        body, found = self._unframed(text)
        reading = Reading(body)
        for checks in self._checks:
            if checks.honorifics and any(checks.honorifics.missing(reading, self._speaker, None)):
                found.append(Breach(checks.rule, "follows"))
            if any(any(_not_bold(reading, phrases)) for phrases in checks.bold):
                found.append(Breach(checks.rule, "bold"))
            said = (
                body[reading.words[each.first].start : reading.words[each.last - 1].end]
                for phrases in checks.banned
                for each in phrases.find(reading.words)
            )
            if words := ", ".join(dict.fromkeys(said)):
                found.append(Breach(checks.rule, "never_says", words))
            if checks.same_language and self._is_other_language(reading.plain):
                found.append(Breach(checks.rule, "same_language"))
        return found

    def split_opening(self, text: str) -> tuple[str, str]:
        """The rules' openings that the text starts with, and the rest."""
        rest = text
        for _, formula in self._formulas:
            if formula.opens and (parts := formula.split(rest)):
                rest = parts[1]
        return text.removesuffix(rest).strip(), rest

    def _unframed(self, text: str) -> tuple[str, list[Breach]]:
        """The text without its openings and closings, and those that it lacks."""
        whole, lacking = text, []
        for rule, formula in self._formulas:
            if parts := formula.split(text):
                text = parts[1]
            elif not formula.split(whole):
                lacking.append(Breach(rule, "opens_with" if formula.opens else "closes_with"))
        return text, lacking

    def _is_other_language(self, plain: str) -> bool:
        written, asked = _script(plain, _FEWEST_LETTERS), _script(Reading(self._speaker.message).plain, 3)
        if not written:
            return False
        if self._language and (language := self._language_of(plain)):
            return language != self._language
        return bool(asked) and written != asked


def _script(text: str, fewest_letters: int) -> int | None:
    counts = Counter(match.lastindex for match in _SCRIPTS.finditer(text))
    return counts.most_common(1)[0][0] if counts.total() >= fewest_letters else None


def _not_bold(reading: Reading, phrases: Phrases) -> Iterator[Edit]:
    bold = {position for match in _BOLD.finditer(reading.plain) for position in range(*match.span())}
    for each in phrases.find(reading.words):
        start, end = reading.words[each.first].start, reading.words[each.last - 1].end
        # Emphasis that starts or ends inside the term is the writer's own, and more would garble it.
        if start not in bold and end - 1 not in bold and "*" not in reading.text[start:end]:
            yield Edit(start, end, f"**{reading.text[start:end]}**")
