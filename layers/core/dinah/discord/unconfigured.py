"""What the worker can still do when its settings cannot be read: say so."""

from dinah.conversation.crisis.detector import Detector
from dinah.conversation.language.lexicon import Lexicon
from dinah.discord.delivery import send_unrecorded
from dinah.discord.incoming import Incoming
from dinah.discord.rest import Rest
from dinah.domain.errors import DinahError
from dinah.domain.files import PromptFolders
from dinah.domain.jobs import Job, JobKind
from dinah.domain.messages import Messages
from dinah.domain.turns import Outgoing


def report_failure(job: Job, error: DinahError, rest: Rest) -> None:
    if job.kind is JobKind.SEND or job.kind.is_upkeep:  # the next turn sends that part, and reflects
        return
    incoming, folders = Incoming.of(job), PromptFolders()
    messages = Messages(folders)
    risk = Detector(Lexicon(folders)).assess(str(incoming.text or ""))
    outgoing = Outgoing.failing(
        messages.text("failure.not_set_up", incoming.locale, cause=error),
        messages.referral(risk.language if risk else None),
    )
    send_unrecorded(outgoing, incoming.target, rest)
