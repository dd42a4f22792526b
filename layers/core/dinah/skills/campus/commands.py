"""/campus. Only `bookings` and `check` may ask a model, and only about a page that rules can't read."""

from functools import partial

from dinah.domain.clock import Deadline
from dinah.domain.commands import Call, Handler
from dinah.domain.errors import Refused
from dinah.domain.turns import DM, Outgoing
from dinah.skills.campus.answers import QUESTIONS, Question, known_campus
from dinah.skills.campus.checking import check
from dinah.skills.campus.declarations import MAX_OPTION_CHARACTERS
from dinah.skills.campus.desk import Desk, server_campus
from dinah.skills.campus.sources import Sources
from dinah.skills.club.names import quoted
from dinah.skills.skill import Asker
from dinah.storage.store import Delete

_CHECK_SECONDS, _CHECK_SECONDS_A_SITE = 75, 40  # the worker has 120 in all


class CampusCommands:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._bench = sources.bench

    def handlers(self) -> dict[str, Handler]:
        asking = {f"campus {name}": partial(self._ask, question) for name, question in QUESTIONS.items()}
        return {**asking, "campus check": self._check, "campus set": self._set}

    def _ask(self, question: Question, call: Call) -> Outgoing:
        options = {name: _text(call, name) for name in question.arguments.model_fields}
        desk = self._desk(call, private=question.is_private)
        return question.ask(self._sources, desk, question.arguments.model_validate(options))

    def _check(self, call: Call) -> Outgoing:
        desk, deadline = self._desk(call, private=True), Deadline.after(_CHECK_SECONDS, self._bench.clock)
        reports = check(self._sources, desk, lambda: deadline.within(_CHECK_SECONDS_A_SITE))
        return Outgoing.saying("\n\n".join("\n".join(each.lines(desk)) for each in reports))

    def _set(self, call: Call) -> Outgoing:
        server = call.managed_server("campus.admins_only")
        desk, document = self._desk(call), server_campus(server, call.user)
        if typed := _text(call, "campus"):
            document.merge(self._bench.store, campus=known_campus(desk, typed))
        else:
            self._bench.store.write(Delete(document.partition, document.key))
        if (campus := desk.campus) is None:
            return Outgoing.saying(desk.say("set.none"))
        return Outgoing.saying(desk.say("set.own" if typed else "set.default", campus=quoted(campus)))

    def _desk(self, call: Call, *, private: bool = False) -> Desk:
        if private and call.place != DM:  # the declarations make these ephemeral; this holds if they ever don't
            raise Refused("private.ask_in_dm")
        return Desk(self._bench, Asker(user=call.user, server=call.server, language=call.locale))


def _text(call: Call, option: str) -> str:
    text = str(call.options.get(option) or "").strip()
    if len(text) > MAX_OPTION_CHARACTERS:
        raise Refused("input.bad_name", field=option, limit=MAX_OPTION_CHARACTERS)
    return text
