"""What a turn reads from the store before it thinks, and what it writes back."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from dinah.core.errors import Refused
from dinah.core.incoming import Incoming
from dinah.core.preferences import PREFERENCES, SERVER_SETTINGS, first_zone
from dinah.core.records import read_all
from dinah.core.store import Record, Store
from dinah.core.turns import DM, Scope
from dinah.memory import keys
from dinah.memory.account import Account
from dinah.memory.audience import Audience
from dinah.memory.current import conversation_start, current_conversation, stored_after
from dinah.memory.following import followed_after
from dinah.memory.history import Exchange, History
from dinah.memory.sharing import shared_with
from dinah.memory.sweeps import hidden_until
from dinah.personas.persona import Persona
from dinah.turn.adaptation.habits import Habits
from dinah.turn.adaptation.style import StylePreference
from dinah.turn.counters import Counters
from dinah.turn.relationship import Relationship


@dataclass(frozen=True, kw_only=True)
class Situation:
    audience: Audience
    at: datetime
    """In the person's zone if that is known, else in UTC."""
    zone_known: bool
    style: StylePreference
    relationship: Relationship
    """With the day already brought up to this message."""
    relationship_before: Relationship
    counters: Counters
    habit_records: list[Record]
    """This audience's first. A channel turn also feeds the DM's, since a DM may see what one said in channels."""
    window: list[Exchange]
    """Of the current conversation."""
    recent: list[Exchange]
    """The window, with what was said just before the conversation began."""
    replaced: Exchange | None
    """The exchange that this turn answers anew. It is in neither."""
    next_exchange: int
    erasures: Record
    account: Account
    index_cursor: Record
    sharing: dict[str, float]
    """The channels that this one shares a speaker's own words with."""
    followed_after: str | None
    """In a followed channel, the id of the message that announced it."""
    server_settings: dict[str, Any]

    @property
    def habits(self) -> Habits:
        habits = Habits.from_dict(self.habit_records[0].data)
        if self.replaced and self.replaced.counters:  # the pause before that message
            last_at = Relationship.last_here_before(self.replaced.counters)
            habits = replace(habits, last_at=datetime.fromisoformat(last_at) if last_at else None)
        return replace(habits, topics=()) if self.recalls_nothing else habits

    @property
    def recalls_nothing(self) -> bool:
        """Memory is off, or a sweep hides it."""
        return self.account.is_off or bool(hidden_until(self.account.record, self.index_cursor))

    @property
    def story_at(self) -> datetime:
        """In the zone that the story's dates are in."""
        return self.at.astimezone(self.counters.zone or self.at.tzinfo)

    @property
    def last_spoken_at(self) -> datetime | None:
        """When anyone last wrote to her here."""
        others = () if self.audience.scope.is_private else (each.at for each in self.recent)
        return max(filter(None, (self.habits.last_at, *others)), default=None)

    @property
    def indexed(self) -> int:
        return int(self.index_cursor.data.get("filed", 0))


def read_situation(store: Store, incoming: Incoming, persona: Persona, default_zone: str | None) -> Situation:
    """Raises Refused if the exchange that is to be answered anew has gone or changed."""
    user, audience = incoming.user, Audience.of(persona.id, persona.file.kind, incoming.scope)
    scopes = dict.fromkeys([incoming.scope, Scope.of(DM, user)])
    # Before the window: the commit checks their versions, so whatever lands during the later reads is caught.
    account, record, preferences, index_cursor, erasures, server, *here = read_all(
        store,
        keys.account(user),
        keys.relationship(user, persona.id),
        PREFERENCES.document(user=user),
        audience.index_cursor,
        audience.erasures,
        SERVER_SETTINGS.document(server=incoming.server or DM),
        *(keys.habits(user, audience.persona, scope) for scope in scopes),
        *([] if incoming.scope.is_private else [audience.story]),
    )
    habit_records, history = here[: len(scopes)], History(store, audience.persona, incoming.scope)
    zone = incoming.zone or first_zone(preferences, server, default=default_zone)
    at = incoming.at.astimezone(zone or UTC)
    window, start = history.window(), conversation_start(index_cursor)
    in_sight = current_conversation(stored_after(hidden_until(account, index_cursor), window))
    replaced = _replaced(in_sight, incoming)
    recent = [each for each in in_sight if each is not replaced]
    if incoming.scope.is_private:
        counters = Counters.of_dm(record)
    else:
        counters = Counters.of_channel(
            record, here[-1], first_zone(server, default=default_zone), history, window, persona
        )
    relationship = before = counters.relationship.without(replaced.counters if replaced else {})
    said_at = (replaced.at if replaced else at).astimezone(counters.zone or at.tzinfo)
    if not (incoming.is_unprompted or (replaced and before.is_later_than(said_at))):
        is_by_calendar, has_news = persona.file.days == "calendar", persona.has_news(before.day)
        relationship = before.on_message(said_at, calendar_days=is_by_calendar, has_news=has_news)
    return Situation(
        audience=audience,
        at=at,
        zone_known=zone is not None,
        style=replace(StylePreference(), **preferences.data.get("style", {})),
        relationship=relationship,
        relationship_before=before,
        counters=counters,
        habit_records=habit_records,
        window=current_conversation(recent, start),
        recent=recent,
        replaced=replaced,
        # The newest exchanges may have been forgotten, and their numbers are not used again.
        next_exchange=max(window[-1].number + 1 if window else 0, index_cursor.data.get("filed", 0), start),
        erasures=erasures,
        account=Account(account),
        index_cursor=index_cursor,
        sharing=shared_with(server, incoming.scope),
        followed_after=followed_after(server, incoming.scope),
        server_settings=server.data,
    )


def _replaced(recent: list[Exchange], incoming: Incoming) -> Exchange | None:
    if (wanted := incoming.replacing) is None:
        return None
    for each in recent:
        if (each.number, each.author, each.text) == (wanted.number, incoming.user, wanted.said):
            return each
    raise Refused("input.message_changed")
