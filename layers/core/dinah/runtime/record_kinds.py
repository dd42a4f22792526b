"""Every kind of record that is stored: the engine's own, and those that features declare."""

from dinah.core.on_demand import LateList
from dinah.core.preferences import PREFERENCES, SERVER_SETTINGS
from dinah.core.record_kinds import RecordKind, RecordKinds
from dinah.jobs.cancelled import CANCELLED_JOBS
from dinah.jobs.missed import MISSED
from dinah.jobs.outbox import LANE_MARK
from dinah.jobs.scheduler import PERSONAL_JOB, SHARED_JOB
from dinah.llm.spending import BUDGET, SPENDER
from dinah.memory import keys
from dinah.memory.archive.probe import RECALL_PROBE
from dinah.memory.facts.fact import FACTS, NOTES
from dinah.memory.following import LEFT_OUT
from dinah.personas.cards.repository import CHARACTERS, OWN_CHARACTERS
from dinah.personas.selector import OWN_CHOICE, PLACE_CHOICE
from dinah.policy.access import GRANT
from dinah.policy.alerts import ALERT
from dinah.runtime import features
from dinah.transports.discord.events import LAST_REFUSAL
from dinah.transports.discord.relay_status import RELAY_STATUS
from dinah.turn.crisis.embedding_scorer import PROBE
from dinah.turn.model_trial import SELF_TEST

_OF_THE_ENGINE = (
    *keys.KINDS,
    *(FACTS, NOTES, LEFT_OUT, PREFERENCES, SERVER_SETTINGS, OWN_CHOICE, PLACE_CHOICE, CHARACTERS, OWN_CHARACTERS),
    *(BUDGET, SPENDER, GRANT, ALERT, LANE_MARK, MISSED, PERSONAL_JOB, CANCELLED_JOBS, SHARED_JOB),
    *(PROBE, RECALL_PROBE, LAST_REFUSAL, RELAY_STATUS, SELF_TEST),
)


def record_kinds() -> RecordKinds:
    def listed() -> list[RecordKind]:
        return [*_OF_THE_ENGINE, *(kind for each in features.feature_classes().values() for kind in each.records)]

    return RecordKinds(LateList(listed))
