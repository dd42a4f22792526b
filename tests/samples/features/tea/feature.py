from datetime import datetime, timedelta

from dinah.core.feature import Feature
from dinah.core.outgoing import Outgoing
from dinah.core.record_kinds import Owner, RecordKind
from dinah.core.settings.values import Section
from dinah.core.tools import Tool, Toolset


def _recent(record, cutoff):
    return record.data if datetime.fromisoformat(record.data["at"]) >= cutoff else {}


# In a shared partition, where only its declaration can lead erasing to it.
LAST_CUP = RecordKind(Owner.PERSON, "teas", "{user}", trim=_recent)


class TeaSettings(Section):
    tea_seconds: int = 180
    """How long a tea brews unless the person says."""


class Tea(Feature, Toolset):
    settings = TeaSettings
    records = (LAST_CUP,)

    def handlers(self):
        return {"tea": self._brew}

    def jobs(self):
        return {"tea_ready": self._ready}

    def toolset(self):
        return self

    def tools(self, asker):
        return [Tool("tea_last", "The last tea that this person brewed.", {"type": "object", "properties": {}})]

    def call(self, asker, name, arguments):
        return Outgoing.saying(LAST_CUP.document(user=asker.user).read(self.context.store).data.get("kind", "none"))

    def _brew(self, call):
        kind = call.options["kind"]
        seconds = call.options.get("seconds", self.context.settings.section(TeaSettings).tea_seconds)
        LAST_CUP.document(user=call.user).merge(self.context.store, kind=kind, at=call.at.isoformat())
        ready_at = call.at + timedelta(seconds=seconds)
        self.context.schedule("tea_ready", at=ready_at, user=call.user, tea=kind, locale=call.locale)
        return self.context.say(call, "tea.brewing", kind=kind, seconds=seconds)

    def _ready(self, job, deadline):
        text = self.context.messages.text("tea.ready", job.body.get("locale"), kind=job.body["tea"])
        self.context.notify(job.body["user"], Outgoing.saying(text), job.event_id)


FEATURE = Tea
