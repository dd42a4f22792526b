"""template.yaml, built and deployed by SAM on the emulator, between a fake Discord and the real small models."""

import io
import json
import os
import re
import subprocess
import time
from contextlib import closing, nullcontext
from types import SimpleNamespace

import boto3
import httpx2
import pytest
from botocore.exceptions import ClientError
from PIL import Image, ImageDraw

from dinah.core.clock import Clock
from dinah.core.jobs import Job, JobKind
from dinah.core.turns import Scope
from dinah.jobs.scheduler import PERSONAL_JOB
from dinah.memory.history import History
from dinah.storage.factory import open_address
from tests.fakes.codeforces import LIMIT_EXCEEDED, FakeCodeforces
from tests.fakes.discord import OWNER, SERVER, STRANGER, TOKEN, error
from tests.fakes.gateway import FakeGateway
from tests.fakes.models import KEY, failure, tool_calls
from tests.fakes.vjudge import FakeVjudge
from tests.features.think.script import ANSWER, Script
from tests.media.making import pdf
from tests.support.emulator import Stack
from tests.support.processes import DINAH, ROOT, eventually
from tests.support.served_models import ServedModels

MANAGE_SERVER = 32
LONG_PARTS = [f"This is part {word}, and it goes {'on and ' * 30}on." for word in ("one", "two", "three")]


@pytest.fixture(scope="module")
def world(aws, built):
    with FakeGateway() as discord, ServedModels() as models, FakeVjudge() as vjudge, FakeCodeforces() as codeforces:
        parameters = {"DiscordPublicKey": discord.public_key, "DiscordApi": discord.url}
        parameters |= {"Model": "small", "ModelBaseUrl": models.url, "VjudgeUrl": vjudge.url}
        parameters |= {"CodeforcesUrl": codeforces.url}
        secrets = {"DISCORD_TOKEN": TOKEN, "OPENAI_API_KEY": KEY, "DINAH_CONTEXT_TOKENS": "2400"}
        stack = Stack("bot", built, aws, parameters, secrets)

        def run(name, /, **details):
            interaction = discord.deliver(discord.command(name, **details), stack.post)
            discord.wait_for(lambda: interaction.messages, 120)
            eventually(lambda: _is_all_sent(stack, interaction), 60)
            return interaction

        yield SimpleNamespace(
            discord=discord,
            models=models,
            vjudge=vjudge,
            codeforces=codeforces,
            stack=stack,
            run=run,
            parameters=parameters,
        )
        assert discord.violations == []


def _is_all_sent(stack, interaction):
    key = {"pk": {"S": f"event#{interaction.id}"}, "sk": {"S": "outbox"}}
    item = boto3.client("dynamodb").get_item(TableName=stack.ids["Table"], Key=key).get("Item")
    return item and json.loads(item["data"]["S"])["address"] is None


def _executions(stack):
    client = boto3.client("stepfunctions")
    listed = (client.list_executions(stateMachineArn=stack.ids[name]) for name in ("Pacing", "PacingOfThree"))
    return {execution["name"]: execution for page in listed for execution in page["executions"]}


@pytest.mark.needs("culture")
def test_the_deploy_itself_puts_the_rules_in_force_and_the_scholar_keeps_them(world):
    assert '"changes":["added: Adab (Etiquette)"' in world.stack.logs()
    world.run("persona set", server="930", permissions=MANAGE_SERVER, options={"name": "scholar"})
    world.models.say("It is five.")

    assert world.run("chat", message="How many prayers?", server="930").texts[0].startswith("Bismillah")


def test_a_signed_chat_gets_a_real_models_reply_in_timed_parts(world):
    # The number of parts is drawn at random, so talk until a reply has several.
    for turn in range(20):
        chat = world.run("chat", message="Tell me about your cat and your job.", channel=str(500 + turn))
        written, position = world.models.written[-1], 0
        if len(chat.messages) > 1:
            break
    assert len(chat.messages) > 1

    for part in chat.spoken:  # the model's own words, in its order
        position = written.index(part[:15], position) + 1
    execution = _executions(world.stack)[chat.id]
    assert eventually(lambda: _executions(world.stack)[chat.id]["status"] == "SUCCEEDED")
    assert (
        "cat" not in boto3.client("stepfunctions").describe_execution(executionArn=execution["executionArn"])["input"]
    )


def test_three_parts_arrive_once_and_in_order_though_discord_fails_and_the_event_repeats(world):
    world.models.say("\n\n".join(LONG_PARTS))
    world.discord.fail("POST", "/webhooks/", error(502, 0))
    calls = len(world.models.chats)

    chat = world.run("chat", message="a secret worth keeping", server=None)
    world.discord.deliver(chat, world.stack.post)
    world.run("ping")

    assert chat.spoken == LONG_PARTS
    assert len(world.models.chats) == calls + 1
    logs = world.stack.logs()
    assert chat.id in logs
    for private in ("a secret worth keeping", "This is part", chat.payload["token"], KEY, TOKEN):
        assert private not in logs


@pytest.mark.needs("redo")
def test_a_redo_replaces_all_three_parts(world):
    new_parts = [part.replace("This is", "Here is") for part in LONG_PARTS]
    world.models.say("\n\n".join(LONG_PARTS), "\n\n".join(new_parts))
    chat = world.discord.command("chat", message="Tell me a long one.", channel="550")
    redo = world.discord.command("redo", channel="550")

    for command in (chat, redo):  # each command first sends the parts that wait, which saves sitting out their delays
        world.discord.deliver(command, world.stack.post)
        world.discord.wait_for(lambda command=command: command.messages, 120)
    last = world.run("new", channel="550")

    assert (chat.spoken, redo.spoken) == (LONG_PARTS, new_parts)
    assert world.discord.seen_in("550") == [*redo.messages, *last.messages]
    with closing(open_address(f"dynamodb://{world.stack.ids['Table']}", Clock())) as store:
        history = History(store, "agatha", Scope(f"channel:{SERVER}/550"))
        assert [(each.text, each.reply) for each in history.everything()] == [("Tell me a long one.", new_parts)]


def test_a_photo_is_seen_and_answered(world):
    picture, file = Image.new("RGB", (800, 600), "white"), io.BytesIO()
    ImageDraw.Draw(picture).ellipse((200, 100, 600, 500), fill="red")
    picture.save(file, "JPEG")

    chat = world.run("chat", message="look", file=file.getvalue(), channel="600")

    assert "red" in world.models.last_turn.partition("It shows:")[2].lower()
    assert chat.spoken[0]


def test_the_workers_layer_reads_a_pdf(world):
    world.models.say("It is due.")
    world.run("chat", message="when?", file=pdf("Rent is due.", user_password="", algorithm="AES-256"), channel="18")
    assert "Rent is due." in world.models.last_turn


def test_the_workers_layer_reads_a_linked_page(world):
    world.models.say("Nice.")
    link = world.discord.attach(b"<!doctype html><nav>Home</nav><p>Up to 10<sup>9</sup> towers.", "problem")
    world.run("chat", message=f"see {link}", channel="19")
    assert "```\nUp to 10^9 towers.\n```" in world.models.last_turn


@pytest.mark.needs("library")
def test_alisa_answers_from_a_servers_pdf_with_its_page(world):
    as_admin = {"server": "932", "permissions": MANAGE_SERVER}
    world.run("persona set", options={"name": "alisa"}, **as_admin)
    handbook = pdf("Training is on Thursdays.", "Membership costs 15 reais a semester.")
    added = world.run("library add", options={"file": handbook, "name": "handbook.pdf"}, **as_admin)
    assert added.texts[0].startswith("Added `handbook.pdf` (pages: 2, passages: 2)")
    notes = {"file": b"# Graphs\n" + b"A tree has no cycle. " * 99, "name": "notes.md"}
    assert world.run("library add", options=notes, **as_admin).texts[0].startswith("Added `notes.md`")

    world.models.say("15 reais [handbook.pdf, p. 7].", "15 reais [handbook.pdf, p. 2].")
    chat = world.run("chat", message="How much is the membership?", server="932", channel="20")

    assert "([handbook.pdf, p. 2]:)\n```\nMembership costs 15 reais a semester.\n```" in world.models.last_turn
    assert chat.spoken == ["15 reais [handbook.pdf, p. 2]."]


def test_a_voice_message_is_heard_and_answered(world):
    chat = world.run("chat", message="listen", file=(ROOT / "tests/samples/voice.ogg").read_bytes(), channel="601")

    assert "sister" in world.models.last_turn.partition("(Voice message)")[2].lower()
    assert chat.spoken[0]


@pytest.mark.needs("think")
def test_a_deep_turn_is_answered_and_keeps_its_tree(world, monkeypatch):
    monkeypatch.setattr(world.models, "default", Script())

    (answer,) = world.run("think", message="Which is the better plan?", channel="602").messages

    assert answer.text.startswith(ANSWER)
    assert answer.body["components"][0]["components"][0]["label"] == "Show the branches"


@pytest.mark.needs("reminders")
def test_a_reminder_set_in_words_arrives_once(world):
    def arrived():
        return [each for each in world.discord.seen_in("603") if "Reminder: " in each.text]

    world.models.say(tool_calls(("reminder_set", {"text": "feed the cat", "in_minutes": 0.4})), "Will do.")
    due = time.time() + 24

    chat = world.run("chat", message="Remind me in 24 seconds to feed the cat", channel="603")
    due_by = time.time() + 24
    world.discord.deliver(chat, world.stack.post)
    boto3.client("lambda").invoke(FunctionName=world.stack.ids["WorkerFunction"], Payload="{}")  # the hourly job

    assert chat.texts[0].startswith("Reminder set for")
    world.discord.wait_for(arrived, 120)
    with closing(open_address(f"dynamodb://{world.stack.ids['Table']}", Clock())) as store:
        eventually(lambda: not any(each.data.get("kind") == "reminder" for each in PERSONAL_JOB.records(store)))
    world.run("ping")
    (message,) = arrived()
    assert message.text == f"<@{OWNER}> Reminder: `feed the cat`"
    assert message.body["allowed_mentions"] == {"parse": [], "users": [OWNER]}
    assert due - 1 <= message.posted_at < due_by + 60
    timers = boto3.client("stepfunctions")
    runs = timers.list_executions(stateMachineArn=world.stack.ids["Timer"])["executions"]
    inputs = [timers.describe_execution(executionArn=each["executionArn"])["input"] for each in runs]
    assert sum(f"person#{OWNER}#reminder#" in each for each in inputs) == 1  # other tests have timed jobs too
    assert "feed the cat" not in "".join(inputs)


def test_a_stranger_is_refused_until_the_owner_allows_them(world):
    assert "only chat with people" in world.run("chat", message="hi", by=STRANGER).texts[0]
    world.run("access allow", user=STRANGER)
    world.models.say("Welcome.")
    assert world.run("chat", message="hi", by=STRANGER).spoken == ["Welcome."]


def test_a_failed_model_ends_as_plain_text(world):
    world.models.say(failure(429, "insufficient_quota"))
    assert "credit" in world.run("chat", message="hi").texts[0]


def _acting_as(stack, role):
    iam, name = boto3.client("iam"), stack.ids[role]
    trust = iam.get_role(RoleName=name)["Role"]["AssumeRolePolicyDocument"]
    trust["Statement"].append({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "*"}})
    iam.update_assume_role_policy(RoleName=name, PolicyDocument=json.dumps(trust))
    arn = iam.get_role(RoleName=name)["Role"]["Arn"]
    keys = boto3.client("sts").assume_role(RoleArn=arn, RoleSessionName="test")["Credentials"]
    return boto3.Session(keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"])


@pytest.mark.parametrize(
    ("role", "path", "may_read"),
    [
        ("WorkerRole", "/dinah/bot/campus/1", True),
        ("WorkerRole", "/dinah/bot-two", False),
        ("EventsRole", "/dinah/bot", True),
        ("EventsRole", "/dinah/bot/campus/1", False),
        ("WebhookRole", "/dinah/bot", False),
    ],
)
def test_the_roles_are_enforced_and_keep_secrets_apart(world, role, path, may_read):
    ssm = _acting_as(world.stack, role).client("ssm")
    with nullcontext() if may_read else pytest.raises(ClientError, match="AccessDenied"):
        ssm.get_parameters_by_path(Path=path)


def test_a_bad_signature_is_refused_and_health_answers(world):
    assert world.stack.post(b"{}", world.discord.signed(b"{ }")).status_code == 401
    assert httpx2.get(f"{world.stack.url}/health").json() == {"status": "ok"}


def test_time_zones_are_suggested_by_the_webhook_alone(world):
    payload = world.discord.command("timezone", zone="wars").payload | {"type": 4}
    payload["data"]["options"][0]["focused"] = True
    body = json.dumps(payload).encode()

    choices = world.stack.post(body, world.discord.signed(body)).json()["data"]["choices"]

    assert choices == [{"name": "Europe/Warsaw", "value": "Europe/Warsaw"}]


def test_a_gateway_mention_becomes_an_embed_edited_in_place_and_is_forgotten_when_deleted(world):
    discord = world.discord
    world.run("persona set", server="900", permissions=MANAGE_SERVER, options={"name": "alisa"})
    before = len(discord.messages)
    settings = discord.settings | {"DINAH_EVENTS_URL": world.stack.url}
    with subprocess.Popen([DINAH, "relay"], env=os.environ | settings) as relay:
        try:
            discord.wait_until_connected()
            asked = discord.say("what is a stack, Zbigniew?", server="900", channel="901", mention=True)
            discord.wait_for(lambda: discord.messages[before:] and discord.messages[before].edits, 120)
            (message,) = discord.messages[before:]
            assert "Gateway, round trip" in world.run("ping").texts[0]
            table = boto3.client("dynamodb").get_paginator("scan").paginate(TableName=world.stack.ids["Table"])
            assert "stack, Zbigniew" in str(table.build_full_result())
            discord.delete(asked)
            eventually(lambda: "stack, Zbigniew" not in str(table.build_full_result()), 90, pause=1)
        finally:
            relay.terminate()

    assert message.edits[0]["embeds"] == [{"description": "Thinking..."}]
    assert message.text.strip()[:15] in world.models.written[-1]


@pytest.mark.needs("club")
def test_the_schedule_fills_the_leaderboards_of_two_servers(world):
    clubs = {"910": ("north", "ana"), "920": ("south", "bia")}

    def board(server):
        return world.run("leaderboard", server=server).texts[0]

    for server, (group, member) in clubs.items():
        world.vjudge.add_group(group, {member: 3})
        world.run("club set", server=server, permissions=MANAGE_SERVER, group=group)
        eventually(lambda server=server: ": 3 solved" in board(server), 60)
        world.vjudge.solve(member, "CodeForces-1A")
    for member in ("ana", "bia"):
        world.vjudge.solve(member, "CodeForces-2A")
        world.vjudge.accounts[member].last_seen += 1  # the last refresh may have read them in this same second

    scheduler = boto3.client("scheduler")
    schedule = scheduler.get_schedule(Name="bot-refresh")
    assert schedule["ScheduleExpression"] == "rate(60 minutes)"
    kept = {name: schedule[name] for name in ("Name", "Target", "FlexibleTimeWindow")}
    scheduler.update_schedule(**kept, ScheduleExpression="rate(1 minute)")

    eventually(lambda: all(": 5 solved" in board(server) for server in clubs), 120, pause=3)
    assert ["ana" in board(server) for server in clubs] == [True, False]
    assert ["bia" in board(server) for server in clubs] == [False, True]
    chart = world.run("member", server="910", handle="ana").messages[0].files["progress.png"]
    assert Image.open(io.BytesIO(chart)).format == "PNG"


@pytest.mark.needs("club")
def test_a_club_with_no_vjudge_goes_from_nothing_to_a_board_a_suggestion_and_one_reminder(world):
    codeforces, here = world.codeforces, {"server": "940", "channel": "941"}

    def member_runs(name, **options):
        return world.run(name, by=STRANGER, **here, **options).texts[0]

    def reminders():
        return [each for each in world.discord.seen_in("941") if "Starting" in each.text]

    codeforces.add("Ana", ["1A", "2A"], failed=["9C"], ratings=[1200])
    codeforces.add_round("Round 1000", begins_in=3000)
    codeforces.script("user.status", LIMIT_EXCEEDED, times=1)
    assert "There is no club" in member_runs("leaderboard")

    problem = re.search(r"`CodeForces-(\w+)`", member_runs("link", codeforces="ana"))[1]
    codeforces.submit("Ana", problem, "COMPILATION_ERROR")
    assert member_runs("link").startswith("You are `Ana`")
    world.run("club remind", permissions=MANAGE_SERVER, role="942", **here)  # its request meets the refresh's
    eventually(lambda: "#1 `Ana`: 2 solved" in member_runs("leaderboard"), 90, pause=2)
    suggested = re.findall(r"`CodeForces-(\w+)` `Problem", member_runs("suggest", tag="dp"))
    world.discord.wait_for(reminders, 60)
    boto3.client("lambda").invoke(FunctionName=world.stack.ids["WorkerFunction"], Payload="{}")  # the hourly job
    world.run("ping")

    assert len(suggested) == 3
    assert not {"2A", "9C", problem} & set(suggested)
    assert all("dp" in codeforces.problems[each]["tags"] for each in suggested)
    (reminder,) = reminders()
    assert "`Round 1000`" in reminder.text
    assert reminder.body["allowed_mentions"] == {"parse": [], "roles": ["942"]}
    assert codeforces.too_soon == 0


def test_a_second_stack_shares_no_name_and_no_secret_and_reports_its_wrong_setting(world, aws, built):
    other = Stack("bot-two", built, aws, world.parameters | {"Timezone": "Mars/Olympus"}, secrets={})
    named = [
        name
        for name in world.stack.ids
        if name not in ("HttpStage", "WebhookPermission", "EventsPermission", "RefreshGoesOn")
    ]

    assert not {world.stack.ids[name] for name in named} & set(other.ids.values())
    chat = world.discord.deliver(world.discord.command("chat", message="hi"), other.post)
    world.discord.wait_for(lambda: chat.messages, 60)
    assert "DINAH_TIMEZONE" in chat.texts[0]


def test_a_background_job_in_the_main_queue_moves_to_its_own_where_it_holds_up_nobody(world):
    functions, sqs, ids = boto3.client("lambda"), boto3.client("sqs"), world.stack.ids
    triggers = functions.list_event_source_mappings(FunctionName=ids["WorkerFunction"])["EventSourceMappings"]
    name = ids["BackgroundQueue"].rpartition("/")[2]
    (trigger,) = (each["UUID"] for each in triggers if each["EventSourceArn"].endswith(name))

    job = Job.new(JobKind.RETENTION)

    def has_moved():
        found = sqs.receive_message(QueueUrl=ids["BackgroundQueue"], MaxNumberOfMessages=10, VisibilityTimeout=5)
        return any(each["Body"] == job.to_json() for each in found.get("Messages", []))

    functions.update_event_source_mapping(UUID=trigger, Enabled=False)
    try:
        sqs.send_message(
            QueueUrl=ids["Queue"], MessageBody=job.to_json(), MessageGroupId=job.lane, MessageDeduplicationId=job.id
        )
        eventually(has_moved, 60)
        assert world.run("ping").texts
    finally:
        functions.update_event_source_mapping(UUID=trigger, Enabled=True)
