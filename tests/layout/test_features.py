"""A feature is whole in its folder, and named in one list."""

import os
import re
import subprocess

import pytest

from dinah.features import NAMES
from tests.support.processes import PLAIN, ROOT

PACKAGE = ROOT / "layers/core/dinah"
REQUIRED = {"chat", "preferences", "memory", "channel_memory", "persona", "status", "access"}
OPTIONAL = [name for name in NAMES if name not in REQUIRED]

_USE_THE_REST = """
from dinah import Companion, Turn
from dinah.cli.main import app
from dinah.operating import checks

for persona in ("agatha", "alisa", "scholar"):
    with Companion(persona) as companion:
        assert companion.reply(Turn(text="hi")).messages, persona
app(["discord", "register"], standalone_mode=False)
"""


def test_the_list_names_every_folder():
    assert sorted(NAMES) == sorted(each.parent.name for each in PACKAGE.glob("features/*/__init__.py"))


def test_no_two_features_take_the_same_name(bot):
    engine, features = bot.engine, bot.engine.features.values()
    for names in (
        [command.name.lower() for command in engine.catalogue.commands],
        [kind for feature in features for kind in feature.jobs()],
        [kind for feature in features for kind in feature.renderers()],
    ):
        assert len(names) == len(set(names))


def test_a_skill_that_is_loaded_only_if_named_has_no_other_part_in_a_turn(bot):
    for feature in (
        bot.engine.features[name] for name, spec in bot.engine.catalogue.specs.items() if spec.only_if_named
    ):
        toolset = feature.toolset()
        assert not any([feature.hooks(), toolset.for_every_persona, toolset.reaches_outside("alisa")])


def test_every_declared_job_has_a_handler(bot):
    declared = {each.kind for spec in bot.engine.catalogue.specs.values() for each in spec.jobs}
    assert declared <= bot.engine.job_handlers().keys()


@pytest.mark.parametrize("folder", ["core", "turn", "jobs", "transports"])
def test_the_engine_names_no_feature(folder):
    named = re.compile(r"(?<![a-z])(club|vjudge|maths|campus|sigaa|culture|check.ins?)(?![a-z])", re.IGNORECASE)
    found = {path.name: named.findall(path.read_text()) for path in (PACKAGE / folder).rglob("*.py")}
    assert {name: words for name, words in found.items() if words} == {}


@pytest.mark.slow
@pytest.mark.parametrize("names", [OPTIONAL[::2], OPTIONAL[1::2]], ids=" ".join)
def test_the_rest_works_without_optional_features(package, discord, models, bot, names):
    for name in names:
        package.remove_feature(name)
    environment = os.environ | package.environment | discord.settings | models.settings
    environment["DINAH_PERSONAS"] = "agatha,alisa,scholar"

    done = subprocess.run([PLAIN / "python", "-c", _USE_THE_REST], env=environment, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    gone = {command.name for name in names for command in bot.engine.catalogue.specs[name].commands}
    assert {each["name"] for each in discord.commands} == {each.name for each in bot.engine.menu.all()} - gone
