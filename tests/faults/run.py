"""The fault run: several workers on one store, behind one queue."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, redirect_stdout, suppress
from datetime import timedelta
from io import StringIO
from pkgutil import resolve_name
from random import Random
from types import SimpleNamespace

from dinah.core.clock import Deadline
from dinah.core.errors import DinahError
from dinah.core.jobs import Job, JobKind, retry_delay
from dinah.core.settings import Settings
from dinah.personas.selector import Place
from dinah.runtime.discord_bot import DiscordBot
from dinah.storage.dynamodb import DynamoDbStore
from dinah.storage.factory import open_store
from dinah.storage.sqlite import SqliteStore
from tests.fakes.clock import SkippingClock
from tests.fakes.codeforces import FakeCodeforces
from tests.faults.chaos import Chaos, Crash
from tests.faults.counting import count
from tests.faults.ledger import Ledger
from tests.faults.model import MarkingModels
from tests.faults.plan import Channel, make_plan
from tests.faults.process import RELEASE, Host, Process, let_answers_be_lost
from tests.faults.report import Outcome
from tests.faults.restarts import cheap_restarts
from tests.faults.screen import TimedDiscord
from tests.faults.traffic import Arrivals
from tests.faults.world import HOURS, START, ProcessClock, Queued, World
from tests.support.bot import incoming
from tests.support.mcp_server import McpServer

FEATURES = ("think", "redo", "check_ins", "reminders", "club", "maths", "mcp", "culture")
WORKERS = 6
_JOB_SECONDS = 95
_STOCK_HOUR = 23.5  # before anything that is kept for a day has expired
_PERSONAS = {"friend": 'kind = "companion"', "helper": 'kind = "assistant"\nskills = ["club", "maths"]'}


def run(folder, store_address, *, seed, turns, channels, is_calm=False, progress=lambda _events: None):
    """A calm run has no faults but the events' own mishaps."""
    world, plan = World(), make_plan(seed, turns, channels)
    chaos, ledger, people = Chaos(seed, world, is_calm=is_calm), Ledger(world), plan.people
    with (
        TimedDiscord(world, chaos) as discord,
        MarkingModels(world, chaos, plan.events) as models,
        FakeCodeforces(ProcessClock(world), contests=2, gap=0) as codeforces,
        McpServer(answers_in_json=True) as outside,
        cheap_restarts(),
    ):
        values = discord.settings | models.settings | codeforces.settings
        values |= outside.settings(tools=["book_room"], read_only=[], personas=["helper"])
        values |= {"DINAH_HOME": str(folder), "DINAH_STORE": store_address, "DINAH_OWNERS": ",".join(people)}
        values |= {"DINAH_PROMPTS": str(_tiny_personas(folder)), "DINAH_PERSONA": "friend", "DINAH_RATE_LIMIT": "600"}
        values |= {"DINAH_SPEECH_MODEL": "ears"}
        discord.dm_channels = {user: Channel.dm(user).id for user in people}
        discord.without_the_bot = {place.id for place in plan.channels if not place.has_the_bot}
        settings = Settings.parse(values)
        with closing(_open_store(settings, world)) as store:
            contests = _set_up(settings, store, world, plan, codeforces, turns)
            engine = DiscordBot(settings, store, ProcessClock(world), Random(seed), world, world)
            arrivals = Arrivals(world, chaos, discord, plan.events)
            for event in plan.events:
                arrivals.schedule(event)
            for event in plan.events[::500]:
                world.later(event.at, lambda _process, event=event: progress(event.number))
            rounds = [Job(JobKind.HOURLY, f"round-{hour}", JobKind.HOURLY, {}) for hour in range(HOURS)]
            for hour, job in enumerate(rounds):
                world.put_later(job, hour * 3600)
            world.later(_STOCK_HOUR * 3600, lambda _process: ledger.take_stock(engine, people))

            def work(number):
                own = Settings.parse(values | {"OPENAI_API_KEY": f"sk-{number}"})
                with closing(_open_store(own, world)) as own_store:
                    _work(Host(own, own_store, world, chaos, ledger), models.processes, f"sk-{number}", seed + number)

            with ThreadPoolExecutor(WORKERS) as pool:
                list(pool.map(work, range(WORKERS)))
            booked = [call[1] for call in outside.calls]
            return count(Outcome(plan.events, contests, rounds, booked, world, chaos, ledger, discord, models, engine))


def _open_store(settings, world):
    store = open_store(settings, ProcessClock(world))
    if isinstance(store, SqliteStore):  # processes die here, and the machine does not
        store._file._connection.execute("PRAGMA synchronous = OFF")
    if isinstance(store, DynamoDbStore):
        let_answers_be_lost(store)
    return store


def _set_up(settings, store, world, plan, codeforces, turns):
    """The personas' channels, and a club whose contests are announced. Returns the contests' names."""
    clock, admin = SkippingClock(), plan.people[0]
    clock.set(START - timedelta(minutes=10))
    unqueued = SimpleNamespace(put=lambda _job: None)
    engine = DiscordBot(settings, store, clock, Random(0), unqueued, None, release=RELEASE)
    engine.start_features()
    for place in plan.channels:
        engine.selector.choose(Place("channel", place.id), engine.library.persona(place.persona), admin)
    codeforces.add("Zelda", ["1A", "2A"], ratings=[1500])
    hours = range(1, 2 + min(turns // 50, HOURS - 6))
    contests = [codeforces.add_round(f"Round {hour} of ours", hour * 3600 + 2000)["name"] for hour in hours]
    with redirect_stdout(StringIO()):
        resolve_name("dinah.features.club.cli.actions:add")(engine.context, ["Zelda"])
    resolve_name("dinah.features.club.refresh:refresh_all")(engine.context, Deadline.after(300, clock))
    where = {"server": plan.channels[0].server, "channel": plan.channels[0].id, "manages_server": True}
    engine.dispatcher.handlers["club remind"](incoming(user=admin, persona="helper", **where))
    return contests


def _work(host, processes, key, seed):
    dice = Random(seed)
    process = processes[key] = Process(host, dice.random())
    with closing(host.world.work()) as items:
        for item in items:
            with suppress(Crash):
                _handle(item, process) if isinstance(item, Queued) else item(process)
            if process.is_dead:
                process.close()
                process = processes[key] = Process(host, dice.random())
    process.close()


def _handle(queued, process):
    """As runtime/worker.py does. After a crash the job comes back when its visibility ends."""
    job, world = queued.job, process.world
    process.begin(job.event_id, job=job)
    try:
        process.worker.handle(job, queued.receipt, Deadline.after(_JOB_SECONDS, process.clock))
        process.passing(("queue", "job deleted", "before"))
    except Crash as crash:
        process.fail(crash)
    except Exception as error:
        process.fail(error)
        if not isinstance(error, DinahError):
            process.chaos.note(f"bug: {error!r}", process.event_id)
        world.postpone(queued, retry_delay(queued.receipt, error))
    else:
        world.finish(queued)
        process.passing(("queue", "job deleted", "after"))


def _tiny_personas(folder):
    for name, lines in _PERSONAS.items():
        home = folder / "prompts/personas" / name
        (home / "profile").mkdir(parents=True)
        (home / "persona.toml").write_text(f"name = {json.dumps(name.title())}\n{lines}\n")
        (home / "profile/who.md").write_text("You are brief.\n")
    return folder / "prompts"
