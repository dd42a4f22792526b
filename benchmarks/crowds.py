"""How long people wait when 200 write at once, in `dinah serve` and on AWS.

docs/reference/measurements.md says what is measured and what is worked out.
"""

import heapq
import os
import statistics
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from random import Random

from benchmarks import talk
from benchmarks.costs import COLD_SECONDS
from benchmarks.measuring import print_table, print_target
from benchmarks.metered_stack import metered_stack
from benchmarks.past import (
    BETWEEN_EXCHANGES,
    Past,
    embedded_word_vectors,
    embedding_in_bulk,
    kept_settings,
    scratch_store,
)
from benchmarks.served import MODEL_SECONDS, SlowHosted, Waits, people, serving
from dinah.core.clock import Clock
from dinah.core.settings import Settings
from dinah.jobs.local_queue import LocalQueue
from dinah.jobs.responder import TOO_OLD_SECONDS
from dinah.memory.audience import Audience
from dinah.operating.quotas import usual_background, usual_workers
from dinah.runtime.discord_bot import DiscordBot
from tests.fakes.discord import FakeDiscord
from tests.support.isolation import isolate_environment

CROWD, ALONE, PAST_MESSAGES = 200, 3, 40
MOST_TIMES, ACKNOWLEDGED_WITHIN = 4, 3
TAKEN_AT_ONCE = 40
QUOTAS = (10, 1000)
_FIRST_PLACES, _PLACES_A_SECOND = 5, 5  # how a queue's trigger scales, by AWS's documentation
_PEOPLE = people(ALONE + CROWD)


def _give_pasts(folder: Path, hosted: SlowHosted) -> None:
    settings = Settings.parse(kept_settings() | hosted.settings | {"DINAH_HOME": str(folder)})
    start = datetime.now(UTC) - PAST_MESSAGES * BETWEEN_EXCHANGES
    with closing(scratch_store(folder / "dinah.db")) as store:
        engine = DiscordBot(settings, store, Clock(), Random(0), LocalQueue(None, Clock()), None)
        with embedding_in_bulk(settings.local_embedding_model, embedded_word_vectors(settings)):
            for user in _PEOPLE:
                Past(engine, Audience.dm("agatha", user), user, start).lengthen(PAST_MESSAGES)


def on_laptop(*, with_pasts: bool = False, taken_at_once: int | None = None) -> tuple[float, Waits]:
    """One person's wait, and the crowd's."""
    with tempfile.TemporaryDirectory() as scratch, FakeDiscord() as discord, SlowHosted() as hosted:
        hosted.taken_at_once = taken_at_once
        if with_pasts:
            _give_pasts(Path(scratch), hosted)
        with serving(Path(scratch), discord, hosted.settings | {"DINAH_OWNERS": ",".join(_PEOPLE)}) as served:
            alone = statistics.median(served.chat([user], hosted).answered[0] for user in _PEOPLE[:ALONE])
            if with_pasts and len(hosted.chats[0]["messages"]) < PAST_MESSAGES / 2:
                raise RuntimeError("The server did not find the pasts.")
            crowd = served.chat(_PEOPLE[ALONE:], hosted)
        if taken_at_once and not hosted.refused:
            raise RuntimeError("The provider refused nothing.")
        return alone, crowd


def seconds_of_a_turn_on_lambda() -> float:
    with tempfile.TemporaryDirectory() as scratch, metered_stack(Path(scratch)) as stack:
        seconds = []
        for text in islice(talk.messages(), 7):
            stack.discord.deliver(
                stack.discord.command("chat", server=None, message=text),
                lambda body, headers: stack.post("/interactions", body, headers),
            )
            stack.used.clear()
            stack.run_a_job(os.environ["DINAH_QUEUE_URL"])
            seconds.append(dict(stack.used)["seconds"])
            stack.settle()
            stack.clock.skip(10)  # inside the rate limit
        return statistics.median(seconds)


def wait_on_aws(person: int, places: int, turn_seconds: float) -> float:
    """One worker is warm. Each other starts cold, when the trigger has grown to it."""
    opened = (max(place + 1 - _FIRST_PLACES, 0) / _PLACES_A_SECOND for place in range(1, places))
    free = [(0.0, 0.0), *((at, COLD_SECONDS["Worker"]) for at in opened)]
    answered = []
    for _ in range(CROWD):
        at, start_up = heapq.heappop(free)
        answered.append(at + start_up + turn_seconds)
        heapq.heappush(free, (answered[-1], 0.0))
    return sorted(answered)[person - 1]


def report_laptop() -> None:
    judged = {"New people": on_laptop(), f"People with {PAST_MESSAGES} past messages": on_laptop(with_pasts=True)}
    refusing = {f"New people, and a 429 past {TAKEN_AT_ONCE} calls at once": on_laptop(taken_at_once=TAKEN_AT_ONCE)}
    rows = (
        [
            name,
            *(
                f"{each:.1f}"
                for each in (alone, statistics.median(crowd.answered), max(crowd.answered), max(crowd.acknowledged))
            ),
        ]
        for name, (alone, crowd) in (judged | refusing).items()
    )
    print_table(
        f"Seconds to the first part in `dinah serve`, with a {MODEL_SECONDS} s model",
        ["", "One person", f"Median of {CROWD}", "The last", "The last acknowledgement"],
        rows,
    )
    for name, (alone, crowd) in judged.items():
        times = statistics.median(crowd.answered) / alone
        print_target(f"{name}, at most {MOST_TIMES} times one person's wait", f"{times:.1f} x", met=times <= MOST_TIMES)
    slowest = max(max(crowd.acknowledged) for _, crowd in (judged | refusing).values())
    print_target(
        f"all acknowledged within {ACKNOWLEDGED_WITHIN} s", f"{slowest:.2f} s", met=slowest < ACKNOWLEDGED_WITHIN
    )
    failed = sum(crowd.failed for _, crowd in (judged | refusing).values())
    print_target("no turn fails, with 429s or without", f"{failed} failed", met=not failed)


def report_aws() -> None:
    turn = seconds_of_a_turn_on_lambda()
    places = {
        quota: usual_workers(quota, usual_background(quota, on_postgres=False), on_postgres=False) for quota in QUOTAS
    }
    waits = {quota: wait_on_aws(100, places[quota], turn) for quota in QUOTAS}
    print_table(
        f"On AWS, worked out from a turn's {turn:.1f} s",
        ["The account's quota", "MaxConcurrency, as setup sizes it", "The 100th person's wait, s"],
        ([quota, places[quota], f"{waits[quota]:.0f}"] for quota in QUOTAS),
    )
    for quota, wait in waits.items():
        target = f"at a quota of {quota}, the 100th person is answered within the {TOO_OLD_SECONDS} s that a job lasts"
        print_target(target, f"{wait:.0f} s", met=wait < TOO_OLD_SECONDS)


def main() -> None:
    isolate_environment()
    report_laptop()
    report_aws()


if __name__ == "__main__":
    main()
