"""Every command can be typed in the terminal."""

import io
import re
import sys

import pytest

from dinah.cli.chat import TerminalChat
from dinah.core.errors import Refused
from dinah.core.outgoing import Outgoing
from dinah.core.settings import Settings
from dinah.runtime import features
from dinah.transports.terminal.typed_commands import read_line
from tests.support.bot import incoming

needs = pytest.mark.needs


def read(line):
    return read_line(line, incoming(), features.catalogue(), lambda: {"id": "last"})


@pytest.fixture
def session(tmp_path, models, monkeypatch, capsys):
    def run(*lines, persona=None):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO("\n".join(lines).encode()))))
        monkeypatch.setattr("dinah.core.clock.Clock.sleep", lambda *_: None)
        settings = {"DINAH_HOME": str(tmp_path / "home"), "DINAH_VJUDGE_URL": models.origin}
        settings |= dict.fromkeys(("DINAH_MENU_URL", "DINAH_SIGAA_URL"), models.origin)
        TerminalChat(Settings.parse(models.settings | settings), persona, explain=False).run()
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("line", "command", "options"),
    [
        ("/story restart", "story", {"restart": True}),
        ("/memory correct note (3) I work days", "memory correct", {"fact": "note (3)", "to": "I work days"}),
        ('/memory correct "pet (Rex)" to a pug', "memory correct", {"fact": "pet (Rex)", "to": "a pug"}),
        ('/memory correct fact:home to:"New York"', "memory correct", {"fact": "home", "to": "New York"}),
        pytest.param("/redo no private jokes", "redo", {"hint": "no private jokes"}, marks=needs("redo")),
        ("/STYLE Playful", "style", {"manner": "playful"}),
        ("/style jealousy off", "style", {"jealousy": False}),
        ("/style manner auto", "style", {"manner": "auto"}),
        ("/timezone zone:UTC-03:00", "timezone", {"zone": "UTC-03:00"}),
        ("/timezone server São Paulo", "timezone", {"zone": "São Paulo", "server": True}),
        ("/memory", "memory show", {}),
        ("/memory search party", "memory show", {"search": "search party"}),
        ("/memory forget confirm the cello", "memory forget", {"what": "confirm the cello"}),
        ("/memory forget the cello confirm:true", "memory forget", {"what": "the cello", "confirm": True}),
        ("/memory correct pet (Rex): a cat", "memory correct", {"fact": "pet (Rex)", "to": "a cat"}),
        ("/memory correct home to Lisbon", "memory correct", {"fact": "home", "to": "Lisbon"}),
        ("/access allow <@77>", "access allow", {"user": "77"}),
        ("/persona set alisa dm", "persona set", {"name": "alisa", "where": "dm"}),
        ("/persona import 'my card.png' name:mira", "persona import", {"file": "my card.png", "name": "mira"}),
        ("/access allow user:77", "access allow", {"user": "77"}),
        ("/forget this message", "Forget this message", {"id": "last"}),
        pytest.param("/checkins off", "checkins", {"on": False}, marks=needs("check_ins")),
        pytest.param(
            "/checkins on 22 8", "checkins", {"on": True, "quiet_from": 22, "quiet_until": 8}, marks=needs("check_ins")
        ),
        pytest.param("/leaderboard 7d 2", "leaderboard", {"period": "7d", "page": 2}, marks=needs("club")),
        pytest.param("/leaderboard Week", "leaderboard", {"period": "7d"}, marks=needs("club")),
        pytest.param("/leaderboard period:month", "leaderboard", {"period": "30d"}, marks=needs("club")),
        pytest.param(
            "/suggest dp 1400 1600",
            "suggest",
            {"handle": "dp", "rating": 1400, "max_rating": 1600},
            marks=needs("club"),
        ),
        pytest.param(
            "/math diff x + 2 at:1", "math", {"operation": "diff", "formula": "x + 2", "at": "1"}, marks=needs("maths")
        ),
        pytest.param(
            "/campus menu next week chapeco",
            "campus menu",
            {"when": "next week", "campus": "chapeco"},
            marks=needs("campus"),
        ),
    ],
)
def test_options_are_read_in_order_or_by_name(line, command, options):
    assert (read(line).command, read(line).options) == (command, options)


@pytest.mark.parametrize("line", ["/chat file: is private: true?", "file: is private: true?"])
def test_a_message_is_never_read_as_options(line):
    assert (read(line).command, read(line).text, [*read(line).attachments]) == ("", "file: is private: true?", [])


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("/dance", "terminal.unknown_command"),
        ("/memory exprot", "terminal.missing_option"),
        ("/forget Porto", "terminal.missing_option"),
        ("/help memory", "terminal.missing_option"),
        ("/help memory forget", "terminal.missing_option"),
        ("/access allow here", "terminal.not_an_id"),
        ("/access", "terminal.missing_option"),
        ("/memory correct home", "terminal.missing_option"),
        ("/story of my life", "terminal.missing_option"),
        ("/story restart:maybe", "terminal.not_boolean"),
        ("/timezone " + "x" * 101, "input.bad_name"),
    ],
)
def test_a_mistake_is_named(line, key):
    with pytest.raises(Refused, match=key):
        read(line)


@needs("club")
def test_a_refusal_shows_which_option_a_word_with_no_name_was_taken_for(session):
    assert "Read as /leaderboard judge:yesterday. The options are:\n/leaderboard [period:" in session(
        "/leaderboard yesterday", persona="alisa"
    )
    assert "Read as" not in session("/leaderboard judge:yesterday", "/solved 4A", persona="alisa")


def test_every_command_reaches_its_handler(session, monkeypatch):
    reached, leaves = (
        [],
        [leaf for each in features.catalogue().commands if not each.on_button for leaf in each.leaves()],
    )
    monkeypatch.setattr(
        "dinah.jobs.dispatch.Dispatcher._run_command",
        lambda _self, call: reached.append(call.command) or Outgoing.saying("done"),
    )

    def typed(name, command):
        if command.to_message:
            return f"/{name} why"
        return " ".join(
            [f"/{name}", *(f"{each.name}:{(each.choices or '1')[0]}" for each in command.options if each.required)]
        )

    shown = session(*(typed(*leaf) for leaf in leaves))

    assert reached == [name for name, command in leaves if not (command.to_message or command.takes_turn)]
    assert shown.count("Agatha: Hello there.") == len(leaves) - len(reached)


def test_an_admins_and_an_owners_commands_take_effect(session):
    shown = session("/access allow user:77", "/access list", "/persona set alisa", "hello", "/ping")
    assert shown.count("@77") == 2
    assert "Alisa: Hello there." in shown
    assert "Pong. Store" in shown
    assert "Chatting with Alisa" in session()


@pytest.mark.slow
def test_the_last_message_can_be_forgotten_and_all_be_exported_and_erased(session, tmp_path):
    session("The kiln is hot", "The cello is new", "/forget this message", "/memory export")
    (export,) = (tmp_path / "home/files").iterdir()
    assert ["kiln" in export.read_text(), "cello" in export.read_text()] == [True, False]
    session("/memory erase", "no")
    assert "kiln" in session("/memory erase", "1")
    assert "kiln" not in session()


def test_a_persona_chosen_in_the_chat_wins_over_the_one_that_it_was_started_with(session):
    shown = session(
        "/persona set agatha", "hello", "/persona set default", "/persona set scholar dm", "hi", persona="alisa"
    )
    assert re.findall(r"^(?!You)([\w ]+): ", shown, re.MULTILINE)[0] == "Agatha"
    assert "Scholar: " in shown


@pytest.mark.parametrize(
    ("answers", "is_erased"),
    [(["1."], True), (["yes", "7", "1"], True), (["2"], False), ([], False), (["/quit", "1"], False)],
)
def test_forgetting_asks_first_in_a_pipe_too(session, answers, is_erased):
    assert ("Forgotten" in session("I adore cake", "/memory forget cake", *answers)) == is_erased


def test_a_sentence_typed_at_a_question_is_answered_and_changes_nothing(session, models):
    assert "Nothing was erased" in session("/memory erase", "I also like cake")
    assert "I also like cake" in models.last_turn


def test_a_timestamp_is_shown_in_the_zone_that_was_chosen(session, models):
    models.say("It starts at <t:1800000000:f>.")
    assert "Fri 15 Jan 2027 17:00 JST" in session("/timezone Tokyo", "when does it start?")


def test_chat_takes_a_file_by_its_options_name_if_there_is_one(tmp_path):
    (tmp_path / "a b.cpp").write_text("int x;")
    sent = read('/chat message:explain file:"a b.cpp"')
    assert (sent.text, list(sent.attachments)) == ("explain", ["a b.cpp"])
    assert read("/chat what does file:none mean").text == "what does file:none mean"
