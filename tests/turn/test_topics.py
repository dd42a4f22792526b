from datetime import UTC, datetime, timedelta

import pytest

from dinah.core.prompt_folders import PromptFolders
from dinah.turn.adaptation.habits import Habits
from dinah.turn.adaptation.style import StylePreference
from dinah.turn.adaptation.style_chooser import StyleChooser
from dinah.turn.language.lexicon import Lexicon

chooser = StyleChooser(Lexicon(PromptFolders()))
START = datetime(2026, 3, 1, 19, tzinfo=UTC)
NEXT_DAY = START + timedelta(days=1)


def after(*texts, crisis_at=None):
    habits = Habits()
    for index, text in enumerate(texts):
        at, crisis = START + timedelta(minutes=index), index == crisis_at
        choice = chooser.choose(habits, text, at, StylePreference(), crisis=crisis)
        habits = chooser.observe(habits, text, at, choice, crisis=crisis)
    return habits


@pytest.mark.parametrize(
    ("text", "topics"),
    [
        ("My sister called yesterday", {"sister"}),
        ("I have a job interview tomorrow", {"job interview"}),
        ("my grumpy cat broke the new telescope", {"cat"}),
        ("my sister’s wedding is soon", {"sister", "wedding"}),
        ("amanhã tenho uma entrevista de emprego", {"entrevista de emprego"}),
        ("minha irmã chegou hoje", {"irmã"}),
        ("Jutro mam egzamin", {"egzamin"}),
        ("oggi ho visto mia sorella", {"sorella"}),
        ("فردا امتحان دارم", {"امتحان"}),
        ("明日面接があるから、ギターは弾かない", {"面接", "ギター"}),
    ],
)
def test_nouns_become_topics_as_written(text, topics):
    assert set(chooser.topics(after(text), "hi", NEXT_DAY)) == topics


@pytest.mark.parametrize(
    "text",
    [
        "well I think that is really the thing",
        "look at https://example.com/my/garden and <@123456> or @garden",
        "it is the 42nd",
        "this is the `garden` one",
        "my fucking printer",
        "my diabetes is worse",
        "the lump worries my doctor",
        "I can't pay my mortgage",
        "we went to the church",
        "I read about the election",
        "my dog died",
        "minha terapia foi hoje",
        "mam kredyt w banku",
        "il mio stipendio è basso",
        "فردا با دکتر قرار دارم",
        "明日は病院に行く",
        "tengo una cita con mi abogado",
    ],
)
def test_what_is_never_kept(text):
    assert after(text, text).topics == ()


def test_nothing_is_kept_from_a_crisis_or_just_after_it():
    assert after("I am on the bridge", "it is near my school", crisis_at=0).topics == ()


@pytest.mark.parametrize(
    "texts",
    [
        ("I love my puppy", "the puppies are here"),
        ("moja siostra jest tutaj", "to dla mojej siostry"),
        ("eu tenho uma prova", "as provas são hoje"),
    ],
)
def test_endings_do_not_split_a_topic(texts):
    assert [topic.mentions for topic in after(*texts).topics] == [2]


def test_a_noun_on_no_list_is_offered_once_it_has_come_up_twice():
    assert chooser.topics(after("I saw the new telescope", "it is a telescope, in a box"), "hi", NEXT_DAY) == [
        "telescope"
    ]


def test_words_that_only_start_alike_stay_apart():
    assert len(after("I like my car", "I like my carpet").topics) == 2


def test_the_most_mentioned_comes_first_and_three_are_offered():
    habits = after("my garden", "my bike", "my guitar", "my thesis", "oh, the guitar")
    assert chooser.topics(habits, "hi", NEXT_DAY) == ["guitar", "thesis", "bike"]


def test_a_topic_in_this_message_is_not_offered():
    assert chooser.topics(after("my garden", "my bike"), "Bikes are great", NEXT_DAY) == ["garden"]


def test_a_topic_just_raised_waits_a_few_turns():
    soon = START + timedelta(minutes=10)
    assert chooser.topics(after("my garden", "yes"), "hi", soon) == []
    assert chooser.topics(after("my garden", "yes", "no", "yes"), "hi", soon) == ["garden"]


def test_a_topic_cools_down_after_she_asks_and_is_forgotten_in_the_end():
    habits = chooser.asked_about(after("my job interview", "my bike"), "How was the interview?", NEXT_DAY)
    assert chooser.topics(habits, "hi", NEXT_DAY + timedelta(days=1)) == ["bike"]
    assert chooser.topics(habits, "hi", NEXT_DAY + timedelta(days=4)) == ["bike", "job interview"]
    assert chooser.topics(habits, "hi", NEXT_DAY + timedelta(days=40)) == []
