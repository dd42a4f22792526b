from itertools import pairwise
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dinah.core.errors import SettingsError
from dinah.llm.prompt import Pair, Prompt, fit


def model(budget, *, follows_notes=True):
    return SimpleNamespace(
        name="m", context_tokens=budget, count_tokens=len, follows_notes=follows_notes, calls_tools=True
    )


@given(st.lists(st.integers(1, 400), max_size=40), st.integers(1, 5000), st.integers(512, 4000))
def test_a_prompt_fits_its_budget_and_keeps_the_newest_whole_pairs(sizes, text_size, budget):
    history = [Pair(f"u{index}", "a" * size) for index, size in enumerate(sizes)]
    prompt = Prompt(system="s" * 100, opening="open", history=history, note="note", text="x" * text_size)

    fitted = fit([prompt], model(budget))

    assert sum(len(message.content) for message in fitted.messages) <= fitted.tokens <= budget
    answers = [message.content for message in fitted.messages[2::2]]
    assert [message.role for message in fitted.messages] == ["system", *["user", "assistant"] * len(answers), "user"]
    assert answers == [pair.assistant for pair in history[len(history) - len(answers) :]]
    assert fitted.clipped == (prompt.text not in fitted.messages[-1].content)


def test_history_is_trimmed_in_blocks():
    history = [Pair(f"u{index:03}", "a" * 30) for index in range(200)]
    firsts = [
        fit([Prompt(system="s", history=history[end - 40 : end], history_start=end - 40, text="x")], model(9000))
        .messages[1]
        .content
        for end in range(40, 200)
    ]
    assert sum(before != after for before, after in pairwise(firsts)) == 10


def test_the_richest_form_that_suits_the_model_is_used():
    sizes = {"full": 3000, "short": 200, "tiny": 200}
    forms = [Prompt(form=form, system="s" * size, text="x") for form, size in sizes.items()]
    chosen = [fit(forms, each).prompt.form for each in (model(9000), model(2000), model(9000, follows_notes=False))]
    assert chosen == ["full", "short", "tiny"]


def test_a_persona_too_big_for_the_budget_is_reported():
    with pytest.raises(SettingsError, match="DINAH_CONTEXT_TOKENS"):
        fit([Prompt(system="s" * 600, text="x")], model(512))


@given(st.integers(0, 12), st.integers(0, 14), st.integers(512, 1500))
def test_today_is_given_once_and_memories_are_told_what_is_shown(pairs, pairs_today, budget):
    history = [Pair(f"u{index}", "a" * 90) for index in range(pairs)]
    prompt = Prompt(
        system="s", history=history, today="TODAY", pairs_today=pairs_today, memories=lambda n: "m" * (50 - n), text="x"
    )

    fitted = fit([prompt], model(budget))

    turns = [message.content for message in fitted.messages[1::2]]
    assert fitted.tokens <= budget
    assert ["TODAY" in turn for turn in turns] == [turn is turns[-pairs_today - 1 :][0] for turn in turns]
    assert turns[-1].count("m") == 50 - (len(turns) - 1)
