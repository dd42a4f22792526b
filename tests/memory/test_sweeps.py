"""Forgetting in a long past: it is hidden at once, goes on from a cursor, survives a crash, and leaves no bytes."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from unittest.mock import Mock

import pytest

from dinah.core.clock import Deadline
from dinah.core.errors import StoreError
from dinah.core.jobs import JobKind
from dinah.core.store import delete_all
from dinah.core.turns import Scope
from dinah.memory import erase, forget, forget_search, indexed_history, keys, revisions, sweeps
from dinah.memory.archive import remove
from dinah.memory.audience import Audience
from dinah.memory.history import History, recall_mark
from dinah.memory.revisions import Revision
from tests.fakes.discord import CHANNEL, OWNER, SERVER
from tests.memory.long_past import exchange, store_past
from tests.support.bot import incoming
from tests.support.stores import KINDS

BOB = "77"
DM, HERE = Audience.dm("agatha", OWNER), Audience("agatha", Scope.of(f"{SERVER}/{CHANNEL}", ""))

pytestmark = pytest.mark.slow


@pytest.fixture
def no_time(monkeypatch):
    """Each job gets as little done as it may."""
    for module, name, value in (
        *((module, "AT_ONCE_SECONDS", 0) for module in (sweeps, revisions)),
        (sweeps, "_ANSWER_SECONDS", 0),
        (sweeps, "_JOB_SECONDS", 0),
        (forget, "_PREVIEW_SECONDS", 0),
        (forget, "_MESSAGES_A_STEP", 2),
        (erase, "_AT_ONCE", 2),
        *((module, "LEAST_WORK", 400) for module in (forget_search, indexed_history, remove)),
    ):
        monkeypatch.setattr(module, name, value)


@pytest.fixture
def make_past(make_bot):
    def make(audience, size, *, is_indexed=True, **settings):
        """Ana tells of Zanzibar eight times, the first of which four later replies repeat."""
        bot = make_bot(DINAH_OWNERS=f"{OWNER},{BOB}", **settings)
        bot.random.parts = 1
        engine, clock, other = bot.engine, bot.clock, audience.owner or BOB
        past = [exchange(number, clock, f"I keep bees, hive {number}", other) for number in range(size)]
        for number in range(3, size, size // 8 + 1):
            past[number] = exchange(number, clock, f"I went to Zanzibar{' with Bogumil' * (number == 3)}", OWNER)
        mark = recall_mark(past[3].lines(audience.scope)[0])
        for number in range(size - 9, size - 5):
            past[number] = replace(past[number], reply=["Ask Bogumil."], recalled=[mark])
        store_past(engine.store, clock, audience, past)
        lines = [line for each in past for line in each.lines(audience.scope)]
        engine.memory.archive.add([audience.partition], lines, Deadline.never(clock))
        keys.habits(OWNER, "agatha", audience.scope).merge(engine.store)
        audience.digest.merge(engine.store, drawn=size, summarised=size, summary="She went to Zanzibar.")
        if not is_indexed:  # as earlier releases left it
            delete_all(engine.store, [(it.partition, it.key) for it in engine.store.scan() if "lookup#" in it.key])
        return bot

    return make


def traces(bot, *words):
    files = b"".join(path.read_bytes() for path in bot.settings.home.rglob("*") if path.is_file())
    everything = (files + str(list(bot.engine.store.scan())).encode()).lower()
    return [word for word in words or ("zanzib", "bogumil") if word.encode() in everything]


def count(bot, audience):
    return len([*History(bot.engine.store, "agatha", audience.scope).everything()])


def command(bot, name, **options):
    """Its own job runs, and no sweep."""
    interaction = bot.accept(bot.discord.command(name, **options))
    bot.step()
    return interaction


def error_for(bot, **fields):
    return bot.engine.dispatcher.answer(incoming(persona="agatha", **fields), Deadline.never(bot.clock)).reply.error


def prompt_before_any_sweep(bot, models, monkeypatch, **fields):
    with monkeypatch.context() as patch:
        claim = bot.queue.claim
        lanes = [each for each in bot.queue.ready_lanes() if each.startswith(JobKind.SWEEP)]
        patch.setattr(bot.queue, "claim", lambda: claim(lanes))
        assert lanes
        assert bot.chat("Where did she go, and with whom? I paint.", **fields).spoken == [models.default]
    return models.last_prompt


@pytest.mark.usefixtures("no_time")
@pytest.mark.parametrize("kind", KINDS)
def test_a_long_forget_is_hidden_at_once_and_ends_in_the_background(
    make_past, models, monkeypatch, new_store_address, kind
):
    bot = make_past(DM, 140, **({} if kind == "sqlite" else {"DINAH_STORE": new_store_address(kind)}))

    assert "in the background" in command(bot, "memory forget", what="zanzibar", confirm=True).texts[0]
    assert "zanzib" in traces(bot)
    assert "still erasing" in error_for(bot, command="memory export")
    assert "Zanzibar" not in prompt_before_any_sweep(bot, models, monkeypatch, server=None)
    bot.settle()

    assert traces(bot) == []
    assert count(bot, DM) == 140 - 8 + 1
    assert bot.engine.memory.forgetter.finish(OWNER) == forget_search.Forgotten(messages=16, repetitions=4)
    bot.chat("How are my bees?", server=None)
    assert "I keep bees" in models.last_prompt
    assert "I paint" in models.last_prompt


@pytest.mark.usefixtures("no_time")
def test_a_past_from_before_the_index_is_searched_in_part_and_forgotten_whole(make_past):
    bot = make_past(DM, 700, is_indexed=False)

    question = bot.run("memory forget", what="zanzibar").messages[0]
    assert "more may go than is listed" in question.text
    bot.accept(bot.discord.press(question, "Forget"))
    bot.step()
    bot.settle()

    assert traces(bot) == []
    assert count(bot, DM) == 700 - 8


@pytest.mark.usefixtures("no_time")
@pytest.mark.parametrize("how", ["erase", "delete"])
def test_a_channel_is_shown_nothing_while_a_sweep_goes_on_there(make_past, models, monkeypatch, how):
    bot = make_past(HERE, 140)
    if how == "erase":
        assert bot.engine.memory.forgetter.forget_everything(OWNER, waits=False)
    else:
        assert bot.engine.memory.reviser.apply(Revision(HERE.scope, 0, ["10003"])) is None

    prompt = prompt_before_any_sweep(bot, models, monkeypatch, by=BOB)
    assert [each for each in ("Zanzibar", "Bogumil") if each in prompt] == []
    assert "zanzib" in traces(bot)
    bot.settle()

    assert traces(bot) == ([] if how == "erase" else ["zanzib"])
    assert count(bot, HERE) == 140 + 1 - (8 if how == "erase" else 1)
    bot.chat("How are my bees?", by=BOB)
    assert "I keep bees" in models.last_prompt


@pytest.mark.usefixtures("no_time")
def test_erasing_a_long_dm_takes_several_jobs_and_leaves_nothing(make_past):
    bot = make_past(DM, 600)
    assert bot.engine.memory.forgetter.forget_everything(OWNER, waits=False)
    assert "erasing memories" in error_for(bot, text="hi")

    assert len([*iter(bot.step, None)]) > 1
    assert traces(bot, "zanzib", "bees") == []
    assert bot.chat(server=None).spoken


@pytest.mark.parametrize("taken_up_by", ["the hourly job", "their next turn", "damage"])
def test_a_sweep_that_crashed_hides_it_until_it_is_taken_up(make_past, models, monkeypatch, taken_up_by):
    bot = make_past(DM, 100)
    with monkeypatch.context() as patch, pytest.raises(StoreError):  # noqa: PT012
        patch.setattr(erase.Eraser, "carry_out", Mock(side_effect=StoreError("down")))
        bot.engine.memory.forgetter.forget(OWNER, "zanzibar")
    bot.clock.skip(200)
    if taken_up_by == "damage":
        with closing(sqlite3.connect(bot.settings.home / "dinah.db")) as database, database:
            database.execute("UPDATE records SET data = '{x' WHERE partition = 'sweeps'")

    if taken_up_by == "their next turn":
        bot.chat("Where did I go?", server=None)
        assert "Zanzibar" not in models.last_prompt
    else:
        bot.hourly()

    assert taken_up_by == "damage" or traces(bot) == []
    bot.chat("How are my bees?", server=None)
    assert "I keep bees" in models.last_prompt


def test_forgetting_reads_little_of_a_long_past(make_past, monkeypatch):
    bot, read = make_past(DM, 1100), []
    query = bot.engine.store.query
    monkeypatch.setattr(bot.engine.store, "query", lambda *at, **how: read.extend(it := query(*at, **how)) or it)

    assert "Messages: 2." in bot.run("memory forget", what="hive 777", confirm=True).texts[0]
    assert bot.engine.memory.reviser.apply(Revision(DM.scope, 0, ["10400"]))

    assert len({(each.partition, each.key) for each in read}) < 900  # of 3,300
    assert count(bot, DM) == 1098
