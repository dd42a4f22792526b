from dataclasses import replace
from pathlib import Path

import pytest

from dinah.core.clock import Deadline
from dinah.core.jobs import Job
from dinah.core.outgoing import FileRecipe
from dinah.core.turns import Turn
from dinah.turn.toolkit import Toolkit
from tests.fakes.models import tool_calls
from tests.fakes.vjudge import FakeVjudge
from tests.features.think.script import ANSWER

WHO_SOLVED = tool_calls(("club_who_solved", {"problem": "CodeForces-1A"}))

pytestmark = pytest.mark.needs("club")


@pytest.fixture
def ask(make_chat, clock, script):
    with FakeVjudge() as vjudge:
        vjudge.add_group("club", {"ana_k": ["CodeForces-4A", "CodeForces-1A"], "bia_m": ["CodeForces-4A"]})
        chat = make_chat("alisa", DINAH_VJUDGE_URL=vjudge.url, DINAH_VJUDGE_GROUP="club")
        chat.engine.job_handlers()["club"](Job.new("club"), Deadline.after(100, clock))
        yield lambda text="Why?", **more: chat.take(Turn(text=text, deep=True, **more)).outgoing.reply


def first(answer):
    """Until the prompt holds a tool's result."""
    return lambda chat: None if "Exact results" in chat["messages"][-1]["content"] else answer


def change_results(monkeypatch, change):
    run_call = Toolkit.run_call
    monkeypatch.setattr(Toolkit, "run_call", lambda *given: change(run_call(*given)))


@pytest.mark.parametrize("asking", [WHO_SOLVED, "Label: Look it up\nAsk: who solved CodeForces-1A?"])
def test_a_branch_uses_a_tool_by_a_call_or_in_words(ask, script, models, asking):
    script.instead["branch", "pieces"] = first(asking)
    reply = ask()
    assert reply.data["tree"]["branches"][1]["tools"] == ["club_who_solved"]
    assert reply.data["tree"]["best"] == ["2", "2.2"]
    assert "ana_k" in str(reply.data["club_who_solved"])
    assert "ana_k" in models.last_turn


def test_every_branch_gets_what_the_question_itself_called_for(ask, models):
    reply = ask("who solved CodeForces-1A?")
    assert set(reply.data) == {"club_who_solved", "tree"}
    assert all("ana_k" in chat["messages"][-1]["content"] for chat in models.chats)


def test_of_one_tools_results_the_best_paths_is_kept_and_other_tools_are_not_lost(ask, script):
    script.instead["branch", "pieces"] = first(WHO_SOLVED)
    script.instead["branch", "doubt"] = first(
        tool_calls(("club_who_solved", {"problem": "CodeForces-4A"}), ("club_top", {}))
    )
    data = ask().data
    assert "bia_m" not in str(data["club_who_solved"])
    assert "bia_m" in str(data["club_top"])


def test_a_tools_file_reaches_the_reply(ask, script, monkeypatch):
    file = FileRecipe("found.txt", "text", {"text": "found"})
    change_results(monkeypatch, lambda result: replace(result, outgoing=replace(result.outgoing, files=[file])))
    script.instead["branch", "pieces check"] = first(WHO_SOLVED)
    assert [Path(path).read_text() for path in ask().files] == ["found"]


def test_a_channel_gets_no_tree_once_any_branch_has_seen_a_private_result(ask, script, monkeypatch):
    change_results(monkeypatch, lambda result: replace(result, private=True))
    script.instead["branch", "doubt"] = first(WHO_SOLVED)
    assert "tree" not in (ask(place="club/general").data or {})
    assert "tree" in ask(place="dm").data


def test_a_bad_call_is_told_to_its_branch_and_not_to_the_reply(ask, script, models):
    script.instead["branch", "pieces"] = first(tool_calls(("club_who_solved", "{oops")))
    assert list(ask().data) == ["tree"]
    assert sum("not JSON" in chat["messages"][-1]["content"] for chat in models.chats) == 1


def test_a_skill_that_breaks_costs_only_its_branch(ask, script, monkeypatch):
    change_results(monkeypatch, lambda _: 1 / 0)
    script.instead["branch", "direct"] = WHO_SOLVED
    reply = ask()
    assert (reply.messages, reply.data["tree"]["branches"][0]["failure"]) == ([ANSWER], "error")
