import os
from contextlib import closing

import pytest

from dinah.core.settings import Settings
from dinah.core.turns import Turn
from dinah.memory.facts.fact import MAX_FACTS
from dinah.memory.summarize import EXTRACT_EVERY
from dinah.runtime.companion import LocalChat
from dinah.runtime.local import LocalEngine
from tests.fakes.models import failure


@pytest.fixture
def facts(chat):
    return lambda: sorted(map(str, chat.engine.memory.facts("ana", "agatha")))


@pytest.fixture
def extract(tell, models, facts):
    """Says something, has the small model answer so, and returns the facts."""

    def extract(said, answer):
        models.facts = answer
        for text in (said, *["ok"] * (EXTRACT_EVERY - 1)):
            tell(text)
        return facts()

    return extract


@pytest.mark.parametrize(
    ("said", "fact"),
    [
        ("hi, my name is ana", "name: ana"),
        ("You can call me Mary Jane.", "name: Mary Jane"),
        ("I live in Rio de Janeiro and I love it", "home: Rio de Janeiro"),
        ("We just moved from Kraków to Lisbon!", "home: Lisbon"),
        ("I work as a night porter at the Ritz", "work: night porter"),
        ("Me mudei para o Porto.", "home: Porto"),
        ("Mam na imię Zofia", "name: Zofia"),
        ("Mi sono trasferita a Bologna.", "home: Bologna"),
        ("اسم من سارا است", "name: سارا"),
        ("私は大阪に住んでいます。", "home: 大阪"),
        ("If I moved to Lisbon I'd be warm", None),
        ("Do I live in Paris?", None),
        ('She said "I live in Rome"', None),
        ("I live in fear of Mondays", None),
        ("Não moro em Curitiba", None),
        ("my name is hard to spell", None),
    ],
)
@pytest.mark.slow
def test_the_plainest_facts_need_no_model(tell, facts, models, said, fact):
    tell(said)
    assert facts() == ([fact] if fact else [])
    assert models.reflections == []


def test_a_changed_fact_replaces_the_old_one(extract):
    assert extract("Greetings from my flat in Kraków", "home: Kraków") == ["home: Kraków"]
    assert extract("Boxes unpacked, Lisbon is home now", "home: Lisbon") == ["home: Lisbon"]


def test_a_fact_can_end(extract):
    assert extract("Chess is my thing", "interest (chess): plays chess") == ["interest (chess): plays chess"]
    assert extract("I gave up chess for good", "interest (Chess): ended") == []


@pytest.mark.parametrize(
    "answer",
    [
        "pet (Biscuit): greyhound",
        "Here are the facts:\n- **Pet (Biscuit):** greyhound.\n- work: none",
        '```json\n{\n  "pet (Biscuit)": "greyhound",\n  "home": null\n}\n```',
        "1. pets (Biscuit): greyhound\nhome: Paris\nperson (Sam): best friend\nmood: happy",
    ],
)
def test_a_sloppy_answer_is_read_and_what_it_invents_is_dropped(extract, answer):
    assert extract("Biscuit the greyhound says hello", answer) == ["pet (Biscuit): greyhound"]


@pytest.mark.parametrize("secret", ["I have diabetes.", "My salary is 4000.", "Tenho depressão e tomo remédio."])
def test_sensitive_matters_are_neither_shown_to_the_model_nor_taken_from_it(extract, models, secret):
    facts = extract(f"I like chess. {secret}", f"interest (chess): likes chess\nother (chess life): {secret}")
    assert facts == ["interest (chess): likes chess"]
    assert secret not in models.reflections[-1]["messages"][-1]["content"]


def test_a_question_or_an_echo_of_the_form_does_not_overwrite_a_name(extract, tell):
    tell("My name is Marta.")
    assert extract("Is my name Rumpelstiltskin? Guess my name.", "name: name\nname: Rumpelstiltskin") == ["name: Marta"]


@pytest.mark.slow
def test_the_embedded_model_is_reminded_of_what_has_left_its_short_window(clock):
    with closing(LocalChat(LocalEngine(Settings.parse(os.environ), clock))) as chat:
        for text in ("My dog Biscuit chewed my shoes.", "I made soup.", "The bus was late.", *["ok"] * 3):
            chat.take(Turn(text=text))
        shown = chat.take(Turn(text="What is my puppy called?")).state.answer.fitted.messages
    assert "My dog Biscuit chewed my shoes." in shown[-1].content


def test_facts_wait_for_a_model_that_is_down(extract):
    assert extract("Biscuit the greyhound says hello", failure(402)) == []
    assert extract("ok", "pet (Biscuit): greyhound") == ["pet (Biscuit): greyhound"]


def test_messages_that_the_model_refuses_are_passed_over(extract, tell, models):
    extract("Something unspeakable", failure(400, "content_filter"))
    tell("The kettle is on")
    assert len(models.reflections) == 1


def test_facts_are_extracted_after_the_reply_has_gone_and_from_ones_own_words_only(bot, models, discord):
    sent = []
    models.facts = lambda _: sent.append(len(discord.messages)) or "none"
    for _ in range(EXTRACT_EVERY):
        before = len(discord.messages)
        bot.mention("Look at this greyhound", forwarded="I live in Oslo.")
    assert sent[0] > before
    assert "Oslo" not in models.reflections[0]["messages"][-1]["content"]


@pytest.mark.slow
def test_a_channels_reflection_is_not_shown_private_facts(tell, chatter, models):
    tell("I live in Kraków.")
    chatter(EXTRACT_EVERY, place="s/c")
    assert "Kraków" not in models.reflections[-1]["messages"][-1]["content"]


@pytest.mark.slow
def test_the_set_is_bounded_and_keeps_who_they_are(extract, tell):
    tell("My name is Ana.")
    for start in range(0, MAX_FACTS + 10, 10):
        things = [f"thing{number}" for number in range(start, start + 10)]
        facts = extract(" ".join(things), "\n".join(f"interest ({each}): {each}" for each in things))
    assert len(facts) == MAX_FACTS
    assert "name: Ana" in facts
    assert "interest (thing0): thing0" not in facts
    assert "thing17" in tell("tell me about thing17").partition("Earlier messages")[0]
