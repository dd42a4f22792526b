"""`--explain`: how a reply came about."""

from dinah.core.messages import Messages
from dinah.turn.conversation import Explained


def explanation(explained: Explained, messages: Messages) -> str:
    state = explained.state
    if state is None:
        return ""
    fitted, plan = state.answer.fitted, state.plan
    outline = explained.deliberation and explained.deliberation.outline(thoughts=True)
    tree = f"{outline}\n" if outline else ""
    if fitted is None and not state.results:
        return tree + messages.text("terminal.answered_by_branch") + "\n"
    if fitted is None:
        return tree + messages.text("terminal.answered_by_tool", tool=state.results[0].tool) + "\n"
    turns = "".join(f"--- {message.role} ---\n{message.content}\n" for message in fitted.messages)
    summary = messages.text(
        "terminal.explanation",
        draft=state.answer.text,
        model=state.answer.model,
        tokens=fitted.tokens,
        form=messages.text(f"terminal.{fitted.prompt.form}_form"),
    )
    style_line = messages.text(
        "terminal.manner",
        day=explained.outgoing.reply.day,
        strategy=plan.choice.style,
        reason=plan.choice.reason,
        parts=plan.parts,
        question=messages.text("terminal.question_allowed" if plan.may_ask else "terminal.question_barred"),
    )
    return f"{tree}{turns}{summary}\n" + (f"{style_line}\n" if explained.outgoing.reply.strategy else "")
