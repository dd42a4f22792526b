"""/library"""

from dinah.core.commands import Command, Option, Spec
from dinah.core.jobs import JobType, Lane

MAX_NAME_CHARACTERS = 60
VECTORS_JOB = "library_vectors"

_ADD = (Option("file", "attachment", required=True), Option("name", max_length=MAX_NAME_CHARACTERS))
SPEC = Spec(
    [
        Command(
            "library",
            subcommands=[
                Command("list", is_default=True),
                Command("add", _ADD, lane=Lane.SLOW, needs_access=True, rate_limited=True),
                Command("remove", [Option("name", required=True, max_length=MAX_NAME_CHARACTERS)]),
            ],
            admin=True,
        )
    ],
    [JobType(VECTORS_JOB, is_background=True)],
)
