"""The bot as the worker and the events function keep it between calls."""

import os
import threading
from random import Random

from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

from dinah.core.clock import Clock
from dinah.core.jobs import Timer
from dinah.core.metrics import Metric
from dinah.runtime import features
from dinah.runtime.cloud import CloudQueue
from dinah.runtime.discord_bot import DiscordBot
from dinah.runtime.parameters import Parameters
from dinah.storage.factory import open_store


class CloudMetrics:
    """Sends metrics to CloudWatch, as log lines in its embedded format."""

    def __init__(self) -> None:
        self._metrics = EphemeralMetrics(namespace="Dinah", service=os.environ.get("DINAH_STACK", "dinah"))
        self._lock = threading.Lock()

    def __call__(self, metric: str, value: float) -> None:
        unit = MetricUnit.Milliseconds if metric == Metric.FIRST_PART else MetricUnit.Count
        with self._lock:
            self._metrics.add_metric(str(metric), unit, value)

    def flush(self) -> None:
        with self._lock:
            if self._metrics.metric_set:
                self._metrics.flush_metrics()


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
            self.bot = DiscordBot(
                settings, store, self.clock, Random(), self.queue, self._timer, self.metrics, release, on_demand=True
            )
        return self.bot
