"""What keeps a provider's prefix cache warm."""

import pytest

from dinah.core.turns import Turn

KILN = "My kiln cracked in the frost"


@pytest.fixture
def tell(make_chat, models):
    chat = make_chat(parts=1)

    def tell(text, day=1, minute=0):
        assert chat.take(Turn(text=text, at=f"2026-03-{day:02}T08:{minute:02}Z")).outgoing.reply.error is None
        chat.settle()
        return [message["content"] for message in models.chats[-1]["messages"]]

    return tell


@pytest.fixture
def told_of_the_kiln(tell, models):
    models.facts = "other (kiln): cracked in the frost\nname: Sam"
    for minute, text in enumerate([KILN, "Call me Sam", "one", "two", "three"]):
        tell(text, minute=minute)


def test_a_new_day_changes_nothing_before_the_last_days_first_turn(tell):
    for day in (1, 2, 3):
        tell("Good morning", day)
        before = tell("The bread rose", day, minute=5)

    after = tell("Good morning", day=4)

    assert after[:9] == before[:9]  # the system message and two days of two exchanges
    assert "Today is day 3 " in before[9]
    assert ["Today is day" in each for each in after] == [False] * 13 + [True]


@pytest.mark.usefixtures("told_of_the_kiln")
def test_the_note_does_not_repeat_the_history_but_keeps_who_they_are(tell):
    *history, last = tell("I mended the kiln", minute=9)

    assert KILN in history[1]
    assert "cracked" not in last
    assert "name: Sam" in last


@pytest.mark.usefixtures("told_of_the_kiln")
@pytest.mark.parametrize("text", ["What happened to my kiln?", "Tell me what I said of the kiln yesterday"])
def test_a_question_or_a_date_gets_its_dated_memories_all_the_same(tell, text):
    last = tell(text, day=2)[-1]

    assert f'Sunday 2026-03-01, they wrote: "{KILN}"' in last
    assert "other (kiln): cracked" in last


@pytest.mark.usefixtures("told_of_the_kiln")
@pytest.mark.slow
def test_what_a_long_message_pushes_out_of_the_history_is_recalled(tell):
    for minute in range(10, 20):
        tell("日本語" * 1200, minute=minute)

    *history, last = tell("I mended the kiln", minute=30)

    assert not any(KILN in each for each in history)
    assert KILN in last
