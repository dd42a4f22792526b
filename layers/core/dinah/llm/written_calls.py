"""Tool calls that a model wrote into its text, because the server did not know its markup."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from dinah.llm.model import ToolCall

# Verbose patterns.
CALL_OPENING = r"""
    <(?:\w+:)?(?:tool_calls?|tool_use|function_calls?)> | <function=[\w.-]+> | <\|tool_call> | \[TOOL_CALLS\]
  | <\|(?:python_tag|tool_calls_section_begin|tool_call_start)\|>
  | <[｜|]\s*tool[▁_]calls?[▁_]begin\s*[｜|]> | <[｜|\s]+DSML[｜|\s]+(?:\w*calls|invoke\b[^<>]*)>
  | (?:<\|start\|>\s*assistant\s*)?<\|channel\|>\w+\s+to=
"""
CALL_CLOSING = r"""
    </(?:\w+:)?(?:tool_calls?|tool_use|function_calls?)> | </function>(?!\s*</tool_call>) | <tool_call\|>
  | <\|(?:call|eom_id|tool_calls_section_end)\|> | <[｜|]\s*tool[▁_]calls[▁_]end\s*[｜|]>
  | </[｜|\s]+DSML[｜|\s]+\w*calls>
"""
_NAME = r"""(?:"name"\s*:\s*"|name="|function=|functions\.|call:|[｜|]>\s*|<tool_call>\s*|\[TOOL_CALLS\]\s*)"""
_PARAMETER = re.compile(
    r'(?:parameter(?:=|\s+name=")(\w+)"?[^<>]*>|<arg_key>(\w+)</arg_key>\s*<arg_value>)(.*?)</[^<>]*(?:parameter|arg_value)>',
    re.DOTALL,
)


def read_calls(block: str, names: Sequence[str]) -> list[ToolCall]:
    """The calls to offered tools whose arguments can be read. The tool checks those, as it does any."""
    _, *pieces = re.split(rf"{_NAME}({'|'.join(map(re.escape, names))})\b", block)
    calls = []
    for name, rest in zip(pieces[::2], pieces[1::2], strict=True):
        # A lone call may give its arguments before its name.
        if (arguments := _arguments(block if len(pieces) == 2 else rest)) is not None:
            calls.append(ToolCall("call00000", name, arguments))
    return calls


def _arguments(text: str) -> str | None:
    if tagged := _PARAMETER.findall(text):
        return json.dumps({one or other: _value(value.strip()) for one, other, value in tagged})
    start = re.search(r'"(?:arguments|parameters)"\s*:\s*', text) or re.search(r"(?=\{)", text)
    if start is None:
        return None if "(" in text else "{}"
    with suppress(ValueError, RecursionError):
        found = json.JSONDecoder().raw_decode(text, start.end())[0]
        return found if isinstance(found, str) else json.dumps(found)
    return None


def _value(text: str) -> object:
    """A number stays text, which a tool's argument of either type takes."""
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(text), list) and all(isinstance(each, str) for each in found):
            return found
    return text
