"""Reads what the store has of this person and this place."""

from dinah.core.errors import Refused
from dinah.turn.situation import read_situation
from dinah.turn.state import AfterPerceive, Context, State

_EXCHANGES_THAT_SET_THE_LANGUAGE = 5


def recall(state: AfterPerceive, context: Context) -> State:
    """Raises Refused while the person's memory is being erased."""
    services = context.services
    situation = read_situation(services.store, context.incoming, context.persona, services.settings.timezone)
    if situation.account.is_being_erased(services.clock.now()):
        raise Refused("memory.forgetting_now")
    # "ok" and "😀" are in no language: stay in the one that the person last wrote in.
    recent = reversed(situation.recent[-_EXCHANGES_THAT_SET_THE_LANGUAGE:])
    earlier = (each.own_words for each in recent if each.author == context.incoming.user)
    language = state.language or next(filter(None, map(services.lexicon.language_of_message, earlier)), None)
    context.heard.language = language
    return {"situation": situation, "language": language}
