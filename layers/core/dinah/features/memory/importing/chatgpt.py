"""A conversation in a ChatGPT export: a tree of messages, of which the person saw one branch."""

import re
from typing import Any

from dinah.features.memory.importing.fields import is_set, list_in, object_in, text_in, time_in
from dinah.features.memory.importing.past import Chat, Past, Reason

_SPEAKER = "ChatGPT"
_CITATION = re.compile("\ue200(?:file)?cite\ue202[^\ue200\ue201]*\ue201")  # the app draws a link in its place


def is_conversation(fields: dict[str, Any]) -> bool:
    return isinstance(fields.get("mapping"), dict)


def read_conversation(conversation: dict[str, Any], past: Past) -> None:
    nodes = {name: object_in(node) for name, node in conversation["mapping"].items()}
    messages = {name: message for name, node in nodes.items() if (message := object_in(node.get("message")))}
    if is_set(conversation.get("is_do_not_remember")):
        past.leave_out(Reason.NOT_TO_REMEMBER, len(messages))
        return
    branch = [name for name in _branch(nodes, text_in(conversation.get("current_node"))) if name in messages]
    past.leave_out(Reason.ALTERNATIVES, len(messages) - len(branch))
    began = time_in(conversation.get("create_time"))
    chat = Chat(past, began)
    for name in branch:
        message = messages[name]
        if reason := _why_not(message):
            past.leave_out(reason)
            continue
        at, text, is_reply = time_in(message.get("create_time")), _text(message), _role(message) == "assistant"
        # Not the conversation's id: one that was branched into a new chat has copies of the same messages.
        when = int(moment.timestamp()) if (moment := at or began) else None
        chat.add(f"{name} {when} {text}", _SPEAKER if is_reply else "", text, at, is_reply=is_reply)


def _branch(nodes: dict[str, dict[str, Any]], last: str) -> list[str]:
    """From the root to `last`, or to the newest leaf if there is no such node."""

    def written(name: str) -> float:
        at = time_in(object_in(nodes[name].get("message")).get("create_time"))
        return at.timestamp() if at else 0

    if last not in nodes:
        parents = {text_in(node.get("parent")) for node in nodes.values()}
        last = max((name for name in reversed(nodes) if name not in parents), key=written, default="")
    chain: dict[str, None] = {}
    while last in nodes and last not in chain:
        chain[last] = None
        last = text_in(nodes[last].get("parent"))
    return list(reversed(chain))


def _role(message: dict[str, Any]) -> str:
    return text_in(object_in(message.get("author")).get("role"))


def _why_not(message: dict[str, Any]) -> Reason | None:
    if _role(message) == "system":
        return Reason.SYSTEM
    if is_set(object_in(message.get("metadata")).get("is_visually_hidden_from_conversation")):
        return Reason.HIDDEN
    is_talk = object_in(message.get("content")).get("content_type", "text") in ("text", "multimodal_text")
    is_to_person = _role(message) == "assistant" and message.get("recipient") in ("all", None)
    return None if is_talk and (is_to_person or _role(message) == "user") else Reason.TOOLS


def _text(message: dict[str, Any]) -> str:
    """A part is text, the transcript of something spoken, or a picture."""
    parts = list_in(object_in(message.get("content")).get("parts"))
    texts = (text_in(part.get("text") if isinstance(part, dict) else part) for part in parts)
    return _CITATION.sub("", "\n".join(filter(None, texts)))
