"""Sends metrics to CloudWatch, as log lines in its embedded format."""

import os
import threading

from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

from dinah.core.metrics import Metric


class CloudMetrics:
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
