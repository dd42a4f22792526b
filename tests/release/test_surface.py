"""What programs and people may rely on. A line may be added to surface.txt, and none may ever go."""

import dataclasses
import inspect
from pathlib import Path

import typer

import dinah
from dinah.cli.main import app
from dinah.cli.stack_option import offer_stack_option
from dinah.core.settings import ModelOptions
from dinah.operating.names import FIELDS
from dinah.personas.persona import PersonaFile
from dinah.runtime import features
from tests.stack.test_template import RESOURCES, TEMPLATE

PINNED = Path(__file__).with_name("surface.txt")
SET_BY_THE_TEMPLATE = {"DINAH_MATHS_FUNCTION", "DINAH_SECRETS_PATH", "DINAH_RELEASE"}


def command_line(command, *names):
    for name, child in getattr(command, "commands", {}).items():
        yield f"command dinah {' '.join([*names, name])}"
        yield from command_line(child, *names, name)
    for parameter in command.params:
        yield f"command dinah {' '.join([*names, parameter.opts[0]])}" + " (required)" * parameter.required


def slash_commands(commands, *names):
    for command in commands:
        path = " ".join([*names, command.name])
        yield f"slash /{path}"
        yield from (f"slash /{path} {option.name}:" + " (required)" * option.required for option in command.options)
        yield from slash_commands(command.subcommands, path)


def surface():
    yield from (f"python dinah.{name}" for name in dinah.__all__)
    for shape in (dinah.Turn, dinah.Reply):
        yield from (f"python {shape.__name__}.{field.name}" for field in dataclasses.fields(shape))
    for owner in (dinah.Companion, dinah.Reply):
        for name, method in inspect.getmembers(owner, inspect.isfunction):
            if not name.startswith("_") or (owner, name) == (dinah.Companion, "__init__"):
                yield from (f"python {owner.__name__}.{name}({each})" for each in inspect.signature(method).parameters)
    aliases = set(FIELDS)
    yield from (f"setting {name}" for name in aliases - SET_BY_THE_TEMPLATE)
    yield from (f"model option {name}" for name in ModelOptions.model_fields)
    yield from (f"persona.toml {name}" for name in PersonaFile.model_fields)
    offer_stack_option(app)
    yield from command_line(typer.main.get_command(app))
    yield from slash_commands([each for each in features.catalogue().commands if not each.on_button])
    for name, parameter in TEMPLATE["Parameters"].items():
        yield f"parameter {name}" + " (required)" * ("Default" not in parameter)
    yield from (f"output {name}" for name in TEMPLATE["Outputs"])
    yield from (f"route {key}" for each in RESOURCES.values() if (key := each.get("Properties", {}).get("RouteKey")))


def test_the_public_surface_is_the_pinned_one():
    pinned, present = set(PINNED.read_text().splitlines()), set(surface())
    assert sorted(pinned - present) == [], "A released name is gone. Bring it back."
    assert sorted(present - pinned) == [], f"These must then work for ever. If so, add them to {PINNED.name}."
