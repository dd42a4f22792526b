"""A feature in one folder, with a command, a tool, a timed job, a setting and a personal record."""

import json
import os
import shutil
import subprocess

import pexpect
import pytest

from dinah.core.errors import SettingsError
from dinah.core.jobs import short_id
from dinah.core.turns import Turn
from dinah.transports.discord.registration import registration
from tests.fakes.discord import DM_CHANNEL, OWNER
from tests.fakes.models import tool_calls
from tests.support.bot import incoming
from tests.support.layout import SAMPLE_FEATURES
from tests.support.processes import PLAIN

DAY = 24 * 3600


def test_it_works_on_discord(tea, make_bot, discord, models):
    bot = make_bot(DINAH_TEA_SECONDS="240", DINAH_PERSONA="butler")
    commands = registration(bot.engine.menu.registered(), bot.engine.messages)
    bot.client.request("PUT", f"/applications/{discord.application['id']}/commands", commands)
    started = bot.clock.now()

    assert bot.run("tea", kind="oolong").texts == ["Brewing oolong for 240 s."]

    assert discord.commands[-1]["description"] == "Brew a cup"
    assert [each.text for each in discord.seen_in(DM_CHANNEL)] == ["Your oolong is ready."]
    assert 240 <= (bot.clock.now() - started).total_seconds() < 300
    models.say(tool_calls(("tea_last", {})), "It was oolong.")
    assert bot.chat("what did I brew?").spoken == ["It was oolong."]
    assert models.chats[-1]["messages"][-1]["content"] == "oolong"


def test_its_record_and_its_waiting_job_are_exported_and_erased(tea, make_bot, discord, clock):
    bot = make_bot()
    bot.run("tea", kind="oolong", seconds=90 * DAY)

    exported = {each["name"]: each["data"] for each in map(json.loads, bot.engine.memory.export(OWNER))}
    assert exported["teas"]["kind"] == exported[f"schedule#person#tea_ready#{short_id('')}"]["body"]["tea"] == "oolong"

    bot.accept(discord.press(bot.run("memory erase").messages[0], bot.engine.messages.text("memory.erase_yes")))
    bot.settle()
    assert "oolong" not in str(list(bot.engine.store.scan()))
    clock.skip(90 * DAY)
    bot.hourly()
    assert discord.seen_in(DM_CHANNEL) == []


def test_retention_reaches_its_record_though_the_person_never_chatted(tea, make_bot, clock):
    bot = make_bot(DINAH_RETENTION_DAYS="30")
    bot.run("tea", kind="oolong")
    for days, is_kept in ((29, True), (2, False)):
        clock.skip(days * DAY)
        bot.hourly()
        assert ("oolong" in str(list(bot.engine.store.scan()))) == is_kept


def test_its_setting_is_checked_at_the_start(tea, make_bot):
    with pytest.raises(SettingsError, match="DINAH_TEA_SECONDS"):
        make_bot(DINAH_TEA_SECONDS="a while")


def test_a_program_hears_of_its_job_with_that_persons_next_reply_in_a_dm(tea, make_chat, clock):
    chat = make_chat()
    chat.respond(incoming(user="ana", command="tea", options={"kind": "oolong"}, at=clock.now()))

    def is_told(user, place="dm"):
        return "Your oolong is ready." in chat.take(Turn(text="hi", user=user, place=place)).outgoing.reply.notices

    assert not is_told("ana")
    clock.skip(180)
    assert [is_told("bob"), is_told("ana", "s/c"), is_told("ana"), is_told("ana")] == [False, False, True, False]


@pytest.mark.slow
def test_it_works_in_the_terminal_with_no_other_file_edited(package, models):
    shutil.copytree(SAMPLE_FEATURES / "tea", package.features / "tea")
    package.list_feature("tea")
    environment = os.environ | package.environment | models.settings | {"DINAH_TEA_SECONDS": "1"}
    models.say(tool_calls(("tea_last", {})), lambda chat: f"It was {chat['messages'][-1]['content']}.")

    with pexpect.spawn(
        str(PLAIN / "dinah"), ["chat", "--persona", "butler"], env=environment, encoding="utf-8"
    ) as chat:
        for typed, shown in (("/tea oolong", "Your oolong is ready."), ("which?", "It was oolong."), ("/help", "/tea")):
            chat.sendline(typed)
            chat.expect_exact(shown, 60)
        chat.sendline("/quit")
        chat.expect(pexpect.EOF)

    def memory(*arguments):
        command = [PLAIN / "dinah", "memory", *arguments, "--user", "me"]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout

    assert '"name": "teas"' in memory("export")
    memory("forget", "--all", "--yes")
    assert "oolong" not in memory("export")
