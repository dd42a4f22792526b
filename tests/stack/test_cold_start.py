"""What a new worker loads: the built handler in a process of its own, with the emulator's table."""

import subprocess

from benchmarks.cold_start import PARTS, WARM, NewWorkers
from benchmarks.emulated import create_resources, sqs_event
from dinah.core.jobs import Job
from tests.support.processes import ROOT

LIBRARIES = {"langgraph", "langchain_core", "openai"}
WATCHED = """
import sys, handler
from dinah.runtime import features

def handle(event, context):
    if event == {"features": True}:
        features.feature_classes()
    elif failed := (handler.handle(event, context) or {}).get("batchItemFailures"):
        return [each["itemIdentifier"] for each in failed]
    return list(sys.modules)
"""
EVERY_TYPE = """
import importlib, sys
from dinah.runtime.lazy_types import load_types_on_use

def homes():
    packages = map(importlib.import_module, ["openai.types", "openai.types.chat", "langsmith.types"])
    return {(each.__name__, name): repr(getattr(each, name)) for each in packages for name in each.__all__}

load_types_on_use()
import openai, langsmith.client
before = sum(".types." in name for name in sys.modules)
print(before, len(homes()), hasattr(openai.types, "NoSuchType"))
"""
DATACLASSES = """
import dataclasses, sys
from dinah.runtime.loading import compile_dataclass_methods_on_use

compiled = []
sys.addaudithook(lambda event, _: event == "compile" and compiled.append(event))
compile_dataclass_methods_on_use()

@dataclasses.dataclass(frozen=True, order=True)
class Point:
    "With its own words."
    x: int

one, two = Point(1), Point(2)
print(len(compiled), one, one == Point(1), one == two, one < two, len({one, Point(1)}))
try:
    Point(1).x = 2
except dataclasses.FrozenInstanceError:
    print("frozen")
"""


def test_a_warmed_worker_is_ready_for_a_turn_and_a_command_or_a_part_loads_no_library(aws, built, discord, models):
    workers = NewWorkers(built, discord, create_resources(models, discord))
    (chat, turn), asked = workers.ask("chat", message="My dog stole a croissant"), {}
    models.say("\n\n".join(PARTS))

    def loaded_after_each(*events):
        return [set(modules) for _, modules in workers.start(*events, code=WATCHED)[1:]]

    (warmed,) = loaded_after_each(WARM)
    assert (models.requests, discord.requests) == ([], [])  # warming costs nothing there
    (answered,) = loaded_after_each(turn)
    assert warmed >= LIBRARIES
    assert len(answered - warmed) < 30, answered - warmed
    assert not {f"dinah.features.{skill}.feature" for skill in ("club", "maths", "campus")} & answered

    for name in ("ping", "help", "timezone", "style", "memory show", "memory export", "persona list", "access list"):
        asked[name] = workers.ask(name)
    part = Job.send_part(turn.event_id, turn.lane, 2)
    last_part = sqs_event(Job.send_part(turn.event_id, turn.lane, 3).to_json())["Records"][0] | {"messageId": "2"}
    stuck = {"Records": [*sqs_event("no job")["Records"], last_part]}
    commands = [job for _, job in asked.values()]
    sent, failed, *after, with_features = loaded_after_each(part, stuck, *commands, {"features": True})
    without_memory, commanded = after[list(asked).index("style")], after[-1]

    assert failed == {"1", "2"}  # nothing overtakes a job that failed
    assert chat.spoken == PARTS[:2]
    assert [name for name, (interaction, _) in asked.items() if not interaction.messages] == []
    assert [name for name in sent if name.startswith("dinah.features.") and name.endswith(".feature")] == []
    assert not {"yaml", "boto3", "dinah.turn.services"} & sent
    assert not {"dinah.memory.memory", "dinah.llm.caller", "dinah.media.reader"} & without_memory
    assert not LIBRARIES & (commanded | with_features)


def test_the_sdks_load_few_of_their_types_and_any_that_is_asked_for(built):
    loaded, offered, has_any_name = printed_on_lambdas_python(built, EVERY_TYPE)
    assert (int(loaded) < 100 < int(offered), has_any_name) == (True, "False")


def test_a_dataclass_compiles_one_method_at_first_and_works_as_ever(built):
    assert printed_on_lambdas_python(built, DATACLASSES) == ["1", "Point(x=1)", "True", "False", "True", "1", "frozen"]


def printed_on_lambdas_python(built, code):
    folders = ":".join(str(built / layer / "python") for layer in ("CoreLayer", "WorkerLayer"))
    command = [ROOT / ".venv/emulator/bin/python", "-Sc", code]
    result = subprocess.run(command, env={"PYTHONPATH": folders}, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()
