"""/checkins, and the jobs that find and write the check-ins."""

from dinah.core.commands import Command, Option, Spec
from dinah.core.jobs import JobType

FIND, WRITE, SEND = "find_check_ins", "check_in", "send_check_in"
_OPTIONS = [Option("on", "boolean"), Option("quiet_from", "integer"), Option("quiet_until", "integer")]
SPEC = Spec([Command("checkins", _OPTIONS, needs="companion")], [JobType(FIND, hourly=True)])
