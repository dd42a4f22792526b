"""The first answer to an interaction. Discord allows 3 s, so nearly everything is queued and deferred."""

import logging
from dataclasses import asdict
from typing import Any

from discord_interactions import InteractionResponseFlags, InteractionResponseType, InteractionType

from dinah.core.commands import Catalogue, Command
from dinah.core.errors import QueueError, loggable
from dinah.core.jobs import Job, JobKind, Lane, Queue
from dinah.core.limits import DISCORD_CHOICES
from dinah.core.messages import Messages
from dinah.transports.discord.interactions import Interaction, MalformedInteraction, read_interaction

log = logging.getLogger(__name__)

NO_PINGS: dict[str, Any] = {"allowed_mentions": {"parse": []}}
EPHEMERAL: dict[str, Any] = {"flags": InteractionResponseFlags.EPHEMERAL}
PROGRESS_MARK = "-# ⏳ "  # a placeholder that starts with this holds no answer yet


class Intake:
    def __init__(self, queue: Queue, catalogue: Catalogue, messages: Messages) -> None:
        self._catalogue = catalogue
        self._queue = queue
        self._messages = messages

    def respond(self, payload: dict[str, Any], now: float) -> dict[str, Any]:
        """Raises MalformedInteraction."""
        match payload.get("type"):
            case InteractionType.PING:
                return {"type": InteractionResponseType.PONG}
            case InteractionType.APPLICATION_COMMAND:
                return self._accept(read_interaction(payload, self._catalogue, now), edits_message=False)
            case InteractionType.MESSAGE_COMPONENT:
                return self._accept(read_interaction(payload, self._catalogue, now), edits_message=True)
            case InteractionType.APPLICATION_COMMAND_AUTOCOMPLETE:
                return _suggestions(read_interaction(payload, self._catalogue, now), self._catalogue)
        raise MalformedInteraction("its type is not one that Dinah handles")

    def _accept(self, interaction: Interaction, *, edits_message: bool) -> dict[str, Any]:
        command = self._catalogue.find(interaction.command)
        try:
            self._queue.put(_job(interaction, command))
        except QueueError as error:
            log.error("not queued", extra=loggable(error) | {"event_id": interaction.id})
            content = self._messages.text("failure.not_queued", interaction.locale)
            # As visible as the reply would be, which replaces it if SQS took the job after all.
            flags = EPHEMERAL if interaction.ephemeral or edits_message else {}
            return {
                "type": InteractionResponseType.CHANNEL_MESSAGE_WITH_SOURCE,
                "data": {"content": content} | NO_PINGS | flags,
            }
        log.info("queued", extra={"event_id": interaction.id})
        if edits_message and command and not command.on_button:
            return {"type": InteractionResponseType.DEFERRED_UPDATE_MESSAGE}
        deferred = {"type": InteractionResponseType.DEFERRED_CHANNEL_MESSAGE_WITH_SOURCE}
        return deferred | {"data": EPHEMERAL} if interaction.ephemeral else deferred


def _job(interaction: Interaction, command: Command | None) -> Job:
    kind = JobKind.TURN if command and (command.to_message or command.takes_turn) else JobKind.COMMAND
    lane = command.lane if command else Lane.COMMANDS
    return Job(
        kind,
        interaction.id,
        lane.of(interaction.channel if lane is Lane.CHANNEL else interaction.user),
        asdict(interaction),
    )


def _suggestions(interaction: Interaction, catalogue: Catalogue) -> dict[str, Any]:
    command = catalogue.find(interaction.command)
    values: list[str] = []
    for option in command.options if command else ():
        if option.name == interaction.focused and option.suggest:
            values = option.suggest(str(interaction.options[option.name]))[:DISCORD_CHOICES]
    return {
        "type": InteractionResponseType.APPLICATION_COMMAND_AUTOCOMPLETE_RESULT,
        "data": {"choices": [{"name": value, "value": value} for value in values]},
    }
