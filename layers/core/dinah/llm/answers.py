"""Turns what a model wrote into its speech and its tool calls, or into a failure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import regex

from dinah.core.errors import ModelError, ModelFailure
from dinah.core.patterns import deferred
from dinah.core.text import storable
from dinah.llm.model import Completion, calling_message
from dinah.llm.providers import FAILED_FINISHES
from dinah.llm.written_calls import CALL_CLOSING, CALL_OPENING, read_calls

_TAG = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning)"
_ROLE = r"(?:<\|start\|>\s*assistant\s*)?"
_MARK = deferred(
    rf"""(?P<call>{CALL_OPENING})
       | (?P<speech>{_ROLE}<\|channel\|>(?:final|commentary)\s*<\|message\|> | assistantfinal(?<=\Aanalysis.*)
           | <\|(?:begin_of_solution|START_RESPONSE)\|>)
       | (?P<opening><{_TAG}(?:\s[^<>]*)?> | \[THINK\] | ◁think▷ | <\|channel>\s*thought
           | {_ROLE}<\|channel\|>analysis | <\|(?:begin_of_thought|START_THINKING)\|>)
       | (?P<closing></{_TAG}\s*> | \[/THINK\] | ◁/think▷ | <channel\|> | <\|(?:end_of_thought|END_THINKING)\|>)
       | (?P<end><\|(?:end|return|im_end|eot_id|eom_id|endoftext|end_of_solution|END_RESPONSE)\|> | <end_of_turn>
           | <turn\|> | <｜end▁of▁sentence｜> | {CALL_CLOSING})""",
    regex.IGNORECASE | regex.DOTALL | regex.VERBOSE,
)
_CALL_END = deferred(CALL_CLOSING, regex.IGNORECASE | regex.VERBOSE)
_CODE = deferred(r"```.*?```|(?<![\w`])`(?=\S)[^`\n]+(?<=\S)`(?![\w`])", regex.DOTALL)
_VISIBLE = deferred(r"[^\s\p{C}\p{Default_Ignorable_Code_Point}\u2800]")
_IN_A_SENTENCE = deferred(r"(?<=\w )<[^<>]+>(?=[ ,.])")


def usable(completion: Completion, tools: Sequence[dict[str, Any]] = ()) -> Completion:
    """With only speech as its text, and with calls only if `tools` were offered. Raises ModelError."""
    if failure := FAILED_FINISHES.get(completion.finish_reason.partition(":")[0].strip().lower()):
        raise ModelError(failure)
    text, written = _speech_and_calls(completion.text)
    text = storable(text) if _VISIBLE.search(text) else ""
    calls, wire = (completion.tool_calls, completion.wire) if tools else ((), None)
    if tools and not calls:
        names = [tool["function"]["name"] for tool in tools]
        if calls := [call for block in written for call in read_calls(block, names)]:
            calls = [replace(call, id=f"call{number:05}") for number, call in enumerate(calls)]
        elif written:
            raise ModelError(ModelFailure.BAD_TOOL_CALL)
        elif regex.fullmatch(r'\{\s*"(?:name|type)".*\}', text, regex.DOTALL) and (calls := read_calls(text, names)):
            text = ""  # Llama's way: the call is the whole answer
        wire = calling_message(text, calls) if calls else None
    if not text and not calls:
        raise ModelError(ModelFailure.BROKEN)
    return replace(completion, text=text, tool_calls=calls, wire=wire)


def _speech_and_calls(text: str) -> tuple[str, list[str]]:
    """The text without reasoning or markup, and each stretch of it that was a tool call."""
    speech, calls, position, is_reasoning = "", [], 0, False
    while mark := _next_mark(text, position, is_reasoning=is_reasoning):
        kind = mark.lastgroup
        speech += "" if is_reasoning else text[position : mark.start()]
        position = mark.end()
        if kind == "call" and (not is_reasoning or "<|channel|>" in mark[0]):
            end = _CALL_END.search(text, position)
            position, is_reasoning = end.end() if end else len(text), False
            calls.append(text[mark.start() : position])
        elif kind == "opening":
            is_reasoning = True
        elif kind in ("closing", "speech"):
            if not is_reasoning and (kind == "closing" or not calls):
                speech = ""  # the chat template opened the reasoning, so all before this was part of it
            is_reasoning = False
    return speech + ("" if is_reasoning else text[position:]), calls


def _next_mark(text: str, position: int, *, is_reasoning: bool) -> regex.Match[str] | None:
    """A mark in code, or a tag that a sentence speaks of, is only text."""
    code = [] if is_reasoning else list(_code_spans(text, position))
    was_spoken_of = False
    for mark in _MARK.finditer(text, position):
        if any(start <= mark.start() < end for start, end in code):
            continue
        may_be_spoken_of = not is_reasoning and (mark.lastgroup != "closing" or was_spoken_of)
        if not (may_be_spoken_of and _IN_A_SENTENCE.match(text, mark.start())):
            return mark
        was_spoken_of = True
    return None


def _code_spans(text: str, position: int) -> Iterator[tuple[int, int]]:
    """With an odd number of backticks one is stray, and a span that would hide the end of reasoning begins there."""
    for span in _CODE.finditer(text, position):
        is_block = span[0].startswith("```")
        line = text[max(text.rfind("\n", 0, span.start()), position) :].lstrip("\n").partition("\n")[0]
        has_stray = (text.count("```", position) if is_block else line.count("`")) % 2
        first = _MARK.search(span[0])
        if not (has_stray and first and first.lastgroup == "closing" and first[0] != span[0].strip("`")):
            yield span.span()
