"""Ends the turn, with no model call, if it was answered before or may not be answered."""

import math
from contextlib import suppress
from datetime import UTC

from dinah.core.errors import Refused
from dinah.core.preferences import read_zone
from dinah.llm.spending import Payer
from dinah.policy.budgets import Stop
from dinah.turn.state import AtStart, Context, State
from dinah.turn.steps.perceive import read_long_message


def guard(state: AtStart, context: Context) -> State:
    """Raises Refused."""
    services, incoming = context.services, context.incoming
    if earlier := services.outbox.find(incoming.event_id):
        if earlier.record.author != incoming.user:
            raise Refused("input.event_id_taken")
        return {"outgoing": earlier.outgoing}
    stop = services.budgets.admit(Payer.of(incoming), incoming.event_id) if incoming.is_admitted else None
    if incoming.is_admitted and not stop:
        return {}
    if not context.risk:
        with suppress(Refused):  # it is read for the referral alone
            read_long_message(context)
    raise _over_budget(stop, context) if stop else Refused("access.refusal")


def _over_budget(stop: Stop, context: Context) -> Refused:
    incoming, services = context.incoming, context.services
    zone = incoming.zone or read_zone(services.store, incoming.user, incoming.server, services.settings.timezone)
    time = f"{stop.until.astimezone(zone or UTC):%Y-%m-%d %H:%M %Z}"
    seconds = max(math.ceil((stop.until - incoming.at).total_seconds()), 1)
    return Refused(f"budget.{stop.cause}", time=time, seconds=seconds)
