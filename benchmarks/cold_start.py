"""Cold starts, from a new process: the webhook's to its acknowledgement, and the worker's to the end of a first job.

Every variant runs on Lambda's Python from the precompiled layers that `sam build` makes, and they take turns.
"""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.emulated import create_resources, create_table, http_api_event, sqs_event
from benchmarks.hosted import Hosted
from benchmarks.measuring import Span, print_table, print_target
from dinah.core.jobs import Job
from dinah.core.messages import Messages
from dinah.core.prompt_folders import PromptFolders
from dinah.runtime import features
from dinah.transports.discord.intake import Intake
from tests.fakes.discord import FakeDiscord, snowflake
from tests.support import emulator
from tests.support.isolation import isolate_environment
from tests.support.processes import ROOT

ROUNDS, WORKER_ROUNDS = 11, 15
TARGET = 0.9
BARE, OURS = "Bare PyNaCl and boto3", "Dinah's webhook"
VARIANTS = {
    BARE: ("from benchmarks.bare_handler import handle", "WorkerLayer"),
    OURS: ("from handler import handle", "WebhookLayer"),
    "One function that imports everything": (
        "import dinah.runtime.worker, dinah.turn.graph, dinah.llm.endpoint_chat; from handler import handle",
        "WorkerLayer",
    ),
}
LIBRARIES = "LangGraph, openai and boto3, with a client each and no turn"
TURN, PART = "Start and a first turn", "Start and a later part"
COMMANDS = {command: f"Start and /{command}" for command in ("timezone", "help", "memory show")}
WORKER_TARGETS = {TURN: 1.2, **dict.fromkeys(COMMANDS.values(), 0.5), PART: 0.5}
WARM = {"warm": True}
_SAID = "My dog stole a whole croissant"
PARTS = [f"This is part {word}, and it goes {'on and ' * 30}on." for word in ("one", "two", "three")]
_LIBRARIES_ALONE = (
    "import boto3, openai; from langgraph.graph import StateGraph; "
    "boto3.client('dynamodb'); openai.OpenAI(api_key='-').chat.completions"
)
_SERVE = """
import json, sys, time, types
print(json.dumps(["done", None, time.process_time()]), flush=True)
for event in sys.stdin:
    context = types.SimpleNamespace(get_remaining_time_in_millis=lambda: 120_000)
    print(json.dumps(["done", handle(json.loads(event), context), time.process_time()]), flush=True)
"""


def run(code: str, environment: dict[str, str], events: Sequence[object]) -> list[tuple[Span, Any]]:
    """The time from the start until the code was loaded and until each event was done, with the answers."""
    command = [str(ROOT / ".venv/emulator/bin/python"), "-S", "-P", "-c", code + _SERVE]
    started = time.perf_counter()
    with subprocess.Popen(
        command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        if process.stdin is None or process.stdout is None:
            raise RuntimeError("no pipes")
        process.stdin.writelines(f"{json.dumps(event)}\n" for event in events)
        process.stdin.close()
        done = (json.loads(line) for line in process.stdout if line.startswith('["done"'))
        return [(Span(time.perf_counter() - started, cpu), answer) for _, answer, cpu in done]


def _environment(built: Path, function: str, layer: str, settings: dict[str, str]) -> dict[str, str]:
    folders = [built / function, built / "CoreLayer/python", built / layer / "python", ROOT]
    return os.environ | settings | {"PYTHONPATH": os.pathsep.join(map(str, folders))}


def _request(discord: FakeDiscord) -> dict[str, Any]:
    body = json.dumps(discord.command("chat", message=_SAID).payload).encode()
    return http_api_event("/interactions", body, discord.signed(body))


def time_webhook(built: Path, discord: FakeDiscord, settings: dict[str, str]) -> None:
    times = defaultdict(list)
    for _ in range(ROUNDS):
        for name, (code, layer) in VARIANTS.items():
            environment = _environment(built, "WebhookFunction", layer, settings)
            _loaded, (span, answer) = run(code, environment, [_request(discord)])
            if json.loads(answer["body"]) != {"type": 5}:
                raise RuntimeError(f"not acknowledged: {answer}")
            times[name].append(span)
    medians = _report(f"The webhook's cold start, median of {ROUNDS}", times, BARE)
    ratio = medians[OURS] / medians[BARE]
    print_target(f"under {TARGET} x", f"{ratio:.2f} x", met=ratio < TARGET)


class NewWorkers:
    """Starts the built worker anew for each list of events, always on the same table."""

    def __init__(self, built: Path, discord: FakeDiscord, settings: dict[str, str]) -> None:
        own = {"DINAH_STORE": create_table(), "DINAH_RATE_LIMIT": "600"}
        self.environment = _environment(built, "WorkerFunction", "WorkerLayer", settings | own)
        self._discord, self._catalogue = discord, features.catalogue()
        self._queued: list[Job] = []

    def put(self, job: Job) -> None:
        self._queued.append(job)

    def ask(self, command: str, **options: str) -> tuple[Any, Job]:
        """The interaction, in a channel of its own, and the job that the webhook makes of it."""
        interaction = self._discord.command(command, channel=snowflake(), **options)
        Intake(self, self._catalogue, Messages(PromptFolders())).respond(interaction.payload, time.time())
        interaction.acknowledged = True
        return interaction, self._queued.pop()

    def start(self, *given: Job | dict[str, Any], code: str = "from handler import handle") -> list[tuple[Span, Any]]:
        return run(
            code, self.environment, [sqs_event(each.to_json()) if isinstance(each, Job) else each for each in given]
        )


def time_worker(workers: NewWorkers, hosted: Hosted) -> None:
    def start(*given: Job | dict[str, bool]) -> list[Span]:
        return [span for span, _ in workers.start(*given)]

    start(WARM)  # it puts the rules in force, as a deploy does
    times = defaultdict(list)
    for _ in range(WORKER_ROUNDS):
        (first, turn), (second, next_turn), (warmed, warmed_turn) = (workers.ask("chat", message=_SAID) for _ in "123")
        asked = {name: workers.ask(command) for command, name in COMMANDS.items()}
        hosted.say(*["\n\n".join(PARTS)] * 3)
        times[LIBRARIES].append(run(_LIBRARIES_ALONE, workers.environment, [])[0][0])
        _, first_done, second_done = start(turn, next_turn)
        times[TURN].append(first_done)
        for name, (_, job) in asked.items():
            times[name].append(start(job)[1])
        times[PART].append(start(Job.send_part(turn.event_id, turn.lane, 2))[1])
        _, warm, warmed_done = start(WARM, warmed_turn)
        times["A first turn alone, after warming"].append(_between(warm, warmed_done))
        times["A second turn alone"].append(_between(first_done, second_done))
        are_answered = all(interaction.messages for interaction, _ in asked.values())
        if not (first.spoken == PARTS[:2] and second.spoken == warmed.spoken == PARTS[:1] and are_answered):
            raise RuntimeError("A job was not done.")
    medians = _report(f"The worker's cold start, median of {WORKER_ROUNDS}", times, LIBRARIES)
    for name, most in WORKER_TARGETS.items():
        ratio = medians[name] / medians[LIBRARIES]
        print_target(f"{name.lower()}, at most {most} x the libraries' import", f"{ratio:.2f} x", met=ratio <= most)


def _between(earlier: Span, later: Span) -> Span:
    return Span(later.seconds - earlier.seconds, later.cpu - earlier.cpu)


def _report(title: str, times: dict[str, list[Span]], baseline: str) -> dict[str, float]:
    medians = {name: statistics.median(each.seconds for each in spans) for name, spans in times.items()}
    cpu = {name: statistics.median(each.cpu for each in spans) for name, spans in times.items()}

    def cells(name: str, seconds: dict[str, float]) -> list[str]:
        return [f"{seconds[name] * 1000:,.0f}", f"{seconds[name] / seconds[baseline]:.2f}"]

    rows = ([name, *cells(name, medians), *cells(name, cpu)] for name in times)
    print_table(title, ["", "ms", "Ratio", "Processor's ms", "Ratio"], rows)
    return medians


def main() -> None:
    isolate_environment()
    with (
        tempfile.TemporaryDirectory() as scratch,
        emulator.running_emulator(Path(scratch)),
        FakeDiscord() as discord,
        Hosted() as hosted,
    ):
        built, settings = emulator.build(Path(scratch)), create_resources(hosted, discord)
        time_webhook(built, discord, settings)
        time_worker(NewWorkers(built, discord, settings), hosted)
        if len(hosted.chats) != 3 * WORKER_ROUNDS:
            raise RuntimeError("Not every turn reached the model.")


if __name__ == "__main__":
    main()
