"""Forgetting takes what was meant, with her repetitions of it, and says truly how it went."""

import json
import os
import sqlite3
from contextlib import closing, contextmanager

import pexpect
import pytest

from dinah.core.clock import Deadline
from dinah.core.errors import StoreError
from dinah.core.incoming import Shared
from dinah.core.store import Delete
from dinah.core.turns import Scope, Turn
from dinah.memory import erase
from dinah.memory.forget_search import Forgotten
from dinah.memory.history import WINDOW
from dinah.memory.revisions import Revision
from dinah.memory.summarize import EXTRACT_EVERY
from tests.fakes.discord import OWNER
from tests.support.bot import incoming
from tests.support.processes import DINAH, run_dinah

BOB, CY = "77", "78"
NEWS = "I am pregnant, and moving to Aveiro."


@pytest.fixture
def bot(make_bot):
    bot = make_bot(DINAH_OWNERS=f"{OWNER},{BOB},{CY}")
    bot.random.parts = 1
    return bot


def stored(bot):
    return str(list(bot.engine.store.scan()))


def exported(bot, user=OWNER):
    return [each["text"] for each in map(json.loads, bot.engine.memory.export(user)) if each["kind"] == "message"]


def press(bot, question, label):
    bot.accept(bot.discord.press(question, label))
    bot.settle()
    return question.text


def forget(bot, what):
    return bot.run("memory forget", what=what, confirm=True).texts[0]


def test_discord_shows_what_would_go_and_offers_what_is_near(bot, models):
    for text in ("Daniela is my sister", "Daniel is my son", "Walking with Burkiem"):
        bot.chat(text)

    question = bot.run("memory forget", what="daniela").messages[0]
    assert all(each in question.text for each in ("`Daniela is my sister`", "`Daniel` (1)", "Messages, with"))
    assert "Daniela is my sister" in exported(bot)
    assert "can't reach" in press(bot, question, "Forget")
    assert exported(bot) == ["Daniel is my son", models.default, "Walking with Burkiem", models.default]
    assert "daniela" not in stored(bot).lower()

    assert "`Burkiem` (1)" in forget(bot, "Burek")
    assert press(bot, bot.run("memory forget", what="Burek").messages[0], "Keep it") == "Nothing was erased."
    assert "Burek" not in stored(bot)
    assert "Walking with Burkiem" in exported(bot)
    assert "Messages: 2" in press(bot, bot.run("memory forget", what="Burek").messages[0], "Forget the near ones")
    assert exported(bot) == ["Daniel is my son", models.default]


def test_an_old_question_erases_nothing(bot):
    bot.chat("Daniela is my sister")
    question = bot.run("memory forget", what="Daniela").messages[0]
    bot.clock.skip(601)
    assert "no longer open" in press(bot, question, "Forget")
    assert "Daniela is my sister" in exported(bot)


@pytest.mark.slow
def test_a_terminal_asks_and_yes_takes_only_the_exact(chat, tell, models):
    for text in ("Daniela is my sister", "Daniel is my son", "Julia came", "My exam is in July"):
        tell(text)
    arguments = ["memory", "forget", "Daniela", "--user", "ana"]
    with closing(pexpect.spawn(DINAH, arguments, env=os.environ | models.settings, encoding="utf-8")) as child:
        child.expect("1. Forget.*2. Forget the near ones too.*3. Keep it", timeout=60)
        child.sendline("1")
        child.expect("Forgotten")
    told = run_dinah("memory", "forget", "Julia", "--yes", "--user", "ana", settings=models.settings).stdout

    assert "`July` (1)" in told
    assert [each for each in exported(chat, "ana") if each != models.default] == [
        "Daniel is my son",
        "My exam is in July",
    ]


def test_where_only_her_reply_has_the_word_the_persons_message_stays(bot, models):
    models.say("And how is Daniela?")
    bot.chat("I took up the cello.")
    forget(bot, "Daniela")
    bot.chat("ok")
    assert exported(bot)[:2] == ["I took up the cello.", "ok"]
    assert "cello" in models.last_prompt


@pytest.mark.parametrize("what", ["home", "Lisbon"])
@pytest.mark.parametrize("first_place", [{}, {"server": None}], ids=["here", "elsewhere"])
def test_a_forgotten_fact_brings_no_older_value_back(bot, models, what, first_place):
    bot.chat("I live in Porto.", **first_place)
    bot.chat("I live in Lisbon.")
    forget(bot, what)
    for _ in range(EXTRACT_EVERY + 1):
        bot.chat("ok")
    assert "`home`" not in bot.run("memory show").texts[0]
    bot.chat("I live in Faro.")
    assert "`home`: `Faro`" in bot.run("memory show").texts[0]


@pytest.mark.parametrize(("what", "kept"), [("long day", ["Sleep well, Marta."]), ("Marta", []), ("name", [])])
def test_replies_that_only_use_the_persons_name_go_only_if_the_name_does(bot, models, what, kept):
    models.say("Hello there.", "Sleep well, Marta.", "Is the clinic in Aveiro far?")
    for text in ("My name is Marta. It was a long day in Aveiro.", "Off to bed.", "Back again."):
        bot.chat(text)

    forget(bot, what)

    assert sorted(exported(bot)) == ["Back again.", "Off to bed.", *kept]
    assert ("Marta" in stored(bot)) == bool(kept)


def tell_the_news(bot, models):
    models.say("Aveiro has canals.", "Lovely.", "She is moving to Aveiro.", "The kettle is on.", "Ana had news.")
    bot.mention("Seen any canals?", user=BOB, name="Bob")
    bot.mention(NEWS)
    for text in ("What is new?", "Tea?", "Anything else?"):
        bot.mention(text, user=BOB, name="Bob")
    bot.mention("Really?", user=CY, name="Cy", replied_to={"name": "Ana", "text": f"@Agatha {NEWS}"})


@pytest.mark.parametrize("how", ["erase", "forget", "off"])
def test_what_she_repeated_to_others_goes_and_their_own_messages_stay(bot, models, how):
    if how == "off":
        bot.run("memory off")
    tell_the_news(bot, models)
    assert "She is moving to Aveiro." in models.last_prompt
    if how == "erase":
        assert "can't reach" in press(bot, bot.run("memory erase").messages[0], "Erase everything")
    elif how == "forget":
        assert "gone too: 3" in forget(bot, "pregnant")
    bot.clock.skip(3601)

    bot.mention("Who is moving?", user=CY, name="Cy")

    assert [each for each in ("pregnant", "moving to A", "Ana had") if each in models.last_prompt + stored(bot)] == []
    assert sorted(exported(bot, BOB)) == sorted(
        ["Seen any canals?", "Aveiro has canals.", "What is new?", "Tea?", "The kettle is on.", "Anything else?"]
    )
    assert "Really?" in exported(bot, CY)


@pytest.mark.slow
def test_a_reply_goes_only_if_the_message_was_in_its_prompt(chat, tell, chatter, models):
    tell(NEWS, place="s/c")
    chatter(WINDOW + 1, user="bob", place="s/c")
    models.say("Try Aveiro.", "Aveiro, I heard.")
    assert "pregnant" not in tell("ok", user="bob", place="s/c")
    assert "pregnant" in tell("Who is pregnant?", user="cy", place="s/c")

    chat.engine.memory.forgetter.forget_everything("ana")

    assert (exported(chat, "bob")[-1], exported(chat, "cy")) == ("Try Aveiro.", ["Who is pregnant?"])


def test_a_reply_that_was_being_written_meanwhile_is_sent_and_not_kept(chat, tell, models):
    tell(NEWS, place="s/c")
    models.say(lambda _: chat.engine.memory.forgetter.forget_everything("ana") or "She is in Aveiro.")
    reply = chat.take(Turn(text="Where is she?", user="bob", place="s/c")).outgoing.reply
    assert (reply.messages, exported(chat, "bob")) == (["She is in Aveiro."], ["Where is she?"])


@pytest.mark.slow
def test_a_channel_keeps_the_rest_of_its_summary(chat, tell, chatter, models):
    models.summary = "Bob bought a kiln. Ana is expecting. She is glad. The club meets on Friday."
    tell(NEWS, place="s/c")
    chatter(WINDOW, user="bob", place="s/c")
    tell("Hello, I am new.", user="cy", place="s/c")
    summary, models.summary = models.summary, "Written anew."

    chat.engine.memory.forgetter.forget_everything("cy")
    tell("ok", user="bob", place="s/c")
    assert summary in models.last_prompt
    chat.engine.memory.forgetter.forget_everything("ana")
    tell("ok", user="bob", place="s/c")
    assert '"Bob bought a kiln. The club meets on Friday."' in models.last_prompt


@pytest.mark.parametrize("what", ["home", "Aveiro"])
@pytest.mark.slow
def test_wherever_a_forget_stops_its_retry_finishes_it_and_tells_the_whole(chat, tell, models, monkeypatch, what):
    store, forgetter = chat.engine.store, chat.engine.memory.forgetter
    models.say("Noted.", "Noted.", "She is in Aveiro.")
    tell("I got home late.", place="s/c")
    tell("I live in Aveiro.", place="s/c")
    tell("Where is she?", user="bob", place="s/c")
    before, steps = list(store.scan()), 0

    def failing(action, left):
        def act(*arguments):
            left[0] -= 1
            if left[0] == -1:
                raise StoreError("down")
            return action(*arguments)

        return act

    while True:
        for record in list(store.scan()):
            store.write(Delete(record.partition, record.key))
        store.restore(before)
        with monkeypatch.context() as patch:
            left = [steps]
            for name in ("write", "scrub"):
                patch.setattr(store, name, failing(getattr(store, name), left))
            try:
                forgetter.forget("ana", what)
                break
            except StoreError:
                steps += 1
        assert forgetter.forget("ana", what) == Forgotten(facts=1, messages=2, repetitions=1), steps
        assert "veiro" not in stored(chat), steps
        assert exported(chat, "ana") == ["I got home late.", "Noted."], steps
    assert steps > 15


def test_a_button_whose_last_step_failed_is_finished_by_the_queue(bot, monkeypatch):
    bot.chat("Daniela is my sister")
    question, failures = bot.run("memory forget", what="Daniela").messages[0], iter([StoreError("locked")])

    def scrub():
        if error := next(failures, None):
            raise error

    monkeypatch.setattr(bot.engine.store, "scrub", scrub)
    assert "Forgotten. Facts: 0. Messages: 2." in press(bot, question, "Forget")


@pytest.mark.parametrize("damage", [b"\xff", b'"', b"X"], ids=["not UTF-8", "not JSON", "another field"])
@pytest.mark.parametrize("partition", ["history", "archive"])
def test_one_damaged_record_is_skipped_and_reported(bot, models, damage, partition, caplog):
    for text in ("Daniela is my sister", "I keep bees", "My kiln is hot"):
        bot.chat(text, server=None)
    with closing(sqlite3.connect(bot.settings.home / "dinah.db")) as database, database:
        where = f"partition LIKE '{partition}%' AND data LIKE '%My kiln%'"
        database.execute(f"UPDATE records SET data = replace(data, 'text', CAST(? AS TEXT)) WHERE {where}", [damage])

    assert bot.chat("And the kiln?", server=None).spoken == [models.default]
    told = forget(bot, "Daniela")

    assert "Messages: 2" in told
    assert "could not be read, and were left: 1" in told
    assert "damaged record skipped" in caplog.text
    assert {"I keep bees", "And the kiln?"} <= set(exported(bot))
    bot.engine.memory.forgetter.forget_everything(OWNER)
    assert b"kiln" not in (bot.settings.home / "dinah.db").read_bytes()


def test_a_check_in_about_it_goes_too(chat, tell, models):
    tell("I am going to Aveiro.", place="s/c", event_id="1")
    models.say("How was Aveiro?")
    first = incoming(
        user="ana", persona="agatha", shared=[Shared("check_in", "plan (trip): Aveiro")], is_unprompted=True
    )
    chat.engine.conversation.take(first, Deadline.after(60, chat.engine.clock))
    assert chat.engine.memory.forgetter.find("ana", "silence").messages == []  # a word of code's own
    assert "How was Aveiro?" in stored(chat)

    chat.engine.memory.reviser.apply(Revision(Scope.of("s/c", "ana"), 0, ["1"]))

    assert "Aveiro" not in stored(chat)


@pytest.mark.slow
def test_whichever_record_is_damaged_she_still_answers_and_forgets(bot, models):
    for text in ("Daniela is my sister", "I keep bees"):
        bot.chat(text, server=None)
    store = bot.engine.store
    whole = [each for each in store.scan() if not each.partition.startswith(("event#", "agent_culture", "culture"))]
    for record in whole:
        store.write(*(Delete(each.partition, each.key) for each in store.scan() if "culture" not in each.partition))
        store.restore(whole)
        with closing(sqlite3.connect(bot.settings.home / "dinah.db")) as database, database:
            database.execute(
                "UPDATE records SET data = '{x' WHERE (partition, key) = (?, ?)", (record.partition, record.key)
            )

        assert bot.chat("And the bees?", server=None).spoken == [models.default], record.key
        assert "Forgotten" in forget(bot, "Daniela"), record.key
        assert "Daniela" not in stored(bot), record.key
    assert len(whole) > 12


@pytest.mark.parametrize(("said", "reply"), [("My sister called.", "How is your sister?"), ("Hi.", "Ana says hello.")])
def test_a_word_that_lives_on_by_itself_is_not_followed_for_ever(chat, tell, models, monkeypatch, said, reply):
    monkeypatch.setattr("dinah.memory.history.WINDOW", 3)
    monkeypatch.setattr("dinah.memory.recall.RECALLED_LINES", 0)
    tell("Daniela is my sister.", place="s/c")
    models.default = reply
    for _ in range(8):
        tell(said, user="bob", place="s/c")

    assert chat.engine.memory.forgetter.forget("ana", "Daniela").repetitions == 3


def test_a_new_exchange_that_takes_an_erased_ones_number_stays(chat, monkeypatch):
    chat.answer(Turn(text=NEWS, user="ana", place="s/c"))  # not indexed, so its number is free again
    held, turns = erase.reflection_held, iter([Turn(text="I keep bees.", user="bob", place="s/c")])

    @contextmanager
    def talking_after(*arguments):
        with held(*arguments):
            yield
        for turn in turns:
            chat.answer(turn)

    monkeypatch.setattr(erase, "reflection_held", talking_after)
    chat.engine.memory.forgetter.forget("ana", "pregnant")

    assert exported(chat, "bob")[0] == "I keep bees."


def test_the_words_that_introduce_a_file_are_not_the_persons(chat, tell, tmp_path):
    (tmp_path / "daniela.txt").write_text("Shopping: figs")
    tell("Look", file=str(tmp_path / "daniela.txt"))
    find = chat.engine.memory.forgetter.find
    assert [len(find("ana", each).messages) for each in ("instruction", "figs", "daniela")] == [0, 1, 1]
