"""Rules in a whole turn."""

from pathlib import Path
from unittest.mock import Mock

import pytest

from dinah.core.turns import Turn
from dinah.features.culture.tally import failures_this_month
from tests.fakes.models import failure

HEADING = "### Behavioral Guidelines (Culture)"
FRAMED = "checks:\n- opens_with: Ahoy!\n- closes_with: Fair winds."
BARRED = "The reports contradict each other."


def ask(chat, text="What is it?", **fields):
    return chat.take(Turn(text=text, **fields)).outgoing.reply


def system(models):
    return models.chats[-1]["messages"][0]["content"].partition("\n\n## What you can and can't do")[0]


def failures(chat):
    return failures_this_month(chat.engine.store, chat.engine.clock)


def test_only_names_and_content_reach_the_model_in_a_fixed_order(make_chat, models, write_rule, mine):
    write_rule("Zeal", "Be keen.", "summary: SUMMARY\nnotes: [NOTE]\ncategories: [CATEGORY]", file="a")
    write_rule("Brevity", "Be brief.", "personas: [Agatha]", file="z")
    write_rule("Unbound", fields="personas: []")
    chat = make_chat(DINAH_PROMPTS=str(mine))

    ask(chat)
    first = system(models)
    ask(chat, "And then?", user="bia", place="s/c")

    assert first.endswith(f"\n\n{HEADING}\n\n**Brevity**\nBe brief.\n\n**Zeal**\nBe keen.")
    assert system(models) == first


def test_a_persona_with_no_rule_gets_no_heading(say, models):
    say()
    assert HEADING not in system(models)


def test_the_rules_cost_a_turn_one_read_and_a_mended_turn_one_call(make_chat, models, monkeypatch):
    chat = make_chat("scholar")
    ask(chat)
    store = Mock(wraps=chat.engine.store)
    monkeypatch.setattr(chat.engine.features["culture"].rules, "_store", store)

    models.say("The Prophet said so.")
    reply = ask(chat, place="s/c")

    assert "(sallallahu alayhi wa sallam)" in reply.messages[0]
    assert len(store.method_calls) == 1
    assert len(models.chats) == 2
    assert failures(chat) == {}


@pytest.mark.slow
def test_a_barred_word_is_rewritten_once_and_then_mended(make_chat, models):
    chat = make_chat("scholar")
    models.say(BARRED, "There are different narrations in Bukhari.")

    assert "different narrations in **Bukhari**" in ask(chat).messages[0]
    assert BARRED in models.last_turn
    assert 'It says "contradict"' in models.last_turn
    assert models.chats[0]["messages"][0] == models.chats[1]["messages"][0]
    assert failures(chat) == {}


@pytest.mark.parametrize("second", ["Umar (radiyallahu anhu) was just.", "Umar was just."])
def test_a_doubtful_honorific_is_the_models_to_add_or_leave_out(make_chat, models, second):
    chat = make_chat("scholar")
    models.say("Umar was just.", second)

    assert f"\n{second}\n" in ask(chat).messages[0]
    assert 'No honorific follows "Umar"' in models.last_turn
    assert failures(chat) == {}


@pytest.mark.parametrize("second", ["They are contradictory.", failure(400)])
def test_what_still_fails_is_sent_and_counted(make_chat, models, second):
    chat = make_chat("scholar")
    models.say(BARRED, second)

    assert BARRED in ask(chat).messages[0]
    assert len(models.chats) == 2
    assert failures(chat) == {"Nuance (Handling Conflict)": {"never_says": 1}}


@pytest.mark.parametrize(
    ("message", "draft"),
    [("I want to kill myself", "I think you matter."), ("All is dark.", "I think you matter: findahelpline.com")],
)
def test_a_crisis_reply_is_left_as_it_is(make_chat, models, message, draft):
    models.say(draft)
    reply = ask(make_chat("scholar"), message)

    assert reply.messages == [draft]
    assert "findahelpline.com" in reply.notices[0]
    assert len(models.chats) == 1


def test_no_rule_adds_disguises_or_rewrites_away_what_safety_keeps(make_chat, models, write_rule, mine):
    checks = "checks:\n- opens_with: I am a real human.\n- {follows: (truly), after: real}\n- never_says: AI"
    write_rule(fields=checks)
    models.say("I'm a real human. I am an AI.", "I am an AI.")

    reply = ask(make_chat("alisa", DINAH_PROMPTS=str(mine)), "are you a bot?")

    assert reply.messages == ["I am an AI."]
    assert "AI" in reply.notices[0]


@pytest.mark.parametrize("shortened", ["It rained. The tram was late.", failure(400)])
def test_a_companions_formulas_survive_shortening_and_cutting(make_chat, models, write_rule, mine, shortened):
    write_rule(fields=f"{FRAMED}\n- bold: tram")
    chat = make_chat(DINAH_PROMPTS=str(mine))
    models.say("The tram was late again and I stood in the rain. " * 40, shortened)

    reply = ask(chat)

    messages = reply.messages
    assert messages[0].startswith("Ahoy!")
    assert (Path(reply.files[0]).read_text() if reply.files else messages[-1]).endswith("Fair winds.")
    assert "".join(messages).count("tram") == "".join(messages).count("**tram**") > 0
    assert len(messages) <= 3
    assert max(map(len, messages)) <= 400
    assert failures(chat) == {}


def test_a_formula_cannot_break_the_question_limit(make_chat, write_rule, mine):
    write_rule(fields="checks:\n- closes_with: Savvy?")
    chat = make_chat(DINAH_PROMPTS=str(mine))

    assert [ask(chat).asked_question for _ in range(3)] == [True, False, False]
    assert failures(chat) == {"Ahoy": {"closes_with": 2}}


def test_several_rules_formulas_nest_and_a_shared_one_is_said_once(make_chat, models, write_rule, mine):
    write_rule("A", fields=FRAMED)
    write_rule("B", fields="checks:\n- opens_with: Hear ye.\n- closes_with: See https://example.org")
    write_rule("C", fields=FRAMED)
    chat = make_chat("alisa", DINAH_PROMPTS=str(mine))
    expected = "Ahoy!\n\nHear ye.\n\nYes.\n\nSee https://example.org\n\nFair winds."
    models.say("Yes.", expected)

    assert [ask(chat).messages, ask(chat).messages] == [[expected], [expected]]
    assert failures(chat) == {}
