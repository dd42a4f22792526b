"""Quicker imports, for a process that is ours alone: never for a program that imports Dinah."""

import dataclasses
import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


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


def compile_dataclass_methods_on_use() -> None:
    """Python compiles up to six methods of each dataclass. Five are seldom called, and cost a tenth of a cold start.

    It wraps a private function of Python 3.12, which Lambda runs. Where there is none, it does nothing.
    """
    if (compile_method := vars(dataclasses).get("_create_fn")) is None:
        return

    def create(name: str, *source: Any, **options: Any) -> Callable[..., Any]:
        compiled = cache(lambda: compile_method(name, *source, **options))

        def method(*arguments: object) -> Any:
            return compiled()(*arguments)

        method.__name__ = name
        return compiled() if name == "__init__" else method  # libraries read its signature

    vars(dataclasses)["_create_fn"] = create
