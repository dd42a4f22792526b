import json
from contextlib import closing

import pytest

from dinah.core.clock import Deadline
from dinah.core.settings import Settings
from dinah.core.turns import Turn
from dinah.memory.archive.lines import Line
from dinah.memory.audience import Audience
from dinah.memory.history import WINDOW
from dinah.memory.summarize import EXTRACT_EVERY
from dinah.runtime.companion import LocalChat
from dinah.runtime.local import LocalEngine
from tests.fakes.discord import OWNER, STRANGER, error

SECRETS = (b"Biscuit", b"biscuit", b"Krak", b"krak")


def traces(home, words=SECRETS):
    return [
        (path.name, word) for path in home.rglob("*") if path.is_file() for word in words if word in path.read_bytes()
    ]


@pytest.fixture(scope="module")
def saved():
    return {}


@pytest.fixture
def known(make_bot, models, saved, tmp_path):
    """A bot that has the secrets in messages, replies, facts, topics and summaries, in a DM and in a channel."""
    database = tmp_path / "home/dinah.db"
    if saved:
        database.parent.mkdir(exist_ok=True)
        database.write_bytes(saved["database"])
    bot = make_bot(DINAH_OWNERS=f"{OWNER},77")
    if not saved:
        _tell_secrets(bot, models)
        saved["database"] = database.read_bytes()
    assert len(traces(bot.settings.home)) >= 2
    return bot


def _tell_secrets(bot, models):
    bot.random.parts = 1
    models.facts, models.summary = "pet (Biscuit): greyhound\nhome: Kraków", "They have a dog called Biscuit."
    for server in ({"server": None}, {}):
        models.say("Biscuit is a fine name.")
        bot.chat("My greyhound Biscuit is asleep. I live in Kraków.", **server)
        for number in range(WINDOW + 1):
            bot.chat(f"Filler {number}.", **server)
    bot.chat("My parrot Kiwi is awake.", by="77")
    models.facts, models.summary = "none", "They talked."


def erase(bot):
    question = bot.run("memory erase")
    bot.accept(bot.discord.press(question.messages[0], "Erase everything"))
    bot.settle()
    return question.messages[0].text


@pytest.mark.slow
def test_show_is_private_and_works_without_access(known, make_bot):
    known.close()
    bot = make_bot(DINAH_OWNERS=STRANGER)
    shown = bot.run("memory show")
    assert shown.ephemeral
    assert all(row in shown.texts[0] for row in ("`home`: `Kraków`", "`pet (Biscuit)`: `greyhound`", "a dog called"))
    assert "is asleep" in bot.run("memory show", search="greyhounds").texts[0]
    assert "Nothing was found" in bot.run("memory show", search="parrot").texts[0]
    assert "Everything is erased" in erase(bot)


def test_erasing_leaves_no_trace_in_any_file_or_warm_process(known, make_bot, models):
    other = make_bot(DINAH_OWNERS=f"{OWNER},77")
    other.chat("Is that greyhound about?", by="77", private=True)
    other.engine.memory.recaller.search(_recall_query(other), 5, Deadline.after(5, other.clock))
    known.run("memory show")
    erase(known)
    assert traces(known.settings.home) == []
    for server in ({"server": None}, {}):
        other.chat("What about the greyhound and the parrot?", **server)
        assert "Biscuit" not in models.last_prompt
    assert "Kiwi" in models.last_prompt


def _recall_query(bot):
    return bot.engine.memory.recaller.query_for(Audience.dm("agatha", OWNER), OWNER, "greyhound", bot.clock.now())


@pytest.mark.slow
def test_erasing_asks_first_and_a_stale_button_asks_again(bot):
    bot.chat("I live in Kraków.")
    question = bot.run("memory erase").messages[0]
    bot.clock.skip(3600)
    for label in ("Erase everything", "Keep it"):
        bot.accept(bot.discord.press(question, label))
        bot.settle()
    assert question.text == "Nothing was erased."
    assert "Kraków" in bot.run("memory show").texts[0]


@pytest.mark.parametrize("what", ["pet (Biscuit)", "biscuit"])
def test_forgetting_one_thing_takes_all_that_mentions_it(known, models, what):
    known.chat("I took up the cello.", server=None)
    assert "Forgotten. Facts: 1. Messages: 4." in known.run("memory forget", what=what, confirm=True).texts[0]
    assert traces(known.settings.home, SECRETS[:2]) == []
    known.chat("ok", server=None)
    assert "cello" in models.last_prompt
    assert "home: Kraków" in models.last_prompt


def test_a_script_that_would_forget_much_must_confirm(bot, clock):
    memory, dm = bot.engine.memory, Audience.dm("agatha", OWNER)
    usual = {"scope": dm.scope.key, "author": OWNER, "speaker": "Ana", "is_reply": False, "at": clock.now()}
    lines = [Line(id=str(number), text=f"Croissant number {number}", **usual) for number in range(30)]
    memory.import_lines(OWNER, "agatha", lines, Deadline.after(60, clock), epoch=0)

    assert "30 exchanges" in bot.run("memory forget", what="croissant", unattended=True).texts[0]
    assert memory.archive.count(dm.partition) == 30
    assert "Messages: 30" in bot.run("memory forget", what="croissant", confirm=True).texts[0]
    assert memory.archive.count(dm.partition) == 0


def test_a_reply_waiting_for_discord_is_not_written_again_after_forgetting(bot, models, discord):
    discord.fail("PATCH", "@original", *[error(502, 0)] * 4)
    bot.accept(discord.command("chat", message="Biscuit is asleep."))
    bot.step()
    bot.engine.memory.forgetter.forget_everything(OWNER)
    bot.settle()
    assert len(models.chats) == 1
    assert list(bot.engine.store.scan("history")) == []


@pytest.mark.slow
def test_a_correction_holds_and_stays_out_of_the_channel(bot, models):
    bot.chat("I live in Kraków.")
    assert bot.run("memory correct", fact="Home", to="Lisbon").texts == ["Corrected. `home` is now `Lisbon`."]
    for _ in range(EXTRACT_EVERY):
        bot.chat("ok")
    assert "home:" not in models.last_turn
    bot.chat("ok", private=True)
    assert "home: Lisbon" in models.last_turn
    assert "no fact with that label" in bot.run("memory correct", fact="shoe", to="42").texts[0]


def test_the_export_has_ones_own_things_and_nobody_elses(known):
    answer = known.run("memory export")
    ((name, content),) = answer.messages[0].files.items()
    entries = [json.loads(line) for line in content.splitlines()]
    assert (answer.ephemeral, name) == (True, "memory.jsonl")
    assert {each["kind"] for each in entries} == {"message", "fact", "summary", "record"}
    assert sum(each["kind"] == "message" for each in entries) == 4 * (WINDOW + 2)
    assert b"Kiwi" not in content


def test_with_memory_off_talk_lasts_an_hour_and_nothing_is_looked_up(bot, models):
    bot.chat("My name is Anastasia.", server=None)
    bot.run("memory off")
    for _ in range(EXTRACT_EVERY):
        bot.chat("My greyhound Biscuit is asleep. I live in Kraków.", server=None)
    assert "Biscuit" in models.chats[-1]["messages"][-3]["content"]
    assert "name: Anastasia" not in models.last_prompt
    bot.clock.skip(3601)
    bot.run("memory on")
    bot.chat("ok", server=None)
    assert "name: Anastasia" in models.last_prompt
    assert traces(bot.settings.home) == []
    bot.chat("The heron is back.", server=None)
    assert "heron is back" in bot.run("memory export").messages[0].files["memory.jsonl"].decode()


def test_a_turn_in_flight_cannot_write_it_back(chat, tell, models):
    tell("My greyhound Biscuit is asleep.")

    def forget_meanwhile(_request):
        chat.engine.memory.forgetter.forget_everything("ana")
        return "Biscuit sleeps a lot."

    models.say(forget_meanwhile)
    assert "erasing memories" in chat.take(Turn(text="Biscuit?", user="ana")).outgoing.reply.error
    assert traces(chat.engine.settings.home) == []


@pytest.mark.parametrize("place", ["dm", "s/c"])
@pytest.mark.parametrize("task", ["facts", "summary"])
@pytest.mark.slow
def test_a_reflection_in_flight_cannot_write_it_back(chat, tell, chatter, models, task, place):
    answers = []

    def forget_meanwhile(_request):
        chat.engine.memory.forgetter.forget_everything("ana")
        answers.append("pet (Biscuit): greyhound")
        return answers[0]

    tell("My greyhound Biscuit is asleep.", place=place)
    setattr(models, task, forget_meanwhile)
    chatter(EXTRACT_EVERY - 1 if task == "facts" else WINDOW, place=place)
    assert answers
    assert traces(chat.engine.settings.home) == []


def test_indexing_in_flight_cannot_write_it_back(chat, tell, monkeypatch):
    memory = chat.engine.memory
    add = memory.archive.add

    def forget_then_add(*arguments, **options):
        memory.forgetter.forget_everything("ana")
        return add(*arguments, **options)

    monkeypatch.setattr(memory.archive, "add", forget_then_add)
    tell("My greyhound Biscuit is asleep.", place="s/c")
    assert traces(chat.engine.settings.home) == []


def test_retention_erases_the_old_and_keeps_the_new(known, make_bot, models):
    known.clock.skip(29 * 86400)
    known.chat("I took up the cello.")
    known.clock.skip(2 * 86400)
    known.hourly()
    assert traces(known.settings.home)
    bot = make_bot(DINAH_RETENTION_DAYS="30")
    bot.hourly()
    assert traces(bot.settings.home, (*SECRETS, b"Kiwi", b"Filler")) == []
    assert "took up the cello" in bot.run("memory show", search="cello").texts[0]


def test_forgetting_on_every_store(store_address, models, clock):
    settings = Settings.parse({"DINAH_STORE": store_address} | models.settings)
    with closing(LocalChat(LocalEngine(settings, clock))) as chat:
        for user, text in (("ana", "Biscuit is asleep. I live in Kraków."), ("bia", "Kiwi is awake.")):
            for place in ("dm", "s/c"):
                chat.take(Turn(text=text, user=user, place=place))
        chat.settle()
        assert "Biscuit" in str(list(chat.engine.store.scan()))
        chat.engine.memory.forgetter.forget_everything("ana")
        left = list(chat.engine.store.scan())
    assert not any(word in str(left).encode() for word in SECRETS)
    assert "Kiwi" in str(left)
