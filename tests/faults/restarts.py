"""Makes a restart cheap: the workers share what each would work out from files that never change."""

import gc
import json
import logging
from contextlib import ExitStack, contextmanager
from pkgutil import resolve_name
from unittest.mock import patch

# Made once, whatever they are given.
_SHARED = (
    *(f"dinah.runtime.engine.{name}" for name in ("Lexicon", "Messages", "Safety", "StyleChooser")),
    "dinah.runtime.record_kinds.record_kinds",
    *(f"dinah.runtime.features.{name}" for name in ("catalogue", "feature_classes", "prompt_folders")),
    *("dinah.memory.archive.archive.Words", "dinah.memory.archive.archive.Dates", "dinah.memory.memory.Secrets"),
    "dinah.memory.facts.extract.FactPatterns",
)
# Worked out once for the same arguments.
_REMEMBERED = (
    *(f"dinah.core.prompt_folders.PromptFolders.{name}" for name in ("versions", "entries", "table")),
    "dinah.turn.safety.Safety.is_sensitive",
)


@contextmanager
def cheap_restarts():
    with ExitStack() as stack:
        for name in _SHARED:
            stack.enter_context(_cached(name, lambda *_: None))
        for name in _REMEMBERED:
            stack.enter_context(_cached(name, lambda *arguments: arguments))
        stack.enter_context(_cached("dinah.features.culture.rule.Rule.from_data", json.dumps))
        # boto3 pauses by the real clock.
        stack.enter_context(patch("botocore.retries.standard.ExponentialBackoff.delay_amount", return_value=0))
        logging.disable()
        stack.callback(logging.disable, logging.NOTSET)
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(50_000, 10, 100)  # or it walks through all that the run has noted, again and again
        yield


def _cached(name, key_of):
    make, made = resolve_name(name), {}

    def cached(*arguments):
        if (key := key_of(*arguments)) not in made:
            made[key] = make(*arguments)
        return made[key]

    return patch(name, cached)
