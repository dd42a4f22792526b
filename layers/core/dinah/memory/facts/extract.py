"""Has the small model draw facts from some exchanges with one person, and checks its answer against their words."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dinah.core.messages import fill
from dinah.core.prompt_folders import PromptFolders
from dinah.core.turns import Scope
from dinah.llm.prompt import Pair, Prompt
from dinah.memory.facts.fact import (
    MANY_KINDS,
    MAX_FACT_CHARACTERS,
    MAX_SUBJECT_CHARACTERS,
    OWN_KINDS,
    PAST,
    PLAN,
    SINGLE_KINDS,
    STANDING_KINDS,
    STORY,
    Fact,
    Speaker,
)
from dinah.memory.facts.patterns import FactPatterns
from dinah.memory.facts.secrets import Secrets
from dinah.memory.history import Exchange
from dinah.memory.matching import plain

_SENTENCE = re.compile(r"[^\n]+?(?:[.!?]+(?=\s)|[。！？؟]|$)", re.MULTILINE)
_KINDS = "|".join((*OWN_KINDS, *SINGLE_KINDS, *STANDING_KINDS, *MANY_KINDS))
# Models add bullets, bold and JSON's quotes to the form that they were asked for.
_ANSWER_LINE = re.compile(rf"^[\W\d]*({_KINDS})s?\W*?(?:\(([^()\n]*)\))?[*\"' ]*:(.+)$", re.IGNORECASE | re.MULTILINE)
_BEFORE_THE_QUOTATION = re.compile(r"(?<!:)//")
_WRAPPING = " \t*\"'“”«»,.[]{}"
_QUESTION_MARKS = ("?", "？", "؟")
_SAFE_FOR_A_TINY_MODEL = ("person", "pet", "interest")
_ENDED = "ended"
_NOTHING = {"none", "unknown", "n/a", "null", "not mentioned", "not stated", "not specified"}
_MAX_FACTS_AT_ONCE = 24
_MAX_SAID_CHARACTERS, _MAX_TINY_CHARACTERS, _MAX_REPLY_CHARACTERS = 4000, 600, 1300
_SHORTEST_QUOTATION = 3
_STORIES_KNOWN = 12


@dataclass(frozen=True)
class Statement:
    """What of an exchange may be used for facts."""

    exchange: Exchange
    text: str
    reply: str = ""


@dataclass(frozen=True, kw_only=True)
class Extraction:
    """One request for facts."""

    persona: Speaker
    scope: Scope
    statements: Sequence[Statement]
    known: Sequence[Fact]
    is_tiny: bool


def sentences_of(text: str) -> list[str]:
    return [sentence for match in _SENTENCE.findall(text) if (sentence := match.strip())]


def is_readable(answer: str) -> bool:
    """Whether it gives facts in the form that was asked for, or says that there are none."""
    return bool(_ANSWER_LINE.search(answer)) or answer.strip().strip(_WRAPPING).lower() in _NOTHING


def size_of(exchange: Exchange) -> int:
    """About the most characters that it adds to a request."""
    said, reply = len(exchange.own_words), sum(map(len, exchange.reply))
    return min(said, _MAX_SAID_CHARACTERS) + min(reply, _MAX_REPLY_CHARACTERS)


class FactExtractor:
    def __init__(
        self,
        folders: PromptFolders,
        secrets: Secrets,
        is_sensitive: Callable[[str], bool],
        terms: Callable[[str], set[str]],
    ) -> None:
        self._folders = folders
        self._secrets = secrets
        self._is_sensitive = is_sensitive
        self._terms = terms
        self._patterns = FactPatterns(folders)

    def statements(self, exchanges: Sequence[Exchange], persona: Speaker, *, is_tiny: bool) -> list[Statement]:
        """A tiny model can't judge what is private, or only asked, so it is shown neither."""

        def whole(exchange: Exchange) -> Statement:
            reply = "\n".join(exchange.reply) if persona.is_companion and not exchange.holds_outside_words else ""
            said, reply = exchange.own_words[:_MAX_SAID_CHARACTERS], reply[:_MAX_REPLY_CHARACTERS]
            return Statement(exchange, self._secrets.hidden(said), self._secrets.hidden(reply))

        def for_tiny(exchange: Exchange) -> Statement:
            return Statement(exchange, " ".join(self._plain_sentences(exchange))[:_MAX_TINY_CHARACTERS])

        found = map(for_tiny if is_tiny else whole, (each for each in exchanges if not each.fleeting))
        return [each for each in found if self._terms(f"{each.text} {each.reply}")]

    def by_pattern(self, exchanges: Sequence[Exchange], scope: Scope) -> Iterator[Fact]:
        for exchange in (each for each in exchanges if not each.fleeting):
            for sentence in self._plain_sentences(exchange):
                yield from (_fact(kind, "", text, exchange, scope) for kind, text in self._patterns.facts_in(sentence))

    def prompt(self, asked: Extraction) -> Prompt:
        words, name = self._words, asked.persona.name
        if asked.is_tiny:
            examples = [
                Pair(said, words[key.replace("said", "facts", 1)])
                for key, said in words.items()
                if key.startswith("facts_tiny.said")
            ]
            text = "\n".join(each.text for each in asked.statements)
            return Prompt(form="tiny", system=words["facts_tiny.system"], examples=examples, text=text)
        said = "\n".join(
            f"{each.exchange.at:%A %Y-%m-%d %H:%M} {json.dumps([who, text], ensure_ascii=False)}"
            for each in asked.statements
            for who, text in ((words["summary.person"], each.text), (name, each.reply))
            if text
        )
        old_stories = [fact for fact in asked.known if fact.kind == STORY][:-_STORIES_KNOWN]
        known = "\n".join(str(fact) for fact in asked.known if fact not in old_stories)
        own_forms = fill(words["facts.own_forms"], name=name) if asked.persona.is_companion else ""
        return Prompt(
            system=f"{words['facts.system']}\n\n{own_forms}".strip(),
            text=fill(words["facts.request"], known=known or "-", said=said),
        )

    def from_answer(self, answer: str, asked: Extraction) -> Iterator[Fact]:
        """Only what the messages bear out: a poor model invents."""
        known = {fact.slot: fact for fact in asked.known}
        for kind, subject, rest in _ANSWER_LINE.findall(answer)[:_MAX_FACTS_AT_ONCE]:
            written, quotation = (*_BEFORE_THE_QUOTATION.split(rest, maxsplit=1), "")[:2]
            kind, text = kind.lower(), _unwrapped(written)
            if text.lower() in (*_NOTHING, "", kind, "name") or self._secrets.are_in(f"{subject}: {written}"):
                continue
            if asked.is_tiny and (kind not in _SAFE_FOR_A_TINY_MODEL or self._is_sensitive(f"{subject} {text}")):
                continue
            has_ended = text.lower() == _ENDED
            subject = "" if kind in SINGLE_KINDS else subject.strip() or " ".join(text.split()[:4])
            draft = _fact(kind, subject, "" if has_ended else text, asked.statements[-1].exchange, asked.scope)
            was = known.get(draft.slot)
            if (has_ended and was is None) or (was and was.text == draft.text):
                continue
            evidence = str(was.subject or was.text) if has_ended and was else f"{subject} {text}"
            if source := self._source(draft, evidence, quotation.strip(_WRAPPING), asked):
                yield from _with_its_plan_closed(replace(draft, at=source.at, source=source.number), known)

    def _plain_sentences(self, exchange: Exchange) -> list[str]:
        statements = _not_asked(self._secrets.hidden(exchange.own_words))
        return [each for each in statements if not self._is_sensitive(each)]

    def _source(self, fact: Fact, evidence: str, quotation: str, asked: Extraction) -> Exchange | None:
        """The newest exchange that has the quotation. Failing that, the one that shares most words, if any does."""
        if fact.kind == "writing":
            return asked.statements[-1].exchange
        if not (fact.is_own or asked.scope.is_private) and self._takes_from_a_reply(fact, asked):
            return None
        texts = [(each.exchange, _may_bear_out(fact, each)) for each in reversed(asked.statements)]
        if len(quoted := _words_alone(quotation)) >= _SHORTEST_QUOTATION:
            for exchange, text in texts:
                if quoted in _words_alone(text):
                    return exchange
        wanted = self._terms(evidence)
        best, text = max(texts, key=lambda each: len(wanted & self._terms(each[1])))
        return best if wanted & self._terms(text) else None

    def _takes_from_a_reply(self, fact: Fact, asked: Extraction) -> bool:
        """In a channel a reply may hold other people's news, which must not become part of this person's facts."""
        theirs = (*(each.text for each in asked.statements), *(str(each) for each in asked.known if not each.is_own))
        only_in_replies = self._terms(" ".join(each.reply for each in asked.statements)) - self._terms(" ".join(theirs))
        names = (word for word in re.findall(r"\w+", f"{fact.subject} {fact.text}") if word.istitle())
        return bool(only_in_replies & self._terms(" ".join(names)))

    @cached_property
    def _words(self) -> dict[str, str]:
        return self._folders.table("tasks", "memory.toml")


def _unwrapped(written: str) -> str:
    """A quotation mark that closes the fact's own last words stays."""
    text = written.strip(_WRAPPING)
    return text + '"' * (text.count('"') % 2) if written.rstrip(" ,.").endswith(f'{text}"') else text


def _not_asked(text: str) -> list[str]:
    return [each for each in sentences_of(text) if not each.endswith(_QUESTION_MARKS)]


def _may_bear_out(fact: Fact, statement: Statement) -> str:
    if fact.is_own:
        return statement.reply
    if fact.kind == PAST:  # her asking how it went closes a plan too
        return f"{statement.text}\n{statement.reply}"
    return " ".join(_not_asked(statement.text)) if fact.kind == "name" else statement.text


def _words_alone(text: str) -> str:
    return "".join(re.findall(r"\w+", plain(text)))


def _with_its_plan_closed(fact: Fact, known: dict[str, Fact]) -> Iterator[Fact]:
    yield fact
    if fact.kind == PAST and (closed := replace(fact, kind=PLAN, text="")).slot in known:
        yield closed


def _fact(kind: str, subject: str, text: str, source: Exchange, scope: Scope) -> Fact:
    return Fact(
        kind=kind,
        subject=subject[:MAX_SUBJECT_CHARACTERS],
        text=text[:MAX_FACT_CHARACTERS],
        at=source.at,
        scope=scope.key,
        source=source.number,
    )
