"""Tool calls that a capable model wrote from the real prompts, without having seen the code. All is model-labelled."""

import json
from datetime import UTC, datetime

import pytest

from tests.fakes.models import tool_calls
from tests.support.processes import ROOT

CASES = [json.loads(line) for line in (ROOT / "tests/samples/reminder_calls.jsonl").read_text("utf-8").splitlines()]
DENTIST = ("reminder_set", {"text": "ring the dentist", "day": "2027-01-20", "time": "10:00"})


def described(reminder):
    at = f"{datetime.fromisoformat(reminder['at']).astimezone(UTC):%m-%d %R}"
    return f"{at} {reminder['repeats']['repeat']}" if reminder["repeats"] else at


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_the_models_calls_leave_the_reminders_that_were_asked_for(case, say, models):
    def answer(text, *calls):
        models.say(tool_calls(*calls), "There.")
        return say(text, at="2027-01-13T14:00:00+01:00").data

    code = answer("remind me to ring the dentist", DENTIST)["reminder_set"]["id"][:4]
    answer(case["text"], *json.loads(json.dumps(case["calls"]).replace("$code", code)))
    listed = answer("what is waiting?", ("reminder_list", {}))["reminder_list"]["reminders"]
    assert sorted(map(described, listed)) == case["waiting"]
