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
def test_the_plainest_facts_are_found_when_the_models_answer_is_unreadable(tell, facts, models, said, fact):
    tell(said)
    assert facts() == ([fact] if fact else [])
    assert len(models.reflections) == bool(fact)


def test_no_pattern_makes_a_fact_of_what_the_model_has_judged(tell, facts, models):
    models.facts = "home: Porto"
    tell("I live in Porto.")
    models.facts = "none"
    tell("Put this into French: I live in Paris.")
    assert facts() == ["home: Porto"]
    models.facts = failure(402)
    tell("We moved to Lisbon.")
    assert facts() == ["home: Lisbon"]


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
def test_a_tiny_model_is_neither_shown_sensitive_matters_nor_believed_about_them(chat, extract, models, secret):
    chat.engine.models().small[0].follows_notes = False
    facts = extract(f"I like chess. {secret}", f"interest (chess): likes chess\ninterest (chess life): {secret}")
    assert facts == ["interest (chess): likes chess"]
    assert secret not in models.reflections[-1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("said", "fact"),
    [
        ("I'm a nurse in Porto", "work: nurse"),
        ("my sister Faith lives in Leeds", "person (Faith): sister, lives in Leeds"),
        ("I love Red Dead Redemption", "interest (games): loves Red Dead Redemption"),
        ("tenho entrevista no Banco do Brasil dia 12", "plan (entrevista): 2027-02-12 no Banco do Brasil"),
        ("Any sauce without peanuts, as I'm allergic?", "standing (peanuts): never suggest peanuts"),
    ],
)
def test_a_capable_model_judges_what_is_private(extract, models, said, fact):
    assert extract(said, fact) == [fact]
    assert said in models.reflections[-1]["messages"][-1]["content"]


def test_a_consequence_is_borne_out_by_a_quotation_which_is_not_kept(extract):
    answer = 'standing (sweets): no sweets // "I’m diabetic"\nstanding (shellfish): never shellfish // my allergy'
    assert extract("Bad luck, I'm diabetic", answer) == ["standing (sweets): no sweets"]


def test_the_model_overrules_a_pattern(extract):
    assert extract("I work as a fake wizard on Sundays", "work: children's entertainer // work as a fake wizard") == [
        "work: children's entertainer"
    ]


@pytest.mark.parametrize(
    ("said", "secret"),
    [
        ("my wifi password is tulip-garden", "tulip-garden"),
        ("The password for my work laptop is Tr0ub4dor", "Tr0ub4dor"),
        ("new PIN: 4471, don't tell", "4471"),
        ("a senha do banco é girassol", "girassol"),
        ("moje hasło to zielonykot", "zielonykot"),
        ("my card is 4111 1111 1111 1111 123", "4111"),
        ("amex 3782-822463-10005", "822463"),
        ("card 5555555555554444", "5555"),
    ],
)
def test_passwords_and_card_numbers_are_never_facts(extract, models, said, secret):
    assert extract(said, f"other (secret): {said}") == []
    assert secret not in models.reflections[-1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "said",
    [
        "I build a password manager",
        "I collect enamel pins since 2019",
        "My book's ISBN is 9780141036069",  # it passes a card's check, as the next does
        "My server's id is 1234567890123456785",
    ],
)
def test_what_is_only_like_a_secret_is_kept(extract, said):
    assert extract(said, f"other (thing): {said}") == [f"other (thing): {said}"]


def test_in_a_channel_no_name_from_her_reply_enters_a_persons_facts(tell, models, facts):
    models.default = "Zbigniew has a greyhound too."
    models.facts = "pet (Biscuit): greyhound\nperson (Zbigniew): also has a greyhound"
    for text in ("Biscuit is my greyhound", *["ok"] * (EXTRACT_EVERY - 1)):
        tell(text, place="s/c")
    assert facts() == ["pet (Biscuit): greyhound"]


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


def test_a_password_is_hidden_in_a_recalled_message(tell):
    tell("The wifi password is tulip-garden", place="s/c")
    prompt = tell("What was my wifi?")
    assert "The wifi […]" in prompt
    assert "tulip" not in prompt


def test_a_fact_keeps_the_quotation_mark_that_it_ends_with(extract):
    assert extract("I always say no bag", 'other (joke): always says "no bag" // say no bag') == [
        'other (joke): always says "no bag"'
    ]
