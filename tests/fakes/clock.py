from datetime import timedelta

from dinah.core.clock import Clock


class SkippingClock(Clock):
    """Real time, except that sleeping and `skip` take none."""

    def __init__(self):
        self.slept = []
        self._ahead = 0.0
        self._offset = timedelta()

    def skip(self, seconds):
        self._ahead += seconds

    def set(self, at):
        """Changes the date, even to an earlier one, with no time passing."""
        self._offset += at - self.now()

    def now(self):
        return super().now() + timedelta(seconds=self._ahead) + self._offset

    def monotonic(self):
        return super().monotonic() + self._ahead

    def sleep(self, seconds):
        self.slept.append(seconds)
        self.skip(seconds)
