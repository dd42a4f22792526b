"""The short form of `python -m benchmarks.faults`."""

from dataclasses import replace
from pkgutil import resolve_name

import pytest

from dinah.core.store import delete_all
from tests.faults import report as names
from tests.faults.plan import STORIES
from tests.faults.run import FEATURES, run

# Some are met too seldom for a short run to be sure of both sides. The full run lists any that it missed.
USUAL_POINTS = {
    "write": ["commit.commit", "outbox.mark_sent", "outbox.close", "spending.add (day)", "scheduler.at"],
    "send": ["PATCH /webhooks/messages/@original", "POST /channels/messages (0)"],
    "queue": ["turn job", "message job", "reflect job", "timer", "timer of a timed job", "job deleted"],
}
SIZE = {"turns": 32, "channels": 9}

pytestmark = [pytest.mark.slow, pytest.mark.needs(*FEATURES)]


def test_no_promise_is_broken(tmp_path, store_address):
    report = run(tmp_path, store_address, seed=1, **SIZE)

    assert report.broken == {}
    assert report.totals["Turns answered in full"] >= 10
    assert report.totals["Most jobs at once"] > 1
    assert report.ran["reminder due"]
    assert {"model: down", "store: down", "discord: down"} <= set(report.struck)
    for kind, actions in USUAL_POINTS.items():
        for point in ((kind, action, side) for action in actions for side in ("before", "after")):
            assert report.crashes[point], point


def skipped(_real, *_, **__):
    return None


def twice(real, *given, **named):
    real(*given, **named)
    return real(*given, **named)


def laid_out_backwards(lay_out, outgoing, **named):
    return lay_out(outgoing, **named)[:: 1 if outgoing.buttons else -1]


def posted_twice(create, target, client, suffix, *more, **named):
    if target.event_id.isdecimal():  # a reply, and no reminder
        create(target, client, "twice", *more, **named)
    return create(target, client, suffix, *more, **named)


def notified_twice(notify, sender, user, outgoing, event_id, place):
    repeats = "/remind cancel" in outgoing.reply.messages[0]
    for copy in [event_id] if repeats else [event_id, event_id[::-1]]:
        notify(sender, user, outgoing, copy, place)


def deep_turn_stored_twice(adding, history, exchange):
    if not exchange.deep:
        return adding(history, exchange)
    copies = (replace(exchange, number=exchange.number + step, reply=["Other words."]) for step in (0, 1))
    return [put for copy in copies for put in adding(history, copy)]


def history_dropped(_expire, memory, *_):
    if memory._clock.now().hour == 23:
        delete_all(memory._store, [(each.partition, each.key) for each in memory._store.scan("history#")])
        raise ValueError


# Each wraps a function of the product, and is given that first.
BREAKAGES = {
    "llm.spending.Spending.add": twice,
    "llm.caller.Caller.chat": twice,
    "transports.discord.delivery.Delivery._tell_without_token": skipped,
    "transports.discord.delivery.lay_out": laid_out_backwards,
    "transports.discord.targets.ChannelTarget._create": posted_twice,
    "media.reader.MediaReader._text": lambda *_: "Nothing.",
    "features.mcp.tools.McpTools._run": twice,
    "jobs.sender.Sender.notify": notified_twice,
    "jobs.scheduler.Scheduler.again": skipped,
    "jobs.scheduler.Scheduler.removing": lambda real, scheduler, kind, _name, user: real(scheduler, kind, "", user),
    "features.check_ins.feature.CheckInPreference.is_quiet": lambda real, *given: not real(*given),
    "features.redo.screen.Screen.remove": lambda *_: True,
    "memory.revisions.Reviser.undo": skipped,
    "memory.history.History.adding": deep_turn_stored_twice,
    "memory.memory.Memory.expire": history_dropped,
}


def test_the_count_notices_a_broken_product(tmp_path, monkeypatch):
    def broken(real, breakage):
        return lambda *given, **named: breakage(real, *given, **named)

    for path, breakage in BREAKAGES.items():
        monkeypatch.setattr(f"dinah.{path}", broken(resolve_name(f"dinah.{path}"), breakage))

    report = run(tmp_path, f"sqlite:///{tmp_path}/dinah.db", seed=1, is_calm=True, **SIZE)

    assert set(report.broken) == set(names.BROKEN)
    assert {kind for story in STORIES for kind in story} | {"check-in"} <= set(report.ran)
