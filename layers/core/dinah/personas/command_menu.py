"""Which commands are offered. It depends on the personas that are hosted."""

from collections.abc import Sequence
from dataclasses import dataclass

from dinah.core.commands import Catalogue, Command
from dinah.core.settings import Settings
from dinah.personas.persona import Persona
from dinah.personas.selector import PersonaSelector


@dataclass(frozen=True)
class CommandMenu:
    catalogue: Catalogue
    settings: Settings
    selector: PersonaSelector

    def all(self) -> list[Command]:
        return [command for command in self.catalogue.commands if not command.on_button]

    def registered(self) -> list[Command]:
        hosted, unused = self.selector.hosted(), self.unused()
        commands = (
            command for name, spec in self.catalogue.specs.items() if name not in unused for command in spec.commands
        )
        return [
            each
            for each in commands
            if not each.on_button and (each.always_registered or is_offered_with(each, hosted))
        ]

    def unused(self) -> list[str]:
        """Skills bring many commands, so only a persona that the operator named brings its own."""
        named = (each for each in self.selector.hosted() if each.id == self.settings.persona or self.settings.personas)
        skills = {skill for persona in named for skill in persona.file.skills}
        return [
            name
            for name, spec in self.catalogue.specs.items()
            if spec.only_if_named and name not in skills and not self.settings.has_feature_value(spec.or_if_set)
        ]


def is_offered_with(command: Command, personas: Sequence[Persona]) -> bool:
    return any({"companion": each.is_companion, "story": each.story, None: True}[command.needs] for each in personas)
