"""Quicker imports, for a process that is ours alone: never for a program that imports Dinah."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_for_good() -> Iterator[None]:
    """Modules stay as long as the process, so the collector need never walk through what is loaded inside.

    Left on, it takes a quarter of the imports' time. Once a module is loaded, no cycle that exists by then is freed.
    """
    modules, was_on = len(sys.modules), gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:
            gc.freeze()
        if was_on:
            gc.enable()
