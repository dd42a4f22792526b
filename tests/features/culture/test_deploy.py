"""The custom resource's handler always answers. tests/stack has it in a real deploy."""

import runpy
import threading
from types import SimpleNamespace

import pytest

from dinah.core.prompt_folders import PromptFolders
from dinah.runtime import deploy
from dinah.runtime.parameters import Parameters
from tests.fakes.server import FakeServer, Response
from tests.support.processes import ROOT

handle = runpy.run_path(str(ROOT / "functions/culture/handler.py"))["handle"]


class FakeCloudFormation(FakeServer):
    def handle(self, request):
        if request.method != "PUT" or request.headers["Content-Type"]:
            return Response(403)
        self.answer = request.json()
        return Response(body={})


@pytest.fixture
def invoke(monkeypatch, mine):
    monkeypatch.setenv("DINAH_SECRETS_PATH", "/dinah/bot")
    monkeypatch.setattr(deploy.features, "prompt_folders", lambda: PromptFolders(mine))
    monkeypatch.setattr(deploy, "Logger", lambda service: None)  # it would take over this process's logs
    with FakeCloudFormation() as cloud:

        def invoke(kind, seconds=75):
            event = {"RequestType": kind, "ResponseURL": cloud.origin, "ResourceProperties": {"Release": "core:1"}}
            event |= {"StackId": "stack/bot/1", "RequestId": "2", "LogicalResourceId": "CultureSync"}
            handle(event, SimpleNamespace(get_remaining_time_in_millis=lambda: seconds * 1000))
            return cloud.answer

        yield invoke


def test_a_broken_rule_fails_a_deploy_and_never_a_deletion(invoke, write_rule):
    write_rule(content="")

    failed = invoke("Update")

    assert failed["Status"] == "FAILED"
    assert "ahoy.md, line 4" in failed["Reason"]
    assert invoke("Delete")["Status"] == "SUCCESS"


def test_a_store_that_is_wrong_or_hangs_does_not_stop_a_deploy(invoke, monkeypatch):
    monkeypatch.setattr(Parameters, "with_store_alone", lambda _: {"DINAH_STORE": "nonsense"})
    assert invoke("Create")["Status"] == "SUCCESS"

    released = threading.Event()
    monkeypatch.setattr(deploy, "sync_release", lambda _: released.wait())
    assert invoke("Create", seconds=15.1)["Status"] == "SUCCESS"
    released.set()
