"""What the functions that use the store and the token share."""

import os
from dataclasses import dataclass
from random import Random

from dinah.conversation.services import Services
from dinah.discord.application import Application
from dinah.discord.rest import Rest
from dinah.domain.clock import Clock
from dinah.personas.culture.precedence import Release
from dinah.runtime.cloud_metrics import CloudMetrics
from dinah.runtime.parameters import Parameters
from dinah.runtime.refresh import start_task
from dinah.storage.opening import open_store


@dataclass(frozen=True)
class Wired:
    services: Services
    rest: Rest
    application: Application


class Cloud:
    def __init__(self) -> None:
        self.clock = Clock()
        self.metrics = CloudMetrics()
        self.wired: Wired | None = None
        self.parameters = Parameters()

    def wire(self, *, afresh: bool = False) -> Wired:
        """The same parts as last time, unless a setting has changed. Raises SettingsError and StoreError."""
        settings = self.parameters.settings(self.parameters.with_all(afresh=afresh))
        if self.wired is None or self.wired.services.settings != settings:
            services = Services(
                settings, open_store(settings, self.clock), self.clock, Random(), start_task, self.metrics
            )
            if layer := os.environ.get("DINAH_RELEASE"):
                services.culture.release = Release.of(layer)
            rest = Rest(settings.discord_api, settings.discord_token, self.clock)
            self.wired = Wired(services, rest, Application(settings, rest))
        return self.wired
