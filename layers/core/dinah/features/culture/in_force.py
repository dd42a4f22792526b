"""The rules in force."""

import logging
import threading
from dataclasses import dataclass
from functools import lru_cache, partial

from dinah.core.clock import Clock
from dinah.core.errors import SettingsError
from dinah.core.prompt_folders import PromptFolders
from dinah.core.store import Store, every_record
from dinah.features.culture import precedence
from dinah.features.culture.files import last_changed, read_rules
from dinah.features.culture.forms import as_rule, without_displaced
from dinah.features.culture.precedence import Release
from dinah.features.culture.rule import Rule
from dinah.features.culture.servers import ServerCulture, server_document
from dinah.features.culture.sync import HEAD, RULES, Difference, sync

log = logging.getLogger(__name__)

_TURNS_AT_ONCE = 64


@dataclass(frozen=True)
class InForce:
    """Each list is in the order of the names, and the server's starts with its forms for the bot's rules."""

    deployment: list[Rule]
    server: list[Rule]


class RuleBook:
    def __init__(self, folders: PromptFolders, store: Store, clock: Clock, release: Release | None = None) -> None:
        self._folders, self._store, self._clock = folders, store, clock
        self._release = release  # known only on Lambda
        self._started_at = clock.now().timestamp()
        self._has_started = False
        self._starting = threading.Lock()
        self._cached: tuple[int, list[Rule]] = (0, [])
        # One turn asks at several steps, and must get one answer for one read.
        self.for_turn = lru_cache(_TURNS_AT_ONCE)(lambda _event, persona, server: self.in_force(persona, server))

    def start(self) -> str | None:
        """Syncs, once in a process's life, and returns a warning if the files are not what is in force.

        Raises SettingsError for a broken file only when there are no earlier rules to go on with.
        """
        with self._starting:
            warning = None if self._has_started else self._sync_at_start()
            self._has_started = True
        return warning

    def sync(self) -> list[Difference]:
        """Puts the files in force, whatever the store holds."""
        self._has_started = True
        claim = partial(precedence.by_hand, self._folder, self._clock.now().timestamp())
        return sync(self._store, self._clock, read_rules(self._folders), claim) or []

    def in_force(self, persona_id: str, server: str | None) -> InForce:
        rules, own = self.everything(server)
        deployment = [rule for rule in rules if rule.key not in own.rules]  # a name that a server had first stays its
        deployment, added = own.binding(deployment, persona_id), []
        for place, rule in enumerate(deployment):
            if forms := own.forms.get(rule.key):
                deployment[place] = without_displaced(rule, forms)
                added.append(as_rule(rule, forms, self._folders))
        return InForce(deployment, [*added, *own.binding(own.own(), persona_id)])

    def everything(self, server: str | None) -> tuple[list[Rule], ServerCulture]:
        """The deployment's rules and the server's, in one read unless there has been a sync."""
        if warning := self.start():
            log.warning(warning)
        documents = [HEAD, server_document(server)] if server else [HEAD]
        found = {each.key: each for each in self._store.get_many([(each.partition, each.key) for each in documents])}
        head, cached = found.pop(HEAD.key, None), self._cached
        if head and head.version != cached[0]:
            records = (record.data for record in every_record(self._store, RULES))
            self._cached = cached = head.version, [Rule.from_data(data) for data in records if not data["retired"]]
        return cached[1], ServerCulture.from_data(next((record.data for record in found.values()), {}))

    @property
    def _folder(self) -> str:
        """The operator's, if there is one. The built-in one moves with each installation."""
        return str(self._folders.overlay.absolute()) if self._folders.overlay else ""

    def _sync_at_start(self) -> str | None:
        if self._release:
            claim = partial(precedence.function_start, self._release)
            if claim(HEAD.read(self._store).data) is None:
                return None
        else:
            changed_at = min(last_changed(self._folders), self._clock.now().timestamp())
            claim = partial(precedence.local_start, self._folder, changed_at, self._started_at)
        try:
            rules = read_rules(self._folders)
        except SettingsError as error:
            if not HEAD.read(self._store).version:
                raise
            return f"{error}\nThe rules in force stay as they were."
        if sync(self._store, self._clock, rules, claim) is None:
            return "The store's rules are newer than these files, or deployed, and stay. See `dinah culture diff`."
        return None
