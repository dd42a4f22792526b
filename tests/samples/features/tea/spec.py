from dinah.core.commands import Command, Option, Spec

SPEC = Spec([Command("tea", [Option("kind", required=True, max_length=40), Option("seconds", "integer")])])
