"""/access"""

from dinah.core.commands import Command, Option, Spec

_GRANTEES = [Option("user", "user"), Option("role", "role"), Option("server", max_length=20)]
_SUBCOMMANDS = [Command("allow", _GRANTEES), Command("revoke", _GRANTEES), Command("list")]
SPEC = Spec([Command("access", subcommands=_SUBCOMMANDS, admin=True)])
