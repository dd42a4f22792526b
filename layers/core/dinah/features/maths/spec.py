"""The maths commands."""

from dinah.core.commands import Command, Option, Spec
from dinah.features.maths.limits import MAX_FORMULA_CHARACTERS, MAX_POINT_CHARACTERS

OPERATIONS = (
    *("simplify", "expand", "factor", "apart", "solve", "isprime"),
    *("diff", "integrate", "limit", "sum", "series", "ode"),
    *("det", "inverse", "transpose", "rref", "rank", "nullspace", "eigenvalues", "eigenvectors", "dot", "cross"),
)

_FORMULA = Option("formula", required=True, max_length=MAX_FORMULA_CHARACTERS)
_FROM, _TO, _AT, _VAR = (Option(name, max_length=MAX_POINT_CHARACTERS) for name in ("from", "to", "at", "var"))
_OPERATION = Option("operation", required=True, choices=OPERATIONS)
_PRIVATE = Option("private", "boolean")

_COMMANDS = (
    Command(
        "math",
        [_OPERATION, _FORMULA, _VAR, _FROM, _TO, _AT, Option("order", "integer"), _PRIVATE],
        private=False,
        rate_limited=True,
    ),
    Command("plot", [_FORMULA, _FROM, _TO, _PRIVATE], private=False, rate_limited=True),
    Command("latex", [_FORMULA, _PRIVATE], private=False, rate_limited=True),
)
SPEC = Spec(_COMMANDS, only_if_named=True)
