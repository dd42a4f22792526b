"""What programs and people may rely on: the names in surface.txt, each of which the manual shows.

The engine's names come first, and each feature's follow under `[its name]`. A pinned name may go only with its whole
feature. The engine's new names must be pinned, and a feature's may be.
"""

import dataclasses
import inspect
import re
from collections import defaultdict
from pathlib import Path

import dinah
from dinah.core.settings import ModelOptions
from dinah.features import NAMES
from dinah.personas.persona import PersonaFile
from dinah.runtime import features
from infra.manual import ENGINE, public_settings, shell_commands, template
from tests.docs.pages import MANUAL, read

PINNED = Path(__file__).with_name("surface.txt")
OUTPUTS = ("InteractionsUrl", "TableName")  # the others are for `dinah setup`


def slash_commands(commands, *names):
    for command in commands:
        path = " ".join([*names, command.name])
        yield f"slash /{path}"
        yield from (f"slash /{path} {option.name}:" + " (required)" * option.required for option in command.options)
        yield from slash_commands(command.subcommands, path)


def python_and_files():
    yield from (f"python dinah.{name}" for name in dinah.__all__)
    for shape in (dinah.Turn, dinah.Reply):
        yield from (f"python {shape.__name__}.{field.name}" for field in dataclasses.fields(shape))
    for owner in (dinah.Companion, dinah.Reply):
        for name, method in inspect.getmembers(owner, inspect.isfunction):
            if not name.startswith("_") or (owner, name) == (dinah.Companion, "__init__"):
                _self, *parameters = inspect.signature(method).parameters
                yield from (f"python {owner.__name__}.{name}({each})" for each in parameters or [""])
    yield from (f"model option {name}" for name in ModelOptions.model_fields)
    yield from (f"persona.toml {name}" for name in PersonaFile.model_fields)


def stack():
    document = template()
    for name, parameter in document["Parameters"].items():
        yield f"parameter {name}" + " (required)" * ("Default" not in parameter)
    yield from (f"output {name}" for name in document["Outputs"] if name in OUTPUTS)
    for resource in document["Resources"].values():
        if key := resource.get("Properties", {}).get("RouteKey"):
            yield f"route {key}"


def surface():
    """The names of the engine and of each listed feature."""
    names = defaultdict(set, {ENGINE: {*python_and_files(), *stack()}})
    for feature, _, field, _ in public_settings():
        names[feature].add(f"setting {field.alias}")
    for feature, name, command in shell_commands():
        names[feature].add(f"command {name}")
        names[feature] |= {f"command {name} {each.opts[0]}" + " (required)" * each.required for each in command.params}
    for feature, spec in features.catalogue().specs.items():
        names[feature] |= set(slash_commands([each for each in spec.commands if not each.on_button]))
    return names


def pinned():
    """Those of the engine and of the listed features."""
    names, feature = set(), ENGINE
    for line in filter(None, PINNED.read_text().splitlines()):
        if line.startswith("["):
            feature = line.strip("[]")
        elif feature in (ENGINE, *NAMES):
            names.add(line)
    return names


def as_the_manual_shows(name):
    """A pattern. An option has to stand in its own command's usage."""
    kind, _, rest = name.removesuffix(" (required)").replace("model option", "option").partition(" ")
    command, _, last = rest.rpartition(" ")
    if kind == "command" and command:
        return rf"`{command} [^`]*?(?<![\w-])({last}|{last.upper()})(?![\w-])"
    if kind == "slash":
        return rf"`{command} [^`]*?\b{last}" if last.endswith(":") else rf"`{rest}[ `]|\*\*{rest[1:]}\*\*"
    if kind == "python":
        member, _, parameter = rest.partition(".")[2].replace("__init__", "Companion").rstrip(")").partition("(")
        return rf"\b{member}\({parameter}\b" if parameter else rf"[`.]{member}[`(]"
    if kind == "persona.toml":
        return rf"(?m)^(\[+{rest}\]|{rest} = )"
    return rf"`{rest}`"


def test_no_pinned_name_is_gone():
    assert sorted(pinned().difference(*surface().values())) == [], "A released name is gone. Bring it back."


def test_the_engines_names_are_all_pinned():
    assert sorted(surface()[ENGINE] - pinned()) == [], (
        f"These must then work for ever. If so, add them to {PINNED.name}."
    )


def test_the_manual_shows_every_pinned_name():
    manual = "\n".join(map(read, MANUAL))
    assert sorted(name for name in pinned() if not re.search(as_the_manual_shows(name), manual)) == []
