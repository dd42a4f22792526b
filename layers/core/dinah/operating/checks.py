"""What `dinah doctor` checks, in order. To add a check, write a function here and its texts in messages/setup/."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from dinah.discord.registration import registration
from dinah.discord.relay_status import has_fallen_silent, last_heartbeat
from dinah.domain.clock import Deadline
from dinah.domain.settings import OFF, Settings, likely_mistakes
from dinah.llm.retrieval import RetrievalModels
from dinah.memory.indexes.opening import open_index
from dinah.operating.dead_queues import open_dead_letters
from dinah.operating.doctor import Check, Finding, Patient, Verdict
from dinah.operating.fargate import relay_stack
from dinah.operating.names import PROMPTS
from dinah.operating.preflight import check_postgres_address
from dinah.operating.relaying import Relay, chosen_relay
from dinah.operating.shipping import check_prompts, shipped_files
from dinah.operating.trials import try_models
from dinah.skills.club.choices import default_group, groups_in_use
from dinah.skills.club.freshness import stale_groups
from dinah.skills.club.shelf import Shelf
from dinah.storage.store import DEPLOYMENT

Examining = Callable[[Patient], Finding | None]

CHECKS: list[Check] = []


def check(name: str, *, needs: tuple[str, ...]) -> Callable[[Examining], None]:
    """It is skipped if one that it needs has raised."""
    return lambda run: CHECKS.append(Check(name, run, needs))


@check("stack", needs=())
def _stack(patient: Patient) -> Finding | None:
    if not (deployment := patient.deployment):
        return None
    deployment.require()
    stack = deployment.stack
    if stack.is_changing:
        return patient.note("stack.changing", status=stack.status)
    if str(stack.status).endswith("_FAILED"):
        return patient.fault("stack.stuck", status=stack.status, cause=stack.last_failure())
    if "ROLLBACK" in str(stack.status):
        return patient.fault("stack.rolled_back", cause=stack.last_failure())
    return patient.ok("stack.ok", status=stack.status, region=stack.account.region, account=stack.account.id)


@check("settings", needs=("stack",))
def _settings(patient: Patient) -> Finding:
    default_group(patient.settings)
    open_index(patient.settings)
    stored = patient.deployment.vault.values() | {"DINAH_MODEL": ""} if patient.deployment else patient.here
    mistakes = likely_mistakes(stored)
    return Finding(Verdict.NOTE, " ".join(mistakes)) if mistakes else patient.ok("settings.ok")


@check("prompts", needs=("settings",))
def _prompts(patient: Patient) -> Finding:
    check_prompts(patient.services)
    if patient.stack:
        here = Settings.parse({PROMPTS: patient.here.get(PROMPTS, "")}).prompts
        if here and _contents(here) != _contents(patient.settings.prompts):
            return patient.note("prompts.not_shipped", folder=here)
    return patient.ok("prompts.ok", personas=", ".join(patient.services.library.persona_ids()))


@check("store", needs=("settings",))
def _store(patient: Patient) -> Finding:
    if patient.stack:
        check_postgres_address(patient.settings)
    patient.store.query(DEPLOYMENT, limit=1)
    return patient.ok("store.ok", kind=type(patient.store).__name__.removesuffix("Store").lower())


@check("model", needs=("prompts",))
def _model(patient: Patient) -> Finding:
    names = ", ".join(try_models(patient.services))
    return patient.ok("model.ok", names=names) if patient.settings.has_endpoint else patient.note("model.embedded")


@check("embedder", needs=("prompts",))
def _embedder(patient: Patient) -> Finding:
    named = patient.settings.embedding_model
    if named and named.lower() == OFF:
        return patient.ok("embedder.off")
    models = RetrievalModels(patient.settings, patient.services.caller, patient.clock)
    models.prepare()
    if found := models.embed(["."], Deadline.after(patient.settings.model_timeout, patient.clock)):
        return patient.ok("embedder.ok", name=found[0].model)
    return patient.fault("embedder.failed", name=named) if named else patient.note("embedder.none_found")


@check("token", needs=("settings",))
def _token(patient: Patient) -> Finding:
    settings, portal = patient.settings, patient.portal
    if settings.discord_application_id not in (None, portal.id):
        return patient.fault("token.other_application", setting="DISCORD_APPLICATION_ID", right=portal.id)
    if (settings.discord_public_key or portal.public_key).lower() != portal.public_key.lower():
        return patient.fault("token.other_application", setting="DISCORD_PUBLIC_KEY", right=portal.public_key)
    return patient.ok("token.ok", id=portal.id)


@check("commands", needs=("token", "prompts"))
def _commands(patient: Patient) -> Finding:
    wanted = registration(patient.services)
    if outdated := patient.portal.outdated(wanted):
        return patient.fault("commands.outdated", names=", ".join(outdated))
    return patient.ok("commands.ok", count=len(wanted))


@check("address", needs=("token",))
def _address(patient: Patient) -> Finding:
    address = patient.portal.address()
    if not patient.deployment:
        return patient.note("address.elsewhere", address=address) if address else patient.ok("address.gateway")
    if address != patient.deployment.stack.outputs.get("InteractionsUrl"):
        return patient.fault("address.wrong", address=address) if address else patient.fault("address.unset")
    return patient.ok("address.ok", address=address)


@check("relay", needs=("store",))
def _relay(patient: Patient) -> Finding:
    if heartbeat := last_heartbeat(patient.store, patient.clock):
        return patient.ok("relay.ok") if heartbeat.reads_content else patient.note("relay.no_content")
    if not (deployment := patient.deployment):
        return patient.note("relay.not_serving")
    choice = chosen_relay(deployment)
    if group := relay_stack(deployment).outputs.get("LogGroup"):
        return patient.fault("relay.silent_on_aws", group=group)
    if choice is Relay.AWS:
        return patient.fault("relay.not_deployed")
    if choice is Relay.ELSEWHERE or (choice is None and has_fallen_silent(patient.store, patient.clock)):
        return patient.fault("relay.silent_elsewhere", url=deployment.stack.outputs.get("EventsUrl"))
    return patient.ok("relay.none")


@check("dead letters", needs=("settings",))
def _dead_letters(patient: Patient) -> Finding:
    with open_dead_letters(patient.deployment or patient.settings, patient.clock) as letters:
        count = letters.count()
    return patient.fault("dead_letters.some", count=count) if count else patient.ok("dead_letters.ok")


@check("club", needs=("store", "prompts"))
def _club(patient: Patient) -> Finding | None:
    stale = stale_groups(replace(patient.services.bench, store=patient.store, clock=patient.clock))
    groups = sorted(groups_in_use(patient.store, patient.settings))
    for group in groups:
        head = Shelf(patient.store, group).head()[0]
        if head.trouble:
            cause = patient.services.messages.text(f"club.trouble.{head.trouble}")
            return patient.fault("club.troubled", group=group, cause=cause)
        if group in stale:
            return patient.fault("club.stale", group=group)
        if not head.fetched_at:
            return patient.note("club.new", group=group)
    return patient.ok("club.ok", groups=", ".join(groups)) if groups else None


def _contents(folder: Path | None) -> dict[Path, bytes]:
    return {place: path.read_bytes() for place, path in shipped_files(folder).items()} if folder else {}
