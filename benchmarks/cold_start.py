"""Cold starts, from a new process: the webhook's to its acknowledgement, and the worker's to the end of a first turn.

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

import boto3

from benchmarks.emulated import create_resources, create_table, http_api_event, sqs_event
from benchmarks.hosted import Hosted
from benchmarks.measuring import print_table, print_target
from tests.fakes.discord import FakeDiscord
from tests.support import emulator
from tests.support.isolation import isolate_environment
from tests.support.processes import ROOT

ROUNDS, WORKER_ROUNDS = 11, 5
TARGET = 0.9
BARE, OURS = "Bare PyNaCl and boto3", "Dinah's webhook"
VARIANTS = {
    BARE: ("from benchmarks.bare_handler import handle", "WorkerLayer"),
    OURS: ("from handler import handle", "WebhookLayer"),
    "One function that imports everything": (
        "import dinah.runtime.worker, dinah.llm.endpoint_chat; from handler import handle",
        "WorkerLayer",
    ),
}
LIBRARIES = "LangGraph, openai and boto3, with a client each and no turn"
_LIBRARIES_ALONE = (
    "import boto3, openai; from langgraph.graph import StateGraph; "
    "boto3.client('dynamodb'); openai.OpenAI(api_key='-').chat.completions"
)
_SERVE = """
import json, sys, types
print('["done", null]', flush=True)
for event in sys.stdin:
    context = types.SimpleNamespace(get_remaining_time_in_millis=lambda: 120_000)
    print(json.dumps(["done", handle(json.loads(event), context)]), flush=True)
"""


def run(code: str, environment: dict[str, str], events: Sequence[object]) -> list[tuple[float, Any]]:
    """The seconds from the start until the code was loaded and until each event was done, with the answers."""
    command = [str(ROOT / ".venv/emulator/bin/python"), "-S", "-P", "-c", code + _SERVE]
    started = time.perf_counter()
    with subprocess.Popen(
        command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        if process.stdin is None or process.stdout is None:
            raise RuntimeError("no pipes")
        process.stdin.writelines(f"{json.dumps(event)}\n" for event in events)
        process.stdin.close()
        done = (line for line in process.stdout if line.startswith('["done"'))
        return [(time.perf_counter() - started, json.loads(line)[1]) for line in done]


def _environment(built: Path, function: str, layer: str, settings: dict[str, str]) -> dict[str, str]:
    folders = [built / function, built / "CoreLayer/python", built / layer / "python", ROOT]
    return os.environ | settings | {"PYTHONPATH": os.pathsep.join(map(str, folders))}


def _command(discord: FakeDiscord, channel: str = "1") -> tuple[Any, dict[str, Any]]:
    interaction = discord.command("chat", message="My dog stole a whole croissant", channel=channel)
    body = json.dumps(interaction.payload).encode()
    return interaction, http_api_event("/interactions", body, discord.signed(body))


def time_webhook(built: Path, discord: FakeDiscord, settings: dict[str, str]) -> None:
    times = defaultdict(list)
    for _ in range(ROUNDS):
        for name, (code, layer) in VARIANTS.items():
            environment = _environment(built, "WebhookFunction", layer, settings)
            _loaded, (seconds, answer) = run(code, environment, [_command(discord)[1]])
            if json.loads(answer["body"]) != {"type": 5}:
                raise RuntimeError(f"not acknowledged: {answer}")
            times[name].append(seconds)
    medians = _report(f"The webhook's cold start, median of {ROUNDS}", times, BARE)
    ratio = medians[OURS] / medians[BARE]
    print_target(f"under {TARGET} x", f"{ratio:.2f} x", met=ratio < TARGET)


def time_worker(built: Path, discord: FakeDiscord, settings: dict[str, str]) -> None:
    sqs, queue = boto3.client("sqs"), settings["DINAH_QUEUE_URL"]
    environment = _environment(built, "WorkerFunction", "WorkerLayer", settings | {"DINAH_STORE": create_table()})
    times = defaultdict(list)
    for number in range(WORKER_ROUNDS):
        sqs.purge_queue(QueueUrl=queue)
        interactions, events = zip(*(_command(discord, f"{number + 1}{turn}") for turn in range(2)), strict=True)
        run(VARIANTS[OURS][0], _environment(built, "WebhookFunction", "WebhookLayer", settings), events)
        jobs = [each["Body"] for each in sqs.receive_message(QueueUrl=queue, MaxNumberOfMessages=10)["Messages"]]
        for interaction in interactions:
            interaction.acknowledged = True
        turns = [sqs_event(job) for job in jobs if json.loads(job)["kind"] == "turn"]
        (loaded, _), (first, _), (second, _) = run("from handler import handle", environment, turns)
        if not all(each.messages for each in interactions):
            raise RuntimeError("A turn was not answered.")
        times[LIBRARIES].append(run(_LIBRARIES_ALONE, environment, [])[0][0])
        times["The worker, loaded"].append(loaded)
        times["The worker, with its first turn done"].append(first)
        times["Its second turn alone"].append(second - first)
    _report(f"The worker's cold start, median of {WORKER_ROUNDS}", times, LIBRARIES)


def _report(title: str, times: dict[str, list[float]], baseline: str) -> dict[str, float]:
    medians = {name: statistics.median(samples) for name, samples in times.items()}
    rows = ([name, f"{median * 1000:,.0f}", f"{median / medians[baseline]:.2f}"] for name, median in medians.items())
    print_table(title, ["", "ms", "Ratio"], rows)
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
        time_worker(built, discord, settings)
        if len(hosted.chats) != 2 * WORKER_ROUNDS:
            raise RuntimeError("Not every turn reached the model.")


if __name__ == "__main__":
    main()
