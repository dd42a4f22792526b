"""Asks the small model for a shorter version of a companion's reply that three parts can't hold."""

import logging

from dinah.core.errors import ModelError, loggable
from dinah.turn.state import AfterShape, Context, State
from dinah.turn.steps.shape import as_messages
from dinah.turn.understanding import Understanding, read_speech

log = logging.getLogger(__name__)


def shorten(state: AfterShape, context: Context) -> State:
    """An empty text means that the reply stays as it was, and is attached whole."""
    services, understanding = context.services, Understanding.of(state, context)
    # Two parts' worth: models overshoot, and sentences never fill a part exactly.
    prompts = services.composer.shortening(state.answer.text, 2 * context.persona.file.pacing.max_part_length)
    try:
        answer = context.caller.chat("shorten", services.models().small, prompts, context.deadline)
    except ModelError as error:
        log.warning("reply not shortened", extra=loggable(error))
        return {"shortened": ""}
    text, _ = read_speech(answer.text, state, context)
    has_read_all = answer.fitted and not answer.fitted.clipped
    is_usable = has_read_all and not as_messages(text, understanding).overflowed and not understanding.offences(text)
    return {"shortened": text if is_usable else ""}
