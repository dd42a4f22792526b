"""The one sender. It runs only inside a job of the entry's lane, so nothing races it."""

import logging
from dataclasses import replace

from dinah.conversation.outbox import Entry
from dinah.conversation.services import Services
from dinah.discord.layout import Post, lay_out
from dinah.discord.rest import UNKNOWN_WEBHOOK, Rest
from dinah.discord.targets import ChannelTarget, DirectTarget, InteractionTarget, Target, target_of
from dinah.domain.errors import DiscordError, SettingsError, loggable
from dinah.domain.jobs import Timer
from dinah.domain.limits import DISCORD_MESSAGE_CHARACTERS
from dinah.domain.turns import Confidence, Outgoing

log = logging.getLogger(__name__)

# Empty, invalid or too large; stopped by AutoMod or the link filter. Other words may still get through.
_CONTENT_REFUSED = {50006, 50035, 40005, 200000, 240000}
_NO_PERMISSION = {50001, 50013}
_TOKEN_DEAD = {0, UNKNOWN_WEBHOOK, 50027}  # 0: too late to be worth trying
_NONCE_TRUSTED_SECONDS = 60  # Discord says only "a few minutes"


class Sender:
    def __init__(self, services: Services, rest: Rest, timer: Timer) -> None:
        self._outbox = services.outbox
        self._render = services.render
        self._rest = rest
        self._timer = timer
        self._messages = services.messages
        self._clock = services.clock

    def begin(self, entry: Entry) -> Entry:
        """Sends part 1, and has the timer bring the others."""
        entry = self.send(entry, through_part=1)
        if entry.address:
            self._timer.start(entry.event_id, entry.address.lane, entry.outgoing.reply.delays[1:])
        return entry

    def flush(self, lane: str, *, or_give_up: bool = False) -> None:
        """Sends every part still waiting in the lane, so that a new reply cannot overtake it."""
        for entry in self._outbox.waiting(lane):
            try:
                self.send(entry)
            except DiscordError as error:
                if not or_give_up:
                    raise
                log.warning("earlier reply given up", extra=loggable(error))
                self._outbox.close(self._outbox.find(entry.event_id) or entry)

    def send(self, entry: Entry, through_part: int | None = None) -> Entry:
        """Sends what is unsent, recording each post before the next. Raises DiscordError if a retry could help."""
        if entry.address is None:
            return entry
        target = self._wary(target_of(entry.address), entry)
        if confidence := entry.outgoing.confidence:
            if isinstance(target, ChannelTarget):
                return self._confide_by_dm(entry, target, confidence)
            return self._confide_in_place(entry, target, confidence)
        posts = lay_out(entry.outgoing, embeds=target.embeds)
        refusal, posted = None, entry.posted
        for index in range(entry.sent, len(posts)):
            if through_part is not None and posts[index].part > through_part:
                target.show_typing(self._rest)
                return entry
            if (refusal := self._post(target, index, posts[index], entry.outgoing, posted)) is not None:
                break
            log.info("part sent", extra={"event_id": entry.event_id, "part": posts[index].part})
            if index + 1 < len(posts):
                entry = self._outbox.mark_sent(entry, index + 1, posted)
        return replace(self._outbox.close(entry, posted), refusal=refusal)

    def _wary(self, target: Target, entry: Entry) -> Target:
        """Not for an error: it reads like the last one, and is better said twice than never."""
        at = entry.committed_at
        is_late = at is not None and self._clock.now().timestamp() - at > _NONCE_TRUSTED_SECONDS
        if is_late and entry.audience and isinstance(target, ChannelTarget):
            return replace(target, unsure_since=at)
        return target

    def _confide_by_dm(self, entry: Entry, target: ChannelTarget, confidence: Confidence) -> Entry:
        """The DM goes first, so that the channel is told the truth about it."""
        direct, told = DirectTarget(confidence.user, target), _pointer(entry.outgoing)
        posts = lay_out(confidence.outgoing, embeds=False)
        for index in range(entry.sent, len(posts)):
            if self._refusal_of(direct, index, posts[index]) is not None:
                # The referral and the AI notice must still reach them.
                reply = replace(entry.outgoing.reply, messages=[confidence.if_undelivered])
                told = Outgoing(reply, entry.outgoing.referral)
                break
            entry = self._outbox.mark_sent(entry, index + 1)
        for index, post in enumerate(lay_out(told, embeds=target.embeds)):
            self._post(target, index, post, told)
        return self._outbox.close(entry)

    def _confide_in_place(self, entry: Entry, target: InteractionTarget, confidence: Confidence) -> Entry:
        """The pointer goes first, and nothing goes without it: a follow-up would fill the public placeholder."""
        posts = [*lay_out(_pointer(entry.outgoing), embeds=False), *lay_out(confidence.outgoing, embeds=False)]
        for index in range(entry.sent, len(posts)):
            if self._post(replace(target, ephemeral=True), index, posts[index], entry.outgoing) is not None:
                break
            entry = self._outbox.mark_sent(entry, index + 1)
        return self._outbox.close(entry)

    def _post(
        self, target: Target, index: int, post: Post, outgoing: Outgoing, posted: list[str] | None = None
    ) -> int | None:
        """Discord's code, when the rest of the reply is not worth sending."""
        code = self._refusal_of(target, index, post, posted)
        if code in _NO_PERMISSION and post.files:  # to attach them; the words may still go
            code = self._refusal_of(target, index, self._without_files(post, target), posted)
        if code in _CONTENT_REFUSED:
            text = self._messages.text("failure.blocked", target.locale)
            for offset, instead in enumerate(self._apology(text, target, post, outgoing)):
                self._refusal_of(target, index + offset, instead)
        if code in _TOKEN_DEAD and isinstance(target, InteractionTarget):
            self._tell_without_token(target, post, outgoing)
        return code

    def _tell_without_token(self, dead: InteractionTarget, post: Post, outgoing: Outgoing) -> None:
        """An error, and not the rest of the reply: there is no asking a dead token which parts have gone."""
        text = self._messages.text("failure.token_dead", dead.locale, user=dead.user)
        posts = self._apology(text, dead, post, outgoing)
        for target in dead.without_token():
            if all(self._refusal_of(target, index, instead) is None for index, instead in enumerate(posts)):
                return

    def _refusal_of(
        self, target: Target | DirectTarget, index: int, post: Post, posted: list[str] | None = None
    ) -> int | None:
        """Sends the post, and adds its id to `posted`. Returns Discord's code if it refused the post for good."""
        if self._clock.now().timestamp() >= target.expires_at:
            log.warning("reply too late for Discord")
            return 0
        try:
            files = [(file.name, self._render(file)) for file in post.files]
            message = target.send(self._rest, index, post.body(), files)
        except (DiscordError, SettingsError) as error:
            if getattr(error, "retry_after", None) is not None:
                raise
            log.warning("part refused by Discord", extra=loggable(error))
            return getattr(error, "code", 0)
        if posted is not None and isinstance(message, dict) and "id" in message:
            posted.append(str(message["id"]))
        return None

    def _apology(self, text: str, target: Target, post: Post, outgoing: Outgoing) -> list[Post]:
        """The referral and the AI notice must not go down with the words that they came with."""
        apology = Outgoing.saying(text)
        if post.part == 1:
            apology = Outgoing(replace(apology.reply, notices=outgoing.reply.notices), outgoing.referral)
        return lay_out(apology, embeds=target.embeds)

    def _without_files(self, post: Post, target: Target) -> Post:
        text = f"{post.text}\n{self._messages.text('failure.no_files', target.locale)}"
        return replace(post, files=(), text=text if len(text) <= DISCORD_MESSAGE_CHARACTERS else post.text)


def _pointer(outgoing: Outgoing) -> Outgoing:
    """The one line, without the notices, which go with the answer."""
    return Outgoing.saying(outgoing.reply.messages[0])


def send_unrecorded(outgoing: Outgoing, target: Target, rest: Rest) -> None:
    """For an error when there is no store to keep an outbox in. It overwrites no part that has gone."""
    for index, post in enumerate(lay_out(outgoing, embeds=target.embeds), target.first_free_index(rest)):
        target.send(rest, index, post.body())
