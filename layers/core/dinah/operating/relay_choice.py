"""Where a stack's relay runs, as the operator chose."""

from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the command line's help imports this file
    from dinah.operating.deployment import Deployment

_CHOICE = "RELAY"


class Relay(StrEnum):
    AWS = "aws"
    ELSEWHERE = "elsewhere"
    NONE = "none"


def chosen_relay(deployment: "Deployment") -> Relay | None:
    stored = deployment.choices.values().get(_CHOICE)
    return next((each for each in Relay if each == stored), None)


def choose_relay(deployment: "Deployment", relay: Relay) -> None:
    deployment.choices.change({_CHOICE: relay.value})
