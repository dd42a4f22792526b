"""Wires the refresh function, which runs the long jobs."""

from contextlib import closing
from typing import Any

from aws_lambda_powertools import Logger
from aws_lambda_powertools.utilities.typing import LambdaContext

from dinah.core.clock import Deadline
from dinah.core.jobs import Job
from dinah.runtime import features
from dinah.runtime.cloud import store_only_context

_SPARE_SECONDS = 30


def handle(event: dict[str, Any], lambda_context: LambdaContext) -> None:
    """The schedule's event names no kind, and runs them all. It builds only the features that have one."""
    Logger(service="dinah")  # the parent of every module's logger, which it turns to JSON
    context = store_only_context()
    deadline = Deadline.after(lambda_context.get_remaining_time_in_millis() / 1000 - _SPARE_SECONDS, context.clock)
    with closing(context.store):
        for name, spec in features.catalogue().specs.items():
            for kind in (each.kind for each in spec.jobs if each.is_long and event.get("task", each.kind) == each.kind):
                features.feature_class(name)(context).jobs()[kind](Job.new(kind), deadline)
