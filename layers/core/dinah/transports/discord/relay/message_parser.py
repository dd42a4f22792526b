"""Decides whether a gateway message is meant for the bot, and puts it into plain words."""

import re
from dataclasses import dataclass
from typing import Literal

import discord

from dinah.media.links import SOMEONE_ELSES, media_links
from dinah.transports.discord import message_text
from dinah.transports.discord.message_text import Payload, display_name, plain, snapshots
from dinah.transports.discord.relay.triggers import says_any, words_for
from dinah.transports.discord.relayed import Quoted, RelayedMessage, Sent, Triggers

_Reason = Literal["dm", "mention", "reply", "trigger"]

_WRITTEN_BY_PEOPLE = (discord.MessageType.default.value, discord.MessageType.reply.value)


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

    def name_of(self, mark: str, target: str) -> str | None:
        if mark == "@" or not self.server:
            return self.bot_name if target == self.bot_id else None
        found = (self.server.get_channel_or_thread if mark == "#" else self.server.get_role)(int(target))
        return found.name if found else None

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
    attachments = [*message_text.own_files(message), *_borrowed(snapshots(message))]
    stickers = [name for part in (message, *snapshots(message)) for name in message_text.stickers(part)]
    forwarded, embedded = _forwarded(message, around), message_text.embedded(message, around.name_of)
    text = plain(_without_the_call(message["content"], around), message, around.name_of)
    if not (text or attachments or stickers or forwarded or embedded):
        if not message["content"]:  # withheld for want of the intent
            return None
        text = around.bot_name
    quoted = message.get("referenced_message")
    member = message.get("member") or {}
    return RelayedMessage(
        id=message["id"],
        reason=reason,
        user=message["author"]["id"],
        name=display_name(message["author"], member),
        server=message.get("guild_id"),
        channel=message["channel_id"],
        parent_channel=around.parent_of(message["channel_id"]),
        roles=member.get("roles", []),
        locale=around.server.preferred_locale.value if around.server else None,
        text=text,
        attachments=attachments or (_files_replied_to(quoted, around) if quoted else []),
        stickers=stickers,
        forwarded=forwarded,
        embedded=embedded,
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


def _borrowed(messages: list[Payload]) -> list[str]:
    """Somebody else's text is marked, so that it does not pass for this person's."""
    urls = (url for message in messages for url in message_text.files(message))
    return [url if media_links(url) else url + SOMEONE_ELSES for url in urls]


def _files_replied_to(message: Payload, around: MessageContext) -> list[str]:
    if message["author"]["id"] == around.bot_id:
        return [url + SOMEONE_ELSES for url in message_text.files(message)]
    return _borrowed([message, *snapshots(message)])


def _forwarded(message: Payload, around: MessageContext) -> str:
    return "\n".join(message_text.all_words(each, around.name_of) for each in snapshots(message)).strip()


def _quote(message: Payload, around: MessageContext) -> Quoted:
    is_own = message["author"]["id"] == around.bot_id
    name = around.bot_name if is_own else display_name(message["author"], message.get("member"))
    if is_own:  # the rest of her embeds is small print
        message = message | {
            "embeds": [{"description": each.get("description")} for each in message.get("embeds") or []]
        }
    text = message_text.all_words(message, around.name_of) or _forwarded(message, around)
    return Quoted(
        id=message.get("id"), name=name, text=text or ", ".join(message_text.stickers(message)), is_own=is_own
    )


def _without_the_call(content: str, around: MessageContext) -> str:
    """A mention that only opens or closes the message goes. One inside a sentence is a word of it, and stays."""
    own = "(?:{})".format("|".join(f"<@[!&]?{each}>" for each in (around.bot_id, around.bot_role) if each))
    content = re.sub(rf"(?i)^((?:hey|hi|oi|ei) +)?{own}(?!['’]s\b)(?:[,:](?=\s))? *", r"\1", content)
    content = re.sub(rf"(?<=[.!?,؟。])\s*{own}\s*$", "", content)
    return re.sub(own, lambda _: f"@{around.bot_name}", content)
