"""The maths function as deployed: its own layer, a child process inside it, and the worker's way to it."""

import io
import json
from types import SimpleNamespace

import boto3
import pytest
from PIL import Image

from tests.fakes.discord import TOKEN, FakeDiscord
from tests.fakes.models import KEY, FakeModels
from tests.support.emulator import Stack

pytestmark = pytest.mark.needs("maths")


@pytest.fixture(scope="module")
def world(aws, built):
    with FakeDiscord() as discord, FakeModels("The hole at zero is only skin deep.") as models:
        parameters = {"DiscordPublicKey": discord.public_key, "DiscordApi": discord.url, "Persona": "alisa"}
        parameters |= {"Model": "big", "ModelBaseUrl": models.url, "VjudgeUrl": "http://127.0.0.1:9"}
        stack = Stack("maths", built, aws, parameters, {"DISCORD_TOKEN": TOKEN, "OPENAI_API_KEY": KEY})

        def run(name, /, **details):
            interaction = discord.deliver(discord.command(name, **details), stack.post)
            discord.wait_for(lambda: interaction.messages, 120)
            return interaction.messages[0]

        def invoke(formula, seconds):
            payload = json.dumps({"problem": {"operation": "factor", "formula": formula}, "seconds": seconds})
            answer = boto3.client("lambda").invoke(FunctionName=stack.ids["MathsFunction"], Payload=payload)
            return json.load(answer["Payload"])

        yield SimpleNamespace(stack=stack, run=run, invoke=invoke)
        assert discord.violations == []


def test_the_function_gives_up_at_its_cap_and_answers_the_next_request(world):
    assert world.invoke("2^1277 - 1", seconds=3)["refused"] == "maths.too_hard"
    assert world.invoke("x^2 - 1", seconds=13)["solution"]["values"] == {"value": "(x - 1)*(x + 1)"}


def test_a_command_is_worked_out_by_the_function(world):
    message = world.run("math", options={"operation": "integrate", "formula": "|sen x|", "from": "0", "to": "3π"})
    assert "**Result:** `6`" in message.text


def test_a_plot_asked_for_in_words_ends_as_a_png_on_alisas_message(world):
    message = world.run("chat", message="plot sin(x)/x")

    assert "`sin(x)/x`" in message.text
    assert "skin deep" in message.text
    picture = Image.open(io.BytesIO(message.files["plot.png"]))
    assert picture.format == "PNG"
    assert picture.height > 500  # the plot, and not the apology for one
    assert "sin(x)" not in world.stack.logs()
