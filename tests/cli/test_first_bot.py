"""What `make serve` runs: `dinah init`, then `dinah serve` as a whole bot with no public address."""

import os
import subprocess
from pathlib import Path

import pytest
from dotenv import dotenv_values

from tests.fakes.discord import TOKEN
from tests.fakes.gateway import FakeGateway
from tests.fakes.models import KEY
from tests.fakes.vjudge import FakeVjudge
from tests.support.processes import DINAH, eventually, run_dinah

pytestmark = pytest.mark.slow


@pytest.fixture
def discord():
    with FakeGateway() as fake:
        yield fake
    assert fake.violations == []


def init(discord, *answers):
    return run_dinah(
        "init", settings={"DINAH_DISCORD_API": discord.url}, stdin="".join(f"{each}\n" for each in answers).encode()
    )


@pytest.mark.needs("club")
def test_init_asks_again_after_a_wrong_answer_and_never_after_a_right_one(discord):
    Path(".env").write_text("# mine\r\nDISCORD_TOKEN=\r\n", encoding="utf-16")
    result = init(discord, "wrong", TOKEN, "nobody", "", "not a group!", "", "", "", "")

    assert all(
        cause in result.stderr for cause in ("rejected DISCORD_TOKEN", "no persona called", "DINAH_VJUDGE_GROUP")
    )
    saved = dotenv_values(".env")
    assert (saved["DISCORD_TOKEN"], saved["DINAH_PERSONA"], saved["DINAH_VJUDGE_IGNORE_ROBOTS"]) == (
        TOKEN,
        "alisa",
        "false",
    )
    assert Path(".env").read_text().startswith("# mine\n")
    assert Path(".env").stat().st_mode & 0o777 == 0o600
    assert init(discord).stdout == ""


def test_with_nobody_to_ask_init_names_what_is_missing(discord):
    result = init(discord)
    assert result.returncode == 1
    assert "DISCORD_TOKEN is missing" in result.stderr


@pytest.mark.needs("club")
def test_from_the_answers_to_alisas_first_reply(discord, models):
    with FakeVjudge() as vjudge:
        vjudge.add_group("club", {"ana": 3})
        init(discord, TOKEN, "", "club", "y", KEY, models.url, "big")
        environment = os.environ | {"DINAH_DISCORD_API": discord.url, "DINAH_VJUDGE_URL": vjudge.url}
        with subprocess.Popen(
            [DINAH, "serve", "--port", "0"], env=environment, stdout=subprocess.PIPE, text=True
        ) as bot:
            try:
                discord.wait_until_connected()
                discord.say("nothing to do with her")
                discord.say("OBLITERATOR, oi")
                discord.wait_for(lambda: [message.text for message in discord.messages] == [models.default])

                def leaderboard():
                    command = discord.send_interaction(discord.command("leaderboard"))
                    discord.wait_for(lambda: command.messages)
                    return command.texts[0]

                eventually(lambda: "`ana`: 3 solved" in leaderboard())
            finally:
                bot.terminate()
            assert "oauth2/authorize" in bot.stdout.read()

    assert bot.returncode == 0
    assert "leaderboard" in {command["name"] for command in discord.commands}
    assert "nothing to do with her" not in models.last_prompt


def test_serve_warns_about_the_embedded_model_and_stops_on_a_rejected_token(discord):
    known = {"DISCORD_PUBLIC_KEY": discord.public_key, "DINAH_OWNERS": "1", "DISCORD_TOKEN": "wrong"}
    result = run_dinah("serve", "--port", "0", settings=discord.settings | known)
    assert "too small" in result.stderr
    assert result.returncode == 1
    assert "DISCORD_TOKEN" in result.stderr.splitlines()[-1]
