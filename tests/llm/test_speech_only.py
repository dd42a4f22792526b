"""Only the model's speech is shown or stored."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dinah.core.errors import ModelError, ModelFailure
from dinah.llm.answers import usable
from dinah.llm.model import Completion, Usage
from dinah.turn.speakers import Speakers, own_lines

TOOLS = [{"function": {"name": name}} for name in ("calculate", "top")]


def read(text, tools=()):
    return usable(Completion(text, Usage()), tools)


@pytest.mark.parametrize(
    "written",
    [
        "<thought>hm</thought>Fine.",
        "They want tea.</mm:think>\n\nFine.",
        "<seed:think>hm</seed:think>Fine.",
        "[THINK]hm[/THINK]Fine.",
        "◁think▷hm◁/think▷Fine.",
        "<|channel>thought\nhm<channel|>Fine.<turn|>",
        "<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>Fine.<|return|>",
        "hm<|end|><|start|>assistant<|channel|>final<|message|>Fine.",
        "analysisThey want tea.assistantfinalFine.",
        "<|START_THINKING|>hm<|END_THINKING|><|START_RESPONSE|>Fine.<|END_RESPONSE|>",
        "<think>use `</think>Fine.",
        "<think>I could <tool_call> here</think>Fine.",
        "Fine.<|im_end|>",
        'Fine.\n<tool_call>{"name": "calculate", "arguments": {}}</tool_call>',
        'Fine.\n<tool_call>{"name": "calcu',
    ],
)
def test_reasoning_and_markup_go(written):
    assert read(written).text == "Fine."


@pytest.mark.parametrize("reasoning", ["the ` key ", "I'd say `x", "<think>hm `x", "```py\nx = 1\n"])
@pytest.mark.parametrize("speech", ["Use `y` there.", "Call (`-v`) first.", "Here:\n```py\ny = 2\n```"])
def test_a_stray_backtick_hides_no_closing_tag(reasoning, speech):
    assert read(f"{reasoning}</think>{speech}").text == speech


@pytest.mark.parametrize(
    "speech",
    [
        "Close it with `</think>`.",
        "Type ` and then `</think>`.",
        "Strip `<think>…</think>` first.",
        "```xml\n<think>a</think>\n<tool_call>{}</tool_call>\n```",
        "Qwen writes <think> and </think> around it, and <tool_call> before a call.",
        "The analysis is final.",
        '{"name": "Ana", "arguments": 3}',
    ],
)
def test_a_tag_in_code_or_spoken_of_stays(speech):
    assert read(speech, TOOLS).text == speech
    assert read(f"<think>hm</think>{speech}", TOOLS).text == speech


@given(st.text(st.characters(exclude_characters="<[◁\r", exclude_categories=["C"])))
def test_text_with_no_markup_is_never_changed(text):
    assert read(f"So {text}.").text == f"So {text}."


@pytest.mark.parametrize("blank", ["\u200b", " \u2060\n\ufeff", "\u2800", "<think>hm</think>\u200b", "\u3164\ufe0f"])
def test_a_reply_that_shows_nothing_is_an_empty_answer(blank):
    with pytest.raises(ModelError, match=ModelFailure.BROKEN):
        read(blank)


ARGUMENTS = '{"formula": "x^2"}'


@pytest.mark.parametrize(
    "written",
    [
        f'<tool_call>\n{{"name": "calculate", "arguments": {ARGUMENTS}}}\n</tool_call>',
        f'<tool_call>{{"arguments": {ARGUMENTS}, "name": "calculate"}}',
        "<tool_call>\n<function=calculate>\n<parameter=formula>\nx^2\n</parameter>\n</function>\n</tool_call>",
        "<tool_call>calculate\n<arg_key>formula</arg_key><arg_value>x^2</arg_value></tool_call>",
        f"<function=calculate>{ARGUMENTS}</function>",
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>"
        f"calculate\n```json\n{ARGUMENTS}\n```"
        "<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>"
        f"calculate<｜tool▁sep｜>{ARGUMENTS}"
        "<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
        '<｜DSML｜function_calls>\n<｜DSML｜invoke name="calculate">\n'
        '<｜DSML｜parameter name="formula" string="true">x^2'
        "</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>",
        f"[TOOL_CALLS]calculate[ARGS]{ARGUMENTS}",
        "<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>commentary to=functions.calculate "
        f"<|constrain|>json<|message|>{ARGUMENTS}<|call|>",
        f'{{"name": "calculate", "parameters": {ARGUMENTS}}}',
    ],
)
def test_a_call_written_as_text_is_run(written):
    found = read(written, TOOLS)
    assert found.text == ""
    assert [(call.name, json.loads(call.arguments)) for call in found.tool_calls] == [("calculate", {"formula": "x^2"})]
    assert found.wire["tool_calls"][0]["id"] == found.tool_calls[0].id


def test_a_written_call_that_cannot_be_read_is_asked_for_again():
    with pytest.raises(ModelError, match=ModelFailure.BAD_TOOL_CALL):
        read('Let me see. <tool_call>{"name": "calculate", "arguments": {"formula": </tool_call>', TOOLS)


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("Tea?\nAna: Lovely.\nAgatha: Milk it is.", "Tea?"),
        ("Agatha: Tea?\n\n**Ana:** Lovely.", "Tea?"),
        ("Tea?\nUser: Lovely.", "Tea?"),
        ("Tea?\nFriend: Lovely.\nAgatha: Milk it is.", "Tea?"),
        ("Tea?\nBob: Lovely.\nAna: Yes.\nAgatha: Milk it is.", "Tea?"),
        ("Ana: I want tea.\nAgatha: Kettle's on.", "Kettle's on."),
        ("**Agatha**: Tea.\n\nAgatha: And cake.", "Tea.\n\nAnd cake."),
        ("Assistant: Tea.", "Tea."),
    ],
)
def test_labels_and_lines_written_as_the_person_go(written, kept):
    assert own_lines(written, Speakers("Agatha", "Ana Souza", {"Bob"})) == kept


@pytest.mark.parametrize(
    "written",
    [
        "Ana: you were right.",
        "The scores:\nAna: first\nAgatha: last",
        "Here you are.\nAna: 42 solved",
        "Split it up.\nAna: the cake\nBob: the drinks",
        "Two ways.\nPros: quick\nCons: dear",
        "Like this.\n```\nAna: hi\nAgatha: hello\n```",
        "She wrote this.\n> Ana: hi",
        "Tom: Knock knock.\nSue: Go away.",
    ],
)
def test_a_list_a_quotation_and_other_peoples_dialogue_stay(written):
    assert own_lines(written, Speakers("Agatha", "Ana", {"Bob"})) == written


def test_the_persons_lines_are_neither_shown_nor_stored(make_chat, say, models):
    models.say("Tea?\nAna: Lovely.\nAgatha: Milk it is.")
    assert say(user="ana").messages == ["Tea?"]
    say(user="ana")
    assert "Lovely" not in models.chats[-1]["messages"][-2]["content"]


@pytest.mark.parametrize(
    "asked", ["write a short dialogue between us", "escreve um diálogo nosso", "fix this:\nAna: helo\nAgatha: hi"]
)
def test_a_dialogue_that_was_asked_for_keeps_its_labels(say, models, asked):
    models.say("Agatha: Tea.\n\nAna: Lovely.\n\nAgatha: Milk it is.")
    assert "\n\n".join(say(asked, user="ana").messages) == "Agatha: Tea.\n\nAna: Lovely.\n\nAgatha: Milk it is."
