"""Jobs that a release left in the queue still run. queued_1.json holds one of each kind, with its store."""

import json
from datetime import datetime
from pathlib import Path

import pytest

from dinah.core.jobs import Job
from dinah.core.store import Record
from dinah.core.turns import DM, Scope
from dinah.memory.keys import habits
from tests.fakes.discord import DM_CHANNEL, OWNER

SAMPLE = json.loads(Path(__file__).with_name("queued_1.json").read_text())


@pytest.mark.needs("think", "ask_about", "check_ins")
def test_every_kind_of_queued_job_still_runs(make_bot, discord, models, clock, caplog):
    clock.set(datetime.fromisoformat(SAMPLE["at"]))
    bot, asked = make_bot(), {}
    bot.engine.store.restore([Record(**each) for each in SAMPLE["records"]])
    habits(OWNER, "agatha", Scope.of(DM, OWNER)).merge(bot.engine.store, last_at="2026-03-01T12:00:00+00:00")
    # The check-in goes first, since none is written to someone who has just been talking.
    for job in sorted((Job(**each) for each in SAMPLE["jobs"]), key=lambda job: job.kind != "check_in"):
        if command := job.body.get("command"):  # the fake takes only tokens that it has issued
            asked[command] = discord.command("ping", channel=job.body["channel"])
            asked[command].acknowledged = True
            job = Job(job.kind, job.id, job.lane, job.body | {"token": asked[command].payload["token"]})
        bot.queue.put(job)

    bot.settle()

    assert [each.message for each in caplog.records if each.levelname == "ERROR"] == []
    assert [each.text for each in discord.seen_in("32")] == ["Part two is here.", "Part three is here."]
    assert "UTC" in asked.pop("timezone").texts[0]
    assert {name: " ".join(each.spoken) for name, each in asked.items()} == dict.fromkeys(
        ("chat", "think", "Ask about this"), models.default
    )
    assert discord.seen_in("35")[0].text.startswith("Hello there.")
    assert discord.seen_in("36")[0].text == bot.engine.messages.text("failure.gave_up")
    assert discord.seen_in(DM_CHANNEL)[0].text.startswith("Hello there.")  # the check-in
    assert "zanzibar" in str(SAMPLE["records"])
    assert "zanzibar" not in str(list(bot.engine.store.scan()))
