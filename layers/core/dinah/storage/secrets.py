"""How a stack's secrets lie in SSM, for setup, which writes them, and for the functions, which read them.

A key and its address must change together, but one is in SSM and the other is a function's variable. So a deploy first
puts the changed values under `staged_path`, which only the functions that it deploys are told of. When it is through,
they are moved up to the stack's own path.
"""

from collections.abc import Mapping

IN_SSM = "in-ssm"  # the template's stand-in for a value that is a secret
CLEARED = "(cleared)"  # staged in place of a value that goes: SSM takes no empty one
STAGED = "staged"


def staged_path(path: str, version: str) -> str:
    return f"{path}/{STAGED}/{version}"


def with_staged(stored: Mapping[str, str], staged: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in {**stored, **staged}.items() if value != CLEARED}
