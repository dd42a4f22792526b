"""What AWS bills for Agatha's replies and for an idle stack, and the limit met first.

docs/reference/costs.md explains it.
"""

import json
import math
import tempfile
import time
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from benchmarks import talk
from benchmarks.hosted import EMBEDDER, random_vector
from benchmarks.measuring import print_table, print_target
from benchmarks.metered_stack import RESOURCES, MeteredStack, default, megabytes, metered_stack
from benchmarks.past import BETWEEN_EXCHANGES, Past, embedding_in_bulk
from benchmarks.prices import HOURS_A_MONTH, UNIT_PRICES
from dinah.core.settings import require_token
from dinah.core.turns import DM, Scope
from dinah.memory.audience import Audience
from dinah.transports.discord import relayed
from tests.fakes.discord import CHANNEL, OWNER, SERVER, snowflake
from tests.support.isolation import isolate_environment

VOLUMES = (1_000, 100_000, 10_000_000)
PER_THOUSAND_TARGETS, IDLE_TARGET = {"/chat in a DM": 0.20, "A mention in a channel": 0.30}, 1.50
REPLIES = 48  # whole rounds of parts, facts and summaries
PAST_MESSAGES = 5_000  # past the point where a cold search reads the most
MONTHS_STORED = 12
PEAK = 5  # times the mean
COLD_SECONDS = {
    "Webhook": 0.5,
    "Events": 3.0,
    "Worker": 4.0,
    "Refresh": 2.0,
}  # assumed: Lambda adds its own start-up to ours
_SITTING = 5  # replies
_KEPT_WARM_HOURS = 5 / 60
_LEAST_COLD_SHARE = 0.01
_POLLS_AN_HOUR = 5 * 3600 / 20  # of one queue: five pollers, each waiting 20 s
_WARMINGS_AN_HOUR = 12
_NOTING_THE_END = {"DynamoDB write units": 4}  # once in a sitting, a transaction of two small items
_SECRETS, _SECRETS_READ_AN_HOUR = 2, 12

Amounts = Mapping[str, float]


def _by_command(stack: MeteredStack, text: str) -> None:
    command = stack.discord.command("chat", server=None, message=text)
    stack.discord.deliver(command, lambda body, headers: stack.post("/interactions", body, headers))


def _by_mention(stack: MeteredStack, text: str) -> None:
    message = {"type": "message", "id": snowflake(), "reason": "mention", "user": OWNER, "name": "Sam", "text": text}
    body, now = json.dumps(message | {"server": SERVER, "channel": CHANNEL}).encode(), str(int(time.time()))
    signature = relayed.sign(require_token(stack.engine.settings.discord_token), now.encode(), body)
    stack.post("/events", body, {relayed.SIGNATURE_HEADER: signature, relayed.TIMESTAMP_HEADER: now})


WAYS: dict[str, tuple[Callable[[MeteredStack, str], None], str, str]] = {
    "/chat in a DM": (_by_command, DM, "Webhook"),
    "A mention in a channel": (_by_mention, f"{SERVER}/{CHANNEL}", "Events"),
}


def _count_replies(stack: MeteredStack, way: str) -> dict[str, float]:
    """For one reply."""
    send, place, _ = WAYS[way]
    start = stack.clock.now() - PAST_MESSAGES // 2 * BETWEEN_EXCHANGES
    with embedding_in_bulk(EMBEDDER, random_vector):
        Past(stack.engine, Audience("agatha", Scope.of(place, OWNER)), OWNER, start).lengthen(PAST_MESSAGES)
    for number, text in enumerate(islice(talk.messages(), 1 + REPLIES)):
        if number == 1:  # the first loaded what is loaded once
            stack.used.clear()
            asked = len(stack.hosted.chats)
        stack.clock.skip(4)  # inside the rate limit
        send(stack, text)
        stack.settle()
    if len(stack.hosted.chats) - asked != REPLIES:
        raise RuntimeError("Not every message was answered by one model call.")
    used = {name: amount / REPLIES for name, amount in stack.used.items()}
    return used | {"Stored byte-months, with recovery": used["stored"] * MONTHS_STORED}


def _run_hourly(stack: MeteredStack) -> dict[str, float]:
    stack.clock.skip(3600)
    stack.used.clear()
    stack.invoke("Worker", {})
    stack.settle()
    return dict(stack.used)


def _count_ending(stack: MeteredStack, way: str) -> dict[str, float]:
    """What a sitting's end adds at most: the hourly job has its last exchanges read for facts."""
    idle = _run_hourly(stack)
    stack.clock.set(datetime.now(UTC))  # the fake Discord goes by the real time
    WAYS[way][0](stack, next(talk.messages()))
    stack.settle()
    read = len(stack.hosted.reflections)
    ended = _run_hourly(stack)
    if len(stack.hosted.reflections) == read:
        raise RuntimeError("The end of the conversation was not reflected on.")
    return _sum(ended, _times(-1, idle), _NOTING_THE_END)


def _count_warming(stack: MeteredStack) -> dict[str, float]:
    """For an hour, in which Lambda is taken to replace the warm worker once."""
    stack.used.clear()
    for _ in range(_WARMINGS_AN_HOUR if default("KeepWarm") == "true" else 0):
        stack.invoke("Worker", {"warm": True})
        stack.used.update({"Scheduler calls": 1})
    return dict(stack.used)


def _count_idle(stack: MeteredStack) -> dict[str, float]:
    """For a month. Each hourly run starts cold."""
    for _ in range(4):  # the first rounds fit the two probes and end the conversations, which is done once
        _run_hourly(stack)
    stack.invoke("Refresh", {})
    queues = sum(each["Type"] == "SQS" for each in RESOURCES["WorkerFunction"]["Properties"]["Events"].values())
    standing = {"Scheduler calls": 2, "SQS requests": queues * _POLLS_AN_HOUR}
    hour = _sum(stack.used, _cold_starts("Worker", "Refresh"), standing)
    alarms = sum(each["Type"] == "AWS::CloudWatch::Alarm" for each in RESOURCES.values())
    return _sum(_times(HOURS_A_MONTH, hour), {"Alarms": alarms})


def _cold_starts(*functions: str) -> dict[str, float]:
    return {
        "Lambda GB-seconds": sum(COLD_SECONDS[each] * megabytes(each) / 1024 for each in functions),
        "Secrets decrypted": _SECRETS * sum(each in ("Worker", "Events") for each in functions),
    }


def _with_cold_starts(reply: Amounts, way: str, volume: int) -> dict[str, float]:
    """Sittings come at random. One that follows no other starts the first function and two workers.

    The warm worker usually spares it one of them, which is not counted on.
    """
    share = math.exp(-volume / _SITTING / HOURS_A_MONTH * _KEPT_WARM_HOURS) / _SITTING
    return _sum(reply, _times(max(share, _LEAST_COLD_SHARE), _cold_starts(WAYS[way][2], "Worker", "Worker")))


def _standing(metrics: int, volume: int) -> dict[str, float]:
    """What is billed for the hours in which anybody talks, however much they say."""
    hours = HOURS_A_MONTH * (1 - math.exp(-volume / _SITTING / HOURS_A_MONTH))
    readings = min(hours * _SECRETS_READ_AN_HOUR, volume / _SITTING) * 3  # by two workers and the events function
    return {"Metric-hours": metrics * hours, "Secrets decrypted": readings * _SECRETS}


def _limits(reply: Amounts) -> dict[str, float]:
    """The replies a month at which the peak meets each."""
    a_second = {
        "`MaxConcurrency`, at the template's 6": 6 / reply["awaited seconds"],
        "A new account's 10 concurrent Lambda runs": 10 / reply["seconds"],
        "Discord's 50 requests a second for a bot": 50 / reply["limited Discord requests"],
        "The template's 100 HTTP requests a second": 100 / reply["HTTP API calls"],
        "A FIFO queue's 300 sends a second": 300 / (reply["SQS requests"] / 3),
        "The usual 1,000 concurrent Lambda runs": 1000 / reply["seconds"],
    }
    return {
        name: rate * 3600 * HOURS_A_MONTH / PEAK for name, rate in sorted(a_second.items(), key=lambda each: each[1])
    }


def _sum(*parts: Amounts) -> dict[str, float]:
    return {name: sum(part.get(name, 0) for part in parts) for name in set().union(*parts)}


def _times(factor: float, amounts: Amounts) -> dict[str, float]:
    return {name: factor * amount for name, amount in amounts.items()}


def _dollars(amounts: Amounts) -> float:
    return sum(price * amounts.get(name, 0) for name, price in UNIT_PRICES.items())


def _print_items(title: str, columns: Mapping[str, Amounts], per: int) -> None:
    def cell(amounts: Amounts, name: str) -> str:
        amount = amounts.get(name, 0)
        return f"{amount:,.{0 if amount >= 100 else 1}f} (${amount * UNIT_PRICES[name] * per:.3f})"

    names = [name for name in UNIT_PRICES if any(each.get(name) for each in columns.values())]
    rows = [[name, *(cell(each, name) for each in columns.values())] for name in names]
    print_table(
        title, ["", *columns], [*rows, ["Total", *(f"${_dollars(each) * per:.3f}" for each in columns.values())]]
    )


def report(replies: Mapping[str, Amounts], idle: Amounts, metrics: int) -> None:
    dearest = {way: _with_cold_starts(reply, way, VOLUMES[0]) for way, reply in replies.items()}
    _print_items(f"One reply at {VOLUMES[0]:,} a month: amount (dollars for 1,000 replies)", dearest, 1000)
    _print_items("An idle month, without the relay", {"Amount": idle}, 1)
    limits = _limits(replies["A mention in a channel"])
    rows = []
    for volume in VOLUMES:
        fixed = _dollars(_sum(idle, _standing(metrics, volume)))
        totals = [fixed + volume * _dollars(_with_cold_starts(reply, way, volume)) for way, reply in replies.items()]
        cells = [f"${total:,.2f} (${total / volume * 1000:.3f})" for total in totals]
        rows.append([f"{volume:,}", *cells, "; ".join(name for name, at in limits.items() if at < volume) or "None"])
    print_table("A month's whole bill (for each 1,000)", ["Replies", *replies, "Limits met, in order"], rows)
    print_table(
        f"Limits, for mentions with a peak of {PEAK} times the mean",
        ["Limit", "Met at, replies a month"],
        ([name, f"{float(f'{at:.2g}'):,.0f}"] for name, at in limits.items()),
    )
    for way, amounts in dearest.items():
        cost, most = _dollars(amounts) * 1000, PER_THOUSAND_TARGETS[way]
        print_target(f"{way}, 1,000 replies add at most ${most:.2f}", f"${cost:.3f}", met=cost <= most)
    print_target(f"idle, under ${IDLE_TARGET:.2f} a month", f"${_dollars(idle):.2f}", met=_dollars(idle) < IDLE_TARGET)


def main() -> None:
    isolate_environment()
    with tempfile.TemporaryDirectory() as scratch, metered_stack(Path(scratch)) as stack:
        replies = {way: _count_replies(stack, way) for way in WAYS}
        idle, warming = _count_idle(stack), _times(HOURS_A_MONTH, _count_warming(stack))
        endings = {way: _times(1 / _SITTING, _count_ending(stack, way)) for way in WAYS}
        report({way: _sum(replies[way], endings[way]) for way in WAYS}, _sum(idle, warming), len(stack.metrics))
    print(f"\nOf the idle month, warming is ${_dollars(warming):.3f}.")
    for way, reply in replies.items():
        express = {name: -amount for name, amount in reply.items() if name.startswith("Express")}
        standard = _dollars(express | {"Standard workflow transitions": reply.get("transitions spared", 0)})
        print(
            f"{way}: the ends of sittings are ${_dollars(endings[way]) * 1000:.3f} of 1,000 replies' cost, "
            f"and PacingWorkflow=STANDARD would add ${standard * 1000:.3f}."
        )


if __name__ == "__main__":
    main()
