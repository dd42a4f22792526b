"""Sends one post, and does what can still be done when Discord refuses it."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dinah.core.clock import Clock
from dinah.core.errors import SettingsError, Undelivered, loggable
from dinah.core.limits import DISCORD_MESSAGE_CHARACTERS
from dinah.core.messages import Messages
from dinah.core.outgoing import Outgoing
from dinah.core.transport import Post, Upload
from dinah.transports.discord.layout import body_of, lay_out
from dinah.transports.discord.rest import UNKNOWN_WEBHOOK, DiscordClient, DiscordError
from dinah.transports.discord.targets import ChannelTarget, DirectTarget, InteractionTarget, Target

log = logging.getLogger(__name__)

# Empty, invalid or too large; stopped by AutoMod or the link filter. Other words may still get through.
_CONTENT_REFUSED = {50006, 50035, 40005, 200000, 240000}
_NO_PERMISSION = {50001, 50013}
_CANNOT_DM = 50007
_TOKEN_DEAD = {0, UNKNOWN_WEBHOOK, 50027}  # 0: too late to be worth trying
_NONCE_TRUSTED_SECONDS = 60  # Discord says only "a few minutes"


class _Attempt(NamedTuple):
    message_id: str | None = None
    refusal: int | None = None
    """Discord's code, if it refused the post for good."""


def posts_for(target: Target, outgoing: Outgoing) -> list[Post]:
    if isinstance(target, ChannelTarget) and target.mention and outgoing.reply.messages:
        first, *rest = outgoing.reply.messages
        outgoing = replace(outgoing, reply=replace(outgoing.reply, messages=[target.mention + first, *rest]))
    if (private := outgoing.private) is None:
        return lay_out(outgoing, embeds=target.embeds)
    # The notices go with the answer, and not with the line that points to it.
    pointer = lay_out(Outgoing.saying(outgoing.reply.messages[0]), embeds=target.embeds)
    answer = [replace(post, part=1, is_private=True) for post in lay_out(private.outgoing, embeds=False)]
    if isinstance(target, ChannelTarget):  # the DM goes first, so that the channel is told the truth about it
        return [*answer, *pointer]
    # Nothing goes without the pointer: a follow-up would fill the public placeholder.
    return [*pointer, *(replace(post, index=len(pointer) + post.index) for post in answer)]


class Delivery:
    def __init__(self, client: DiscordClient, messages: Messages, clock: Clock) -> None:
        self._client = client
        self._messages = messages
        self._clock = clock

    def send(
        self, target: Target, outgoing: Outgoing, post: Post, files: Sequence[Upload], committed_at: float | None
    ) -> str | None:
        """As `Transport.send`."""
        is_late = committed_at is not None and self._clock.now().timestamp() - committed_at > _NONCE_TRUSTED_SECONDS
        if is_late and isinstance(target, ChannelTarget):
            target = replace(target, unsure_since=committed_at)
        if outgoing.reply.error is not None and isinstance(target, ChannelTarget):
            target = target.for_an_error()
        if outgoing.private is None:
            return self._post(target, outgoing, post, files)
        if isinstance(target, InteractionTarget):
            self._post(replace(target, ephemeral=True), outgoing, post, files)
        elif not post.is_private:
            self._post(target, Outgoing.saying(post.text), post)
        elif self._try_send(DirectTarget(outgoing.private.user, target), post, files).refusal is not None:
            # The referral and the AI notice must still reach them.
            told = Outgoing(replace(outgoing.reply, messages=[outgoing.private.if_undelivered]), outgoing.referral)
            for instead in lay_out(told, embeds=target.embeds):
                self._post(target, told, instead)
            raise Undelivered
        return None

    def _post(self, target: Target, outgoing: Outgoing, post: Post, files: Sequence[Upload] = ()) -> str | None:
        message_id, code = self._try_send(target, post, files)
        if code in _NO_PERMISSION and files:  # to attach them; the words may still go
            message_id, code = self._try_send(target, self._without_files(post, target))
        if code is not None and isinstance(target, ChannelTarget) and target.pings:
            message_id, code = self._try_send(DirectTarget(target.pings, target), post, files)
        if code is None:
            return message_id
        if code in _CONTENT_REFUSED:
            text = self._messages.text("failure.blocked", target.locale)
            for instead in _apology(text, target, post, outgoing):
                self._try_send(target, replace(instead, index=post.index + instead.index))
        if code in _TOKEN_DEAD and isinstance(target, InteractionTarget):
            self._tell_without_token(target, post, outgoing)
        is_too_late = isinstance(target, ChannelTarget) and self._has_expired(target)
        raise Undelivered(takes_no_dms=code == _CANNOT_DM, is_too_late=is_too_late)

    def _has_expired(self, target: Target | DirectTarget) -> bool:
        return self._clock.now().timestamp() >= target.expires_at

    def _tell_without_token(self, dead: InteractionTarget, post: Post, outgoing: Outgoing) -> None:
        """An error, and not the rest of the reply: there is no asking a dead token which parts have gone."""
        text = self._messages.text("failure.token_dead", dead.locale, user=dead.user)
        posts = _apology(text, dead, post, outgoing)
        for target in dead.without_token():
            if all(self._try_send(target, instead).refusal is None for instead in posts):
                return

    def _try_send(self, target: Target | DirectTarget, post: Post, files: Sequence[Upload] = ()) -> _Attempt:
        """Raises DiscordError if a retry could help."""
        if self._has_expired(target):
            log.warning("reply too late for Discord")
            return _Attempt(refusal=0)
        try:
            message = target.send(self._client, post.index, body_of(post), files)
        except (DiscordError, SettingsError) as error:
            if getattr(error, "retry_after", None) is not None:
                raise
            log.warning("part refused by Discord", extra=loggable(error))
            return _Attempt(refusal=getattr(error, "code", 0))
        return _Attempt(str(message["id"]) if isinstance(message, dict) and "id" in message else None)

    def _without_files(self, post: Post, target: Target) -> Post:
        text = f"{post.text}\n{self._messages.text('failure.no_files', target.locale)}"
        return replace(post, files=(), text=text if len(text) <= DISCORD_MESSAGE_CHARACTERS else post.text)


def send_unrecorded(
    outgoing: Outgoing, target: Target, client: DiscordClient, *, only_into_silence: bool = False
) -> None:
    """As `Transport.send_unrecorded`."""
    first = target.first_free_index(client)
    for post in () if first and only_into_silence else lay_out(outgoing, embeds=target.embeds):
        target.send(client, first + post.index, body_of(post))


def _apology(text: str, target: Target, post: Post, outgoing: Outgoing) -> list[Post]:
    """The referral and the AI notice must not go down with the words that they came with."""
    apology = Outgoing.saying(text)
    if post.part == 1:
        apology = Outgoing(replace(apology.reply, notices=outgoing.reply.notices), outgoing.referral)
    return lay_out(apology, embeds=target.embeds)
