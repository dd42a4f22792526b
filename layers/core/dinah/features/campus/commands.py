"""/campus. Only `bookings` and `check` may ask a model, and only about a page that rules can't read."""

from functools import partial

from dinah.core.clock import Deadline
from dinah.core.commands import Handler
from dinah.core.errors import Refused
from dinah.core.incoming import Incoming
from dinah.core.outgoing import Outgoing
from dinah.core.text import shown_name
from dinah.core.turns import DM
from dinah.features.campus.answers import QUESTIONS, CampusQuestion, known_campus
from dinah.features.campus.context import SERVER_CAMPUS, CampusContext
from dinah.features.campus.site_check import check
from dinah.features.campus.sources import CampusSources
from dinah.features.campus.spec import MAX_OPTION_CHARACTERS

_CHECK_SECONDS, _CHECK_SECONDS_A_SITE = 75, 40  # the worker has 120 in all


class CampusCommands:
    def __init__(self, sources: CampusSources) -> None:
        self._sources = sources
        self._context = sources.context

    def handlers(self) -> dict[str, Handler]:
        asking = {f"campus {name}": partial(self._ask, question) for name, question in QUESTIONS.items()}
        return {**asking, "campus check": self._check, "campus set": self._set}

    def _ask(self, question: CampusQuestion, call: Incoming) -> Outgoing:
        options = {name: call.text_option(name, MAX_OPTION_CHARACTERS) for name in question.arguments.model_fields}
        campus_context = self._campus_context(call, private=question.is_private)
        return question.ask(self._sources, campus_context, question.arguments.model_validate(options))

    def _check(self, call: Incoming) -> Outgoing:
        campus_context, deadline = (
            self._campus_context(call, private=True),
            Deadline.after(_CHECK_SECONDS, self._context.clock),
        )
        reports = check(self._sources, campus_context, lambda: deadline.within(_CHECK_SECONDS_A_SITE))
        return Outgoing.saying("\n\n".join("\n".join(each.lines(campus_context)) for each in reports))

    def _set(self, call: Incoming) -> Outgoing:
        server = call.managed_server("campus.admins_only")
        campus_context, document = self._campus_context(call), SERVER_CAMPUS.document(server=server, by=call.user)
        if typed := call.text_option("campus", MAX_OPTION_CHARACTERS):
            document.merge(self._context.store, campus=known_campus(campus_context, typed))
        else:
            document.delete(self._context.store)
        if (campus := campus_context.campus) is None:
            return Outgoing.saying(campus_context.say("set.none"))
        return Outgoing.saying(campus_context.say("set.own" if typed else "set.default", campus=shown_name(campus)))

    def _campus_context(self, call: Incoming, *, private: bool = False) -> CampusContext:
        if private and call.place != DM:  # the declarations make these ephemeral; this holds if they ever don't
            raise Refused("private.ask_in_dm")
        return CampusContext(self._context, call.asker)
