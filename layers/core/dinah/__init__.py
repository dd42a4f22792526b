"""Dinah: Discord companions. The names in `__all__` are the public interface; every submodule is private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dinah.core.errors import DinahError
    from dinah.core.turns import Reply, Turn
    from dinah.runtime.companion import Companion

__all__ = ["Companion", "DinahError", "Reply", "Turn"]
__version__ = "0.1.0"

# Loaded on first use: the webhook imports this package too, and must not pay for the graph.
_HOMES = {
    "Companion": "dinah.runtime.companion",
    "DinahError": "dinah.core.errors",
    "Reply": "dinah.core.turns",
    "Turn": "dinah.core.turns",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dinah' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
