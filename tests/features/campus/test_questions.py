"""Questions in words, for a model with no tool calls."""

import tomllib
from datetime import date
from pathlib import Path

import pytest

from dinah.core.incoming import Asker
from dinah.core.prompt_folders import PromptFolders
from dinah.features.campus.days import read_span
from dinah.features.campus.failures import FailureReason, Site, Step
from dinah.features.campus.questions import PRIVATE_TOOLS, normalised
from dinah.features.campus.vocabulary import CampusVocabulary
from tests.support.bot import incoming

VOCABULARY = CampusVocabulary(PromptFolders())
MESSAGES = tomllib.loads(Path(__file__).with_name("messages.toml").read_text("utf-8"))


@pytest.fixture
def read(alisa):
    """Among all of Alisa's tools."""
    skills = alisa.engine.services.skills
    toolkit = skills.toolkit(list(skills.toolsets), Asker(user="ana", server=None))

    def read(text):
        return toolkit.reading(text) or ("talk", {})

    return read


def test_questions_reach_their_tool_and_talk_reaches_none(read):
    wrong = []
    for label, lines in MESSAGES.items():
        for text, _, when in (line.partition(" =>") for line in lines.splitlines()):
            if (found := read(text)) != (label, {"when": when.strip()} if when else {}):
                wrong.append((text, found))
    assert wrong == []


def test_the_private_tools_are_those_that_get_a_lane(alisa):
    tools = alisa.engine.features["campus"].toolset().tools(Asker(user="ana", server=None))
    assert {tool.name for tool in tools if tool.private} == set(PRIVATE_TOOLS)


def test_a_campus_is_read_from_the_message(read):
    assert read("cardápio de Cerro Largo amanhã") == (
        "campus_menu",
        {"when": "2026-08-11", "campus": "cerro-largo"},
    )


@pytest.mark.parametrize(
    ("text", "today", "span"),
    [
        ("sexta-feira", date(2026, 8, 14), "2026-08-14"),
        ("sexta que vem", date(2026, 8, 14), "2026-08-21"),
        ("tuesday next week", date(2026, 8, 10), "2026-08-18"),
        ("hoje e amanhã", date(2026, 8, 10), "2026-08-10 to 2026-08-11"),
        ("this week", date(2026, 8, 16), "2026-08-16 to 2026-08-23"),
        ("fim de semana", date(2026, 8, 16), "2026-08-15 to 2026-08-16"),
        ("this month", date(2026, 2, 20), "2026-02-20 to 2026-02-28"),
        ("03/01", date(2026, 12, 30), "2027-01-03"),
        ("1º de março de 2027", date(2026, 8, 10), "2027-03-01"),
        ("a segunda prova", date(2026, 8, 10), "None"),
        ("sexta-feira, 21/08", date(2026, 8, 10), "2026-08-21"),
        ("até 20/08", date(2026, 8, 10), "2026-08-10 to 2026-08-20"),
        ("de terça até quinta", date(2026, 8, 10), "2026-08-11 to 2026-08-13"),
        ("monday to friday", date(2026, 8, 12), "2026-08-17 to 2026-08-21"),
        ("de sexta a segunda", date(2026, 8, 15), "2026-08-21 to 2026-08-24"),
        ("do dia 10 ao dia 20", date(2026, 8, 15), "2026-09-10 to 2026-09-20"),
        ("next weekend", date(2026, 8, 16), "2026-08-22 to 2026-08-23"),
        ("last friday", date(2026, 8, 10), "None"),
        ("semana passada", date(2026, 8, 10), "None"),
        ("in 2 weeks", date(2026, 8, 10), "None"),
    ],
)
def test_days_are_read_as_people_say_them(text, today, span):
    assert str(read_span(normalised(text), today, VOCABULARY)) == span


def test_only_a_question_that_needs_a_login_gets_a_lane(alisa):
    asked = ["what do I have tomorrow?", "what's for lunch?", "I have class tomorrow", "is it due? " * 50]
    lanes = [alisa.engine.features["campus"].lane_for(incoming(user="7", text=text)) for text in asked]
    assert lanes == ["campus-7", None, None, None]


def test_every_step_and_failure_reason_has_its_words():
    tables = {"site": Site, "step": Step, "trouble": FailureReason}
    keys = {f"campus.{table}.{member}" for table, kind in tables.items() for member in kind}
    assert keys - set(PromptFolders().messages("en")) == set()
