import json
import os
import subprocess

import pexpect
import pytest

import dinah
from dinah import Companion, Turn
from tests.media.making import b64, pdf
from tests.support.processes import DINAH, PLAIN, run_dinah

FIELDS = ["messages", "delays", "asked_question", "day", "strategy", "notices", "files", "data", "error"]

pytestmark = pytest.mark.slow


def chat_json(stdin, settings, *flags):
    result = run_dinah("chat", "--json", *flags, settings=settings, stdin=stdin)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


def test_a_program_sends_a_pdf_with_no_text_beside_it(models):
    (reply,), _ = chat_json(json.dumps({"file": b64(pdf("Rent is due."))}).encode(), models.settings)
    assert (reply["error"], "Rent is due." in models.last_turn) == (None, True)


def test_the_terminal_shows_no_raw_mention_and_no_note_to_the_model(models):
    chat_json(b'{"text": "see http://127.0.0.1:9/x", "user": "me"}', models.settings)
    models.default = "Ask <@123>, or type `<@456>`."
    typed = b"/access allow user:7\n/access list\n/sharing on\nhi\n"
    shown = run_dinah("chat", "--name", "Wren", settings=models.settings, stdin=typed).stdout
    assert any("Wren" in str(each["messages"]) for each in models.chats)
    assert "You: see http://127.0.0.1:9/x\n" in shown
    assert all(each in shown for each in ("@me", "@7", "#terminal", "Ask @123, or type `<@456>`"))
    assert not any(each in shown.replace("`<@456>`", "") for each in ("<@", "<#"))


def test_memory_in_the_terminal(models):
    typed = "I live in Oslo.\n/memory correct home: New York\n/memory\n/memory forget oslo\n1\n/memory erase\n"
    shown = run_dinah("chat", settings=models.settings, stdin=typed.encode()).stdout
    assert all(each in shown for each in ("`home`: `New York`", "Messages: 2.", "1. "))


def test_the_terminal_can_confirm_forgetting_much_and_takes_an_offset_with_its_minutes(models):
    typed = (
        "My cello is loud.\n" * 21 + "/memory forget cello\n/memory forget cello confirm:true\n/timezone UTC-03:00\n"
    )
    settings = models.settings | {"DINAH_PERSONA": "scholar"}  # who does not pause
    shown = run_dinah("chat", settings=settings, stdin=typed.encode()).stdout
    assert all(each in shown for each in ("Nothing was erased", "Messages: 42.", "UTC-3")), shown[-900:]


def test_each_line_gets_one_line_with_every_field_and_bad_ones_stop_nothing(models):
    lines = [
        '{"text": "hi", "user": 42, "mine": 1}',
        "{oops",
        "[]",
        "",
        '{"text": "hi", "usr": "x"}',
        '{"TEXT": "bye"}',
    ]
    replies, errors = chat_json("\n".join(lines).encode(), models.settings)

    assert [list(reply) for reply in replies] == [FIELDS] * 5
    assert [bool(reply["messages"]) for reply in replies] == [True, False, False, False, True]
    assert "not valid JSON" in replies[1]["error"]
    assert "Did you mean `user`" in replies[3]["error"]
    assert errors == ""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("flags", "line"), [(["--json"], '{{"text": "{}"}}'), ([], "{}")])
def test_input_reads_the_same_however_it_was_saved(models, encoding, flags, line):
    models.default, said = "Sim.", "Olá, você está aí? Não é fácil."
    run_dinah("chat", *flags, settings=models.settings, stdin=f"{line.format(said)}\r\n".encode(encoding))
    assert models.last_turn.endswith(said)
    assert "\ufeff" not in models.last_turn


def test_explain_shows_the_prompt_and_the_reason_on_standard_error(models):
    replies, errors = chat_json(b'{"text": "hi"}', models.settings | {"DINAH_CONTEXT_TOKENS": "2000"}, "--explain")
    assert len(replies) == 1
    assert models.last_turn in errors
    assert "Style: caring (" in errors
    assert "short form of the profile is in use" in errors


def test_a_program_gets_the_same_turn_from_the_same_store(models):
    (first,), _ = chat_json(b'{"text": "remember me", "event_id": "e"}', models.settings)
    with Companion(settings=models.settings) as companion:
        assert companion.reply(Turn(text="remember me", event_id="e")).to_dict() == first
        companion.reply(Turn(text="again"))
    assert "remember me" in models.last_prompt


def test_the_public_names():
    assert [getattr(dinah, name).__name__ for name in dinah.__all__] == ["Companion", "DinahError", "Reply", "Turn"]


@pytest.mark.parametrize(
    ("arguments", "settings", "named"),
    [
        (["chat", "--persona", "nobody"], {}, "agatha"),
        (["chat"], {"OPENAI_API_KEY": "sk-x"}, "DINAH_MODEL is missing"),
        (["chat"], {"DINAH_STORE": "mysql://user:password@host"}, "sqlite:///"),
        (["chat"], {"DINAH_HOME": "/dev/null/home"}, "DINAH_HOME"),
        (["serve"], {}, "DISCORD_TOKEN is missing"),
        (["discord", "register"], {}, "DISCORD_TOKEN is missing"),
    ],
)
def test_a_wrong_setting_names_its_fix(arguments, settings, named):
    result = run_dinah(*arguments, settings=settings)
    assert (result.returncode, result.stdout) == (1, "")
    assert named in result.stderr
    assert "password" not in result.stderr


def test_a_person_chats_with_the_real_model_and_finds_the_talk_there_next_time():
    def start():
        child = pexpect.spawn(DINAH, ["chat"], env=os.environ | {"TERM": "xterm"}, encoding="utf-8", timeout=600)
        child.expect("only for trying things out")
        return child

    child = start()
    child.expect_exact("You: ")
    child.sendline("I adopted a puppy today!")
    for shown in ("Agatha is typing", "Agatha: ", "is an AI", "You: "):
        child.expect_exact(shown)
    for command, answer in (
        ("/story", "day 1 of 30"),
        ("/style jealousy on", "jealousy: on"),
        ("/timezone tokyo", "Asia/Tokyo"),
    ):
        child.sendline(command)
        child.expect_exact(answer)
    child.sendline("/quit")
    assert child.wait() == 0

    child = start()
    child.expect_exact("You: I adopted a puppy today!")
    child.expect_exact("\nYou: ")
    child.sendeof()
    assert child.wait() == 0


def test_a_program_that_never_closes_its_companion_still_has_its_last_turn_indexed(models):
    program = "from dinah import Companion, Turn; Companion().reply(Turn(text='The kiln is hot', place='s/c'))"
    subprocess.run([PLAIN / "python", "-c", program], env=os.environ | models.settings, check=True, timeout=120)
    found = run_dinah("memory", "search", "--user", "me", settings=models.settings, stdin=b"kiln").stdout
    assert "The kiln is hot" in found
