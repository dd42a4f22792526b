"""/redo, /undo and /new. Each can be tried again after stopping at any step."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from dinah.core.clock import Deadline
from dinah.core.commands import Handler, TurnHandler
from dinah.core.conflicts import again_on_conflict
from dinah.core.errors import Refused, SettingsError, StoreError
from dinah.core.feature import Feature, FeatureContext
from dinah.core.incoming import Incoming, Replacing
from dinah.core.jobs import Job, JobHandler, short_id
from dinah.core.outgoing import Address, Outgoing
from dinah.core.record_kinds import OWN_PARTITION, Owner, RecordKind
from dinah.core.store import Delete, Put, Record
from dinah.core.text import storable
from dinah.core.transport import Transport
from dinah.core.turns import Reply
from dinah.features.redo.choice import Conversations
from dinah.features.redo.screen import Screen
from dinah.features.redo.spec import MAX_HINT_CHARACTERS, MAX_REDOS
from dinah.jobs.cancelled import cancelled_by, restoring
from dinah.jobs.outbox import Outbox, OutboxEntry
from dinah.jobs.reflection import Reflection
from dinah.jobs.scheduler import PERSONAL_JOB
from dinah.memory.account import Account
from dinah.memory.audience import Audience
from dinah.memory.current import may_start_anew, start_conversation
from dinah.memory.history import REPLY_KEPT, Exchange, History
from dinah.memory.memory import Memory
from dinah.personas.library import Library
from dinah.personas.selector import PersonaSelector
from dinah.turn.counters import read_counters

# Which exchange one /undo chose, so that a second try removes no other. It holds no words, and lasts a day.
UNDO = RecordKind(Owner.PERSON, OWN_PARTITION, "undo#{event}")
_FINISH = "finish_redo"
_FINISH_AFTER = timedelta(minutes=20)  # the command can start no turn after 10


class Redo(Feature):
    records = (UNDO,)

    def __init__(
        self,
        context: FeatureContext,
        memory: Memory,
        transport: Transport,
        outbox: Outbox,
        reflection: Reflection,
        library: Library,
        selector: PersonaSelector,
    ) -> None:
        super().__init__(context)
        self._store = context.store
        self._reviser = memory.reviser
        self._library = library
        self._selector = selector
        self._outbox = outbox
        self._reflection = reflection
        self._screen = Screen(transport, outbox)

    def handlers(self) -> Mapping[str, Handler]:
        return {"undo": self._undo, "new": self._new}

    def turn_handlers(self) -> Mapping[str, TurnHandler]:
        return {"redo": self._redo}

    def jobs(self) -> Mapping[str, JobHandler]:
        return {_FINISH: self._finish}

    def _redo(self, call: Incoming, take: Handler) -> Outgoing:
        """The old reply is touched only once the new one has been committed."""
        here = self._conversations(call)
        if entry := self._answered(call):
            outgoing = entry.outgoing
        else:
            hint = _hint(call)
            self._erase_replaced(call, here)
            audience, old = here.last_exchange()
            if len(old.earlier_positions) >= MAX_REDOS:
                raise Refused("redo.too_often", limit=MAX_REDOS)
            message = _said_again(call, audience, old, hint)
            self._finish_later(call, message.persona, old)
            outgoing = take(message)
        if outgoing.reply.error is None:
            self._erase_replaced(call, here)
        if call.address:
            with suppress(StoreError):  # it would then find nothing to do
                self.context.cancel(_FINISH, name=call.event_id, user=call.user)
        return outgoing

    def _finish_later(self, call: Incoming, persona: str, old: Exchange) -> None:
        """In case the command's tries run out between its commit and the erasing."""
        if call.address:
            where = {name: getattr(call, name) for name in ("place", "server", "channel", "locale")}
            body: dict[str, object] = {"call": where | {"persona": persona}, "lane": call.address.lane}
            body |= {"redo": call.event_id, "sent_ids": [] if old.ephemeral else list(old.sent_ids)}
            now, guard = self.context.clock.now(), Account.read(self._store, call.user).unchanged
            at, name = now + _FINISH_AFTER, call.event_id
            self.context.scheduler.within_an_hour_of(at, _FINISH, name, call.user, body, now, guard)

    def _finish(self, job: Job, _deadline: Deadline) -> None:
        given = {"user": job.body["user"], "address": Address(job.body["lane"], {}), **job.body["call"]}
        call = Incoming(event_id=job.event_id, at=self.context.clock.now(), **given)
        # By their ids too, since the exchange may have been erased meanwhile.
        entry, ids = self._outbox.find(job.body["redo"]), job.body["sent_ids"]
        if entry and entry.audience and ids and not self._screen.delete(call, ids):
            self._tell_that_it_stays(call, entry.event_id, entry.record.author)
        with suppress(SettingsError):  # the persona has been removed since
            kind = self._library.persona(call.persona).file.kind
            self._erase_replaced_in(Audience.of(call.persona, kind, call.scope), call)

    def _conversations(self, call: Incoming) -> Conversations:
        """On this machine the caller has said who answers."""
        if call.is_local:
            return Conversations(self._store, call, {call.persona: self._library.persona(call.persona).file})
        return Conversations(self._store, call, self._selector.cast_of(call).files)

    def _erase_replaced(self, call: Incoming, here: Conversations) -> None:
        """Also finishes any earlier redo here that stopped after its commit."""
        for audience in here.audiences:
            self._erase_replaced_in(audience, call)

    def _erase_replaced_in(self, audience: Audience, call: Incoming) -> None:
        window = {each.number: each for each in self._history(audience).window()}
        for new in window.values():
            if new.replaces is not None and (old := window.get(new.replaces) or self._stored(audience, new.replaces)):
                if not self._screen.remove(call, old):
                    self._say_that_it_stays(call, old, new)
                self._reviser.supersede(audience, old, new)

    def _say_that_it_stays(self, call: Incoming, old: Exchange, new: Exchange) -> None:
        """With the new reply, or else after it."""
        if (entry := self._outbox.find(new.event_id)) and entry.address and not entry.sent:
            self._outbox.add_notice(entry, self.context.text(call, "redo.stays"))
        elif not old.ephemeral:
            self._tell_that_it_stays(call, new.event_id, new.author)

    def _tell_that_it_stays(self, call: Incoming, redo: str, user: str) -> None:
        self.context.notify(user, self.context.say(call, "redo.stays"), short_id(f"{redo} stays"), call.place)

    def _undo(self, call: Incoming) -> Outgoing:
        if entry := self._answered(call):
            return entry.outgoing
        here = self._conversations(call)
        self._erase_replaced(call, here)
        document = UNDO.document(user=call.user, event=call.event_id)
        again_on_conflict(lambda: self._choose_for_undo(call, here, document.read(self._store)))
        chosen = document.read(self._store).data
        audience = Audience(chosen["persona"], call.scope)
        exchange = self._stored(audience, chosen["number"])
        if exchange and exchange.event_id == chosen["event_id"]:
            if not self._screen.remove(call, exchange):
                chosen["stays"] = True
                document.merge(self._store, stays=True)
            self._reviser.undo(audience, exchange)
        else:  # the first try erased it, and may have stopped there
            self._store.scrub()
        self._reflection.queue(call.event_id, audience, call.user, call.server)  # for the facts that it overwrote
        lines = ["undone" if chosen["is_own"] else "undone_for_another"]
        lines += ["jobs_cancelled"] * chosen["had_jobs"] + chosen.get("on_cancelled", [])
        lines += ["stays"] * chosen.get("stays", False) + ["text_unused"] * bool(call.text.strip())
        return self._told(call, lines, self.context.messages.referral(chosen["referral_language"]))

    def _choose_for_undo(self, call: Incoming, here: Conversations, choice: Record) -> None:
        """The same write restores the counters and the timed jobs, so that happens once. Raises Conflict."""
        if choice.version:
            return
        audience, exchange = here.last_exchange()
        asked_by = {piece.id for piece in exchange.messages}
        waiting = (each for each in PERSONAL_JOB.records(self._store, user=exchange.author) if each.data)
        jobs = [each for each in waiting if each.data["body"].get("message_id") in asked_by]
        # A moderator does not bring back what somebody else was told is cancelled.
        cancelled = cancelled_by(self._store, call.user, exchange.messages[0].id)
        restored = restoring(cancelled, self.context.scheduler, leaving=len(jobs)) if cancelled.data else []
        chosen = {
            "persona": audience.persona,
            "number": exchange.number,
            "event_id": exchange.event_id,
            "had_jobs": bool(jobs),
            "on_cancelled": ["jobs_restored" if restored else "jobs_not_restored"] if cancelled.data else [],
            "is_own": exchange.author == call.user,
            "referral_language": exchange.referral_language if exchange.author == call.user else None,
        }
        expires_at = int((self.context.clock.now() + REPLY_KEPT).timestamp())
        self._store.write(
            Put(replace(choice, data=chosen, expires_at=expires_at)),
            *self._restored_counters(audience, exchange),
            *(Delete(each.partition, each.key) for each in jobs),
            *restored,
        )

    def _restored_counters(self, audience: Audience, exchange: Exchange) -> list[Put]:
        try:
            persona = self._library.persona(exchange.character or audience.persona)
        except SettingsError:  # a character who has been removed, and whose words are still in the scene
            return []
        counters = read_counters(self._store, exchange.author, persona, audience, self.context.settings.timezone)
        return counters.changes(counters.relationship.without(exchange.counters)) if counters.own.version else []

    def _new(self, call: Incoming) -> Outgoing:
        """In a channel it ends all that they may end. In private, each persona's conversation is a thing apart."""
        here = self._conversations(call)
        conversations = here.under_way()[: 1 if call.scope.is_private else None]
        if conversations and not may_start_anew(call, conversations[0][1]):
            raise Refused("redo.new_not_yours" if call.server else "redo.not_yours")
        for audience, exchanges in reversed(conversations):
            if may_start_anew(call, exchanges):
                start_conversation(self._store, audience, exchanges[-1].number + 1)
                self._reflection.queue(call.event_id, audience, call.user, call.server, at_once=True)
        is_scene = (
            conversations[0][1][-1].character if conversations else self._library.persona(call.persona).is_character
        )
        return self._told(call, ["new_scene" if is_scene else "new"])

    def _told(self, call: Incoming, lines: list[str], referral: str | None = None) -> Outgoing:
        """A program gets these as notices, so that it never takes them for the persona's words."""
        texts = [self.context.text(call, f"redo.{line}") for line in lines]
        notices = [referral] if referral else []
        if call.address is None:
            return Outgoing(Reply(notices=[*texts, *notices]), referral)
        return Outgoing(Reply(messages=["\n".join(texts)], delays=[0.0], notices=notices), referral)

    def _answered(self, call: Incoming) -> OutboxEntry | None:
        entry = self._outbox.find(call.event_id)
        if entry and entry.record.author != call.user and not call.moderates:
            raise Refused("input.event_id_taken")
        return entry

    def _history(self, audience: Audience) -> History:
        return History(self._store, audience.persona, audience.scope)

    def _stored(self, audience: Audience, number: int) -> Exchange | None:
        return next(iter(self._history(audience).numbered([number])), None)


def _hint(call: Incoming) -> str:
    """A program gives it as the turn's text."""
    hint = storable(str(call.options.get("hint") or call.text)).strip()
    if len(hint) > MAX_HINT_CHARACTERS:
        raise Refused("redo.hint_too_long", length=f"{len(hint):,}", limit=MAX_HINT_CHARACTERS)
    return hint


def _said_again(call: Incoming, audience: Audience, exchange: Exchange, hint: str) -> Incoming:
    """The exchange's message, from its author, to be answered where the command was given."""
    return replace(
        call,
        command="",
        options={},
        persona=exchange.character or audience.persona,
        user=exchange.author,
        name=exchange.name,
        text=exchange.own_words,
        deep=exchange.deep or call.deep,
        is_unprompted=exchange.unprompted,
        replacing=Replacing(
            number=exchange.number,
            message_id=exchange.messages[0].id,
            said=exchange.text,
            referral_language=exchange.referral_language,
            by=call.user,
            hint=hint,
        ),
    )


FEATURE = Redo
