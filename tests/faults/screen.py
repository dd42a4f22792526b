"""The fake Discord, with what a long run needs: time, deletion, and a note of all that people have seen."""

import itertools
from collections import defaultdict, deque
from dataclasses import dataclass

from dinah.transports.discord.interactions import first_id_at
from tests.fakes.discord import FakeDiscord, Message, error
from tests.fakes.server import Response
from tests.faults.world import START

TOKEN_SECONDS = 900
_IN_A_NEW_MESSAGE = (4, 5)  # first responses


@dataclass
class View:
    """The last words that one event left in one message."""

    message: Message
    text: str
    footer: str
    """Where an embed has its notices."""
    has_buttons: bool
    order: int
    at: int

    @property
    def is_on_screen(self):
        return not self.message.is_deleted


class TimedDiscord(FakeDiscord):
    """Tokens and nonces lapse. `messages` keeps those that were deleted too."""

    def __init__(self, world, chaos):
        super().__init__()
        self.without_the_bot = set()  # channels where only a user install reaches
        self.views = defaultdict(dict)  # by event, and then by message
        self.lock = self._changed
        self.requests = deque(maxlen=0)
        self.now = lambda: START.timestamp() + world.now
        self._world, self._chaos = world, chaos
        self._in_channel = defaultdict(dict)
        self._ticks = itertools.count()

    def issue_for(self, interaction, event):
        """In the event's place, and under an id that is the same in every run."""
        payload = interaction.payload
        del self._interactions[payload["token"]]
        payload |= {"id": event.id, "token": f"token-{event.id}", "channel_id": event.channel.id}
        payload |= {"guild_id": event.channel.server, "context": 0 if event.channel.server else 1}
        interaction.issued_at, interaction.is_deleted = self._world.now, False
        interaction.lasts_for = {"token dead from the start": 0, "token dead after part 1": 1}.get(event.mishap)
        self._interactions[payload["token"]] = interaction
        return interaction

    def acknowledge(self, interaction, response):
        with self.lock:
            if not interaction.acknowledged:
                if response["type"] in _IN_A_NEW_MESSAGE:
                    interaction.messages.clear()  # of the one that has the button
                self._acknowledge(interaction, response)

    def delete_placeholder(self, event_id):
        """Whether there was one that still held no answer."""
        with self.lock:
            if interaction := self._interactions.get(f"token-{event_id}"):
                interaction.is_deleted = not interaction.messages
                return interaction.is_deleted
            placeholder = self._nonces.get(f"{event_id}-p")
            if found := bool(placeholder and not placeholder.edits):
                self.remove(placeholder)
            return found

    def remove(self, message):
        message.is_deleted = True
        self._in_channel[message.channel].pop(message.id, None)

    def seen_in(self, channel):
        return [each for each in self._in_channel[channel].values() if not each.ephemeral]

    def handle(self, request):
        if request.path in self._attachments and (fault := self._chaos.fault("download", "file")):
            self._chaos.note(fault, None)
            return error(503, 0)
        return super().handle(request)

    def _member(self, server, user):
        return Response(body={"roles": [], "nick": None, "user": {"id": user}})

    def _on_token(self, action):
        route = super()._on_token(action)

        def lapsing(token, *ids, **request):
            if each := self._interactions.get(token):
                each.expired |= (
                    self._world.now - each.issued_at >= TOKEN_SECONDS or len(each.messages) == each.lasts_for
                )
            return route(token, *ids, **request)

        return lapsing

    def _original(self, interaction):
        return error(404, 10008) if _has_no_placeholder(interaction) else super()._original(interaction)

    def _fill_placeholder(self, interaction, body, files):
        if _has_no_placeholder(interaction):
            return error(404, 10008)
        response = super()._fill_placeholder(interaction, body, files)
        self._note(interaction.messages[0], interaction.id)
        return Response(body=response.body | {"id": interaction.messages[0].id})

    def _follow_up(self, interaction, body, files):
        if interaction.is_deleted:
            return self._post(interaction.payload["channel_id"], body, files, interaction, bool(body.get("flags")))
        return super()._follow_up(interaction, body, files)

    def _create(self, channel, body, files):
        return error(403, 50001) if channel in self.without_the_bot else super()._create(channel, body, files)

    def _fetch(self, channel, message_id):
        if not (message := self._in_channel[channel].get(message_id)):
            return error(404, 10008)
        return Response(body=message.body | {"edited_timestamp": "2030-01-01T00:00:00Z" if message.edits else None})

    def _edit(self, channel, message_id, body, files):
        if not (message := self._in_channel[channel].get(message_id)):
            return error(404, 10008)
        message.edits.append(message.body)
        message.body = message.body | body
        self._note(message, message.event_id)
        return Response(body=message.body | {"id": message.id})

    def _delete(self, channel, message_id, **_):
        if channel in self.without_the_bot:
            return error(403, 50001)
        if not (message := self._in_channel[channel].get(message_id)):
            return error(404, 10008)
        self.remove(message)
        return Response(204)

    def _post(self, channel, body, files, interaction=None, ephemeral=False):
        super()._post(channel, body, {}, interaction, ephemeral)
        message = self.messages[-1]
        message.id, message.is_deleted = str(first_id_at(self.now()) + 2**21 + len(self.messages)), False
        message.event_id = interaction.id if interaction else _event_of(body.get("nonce", ""))
        self._in_channel[channel][message.id] = message
        self._note(message, message.event_id)
        return Response(body=body | {"id": message.id})

    def _note(self, message, event_id):
        earlier = self.views[event_id].get(message.id)
        if not (earlier and earlier.text == message.text):
            has_buttons = bool(message.body.get("components"))
            footer = "".join(each.get("footer", {}).get("text", "") for each in message.body.get("embeds") or [])
            view = View(message, message.text, footer, has_buttons, next(self._ticks), self._world.now)
            self.views[event_id][message.id] = view


def _has_no_placeholder(interaction):
    return interaction.is_deleted or any(each.is_deleted for each in interaction.messages[:1])


def _event_of(nonce):
    """A DM that stands in for a channel has a `d` after the event's id."""
    name = nonce.rpartition("-")[0]
    return name[:-1] if name.endswith("d") and (name[:-1].isdecimal() or len(name) == 21) else name
