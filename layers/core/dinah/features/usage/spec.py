"""/usage"""

from dinah.core.commands import Command, Spec

SPEC = Spec([Command("usage")])
