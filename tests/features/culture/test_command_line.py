import pytest
from typer.testing import CliRunner

from dinah.cli.main import app
from dinah.core.prompt_folders import PromptFolders
from dinah.features.culture.cli.evaluation import read_evaluation

EVALUATION = read_evaluation(PromptFolders())


@pytest.fixture
def dinah(models, mine):
    environment = models.settings | {"DINAH_PROMPTS": str(mine)}
    return lambda *arguments, **more: CliRunner().invoke(app, arguments, env=environment, **more)


def test_diff_shows_what_sync_then_does_and_list_keeps_the_past(dinah, write_rule):
    write_rule(content="One.", fields="personas: [zoey]")
    assert "No rules" in dinah("culture", "list").output
    assert "'zoey', which has no persona folder" in dinah("culture", "sync").stderr

    path = write_rule(content="Two.")
    assert {"to be updated: Ahoy", "  -One.", "  +Two."} <= set(dinah("culture", "diff").output.splitlines())
    assert dinah("culture", "sync").output == "updated: Ahoy\n"
    assert dinah("culture", "diff").output == "The store matches the files.\n"

    path.unlink()
    assert dinah("culture", "sync").output == "retired: Ahoy\n"
    assert "Ahoy" not in dinah("culture", "list").output
    assert all(text in dinah("culture", "list", "--all").output for text in ("retired", "One.", "Two."))


def test_try_shows_what_the_files_would_do_with_no_model(dinah, models, write_rule):
    write_rule(fields="personas: [alisa]\nchecks:\n- opens_with: Ahoy!")
    answer = "Abu Bakr met Umar. The reports contradict it."

    shown = dinah("culture", "try", answer, "--persona", "scholar").output

    assert "\n\nAbu Bakr (radiyallahu anhu) met Umar. The" in shown
    assert "follows (Umar): left to the model" in shown
    assert "never_says (contradict): sent back for a rewrite" in shown
    assert dinah("culture", "try", "--persona", "alisa", input=answer).output.startswith(f"Ahoy!\n\n{answer}\n")
    assert "Bismillah" not in dinah("culture", "try", "Welcome.", "--question", "thanks").output
    assert "give a sample answer" in dinah("culture", "try", input="").stderr
    assert "limit of 300 KB" in dinah("culture", "try", input="a " * 200_000).stderr
    assert not models.chats
    assert "No rules" in dinah("culture", "list").output


def test_chat_reports_a_broken_rule_and_goes_on(dinah, write_rule):
    dinah("culture", "sync")
    write_rule(content="")

    result = dinah("chat", "--json")

    assert (result.exit_code, result.stdout) == (0, "")
    assert "ahoy.md, line 4" in result.stderr


@pytest.mark.slow
def test_the_evaluation_tells_the_first_draft_from_what_was_sent(dinah, models):
    def answer(chat):
        is_rewrite = "The draft:" in chat["messages"][-1]["content"]
        return f"Abu Hurayrah is quoted in Bukhari, and the reports {'differ' if is_rewrite else 'contradict it'}."

    models.default = answer
    result = dinah("evaluate", "culture")

    assert result.exit_code == 0
    for check in ("opens_with", "closes_with", "follows", "bold", "never_says"):
        assert f"| {check} | 0/36 (0%) | 36/36 (100%) |" in result.output
    assert "| same_language | 16/36 (44%) | 16/36 (44%) |" in result.output


@pytest.mark.slow
def test_the_evaluation_fails_when_a_rule_does_not_do_its_work(dinah, write_rule):
    write_rule("Adab", file="adab")

    result = dinah("evaluate", "culture")

    assert result.exit_code == 1
    assert "| opens_with | 0/36 (0%) | 0/36 (0%) |" in result.output


@pytest.mark.parametrize(
    ("answer", "check"),
    [
        ("Aisha (radiyallahu anhu) said so.", "follows"),
        ("Muhammad Ali (radiyallahu anhu) boxed.", "no_namesake"),
        ("The Prophet (peace be upon him) (sallallahu alayhi wa sallam) said so.", "not_twice"),
        ("Bismillah. Bismillah. Yes.", "not_twice"),
        ("**See** Sahih Muslim.", "bold"),
    ],
)
def test_the_judge_catches_what_mending_could_get_wrong(answer, check):
    assert EVALUATION.judge.verdicts(answer, "", "en")[check] is False


@pytest.mark.parametrize(
    "answer",
    ["Aisha (May Allah be pleased with her).", "Uthman Ibn-Affan (radiyallahu anhu).", "**Umar** (r.a) said so."],
)
def test_the_judge_takes_a_right_honorific_however_the_words_are_cased(answer):
    assert EVALUATION.judge.verdicts(answer, "", "en")["follows"] is True
