"""What `dinah doctor` checks, in order. To add a check, write a function here and its texts in messages/setup/."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from dinah.conversation.trial import try_models
from dinah.discord.registration import registration
from dinah.discord.relay_status import has_fallen_silent, last_heartbeat
from dinah.domain.errors import Refused
from dinah.domain.folding import mentions
from dinah.domain.settings import OFF, Settings, likely_mistakes
from dinah.llm.losses import Lost
from dinah.media.choosing import has_speech_endpoint, speech_models, vision_model
from dinah.memory.indexes.index import Space
from dinah.memory.indexes.opening import open_index
from dinah.operating import samples
from dinah.operating.dead_queues import open_dead_letters
from dinah.operating.doctor import Check, Finding, Patient, Verdict
from dinah.operating.fargate import relay_stack
from dinah.operating.names import PROMPTS
from dinah.operating.preflight import check_postgres_address
from dinah.operating.quotas import SMALL_MEMORY, concurrency_quota, most_workers
from dinah.operating.relaying import Relay, chosen_relay
from dinah.operating.self_test import SelfTest
from dinah.operating.shipping import check_prompts, shipped_files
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
    stored = patient.deployment.stored() | {"DINAH_MODEL": ""} if patient.deployment else patient.here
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
    names = ", ".join(each.model for each in try_models(patient.services))
    if lacks := patient.lacks():
        is_fault = any(cause in (Lost.TOOLS, Lost.TOOL_CALL) for cause in lacks)
        return Finding(Verdict.FAULT if is_fault else Verdict.NOTE, "\n".join(lacks.values()))
    if not patient.settings.has_endpoint:
        return patient.note("model.embedded")
    return patient.ok("model.ok", names=names, persona=patient.settings.persona)


@check("embedder", needs=("prompts",))
def _embedder(patient: Patient) -> Finding:
    named = patient.settings.embedding_model
    if named and named.lower() == OFF:
        return patient.ok("embedder.off")
    if patient.embedding:
        return patient.ok("embedder.ok", name=patient.embedding.model)
    patient.lacks()  # said here, in other words
    return patient.fault("embedder.failed", name=named) if named else patient.note("embedder.none_found")


@check("vision", needs=("model",))
def _vision(patient: Patient) -> Finding:
    if (name := vision_model(patient.settings)) == OFF:
        return patient.ok("vision.off")
    seen = patient.perceive(samples.picture())
    if seen.problems:
        return _unperceived(patient, "vision", name, seen.problems[0], is_expected=bool(patient.settings.vision_model))
    if not mentions(seen.perceptions[0].text, [samples.COLOUR]):
        return patient.note("vision.doubtful", name=name)
    return patient.ok("vision.ok", name=name)


@check("speech", needs=("model",))
def _speech(patient: Patient) -> Finding:
    if OFF in (names := speech_models(patient.settings)):
        return patient.ok("speech.off")
    problems = [
        each for each in patient.perceive(samples.recording()).problems if each.message_key != "media.no_speech"
    ]
    is_expected = len(names) == 1 or has_speech_endpoint(patient.settings)
    return (
        _unperceived(patient, "speech", names[0], problems[0], is_expected=is_expected)
        if problems
        else patient.ok("speech.ok")
    )


def _unperceived(patient: Patient, sense: str, name: str, problem: Refused, *, is_expected: bool) -> Finding:
    """That a provider lacks a sense which nobody named is a note: chat works without it."""
    if lacks := patient.lacks():
        return Finding(Verdict.FAULT if is_expected else Verdict.NOTE, "\n".join(lacks.values()))
    return patient.fault(f"{sense}.failed", name=name, cause=f'"{patient.services.messages.refusal(problem)}"')


@check("vector index", needs=("prompts",))
def _vector_index(patient: Patient) -> Finding:
    name = patient.settings.vector_index
    if (index := open_index(patient.settings)) is None:
        return patient.ok("index.own")
    with closing(index):
        if not (embedding := patient.embedding):
            return patient.fault("index.unused", name=name)
        space = Space("doctor", embedding.model, len(embedding.vector))
        index.put(space, {"0": embedding.vector})
        try:
            index.nearest(space, embedding.vector, 1)  # Pinecone shows a write only after a while
        finally:
            index.drop(space.shelf)
    return patient.ok("index.ok", name=name)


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


@check("self-test", needs=("stack",))
def _self_test(patient: Patient) -> Finding | None:
    if not patient.deployment:
        return None
    return patient.ok("self_test.ok", reply=SelfTest(patient.deployment.stack, patient.clock).run())


@check("quotas", needs=("stack",))
def _quotas(patient: Patient) -> Finding | None:
    if not (deployment := patient.deployment):
        return None
    quota, workers = concurrency_quota(deployment.account), int(deployment.stack.parameters.get("MaxConcurrency", 0))
    notes = []
    if quota and workers > most_workers(quota):
        notes.append(patient.note("quotas.concurrency", quota=quota, workers=workers, most=most_workers(quota)))
    if deployment.stack.parameters.get("MaxMemory") == str(SMALL_MEMORY):
        notes.append(patient.note("quotas.memory"))
    return Finding(Verdict.NOTE, "\n".join(each.text for each in notes)) if notes else patient.ok("quotas.ok")


@check("alarms", needs=("stack",))
def _alarms(patient: Patient) -> Finding | None:
    if not patient.deployment:
        return None
    email = patient.deployment.stack.parameters.get("AlarmEmail")
    return patient.ok("alarms.ok", email=email) if email else patient.note("alarms.nobody")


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
