"""The way into a turn: a Turn goes in, and what to say comes out, whatever went wrong on the way."""

import logging
from dataclasses import dataclass

from dinah.conversation.graph import run_graph
from dinah.conversation.replying import referral
from dinah.conversation.request import Origin, read_turn
from dinah.conversation.services import Services
from dinah.conversation.state import Context, State, ready
from dinah.domain.clock import Deadline
from dinah.domain.errors import ModelError, Refused, SettingsError, StoreError, loggable
from dinah.domain.limits import MAX_MESSAGE_CHARACTERS
from dinah.domain.metrics import Metric
from dinah.domain.turns import Outgoing, Turn
from dinah.llm.spending import charging
from dinah.storage.store import joined

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    outgoing: Outgoing
    state: State | None = None
    """How the reply came about, when the graph ran to its end."""


def take_turn(services: Services, turn: Turn, origin: Origin, deadline: Deadline) -> Outcome:
    """Only a successful turn is stored. Raises StoreError, which is worth a retry.

    `deadline` is an ordinary turn's. A deep one has DINAH_DEEP_SECONDS instead.
    """
    context = None
    try:
        request = read_turn(turn, origin, services.clock.now())
        if request.deep:
            deadline = Deadline.after(services.settings.deep_seconds, services.clock)
        persona = services.library.persona(origin.persona)
        context = Context(services, request, persona, deadline, services.safety.detector.assess(request.text))
        with services.tracer.tracing(), charging(request.payer):
            state = run_graph(context)
    except (Refused, ModelError, SettingsError) as error:
        log.info("turn failed", extra=loggable(error))
        if not isinstance(error, Refused):
            services.measure(Metric.ERRORS, 1)
        text = origin.refusal or _explain(error, services, origin.locale)
        crisis_text = referral(context) if context else None
        return Outcome(failed_turn(services, text, turn.text, crisis_text))
    outgoing = ready(state.outgoing)
    is_repeat = state.answer is None and origin.refusal is None
    if outgoing.referral and not is_repeat:
        _count_referral(services)
    return Outcome(outgoing, state)


def failed_turn(services: Services, error: str, said: object, crisis_text: str | None = None) -> Outgoing:
    """An error to show. Whoever spoke of harming themselves gets the referral with it."""
    if crisis_text is None and isinstance(said, str):
        language = services.safety.crisis_language(said[: 2 * MAX_MESSAGE_CHARACTERS])
        crisis_text = services.messages.referral(language)
    if crisis_text:
        _count_referral(services)
    return Outgoing.failing(error, crisis_text)


def _explain(error: Refused | ModelError | SettingsError, services: Services, locale: str | None) -> str:
    if isinstance(error, Refused):
        return services.messages.refusal(error, locale)
    if isinstance(error, ModelError):
        return services.messages.text(f"model.{error.failure}", locale)
    return services.messages.text("failure.not_set_up", locale, cause=error)


def _count_referral(services: Services) -> None:
    """A bare count a year, with no identity and no text, for operators who must report one."""
    services.measure(Metric.REFERRALS, 1)
    try:
        services.store.add(joined("referrals", str(services.clock.now().year)), {"count": 1})
    except StoreError as error:
        log.warning("referral not counted", extra=loggable(error))
