"""The fake Discord and the fake model, with what a long run needs: time, deletion, and replies that can be traced."""

import itertools
import re
from collections import Counter
from contextlib import contextmanager

from tests.fakes.discord import FakeDiscord, error
from tests.fakes.models import FakeModels, failure
from tests.fakes.server import HANG_UP
from tests.faults.world import START

TOKEN_SECONDS = 900
TOKENS_A_CALL = 110
SENTENCES = 3
MARK = re.compile(r"Turn (\d+) draft (\d+) sentence (\d)")


class TimedDiscord(FakeDiscord):
    """Tokens and nonces lapse, and each message knows when its words appeared."""

    def __init__(self, world):
        super().__init__()
        self.without_the_bot = set()  # channels where only a user install reaches
        self._world = world
        self.now = lambda: START.timestamp() + world.now
        self._ticks = itertools.count()

    def issue_as(self, interaction, event_id, *, lasts_for_messages=None):
        """Under an id that is the same in every run."""
        del self._interactions[interaction.payload["token"]]
        interaction.payload |= {"id": event_id, "token": f"token-{event_id}"}
        interaction.issued_at, interaction.lasts_for_messages = self._world.now, lasts_for_messages
        interaction.is_deleted = False
        self._interactions[interaction.payload["token"]] = interaction
        return interaction

    def acknowledge(self, interaction, response):
        with self._changed:
            if not interaction.acknowledged:
                self._acknowledge(interaction, response)

    def delete_placeholder(self, event_id):
        """Whether there was one that still held no answer."""
        with self._changed:
            if interaction := self._interactions.get(f"token-{event_id}"):
                interaction.is_deleted = not interaction.messages
                return interaction.is_deleted
            placeholder = self._nonces.get(f"{event_id}-p")
            if found := placeholder in self.messages and not placeholder.edits:
                self.messages.remove(placeholder)
            return found

    def _on_token(self, action):
        route = super()._on_token(action)

        def lapsing(token, **request):
            if each := self._interactions.get(token):
                too_old = self._world.now - each.issued_at >= TOKEN_SECONDS
                each.expired |= too_old or len(each.messages) == each.lasts_for_messages
            return route(token, **request)

        return lapsing

    def _original(self, interaction):
        return error(404, 10008) if interaction.is_deleted else super()._original(interaction)

    def _fill_placeholder(self, interaction, body, files):
        if interaction.is_deleted:
            return error(404, 10008)
        with self._timing(next(iter(interaction.messages), None)):
            return super()._fill_placeholder(interaction, body, files)

    def _follow_up(self, interaction, body, files):
        if interaction.is_deleted:
            return self._post(interaction.payload["channel_id"], body, files, interaction, bool(body.get("flags")))
        return super()._follow_up(interaction, body, files)

    def _create(self, channel, body, files):
        return error(403, 50001) if channel in self.without_the_bot else super()._create(channel, body, files)

    def _fetch(self, channel, message_id):
        exists = any(each.id == message_id for each in self.messages)
        return super()._fetch(channel, message_id) if exists else error(404, 10008)

    def _edit(self, channel, message_id, body, files):
        with self._timing(next((each for each in reversed(self.messages) if each.id == message_id), None)):
            return super()._edit(channel, message_id, body, files)

    @contextmanager
    def _timing(self, edited):
        before = edited and edited.text
        yield
        if edited and edited.text != before:
            edited.shown = next(self._ticks)

    def _post(self, channel, body, files, interaction=None, ephemeral=False):
        response = super()._post(channel, body, files, interaction, ephemeral)
        message = self.messages[-1]
        message.event_id = interaction.id if interaction else body.get("nonce", "").partition("-")[0].removesuffix("d")
        message.shown = next(self._ticks)
        return response


class MarkingModels(FakeModels):
    """Each sentence names its turn, and which of the model's answers to that turn it is from."""

    def __init__(self, chaos):
        super().__init__(self._reply)
        self.facts = self.summary = self._reflect
        self.drafts = Counter()
        self.billed = 0
        self._chaos = chaos

    def _reply(self, chat):
        self.chats.clear()
        turn, wish = re.findall(r"Message (\d+), (\w+)", str(chat["messages"][-1]["content"]))[-1]
        if response := self._fault_response(turn):
            return response
        self.drafts[int(turn)] += 1
        padding = " and so on" * 110 if wish == "long" else ""
        marks = (f"Turn {turn} draft {self.drafts[int(turn)]} sentence {number}" for number in range(SENTENCES))
        return " ".join(f"{mark} is here{padding}." for mark in marks)

    def _reflect(self, _chat):
        return self._fault_response("reflection") or "none"

    def _fault_response(self, occasion):
        with self._chaos.lock:
            if not (fault := self._chaos.fault("model", occasion)):
                self.billed += 1
                return None
            self._chaos.note(fault)
        return HANG_UP if "hung up" in fault else failure(429 if "429" in fault else 503)
