"""A real `dinah serve`, and people who wait for its answers."""

import json
import os
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks import talk
from benchmarks.hosted import Hosted
from tests.fakes.discord import FakeDiscord
from tests.fakes.models import failure
from tests.support.processes import DINAH, eventually

MODEL_SECONDS = 3


class SlowHosted(Hosted):
    def __init__(self) -> None:
        super().__init__()
        self.seconds: float = MODEL_SECONDS
        """What each call of the chat model takes."""
        self.taken_at_once: int | None = None
        """Any more get a 429."""
        self.running = self.refused = 0
        self._counting, self._closed = threading.Lock(), threading.Event()

    def handle(self, request: Any) -> Any:
        if request.path.endswith("/chat/completions"):
            with self._counting:
                if self.running == self.taken_at_once:
                    self.refused += 1
                    return failure(429, "rate_limit_exceeded")
                self.running += 1
            self._closed.wait(self.seconds)
            with self._counting:
                self.running -= 1
        return super().handle(request)

    def __exit__(self, *error: object) -> None:
        self._closed.set()
        super().__exit__(*error)


@dataclass(frozen=True)
class Waits:
    """In seconds, from the moment when all of them wrote."""

    acknowledged: list[float]
    answered: list[float]
    """To the first part of the reply."""
    failed: int
    """How many got something other than the model's words."""


@dataclass(frozen=True)
class Served:
    process: "subprocess.Popen[str]"
    url: str
    discord: FakeDiscord

    def post(self, body: bytes, headers: dict[str, str]) -> Any:
        with closing(HTTPConnection(urlsplit(self.url).netloc, timeout=60)) as connection:
            connection.request("POST", urlsplit(self.url).path, body, headers)
            return json.load(connection.getresponse())

    def command(self, name: str, user: str, text: str) -> Any:
        """In the person's own DM. It is not sent yet."""
        interaction = self.discord.command(name, message=text, by=user, server=None)
        interaction.payload["channel_id"] = interaction.payload["channel"]["id"] = user
        interaction.acknowledged = True
        return interaction

    def send(self, interaction: Any) -> float:
        """When it was acknowledged."""
        body = json.dumps(interaction.payload).encode()
        if (answer := self.post(body, self.discord.signed(body))) != {"type": 5}:
            raise RuntimeError(f"not acknowledged: {answer}")
        return time.monotonic()

    def chat(self, people: Sequence[str], hosted: Hosted) -> Waits:
        chats = [self.command("chat", user, text) for user, text in zip(people, talk.messages(), strict=False)]
        with ThreadPoolExecutor(len(chats)) as pool:
            started = time.monotonic()
            acknowledged = list(pool.map(self.send, chats))
        eventually(lambda: all(each.messages for each in chats), 300)
        written = " ".join(" ".join(hosted.written).split())
        return Waits(
            [each - started for each in acknowledged],
            [each.messages[0].at - started for each in chats],
            sum(" ".join(each.spoken[0].split()[:4]) not in written for each in chats),
        )


def people(count: int) -> list[str]:
    return [str(10**17 + number) for number in range(count)]


@contextmanager
def serving(folder: Path, discord: FakeDiscord, settings: Mapping[str, str]) -> Iterator[Served]:
    environment = os.environ | {"DINAH_HOME": str(folder)} | discord.settings | dict(settings)
    command = [DINAH, "serve", "--port", "0", "--no-gateway"]
    with (
        (folder / "serve.log").open("a") as log,
        subprocess.Popen(command, env=environment, cwd=folder, stdout=subprocess.PIPE, stderr=log, text=True) as server,
    ):
        try:
            yield Served(server, server.stdout.readline().split()[-1] if server.stdout else "", discord)
        finally:
            server.kill()
