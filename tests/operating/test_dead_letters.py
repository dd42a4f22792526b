import json
import uuid

import boto3
import pytest

from dinah.core.errors import StoreError
from dinah.core.jobs import Job
from dinah.operating.dead_queues import SqsDeadLetters


@pytest.fixture
def kill(bot, clock, monkeypatch, dinah):
    """Runs the accepted jobs to their end with the store down."""
    monkeypatch.setattr("dinah.cli.dead_letters.Clock", lambda: clock)

    def down(*_, **__):
        raise StoreError("down")

    def kill():
        with monkeypatch.context() as patch:
            for method in ("get", "get_many", "query", "write"):
                patch.setattr(bot.engine.store, method, down)
            bot.settle()

    return kill


def listed(dinah):
    return json.loads(dinah("dead-letters", "list", "--json").stdout)["letters"]


@pytest.mark.parametrize("hours", [0, 5])
def test_a_dead_mention_is_listed_without_its_words_and_answered(bot, kill, dinah, doctor, clock, models, hours):
    assert "no dead letters" in dinah("dead-letters", "list").said
    bot.discord.now = lambda: clock.now().timestamp()  # so that it forgets the apology's nonce
    event = bot.hear("my secret")
    kill()
    clock.skip(hours * 3600)

    shown = dinah("dead-letters", "list").said
    assert event["id"] in shown
    assert "secret" not in shown
    assert "dinah dead-letters list" in doctor()["dead letters"]

    models.say("Sorry, I was away.")
    assert dinah("dead-letters", "replay", event["id"]).exit_code == 0
    bot.settle()

    assert bot.discord.messages[-1].text.startswith("Sorry, I was away.")
    assert ("message_reference" in bot.discord.messages[-1].body) == bool(hours)
    assert listed(dinah) == []


def test_a_command_is_replayed_while_its_token_lives_and_later_can_only_be_dropped(bot, kill, dinah, clock):
    late = bot.accept(bot.discord.command("chat", message="hi"))
    kill()
    clock.skip(900)
    timely = bot.accept(bot.discord.command("help"))
    kill()
    assert [(each["command"], each["state"]) for each in listed(dinah)] == [
        ("chat", "too_late"),
        ("help", "replayable"),
    ]
    assert late.payload["token"] not in str(listed(dinah))

    result = dinah("dead-letters", "replay", "--all")
    bot.settle()

    assert result.exit_code == 1
    assert f"{late.id} is too old" in result.said
    assert "/chat" in timely.texts[0]
    assert "404 was not found" in dinah("dead-letters", "drop", "404").said
    assert dinah("dead-letters", "drop").exit_code == 2
    assert [each["id"] for each in listed(dinah)] == [late.id]
    assert dinah("dead-letters", "drop", late.id).exit_code == 0
    assert listed(dinah) == []


def test_on_sqs_looking_loses_nothing_and_a_long_lane_is_replayed_in_order(aws):
    sqs = boto3.client("sqs")
    dead, live = (
        sqs.create_queue(QueueName=f"{uuid.uuid4().hex}.fifo", Attributes={"FifoQueue": "true"})["QueueUrl"]
        for _ in range(2)
    )
    jobs = [Job.send_part(str(number), "channel-1", 2) for number in range(12)]
    for job in jobs:
        message = {"MessageBody": job.to_json(), "MessageGroupId": job.lane, "MessageDeduplicationId": job.id}
        sqs.send_message(QueueUrl=dead, **message)
        sqs.send_message(QueueUrl=live, **message)  # its first life, which SQS still remembers
    sqs.purge_queue(QueueUrl=live)
    sqs.send_message(QueueUrl=dead, MessageBody="[1]", MessageGroupId="other", MessageDeduplicationId="junk")
    letters, seen = SqsDeadLetters(sqs, dead, live), []

    letters.for_each(seen.append)
    assert (len(seen), letters.count()) == (11, 13)
    assert [letter.replay_status(0) for letter in seen].count("unreadable") == 1

    letters.for_each(lambda letter: letter.job and letters.replay(letter, letter.revived(0)))
    replayed = []
    SqsDeadLetters(sqs, live, None).for_each(replayed.append)
    assert [letter.job for letter in replayed] == jobs[:10]
    assert (SqsDeadLetters(sqs, live, None).count(), letters.count()) == (12, 1)
