"""Has the small model say whom a message is for, when it names several personas. Word order can't tell."""

import json
import logging
import re
from dataclasses import dataclass

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, SettingsError, loggable
from dinah.core.incoming import Incoming
from dinah.core.messages import fill
from dinah.core.text import storable
from dinah.llm.chat_models import SmallModel
from dinah.llm.prompt import Prompt
from dinah.llm.spending import Payer, charging
from dinah.personas.library import Library
from dinah.policy.budgets import Budgets

log = logging.getLogger(__name__)

_SECONDS = 8
_NUMBER = re.compile(r"\W*([0-9]{1,2})\b")


@dataclass(frozen=True)
class Addressee:
    library: Library
    budgets: Budgets
    model: SmallModel

    def of(self, message: Incoming, deadline: Deadline) -> str:
        """The first guess stands where no model can be asked, or its answer is none of them."""
        candidates, payer = [message.persona, *message.other_personas], Payer.of(message)
        try:
            if self.model.is_tiny() or self.budgets.admit(payer, message.event_id):
                return message.persona
            with charging(payer):
                answer = self.model.ask("addressee", [self._prompt(message, candidates)], deadline.within(_SECONDS))
        except (ModelError, SettingsError) as error:
            log.warning("addressee not chosen", extra=loggable(error))
            return message.persona
        number = int(found[1]) if (found := _NUMBER.match(answer)) else 0
        return candidates[number - 1] if 0 < number <= len(candidates) else message.persona

    def _prompt(self, message: Incoming, candidates: list[str]) -> Prompt:
        words, replied_to = self.library.words, {each.persona for each in message.shared}
        rows = (
            fill(
                words["addressee.replied_to" if each in replied_to else "addressee.row"],
                number=number,
                name=_quoted(self.library.persona(each).name),
            )
            for number, each in enumerate(candidates, 1)
        )
        text = fill(words["addressee.request"], rows="\n".join(rows), message=_quoted(message.text))
        return Prompt(system=words["addressee.system"], text=text)


def _quoted(text: str) -> str:
    return json.dumps(storable(text), ensure_ascii=False)
