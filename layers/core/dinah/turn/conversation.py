"""The way into a turn: an Incoming goes in, and an Outgoing comes out, whatever went wrong on the way."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import ModelError, ModelFailure, Refused, SettingsError, StoreError, loggable
from dinah.core.incoming import Incoming
from dinah.core.limits import MAX_MESSAGE_CHARACTERS
from dinah.core.messages import WITHOUT_A_LOCALE, Messages
from dinah.core.metrics import Measure, Metric
from dinah.core.outgoing import Outgoing
from dinah.core.store import Store, joined
from dinah.core.transport import ShowProgress, no_progress
from dinah.llm.spending import Payer, charging
from dinah.memory import keys
from dinah.memory.audience import Audience
from dinah.personas.library import Library
from dinah.policy.access import Access
from dinah.turn.crisis.detector import Risk
from dinah.turn.language.lexicon import Lexicon
from dinah.turn.safety import Safety
from dinah.turn.unanswered import mark_unanswered

if TYPE_CHECKING:
    from dinah.turn.hooks import Deliberation
    from dinah.turn.services import Services
    from dinah.turn.state import AfterShape, Context

log = logging.getLogger(__name__)

_LONGEST_BUSY_SECONDS = 60  # a longer wait is for a daily quota


@dataclass(frozen=True)
class Explained:
    """An answer with how it came about, for `--explain` and the evaluations."""

    outgoing: Outgoing
    state: "AfterShape | None" = None
    """None unless a reply was written in this turn."""
    deliberation: "Deliberation | None" = None


@dataclass(kw_only=True, eq=False)
class Conversation:
    services: "Callable[[], Services]"
    """They come late: they hold the features, a feature may take turns, and a command needs only the rest."""
    store: Store
    clock: Clock
    messages: Messages
    measure: Measure
    access: Access
    library: Library
    lexicon: Lexicon
    safety: Safety

    def take(self, incoming: Incoming, deadline: Deadline, progress: ShowProgress = no_progress) -> Outgoing:
        """Only a successful turn is stored. Raises StoreError, which is worth a retry."""
        return self.explain(incoming, deadline, progress).outgoing

    def explain(self, incoming: Incoming, deadline: Deadline, progress: ShowProgress = no_progress) -> Explained:
        from dinah.turn.graph import run_graph  # LangGraph is slow to import, and a command needs none of it
        from dinah.turn.state import AfterShape

        services, context = self.services(), None
        try:
            context = open_context(services, incoming, deadline, progress)
            with services.tracer.tracing(), charging(Payer.of(incoming)):
                state = run_graph(context)
        except (Refused, ModelError, SettingsError) as error:
            log.info("turn failed", extra=loggable(error))
            if not isinstance(error, Refused):
                services.measure(Metric.ERRORS, 1)
            if incoming.is_admitted and not (incoming.replacing or incoming.is_unprompted):
                self._mark_unanswered(incoming)
            referral = context.referral if context else None
            language = (context and context.heard.language) or self.language_of(incoming.text)
            failure = self.failure(self._in_words(error, incoming, language), incoming.text, referral)
            return Explained(replace(failure, may_pass=_is_busy_for_now(error) and not failure.referral))
        if "shaped" not in state:  # it was answered before
            return Explained(state["outgoing"])
        if state["outgoing"].referral:
            self._count_referral()
        return Explained(state["outgoing"], AfterShape.of(state), context.deliberation)

    def failure(self, error: str, said: object, referral: str | None = None) -> Outgoing:
        """An error to show. Whoever spoke of harming themselves gets the referral with it."""
        if referral is None and isinstance(said, str):
            risk = self.safety.detector.assess(said[: 2 * MAX_MESSAGE_CHARACTERS])
            referral = self.messages.referral(risk.language if risk else None)
        if referral:
            self._count_referral()
        return Outgoing.failing(error, referral)

    def language_of(self, said: object) -> str | None:
        if not isinstance(said, str):
            return None
        return self.lexicon.language_of_message(said[:MAX_MESSAGE_CHARACTERS])

    def localised(self, incoming: Incoming) -> Incoming:
        """With the person's language as the locale, if it is one that their app could not have named."""
        typed = [incoming.text, *(each for each in incoming.options.values() if isinstance(each, str))]
        language = self._last_language(incoming) if incoming.command and incoming.persona else None
        language = language or self.language_of("\n".join(typed))
        return replace(incoming, locale=language) if language in WITHOUT_A_LOCALE else incoming

    def _last_language(self, call: Incoming) -> str | None:
        """Of their messages here. A command that needs neither the store nor the persona still works without them."""
        with suppress(SettingsError, StoreError):
            audience = Audience.of(call.persona, self.library.persona(call.persona).file.kind, call.scope)
            return keys.habits(call.user, audience.persona, call.scope).read(self.store).data.get("language")
        return None

    def _mark_unanswered(self, incoming: Incoming) -> None:
        with suppress(SettingsError):  # there is no such persona
            kind = self.library.persona(incoming.persona).file.kind
            mark_unanswered(self.store, incoming.user, Audience.of(incoming.persona, kind, incoming.scope))

    def _in_words(self, error: Refused | ModelError | SettingsError, incoming: Incoming, language: str | None) -> str:
        """In the language that they wrote in, or else that of their app."""
        if not incoming.is_admitted:
            error = Refused("access.refusal")
        elif isinstance(error, ModelError):
            error = Refused(f"model.{error.failure}")
        elif isinstance(error, SettingsError):
            error = Refused("failure.not_set_up", cause=error)
        locale = language if language and self.messages.has(error.message_key, language) else incoming.locale
        return self.messages.refusal(error, locale) if incoming.is_admitted else self.access.refusal(locale)

    def _count_referral(self) -> None:
        """A bare count a year, with no identity and no text, for operators who must report one."""
        self.measure(Metric.REFERRALS, 1)
        try:
            self.store.add(joined("referrals", str(self.clock.now().year)), {"count": 1})
        except StoreError as error:
            log.warning("referral not counted", extra=loggable(error))


def open_context(
    services: "Services", incoming: Incoming, deadline: Deadline, progress: ShowProgress = no_progress
) -> "Context":
    """`deadline` is an ordinary turn's. A deep one has its own. Raises Refused and SettingsError."""
    from dinah.turn.state import Context, RiskNote

    incoming, deliberation = incoming.checked(), None
    if incoming.deep and (services.deliberator or not incoming.replacing):
        if services.deliberator is None:
            raise Refused("input.unknown_command")
        deadline = Deadline.after(services.deliberator.seconds, services.clock)
        deliberation = services.deliberator.begin(services.caller)
    return Context(
        services=services,
        incoming=incoming,
        persona=services.library.persona(incoming.persona),
        deadline=deadline,
        noted=RiskNote(_first_risk(services, incoming)),
        deliberation=deliberation,
        progress=progress,
    )


def _is_busy_for_now(error: Exception) -> bool:
    is_busy = isinstance(error, ModelError) and error.failure is ModelFailure.BUSY
    return is_busy and getattr(error, "retry_after", 0) <= _LONGEST_BUSY_SECONDS


def _first_risk(services: "Services", incoming: Incoming) -> Risk | None:
    """A message that was given the referral gets it again, whatever the model makes of it this time."""
    if (replacing := incoming.replacing) is None:
        return services.safety.detector.assess(incoming.text)
    if replacing.referral_language:
        return Risk(replacing.referral_language, is_plain=True)
    return services.safety.detector.assess(f"{incoming.text}\n{replacing.hint}".strip())
