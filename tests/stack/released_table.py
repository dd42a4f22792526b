"""A stack's table as the release dbca841 left it, and what must hold of it after an upgrade.

That release's own code wrote every item, on the emulator, and then gave Ana her export. Neither file is ever edited.
"""

import json

import boto3

from dinah.core.clock import Clock
from dinah.runtime.record_kinds import record_kinds
from dinah.storage.dynamodb import DynamoDbStore
from tests.support.processes import ROOT

ANA, SERVER, CHANNEL = "77", "700", "701"
MANAGE_SERVER = 32


def _lines(name):
    return [json.loads(line) for line in (ROOT / "tests/release" / name).read_text("utf-8").splitlines()]


def _place(item):
    return item["pk"]["S"], item["sk"]["S"]


def fill(table):
    puts = [{"PutRequest": {"Item": item}} for item in _lines("table_dbca841.jsonl")]
    client = boto3.client("dynamodb")
    for start in range(0, len(puts), 25):
        assert not client.batch_write_item(RequestItems={table: puts[start : start + 25]})["UnprocessedItems"]


def assert_that_every_item_is_kept_and_readable(table):
    """But for the rules, which a deploy brings up to date, and the day's counters, to which its self-test adds."""
    pages = boto3.client("dynamodb").get_paginator("scan").paginate(TableName=table)
    now = {_place(item): item for page in pages for item in page["Items"]}
    before = {_place(item): item for item in _lines("table_dbca841.jsonl")}
    lasting = {place for place, item in before.items() if "expires_at" not in item}
    changed = {place[0] for place in lasting if now[place] != before[place]}
    assert changed <= {"culture", "agent_culture", "counters"}

    kinds, records = record_kinds(), list(DynamoDbStore(table, Clock()).scan())
    assert {(each.partition, each.key) for each in records} >= {place for place in lasting if place[0] != "counters"}
    assert [each.key for each in records if each.is_damaged or not kinds.kind_of(each)] == []


def assert_that_the_stack_serves_it(stack, discord, models):
    def send(name, server=SERVER, **options):
        command = discord.command(name, by=ANA, server=server, channel=CHANNEL, permissions=MANAGE_SERVER, **options)
        return discord.deliver(command, stack.post)

    expected = {
        "timezone": "Europe/Warsaw",
        "checkins": "22:00 to 10:00",
        "sharing": f"<#{CHANNEL}>",
        "culture list": "Be brief",
        "persona list": "mira-vale",
        "leaderboard": "`ana`: 3 solved",
    }
    asked = {name: send(name) for name in (*expected, "memory export")}
    discord.wait_for(lambda: all(each.messages for each in asked.values()), 120)
    assert {name: asked[name].texts for name, words in expected.items() if words not in asked[name].texts[0]} == {}
    exported = [json.loads(line) for line in asked["memory export"].messages[0].files["memory.jsonl"].splitlines()]
    assert [
        line for line in _lines("export_dbca841.jsonl") if not any(line.items() <= it.items() for it in exported)
    ] == []

    chat = send("chat", server=None, message="Where did my new kiln come from? And how is my greyhound?")
    discord.wait_for(lambda: chat.messages, 120)
    # Facts, the summary, the latest exchange, and one that only the archive still has.
    remembered = ("home: Kraków", "pet (Biscuit)", "a pottery studio", "bowl number 58", "Bolesławiec")
    assert [words for words in remembered if words not in models.last_prompt] == []


def drop_its_club(table):
    """It has not been refreshed since, which the doctor rightly calls a fault."""
    boto3.client("dynamodb").delete_item(TableName=table, Key={"pk": {"S": "clubs"}, "sk": {"S": f"server#{SERVER}"}})
