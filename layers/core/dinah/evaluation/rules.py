"""Checks replies against the pacing rules. It shares no code with what enforces them, or it could never disagree."""

import re
from collections.abc import Iterator, Sequence

from dinah.core.turns import Reply

RULES = ("parts", "length", "cut sentence", "delays", "questions", "leaked reasoning")

_CODE_OR_ADDRESS = re.compile(r"```.*?```|`[^`]*`|https?://\S+\w", re.DOTALL)
_QUESTION = re.compile(r"[?？؟][^\w\s]*(?:\s*\W*\Z|\s+(?![a-z]))|？")
_ENDS_MID_SENTENCE = re.compile(r"[\w,;]\Z")


def asks(message: str) -> bool:
    return bool(_QUESTION.search(_CODE_OR_ADDRESS.sub("x", message)))


def broken_rules(
    reply: Reply,
    earlier: Sequence[Reply],
    draft: str,
    drawn: int,
    max_length: int,
    *,
    every: int = 3,
    exempt: bool = False,
) -> list[str]:
    """`earlier` holds the replies before this one; `drawn` is the number of parts that was asked for.

    One reply in `every` may ask. This one is `exempt` if its question was needed, or the person is in distress.
    """
    lately = earlier[max(len(earlier) - every + 1, 0) :]
    broken = _broken(reply, lately, draft, drawn, max_length)
    return [rule for rule in broken if rule != "questions" or not (exempt or every == 1)]


def _broken(reply: Reply, lately: Sequence[Reply], draft: str, drawn: int, max_length: int) -> Iterator[str]:
    messages = reply.messages
    more_than_needed = len(messages) > drawn and len("\n\n".join(messages)) <= max_length
    if not 1 <= len(messages) <= 3 or more_than_needed or not all(message.strip() for message in messages):
        yield "parts"
    if any(len(message) > max_length for message in messages):
        yield "length"
    if any(_is_cut(message, draft) for message in messages):
        yield "cut sentence"
    if len(reply.delays) != len(messages) or any(reply.delays[:1]) or not all(reply.delays[1:]):
        yield "delays"
    asking = sum(map(asks, messages))
    asked_lately = any(before.asked_question for before in lately)
    if asking > 1 or (asking and asked_lately) or bool(asking) != reply.asked_question:
        yield "questions"
    if any(re.search(r"</?(?:think|thinking|reasoning)>", message) for message in messages):
        yield "leaked reasoning"


def _is_cut(message: str, draft: str) -> bool:
    """It ends with no mark, where the model went on along the same line."""
    goes_on = re.search(re.escape(message[-40:]) + r"[^\n]*\w", draft)
    return bool(_ENDS_MID_SENTENCE.search(message) and goes_on and not draft.endswith(message[-40:]))
