"""The bot as the worker and the events function keep it between calls."""

import os
from random import Random

from dinah.core.clock import Clock
from dinah.core.jobs import Timer
from dinah.runtime import features
from dinah.runtime.cloud import CloudQueue
from dinah.runtime.cloud_metrics import CloudMetrics
from dinah.runtime.discord_bot import DiscordBot
from dinah.runtime.parameters import Parameters
from dinah.storage.factory import open_store


class CloudBot:
    def __init__(self, timer: Timer | None = None) -> None:
        self.clock = Clock()
        self.metrics = CloudMetrics()
        self.parameters = Parameters()
        self.queue = CloudQueue(features.catalogue())
        self.bot: DiscordBot | None = None
        self._timer = timer

    def wire(self, *, afresh: bool = False) -> DiscordBot:
        """The same one as last time, unless a setting has changed. Raises SettingsError and StoreError."""
        settings = self.parameters.settings(self.parameters.with_all(afresh=afresh))
        if self.bot is None or self.bot.settings != settings:
            store, release = open_store(settings, self.clock), os.environ.get("DINAH_RELEASE")
            self.bot = DiscordBot(settings, store, self.clock, Random(), self.queue, self._timer, self.metrics, release)
        return self.bot
