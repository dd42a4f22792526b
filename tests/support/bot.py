"""The laptop's wiring, stepped by hand: the real app, queue and worker, with no threads and no waiting."""

import asyncio
import json
from random import Random

import httpx2

from dinah.discord import relayed
from dinah.discord.application import Application
from dinah.discord.events import Events
from dinah.discord.intake import Intake
from dinah.discord.rest import Rest
from dinah.discord.webhook import create_app
from dinah.discord.worker import Worker
from dinah.domain.jobs import Job, JobKind
from dinah.domain.settings import Settings
from dinah.runtime.job_runner import JobRunner
from dinah.runtime.local import open_services
from dinah.runtime.local_queue import LocalQueue
from tests.fakes.discord import CHANNEL, OWNER, SERVER, snowflake


class AlwaysParts(Random):
    def __init__(self, parts):
        super().__init__(0)
        self.parts = parts

    def randint(self, low, high):
        return self.parts


class Bot:
    def __init__(self, home, discord, models, clock, **settings):
        self.discord, self.clock = discord, clock
        self.random = AlwaysParts(3)
        self.settings = Settings.parse({"DINAH_HOME": str(home)} | discord.settings | models.settings | settings)
        self.tasks = []
        self.services = open_services(self.settings, clock, self.random, self.tasks.append)
        self.queue = LocalQueue(home / "queue.db", clock)
        self.rest = Rest(self.settings.discord_api, self.settings.discord_token, clock)
        application = Application(self.settings, self.rest)
        self.worker = Worker(self.services, self.rest, application, self.queue, self.queue)
        events = Events(self.services, self.rest, application, self.queue)
        self.app = create_app(discord.public_key, Intake(self.queue, self.services.messages), clock, events)
        self._runner = JobRunner(self.queue, self.worker, clock, turn_seconds=60)

    def post(self, body, headers, path="/interactions", method="POST"):
        async def send():
            async with httpx2.AsyncClient(transport=httpx2.ASGITransport(self.app), base_url="http://bot") as client:
                return await client.request(method, path, content=body, headers=headers)

        return asyncio.run(send())

    def accept(self, interaction):
        def post(body, _headers):
            return self.post(body, self.discord.signed(body, at=self.clock.now().timestamp()))

        return self.discord.deliver(interaction, post)

    def step(self):
        """Runs one job that is ready now, after any reflection ahead of it. Returns its claim, or None."""
        while claim := self.queue.claim((), turns_too=True):
            self._runner.run(claim)
            if claim.job.kind is not JobKind.REFLECT:
                break
        return claim

    def settle(self):
        """Runs jobs, skipping the waits between them, until none is left."""
        while True:
            wait = self.queue.seconds_to_next()
            if not self.step():
                if wait is None and self.queue.seconds_to_next() is None:
                    return
                self.clock.skip(wait or 0)

    def run(self, name, /, **details):
        interaction = self.accept(self.discord.command(name, **details))
        self.settle()
        return interaction

    def chat(self, message="hi", **details):
        return self.run("chat", message=message, **details)

    def round(self):
        """The hourly round, and all that it queues."""
        self.queue.put(Job.round())
        self.settle()

    def relay(self, event):
        """Posts an event as the relay would."""
        body, timestamp = json.dumps(event).encode(), str(int(self.clock.now().timestamp()))
        signature = relayed.sign(self.settings.discord_token, timestamp.encode(), body)
        return self.post(body, {relayed.SIGNATURE_HEADER: signature, relayed.TIMESTAMP_HEADER: timestamp}, "/events")

    def hear(self, text="hi", **fields):
        """A mention in the usual channel, accepted but not yet answered."""
        usual = {"type": "message", "id": snowflake(), "reason": "mention", "user": OWNER, "name": "Ana"}
        event = usual | {"server": SERVER, "channel": CHANNEL, "text": text} | fields
        assert self.relay(event).status_code == 200
        return event

    def mention(self, text="hi", **fields):
        """The messages that a mention brings."""
        before = len(self.discord.messages)
        self.hear(text, **fields)
        self.settle()
        return self.discord.messages[before:]

    def watch_metrics(self):
        """A function that gives a metric's values, of those sent from now on."""
        sent = []
        self.services.measure = lambda metric, value: sent.append((metric, value))
        return lambda metric: [value for each, value in sent if each is metric]

    def close(self):
        self.queue.close()
        self.rest.close()
        self.services.store.close()
