"""What `dinah doctor` checks, in order. A feature adds its own by `Feature.diagnose`."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from dinah.core.errors import Refused
from dinah.core.feature import Feature, Verdict
from dinah.core.folding import mentions
from dinah.core.settings import OFF, Settings, likely_mistakes
from dinah.core.store import DEPLOYMENT
from dinah.llm.capabilities import Capability
from dinah.media.model_choice import has_speech_endpoint, speech_models, vision_model
from dinah.memory.indexes.factory import open_index
from dinah.memory.indexes.index import Space
from dinah.operating import samples
from dinah.operating.bundle_prompts import check_prompts, shipped_files
from dinah.operating.dead_queues import open_dead_letters
from dinah.operating.doctor import CheckContext, DoctorCheck, Finding
from dinah.operating.fargate import relay_stack
from dinah.operating.preflight import check_postgres_address
from dinah.operating.quotas import SMALL_MEMORY, concurrency_quota, most_workers
from dinah.operating.relay_choice import Relay, chosen_relay
from dinah.operating.self_test import SelfTest
from dinah.operating.stack_settings import FIELDS, PROMPTS
from dinah.runtime import features
from dinah.transports.discord.registration import registration
from dinah.transports.discord.relay_status import has_fallen_silent, last_heartbeat
from dinah.turn.model_trial import try_models

Run = Callable[[CheckContext], Finding | None]

CHECKS: list[DoctorCheck] = []


def check(name: str, *, needs: tuple[str, ...]) -> Callable[[Run], None]:
    """It is skipped if one that it needs has raised."""
    return lambda run: CHECKS.append(DoctorCheck(name, run, needs))


@check("stack", needs=())
def _stack(context: CheckContext) -> Finding | None:
    if not (deployment := context.deployment):
        return None
    deployment.require()
    stack = deployment.stack
    if stack.is_changing:
        return context.note("stack.changing", status=stack.status)
    if str(stack.status).endswith("_FAILED"):
        return context.fault("stack.stuck", status=stack.status, cause=stack.last_failure())
    if "ROLLBACK" in str(stack.status):
        return context.fault("stack.rolled_back", cause=stack.last_failure())
    return context.ok("stack.ok", status=stack.status, region=stack.account.region, account=stack.account.id)


@check("settings", needs=("stack",))
def _settings(context: CheckContext) -> Finding:
    features.checked(context.settings)
    open_index(context.settings)
    stored = context.deployment.stored() | {"DINAH_MODEL": ""} if context.deployment else context.here
    if (
        context.deployment
        and stored.get("DINAH_MCP_SERVERS")
        and context.deployment.stack.parameters.get("Mcp") != "true"
    ):
        return context.fault("settings.no_mcp_layer")
    mistakes = likely_mistakes(stored, list(FIELDS))
    return Finding(Verdict.NOTE, " ".join(mistakes)) if mistakes else context.ok("settings.ok")


@check("prompts", needs=("settings",))
def _prompts(context: CheckContext) -> Finding:
    check_prompts(context.engine)
    if context.stack:
        here = Settings.parse({PROMPTS: context.here.get(PROMPTS, "")}).prompts
        if here and _contents(here) != _contents(context.settings.prompts):
            return context.note("prompts.not_shipped", folder=here)
    return context.ok("prompts.ok", personas=", ".join(context.engine.library.persona_ids()))


@check("store", needs=("settings",))
def _store(context: CheckContext) -> Finding:
    if context.stack:
        check_postgres_address(context.settings)
    context.store.query(DEPLOYMENT, limit=1)
    return context.ok("store.ok", kind=type(context.store).__name__.removesuffix("Store").lower())


@check("model", needs=("prompts",))
def _model(context: CheckContext) -> Finding:
    names = ", ".join(each.model for each in try_models(context.engine.services))
    if lacks := context.lacks():
        has_skills = context.engine.library.persona(context.settings.persona).file.skills
        is_fault = has_skills and any(cause in (Capability.TOOLS, Capability.TOOL_CALL) for cause in lacks)
        return Finding(Verdict.FAULT if is_fault else Verdict.NOTE, "\n".join(lacks.values()))
    if not context.settings.has_endpoint:
        return context.note("model.embedded")
    return context.ok("model.ok", names=names, persona=context.settings.persona)


@check("embedder", needs=("prompts",))
def _embedder(context: CheckContext) -> Finding:
    named = context.settings.embedding_model
    if named and named.lower() == OFF:
        return context.ok("embedder.off")
    if context.embedding:
        return context.ok("embedder.ok", name=context.embedding.model)
    context.lacks()  # said here, in other words
    return context.fault("embedder.failed", name=named) if named else context.note("embedder.none_found")


@check("vision", needs=("model",))
def _vision(context: CheckContext) -> Finding:
    if (name := vision_model(context.settings)) == OFF:
        return context.ok("vision.off")
    seen = context.perceive(samples.picture())
    if seen.problems:
        return _unperceived(context, "vision", name, seen.problems[0], is_expected=bool(context.settings.vision_model))
    if not mentions(seen.perceptions[0].text, [samples.COLOUR]):
        return context.note("vision.doubtful", name=name)
    return context.ok("vision.ok", name=name)


@check("speech", needs=("model",))
def _speech(context: CheckContext) -> Finding:
    if OFF in (names := speech_models(context.settings)):
        return context.ok("speech.off")
    problems = [
        each for each in context.perceive(samples.recording()).problems if each.message_key != "media.no_speech"
    ]
    is_expected = len(names) == 1 or has_speech_endpoint(context.settings)
    return (
        _unperceived(context, "speech", names[0], problems[0], is_expected=is_expected)
        if problems
        else context.ok("speech.ok")
    )


def _unperceived(context: CheckContext, medium: str, name: str, problem: Refused, *, is_expected: bool) -> Finding:
    """That a provider lacks a sense which nobody named is a note: chat works without it."""
    if lacks := context.lacks():
        return Finding(Verdict.FAULT if is_expected else Verdict.NOTE, "\n".join(lacks.values()))
    return context.fault(f"{medium}.failed", name=name, cause=f'"{context.engine.messages.refusal(problem)}"')


@check("vector index", needs=("prompts",))
def _vector_index(context: CheckContext) -> Finding:
    name = context.settings.vector_index
    if (index := open_index(context.settings)) is None:
        return context.ok("index.own")
    with closing(index):
        if not (embedding := context.embedding):
            return context.fault("index.unused", name=name)
        space = Space("doctor", embedding.model, len(embedding.vector))
        index.put(space, {"0": embedding.vector})
        try:
            index.nearest(space, embedding.vector, 1)  # Pinecone shows a write only after a while
        finally:
            index.drop(space.partition)
    return context.ok("index.ok", name=name)


@check("token", needs=("settings",))
def _token(context: CheckContext) -> Finding:
    settings, portal = context.settings, context.portal
    if settings.discord_application_id not in (None, portal.id):
        return context.fault("token.other_application", setting="DISCORD_APPLICATION_ID", right=portal.id)
    if (settings.discord_public_key or portal.public_key).lower() != portal.public_key.lower():
        return context.fault("token.other_application", setting="DISCORD_PUBLIC_KEY", right=portal.public_key)
    return context.ok("token.ok", id=portal.id)


@check("commands", needs=("token", "prompts"))
def _commands(context: CheckContext) -> Finding:
    wanted = registration(context.engine.menu.registered(), context.engine.messages)
    if outdated := context.portal.outdated(wanted):
        return context.fault("commands.outdated", names=", ".join(outdated))
    return context.ok("commands.ok", count=len(wanted))


@check("address", needs=("token",))
def _address(context: CheckContext) -> Finding:
    address = context.portal.address()
    if not context.deployment:
        return context.note("address.elsewhere", address=address) if address else context.ok("address.gateway")
    if address != context.deployment.stack.outputs.get("InteractionsUrl"):
        return context.fault("address.wrong", address=address) if address else context.fault("address.unset")
    return context.ok("address.ok", address=address)


@check("self-test", needs=("stack",))
def _self_test(context: CheckContext) -> Finding | None:
    if not context.deployment:
        return None
    return context.ok("self_test.ok", reply=SelfTest(context.deployment.stack, context.clock).run())


@check("quotas", needs=("stack",))
def _quotas(context: CheckContext) -> Finding | None:
    if not (deployment := context.deployment):
        return None
    quota, workers = concurrency_quota(deployment.account), int(deployment.stack.parameters.get("MaxConcurrency", 0))
    notes = []
    if quota and workers > (most := most_workers(quota, int(deployment.stack.parameters.get("MaxBackground", 0)))):
        notes.append(context.note("quotas.concurrency", quota=quota, workers=workers, most=most))
    if deployment.stack.parameters.get("MaxMemory") == str(SMALL_MEMORY):
        notes.append(context.note("quotas.memory"))
    return Finding(Verdict.NOTE, "\n".join(each.text for each in notes)) if notes else context.ok("quotas.ok")


@check("alarms", needs=("stack",))
def _alarms(context: CheckContext) -> Finding | None:
    if not context.deployment:
        return None
    email = context.deployment.stack.parameters.get("AlarmEmail")
    return context.ok("alarms.ok", email=email) if email else context.note("alarms.nobody")


@check("relay", needs=("store",))
def _relay(context: CheckContext) -> Finding:
    if heartbeat := last_heartbeat(context.store, context.clock):
        return context.ok("relay.ok") if heartbeat.reads_content else context.note("relay.no_content")
    if not (deployment := context.deployment):
        return context.note("relay.not_serving")
    choice = chosen_relay(deployment)
    if group := relay_stack(deployment).outputs.get("LogGroup"):
        return context.fault("relay.silent_on_aws", group=group)
    if choice is Relay.AWS:
        return context.fault("relay.not_deployed")
    if choice is Relay.ELSEWHERE or (choice is None and has_fallen_silent(context.store, context.clock)):
        return context.fault("relay.silent_elsewhere", url=deployment.stack.outputs.get("EventsUrl"))
    return context.ok("relay.none")


@check("dead letters", needs=("settings",))
def _dead_letters(context: CheckContext) -> Finding:
    with open_dead_letters(context.deployment or context.settings, context.clock) as letters:
        count = letters.count()
    return context.fault("dead_letters.some", count=count) if count else context.ok("dead_letters.ok")


def _of_feature(name: str, context: CheckContext) -> Finding | None:
    found = context.live_engine.features[name].diagnose()
    return context.found(found.verdict, found.key, **found.values) if found else None


CHECKS += [
    DoctorCheck(name.replace("_", " "), partial(_of_feature, name), ("store", "prompts"))
    for name, kind in features.feature_classes().items()
    if kind.diagnose is not Feature.diagnose
]


def _contents(folder: Path | None) -> dict[Path, bytes]:
    return {place: path.read_bytes() for place, path in shipped_files(folder).items()} if folder else {}
