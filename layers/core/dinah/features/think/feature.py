"""Deep turns, and the button that shows one's tree."""

from collections.abc import Mapping, Sequence

from dinah.core.commands import Handler
from dinah.core.errors import Refused
from dinah.core.feature import Feature
from dinah.core.incoming import Incoming
from dinah.core.outgoing import Outgoing
from dinah.core.turns import DM, NO_SERVER, Scope
from dinah.features.think.outline import KEPT_TREE, outline
from dinah.features.think.settings import ThinkSettings
from dinah.features.think.spec import TREE
from dinah.llm.caller import Caller
from dinah.turn.hooks import Deliberation, Deliberator


class Think(Feature, Deliberator):
    settings = ThinkSettings
    records = (KEPT_TREE,)

    def handlers(self) -> Mapping[str, Handler]:
        return {TREE.name: self._show}

    def hooks(self) -> Sequence[object]:
        return [self]

    @property
    def seconds(self) -> float:
        return self.context.settings.section(ThinkSettings).deep_seconds

    def begin(self, caller: Caller) -> Deliberation:
        from dinah.features.think.deep_turn import DeepTurn  # LangGraph is slow to import

        return DeepTurn(self.context, caller)

    def _show(self, call: Incoming) -> Outgoing:
        document = KEPT_TREE.document(user=str(call.options.get("of")), event=str(call.options.get("id")))
        record = document.read(self.context.store)
        audiences = (Scope.of(place, call.user).key for place in (DM, f"{call.server or NO_SERVER}/{call.channel}"))
        if not record.data or record.scope not in audiences:
            raise Refused("deep.gone")
        return Outgoing.saying(outline(record.data, self.context.messages, call.locale))


FEATURE = Think
