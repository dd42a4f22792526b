"""A `/chat` beside 1,000 due jobs in `dinah serve`, and how soon Ctrl-C stops the bot and the terminal."""

import os
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from benchmarks.measuring import print_table, print_target
from benchmarks.past import kept_settings, scratch_store
from benchmarks.served import MODEL_SECONDS, SlowHosted, Waits, people, serving
from dinah.core.clock import Clock, Deadline
from dinah.core.jobs import Job
from dinah.core.preferences import PREFERENCES
from dinah.core.settings import Settings
from dinah.core.store import Put
from dinah.features.check_ins.feature import PREFERENCE
from dinah.features.check_ins.spec import WRITE
from dinah.jobs.local_queue import LocalQueue
from dinah.memory import keys
from dinah.memory.audience import Audience
from dinah.memory.facts.fact import Fact, facts_document, holding
from dinah.runtime.discord_bot import DiscordBot
from tests.fakes.discord import OWNER, FakeDiscord
from tests.support.bot import incoming
from tests.support.isolation import isolate_environment
from tests.support.processes import DINAH, eventually

DUE, CHATS = 1000, 5
MOST_TIMES, STOPS_WITHIN = 1.5, 5
QUICK_MODEL_SECONDS = 0.3
_SUBSCRIBERS, _CHATTING = people(DUE), people(DUE + 2 * CHATS)[DUE:]


def _check_in(engine: DiscordBot, user: str) -> None:
    """Straight into the queue, which a round would fill only a slice at a time."""
    store, now, scope = engine.store, datetime.now(UTC), Audience.dm("agatha", user).scope
    PREFERENCES.document(user=user).merge(store, timezone="UTC")
    PREFERENCE.document(user=user).merge(store, quiet_from=(now.hour + 3) % 24, quiet_until=(now.hour + 4) % 24)
    keys.habits(user, "agatha", scope).merge(store, last_at=(now - timedelta(days=1)).isoformat())
    plan = Fact(kind="plan", subject="regatta", text="regatta soon", at=now - timedelta(days=1), scope=scope.key)
    store.write(Put(holding(facts_document(user, "agatha", scope).read(store), [plan])))
    engine.scheduler.soon(Job(WRITE, f"c{user}", f"{WRITE}-{user}", {"event_id": user, "user": user}))


def _reminder(engine: DiscordBot, user: str) -> None:
    reminder = incoming(
        user=user,
        at=engine.clock.now(),
        received_at=engine.clock.now().timestamp(),
        persona="agatha",
        command="remind set",
        options={"when": "in 1 minute", "what": "tea", "zone": "UTC"},
    )
    if error := engine.dispatcher.answer(reminder, Deadline.after(60, engine.clock)).reply.error:
        raise RuntimeError(error)


class _EarlierClock(Clock):
    """So that what is set for a minute later is due now."""

    def now(self) -> datetime:
        return super().now() - timedelta(minutes=2)


def _fill(folder: Path, settings: dict[str, str], add: Callable[[DiscordBot, str], None]) -> None:
    clock = _EarlierClock()
    with closing(scratch_store(folder / "dinah.db")) as store, closing(LocalQueue(folder / "queue.db", clock)) as queue:
        with queue._file.reading() as connection:
            connection.execute("PRAGMA synchronous = OFF")
        engine = DiscordBot(Settings.parse(kept_settings() | settings), store, clock, Random(0), queue, queue)
        for user in _SUBSCRIBERS:
            add(engine, user)


def _chat_beside(add: Callable[[DiscordBot, str], None] | None) -> dict[float, float]:
    """The median wait, by the model's seconds."""
    with tempfile.TemporaryDirectory() as scratch, FakeDiscord() as discord, SlowHosted() as hosted:
        folder, chatting, waits = Path(scratch), iter(_CHATTING), {}
        settings = hosted.settings | discord.settings | {"DINAH_OWNERS": ",".join([*_SUBSCRIBERS, *_CHATTING])}

        def done() -> int:
            return len({each.channel for each in discord.messages} - set(_CHATTING))

        if add:
            _fill(folder, settings | {"DINAH_HOME": scratch}, add)
        with serving(folder, discord, settings) as served:
            for seconds in (QUICK_MODEL_SECONDS, MODEL_SECONDS):
                hosted.seconds, chats = seconds, list[Waits]()
                while len(chats) < CHATS and done() < DUE:  # a quick machine gets through the reminders
                    chats.append(served.chat([next(chatting)], hosted))
                if not chats or (add and not done()):
                    raise RuntimeError(f"{done()} of the due jobs were done, so they did not run beside a /chat.")
                if any(each.failed for each in chats):
                    raise RuntimeError("A turn failed.")
                waits[seconds] = statistics.median(each.answered[0] for each in chats)
        return waits


@contextmanager
def _at_work(program: str, command: str, settings: dict[str, str]) -> Iterator["subprocess.Popen[str]"]:
    """It has just been given a message. The built-in model has answered one before, so that it is loaded."""
    text = "Tell me a long story about the sea. " * 20
    with tempfile.TemporaryDirectory() as scratch, FakeDiscord() as discord:
        is_embedded, settings = not settings, settings | {"DINAH_PERSONA": "alisa"}
        if program == "serve":
            with serving(Path(scratch), discord, settings) as served:
                if is_embedded:
                    served.send(first := served.command("chat", OWNER, "Hello"))
                    eventually(lambda: first.messages, 120)
                served.send(served.command(command, OWNER, text))
                yield served.process
            return
        environment, pipe = os.environ | settings | {"DINAH_HOME": scratch}, subprocess.PIPE
        with subprocess.Popen([DINAH, "chat"], env=environment, stdin=pipe, stdout=pipe, text=True) as chat:
            try:
                print("Hello\n" * is_embedded + f"/{command} {text}", file=chat.stdin, flush=True)
                next(line for line in chat.stdout or () if "the sea" in line)
                yield chat
            finally:
                chat.kill()


def _seconds_to_stop(program: str, command: str, *, embedded: bool) -> float:
    with SlowHosted() as hosted:
        hosted.seconds = 600
        with _at_work(program, command, {} if embedded else hosted.settings) as process:
            if embedded:
                time.sleep(0.5)  # about half way
            else:
                eventually(lambda: hosted.running, 60)
            started = time.monotonic()
            process.send_signal(signal.SIGINT)
            if status := process.wait(60):
                raise RuntimeError(f"`dinah {program}` ended with {status}.")
            return time.monotonic() - started


def report_chats() -> None:
    usual, beside = _chat_beside(None), {"check-ins": _chat_beside(_check_in), "reminders": _chat_beside(_reminder)}
    rows = {"Usually": usual} | {f"Beside {DUE:,} due {name}": waits for name, waits in beside.items()}
    print_table(
        f"Seconds to the first part of a /chat, median of up to {CHATS}",
        ["", *(f"With a {seconds} s model" for seconds in usual)],
        ([name, *(f"{wait:.2f}" for wait in waits.values())] for name, waits in rows.items()),
    )
    for name, waits in beside.items():
        times = max(waits[seconds] / usual[seconds] for seconds in usual)
        target = f"beside {DUE:,} {name}, at most {MOST_TIMES} times the usual"
        print_target(target, f"{times:.2f} x", met=times <= MOST_TIMES)


def report_stopping() -> None:
    doing = {
        "A hanging endpoint": ("chat", False),
        "A deep turn": ("think", False),
        "The built-in model": ("chat", True),
    }
    times = {
        name: [_seconds_to_stop(program, command, embedded=embedded) for program in ("serve", "chat")]
        for name, (command, embedded) in doing.items()
    }
    rows = ([name, *(f"{seconds:.1f}" for seconds in each)] for name, each in times.items())
    print_table("Seconds from Ctrl-C to the end", ["", "`dinah serve`", "`dinah chat`"], rows)
    slowest = max(map(max, times.values()))
    print_target(f"Ctrl-C stops within {STOPS_WITHIN} s", f"{slowest:.1f} s", met=slowest <= STOPS_WITHIN)


def main() -> None:
    isolate_environment()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would its children
    report_chats()
    report_stopping()


if __name__ == "__main__":
    main()
