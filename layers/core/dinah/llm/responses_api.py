"""The same request for /responses, which is the only way to some models' tools, and its answer."""

from dinah.llm.chat_api import OUTPUT_ITEMS, Json, read_usage
from dinah.llm.model import Completion, ToolCall, calling_message

_CAP_FIELDS = ("max_tokens", "max_completion_tokens")


def as_responses_request(chat: Json) -> Json:
    request = {
        name: value for name, value in chat.items() if name not in ("messages", "reasoning_effort", *_CAP_FIELDS)
    }
    request["input"] = [item for message in chat["messages"] for item in _items(message)]
    request["max_output_tokens"] = next(chat[name] for name in _CAP_FIELDS if name in chat)
    if "tools" in chat:  # strict, which is the default here, would make every optional argument required
        request["tools"] = [{"type": "function", "strict": False, **tool["function"]} for tool in chat["tools"]]
    if "reasoning_effort" in chat:
        request["reasoning"] = {"effort": chat["reasoning_effort"]}
    # Left alone, this API keeps every conversation. So the reasoning of a tool call has to travel with it.
    return request | {"store": False, "include": ["reasoning.encrypted_content"]}


def _items(message: Json) -> list[Json]:
    if OUTPUT_ITEMS in message:
        return list(message[OUTPUT_ITEMS])
    if message["role"] == "tool":
        return [{"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}]
    if calls := message.get("tool_calls"):
        return [{"type": "function_call", "call_id": call["id"], **call["function"]} for call in calls]
    content = message["content"]
    return [{"role": message["role"], "content": content if isinstance(content, str) else list(map(_part, content))}]


def _part(part: Json) -> Json:
    if part["type"] == "image_url":
        return {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}
    return part | {"type": "input_text"}


def read_response(body: Json) -> Completion:
    output = body["output"]
    said = [item for item in output if item["type"] == "message" and item.get("phase") != "commentary"]
    parts = [part for item in said for part in item["content"]]
    text = "".join(part["text"] for part in parts if part["type"] == "output_text")
    calls = [
        ToolCall(each["call_id"], each["name"], each["arguments"]) for each in output if each["type"] == "function_call"
    ]
    stopped_by = (body.get("incomplete_details") or {}).get("reason") or "stop"
    finish_reason = "refusal" if any(part["type"] == "refusal" for part in parts) else stopped_by
    wire = calling_message(text, calls) | {OUTPUT_ITEMS: output} if calls else None
    return Completion(text, read_usage(body), finish_reason, calls, wire)
