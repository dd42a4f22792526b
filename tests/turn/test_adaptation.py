import json
import random
from datetime import UTC, datetime, timedelta, timezone
from itertools import pairwise

import pytest

from dinah.core.prompt_folders import PromptFolders
from dinah.core.styles import STYLES
from dinah.turn.adaptation.habits import Habits
from dinah.turn.adaptation.style import StylePreference
from dinah.turn.adaptation.style_chooser import StyleChooser
from dinah.turn.language.lexicon import Lexicon

chooser = StyleChooser(Lexicon(PromptFolders()))
START = datetime(2026, 3, 1, 19, tzinfo=UTC)
TEXTS = {
    "en": {
        "plain": "I am not sure what to think about it all",
        "excited": "That was amazing, I am so happy about it",
        "topic": "I talked to my sister about it again",
        "sad": "I feel so sad and lonely",
        "fun": "I had so much fun with my friends",
        "bye": "gotta go, bye",
    },
    "pt": {
        "plain": "eu ainda não sei o que acho disso tudo",
        "excited": "foi incrível, estou muito feliz com isso",
        "topic": "falei com a minha irmã sobre isso hoje",
        "sad": "estou muito triste hoje",
        "fun": "me diverti muito com meus amigos",
        "bye": "tchau",
    },
    "pl": {
        "plain": "jeszcze nie wiem, co o tym wszystkim myślę",
        "excited": "to było niesamowite, bardzo się cieszę",
        "topic": "rozmawiałam dziś o tym z moją siostrą",
        "sad": "jest mi bardzo smutno",
        "fun": "świetnie się bawiłam z przyjaciółmi",
        "bye": "dobranoc",
    },
}
EN = TEXTS["en"]
in_each_language = pytest.mark.parametrize("say", TEXTS.values(), ids=TEXTS)


class Person:
    def __init__(self, **style):
        self.habits, self.at, self.style = Habits(), START, StylePreference(**style)

    def would_get(self, text, **gap):
        at = self.at + timedelta(**gap or {"minutes": 5})
        return chooser.choose(self.habits, text, at, self.style, crisis=False).style

    def says(self, text, crisis=False, **gap):
        self.at += timedelta(**gap or {"minutes": 5})
        choice = chooser.choose(self.habits, text, self.at, self.style, crisis=crisis)
        habits = chooser.observe(self.habits, text, self.at, choice, crisis=crisis)
        self.habits = Habits.from_dict(json.loads(json.dumps(habits.to_dict())))
        assert self.habits == habits
        return choice.style


def regular(text, **style):
    person = Person(**style)
    for _ in range(12):
        person.says(text, days=1)
    return person


@in_each_language
def test_a_long_gap_alone_changes_the_choice(say):
    person = regular(say["plain"])
    person.says(say["excited"])
    assert person.would_get(say["plain"], days=1) == "playful"
    assert person.would_get(say["plain"], days=4) == "caring"


@in_each_language
def test_short_gaps_alone_change_the_choice(say):
    quick, slow = regular(say["plain"]), regular(say["plain"])
    assert [quick.says(say["plain"], seconds=20) for _ in range(3)][-1] == "playful"
    assert [slow.says(say["plain"], minutes=10) for _ in range(3)][-1] == "caring"


@in_each_language
def test_intensity_alone_changes_the_choice(say):
    person = regular(say["plain"])
    assert person.would_get(say["plain"]) == "caring"
    assert person.would_get(say["excited"]) == "playful"
    person.says(say["excited"])
    assert person.would_get(say["plain"]) == "playful"
    assert person.would_get(say["plain"].upper() + "!") == "caring"  # shouting is no sign of joy


@in_each_language
def test_a_recurring_topic_alone_changes_the_choice(say):
    assert regular(say["plain"]).would_get(say["topic"]) == "caring"
    assert regular(say["topic"]).would_get(say["topic"]) == "mysterious"


@in_each_language
def test_habits_alone_change_the_choice(say):
    person = regular(say["plain"])
    assert person.would_get(say["plain"], hours=24) == "caring"
    assert person.would_get(say["plain"], hours=32) == "mysterious"
    assert person.would_get("ok", hours=24) == "reserved"


def test_a_much_longer_message_gets_care():
    person = regular(EN["plain"])
    for _ in range(3):
        person.says(EN["excited"])
    assert person.would_get(EN["plain"]) == "playful"
    assert person.would_get(EN["plain"] * 5) == "caring"


def test_another_offset_is_the_same_hour():
    person = regular(EN["plain"])
    person.at = person.at.astimezone(timezone(timedelta(hours=9)))
    assert person.would_get(EN["plain"], days=1) == "caring"


def test_a_message_out_of_order_is_no_absence():
    person = regular(EN["plain"])
    person.says(EN["excited"])
    latest = person.habits.last_at
    assert person.says(EN["plain"], days=-5) == "playful"
    assert person.habits.last_at == latest


def test_the_style_does_not_flip_with_every_message():
    person = regular(EN["plain"])
    chosen = [person.says(text) for text in [EN["excited"], "ok"] * 6]
    assert 1 <= sum(one != other for one, other in pairwise(chosen)) <= 4


@in_each_language
def test_distress_beats_a_pin_and_lingers(say):
    person = Person(pinned="playful")
    chosen = [person.says(text) for text in [say["plain"], say["sad"], *[say["excited"]] * 4]]
    assert chosen == ["playful", "caring", "caring", "caring", "caring", "playful"]


def test_a_crisis_beats_a_pin_and_lingers_longer():
    person = Person(pinned="jealous")
    assert person.says("haha", crisis=True) == "caring"
    assert [person.says(EN["fun"]) for _ in range(6)] == ["caring"] * 5 + ["jealous"]


@in_each_language
def test_jealousy_is_one_tease_and_only_for_those_who_ask(say):
    assert regular(say["plain"]).would_get(say["fun"]) != "jealous"
    person = regular(say["plain"], jealousy=True)
    assert [person.says(say["fun"]) == "jealous" for _ in range(3)] == [True, False, False]


@in_each_language
@pytest.mark.parametrize("style", [{"jealousy": True}, {"pinned": "jealous"}])
def test_jealousy_never_meets_a_goodbye_or_a_return(say, style):
    person = regular(say["plain"], **style)
    assert person.would_get(say["fun"]) == "jealous"
    assert person.would_get(f"{say['fun']}, {say['bye']}") != "jealous"
    assert person.would_get(say["fun"], days=5) != "jealous"


@in_each_language
def test_a_varied_month_reaches_every_style(say):
    person, chance = Person(jealousy=True), random.Random(1)
    texts = [*say.values(), say["plain"], say["plain"], say["excited"], "ok", "ok"]
    chosen = {
        person.says(chance.choice(texts), **gap)
        for _ in range(30)
        for gap in ({"hours": 23.8}, {"minutes": 4}, {"minutes": 8})
    }
    assert chosen == set(STYLES)


def test_habits_stay_small_in_the_costliest_script():
    person, chance = Person(), random.Random(1)
    for _ in range(200):
        word = "".join(chance.choices("カキクケコサシスセソ", k=11))
        person.says(f"{word}が好きです", hours=chance.randrange(9))
        person.habits = chooser.asked_about(person.habits, word, person.at)
    assert len(person.habits.topics) == 12
    assert len(json.dumps(person.habits.to_dict())) < 2000


def test_missing_and_unknown_keys_are_tolerated():
    assert Habits.from_dict({"turns": 3, "from_a_later_version": 1}) == Habits(turns=3)
