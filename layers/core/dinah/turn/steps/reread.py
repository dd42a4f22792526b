"""After a conflict, reads the store again. The answer stays, so no model is asked twice."""

from dinah.core.errors import Refused
from dinah.turn.state import AfterShape, Context, State
from dinah.turn.steps.recall import recall


def reread(state: AfterShape, context: Context) -> State:
    """Raises Refused if the person has had something forgotten meanwhile, since the answer may hold it."""
    fresh = recall(state, context)
    before, now = state.situation, fresh["situation"]
    if before.account.epoch != now.account.epoch:
        raise Refused("memory.forgetting_now")
    if context.incoming.is_unprompted and not now.replaced and now.next_exchange != before.next_exchange:
        raise Refused("failure.gave_up")  # they have written first after all, and are told nothing of it
    return fresh | {"was_overtaken": state.was_overtaken or before.erasures.version != now.erasures.version}
