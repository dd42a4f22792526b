"""Who writes where and when, and how Discord and the relay bring it to the bot."""

import json
from dataclasses import dataclass
from functools import partial
from random import Random

from dinah.transports.discord import relayed
from dinah.transports.discord.asgi import HttpError, HttpRequest
from tests.faults.chaos import HOURS, Crash

_FIRST_ID = 1_900_000_000_000_000_000
_RELAY_PAUSES = (1, 2, 4, 8, 16, 30, 30)
MISHAPS = {
    "repeated at once": 0.04,
    "repeated after the queue has forgotten it": 0.04,
    "ten minutes late": 0.004,
    "sixteen minutes late": 0.004,
    "token dead from the start": 0.015,
    "token dead after part 1": 0.015,
    "placeholder deleted": 0.04,
    "dies at all five receipts": 0.004,
}
_FOR_SLASH_ONLY = ("token dead from the start", "token dead after part 1", "sixteen minutes late")
_DELAYS = {"ten minutes late": 620, "sixteen minutes late": 960}


@dataclass(frozen=True)
class Channel:
    id: str
    server: str
    persona: str
    has_the_bot: bool


@dataclass
class Event:
    number: int
    at: int
    user: str
    channel: Channel
    way: str  # "slash", "relayed" or "command"
    mishap: str | None
    is_accepted: bool = False
    interaction: object = None

    @property
    def id(self):
        return str(_FIRST_ID + self.number)

    @property
    def text(self):
        is_long = self.channel.persona == "helper" and self.number % 4 == 0
        return f"Message {self.number}, {'long' if is_long else 'short'}. I like my tea."


def plan(seed, turns, channel_count):
    """Bursts, in each of which two people write in several channels in the same second."""
    dice = Random(seed)
    channels = [
        Channel(str(7000 + index), str(600 + index % 3), "helper" if index % 3 == 2 else "friend", index % 25 != 7)
        for index in range(channel_count)
    ]
    people = [str(8000 + index) for index in range(max(channel_count * 3 // 5, 2))]
    ways = [dice.choice(["slash", "relayed"]) for _ in range(turns)] + ["command"] * (turns // 20)
    dice.shuffle(ways)
    # Each at least once, however short the run.
    mishaps = [name for name, share in MISHAPS.items() for _ in range(max(round(share * turns), 1))]
    mishaps = dice.sample(mishaps + [None] * (len(ways) - len(mishaps)), len(ways))
    events = []
    for first in range(0, len(ways), 6):
        at = first * HOURS * 3600 // len(ways) + dice.randrange(30)
        writers = dice.sample(people, 2)
        for number in range(first, min(first + 6, len(ways))):
            channel, way, mishap = dice.choice(channels), ways[number], mishaps[number]
            if way == "relayed" and (mishap in _FOR_SLASH_ONLY or not channel.has_the_bot):
                way = "slash"
            events.append(Event(number, at, dice.choice(writers), channel, way, mishap))
    return channels, people, events


class Arrivals:
    def __init__(self, world, chaos, discord):
        self._world, self._chaos, self._discord = world, chaos, discord

    def schedule(self, event):
        arrive = partial(self._relay if event.way == "relayed" else self._interact, event)
        self._world.later(event.at, arrive)
        if event.mishap == "placeholder deleted":
            self._world.later(event.at + 1, partial(self._delete_placeholder, event))
        elif event.mishap:
            self._chaos.note(f"event: {event.mishap}")
        if event.mishap == "dies at all five receipts":
            self._chaos.doomed.add(event.id)
        if event.mishap and event.mishap.startswith("repeated"):
            self._world.later(event.at + (2 if "once" in event.mishap else 400), arrive)

    def _delete_placeholder(self, event, _process):
        if self._discord.delete_placeholder(event.id):
            self._chaos.note("event: placeholder deleted")

    def _interact(self, event, process):
        """If the webhook dies, Discord itself says that the application did not respond."""
        if event.interaction is None:
            where = {"by": event.user, "server": event.channel.server, "channel": event.channel.id}
            with self._chaos.lock:
                if event.way == "command":
                    issued = self._discord.command("help", **where)
                else:
                    issued = self._discord.command("chat", message=event.text, **where)
                lasts = {"token dead from the start": 0, "token dead after part 1": 1}.get(event.mishap)
                event.interaction = self._discord.issue_as(issued, event.id, lasts_for_messages=lasts)
        elif not event.is_accepted:
            return
        process.begin(event.id, delay=_DELAYS.get(event.mishap, 2))
        response = process.intake.respond(event.interaction.payload, process.clock.now().timestamp())
        self._discord.acknowledge(event.interaction, response)
        event.is_accepted = True

    def _relay(self, event, process, pauses=_RELAY_PAUSES):
        message = {"type": "message", "id": event.id, "reason": "mention", "user": event.user, "name": "Ana"}
        message |= {"server": event.channel.server, "channel": event.channel.id, "text": event.text}
        body, timestamp = json.dumps(message).encode(), str(int(process.clock.now().timestamp())).encode()
        signature = relayed.sign(process.engine.settings.discord_token, timestamp, body).encode()
        headers = {relayed.SIGNATURE_HEADER.encode(): signature, relayed.TIMESTAMP_HEADER.encode(): timestamp}
        process.begin(event.id, delay=_DELAYS.get(event.mishap, 2))
        try:
            process.events(HttpRequest(headers=headers, body=body))
            event.is_accepted = True
        except (HttpError, Crash):
            if pauses:
                self._world.later(pauses[0], partial(self._relay, event, pauses=pauses[1:]))
