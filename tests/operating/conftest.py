import asyncio
import json
import uuid
from contextlib import suppress
from functools import cache

import boto3
import httpx2
import pytest
from botocore.loaders import create_loader
from typer.testing import CliRunner

from dinah.cli.main import app
from dinah.cli.stack_option import offer_stack_option
from dinah.core.clock import Clock
from dinah.core.errors import DinahError
from dinah.operating.template import Template
from dinah.transports.discord.intake import Intake
from dinah.transports.discord.webhook import create_app
from tests.fakes.portal import FakePortal
from tests.fakes.programs import Programs

# Or every run of a command would read AWS's service models and the template anew.
_one_loader, _one_template = cache(create_loader), cache(Template)


@pytest.fixture
def discord():
    with FakePortal() as fake:
        yield fake
    assert fake.violations == []


@pytest.fixture
def dinah(monkeypatch, discord, models):
    """Runs a command in this process, on a machine that has the token and a model. `said` is all that it printed."""
    for name, value in (discord.settings | models.settings | {"DINAH_VJUDGE_URL": "http://127.0.0.1:9"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("DINAH_SPEECH_MODEL", "ears")
    models.default = "Hello. That is red."
    monkeypatch.setattr(Clock, "sleep", lambda _clock, _seconds: None)
    offer_stack_option(app)

    def run(*arguments, answers=()):
        result = CliRunner().invoke(app, list(map(str, arguments)), "".join(f"{each}\n" for each in answers))
        if result.exception and not isinstance(result.exception, DinahError | SystemExit):
            raise result.exception
        result.said = result.output + (str(result.exception) if isinstance(result.exception, DinahError) else "")
        return result

    return run


@pytest.fixture
def doctor(dinah):
    """The findings, by check, as `verdict: text`."""

    def run(*arguments):
        result = dinah("doctor", "--json", *arguments)
        report = json.loads(result.stdout)
        assert result.exit_code == (not report["ok"]) == any(each["verdict"] == "fault" for each in report["checks"])
        return {each["check"]: f"{each['verdict']}: {each['text']}" for each in report["checks"]}

    return run


class Cloud:
    """One stack's name on the emulator, with the stand-ins for SAM and Docker."""

    def __init__(self, dinah, programs):
        self.name = f"t{uuid.uuid4().hex[:8]}"
        self.programs = programs
        self._dinah = dinah

    def setup(self, *flags, answers=None):
        asking = ["--yes"] if answers is None else []
        return self._dinah("setup", "--stack", self.name, *asking, *flags, answers=answers or ())

    def deploy(self, *flags, answers=None):
        result = self.setup(*flags, answers=answers)
        assert result.exit_code == 0, result.said
        return result.said

    def stack(self, suffix=""):
        formation = boto3.client("cloudformation")
        with suppress(formation.exceptions.ClientError):
            (stack,) = formation.describe_stacks(StackName=self.name + suffix)["Stacks"]
            return None if stack["StackStatus"] == "DELETE_COMPLETE" else stack

    def parameters(self, suffix=""):
        return {each["ParameterKey"]: each["ParameterValue"] for each in self.stack(suffix)["Parameters"]}

    def output(self, name):
        return next(each["OutputValue"] for each in self.stack()["Outputs"] if each["OutputKey"] == name)

    def ssm(self, field="Value"):
        found = boto3.client("ssm").get_parameters_by_path(Path=f"/dinah/{self.name}", WithDecryption=True)
        return {each["Name"].rpartition("/")[2]: each[field] for each in found["Parameters"]}

    def bill_alerts(self):
        budgets, account = boto3.client("budgets"), {"AccountId": boto3.client("sts").get_caller_identity()["Account"]}
        listed = budgets.describe_budgets(**account).get("Budgets", [])
        ours = account | {"BudgetName": f"dinah-{self.name}"}
        return [
            (float(budget["BudgetLimit"]["Amount"]), subscriber["Address"])
            for budget in listed
            if budget["BudgetName"] == ours["BudgetName"]
            for each in budgets.describe_notifications_for_budget(**ours)["Notifications"]
            for subscriber in budgets.describe_subscribers_for_notification(**ours, Notification=each)["Subscribers"]
        ]

    def reach(self, address):
        """The stack has no code, so the webhook's own app answers for it, with the stack's key."""
        assert address == self.output("InteractionsUrl")
        transport = httpx2.ASGITransport(
            create_app(self.parameters()["DiscordPublicKey"], Intake(None, None, None), Clock())
        )
        client = httpx2.AsyncClient(transport=transport)
        return lambda body, headers: asyncio.run(client.post(address, content=body, headers=headers))


@pytest.fixture
def cloud(aws, dinah, discord, models, tmp_path, monkeypatch):
    cloud = Cloud(dinah, Programs(tmp_path / "programs"))
    monkeypatch.setenv("PATH", cloud.programs.path)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")  # so that a change is undone
    for name in {*models.settings, "DINAH_SPEECH_MODEL"} - {"OPENAI_BASE_URL", "OPENAI_API_KEY", "DINAH_MODEL"}:
        monkeypatch.delenv(name)
    monkeypatch.setattr("botocore.session.create_loader", _one_loader)
    monkeypatch.setattr("dinah.cli.setup.Template", _one_template)
    discord.reach = cloud.reach
    yield cloud
    for suffix in ("", "-relay"):  # or the emulator would go on polling its queue
        if cloud.stack(suffix):
            boto3.client("cloudformation").delete_stack(StackName=cloud.name + suffix)
