"""Finds what else must go with erased words: her replies that repeated them, and other people's quotations of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import takewhile

from dinah.core.clock import Deadline
from dinah.memory.account import audiences_of
from dinah.memory.archive.lines import Line
from dinah.memory.archive.words import Words
from dinah.memory.audience import Audience, audiences_in
from dinah.memory.followers import Followers
from dinah.memory.history import WINDOW, Exchange, recall_mark, source_mark
from dinah.memory.indexed_history import quoting_tags, recalled_tag, window_tag
from dinah.memory.lookups import Lookups
from dinah.memory.quotes import files_in, is_quote_of, quotes_in, said_in, without_quotes
from dinah.memory.rare_words import Keys, keys_in, name_keys, telling_keys

Imported = Sequence[tuple[Audience, Line, Keys]]
"""Lines that are in no history."""


@dataclass(frozen=True)
class Redaction:
    """A change to one exchange."""

    audience: Audience
    before: Exchange
    after: Exchange | None
    keys: Keys = frozenset()
    """The names and rare words of what goes."""
    speaker: Keys = frozenset()
    """Its author's name, which counts in what she said to others."""
    is_repetition: bool = False
    successor: Exchange | None = None
    """The exchange that answers its message anew, and so is no repetition of it."""

    @property
    def keeps_message(self) -> bool:
        """What was learnt from the message stays, since its successor holds it."""
        return self.successor is not None and not self.successor.fleeting

    @property
    def gone(self) -> list[str]:
        """The texts that someone may have quoted."""
        kept = self.before if self.keeps_message else self.after
        said = [] if kept and kept.own_words == self.before.own_words else [self.before.own_words]
        said += [text for file, text in files_in(self.before).items() if not (kept and file in kept.text)]
        return [*filter(None, said), *([] if self.after and self.after.reply else self.before.reply)]

    def at_earlier_positions(self) -> Iterator["Redaction"]:
        """The same change, as if the exchanges that were redone were still there."""
        for position in () if self.keeps_message or self.is_repetition else self.before.earlier_positions:
            fields = position._asdict()
            fields["reply"] = self.before.reply or [self.before.text]  # any words, so that its line has a mark
            after = self.after and replace(self.after, **fields)
            yield replace(self, before=replace(self.before, **fields), after=after)

    def keys_for(self, reader: str) -> Keys:
        return self.keys if reader == self.before.author else self.keys | self.speaker


def redaction_of(
    audience: Audience,
    before: Exchange,
    after: Exchange | None,
    words: Words,
    also: Keys = frozenset(),
    known_name: str = "",
) -> Redaction:
    """Her own name tells nothing, since people call her by it. Nor does theirs, if she is to go on knowing it."""
    keys = telling_keys(said_in(before), words.is_small_talk) - keys_in(after.text if after else "")
    in_use = keys_in(f"a {audience.persona.title()} {audience.persona} {before.character_name} {known_name}")
    speaker = name_keys(before.name or before.author) if after is None else frozenset()
    return Redaction(audience, before, after, (keys - in_use) | also, speaker)


def passing_until(exchange: Exchange, window: Sequence[Exchange], audience: Audience, words: Words) -> int | None:
    """If this new reply repeats messages that last only an hour, when the last of them goes."""
    keys = keys_in("\n".join(exchange.reply))
    fleeting = (redaction_of(audience, each, None, words) for each in window if each.fleeting)
    return max(
        (redaction.before.expires_at or 0 for redaction in fleeting if keys & redaction.keys_for(exchange.author)),
        default=None,
    )


class Repetitions:
    """A reply goes if the erased words were in its prompt, at first or second hand, and it has one of their keys."""

    def __init__(self, lookups: Lookups, asked: Sequence[Redaction], imported: Imported, deadline: Deadline) -> None:
        self.lookups, self.asked, self.imported, self.deadline = lookups, asked, imported, deadline
        self.found: list[Redaction] | None = None
        store = self._store = lookups.store
        self._redactions: dict[Audience, dict[int, Redaction]] = defaultdict(dict)
        self._recalled: dict[str, Keys] = {}
        self._second_hand: set[str] = set()  # those marks that are of repetitions
        self._repeated: set[str] = set()  # the keys of those
        self._since: dict[Audience, int] = {}  # from when words of other places may have come there
        self._unread: dict[Audience, None] = {}
        self._places: dict[str, list[Audience]] = {}
        self._complete: dict[Audience, tuple[int, Followers]] = {}  # of places read since anything was last found
        self._neighbours = cache(lambda scope: [] if scope.is_private else list(audiences_in(store, scope)))
        for redaction in asked:
            self._add(redaction)
        self._gone_before: set[tuple[Audience, int]] = set()  # they are followed, but there is nothing to change
        for earlier in (each for redaction in asked for each in redaction.at_earlier_positions()):
            if earlier.before.number not in self._redactions[earlier.audience]:
                self._gone_before.add((earlier.audience, earlier.before.number))
                self._add(earlier)
        for audience, line, keys in imported:
            self._recalled[recall_mark(line)] = keys
            self._since[audience], self._unread[audience] = 0, None

    def find(self, deadline: Deadline | None = None) -> list[Redaction]:
        """The redactions that were given, and all that follow from them. A second call adds what was said meanwhile.

        Raises OutOfTime.
        """
        self._unread |= dict.fromkeys([*(place for place, some in self._redactions.items() if some), *self._since])
        while self._unread:
            audience = next(iter(self._unread))
            self._read(audience, deadline or self.deadline)
            del self._unread[audience]
        found = (redaction for redactions in self._redactions.values() for redaction in redactions.values())
        self.found = [each for each in found if (each.audience, each.before.number) not in self._gone_before]
        return self.found

    def _add(self, redaction: Redaction) -> None:
        audience, exchange = redaction.audience, redaction.before
        self._redactions[audience][exchange.number] = redaction
        self._complete.clear()
        self._recalled |= {recall_mark(line): redaction.keys for line in exchange.lines(audience.scope)}
        if redaction.is_repetition:
            self._second_hand |= {recall_mark(line) for line in exchange.lines(audience.scope)}
            self._repeated |= redaction.keys
        else:
            self._recalled[source_mark(audience.scope.key, exchange.number)] = redaction.keys
        if exchange.author not in self._places:
            self._places[exchange.author] = audiences_of(self._store, exchange.author)
        # What is said in a channel can be recalled in its author's DM, and in the channels that share with it.
        elsewhere = (
            each
            for each in self._places[exchange.author]
            if each.persona == audience.persona and (each.owner or (exchange.shared and each.server == audience.server))
        )
        # In its channel it can be quoted to another persona.
        for place in (audience, *elsewhere, *self._neighbours(audience.scope)):
            if place != audience:
                self._since[place] = min(self._since.get(place, exchange.stored_at), exchange.stored_at)
            self._unread[place] = None

    def _read(self, audience: Audience, deadline: Deadline) -> None:
        redactions, earlier, said_since = self._redactions[audience], list[Redaction](), set[str]()
        start, followers = self._followers(audience, deadline)
        # A DM's topics come from its owner's channels too.
        in_channels = (
            redaction for place, some in self._redactions.items() if place != audience for redaction in some.values()
        )
        all_keys = set[str]().union(
            *(redaction.keys for redaction in in_channels if redaction.before.author == audience.owner)
        )
        beside = [
            redaction
            for place, some in self._redactions.items()
            if place != audience and place.scope == audience.scope
            for redaction in some.values()
        ]
        all_keys.update(*(redaction.keys for redaction in beside))
        known_since = dict.fromkeys(all_keys, start)
        successors = {redaction.successor.number for redaction in redactions.values() if redaction.successor}
        for exchange in (each for each in followers if each.number not in successors):
            number = exchange.number
            redaction = redactions.get(number) or Redaction(audience, exchange, exchange)
            if redaction.after is not None and (earlier or beside or all_keys or redaction.keys or exchange.recalled):
                said_since |= keys_in(redaction.after.own_words) & all_keys
                if unsaid := (self._repeated & all_keys) - said_since:
                    in_reply = unsaid & keys_in("\n".join(exchange.reply))
                    said_since |= {key for key in in_reply if followers.was_said(key, known_since[key], number)}
                redaction = self._followed(redaction, redaction.after, all_keys, earlier, beside, said_since)
            if redaction.after != exchange or number in redactions:
                if redaction != redactions.get(number):
                    self._add(redaction)
                    marks = [*map(recall_mark, exchange.lines(audience.scope)), source_mark(audience.scope.key, number)]
                    shown = [window_tag(number), *map(recalled_tag, marks)]
                    followers.follow(number, redaction.keys, redaction.speaker, shown, _quoting([redaction]))
                earlier.append(redaction)
                known_since |= dict.fromkeys(redaction.keys - all_keys, number)
                all_keys |= redaction.keys
        self._complete[audience] = start, followers

    def _followers(self, audience: Audience, deadline: Deadline) -> tuple[int, Followers]:
        """Of all that is known to go, with the first exchange that could be one."""
        history, own = self.lookups.history(audience), self._redactions[audience]
        known = {number: redaction.before for number, redaction in own.items()}
        if audience in self._complete:
            start, followers = self._complete.pop(audience)
            followers.start_over(known)
            return start, followers
        starts = [*own, *([history.number_at(self._since[audience])] if audience in self._since else [])]
        followers = Followers(history, start := min(starts), known, deadline)
        everywhere = [redaction for some in self._redactions.values() for redaction in some.values()]
        followers.follow(
            start,
            set[str]().union(*self._recalled.values(), *(each.keys for each in everywhere)),
            set[str]().union(*(each.speaker for each in own.values())),
            [*map(window_tag, own), *map(recalled_tag, self._recalled)],
            _quoting([each for each in everywhere if each.audience.scope == audience.scope]),
        )
        return start, followers

    def _followed(
        self,
        redaction: Redaction,
        after: Exchange,
        all_keys: set[str],
        earlier: list[Redaction],
        beside: list[Redaction],
        said_since: set[str],
    ) -> Redaction:
        """A repetition passes on only those keys of the erased words that it has."""
        exchange, quoted = redaction.before, (text for each in (*earlier, *beside) for text in each.gone)
        needs_text = exchange.unprompted or exchange.text != after.text or quotes_in(exchange)
        in_text = keys_in(said_in(exchange)) & all_keys if needs_text else frozenset()
        if exchange.unprompted and in_text:  # she wrote first, about this
            return replace(redaction, after=None, keys=redaction.keys | in_text)
        if quotes_in(after):
            after = without_quotes(after, partial(is_quote_of, texts=list(quoted)))
        requoted = in_text - keys_in(after.text) if after.text != exchange.text else frozenset()
        in_prompt = (redaction.keys, requoted, *self._in_prompt(exchange, all_keys, earlier, said_since))
        in_reply = keys_in("\n".join(exchange.reply)) if any(in_prompt) else frozenset()
        repeated = frozenset().union(*(in_reply & keys for keys in in_prompt))
        after = replace(after, reply=[]) if repeated else after
        if after == redaction.after:
            return redaction
        names = frozenset().union(*(each.speaker for each in earlier[-WINDOW:])) - all_keys
        keys = redaction.keys | requoted | (repeated - names)
        return replace(
            redaction, after=after, keys=keys, is_repetition=redaction.is_repetition or redaction.after == exchange
        )

    def _in_prompt(
        self, exchange: Exchange, all_keys: set[str], earlier: list[Redaction], said_since: set[str]
    ) -> Iterator[Set[str]]:
        """A word that people have said themselves since is not followed at second hand, or that would never end."""
        if (start := exchange.window_from) is None:  # it was not noted, so it may have had anything
            yield all_keys
            start = exchange.number - WINDOW
        shown = takewhile(lambda each: each.before.number >= start, reversed(earlier))
        yield from (each.keys - said_since if each.is_repetition else each.keys_for(exchange.author) for each in shown)
        for mark in filter(self._recalled.__contains__, exchange.recalled):
            yield self._recalled[mark] - (said_since if mark in self._second_hand else set())
        yield all_keys.intersection(exchange.from_notes)


def _quoting(redactions: Sequence[Redaction]) -> Iterator[str]:
    return (tag for redaction in redactions for text in redaction.gone for tag in quoting_tags(text))
