"""Rules of conduct above any persona."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from dinah.core.commands import Handler
from dinah.core.errors import DinahError, loggable
from dinah.core.feature import Feature, FeatureContext
from dinah.core.prompt_folders import PromptFolders
from dinah.features.culture import precedence
from dinah.features.culture.commands import CultureCommands
from dinah.features.culture.files import read_rules
from dinah.features.culture.in_force import RuleBook
from dinah.features.culture.reply_rules import CultureRules
from dinah.features.culture.servers import SERVER_RULES
from dinah.features.culture.sync import EARLIER_RULE, SYNC_HEAD, SYNCED_RULE, sync
from dinah.personas.selector import PersonaSelector
from dinah.turn.safety import Safety

log = logging.getLogger(__name__)


class Culture(Feature):
    records = (SYNCED_RULE, EARLIER_RULE, SYNC_HEAD, SERVER_RULES)

    def __init__(self, context: FeatureContext, selector: PersonaSelector, safety: Safety) -> None:
        super().__init__(context)
        release = precedence.Release.of(context.release) if context.release else None
        self.rules = RuleBook(context.folders, context.store, context.clock, release)
        self._commands = CultureCommands(context, self.rules, selector, safety)

    def handlers(self) -> Mapping[str, Handler]:
        return self._commands.handlers()

    def hooks(self) -> Sequence[object]:
        return [CultureRules(self.context, self.rules)]

    def start(self) -> str | None:
        return self.rules.start()

    @classmethod
    def deploy(cls, folders: PromptFolders, open_context: Callable[[], FeatureContext]) -> None:
        rules = read_rules(folders)
        try:
            context = open_context()
            claim = partial(precedence.deploy, precedence.Release.of(str(context.release)))
            changes = sync(context.store, context.clock, rules, claim)
            log.info("rules synced", extra={"changes": [f"{each.action}: {each.name}" for each in changes or ()]})
        except DinahError as error:  # a store out of reach is left to the worker, which syncs as it starts
            log.error("rules not synced", extra=loggable(error))


FEATURE = Culture
