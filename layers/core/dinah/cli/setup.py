"""`dinah setup`: gathers, checks, and only then stores and deploys. Each step is safe to repeat."""

import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import typer

from dinah.cli.register import register_commands
from dinah.cli.setup_questions import SetupQuestions
from dinah.core.clock import Clock
from dinah.core.errors import DinahError, SettingsError
from dinah.core.settings import Settings, local_values
from dinah.operating.bundle_prompts import shipped_files
from dinah.operating.deployment import Deployment, bill_alert_of, deploy, set_bill_alert
from dinah.operating.discord_app import DiscordApp
from dinah.operating.fargate import Fargate, relay_stack, remove_relay
from dinah.operating.plan import StackPlan
from dinah.operating.preflight import read_for_aws, try_out
from dinah.operating.programs import Sam, find_checkout
from dinah.operating.quotas import (
    SMALL_MEMORY,
    concurrency_quota,
    memory_cap,
    most_workers,
    usual_background,
    usual_workers,
)
from dinah.operating.relay_choice import Relay, choose_relay, chosen_relay
from dinah.operating.scratch import scratch_engine
from dinah.operating.self_test import SelfTest
from dinah.operating.stack_settings import KEY, PROMPTS, SECRETS, STORE
from dinah.operating.template import Template

_WORKERS, _BACKGROUND, _MEMORY = "MaxConcurrency", "MaxBackground", "MaxMemory"
_ALARMS_OFFERED, _BY_HAND = "ALARMS_OFFERED", "by hand"  # among the stack's choices
_SIZED_TO = {_WORKERS: "SIZED_TO", _BACKGROUND: "BACKGROUND_SIZED_TO"}


def set_up(
    stack: str, flags: Sequence[str], relay: Relay | None, bill_alert: int | None, *, from_env: bool, may_ask: bool
) -> None:
    with tempfile.TemporaryDirectory(prefix="dinah-setup-") as scratch:
        try:
            _Setup(stack, Path(scratch).resolve(), may_ask=may_ask).run(flags, relay, bill_alert, from_env=from_env)
        except typer.Abort:
            if sys.stdin.isatty():
                raise
            raise SettingsError("Nobody is there to answer. Run it in a terminal, or add --yes.") from None


class _Setup:
    def __init__(self, stack: str, scratch: Path, *, may_ask: bool) -> None:
        self._scratch, self._clock, self._here = scratch, Clock(), local_values()
        self._checkout, self._may_ask = find_checkout(), may_ask
        self._sam = Sam(self._checkout, scratch)
        self._deployment = deployment = Deployment(stack, self._here)
        if deployment.stack.is_changing:
            raise SettingsError(f"The stack {stack} is {deployment.stack.status}. Wait for that to end, and run again.")
        parameters = deployment.stack.parameters if deployment.stack.exists else {}
        self._plan = StackPlan(Template(self._checkout / "template.yaml"), parameters, deployment.stored())
        self._questions = SetupQuestions(self._plan, self._here, may_ask=may_ask)

    def run(self, flags: Sequence[str], relay: Relay | None, bill_alert: int | None, *, from_env: bool) -> None:
        deployment, account = self._deployment, self._deployment.account
        self._say("upgrading" if deployment.stack.exists else "making", region=account.region, account=account.id)
        if from_env:
            self._questions.take_all_here()
        self._questions.take_flags(flags)
        portal = self._questions.find_application(self._clock)
        prompts = self._prompts()
        settings = self._checked_settings(prompts)
        choices = deployment.choices.values()
        bill_alert = self._questions.find_alarms(bill_alert, was_offered=_ALARMS_OFFERED in choices)
        choices = self._size_to_quota(choices, on_postgres=self._plan.parameters(settings)["Postgres"] == "true")
        choices |= {_ALARMS_OFFERED: "yes"} if self._may_ask else {}
        parameters, stored = self._plan.parameters(settings), self._plan.for_ssm(settings)
        email = parameters["AlarmEmail"]
        if bill_alert is None and email not in ("", deployment.stack.parameters.get("AlarmEmail", email)):
            bill_alert = bill_alert_of(deployment)  # it holds its own copy of the address
        relay = relay or self._relay_so_far() or self._questions.find_relay()
        fargate = Fargate(deployment, self._checkout) if relay is Relay.AWS else None
        changes = [*self._changes(parameters, stored), *self._side_effects(relay, portal)]
        if bill_alert is not None:
            changes.append(self._questions.text("change.bill" if bill_alert else "change.no_bill", dollars=bill_alert))
        typer.echo("\n  ".join([self._questions.text("change.heading" if changes else "change.none"), *changes]))
        if not self._questions.agrees("go_ahead"):
            raise DinahError("Nothing was changed.")

        self._deploy(prompts, parameters, stored)
        deployment.choices.change(choices)
        self._connect(portal, settings)
        self._settle_relay(relay, fargate, settings)
        if bill_alert is not None:
            set_bill_alert(self._deployment, bill_alert, email)
        if fargate:  # its deploy has pushed the link off the screen
            self._say("invite", link=portal.application.invite_link)
        self._test()
        self._say("done")

    def _checked_settings(self, prompts: Path) -> Settings:
        if not self._deployment.stack.exists:
            self._questions.find_model()
            self._questions.offer_the_rest()
            self._questions.find_persona(prompts)
        else:
            self._questions.keep_keys_to_their_addresses()
        endpoint = self._deployment.account.client("cloudformation").meta.endpoint_url
        settings = read_for_aws(self._plan.values, prompts, endpoint)
        try:
            names, lacks = try_out(settings, self._clock)
        except SettingsError as error:
            hint = f" {self._questions.text('new_secret', name=KEY)}" if KEY in str(error) else ""
            raise SettingsError(f"{error}{hint} Nothing was changed.") from None
        typer.echo("\n".join([self._questions.text("checked", models=", ".join(names)), *lacks]))
        return settings

    def _size_to_quota(self, choices: Mapping[str, str], *, on_postgres: bool) -> dict[str, str]:
        """A number of workers that the operator chose stays. Returns the choices to remember."""
        if (quota := concurrency_quota(self._deployment.account)) is None:
            return {}
        sized = self._size(_BACKGROUND, usual_background(quota, on_postgres=on_postgres), choices)
        background = int(self._plan.parameter(_BACKGROUND))
        sized |= self._size(_WORKERS, usual_workers(quota, background, on_postgres=on_postgres), choices)
        workers, most = int(self._plan.parameter(_WORKERS)), most_workers(quota, background)
        if workers > most:
            self._say("quota.over", quota=quota, workers=workers, most=most)
        elif sized[_SIZED_TO[_WORKERS]] != _BY_HAND:
            self._say("quota.sized", quota=quota, workers=workers, background=background)
        return sized

    def _size(self, parameter: str, fitting: int, choices: Mapping[str, str]) -> dict[str, str]:
        choice, sized_to = _SIZED_TO[parameter], choices.get(_SIZED_TO[parameter])
        is_usual = self._plan.parameter(parameter) in (self._plan.template.default(parameter), sized_to)
        is_chosen = self._questions.was_given(parameter) or not is_usual or sized_to == _BY_HAND
        if is_chosen and not self._questions.was_reset(parameter):
            return {choice: _BY_HAND}
        self._plan.give(parameter, str(fitting))
        return {choice: str(fitting)}

    def _prompts(self) -> Path:
        """Always a folder, so that the build does not go by the checkout's own .env."""
        if folder := Settings.parse({PROMPTS: self._questions.prompts or ""}).prompts:
            self._say("prompts.own", folder=folder, count=len(shipped_files(folder)))
        elif self._questions.prompts is None and self._deployment.stack.exists:
            folder = self._deployment.deployed_prompts()
            if count := len(shipped_files(folder)):
                self._say("prompts.kept", count=count)
        else:
            folder = self._scratch / "prompts"
            folder.mkdir()
        return folder

    def _relay_so_far(self) -> Relay | None:
        return chosen_relay(self._deployment) or (Relay.AWS if relay_stack(self._deployment).exists else None)

    def _changes(self, parameters: dict[str, str], stored: dict[str, str]) -> Iterator[str]:
        stack, template, text = self._deployment.stack, self._plan.template, self._questions.text
        before = {name: template.default(name) for name in parameters} | (stack.parameters if stack.exists else {})
        before |= self._deployment.stored()
        for name, value in (parameters | stored).items():
            if value == before.get(name, ""):
                continue
            if value and name not in SECRETS:
                yield text("change.set", name=template.called(name), value=value)
            else:
                yield text("change.secret" if value else "change.reset", name=template.called(name))
            if name == STORE and stack.exists:
                yield text("change.store")

    def _side_effects(self, relay: Relay | None, portal: DiscordApp) -> Iterator[str]:
        text = self._questions.text
        if (address := portal.address()) and address != self._deployment.stack.outputs.get("InteractionsUrl"):
            yield text("change.address", address=address)
        if relay is Relay.AWS:
            yield text("change.relay")
        elif relay and relay_stack(self._deployment).exists:
            yield text("change.no_relay")

    def _deploy(self, prompts: Path, parameters: dict[str, str], stored: dict[str, str]) -> None:
        built = self._sam.build(prompts)
        try:
            deploy(self._deployment, self._sam, built, parameters, stored, self._clock)
        except DinahError:
            self._read_again()
            cap = memory_cap(self._deployment.stack)
            if cap is None or cap < SMALL_MEMORY or parameters[_MEMORY] == str(SMALL_MEMORY):
                raise
            self._say("small_account.capped", cap=cap)
            if not self._questions.agrees("small_account.go_ahead"):
                raise DinahError(self._questions.text("small_account.declined")) from None
            deploy(self._deployment, self._sam, built, parameters | {_MEMORY: str(SMALL_MEMORY)}, stored, self._clock)
        self._read_again()

    def _read_again(self) -> None:
        self._deployment = Deployment(self._deployment.name, self._here, self._deployment.account)

    def _connect(self, portal: DiscordApp, settings: Settings) -> None:
        address = self._deployment.stack.outputs["InteractionsUrl"]
        if portal.address() != address:
            portal.set_address(address)
        typer.echo()
        self._say("connected", address=address)
        with scratch_engine(settings) as engine:
            register_commands(engine)

    def _settle_relay(self, relay: Relay | None, fargate: Fargate | None, settings: Settings) -> None:
        deployment = self._deployment
        if relay:
            choose_relay(deployment, relay)
        if fargate:
            fargate.deploy(deployment, settings, self._sam, self._clock)
        elif relay:
            remove_relay(deployment)
        typer.echo()
        self._say(f"relay.{relay or Relay.NONE}", url=deployment.stack.outputs["EventsUrl"])

    def _test(self) -> None:
        typer.echo()
        self._say("testing")
        try:
            self._say("tested", reply=SelfTest(self._deployment.stack, self._clock).run())
        except SettingsError as error:
            raise SettingsError(self._questions.text("test_failed", stack=self._deployment.name, cause=error)) from None

    def _say(self, key: str, /, **values: object) -> None:
        typer.echo(self._questions.text(key, stack=self._deployment.name, **values))
