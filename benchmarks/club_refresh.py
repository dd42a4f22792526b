"""Times a club's refresh against fakes of both sites, which share this process: python -m benchmarks.club_refresh"""

import math
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.measuring import print_target
from dinah.core.clock import Clock, Deadline
from dinah.core.feature import FeatureContext
from dinah.core.messages import Messages
from dinah.core.prompt_folders import PromptFolders
from dinah.core.settings import Settings
from dinah.core.store import DEPLOYMENT
from dinah.features.club.codeforces.lookups import Lookups
from dinah.features.club.codeforces.pace import GAP_SECONDS
from dinah.features.club.enrolment import Enrolment
from dinah.features.club.http_client import CONNECTIONS
from dinah.features.club.refresh import leaderboard_json, refresh_all
from dinah.jobs.local_queue import LocalQueue
from dinah.jobs.scheduler import Scheduler
from dinah.storage.sqlite import SqliteStore
from tests.fakes.clock import SkippingClock
from tests.fakes.codeforces import FakeCodeforces
from tests.fakes.vjudge import FakeVjudge

LATENCY = 0.05
TARGET_RATIO = 1.2
ACTIVE_SHARE = 0.05
_JUDGES = ("CodeForces", "AtCoder", "UVA", "CSES", "SPOJ")
_PROBLEMS = [f"{judge}-{number}{letter}" for judge in _JUDGES for number in range(1, 1001) for letter in "ABCDEF"]


@contextmanager
def _deployment(clock: Clock, values: dict[str, str]) -> Iterator[FeatureContext]:
    folders = PromptFolders()
    with tempfile.TemporaryDirectory() as home, closing(SqliteStore(Path(home, "dinah.db"), clock)) as store:
        yield FeatureContext(
            settings=Settings.parse(values),
            store=store,
            clock=clock,
            folders=folders,
            messages=Messages(folders),
            scheduler=Scheduler(store, clock, LocalQueue(None, clock), None, "none"),
        )


@contextmanager
def _club(members: int, solves: int) -> Iterator[tuple[FakeVjudge, FeatureContext]]:
    chance = random.Random(1)
    with FakeVjudge(latency=LATENCY) as vjudge:
        vjudge.add_group("club", {f"member_{number}": chance.sample(_PROBLEMS, solves) for number in range(members)})
        with _deployment(Clock(), {"DINAH_VJUDGE_URL": vjudge.url, "DINAH_VJUDGE_GROUP": "club"}) as context:
            yield vjudge, context


def _timed_refresh(vjudge: FakeVjudge, context: FeatureContext) -> float:
    vjudge.forget_traffic()
    started = time.perf_counter()
    [report] = refresh_all(context, Deadline.after(900, context.clock))
    seconds = time.perf_counter() - started
    stored = {member["handle"]: member["solved"] for member in leaderboard_json(context)["members"]}
    if stored != {handle: len(account.solved) for handle, account in vjudge.accounts.items()}:
        raise SystemExit(f"The refresh stored wrong counts. {report.text}")
    return seconds


def _measure(members: int, solves: int) -> float:
    """How many times the minimum a first refresh takes."""
    # The group page, and then two pages a member, eight at a time. robots.txt is counted against us.
    minimum = (1 + math.ceil(2 * members / CONNECTIONS)) * LATENCY
    print(f"{members:,} members with {solves:,} solves each, {LATENCY * 1000:.0f} ms of latency, SQLite")
    with _club(members, solves) as (vjudge, context):
        seconds = _timed_refresh(vjudge, context)
        print(
            f"  first refresh: {seconds:.2f} s, {len(vjudge.requests):,} requests on {vjudge.connections} connections"
        )
        ratio = seconds / minimum
        print(f"  that is {ratio:.2f} times the minimum of {minimum:.2f} s")
        for handle in list(vjudge.accounts)[: round(members * ACTIVE_SHARE)]:
            vjudge.solve(handle, "Kattis-hello")
        seconds = _timed_refresh(vjudge, context)
        print(f"  second refresh, {ACTIVE_SHARE:.0%} active: {seconds:.2f} s, {len(vjudge.requests):,} requests")
    return ratio


def _measure_codeforces(members: int, solves: int) -> None:
    """The waits between requests are counted, and not sat out."""
    chance, clock = random.Random(1), SkippingClock()
    print(f"{members:,} Codeforces members with {solves:,} solves each, of 10,800 problems, SQLite")
    with FakeCodeforces(clock, contests=1800) as codeforces, _deployment(clock, codeforces.settings) as context:
        problems = list(codeforces.problems)
        handles = [codeforces.add(f"member_{n}", chance.sample(problems, solves)).handle for n in range(members)]
        Enrolment(context, Lookups(context), context.messages.under("club")).add(None, DEPLOYMENT, handles)
        for name in ("first refresh", f"second refresh, {ACTIVE_SHARE:.0%} active"):
            codeforces.forget_traffic()
            started = clock.monotonic()
            refresh_all(context, Deadline.after(3600, clock))
            seconds, requests = clock.monotonic() - started, len(codeforces.requests)
            stored = {member["handle"]: member["solved"] for member in leaderboard_json(context)["members"]}
            if stored != {handle: len(account.submissions) for handle, account in codeforces.accounts.items()}:
                raise SystemExit("The refresh stored wrong counts.")
            print(f"  {name}: {requests} requests, {codeforces.submissions_sent:,} submissions, {seconds:.0f} s")
            print(f"  that is {seconds / (requests * GAP_SECONDS):.2f} times what the rate allows")
            clock.skip(3600)
            for handle in chance.sample(handles, round(members * ACTIVE_SHARE)):
                codeforces.submit(handle, "100001A")
        print(f"  requests that came too soon: {codeforces.too_soon}")


def main() -> None:
    _measure_codeforces(200, 500)
    ratio = _measure(200, 100)
    print_target(f"200 members, at most {TARGET_RATIO} x the minimum", f"{ratio:.2f} x", met=ratio <= TARGET_RATIO)
    _measure(1000, 3000)


if __name__ == "__main__":
    main()
