import json

from dinah.domain.clock import Deadline
from dinah.domain.commands import Call
from dinah.domain.errors import Refused
from dinah.domain.files import PromptFolders
from dinah.domain.messages import Messages
from dinah.domain.settings import Settings
from dinah.skills.club.refresh import leaderboard_json, refresh_all
from dinah.skills.club.skill import ClubSkill
from dinah.skills.registry import Toolkit
from dinah.skills.skill import Asker, Workbench
from dinah.storage.store import Put

ASKER = Asker(user="u1", server=None)


class WatchedStore:
    """Notes the keys written and read, and calls `after_write` between writes."""

    def __init__(self, store):
        self.written, self.read = [], []
        self.after_write = lambda: None
        self._store = store

    def get(self, partition, key):
        self.read.append(key)
        return self._store.get(partition, key)

    def query(self, partition, **options):
        records = self._store.query(partition, **options)
        self.read += [record.key for record in records]
        return records

    def write(self, *changes):
        self._store.write(*changes)
        self.written += [change.record.key for change in changes if isinstance(change, Put)]
        self.after_write()


class Rig:
    """One process of a deployment. Keywords are settings, less `DINAH_`."""

    def __init__(self, vjudge, store, clock, **settings):
        values = {"vjudge_url": vjudge.url, "vjudge_group": "club"} | settings
        folders = PromptFolders()
        self.tasks = []
        self.store = WatchedStore(store)
        self.bench = Workbench(
            settings=Settings.parse({f"DINAH_{name.upper()}": value for name, value in values.items()}),
            store=self.store,
            clock=clock,
            folders=folders,
            messages=Messages(folders),
            start_task=self.tasks.append,
        )
        self.skill = ClubSkill(self.bench)
        self._toolkit = Toolkit(self.bench, {"club": self.skill})
        self._parts = (vjudge, store, clock)

    def another(self, **settings):
        return Rig(*self._parts, **settings)

    def refresh(self, seconds=600):
        return refresh_all(self.bench, Deadline.after(seconds, self.bench.clock))

    def counts(self):
        return {member["handle"]: member["solved"] for member in leaderboard_json(self.bench)["members"]}

    def command(self, name, /, by="u1", server=None, locale=None, admin=False, **options):
        call = Call(
            name=name, options=options, user=by, persona="alisa", server=server, locale=locale, manages_server=admin
        )
        return self.skill.handlers()[name](call)

    def says(self, name, /, **options):
        """The command's one message, or its refusal."""
        try:
            [text] = self.command(name, **options).reply.messages
        except Refused as refused:
            text = self.bench.messages.refusal(refused, options.get("locale"))
        assert len(text) <= 2000
        return text

    def tool(self, name, /, asker=ASKER, **arguments):
        reply = self._toolkit.run_call(asker, f"club_{name}", json.dumps(arguments)).outgoing.reply
        assert [len(text) <= 2000 for text in reply.messages] == [True]
        return reply
