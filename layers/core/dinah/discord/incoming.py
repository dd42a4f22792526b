"""A queued job that wants an answer: an interaction, or a message that came through the relay."""

from dataclasses import dataclass

from dinah.discord.interactions import Interaction
from dinah.discord.relayed import RelayedMessage
from dinah.discord.targets import ChannelTarget, InteractionTarget, Target, stored_form
from dinah.domain.jobs import Job, JobKind, channel_lane
from dinah.domain.turns import DM
from dinah.skills.campus.questions import portal_lane


@dataclass(frozen=True)
class AcceptedMessage:
    message: RelayedMessage
    persona: str
    admitted: bool
    target: ChannelTarget
    received_at: float

    def job(self, *, has_portal: bool = False) -> Job:
        body = vars(self) | {"message": self.message.model_dump(), "target": stored_form(self.target)}
        own_lane = has_portal and self.message.server and portal_lane(self.message.user, self.message.text)
        return Job(JobKind.MESSAGE, self.message.id, own_lane or channel_lane(self.message.channel), body)


@dataclass(frozen=True)
class Incoming:
    """What the two have in common."""

    source: Interaction | AcceptedMessage
    user: str
    place: str
    text: object
    target: Target

    @classmethod
    def of(cls, job: Job) -> "Incoming":
        if job.kind is not JobKind.MESSAGE:
            interaction = Interaction(**job.body)
            text = interaction.options.get("message")
            return cls(interaction, interaction.user, interaction.place, text, InteractionTarget.of(interaction))
        body = job.body
        message, target = RelayedMessage.model_validate(body["message"]), ChannelTarget(**body["target"])
        accepted = AcceptedMessage(message, body["persona"], body["admitted"], target, body["received_at"])
        place = f"{message.server}/{message.channel}" if message.server else DM
        return cls(accepted, message.user, place, message.text, target)

    @property
    def server(self) -> str | None:
        """Where it was asked, though the answer may be private."""
        return self.source.server if isinstance(self.source, Interaction) else self.source.message.server

    @property
    def locale(self) -> str | None:
        return self.target.locale
