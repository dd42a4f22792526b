"""Extracts facts from a person's own words: the plainest by pattern, and the rest with the small model."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import regex

from dinah.core.errors import SettingsError
from dinah.core.messages import fill
from dinah.core.prompt_folders import PromptFolders
from dinah.core.turns import Scope
from dinah.llm.prompt import Pair, Prompt
from dinah.memory.facts.fact import (
    MANY_KINDS,
    MAX_FACT_CHARACTERS,
    MAX_SUBJECT_CHARACTERS,
    SINGLE_KINDS,
    Fact,
)
from dinah.memory.history import Exchange

_SENTENCE = re.compile(r"[^\n]+?(?:[.!?]+(?=\s)|[。！？؟]|$)", re.MULTILINE)
_KINDS = "|".join((*SINGLE_KINDS, *MANY_KINDS))
# Models add bullets, bold and JSON's quotes to the form that they were asked for.
_ANSWER_LINE = re.compile(rf"^[\W\d]*({_KINDS})s?\W*?(?:\(([^()\n]*)\))?[*\"' ]*:(.+)$", re.IGNORECASE | re.MULTILINE)
_QUESTION_MARKS = ("?", "？", "؟")
_SAFE_FOR_A_TINY_MODEL = ("person", "pet", "interest")
_ENDED = "ended"
_NOTHING = {"none", "unknown", "n/a", "null", "not mentioned", "not stated", "not specified"}
_MAX_FACTS_AT_ONCE = 12
_MAX_STATEMENT_CHARACTERS = 600


@dataclass(frozen=True)
class Statement:
    """What of an exchange may be used for facts."""

    exchange: Exchange
    sentences: list[str]

    @property
    def text(self) -> str:
        return " ".join(self.sentences)[:_MAX_STATEMENT_CHARACTERS]


def sentences_of(text: str) -> list[str]:
    return [sentence for match in _SENTENCE.findall(text) if (sentence := match.strip())]


class FactExtractor:
    def __init__(
        self, folders: PromptFolders, is_sensitive: Callable[[str], bool], terms: Callable[[str], set[str]]
    ) -> None:
        self._folders = folders
        self._is_sensitive = is_sensitive
        self._terms = terms

    def statements(self, exchanges: Sequence[Exchange]) -> list[Statement]:
        """Without questions and sentences on sensitive matters, which the model is never shown."""
        found = (
            Statement(each, [text for text in sentences_of(each.own_words) if self._may_use(text)])
            for each in exchanges
            if not each.fleeting
        )
        return [statement for statement in found if self._terms(statement.text)]

    def _may_use(self, sentence: str) -> bool:
        return not sentence.endswith(_QUESTION_MARKS) and not self._is_sensitive(sentence)

    def by_pattern(self, statements: Sequence[Statement], scope: Scope) -> Iterator[Fact]:
        for statement in statements:
            for sentence in statement.sentences:
                for kind, pattern, unless in self._patterns:
                    if (match := pattern.search(sentence)) and not unless.search(sentence):
                        yield _fact(kind, "", match["value"], statement, scope)

    def prompts(self, statements: Sequence[Statement], known: Sequence[Fact]) -> list[Prompt]:
        words = self._words
        said = "\n".join(f"{each.exchange.at:%Y-%m-%d}: {each.text}" for each in statements)
        request = fill(words["facts.request"], known="\n".join(map(str, known)) or "-", said=said)
        examples = [
            Pair(asked, words[key.replace("said", "facts", 1)])
            for key, asked in words.items()
            if key.startswith("facts_tiny.said")
        ]
        return [
            Prompt(system=words["facts.system"], text=request),
            Prompt(
                form="tiny",
                system=words["facts_tiny.system"],
                examples=examples,
                text="\n".join(each.text for each in statements),
            ),
        ]

    def from_answer(
        self, answer: str, statements: Sequence[Statement], known: Sequence[Fact], scope: Scope, *, is_tiny: bool
    ) -> Iterator[Fact]:
        """Only what the person's words bear out: a poor model invents."""
        for kind, subject, text in _ANSWER_LINE.findall(answer)[:_MAX_FACTS_AT_ONCE]:
            kind, text = kind.lower(), text.strip(" \t*\"',.[]{}")
            if text.lower() in _NOTHING or not text or self._is_sensitive(f"{subject} {text}"):
                continue
            if text.lower() in (kind, "name") or (is_tiny and kind not in _SAFE_FOR_A_TINY_MODEL):
                continue
            has_ended = text.lower() == _ENDED
            subject = "" if kind in SINGLE_KINDS else subject.strip() or " ".join(text.split()[:4])
            draft = _fact(kind, subject, "" if has_ended else text, statements[-1], scope)
            was = next((fact for fact in known if fact.slot == draft.slot), None)
            if (has_ended and was is None) or (was and was.text == draft.text):
                continue
            evidence = str(was.subject or was.text) if has_ended and was else f"{subject} {text}"
            source = statements[-1] if kind == "writing" else self._source(evidence, statements)
            if source:
                yield _fact(kind, subject, draft.text, source, scope)

    def _source(self, evidence: str, statements: Sequence[Statement]) -> Statement | None:
        """The newest of the statements that share most words with it, if any shares one."""
        wanted = self._terms(evidence)
        best = max(reversed(statements), key=lambda each: len(wanted & self._terms(each.text)))
        return best if wanted & self._terms(best.text) else None

    @cached_property
    def _words(self) -> dict[str, str]:
        return self._folders.table("tasks", "memory.toml")

    @cached_property
    def _patterns(self) -> list[tuple[str, regex.Pattern[str], regex.Pattern[str]]]:
        table = self._folders.table("tasks", "fact_patterns.toml")
        blanks = {key.removeprefix("blanks."): text for key, text in table.items() if key.startswith("blanks.")}
        try:
            return [
                (kind, regex.compile(fill(line, **blanks)), regex.compile(fill(table[f"{language}.unless"], **blanks)))
                for key, lines in table.items()
                for language, _, kind in [key.partition(".")]
                if language != "blanks" and kind in SINGLE_KINDS
                for line in lines.splitlines()
            ]
        except (regex.error, KeyError) as error:
            raise SettingsError(f"prompts/tasks/fact_patterns.toml has a faulty pattern: {error}.") from None


def _fact(kind: str, subject: str, text: str, source: Statement, scope: Scope) -> Fact:
    return Fact(
        kind=kind,
        subject=subject[:MAX_SUBJECT_CHARACTERS],
        text=text[:MAX_FACT_CHARACTERS],
        at=source.exchange.at,
        scope=scope.key,
        source=source.exchange.number,
    )
