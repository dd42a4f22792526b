"""Memory on the deployed stack, with the real embedder at the endpoint and a small model that finds no facts."""

import json
from contextlib import closing
from datetime import UTC, datetime

import boto3
import pytest

from dinah.core.clock import Clock
from dinah.memory import keys
from dinah.memory.audience import Audience
from dinah.memory.history import Exchange, History
from dinah.storage.factory import open_address
from tests.fakes.discord import OWNER, TOKEN, FakeDiscord
from tests.fakes.models import KEY
from tests.support.emulator import Stack
from tests.support.processes import eventually
from tests.support.served_models import ServedEmbeddings

FACT = "My sister plays the cello in an orchestra."
IN_OTHER_WORDS = "Which musical instrument is a sibling of mine good at?"
DM = Audience.dm("agatha", OWNER)
THINGS = ["kettle", "bus", "garden", "laptop", "soup", "fence", "parcel", "boiler", "bicycle", "printer"]
STATES = ["was late", "broke again", "looks fine", "needs cleaning", "surprised me"]


def fill_history(store, count):
    """Straight into the history, as turns would have left it. The stack files it itself."""
    history, now = History(store, DM.persona, DM.scope), datetime.now(UTC)
    texts = [f"The {THINGS[number % 10]} {STATES[number // 10 % 5]} on day {number}." for number in range(count)]
    usual = {"at": now, "stored_at": 0, "author": OWNER, "name": None, "reply": ["I see."]}
    puts = [
        history.adding(Exchange(number=number, event_id=f"e{number}", text=text, own_words=text, **usual))[0]
        for number, text in enumerate(texts, start=1)
    ]
    for start in range(0, count, 100):
        store.write(*puts[start : start + 100])


@pytest.mark.parametrize("variant", ["default", "postgres", "pinecone"])
def test_a_fact_from_500_messages_ago_is_recalled_in_other_words_and_can_be_erased(variant, aws, built, request):
    with FakeDiscord() as discord, ServedEmbeddings(default="I see.") as models:
        parameters = {"DiscordPublicKey": discord.public_key, "DiscordApi": discord.url}
        parameters |= {"Model": "big", "ModelBaseUrl": models.url}
        secrets = {"DISCORD_TOKEN": TOKEN, "OPENAI_API_KEY": KEY}
        if variant == "postgres":
            parameters["Postgres"] = "true"
            secrets["DINAH_STORE"] = request.getfixturevalue("postgres").new_database(tls=True)
        if variant == "pinecone":
            pinecone = request.getfixturevalue("pinecone")
            parameters["Pinecone"] = "true"
            secrets |= {name: value for name, value in pinecone.settings.items() if name.startswith("PINECONE")}
        stack = Stack(f"memory-{variant}", built, aws, parameters, secrets)

        def deliver(interaction, is_done):
            discord.deliver(interaction, stack.post)
            discord.wait_for(lambda: is_done(interaction), 120)
            return interaction

        def run(name, **details):
            return deliver(discord.command(name, server=None, **details), lambda each: each.messages)

        with closing(open_address(secrets.get("DINAH_STORE", f"dynamodb://{stack.ids['Table']}"), Clock())) as store:
            first = run("chat", message=FACT)
            assert first.spoken == ["I see."]
            fill_history(store, 500)
            run("chat", message="ok")
            eventually(lambda: DM.index_cursor.read(store).data.get("filed") == 502, 120)
            run("chat", message=IN_OTHER_WORDS)
            assert f'they wrote: "{FACT}"' in models.last_turn

            if variant == "pinecone":
                assert any(each.path.endswith("/query") for each in pinecone.requests)
            if variant == "postgres":
                assert boto3.client("dynamodb").scan(TableName=stack.ids["Table"])["Count"] == 0
            if variant == "default":
                check_logs_and_metrics(stack, first.id)

            question = run("memory erase").messages[0]
            deliver(discord.press(question, "Erase everything"), lambda _: "can't reach" in question.text)
            eventually(lambda: not store.query(keys.SWEEP.partition), 120)  # on a slow machine a job finishes it
            assert "cello" not in str(list(store.scan()))
            if variant == "pinecone":
                assert not any(vectors for index in pinecone.indexes.values() for vectors in index.namespaces.values())


def check_logs_and_metrics(stack, event_id):
    lines = [json.loads(line) for line in stack.logs().splitlines() if line.startswith("{")]
    joined = {line["message"] for line in lines if line.get("event_id") == event_id}
    assert {"queued", "model call", "part sent"} <= joined
    metrics = [line for line in lines if "_aws" in line and line["service"] == stack.name]
    assert any("TimeToFirstPart" in line and "Tokens" in line for line in metrics)
