"""A deployed Dinah, seen from the operator's machine, and deploying it."""

import io
import math
import secrets
import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx2
from botocore.exceptions import ClientError

from dinah.core.clock import Clock
from dinah.core.errors import DinahError, SettingsError
from dinah.core.prompt_folders import SHIPPED_OVERLAY
from dinah.core.settings import Settings
from dinah.operating.account import AwsAccount, explaining
from dinah.operating.programs import Sam
from dinah.operating.secret_store import SecretStore
from dinah.operating.stack_settings import FIELDS, PATHS, PROMPTS, SETTINGS_VERSION, STORE, StackSettings
from dinah.operating.stacks import UNDER_REVIEW, Stack, checked_name
from dinah.storage.secrets import CLEARED, IN_SSM

_IN_THE_LAYER = f"python/dinah/{SHIPPED_OVERLAY}/"


class Deployment:
    def __init__(self, name: str, here: Mapping[str, str], account: AwsAccount | None = None) -> None:
        """`here` is this machine's settings, of which only the folders count."""
        self.name = checked_name(name)
        self.account = account or AwsAccount()
        self.stack = Stack(self.account, name)
        self.secret_store = SecretStore(self.account, f"/dinah/{name}")
        self.choices = SecretStore(self.account, f"/dinah/{name}/setup")  # the functions do not read it
        self._folders = {setting: here[setting] for setting in PATHS if here.get(setting, "").strip()}
        if self.stack.status not in (None, UNDER_REVIEW) and "DiscordPublicKey" not in self.stack.parameters:
            raise SettingsError(f"The stack {name} is not one of Dinah's. Give another name with --stack.")

    @property
    def settings_version(self) -> str:
        return self.stack.parameters.get(SETTINGS_VERSION, "") if self.stack.exists else ""

    def stored(self) -> dict[str, str]:
        """The settings in SSM, as the functions read them."""
        return self.secret_store.in_force(self.settings_version)

    def require(self) -> None:
        if not self.stack.exists:
            raise SettingsError(
                f"There is no stack {self.name} in {self.account.region} of account {self.account.id}. "
                f"Check AWS_REGION and AWS_PROFILE, or make it with `dinah setup --stack {self.name}`."
            )

    def settings(self, prompts: Path | None = None) -> Settings:
        """What the functions read. The prompts are this machine's DINAH_PROMPTS, or else those deployed."""
        self.require()
        values = self._environment() | self.stored()
        if values.get(STORE) == IN_SSM:
            raise SettingsError(f"The stack has Postgres=true, and no address. Give it with `--set {STORE}`.")
        folder = prompts or self._folders.get(PROMPTS) or self.deployed_prompts()
        return StackSettings.parse(values | self._folders | {PROMPTS: str(folder)})

    def deployed_prompts(self) -> Path:
        """A copy of the operator's folder as it was shipped, which is empty if none was."""
        layers = [each["Arn"] for each in self._function(self.stack.resource("WorkerFunction"))["Layers"]]
        (layer,) = (arn for arn in layers if f":layer:{self.name}-core:" in arn)
        home = Settings.parse({"DINAH_HOME": self._folders.get("DINAH_HOME", "")}).home
        copies = home / "stacks" / f"{self.account.id}-{self.account.region}-{self.name}"
        copy: Path = copies / layer.rpartition(":")[2]  # Lambda never gives a layer's version number twice
        try:
            if not copy.is_dir():
                archive = self._download(layer)
                shutil.rmtree(copies, ignore_errors=True)
                home.mkdir(parents=True, exist_ok=True, mode=0o700)
                copies.mkdir(parents=True)
                _unpack(archive, copy)
        except OSError as error:
            raise SettingsError(f"{copies} cannot be written ({error.strerror}). Check DINAH_HOME.") from None
        return copy

    def _environment(self) -> dict[str, str]:
        """Each function is given only what it needs, so they are read together, the worker last."""
        worker = self.stack.resource("WorkerFunction")
        values: dict[str, str] = {}
        for function in sorted(self.stack.resources_of("AWS::Lambda::Function"), key=worker.__eq__):
            values |= self._function(function).get("Environment", {}).get("Variables", {})
        return {name: value for name, value in values.items() if name in FIELDS and name not in PATHS}

    def _function(self, name: str) -> dict[str, Any]:
        with explaining(f"read the settings of {name}"):
            return dict(self.account.client("lambda").get_function_configuration(FunctionName=name))

    def _download(self, layer: str) -> zipfile.ZipFile:
        name, _, version = layer.partition(":layer:")[2].partition(":")
        with explaining(f"fetch the prompts of {self.name}"):
            found = self.account.client("lambda").get_layer_version(LayerName=name, VersionNumber=int(version))
        try:
            content = httpx2.get(found["Content"]["Location"], timeout=60).raise_for_status().content
            return zipfile.ZipFile(io.BytesIO(content))
        except (httpx2.HTTPError, zipfile.BadZipFile) as error:
            raise SettingsError(
                f"The prompts of {self.name} could not be downloaded ({type(error).__name__}). Try again."
            ) from None


def _unpack(archive: zipfile.ZipFile, target: Path) -> None:
    """All of it or none, since a later deploy may ship this copy."""
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        unpacked = Path(scratch, _IN_THE_LAYER)
        unpacked.mkdir(parents=True)
        archive.extractall(scratch, [name for name in archive.namelist() if name.startswith(_IN_THE_LAYER)])
        unpacked.rename(target)


def bill_alert_of(deployment: Deployment) -> int | None:
    """Its dollars. None if there is none, or if these credentials may not ask."""
    account = deployment.account
    with explaining("read the alert for the bill in AWS Budgets"), suppress(ClientError):
        found = account.client("budgets").describe_budget(AccountId=account.id, BudgetName=f"dinah-{deployment.name}")
        return math.ceil(float(found["Budget"]["BudgetLimit"]["Amount"]))
    return None


def set_bill_alert(deployment: Deployment, dollars: int, email: str) -> None:
    """An AWS Budgets alert that writes when the month's bill passes that amount, or is forecast to. 0 removes it."""
    account, name = deployment.account, f"dinah-{deployment.name}"
    budgets = account.client("budgets")
    with explaining("set the alert for the bill in AWS Budgets"):
        with suppress(budgets.exceptions.NotFoundException):
            budgets.delete_budget(AccountId=account.id, BudgetName=name)
        if not dollars:
            return
        limit = {"Amount": str(dollars), "Unit": "USD"}
        budgets.create_budget(
            AccountId=account.id,
            Budget={
                "BudgetName": name,
                "BudgetLimit": limit,
                "TimeUnit": "MONTHLY",
                "BudgetType": "COST",
                "CostTypes": {"IncludeCredit": False},  # or a new account's credits would hide what it spends
            },
            NotificationsWithSubscribers=[
                {
                    "Notification": {"NotificationType": kind, "ComparisonOperator": "GREATER_THAN", "Threshold": 100},
                    "Subscribers": [{"SubscriptionType": "EMAIL", "Address": email}],
                }
                for kind in ("ACTUAL", "FORECASTED")
            ],
        )


def deploy(
    deployment: Deployment,
    sam: Sam,
    built: Path,
    parameters: Mapping[str, str],
    stored: Mapping[str, str],
    clock: Clock,
) -> None:
    """An empty value in `stored` deletes. If it fails, the stack goes on as it was, with the secrets that it had."""
    secret_store, version = deployment.secret_store, parameters[SETTINGS_VERSION]
    if not deployment.stack.exists:  # nothing reads them yet
        secret_store.change(stored)
    else:
        secret_store.settle(deployment.settings_version)  # an earlier run may have stopped after its deploy
        before = secret_store.values()
        if changed := {name: value or CLEARED for name, value in stored.items() if value != before.get(name, "")}:
            version = secrets.token_hex(6)
            secret_store.staged(version).change(changed)
    deployment.stack.clear_failed_start()
    try:
        sam.deploy(built, deployment.account, deployment.name, {**parameters, SETTINGS_VERSION: version})
    except DinahError:
        # SAM may have lost sight of a deploy that went through, so it is the stack that says which secrets hold.
        secret_store.settle(deployment.stack.when_settled(clock).parameters.get(SETTINGS_VERSION, ""))
        raise
    secret_store.settle(version)
