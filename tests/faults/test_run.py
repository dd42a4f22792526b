"""The short form of `python -m benchmarks.faults`."""

import pytest

from dinah.llm.spending import Spending
from dinah.transports.discord import delivery
from dinah.transports.discord.delivery import Delivery
from dinah.transports.discord.layout import lay_out
from dinah.transports.discord.targets import ChannelTarget
from tests.faults import counting
from tests.faults.run import run

# Some are met too seldom for a short run to be sure of both sides. The full run insists on every one.
USUAL_POINTS = {
    "write": ["commit.commit", "outbox.mark_sent", "outbox.close", "spending.add (day)", "indexing.index_new"],
    "send": ["PATCH /webhooks/messages/@original", "POST /webhooks", "POST /channels/messages (0)"],
    "queue": ["turn job", "message job", "reflect job", "timer", "job deleted"],
}

pytestmark = pytest.mark.slow


def test_no_promise_is_broken(tmp_path, store_address):
    report = run(tmp_path, store_address, seed=1, turns=69, channels=20)  # a burst every 600 s meets each outage

    assert report.broken == {}
    assert report.totals["Turns answered in full"] >= 35
    assert report.totals["Most jobs at once"] > 1
    assert {"model: down", "store: down", "discord: down", "store: took effect, reported failure"} <= set(report.struck)
    for kind, actions in USUAL_POINTS.items():
        for point in ((kind, action, side) for action in actions for side in ("before", "after")):
            assert report.crashes[point], point


def test_the_count_notices_a_broken_product(tmp_path, monkeypatch):
    add, create = Spending.add, ChannelTarget._create

    def create_twice(self, client, suffix, *more, **options):
        create(self, client, "twice", *more, **options)
        return create(self, client, suffix, *more, **options)

    monkeypatch.setattr(Spending, "add", lambda *arguments: add(*arguments) or add(*arguments))
    monkeypatch.setattr(Delivery, "_tell_without_token", lambda *_: None)
    monkeypatch.setattr(delivery, "lay_out", lambda *arguments, **options: lay_out(*arguments, **options)[::-1])
    monkeypatch.setattr(ChannelTarget, "_create", create_twice)

    report = run(tmp_path, f"sqlite:///{tmp_path}/dinah.db", seed=1, turns=40, channels=12)

    assert set(report.broken) >= {counting.SILENT, counting.DISORDERED, counting.CHARGED_TWICE, counting.DOUBLED}
