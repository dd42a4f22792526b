"""The skill inside the bot: commands, tools, and results that the model cannot change."""

import io
import json
from pathlib import Path

import pytest
from PIL import Image

from dinah.core.outgoing import FileRecipe
from dinah.core.turns import Turn
from dinah.features.maths.child import Children
from tests.fakes.models import failure, tool_calls
from tests.support.processes import run_dinah

VAGUE = "hmm, interesting"  # no tool reads anything in it
POWER = "1267650600228229401496703205376"


@pytest.fixture
def alisa(make_bot):
    return make_bot(DINAH_PERSONA="alisa")


@pytest.fixture
def ask(make_chat):
    chat = make_chat("alisa")
    return lambda text: chat.take(Turn(text=text)).outgoing.reply


def height_of(png):
    return Image.open(io.BytesIO(png)).height


def test_the_commands_need_no_model_and_are_public(alisa, models):
    (result,) = alisa.run("math", options={"operation": "integrate", "formula": "x²", "from": "0", "to": "1"}).messages
    (plot,) = alisa.run("plot", formula="tan x").messages
    (latex,) = alisa.run("latex", formula=r"\sum_{k=1}^n k").messages

    assert result.text == "Read as `∫ x^2 dx, x = 0 … 1`\n**Result:** `1/3` ≈ `0.3333333333`\n-# Exact, and checked."
    assert height_of(plot.files["plot.png"]) > 500
    assert (list(result.files), list(latex.files)) == (["result.png"], ["latex.png"])
    assert (models.requests, result.ephemeral) == ([], False)


def test_a_formula_that_is_echoed_stays_in_its_code_span(alisa):
    (text,) = alisa.run("math", operation="simplify", formula="x`@everyone\n**hi**").texts
    assert text == "I can't read `＠`, at character 3: `x'▸＠everyone **hi**`"


def test_the_result_is_placed_by_code_whatever_the_model_says(ask, models):
    models.default = "It is about 12."
    reply = ask("quanto é 2^100?")

    assert reply.messages == [f"Li como `2^100`\n**Resultado:** `{POWER}`\n-# Exato e conferido.\n\nIt is about 12."]
    assert reply.data["maths_calculate"]["result"] == POWER
    assert "Don't repeat it" in models.last_turn


@pytest.mark.parametrize(("draft", "comment"), [("A lot.", "\n\nA lot."), (failure(400), "")])
def test_the_result_stands_unchanged_between_a_rules_formulas(make_chat, models, tmp_path, draft, comment):
    checks = "checks:\n- opens_with: Ahoy!\n- closes_with: Fair winds.\n- bold: Exact"
    (tmp_path / "culture").mkdir()
    (tmp_path / "culture/ahoy.md").write_text(f"---\nname: Ahoy\n{checks}\n---\nBe a sailor.")
    models.default = draft

    reply = make_chat("alisa", DINAH_PROMPTS=str(tmp_path)).take(Turn(text="what is 2^100?")).outgoing.reply

    result = f"Read as `2^100`\n**Result:** `{POWER}`\n-# Exact, and checked."
    assert reply.messages == [f"Ahoy!\n\n{result}{comment}\n\nFair winds."]


def test_with_the_model_down_the_result_is_the_whole_reply(ask, models):
    models.default = failure(500)
    assert ask("what is 2^100?").messages == [f"Read as `2^100`\n**Result:** `{POWER}`\n-# Exact, and checked."]


def test_a_call_that_repeats_the_readers_is_shown_once(ask, models):
    models.say(tool_calls(("maths_plot", {"formula": "x^2"})), "A parabola.")
    reply = ask("plot x^2")
    assert (reply.messages[0].count("Plot of"), len(reply.files), list(reply.data)) == (1, 1, ["maths_plot"])


def test_a_tool_used_twice_keeps_both_results_files_and_data(ask, models):
    models.say(
        tool_calls(("maths_plot", {"formula": "x^2"}), ("maths_plot", {"formula": "x^3", "lower": None})), "Two."
    )
    reply = ask(VAGUE)

    assert reply.messages[0].count("Plot of") == 2
    assert [each["read_as"] for each in reply.data.values()] == ["x^2", "x^3"]
    assert len({Path(path).read_bytes() for path in reply.files}) == 2


def test_a_models_typo_goes_back_to_it_and_not_to_the_person(ask, models):
    calls = [tool_calls(("maths_calculate", {"operation": "diff", "formula": each})) for each in ("x^", "x^2")]
    models.say(*calls, "Done.")
    (message,) = ask(VAGUE).messages

    assert "ends too soon" in models.last_prompt
    assert "ends too soon" not in message
    assert "`2*x`" in message


def test_a_refusal_that_no_rewording_mends_is_said_by_code(ask, models):
    models.say("It is 4.")
    assert ask("what is 9^9^9^9").messages[0].startswith("The result would be too big")


def test_a_picture_is_drawn_once_and_its_recipe_alone_draws_it_again(alisa, monkeypatch):
    asked, ask_engine = [], Children.ask
    monkeypatch.setattr(Children, "ask", lambda *given: asked.append(given) or ask_engine(*given))

    alisa.run("plot", formula="x^5")
    assert len(asked) == 1
    recipe = FileRecipe("plot.png", "maths", {"problem": {"operation": "plot", "formula": "x^6"}, "language": None})
    assert height_of(alisa.engine.render(recipe)) > 500


def test_the_words_survive_a_picture_that_cannot_be_redrawn(make_bot):
    bot = make_bot(DINAH_MATHS_FUNCTION="unreachable")  # tests point AWS at a closed port on loopback
    make_bot()  # another in the same process draws by its own settings
    recipe = FileRecipe("plot.png", "maths", {"problem": {"operation": "plot", "formula": "x"}, "language": "pt"})
    assert height_of(bot.engine.render(recipe)) == 120


@pytest.mark.slow
def test_the_command_line_takes_a_leading_minus():
    done = run_dinah("math", "integrate", "-x^2", "--from", "-3", "--to", "0", "--json")
    assert json.loads(done.stdout) == {
        "read_as": "∫ -x^2 dx, x = -3 … 0",
        "result": "-9",
        "latex": "-9",
        "numbers": [-9.0],
        "exact": True,
        "notes": [],
        "error": None,
    }


@pytest.mark.slow
def test_the_command_line_refuses_in_one_line():
    done = run_dinah("math", "simplify", "foo(x)", "--json")
    assert done.returncode == 1
    assert "foo" in json.loads(done.stdout)["error"]
