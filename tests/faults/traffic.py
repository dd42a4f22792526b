"""How Discord and the relay bring each event to the bot."""

import json
from datetime import timedelta
from functools import partial

from dinah.transports.discord import relayed
from dinah.transports.discord.asgi import HttpError, HttpRequest
from tests.faults.chaos import Crash
from tests.faults.model import MARK
from tests.faults.plan import LEFT_TO_A_SWEEP, MESSAGES, REVISIONS
from tests.faults.world import START
from tests.media.making import VOICE, halves, saved

_RELAY_PAUSES = (1, 2, 4, 8, 16, 30, 30)
_LOOKS_AGAIN = (5, 30, 60, 200, 240)  # for a button or a reply that is not there yet
_DELAYS = {"ten minutes late": 620, "sixteen minutes late": 960}
_RELAY_REMEMBERS_SECONDS = 1000
_LABELS = {"Run button": "Run", "Forget button": "Forget", "Erase button": "Erase everything"}
_ZONES = ("UTC", "Asia/Tokyo", "America/Sao_Paulo", "America/Los_Angeles")


def zone_of(user):
    return _ZONES[int(user) % len(_ZONES)]


def _nonce_heard(reply):
    """As the relay passes it on: a placeholder that holds an answer has become its first post."""
    return {reply.body["nonce"].replace("-p", "-0"): reply.id} if "nonce" in reply.body else {}


class Arrivals:
    def __init__(self, world, chaos, discord, events):
        self._world, self._chaos, self._discord, self._events = world, chaos, discord, events
        self._picture = saved(halves())

    def schedule(self, event):
        way = self._revise if event.kind in REVISIONS else self._mention if event.is_relayed else self._interact
        self._world.later(event.at, partial(way, event))
        if event.mishap == "placeholder deleted":
            self._world.later(event.at + 1, partial(self._delete_placeholder, event))
        if event.mishap == "dies at all five receipts":
            self._chaos.doomed.add(event.id)
        if event.mishap == LEFT_TO_A_SWEEP:
            self._chaos.slow_erasures.add(event.id)

    def _send(self, event, arrive, process):
        event.is_sent = True
        if event.mishap and event.mishap != "placeholder deleted":
            self._chaos.note(f"event: {event.mishap}", event.id)
        if event.mishap and event.mishap.startswith("repeated"):
            self._world.later(2 if "once" in event.mishap else 400, lambda again: event.is_accepted and arrive(again))
        arrive(process)

    def _look_again(self, way, event, pauses):
        if pauses:
            self._world.later(pauses[0], partial(way, event, pauses=pauses[1:]))

    def _delete_placeholder(self, event, _process):
        if self._discord.delete_placeholder(event.id):
            self._chaos.note("event: placeholder deleted", event.id)

    def _interact(self, event, process, pauses=_LOOKS_AGAIN):
        with self._discord.lock:
            if not (issued := self._press(event) if event.kind in _LABELS else self._command(event)):
                return self._look_again(self._interact, event, pauses)
            event.interaction = self._discord.issue_for(issued, event)
        return self._send(event, partial(self._call_webhook, event), process)

    def _call_webhook(self, event, process):
        """If the webhook dies, Discord itself says that the application did not respond."""
        process.begin(event.id, delay=_DELAYS.get(event.mishap, 2))
        response = process.intake.respond(event.interaction.payload, process.clock.now().timestamp())
        self._discord.acknowledge(event.interaction, response)
        event.is_accepted = True

    def _command(self, event):
        name, options = self._typed(event)
        return self._discord.command(name, by=event.user, server=event.channel.server, options=options)

    def _typed(self, event):
        if event.kind in MESSAGES:
            file = {"file": content} if (content := self._file(event)) else {}
            return "think" if event.kind == "deep turn" else "chat", {"message": event.text} | file
        about, soon = event.first or event, START + timedelta(seconds=event.at + 1800)
        return {
            "/remind": ("remind set", {"when": f"in {event.minutes} minutes", "what": event.errand}),
            "/remind daily": ("remind set", {"when": f"daily at {soon:%H:%M}", "what": event.errand, "zone": "UTC"}),
            "/remind cancel": ("remind cancel", {"which": about.errand}),
            "/memory forget": ("memory forget", {"what": about.word}),
            "/memory forget confirm": ("memory forget", {"what": about.word, "confirm": True}),
            "/timezone": ("timezone", {"zone": zone_of(event.user)}),
            "/checkins": ("checkins", {"on": True}),
            "/checkins off": ("checkins", {"on": False}),
            "/math": ("math", {"operation": "simplify", "formula": f"7000000 + {event.number}"}),
        }.get(event.kind, (event.kind[1:], {}))

    def _file(self, event):
        return {"picture": self._picture, "voice": VOICE, "file": b"These are the minutes."}.get(event.kind)

    def _press(self, event):
        asked = next(each for each in self._events[event.number :: -1] if each.kind not in _LABELS)
        for message in (each.message for each in self._discord.views[asked.id].values() if each.is_on_screen):
            labels = [each["label"] for row in message.body.get("components", ()) for each in row["components"]]
            if _LABELS[event.kind] in labels:
                return self._discord.press(message, _LABELS[event.kind], by=event.user)
        return None

    def _mention(self, event, process):
        message = {"type": "message", "id": event.id, "user": event.user, "name": "Ana", "text": event.text}
        message["reason"] = "mention" if event.channel.server else "dm"
        if content := self._file(event):
            message["attachments"] = [self._discord.attach(content)]
        self._send(event, partial(self._relay, event, message), process)

    def _revise(self, event, process, pauses=_LOOKS_AGAIN):
        """The relay keeps a channel's events in order."""
        said = event.first
        with self._discord.lock:
            replies = [each for each in self._discord.views[said.id].values() if MARK.search(each.text)]
            replies = [each.message for each in replies if each.is_on_screen]
            if not said.is_accepted or (event.kind == "deletion of the reply" and not replies):
                return self._look_again(self._revise, event, pauses)
            if event.kind == "edit":
                change = {"edited": [{"id": said.id, "text": f"Message {said.number}. Never mind."}]}
            elif event.kind == "deletion":
                change = {"deleted": [said.id]}
            else:
                self._discord.remove(replies[-1])
                change = {"deleted": [replies[-1].id], "nonces": _nonce_heard(replies[-1])}
        is_hers = self._world.now - said.at < _RELAY_REMEMBERS_SECONDS
        revised = {"type": "revised", "at": self._world.now, "is_hers": is_hers} | change
        return self._send(event, partial(self._relay, event, revised), process)

    def _relay(self, event, posted, process, pauses=_RELAY_PAUSES):
        body = json.dumps(posted | {"server": event.channel.server, "channel": event.channel.id}).encode()
        timestamp = str(int(process.clock.now().timestamp())).encode()
        signature = relayed.sign(process.engine.settings.discord_token, timestamp, body).encode()
        headers = {relayed.SIGNATURE_HEADER.encode(): signature, relayed.TIMESTAMP_HEADER.encode(): timestamp}
        process.begin(event.id, delay=_DELAYS.get(event.mishap, 2))
        try:
            process.events(HttpRequest(headers=headers, body=body))
            event.is_accepted = True
        except (HttpError, Crash):
            if pauses:
                self._world.later(pauses[0], partial(self._relay, event, posted, pauses=pauses[1:]))
