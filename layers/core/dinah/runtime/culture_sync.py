"""Wires the function that syncs the rules during a deploy."""

import logging
from contextlib import closing
from functools import partial

from aws_lambda_powertools import Logger

from dinah.domain.clock import Clock
from dinah.domain.errors import DinahError, loggable
from dinah.domain.files import PromptFolders
from dinah.personas.culture import precedence
from dinah.personas.culture.files import read_rules
from dinah.personas.culture.sync import sync
from dinah.runtime.parameters import Parameters
from dinah.storage.opening import open_store

log = logging.getLogger(__name__)


def sync_release(layer_arn: str) -> None:
    """Raises SettingsError for a broken rule. A store out of reach is left to the worker, which syncs as it starts."""
    Logger(service="dinah")  # the parent of every module's logger, which it turns to JSON
    rules, clock, parameters = read_rules(PromptFolders()), Clock(), Parameters()
    try:
        with closing(open_store(parameters.settings(parameters.with_store_alone()), clock)) as store:
            changes = sync(store, clock, rules, partial(precedence.deploy, precedence.Release.of(layer_arn)))
        log.info("rules synced", extra={"changes": [f"{each.action}: {each.name}" for each in changes or ()]})
    except DinahError as error:
        log.error("rules not synced", extra=loggable(error))
