"""Which commands are offered. It depends on the personas that are hosted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from dinah.core.commands import Catalogue, Command
from dinah.core.feature import Feature
from dinah.core.settings import Settings
from dinah.personas.persona import Persona
from dinah.personas.selector import PersonaSelector


@dataclass(frozen=True)
class CommandMenu:
    catalogue: Catalogue
    settings: Settings
    selector: PersonaSelector
    features: Callable[[], Mapping[str, Feature]]
    """They come late, because one of them shows this menu."""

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

    def unused(self) -> dict[str, Feature]:
        """Skills bring many commands, so only a persona that the operator named brings its own."""
        named = (each for each in self.selector.hosted() if each.id == self.settings.persona or self.settings.personas)
        skills = {skill for persona in named for skill in persona.file.skills}
        return {name: feature for name, feature in self.features().items() if not feature.is_in_use(skills)}


def is_offered_with(command: Command, personas: Sequence[Persona]) -> bool:
    return any({"companion": each.is_companion, "story": each.story, None: True}[command.needs] for each in personas)
