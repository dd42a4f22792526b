"""What a new account, and a change of provider, ask of `dinah setup`."""

import json
import os
import pwd
import struct
import zlib
from pathlib import Path

import boto3
import pytest
from botocore.stub import Stubber

from dinah.core.clock import Deadline
from dinah.core.errors import QueueError, Refused, StoreError
from dinah.core.jobs import Job, JobKind
from dinah.core.settings import Settings
from dinah.media.pictures import small_jpeg
from dinah.operating.preflight import try_out
from dinah.runtime.sqs_queue import SqsQueue
from dinah.storage.aws import invoke_when_ready
from dinah.storage.postgres_address import connection_options
from tests.fakes.models import KEY, FakeModels
from tests.fakes.server import Response

# Run in the middle of a deploy: the key that a function of the old version, and one of the new, would read.
READ_KEYS = """
import json, os, sys
from dinah.runtime.parameters import Parameters
stack, keys = sys.argv[sys.argv.index("--stack-name") + 1], []
new = next(json.loads(each.partition("=")[2]) for each in sys.argv if each.startswith("SettingsVersion="))
for version in ("", new):
    os.environ.update(DINAH_SECRETS_PATH=f"/dinah/{stack}", DINAH_SETTINGS_VERSION=version)
    keys.append(Parameters().with_all()["OPENAI_API_KEY"])
open(%r, "w").write(json.dumps(keys))
"""


def test_a_memory_cap_and_a_small_quota_are_met_and_lifted_later(cloud, doctor, monkeypatch):
    cloud.name = f"small{cloud.name}"
    for module in ("cli.setup", "operating.checks"):
        monkeypatch.setattr(f"dinah.{module}.concurrency_quota", lambda _account: 10)

    said = cloud.deploy("--set", "AlarmEmail=me@example.org", "--bill-alert", "15")

    assert all(words in said for words in ("only 512 MB", "browser can't be deployed", "answer up to 3 people at once"))
    assert cloud.parameters().items() >= {"MaxMemory": "512", "MaxConcurrency": "3", "MaxBackground": "2"}.items()
    assert cloud.bill_alerts() == [(15, "me@example.org")] * 2
    assert doctor("--stack", cloud.name)["quotas"].startswith("note: Functions have 512 MB")

    monkeypatch.setattr("dinah.cli.setup.concurrency_quota", lambda _account: 1000)
    cloud.deploy("--set", "AlarmEmail=you@example.org")
    assert cloud.bill_alerts() == [(15, "you@example.org")] * 2
    cloud.deploy("--bill-alert", "0")
    assert cloud.parameters().items() >= {"MaxMemory": "512", "MaxConcurrency": "100", "MaxBackground": "20"}.items()
    assert cloud.bill_alerts() == []


def test_a_key_and_its_address_change_together(cloud, models, monkeypatch, tmp_path):
    cloud.deploy()
    with FakeModels() as other:
        other.key = "sk-other"
        for name, value in {"OPENAI_BASE_URL": other.url, "OPENAI_API_KEY": other.key}.items():
            monkeypatch.setenv(name, value)
        assert "for another provider than the stack's" in cloud.setup("--set", "OPENAI_API_KEY").said
        with monkeypatch.context() as patch:
            patch.delenv("OPENAI_API_KEY")
            assert "Add `--set OPENAI_API_KEY`" in cloud.setup("--set", "OPENAI_BASE_URL").said

        cloud.programs.run_during("sam", "deploy", READ_KEYS % str(tmp_path / "keys"))
        cloud.deploy("--set", "OPENAI_BASE_URL")

        assert json.loads(Path("keys").read_text()) == [KEY, other.key]
        assert {request.headers["Authorization"] for request in other.requests} == {f"Bearer {other.key}"}
    assert {request.headers["Authorization"] for request in models.requests} == {f"Bearer {KEY}"}
    assert (cloud.parameters()["ModelBaseUrl"], cloud.ssm()["OPENAI_API_KEY"]) == (other.url, other.key)
    staged = boto3.client("ssm").get_parameters_by_path(Path=f"/dinah/{cloud.name}/staged", Recursive=True)
    assert staged["Parameters"] == []


@pytest.mark.slow
def test_postgres_is_tried_without_this_machines_variables(models, new_store_address, clock, monkeypatch):
    address, _, _ = new_store_address("postgres").partition("?")
    server, _, database = address.rpartition("/")
    assert try_out(Settings.parse(models.settings | {"DINAH_STORE": address}), clock)[0] == ["big"]
    monkeypatch.setenv("PGDATABASE", database)

    with pytest.raises(StoreError):
        try_out(Settings.parse(models.settings | {"DINAH_STORE": server}), clock)

    assert os.environ["PGDATABASE"] == database


@pytest.mark.parametrize("authority", ["", "&sslrootcert=system"])
def test_on_lambda_a_public_authority_is_found_in_the_layer(monkeypatch, authority):
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "worker")
    options = connection_options(f"postgresql://me:secret@db.example/dinah?sslmode=verify-full{authority}")
    assert "BEGIN CERTIFICATE" in Path(options["sslrootcert"]).read_text()


def test_settings_parse_for_an_account_with_no_home(monkeypatch):
    monkeypatch.delenv("HOME")
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    assert Settings.parse({}).home == Path(".dinah").absolute()


@pytest.mark.parametrize(
    ("code", "status", "tries"),
    [("TooManyRequestsException", 429, 3), ("ResourceNotReadyException", 502, 3), ("ServiceException", 500, 1)],
)
def test_a_function_is_invoked_again_only_if_it_has_not_started(clock, code, status, tries):
    client, sent = boto3.client("lambda"), []
    with Stubber(client) as stub:
        stub.add_client_error("invoke", code, http_status_code=status)
        stub.add_client_error("invoke", code, http_status_code=status)
        stub.add_response("invoke", {"StatusCode": 200})
        try:
            invoke_when_ready(client, "maths", lambda: sent.append(1) or "{}", Deadline.after(6, clock))
        except client.exceptions.ServiceException:
            assert tries == 1
    assert len(sent) == tries


def test_sqss_own_name_for_a_failure_is_kept_and_its_message_is_not(models):
    models.handle = lambda _: Response(400, {"__type": "com.amazonaws.sqs#QueueDoesNotExist", "message": "private"})
    environment = {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b", "AWS_REGION": "test"}
    with pytest.raises(QueueError, match=r"\(HTTP 400 QueueDoesNotExist\)"):
        SqsQueue(f"{models.origin}/queue", environment).put(Job.new(JobKind.HOURLY))


def test_in_512_mb_a_huge_photo_is_refused_with_its_limit(monkeypatch):
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "512")
    with pytest.raises(Refused, match="too_many_pixels") as refused:
        small_jpeg(claiming_png(8000, 6000), "png")
    assert refused.value.values == {"megapixels": 36}


def claiming_png(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in (header, b"IDAT")
    )
