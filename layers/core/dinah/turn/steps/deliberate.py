"""A deep turn's way to its answer, in place of `think`. A feature supplies it: see turn/hooks.py."""

from dinah.turn.state import AfterCompose, Context, State


def deliberate(state: AfterCompose, context: Context) -> State:
    return context.deliberation.answer(state, context) if context.deliberation else {}
