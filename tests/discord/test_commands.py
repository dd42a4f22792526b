import re

import pytest

from dinah.core.feature import Feature
from dinah.core.jobs import Priority
from tests.fakes.discord import STRANGER

MANAGE_SERVER = 32


def test_ping_reports_what_it_measured_and_is_open_to_all(bot, discord, clock):
    ping = bot.accept(discord.command("ping", by=STRANGER))
    clock.skip(7)
    bot.settle()
    assert len(re.findall(r"\d ms", ping.texts[0])) == 4
    assert int(re.search(r"queue: ([\d,]+)", ping.texts[0])[1].replace(",", "")) >= 7000
    assert discord.calls("GET", "/gateway")


def test_help_lists_admin_commands_to_admins_only(bot):
    for_all, for_admins = (bot.run("help", by=STRANGER, permissions=bits).texts[0] for bits in (1, MANAGE_SERVER))
    assert "/chat" in for_all
    assert "/access" not in for_all
    assert "/access" in for_admins


@pytest.mark.slow
def test_every_declared_command_has_a_handler(bot):
    leaves = [leaf for command in bot.engine.catalogue.commands for leaf in command.leaves()]
    for owner, spec in bot.engine.catalogue.specs.items():
        own = dict(leaf for command in spec.commands for leaf in command.leaves())
        feature = bot.engine.features.get(owner, Feature(bot.engine.context))
        assert feature.turn_handlers().keys() == {name for name, each in own.items() if each.takes_turn}
        assert feature.handlers().keys() == {
            name for name, each in own.items() if not (each.to_message or each.takes_turn)
        }
    for name in (name for name, command in leaves if not command.on_message):
        answer = bot.run(name).texts[0]
        assert "don't know that command" not in answer
        assert "Something went wrong" not in answer


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [("dance", {}, "/help"), ("chat", {"message": "  "}, "empty"), ("chat", {"message": "x" * 4001}, "4,000")],
)
def test_bad_input_is_named(bot, models, name, options, cause):
    assert cause in bot.run(name, **options).texts[0]
    assert models.requests == []


def test_a_command_does_not_share_the_channels_lane(bot, discord):
    bot.accept(discord.command("chat", message="hi"))
    ping = bot.accept(discord.command("ping"))
    running = bot.queue.claim(priorities=[Priority.TURN])
    assert bot.queue.claim([running.lane], [Priority.PROMPT]).id == ping.id


def test_story_shows_the_day_and_restarts(bot, clock, models):
    assert "first message" in bot.run("story").texts[0]
    bot.chat()
    clock.skip(86_400)
    bot.chat()
    assert "day 2 of 30" in bot.run("story").texts[0]
    bot.run("story", restart=True)
    bot.chat()
    assert "Today is day 1 " in models.last_prompt


def test_the_zone_is_the_persons_then_the_servers_then_the_setting(make_bot, models, clock):
    bot = make_bot(DINAH_TIMEZONE="UTC")
    clock.skip((86_400 - clock.now().timestamp() % 86_400) + 60)  # to just after midnight, UTC

    def hour():
        bot.chat()
        return re.search(r", (\d\d):\d\d,", models.last_turn)[1]

    assert hour() == "00"
    assert "Manage Server" in bot.run("timezone", zone="Tokyo", options={"server": True}).texts[0]
    bot.run("timezone", zone="Tokyo", options={"server": True}, permissions=MANAGE_SERVER)
    assert hour() == "09"
    assert "America/Sao_Paulo" in bot.run("timezone", zone="são paulo").texts[0]
    assert hour() == "21"
    assert "don't know that time zone" in bot.run("timezone", zone="../etc/passwd").texts[0]
    bot.run("timezone", zone="none")
    assert hour() == "09"


def test_style_pins_a_style_and_jealousy_is_opt_in(bot, models):
    def style_for(text):
        bot.chat(text)
        return next(
            name
            for name in ("jealous", "reserved", "caring", "playful")
            if bot.engine.library.style_text(name) in models.last_turn
        )

    fun = "I went out with my friends and we had so much fun!"
    assert style_for(fun) != "jealous"
    assert "jealousy: on" in bot.run("style", jealousy=True).texts[0]
    assert style_for(fun) == "jealous"
    bot.run("style", manner="reserved")
    assert style_for("nice weather") == "reserved"
    assert style_for("I feel so sad and alone, I can't stop crying") == "caring"


def test_a_path_from_discord_is_never_opened(bot, discord, tmp_path):
    chat = discord.command("chat", message="look", file=b"")
    (tmp_path / "private.png").write_bytes(b"")
    chat.payload["data"]["resolved"]["attachments"]["1"]["url"] = str(tmp_path / "private.png")
    bot.accept(chat)
    bot.settle()
    assert "Attach the file" in chat.texts[0]
