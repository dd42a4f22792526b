"""One turn's checks, applied to a reply."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from dinah.core.patterns import deferred
from dinah.features.culture.enforcement.formulas import SetPhrase
from dinah.features.culture.enforcement.honorifics import Honorifics, Speaker
from dinah.features.culture.enforcement.names import Honorific
from dinah.features.culture.enforcement.reply_text import ReplyText, inserted
from dinah.features.culture.rule import Kind, Rule
from dinah.features.culture.words import Phrases, read_words, spoken
from dinah.turn.pacing.questions import asks

_SCRIPTS = deferred(
    r"(\p{Latin})|(\p{Arabic})|(\p{Cyrillic})|(\p{Greek})|(\p{Hebrew})|(\p{Hangul})|([\p{Han}\p{Hiragana}\p{Katakana}])"
)
_FEWEST_LETTERS = 12  # fewer show no language: "OK", a name, a number


@dataclass(frozen=True)
class Breach:
    rule: Rule
    kind: Kind | Literal["wrong_honorific"]
    words: str = ""
    """What was said, or the names whose honorifics are missing or wrong."""
    doubtful: bool = False
    """The name may be someone else's. The model is asked, and if it stays as it is, nothing has failed."""

    @property
    def needs_rewrite(self) -> bool:
        return self.doubtful or self.kind in ("never_says", "same_language", "wrong_honorific")


class _Checks:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.formulas = [
            SetPhrase(forms, opens=bool(check.opens_with))
            for check in rule.checks
            if (forms := check.opens_with or check.closes_with)
        ]
        self.honorifics = [Honorific(rule, check) for check in rule.checks if check.follows]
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
    """The first rule's opening comes first, and its closing last. For a name, the last rule's honorific wins.

    `formal` is the model's word on whether openings and closings are due. Without it, each rule's `small_talk` decides.
    """

    def __init__(
        self,
        rules: Sequence[Rule],
        speaker: Speaker,
        language: str | None,
        language_of: Callable[[str], str | None],
        *,
        formal: bool | None = None,
        may_ask: bool = True,
    ) -> None:
        self._checks = [_prepared(rule.model_dump_json(exclude_defaults=True)) for rule in rules if rule.checks]
        self._speaker, self._language, self._language_of = speaker, language, language_of
        self._may_ask = may_ask
        self._honorifics = Honorifics([each for checks in self._checks for each in checks.honorifics], speaker)
        due = (each for each in self._checks if (not each.is_small_talk(speaker.message) if formal is None else formal))
        self._formulas = [(checks.rule, formula) for checks in due for formula in checks.formulas]

    def mend(self, text: str) -> str:
        """Only ever inserts."""
        if not self._checks:
            return text
        language = self._language_of(ReplyText(self._framed(text, None)[1]).plain) or self._language
        opening, body, closing, _ = self._framed(text, language)
        body = inserted(body, self._honorifics.insertions(ReplyText(body), language))
        for phrases in (phrases for checks in self._checks for phrases in checks.bold):
            body = inserted(body, _bold_marks(ReplyText(body), phrases))
        return opening + body + closing if text else f"{opening.strip()}\n\n{closing.strip()}".strip()

    def breaches(self, text: str) -> list[Breach]:
        if not self._checks:
            return []
        _, body, _, found = self._framed(text, None)
        reading = ReplyText(body)
        names: dict[tuple[str, bool, bool], tuple[Rule, list[str]]] = {}
        for each in self._honorifics.lapses(reading, knows_rule=bool(self._formulas) and not found):
            rule = each.name.honorific.rule
            names.setdefault((rule.key, each.is_wrong, each.doubtful), (rule, []))[1].append(
                body[each.name.start : each.name.end]
            )
        for (_, is_wrong, doubtful), (rule, said) in names.items():
            found.append(Breach(rule, "wrong_honorific" if is_wrong else "follows", _listed(said), doubtful))
        for checks in self._checks:
            if any(any(_bold_marks(reading, phrases)) for phrases in checks.bold):
                found.append(Breach(checks.rule, "bold"))
            spans = (each for phrases in checks.banned for each in phrases.find(reading.words))
            if said := [body[reading.words[each.first].start : reading.words[each.last - 1].end] for each in spans]:
                found.append(Breach(checks.rule, "never_says", _listed(said)))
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

    def _framed(self, text: str, language: str | None) -> tuple[str, str, str, list[Breach]]:
        """The openings, the text between, the closings, and which of them had to be supplied."""
        opening, closing, lacking = "", "", []
        for rule, formula in self._formulas:
            if parts := formula.split(text):
                piece, text = parts
            elif formula.split(opening.strip() if formula.opens else closing.strip()):  # two rules want the same
                continue
            elif piece := formula.supply(opening + text + closing, language):
                lacking.append(Breach(rule, "opens_with" if formula.opens else "closes_with"))
                piece = piece if self._may_ask or not asks(piece) else ""
            opening, closing = (opening + piece, closing) if formula.opens else (opening, piece + closing)
        return opening, text, closing, lacking

    def _is_other_language(self, plain: str) -> bool:
        written, asked = _script(plain, _FEWEST_LETTERS), _script(ReplyText(self._speaker.message).plain, 3)
        if not written:
            return False
        if self._language and (language := self._language_of(plain)):
            return language != self._language
        return bool(asked) and written != asked


def _script(text: str, fewest_letters: int) -> int | None:
    counts = Counter(match.lastindex for match in _SCRIPTS.finditer(text))
    return counts.most_common(1)[0][0] if counts.total() >= fewest_letters else None


def _listed(words: Sequence[str]) -> str:
    return ", ".join(dict.fromkeys(words))


def _bold_marks(reading: ReplyText, phrases: Phrases) -> Iterator[tuple[int, str]]:
    for each in phrases.find(reading.words):
        start, end = reading.words[each.first].start, reading.words[each.last - 1].end
        # Emphasis that starts or ends inside the term is the writer's own, and more would garble it.
        is_marked = "*" in reading.text[start:end] or "**" in reading.text[max(start - 2, 0) : end + 2]
        if not is_marked and all(
            _is_reference(stretch, phrases) for stretch in reading.possible_quotations(start, end)
        ):
            yield from ((start, "**"), (end, "**"))


def _is_reference(stretch: str, phrases: Phrases) -> bool:
    """Such as "(narrated by Bukhari, 12)": little but terms and numbers. A verse in Arabic may be two words."""
    words = spoken(read_words(stretch))
    terms = {place for each in phrases.find(words) for place in range(each.first, each.last)}
    rest = [word.key for place, word in enumerate(words) if place not in terms and not phrases.may_start_with(word.key)]
    others = [each for each in rest if not each.isdigit()]
    return len(others) <= (others != rest) + "".join(others).isascii() and not stretch.startswith(("**", "__"))
