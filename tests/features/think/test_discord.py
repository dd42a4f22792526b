import threading
from dataclasses import replace

import pytest

from dinah.core.errors import StoreError
from dinah.core.jobs import Priority
from dinah.jobs.admission import MAX_AT_ONCE
from dinah.jobs.runner import JobRunner
from dinah.transports.discord import indicators
from dinah.transports.discord.intake import PROGRESS_MARK
from dinah.turn.toolkit import Toolkit
from tests.fakes.discord import CHANNEL, OWNER, STRANGER, error, snowflake
from tests.fakes.models import failure, tool_calls
from tests.features.think.script import ANSWER

BUTTON = "Show the branches"


@pytest.fixture
def alisa(make_bot, script):
    return make_bot(DINAH_PERSONA="alisa")


def press(bot, message, by=OWNER, channel=CHANNEL):
    """The one new message that the button brings."""
    click = bot.discord.press(message, BUTTON, by=by)
    click.payload["channel_id"] = channel
    click.messages.clear()
    bot.accept(click)
    assert click.ephemeral  # which only the answer that opens a new message can say
    bot.settle()
    return click.texts[0]


@pytest.mark.slow
def test_the_button_shows_the_branches_to_anyone_in_the_channel(alisa, models):
    (answer,) = alisa.run("think", message="Why?").messages
    shown = press(alisa, answer, by=STRANGER)
    assert "- ★ Way pieces: chance 80%, potential +40\n" in shown
    assert "  - ★ Way pieces check: chance 90%, potential +50\n" in shown
    assert shown.count("chance") == 9
    assert answer.text.startswith(ANSWER)
    assert len(models.chats) == 19


@pytest.mark.slow
def test_nobody_outside_the_answers_audience_sees_its_tree(alisa):
    (public,) = alisa.run("think", message="Why?").messages
    (private,) = alisa.run("think", message="Why?", private=True).messages
    assert private.ephemeral
    assert "Way" in press(alisa, private)
    assert "no longer here" in press(alisa, private, by=STRANGER)
    assert "no longer here" in press(alisa, public, by=STRANGER, channel=snowflake())


def test_the_tree_is_the_askers_record_for_a_day(alisa, clock):
    think = alisa.run("think", message="Why?")
    (record,) = alisa.engine.store.query(f"person#{OWNER}", prefix="tree#")
    assert (record.author, record.scope.endswith(CHANNEL)) == (OWNER, True)
    assert "Thought" not in str(record.data)
    clock.skip(86_401)
    assert "no longer here" in press(alisa, think.messages[0])


@pytest.mark.slow
def test_forgetting_takes_the_tree_along(alisa):
    (answer,) = alisa.run("think", message="Which piano is best?").messages
    alisa.run("memory forget", what="piano", confirm=True)
    assert "no longer here" in press(alisa, answer)


def test_a_tree_that_saw_a_private_result_is_not_kept(alisa, script, monkeypatch):
    run_call = Toolkit.run_call
    monkeypatch.setattr(Toolkit, "run_call", lambda *given: replace(run_call(*given), private=True))
    script.instead["branch", "direct"] = lambda chat: "tools" in chat and tool_calls(("club_top", {}))
    (answer,) = alisa.run("think", message="Why?", private=True).messages
    assert answer.body["components"] == []
    assert alisa.engine.store.query(f"person#{OWNER}", prefix="tree#") == []


def test_a_companion_answers_in_parts_with_the_button_on_the_last(bot, script):
    script.instead["reply"] = "Rent for now. Prices are falling. Look again in spring."
    parts = bot.run("think", message="Rent or buy?").messages
    assert [bool(each.body.get("components")) for each in parts] == [False, False, True]
    assert "Way pieces" in press(bot, parts[-1])


def test_a_stranger_spends_nothing(alisa, models):
    assert "whom my operator has allowed" in alisa.run("think", message="Why?", by=STRANGER).texts[0]
    assert models.requests == []


def test_a_file_is_read_as_for_chat(alisa):
    light, deep = (alisa.run(name, message="Why?", file=bytes(100)) for name in ("chat", "think"))
    assert deep.texts[0].splitlines()[-1] == light.texts[0].splitlines()[-1] != ANSWER


def test_the_placeholder_shows_progress_and_then_the_answer(alisa, discord, script, monkeypatch):
    monkeypatch.setattr(indicators, "SECONDS_BETWEEN_EDITS", 0)
    think = discord.command("think", message="Why?")

    def once_shown(text):
        return lambda _: discord.wait_for(lambda: think.texts == [PROGRESS_MARK + text])

    script.instead["branch", "pieces check"] = once_shown("Thinking: 8 of 9 branches explored")
    script.instead["reply"] = once_shown("Writing the answer")
    alisa.accept(think)
    alisa.settle()
    assert think.spoken == [ANSWER]
    assert {"Thinking: 8 of 9 branches explored", "Writing the answer"} <= {
        edit["content"].removeprefix(PROGRESS_MARK) for edit in think.messages[0].edits
    }


def test_progress_is_throttled(alisa, discord, monkeypatch):
    monkeypatch.setattr(indicators, "SECONDS_BETWEEN_EDITS", 60)
    alisa.run("think", message="Why?")
    assert len(discord.calls("PATCH", "@original")) == 2


@pytest.mark.slow
def test_a_slow_edit_never_lands_on_the_answer(alisa, discord, script, monkeypatch):
    handle, answered = discord.handle, threading.Event()

    def slow(request):
        if request.method == "PATCH" and request.json()["content"].startswith(PROGRESS_MARK):
            answered.wait(20)
            threading.Event().wait(0.5)
        return handle(request)

    monkeypatch.setattr(discord, "handle", slow)
    script.instead["reply"] = lambda _: answered.set()
    think = alisa.run("think", message="Why?")
    assert (think.spoken, len(think.messages[0].edits)) == ([ANSWER], 1)


@pytest.mark.slow
def test_progress_that_discord_refuses_costs_nothing(alisa, discord):
    discord.fail("PATCH", "@original", error(500, 0))
    assert alisa.run("think", message="Why?").spoken == [ANSWER]


def test_with_no_store_the_apology_still_replaces_the_progress(alisa, discord, script, monkeypatch):
    think = discord.command("think", message="Why?")

    def fail(*_):
        raise StoreError("down")

    def store_goes_down(_chat):
        discord.wait_for(lambda: think.messages)
        monkeypatch.setattr(alisa.engine.store, "get", fail)
        monkeypatch.setattr(alisa.engine.store, "write", fail)

    script.instead["reply"] = store_goes_down
    alisa.accept(think)
    alisa.settle()
    (text,) = think.texts
    assert "Something went wrong" in text


def test_an_error_replaces_the_progress(alisa, models):
    models.default = failure(402)
    (text,) = alisa.run("think", message="Why?").texts
    assert "credit" in text


def test_the_channel_talks_on_meanwhile_and_both_turns_are_remembered(alisa, discord, script, models):
    chat = discord.command("chat", message="A quick one")

    def meanwhile(_chat):
        del script.instead["branch", "pieces check"]
        alisa.accept(chat)
        claim = alisa.queue.claim([running.lane])
        runner.run(claim)

    script.instead["branch", "pieces check"] = meanwhile
    think = alisa.accept(discord.command("think", message="A hard one"))
    runner, running = JobRunner(alisa.queue, alisa.worker, alisa.engine.catalogue, alisa.clock, 60), alisa.queue.claim()
    runner.run(running)
    assert chat.spoken == think.spoken == [ANSWER]
    assert len(models.chats) == 20
    assert "Way pieces" in press(alisa, think.messages[0])
    alisa.chat()
    assert models.last_prompt.index("A quick one") < models.last_prompt.index("A hard one")


@pytest.mark.slow
def test_many_deep_turns_leave_room_for_an_ordinary_one(make_bot, discord, script, models):
    people = [snowflake() for _ in range(8)]
    bot, released = make_bot(DINAH_PERSONA="alisa", DINAH_OWNERS=",".join([OWNER, *people])), threading.Event()
    script.instead["branch"] = lambda _: released.wait(30) and failure(400)
    thinks = [bot.accept(discord.command("think", message="Why?", by=person)) for person in people]
    chat = bot.accept(discord.command("chat", message="hi"))
    runner = JobRunner(bot.queue, bot.worker, bot.engine.catalogue, bot.clock, 60)
    runner.start()
    try:
        discord.wait_for(
            lambda: chat.messages and sum(bool(each.messages) for each in thinks) >= MAX_AT_ONCE[Priority.SLOW]
        )
        assert sum(bool(each.messages) for each in thinks) == MAX_AT_ONCE[Priority.SLOW]
        released.set()
        discord.wait_for(lambda: all(each.spoken == [ANSWER] for each in thinks))
    finally:
        released.set()
        runner.stop()
