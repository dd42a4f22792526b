"""/memory forget: shows what would go, asks, and says what was done and what can't be reached."""

from dataclasses import replace

from dinah.core.errors import Refused
from dinah.core.feature import FeatureContext
from dinah.core.incoming import Incoming
from dinah.core.jobs import short_id
from dinah.core.outgoing import Button, Outgoing
from dinah.core.record_kinds import OWN_PARTITION, Owner, RecordKind
from dinah.core.store import Put, delete_all
from dinah.core.text import code_span
from dinah.memory.forget import Forgetter
from dinah.memory.forget_search import ForgetPreview, Forgotten

FORGET_QUESTION = RecordKind(Owner.PERSON, OWN_PARTITION, "forget#{attempt}", is_cache=True)
CONFIRM_SECONDS = 600
_UNASKED_EXCHANGES = 20
_SHOWN, _SHOWN_CHARACTERS = 5, 120


class ForgetCommand:
    def __init__(self, context: FeatureContext, forgetter: Forgetter) -> None:
        self.context = context
        self._forgetter = forgetter

    def ask(self, call: Incoming, what: str) -> Outgoing:
        """`confirm` takes the exact matches at once. So does `unattended`, for a script, if they are few."""
        attempt = short_id(f"{call.sent_at} {call.received_at}")[:8] if call.received_at else ""
        forgetter, waits = self._forgetter, call.is_local
        if attempt and forgetter.has_begun(call.user, attempt):
            return self._told(call, forgetter.finish(call.user, waits=waits))
        if forgetter.is_unfinished(call.user, what):
            return self._told(call, forgetter.forget(call.user, what, waits=waits))
        is_unattended = call.options.get("unattended") and not call.options.get("confirm")
        is_asked = not (is_unattended or call.options.get("confirm"))
        found = forgetter.find(call.user, what, waits=waits, with_repetitions=is_asked)
        if is_unattended and len(found.messages) > _UNASKED_EXCHANGES:
            raise Refused("memory.forgets_much", count=f"{len(found.messages):,}")
        if found.rest:  # the button would take forms that were not named
            found.near.clear()
        if is_asked and (_may_take_any(found) or found.near):
            return self._question(call, what, found)
        if _may_take_any(found):
            gone = forgetter.forget(call.user, what, attempt=attempt, waits=waits, previewed=found)
            return self._told(call, gone, found)
        lines = [
            self.context.text(call, "memory.forgot_nothing"),
            self._near(call, found),
            self._damaged(call, found.counts),
        ]
        return Outgoing.saying("\n".join(filter(None, lines)))

    def answer(self, call: Incoming) -> Outgoing:
        """A button was pressed. Its id has no room for the words, so they wait in a record."""
        attempt = str(call.options["asked"])
        question = FORGET_QUESTION.document(user=call.user, attempt=attempt).read(self.context.store)
        if self._forgetter.has_begun(call.user, attempt):
            return self._told(call, self._forgetter.finish(call.user, waits=call.is_local))
        if call.options.get("keep"):
            delete_all(self.context.store, [(question.partition, question.key)])
            return Outgoing.saying(self.context.text(call, "memory.kept"))
        if not question.data:
            raise Refused("memory.asked_too_long_ago")
        what, near = question.data["what"], bool(call.options.get("near"))
        return self._told(
            call, self._forgetter.forget(call.user, what, near=near, attempt=attempt, waits=call.is_local)
        )

    def _question(self, call: Incoming, what: str, found: ForgetPreview) -> Outgoing:
        now = self.context.clock.now().timestamp()
        attempt = short_id(f"{now} {call.received_at}")[:8]
        record = FORGET_QUESTION.document(user=call.user, attempt=attempt).empty
        self.context.store.write(Put(replace(record, data={"what": what}, expires_at=int(now) + CONFIRM_SECONDS)))
        has_exact = _may_take_any(found)
        shown = [*dict.fromkeys(map(str, found.facts))][:_SHOWN]
        shown += found.messages[-_SHOWN:]
        more = len(found.messages) + found.counts.facts - len(shown)
        lines = [
            self.context.text(
                call, "memory.would_forget" if has_exact else "memory.nothing_exact", **vars(found.counts)
            ),
            *(f"- {code_span(each, _SHOWN_CHARACTERS)}" for each in shown),
            self.context.text(call, "memory.and_more", count=f"{more:,}") if more > 0 else "",
            self.context.text(call, "memory.would_cancel", count=len(found.others)) if found.others else "",
            *(f"- {code_span(words, _SHOWN_CHARACTERS)}" for _, words in found.others[:_SHOWN]),
            self.context.text(call, "memory.searched_in_part") if found.rest else "",
            self._near(call, found),
        ]
        choices: list[tuple[str, dict[str, str | int | bool]]] = [("forget_yes", {})] if has_exact else []
        choices += [("forget_near" if has_exact else "forget_only_near", {"near": True})] if found.near else []
        choices += [("erase_no", {"keep": True})]
        buttons = [
            Button(self.context.text(call, f"memory.{key}"), call.command, {"asked": attempt, **options})
            for key, options in choices
        ]
        return Outgoing.saying("\n".join(filter(None, lines)), buttons=buttons)

    def _told(self, call: Incoming, gone: Forgotten | None, found: ForgetPreview | None = None) -> Outgoing:
        """`gone` is None while the sweep goes on."""
        heading, gone = "memory.going_on" if gone is None else "memory.forgot", gone or Forgotten()
        lines = [
            self.context.text(call, heading, **vars(gone)),
            self.context.text(call, "memory.repetitions", count=gone.repetitions) if gone.repetitions else "",
            self.context.text(call, "memory.cancelled", count=gone.others) if gone.others else "",
            self._near(call, found) if found else "",
            self._damaged(call, gone),
            self.context.text(call, "memory.out_of_reach"),
        ]
        return Outgoing.saying("\n".join(filter(None, lines)))

    def _near(self, call: Incoming, found: ForgetPreview) -> str:
        """Every form is named, since the button takes them all."""
        forms = ", ".join(f"{code_span(form, 40)} ({count})" for form, count in found.near.most_common())
        return forms and self.context.text(call, "memory.near", forms=forms)

    def _damaged(self, call: Incoming, counts: Forgotten) -> str:
        return self.context.text(call, "memory.damaged", count=counts.damaged) if counts.damaged else ""


def _may_take_any(found: ForgetPreview) -> bool:
    return bool(found.facts or found.messages or found.others or found.rest)
