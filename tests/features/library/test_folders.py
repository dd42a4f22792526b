"""A persona's library."""

import pytest
from typer.testing import CliRunner

from dinah.cli.main import app
from dinah.core.errors import SettingsError
from dinah.core.turns import Turn
from dinah.features.library import libraries
from dinah.operating.bundle_prompts import ship
from tests.features.library.documents import RULES
from tests.media.making import pdf

pytestmark = pytest.mark.slow

LAPTOPS = "For how long can laptops be borrowed?"


@pytest.fixture
def own(tmp_path):
    return {"DINAH_PROMPTS": str(tmp_path / "own")}


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "own/personas/alisa/library"
    (folder / "club").mkdir(parents=True)
    (folder / "club/rules.md").write_text(RULES)
    (folder / ".DS_Store").write_bytes(b"\0\1")
    return folder


def test_only_that_persona_has_it_and_it_follows_the_folder(make_chat, folder, own, models):
    models.say("For 7 days [club/rules.md, § Equipment].")
    explained = make_chat("alisa", **own).take(Turn(text=LAPTOPS))
    assert explained.outgoing.reply.messages == ["For 7 days [club/rules.md, § Equipment]."]
    assert "7 days" in models.last_turn
    assert explained.state.has_outside_text
    make_chat("agatha", **own).take(Turn(text=LAPTOPS))
    assert "7 days" not in models.last_prompt

    (folder / "club/rules.md").unlink()
    (folder / "new.txt").write_text("Laptops may be borrowed for a month.")
    chat = make_chat("alisa", **own)
    chat.take(Turn(text=LAPTOPS, place="club/general"))
    assert "a month" in models.last_turn
    assert "secretary" not in str(list(chat.engine.store.scan("archive#library")))


def test_what_a_turn_has_no_time_for_is_left_to_a_job(make_bot, folder, own, models, monkeypatch):
    monkeypatch.setattr(libraries, "_SYNC_IN_A_TURN_SECONDS", 0)
    bot = make_bot(DINAH_PERSONA="alisa", **own)
    bot.chat(LAPTOPS)
    assert "1 more of its documents could not be read yet" in models.last_prompt
    bot.chat(LAPTOPS)
    assert "7 days" in models.last_turn
    assert "could not be read" not in models.last_prompt


def test_a_scan_is_named_at_the_start_and_stops_a_deploy(make_chat, folder, own, models, tmp_path):
    ship(own["DINAH_PROMPTS"], tmp_path / "package")
    assert (tmp_path / "package/own_prompts/personas/alisa/library/club/rules.md").exists()
    (folder / "scan.pdf").write_bytes(pdf(b"0 0 9 9 re f"))
    chat = make_chat("alisa", **own)
    (warning,) = chat.engine.start_features()
    assert warning.startswith("personas/alisa/library/scan.pdf: That PDF has no text")
    chat.take(Turn(text=LAPTOPS))
    assert "7 days" in models.last_turn
    (folder / "torn.pdf").write_bytes(b"%PDF-1.4 torn")
    with pytest.raises(SettingsError, match=r"scan\.pdf: That PDF has no text.*\n.*torn\.pdf"):
        ship(own["DINAH_PROMPTS"], tmp_path / "package")


def test_the_command_line_searches_and_reindexes(folder, own, models):
    def run(*words):
        return CliRunner().invoke(app, ["library", *words], env=own | models.settings).output

    assert run("search", "sharing code", "--persona", "alisa").startswith("[club/rules.md, § Cheating]\n### Cheating")
    assert run("reindex") == "Passages indexed again: 2.\n"


def test_a_tiny_model_gets_one_passage_for_a_question_and_code_names_it(make_chat, folder, own, models):
    chat = make_chat("alisa", **own)
    chat.engine.models().reply[0].follows_notes = False
    models.say("A week.")
    (message,) = chat.take(Turn(text=LAPTOPS)).outgoing.reply.messages
    assert message == "A week.\n\nThe closest passage in the library: [club/rules.md, § Equipment]"
    assert "7 days" in models.last_turn
    assert "closest" not in chat.take(Turn(text="I love laptops", user="bo")).outgoing.reply.messages[0]


@pytest.mark.needs("think")
def test_a_deep_turn_has_the_passages_and_the_check(make_chat, folder, own, models):
    models.default = "A year [club/rules.md, § Loans]."
    reply = make_chat("alisa", **own).take(Turn(text=LAPTOPS, deep=True)).outgoing.reply
    assert reply.messages[0].endswith("don't rely on it: [club/rules.md, § Loans]")
    assert "7 days" in models.last_prompt
