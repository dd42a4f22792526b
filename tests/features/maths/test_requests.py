"""Requests that a model wrote without sight of the code. Each `shown` was judged against its `right` by a model too."""

import json
from contextlib import suppress
from pathlib import Path

import pytest

from dinah.core.errors import Refused
from dinah.core.incoming import Asker
from dinah.core.prompt_folders import PromptFolders
from dinah.features.maths.calculator import calculator_for
from dinah.features.maths.request_parser import RequestParser

SAMPLE = Path(__file__).parents[2] / "samples/maths_requests.jsonl"

pytestmark = pytest.mark.slow


def test_each_request_gets_its_own_answer_or_none_and_every_plain_one_is_answered():
    requests = [json.loads(line) for line in SAMPLE.read_text(encoding="utf-8").splitlines()]
    finder, answers = RequestParser(PromptFolders().table("skills", "maths.toml")), {}
    for request in requests:
        with suppress(Refused):
            if problem := finder.find(request["text"]):
                solution = calculator_for(None).solve(problem)
                answers[request["text"]] = solution.read_as, solution.values.get("value", solution.phrase)

    assert answers == {each["text"]: (each["read_as"], each["shown"]) for each in requests if each["shown"]}
    assert [each["text"] for each in requests if each["plain"] and each["text"] not in answers] == []


def test_the_calls_that_a_capable_model_made_for_them_get_the_right_results(make_chat):
    calls = [call for line in SAMPLE.read_text(encoding="utf-8").splitlines() for call in json.loads(line)["calls"]]
    toolkit = make_chat("alisa").engine.services.skills.toolkit(["maths"], Asker(user="ana", server=None))

    results = [toolkit.run_call(call["tool"], json.dumps(call["arguments"])) for call in calls]

    assert len(calls) == 95
    assert [each.outgoing.reply.data["result"] for each in results] == [call["result"] for call in calls]
