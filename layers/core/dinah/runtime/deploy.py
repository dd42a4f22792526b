"""Wires the function that gives the features their part in a deploy."""

from contextlib import ExitStack, closing

from aws_lambda_powertools import Logger

from dinah.core.feature import FeatureContext
from dinah.runtime import features
from dinah.runtime.cloud import store_only_context


def sync_release(layer_arn: str) -> None:
    """Raises SettingsError for a broken file, which stops the deploy."""
    Logger(service="dinah")  # the parent of every module's logger, which it turns to JSON
    with ExitStack() as stack:

        def open_context() -> FeatureContext:
            context = store_only_context(layer_arn)
            stack.enter_context(closing(context.store))
            return context

        for feature in features.feature_classes().values():
            feature.deploy(features.prompt_folders(), open_context)
