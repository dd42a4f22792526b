"""Has two SDKs load only the types that are used.

openai and langsmith, which LangGraph imports, each define a class for everything that their whole API can say. That is
a third of the time that the worker's libraries take to load, and a turn uses a few dozen of those classes.
"""

import ast
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

_PACKAGES = ("openai.types", "langsmith.types")


def load_types_on_use() -> None:
    """For a process that is ours alone, before either SDK is imported."""
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(_PACKAGES) else None
        if spec and spec.origin and spec.submodule_search_locations:
            spec.loader = _Loader(name, spec.origin)
        return spec


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        homes = _homes(self.get_source(self.name) or "")
        if homes is None:
            return super().exec_module(module)

        def load(name: str) -> object:
            if name not in homes:
                raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
            home, own_name = homes[name]
            return getattr(import_module(home, self.name), own_name)

        vars(module).update(__getattr__=load, __all__=list(homes))
        return None


def _homes(source: str) -> dict[str, tuple[str, str]] | None:
    """Where each name comes from. None if the file does anything but pass on the names of its own modules."""
    homes: dict[str, tuple[str, str]] = {}
    for statement in ast.parse(source).body:
        match statement:
            case ast.ImportFrom(module="__future__"):
                pass
            case ast.ImportFrom(module=str(home), level=1, names=names):
                homes |= {each.asname or each.name: (f".{home}", each.name) for each in names}
            case _:
                return None
    return homes
