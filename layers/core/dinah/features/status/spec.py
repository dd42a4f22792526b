"""/ping and /help."""

from dinah.core.commands import Command, Spec

SPEC = Spec([Command("ping"), Command("help")])
