"""What a release stored opens in every later one. Each format_<n>.jsonl is a whole store, and is never edited."""

import json
from datetime import datetime
from pathlib import Path

import pytest

from dinah.core.store import FORMAT, Record
from tests.fakes.discord import OWNER

SAMPLES = sorted(Path(__file__).parent.glob("format_*.jsonl"))
A_DAY_LATER = datetime.fromisoformat("2026-03-02T12:00:00+00:00")
MANAGE_SERVER = 32


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
@pytest.mark.needs("check_ins", "culture", "usage")
def test_a_released_store_still_serves_everything_in_it(sample, store_address, make_bot, models, clock):
    clock.set(A_DAY_LATER)
    bot = make_bot(DINAH_STORE=store_address)
    records = [Record(**json.loads(line)) for line in sample.read_text().splitlines()]
    for start in range(0, len(records), 100):
        bot.engine.store.restore(records[start : start + 100])

    def run(command, **details):
        return bot.run(command, permissions=MANAGE_SERVER, **details).texts[0]

    assert "Europe/Warsaw" in run("timezone")
    assert "playful" in run("style")
    assert "day 1 of 30" in run("story", server=None)
    assert "22:00 to 10:00" in run("checkins")
    assert "<#" in run("sharing")
    assert "<@77>" in run("access list")
    assert "Be brief" in run("culture list")
    assert "mira" in run("persona list").lower()
    assert "You, today: 0 tokens" in run("usage")

    bot.chat("How is my greyhound, and the kiln?", server=None)
    for remembered in ("home: Kraków", "pet (Biscuit)", "greyhound Biscuit is asleep", "They talked.", "kiln arrived"):
        assert remembered in models.last_prompt
    bot.engine.memory.forgetter.forget_everything(OWNER)
    assert "Biscuit" not in str(list(bot.engine.store.scan()))


def test_there_is_a_sample_of_each_format():
    assert [path.stem for path in SAMPLES] == [f"format_{number}" for number in range(1, FORMAT + 1)]
