"""The exchanges of one persona with one audience, numbered from 0."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from dinah.core.incoming import Piece
from dinah.core.jobs import short_id
from dinah.core.outgoing import Outgoing
from dinah.core.records import Document
from dinah.core.store import Delete, Put, Record, Store, damaged, delete_all, every_record
from dinah.core.turns import Reply, Scope
from dinah.memory import keys
from dinah.memory.archive.lines import Line

WINDOW = 40
FLEETING = timedelta(hours=1)
CONVERSATION_ENDS_AFTER = timedelta(minutes=30)
REPLY_KEPT = timedelta(days=1)
OUTSIDE_MARK = "-outside"  # ends the id of a line whose exchange `holds_outside_words`
_PAGE = 100


class Position(NamedTuple):
    """The fields by which an exchange's followers know it."""

    number: int
    event_id: str
    stored_at: int
    holds_outside_words: bool
    shared: bool


@dataclass(frozen=True, kw_only=True)
class Exchange:
    number: int
    event_id: str
    at: datetime
    stored_at: int
    """By the store's clock, in epoch seconds: a turn may give `at` itself."""
    author: str
    name: str | None
    """What the author was called in that place."""
    text: str
    reply: list[str]
    own_words: str
    """The text without what it quotes, forwards or shows."""
    fleeting: bool = False
    """It stays in the window for an hour, and goes nowhere else."""
    confidential: bool = False
    """The reply holds a private result."""
    unprompted: bool = False
    """The persona wrote first."""
    shared: bool = False
    """It was said in a channel that shares a speaker's own words."""
    pieces: Sequence[Piece] = ()
    """Empty for one message of plain text."""
    quoted: Mapping[str, str] = field(default_factory=dict)
    """The id of each message that it quotes, and the `quote_mark` of those words and of each of its files."""
    sent_ids: Sequence[str] = ()
    """Of the messages that the reply was sent as."""
    window_from: int | None = None
    """The first exchange that was in its prompt. None if that was not noted."""
    recalled: Sequence[str] = ()
    """The `recall_mark` of each older line in its prompt, and the `source_mark` of each fact."""
    from_notes: Sequence[str] = ()
    """The words that the reply shares with the summary and the topics in its prompt."""
    reply_until: int | None = None
    """The reply repeats a fleeting or followed message. It is kept apart until then, and only the window has it."""
    followed: Sequence[str] = ()
    """The ids of the messages in a followed channel that the reply repeats."""
    deep: bool = False
    ephemeral: bool = False
    """Only its author saw the reply, which can't be deleted where it was sent."""
    referral_language: str | None = None
    """Set if a crisis referral went with the reply."""
    counters: Mapping[str, Any] = field(default_factory=dict)
    """What its turn did to its author's counters. turn/relationship.py reads it."""
    replaces: int | None = None
    """The exchange whose message this one answers anew."""
    earlier_positions: Sequence[Position] = ()
    """Where its message stood before each redo, since other replies may have repeated it from there."""
    character: str = ""
    """The id of the character who answered. Such an exchange is fiction, and says nothing about its author."""
    character_name: str = ""
    """Set in a channel, whose scene may have several."""
    opens_scene: bool = False
    """The first message of the reply is the character's greeting."""
    brought_outside_text: bool = False
    """Its turn brought a file, a web page or a library's passage into the prompt."""
    holds_outside_words: bool = False
    """It may hold words that could steer a model. Set only for a persona with outside tools: turn/outside_words.py."""
    is_damaged: bool = False
    """Its record can't be read, so it says nothing."""

    @property
    def messages(self) -> Sequence[Piece]:
        return self.pieces or [Piece(self.event_id, self.own_words)]

    @property
    def message_ids(self) -> tuple[str, ...]:
        """Of all the messages that it has, quotes or repeats."""
        return (*(piece.id for piece in self.messages), *self.sent_ids, *self.quoted, *self.followed)

    @property
    def position(self) -> Position:
        return Position(self.number, self.event_id, self.stored_at, self.holds_outside_words, self.shared)

    @property
    def expires_at(self) -> int | None:
        return self.stored_at + int(FLEETING.total_seconds()) if self.fleeting else None

    def lines(self, scope: Scope) -> list[Line]:
        """As the archive keeps it."""
        name = "" if scope.is_private else self.name or self.author
        # Not the number alone: an export may be imported where the numbers start again.
        stem = short_id(f"{scope.key} {self.number} {self.event_id} {self.stored_at}")
        said = [] if self.unprompted else [("said", name, self.text)]
        return [
            Line(
                id=f"{stem}-{role}{OUTSIDE_MARK if self.holds_outside_words else ''}",
                scope=scope.key,
                author=self.author,
                speaker=speaker,
                is_reply=role == "reply",
                at=self.at,
                text=text,
            )
            for role, speaker, text in (*said, ("reply", self.character_name, "\n".join(self.reply)))
            if text and not self.fleeting
        ]


_FLAGS = (
    *("fleeting", "confidential", "unprompted", "shared", "deep", "ephemeral", "opens_scene"),
    *("brought_outside_text", "holds_outside_words"),
)


def recall_mark(line: Line) -> str:
    return short_id(line.id)[:8]


def source_mark(scope: str, number: int | None) -> str:
    return short_id(f"{scope} {number}")[:8]


def quote_mark(words: str) -> str:
    """Tells an exchange's quotations apart, and is too short to give one away."""
    return short_id(words[:100])[:3]


class History:
    """IndexedHistory changes and deletes exchanges."""

    def __init__(self, store: Store, persona: str, scope: Scope) -> None:
        self._store = store
        self._scope = scope
        self._partition = keys.HISTORY.partition_of(persona=persona, scope=scope.key)
        self._passing = keys.PASSING.partition_of(persona=persona, scope=scope.key)

    def window(self) -> list[Exchange]:
        """The newest exchanges, oldest first."""
        window = self.before(None, WINDOW)
        apart = [(self._passing, _key(each.number)) for each in window if each.reply_until]
        replies = {int(each.key): each.data.get("reply", []) for each in self._store.get_many(apart)} if apart else {}
        return [replace(each, reply=replies[each.number]) if each.number in replies else each for each in window]

    def before(self, number: int | None, limit: int) -> list[Exchange]:
        after = "" if number is None else _key(number)
        records = self._store.query(self._partition, after=after, newest_first=True, limit=limit)
        return [_exchange(record) for record in reversed(records)]

    def since(self, number: int, limit: int) -> list[Exchange]:
        records = self._store.query(self._partition, after=_key(number - 1) if number else "", limit=limit)
        return [_exchange(record) for record in records]

    def everything(self, start: int = 0) -> Iterator[Exchange]:
        return map(_exchange, every_record(self._store, self._partition, after=_key(start - 1) if start else ""))

    def numbered(self, numbers: Iterable[int]) -> list[Exchange]:
        records = (self._store.get(self._partition, _key(number)) for number in sorted(numbers))
        return [_exchange(record) for record in records if record]

    def stored_since(self, moment: int, most: int) -> list[Exchange]:
        """Oldest first, and with some from before then. It stops once it has `most`."""
        found: list[Exchange] = []
        while page := self.before(found[0].number if found else None, _PAGE):
            found[:0] = page
            is_far_enough = not page[0].is_damaged and page[0].stored_at < moment - FLEETING.total_seconds()
            if len(page) < _PAGE or is_far_enough or len(found) >= most:
                break
        return found

    def adding(self, exchange: Exchange) -> list[Put]:
        """Writes that fail if another turn has taken the number."""
        record = Record(
            partition=self._partition,
            key=_key(exchange.number),
            scope=self._scope.key,
            author=exchange.author,
            data=_data(exchange),
            expires_at=exchange.expires_at,
        )
        if not exchange.reply_until:
            return [Put(record)]
        apart = replace(
            record, partition=self._passing, data={"reply": exchange.reply}, expires_at=exchange.reply_until
        )
        return [Put(replace(record, data=record.data | {"reply": []})), Put(apart)]

    def noting_sent(self, number: int, event_id: str, ids: Sequence[str]) -> list[Put]:
        """The write that keeps the ids of a reply's messages. There is none if the exchange has been erased."""
        change = self._amending(number, event_id, {"sent_ids": list(ids)})
        return [change] if change else []

    def drop_passing_replies(self) -> None:
        delete_all(self._store, ((each.partition, each.key) for each in every_record(self._store, self._passing)))

    def _rewriting(self, before: Exchange, after: Exchange) -> tuple[Put, Exchange] | None:
        """The change, and what it makes of the stored exchange."""
        old, new = _data(before), _data(after)
        fields = {name: new.get(name) for name in old | new if old.get(name) != new.get(name)}
        change = self._amending(before.number, before.event_id, fields)
        return (change, _exchange(change.record)) if change else None

    def _deleting(self, number: int) -> Delete:
        return Delete(self._partition, _key(number))

    def _amending(self, number: int, event_id: str, fields: dict[str, Any]) -> Put | None:
        record = self._store.get(self._partition, _key(number))
        if not record or record.data.get("event_id") != event_id:  # it has been erased
            return None
        data = {name: value for name, value in (record.data | fields).items() if value is not None or name == "name"}
        return None if data == record.data else Put(replace(record, data=data))

    def _empty_outboxes(self, exchanges: Sequence[Exchange], now: datetime, *, is_awaited: bool = False) -> None:
        """They may still hold copies of the replies. With `is_awaited`, their messages stand and are owed a word."""
        recent = (each for each in exchanges if now.timestamp() - each.stored_at <= REPLY_KEPT.total_seconds())
        for record in self._store.get_many([keys.outbox(each.event_id) for each in recent]):
            blank: dict[str, object] = {"outgoing": Outgoing(Reply()).to_dict(), "address": None}
            if is_awaited and record.data.get("address"):
                referral = None if record.data["sent"] else record.data["outgoing"]["referral"]
                blank = {"outgoing": Outgoing(Reply(), referral).to_dict(), "withdrawn": True}
            # The record stays, or a job that is waiting to be tried again would answer its message anew.
            if record.data | blank != record.data:
                Document.of(record).merge(self._store, **blank)


def _key(number: int) -> str:
    return f"{number:010}"


def _data(exchange: Exchange) -> dict[str, Any]:
    optional = {
        "pieces": [list(each) for each in exchange.pieces],
        "earlier_positions": [list(each) for each in exchange.earlier_positions],
        "quoted": dict(exchange.quoted),
        "sent_ids": list(exchange.sent_ids),
        "recalled": " ".join(exchange.recalled),
        "from_notes": " ".join(exchange.from_notes) if exchange.reply and not exchange.reply_until else "",
        "reply_until": exchange.reply_until,
        "followed": list(exchange.followed),
        "referral_language": exchange.referral_language,
        "counters": dict(exchange.counters),
        "character": exchange.character,
        "character_name": exchange.character_name,
        **{flag: getattr(exchange, flag) for flag in _FLAGS},
    }
    return {
        "event_id": exchange.event_id,
        "at": exchange.at.isoformat(),
        "stored_at": exchange.stored_at,
        "name": exchange.name,
        "text": exchange.text,
        "reply": exchange.reply,
        **({"own_words": exchange.own_words} if exchange.own_words != exchange.text else {}),
        **({} if exchange.window_from is None else {"window_from": exchange.window_from}),
        **({} if exchange.replaces is None else {"replaces": exchange.replaces}),
        **{name: value for name, value in optional.items() if value},
    }


def _exchange(record: Record) -> Exchange:
    data = record.data
    try:
        return Exchange(
            number=int(record.key),
            event_id=data["event_id"],
            at=(at := datetime.fromisoformat(data["at"])),
            stored_at=data.get("stored_at", int(at.timestamp())),
            author=record.author,
            name=data["name"],
            text=data["text"],
            reply=data["reply"],
            own_words=data.get("own_words", data["text"]),
            pieces=[Piece(*each) for each in data.get("pieces", ())],
            quoted=data.get("quoted", {}),
            sent_ids=data.get("sent_ids", ()),
            window_from=data.get("window_from"),
            recalled=data.get("recalled", "").split(),
            from_notes=data.get("from_notes", "").split(),
            reply_until=data.get("reply_until"),
            followed=data.get("followed", ()),
            referral_language=data.get("referral_language"),
            counters=data.get("counters", {}),
            replaces=data.get("replaces"),
            earlier_positions=tuple(Position(*each) for each in data.get("earlier_positions", ())),
            character=data.get("character", ""),
            character_name=data.get("character_name", ""),
            **{flag: data.get(flag, False) for flag in _FLAGS},
        )
    except (KeyError, TypeError, ValueError):
        damaged(record)
    return Exchange(
        number=int(record.key),
        event_id="",
        at=datetime.fromtimestamp(0, UTC),
        stored_at=0,
        author=record.author,
        name=None,
        text="",
        reply=[],
        own_words="",
        is_damaged=True,
    )
