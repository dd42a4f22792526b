"""Decides whether a gateway message is meant for the bot, and puts it into plain words."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import discord

from dinah.media.long_messages import SOMEONE_ELSES, is_long_message
from dinah.transports.discord.relay.triggers import says_any, words_for
from dinah.transports.discord.relayed import Quoted, RelayedMessage, Sent, Triggers

Payload = dict[str, Any]
_Reason = Literal["dm", "mention", "reply", "trigger"]

_WRITTEN_BY_PEOPLE = (discord.MessageType.default.value, discord.MessageType.reply.value)
_MENTION = re.compile(r"<(@&|@|#)!?([0-9]{1,20})>")
_EMOJI = re.compile(r"<a?(:\w+:)[0-9]+>")


@dataclass(frozen=True)
class MessageContext:
    """What the connection knows and the message does not say."""

    bot_id: str
    bot_name: str
    server: discord.Guild | None

    @property
    def bot_role(self) -> str | None:
        role = self.server.self_role if self.server else None
        return str(role.id) if role else None

    def parent_of(self, channel: str) -> str | None:
        thread = self.server.get_thread(int(channel)) if self.server else None
        return str(thread.parent_id) if thread else None


def read_message(message: Payload, around: MessageContext, triggers: Triggers) -> RelayedMessage | None:
    """None for whatever is not meant for the bot."""
    if not _is_from_a_person(message) or not (reason := _reason(message, around, triggers)):
        return None
    return _read(message, around, reason)


def read_edit(message: Payload, around: MessageContext, triggers: Triggers, *, was_for_her: bool) -> Sent | None:
    """None if it is not for the bot, or its words can't be read."""
    reason = _is_from_a_person(message) and ("mention" if was_for_her else _reason(message, around, triggers))
    return read.pieces[0] if reason and (read := _read(message, around, reason)) else None


def _read(message: Payload, around: MessageContext, reason: _Reason) -> RelayedMessage | None:
    parts = [message, *_snapshots(message)]
    attachments = _attachments(message)
    stickers = [sticker["name"] for part in parts for sticker in part.get("sticker_items") or []]
    forwarded = _forwarded(message, around)
    text = _plain(_without_own_mention(message["content"], around), message, around)
    if not (text or attachments or stickers or forwarded):
        if not message["content"]:  # withheld for want of the intent, or a poll
            return None
        text = around.bot_name
    quoted = message.get("referenced_message")
    member = message.get("member") or {}
    return RelayedMessage(
        id=message["id"],
        reason=reason,
        user=message["author"]["id"],
        name=_display_name(message["author"], member),
        server=message.get("guild_id"),
        channel=message["channel_id"],
        parent_channel=around.parent_of(message["channel_id"]),
        roles=member.get("roles", []),
        locale=around.server.preferred_locale.value if around.server else None,
        text=text,
        attachments=attachments or (_attachments(quoted, is_quoted=True) if quoted else []),
        stickers=stickers,
        forwarded=forwarded,
        replied_to=_quote(quoted, around) if quoted else None,
    )


def _is_from_a_person(message: Payload) -> bool:
    author = message["author"]
    is_machine = author.get("bot") or author.get("system") or message.get("webhook_id")
    return message["type"] in _WRITTEN_BY_PEOPLE and not is_machine


def _reason(message: Payload, around: MessageContext, triggers: Triggers) -> _Reason | None:
    server, channel = message.get("guild_id"), message["channel_id"]
    if server is None:
        return "dm"
    # Before mentions, among which a reply's ping is listed too.
    if (quoted := message.get("referenced_message")) and quoted["author"]["id"] == around.bot_id:
        return "reply"
    if any(user["id"] == around.bot_id for user in message.get("mentions") or []):
        return "mention"
    if (roles := message.get("mention_roles")) and around.bot_role in roles:
        return "mention"
    words = words_for(triggers, server, channel, around.parent_of(channel))
    return "trigger" if says_any(words, message["content"]) else None


def _snapshots(message: Payload) -> list[Payload]:
    return [snapshot["message"] for snapshot in message.get("message_snapshots") or []]


def _attachments(message: Payload, *, is_quoted: bool = False) -> list[str]:
    """Somebody else's long message is marked, so that it does not pass for this person's words."""
    return [
        file["url"] + SOMEONE_ELSES * (is_long_message(file["url"]) and (is_quoted or part is not message))
        for part in (message, *_snapshots(message))
        for file in part.get("attachments") or []
    ]


def _forwarded(message: Payload, around: MessageContext) -> str:
    return "\n".join(_words_of(snapshot, around) for snapshot in _snapshots(message)).strip()


def _quote(message: Payload, around: MessageContext) -> Quoted:
    is_own = message["author"]["id"] == around.bot_id
    name = around.bot_name if is_own else _display_name(message["author"], message.get("member"))
    text = _words_of(message, around) or _forwarded(message, around)
    return Quoted(id=message.get("id"), name=name, text=text, is_own=is_own)


def _words_of(message: Payload, around: MessageContext) -> str:
    descriptions = (embed.get("description") for embed in message.get("embeds") or [])
    return _plain(message.get("content") or "\n".join(filter(None, descriptions)), message, around)


def _display_name(user: Payload, member: Payload | None) -> str:
    return str((member or {}).get("nick") or user.get("global_name") or user["username"])


def _without_own_mention(content: str, around: MessageContext) -> str:
    own = "|".join(f"<@[!&]?{each}>" for each in (around.bot_id, around.bot_role) if each)
    content = re.sub(rf"^(?:{own})[,:]\s", "", content)
    content = re.sub(rf" ?(?:{own})(?=\w)", " ", content)
    return re.sub(rf" ?(?:{own})", "", content)


def _plain(content: str, message: Payload, around: MessageContext) -> str:
    people = {user["id"]: _display_name(user, user.get("member")) for user in message.get("mentions") or []}
    people[around.bot_id] = around.bot_name

    def name(mention: re.Match[str]) -> str:
        kind, target = mention.groups()
        if kind == "@":
            return people.get(target, mention[0])
        if not around.server:
            return mention[0]
        found = (around.server.get_channel_or_thread if kind == "#" else around.server.get_role)(int(target))
        return f"{kind[0]}{found.name}" if found else mention[0]

    return _MENTION.sub(name, _EMOJI.sub(r"\1", content)).strip()
