import json
import time

import pytest

from dinah.core.jobs import Job, JobKind
from dinah.runtime.sqs_queue import SqsQueue
from tests.fakes.discord import sample
from tests.fakes.server import HANG_UP, FakeServer, Response

PING = json.dumps(sample("ping")).encode()


def test_discords_ping_is_answered(bot, discord):
    assert bot.post(PING, discord.signed(PING)).json() == {"type": 1}


@pytest.mark.parametrize(
    "spoil",
    [
        lambda discord: {},
        lambda discord: discord.signed(b"another body"),
        lambda discord: discord.signed(PING) | {"X-Signature-Ed25519": "zz"},
        lambda discord: discord.signed(PING) | {"X-Signature-Ed25519": "ab"},
        lambda discord: discord.signed(PING) | {"X-Signature-Timestamp": ""},
        lambda discord: discord.signed(PING, at=time.time() - 400),
        lambda discord: discord.signed(PING, at=time.time() + 400),
        lambda discord: discord.signed(PING, at=10**400),
    ],
)
def test_a_bad_missing_or_stale_signature_gets_401(bot, discord, spoil):
    assert bot.post(PING, spoil(discord)).status_code == 401


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{not json", 400, "not valid JSON"),
        (b"[]", 400, "JSON object"),
        (b"\xff\xfe\x00", 400, "not valid JSON"),
        (b'{"type": 2}', 400, "'data' is missing"),
        (b'{"type": 99}', 400, "type"),
        (json.dumps(sample("slash_dm") | {"id": "../x"}).encode(), 400, "wrong type"),
        (b" " * 300_000, 413, "limit"),
    ],
    ids=range(7),
)
def test_a_malformed_request_names_its_cause_and_queues_nothing(bot, discord, body, status, cause):
    response = bot.post(body, discord.signed(body))
    assert response.status_code == status
    assert cause in response.json()["error"]
    assert bot.step() is None


def test_other_routes_are_listed(bot):
    assert bot.post(b"", {}, "/health", "GET").status_code == 200
    assert bot.post(b"", {}, "/interactions", "GET").status_code == 405
    assert "POST /interactions" in bot.post(b"", {}, "/").json()["error"]


class FakeSqs(FakeServer):
    def __init__(self, *answers):
        super().__init__()
        self.answers = list(answers)
        credentials = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "key", "AWS_SESSION_TOKEN": "session"}
        self.queue = SqsQueue(f"{self.origin}/1/q.fifo", credentials | {"AWS_REGION": "eu-west-1"})

    def handle(self, request):
        return self.answers.pop(0)


def test_a_dead_connection_to_sqs_is_replaced_and_the_request_is_signed_for_the_role():
    with FakeSqs(HANG_UP, Response(body={})) as sqs:
        sqs.queue.put(Job(JobKind.TURN, "1", "lane", {}))
    request = sqs.requests[1]
    assert "/eu-west-1/sqs/aws4_request" in request.headers["Authorization"]
    assert request.headers["X-Amz-Security-Token"] == "session"
    assert (request.json()["MessageGroupId"], request.json()["MessageDeduplicationId"]) == ("lane", "1")


def test_when_the_queue_is_down_the_person_is_told_at_once(bot):
    with FakeSqs(*[Response(500, {})] * 2) as sqs:
        response = bot.engine.intake(sqs.queue).respond(sample("slash_dm"), time.time())
    assert response["type"] == 4
    assert "send it again" in response["data"]["content"]
