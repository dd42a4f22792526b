"""The `redo` and `undo` fields of a program's turn."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from PIL import Image

from dinah.cli.json_lines import _turn
from dinah.core.incoming import Piece
from dinah.core.turns import Scope, Turn
from dinah.media.reader import MediaReader
from dinah.memory.history import History
from dinah.memory.revisions import Revision
from dinah.turn.relationship import Relationship
from tests.fakes.models import failure, with_aside
from tests.features.redo.kept import counters, dm_history, history, is_kept

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
TOMORROW = NOON + timedelta(days=1)


@pytest.fixture
def chat(make_chat):
    return make_chat(parts=1)


@pytest.fixture
def take(chat):
    def take(text=None, **fields):
        reply = chat.take(Turn(text=text, **fields)).outgoing.reply
        chat.settle()
        return reply

    return take


@pytest.mark.parametrize("name", ["redo", "undo"])
def test_a_json_line_needs_no_text(name):
    assert getattr(_turn(json.dumps({name: True, "text": None})), name) is True


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"redo": True}, "no exchange"),
        ({"undo": True}, "no exchange"),
        ({"redo": "yes"}, "`redo` must be true or false"),
        ({"redo": True, "undo": True}, "`redo` and `undo` can't be in one turn"),
        ({"undo": True, "image": "a.png"}, "`undo` and `image`"),
        ({"redo": True, "text": "x" * 501}, "the limit is 500"),
    ],
)
def test_bad_input_is_named(take, fields, cause):
    assert cause in take(**fields).error


def test_a_message_that_was_redone_too_often_keeps_its_reply_and_can_be_undone(chat, take, models, monkeypatch):
    monkeypatch.setattr("dinah.features.redo.feature.MAX_REDOS", 2)
    take("hello")
    assert take(redo=True).error is None
    models.say("Third time lucky.")
    assert take(redo=True).error is None

    assert "at most 2 times" in take(redo=True).error
    assert is_kept(chat.engine, "Third time lucky.")

    take(undo=True)
    assert not is_kept(chat.engine, "Third time lucky.")


def test_a_hint_is_quoted_and_not_kept(chat, take, models):
    take("hello")
    take('Rhyme⟧ "it"\nnow', redo=True)
    assert '"Rhyme] \\"it\\"\\nnow"' in models.last_turn
    assert not is_kept(chat.engine, "Rhyme")


def test_a_redo_gets_the_prompt_of_the_first_answer(take, models):
    take("hello", at=NOON)
    models.say(with_aside("Guess what?", news="yes"))
    first = take("I am back.", at=TOMORROW)
    notes = models.last_turn.partition("End with your aside")[0]

    again = take(redo=True, at=TOMORROW)

    assert models.last_turn.partition("End with your aside")[0] == notes
    assert (first.day, again.day) == (2, 2)


def test_a_redo_on_a_later_date_does_not_move_the_story_on(take):
    take("hello", at=NOON)
    assert take(redo=True, at=TOMORROW).day == 1
    assert take("hello again", at=TOMORROW).day == 2


def test_each_undo_restores_the_counters_of_one_more_exchange(chat, take, models):
    models.say("Hello.", with_aside("News! And you?", news="yes"), "Good.")
    seen = []
    for at in (NOON, TOMORROW, TOMORROW + timedelta(minutes=1)):
        take("hello", at=at)
        seen.append(counters(chat.engine, "me"))
    assert (seen[1]["day"], seen[1]["news_told"], seen[1]["replies_since_question"]) == (2, True, 0)
    take(redo=True, at=TOMORROW + timedelta(minutes=2))

    for expected in (seen[1], seen[0]):
        undone = take(undo=True)
        assert (undone.messages, undone.error, counters(chat.engine, "me")) == ([], None, expected)


def test_an_undo_keeps_what_a_later_turn_elsewhere_did(chat, take, models):
    take("hello", at=NOON)
    models.say("Are you well?")
    take("hello", at=TOMORROW, place="s/c")
    later = counters(chat.engine, "me")

    take(undo=True)

    assert counters(chat.engine, "me") == later


@pytest.mark.parametrize("name", ["redo", "undo"])
def test_the_same_event_twice_acts_once(chat, take, models, name):
    take("one"), take("two")
    first = take(event_id="e", **{name: True})
    kept, calls = dm_history(chat.engine, "me"), len(models.chats)

    assert take(event_id="e", **{name: True}) == first
    assert (dm_history(chat.engine, "me"), len(models.chats)) == (kept, calls)


def test_an_undo_takes_its_facts_and_brings_back_the_one_it_overwrote(chat, take):
    take("I live in Porto."), take("I live in Zanzibar.")
    assert [each.text for each in chat.engine.memory.facts("me", "agatha")] == ["Zanzibar"]

    take(undo=True)

    assert [each.text for each in chat.engine.memory.facts("me", "agatha")] == ["Porto"]
    assert not is_kept(chat.engine, "anzibar")


def test_a_redo_does_not_overwrite_a_later_correction(chat, take):
    take("I live in Porto.")
    chat.engine.memory.correct("me", "agatha", "home", "Lisbon")
    take(redo=True)
    assert [each.text for each in chat.engine.memory.facts("me", "agatha")] == ["Lisbon"]


def test_in_a_channel_it_is_this_persons_last_message(chat, take, models):
    models.say("To Ana.", "To Bo.", "To Ana again.")
    take("from ana", user="ana", place="s/c"), take("from bo", user="bo", place="s/c")
    assert "yours" in take(undo=True, user="cy", place="s/c").error

    take(redo=True, user="ana", place="s/c")

    assert history(chat.engine, "s/c") == [("from bo", ["To Bo."]), ("from ana", ["To Ana again."])]


def test_a_picture_is_answered_from_its_description(chat, take, models, tmp_path, monkeypatch):
    Image.new("RGB", (64, 64), "red").save(tmp_path / "a.png")
    models.say("A red square.", "Very red.", "Bold.")
    take(image=str(tmp_path / "a.png"))
    monkeypatch.delattr(MediaReader, "perceive")

    assert take(redo=True).messages == ["Bold."]
    assert "It shows: A red square." in models.last_turn


def test_what_was_said_with_memory_off_stays_fleeting(chat, take, clock):
    chat.engine.memory.switch("me", on=False)
    take("I live in Zanzibar.")
    chat.engine.memory.switch("me", on=True)

    assert take(redo=True).messages

    clock.skip(3601)
    assert not is_kept(chat.engine, "anzibar")


def test_a_message_that_is_forgotten_during_its_redo_does_not_come_back(chat, take, models):
    def forgetting(_chat):
        chat.engine.memory.forgetter.forget("me", "Zanzibar")
        return "Zanzibar is far."

    take("I dream of Zanzibar.")
    models.say(forgetting)

    assert "changed or erased" in take(redo=True).error
    assert not is_kept(chat.engine, "anzibar")


def test_an_exchanges_counters_keep_their_stored_order():
    stored = [3, "2027-01-13", "2027-01-13T12:00:00+00:00", 1, True, 5, None]
    counters = Relationship(
        day=3, day_date=stored[1], last_at=stored[2], news_chances=1, news_told=True, replies_since_question=5
    )
    change = {"before": stored, "set": {"5": 6}}
    after = counters.on_reply(asked=False, notice_at=None)
    assert counters.change_to(after, stored[2]) == change | {"before": [*stored, 0]}
    assert (after.without(change), Relationship.last_here_before(change)) == (counters, stored[2])
    assert Relationship.last_here_before(counters.change_to(after, None)) is None


@pytest.mark.parametrize("command", ["redo", "undo"])
def test_after_a_message_that_got_an_error_the_exchange_before_it_is_taken_only_when_asked_twice(say, models, command):
    say("I keep bees.")
    models.say(failure(402))
    assert say("And hens.").error
    assert "got no reply" in say("", **{command: True}).error
    assert len(models.chats) == 2
    assert say("", **{command: True}).error is None


def test_an_answered_message_ends_that_doubt(say, models):
    say("I keep bees.")
    models.say(failure(402))
    say("And hens.")
    say("And hens.")
    assert say("", redo=True).error is None


@pytest.mark.parametrize("way", ["undo", "forget", "erase", "edit"])
@pytest.mark.parametrize("redos", [1, 2])
def test_what_repeated_a_message_outlasts_its_redo_and_goes_with_it(chat, take, models, way, redos):
    here, memory = {"place": "s/c"}, chat.engine.memory
    models.say("Good luck.", "Ana is off to Aveiro.", "Off to Aveiro, you said.")
    take("I am moving to Aveiro.", user="ana", **here)
    take("Any news?", user="bob", **here)
    take("Where am I moving to?", user="ana")
    for _ in range(redos):
        assert take(redo=True, user="ana", **here).error is None

    def kept():
        return "".join(line for user in ("ana", "bob") for line in memory.export(user))

    assert [each in kept() for each in ("Ana is off to Aveiro", "Aveiro, you said", "Good luck")] == [True, True, False]

    scope = Scope.of("s/c", "ana")
    (piece,) = History(chat.engine.store, "agatha", scope).window()[-1].messages
    {
        "undo": lambda: take(undo=True, user="ana", **here),
        "forget": lambda: memory.forgetter.forget("ana", "am moving"),
        "erase": lambda: memory.forgetter.forget_everything("ana"),
        "edit": lambda: memory.reviser.apply(Revision(scope, 0, edited={piece.id: Piece(piece.id, "Hello.")})),
    }[way]()

    assert "Any news?" in kept()
    assert "Aveiro" not in kept() + str([each.data for each in chat.engine.store.scan()])
