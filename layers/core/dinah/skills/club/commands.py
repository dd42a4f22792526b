"""The club's commands. None needs a model."""

from dinah.domain.commands import Call, Handler
from dinah.domain.errors import Refused
from dinah.domain.turns import Outgoing
from dinah.skills.club import arguments, choices
from dinah.skills.club.club import Club
from dinah.skills.club.declarations import MAX_HANDLE_CHARACTERS, MAX_JUDGE_CHARACTERS
from dinah.skills.club.desk import Desk
from dinah.skills.club.names import group_named, quoted
from dinah.skills.club.nudging import refresh_chosen
from dinah.skills.club.wording import Wording
from dinah.skills.skill import Arguments, Asker, Workbench
from dinah.storage.store import Delete


class ClubCommands:
    def __init__(self, bench: Workbench, desk: Desk) -> None:
        self._bench = bench
        self._store = bench.store
        self._desk = desk

    def handlers(self) -> dict[str, Handler]:
        return {
            "leaderboard": self._leaderboard,
            "member": self._member,
            "link": self._link,
            "contests": self._contests,
            "suggest": self._suggest,
            "club set": self._set,
            "club show": self._show,
            "club clear": self._clear,
        }

    def _leaderboard(self, call: Call) -> Outgoing:
        period, page = call.options.get("period") or "all", call.options.get("page") or 1
        if not isinstance(page, int):
            raise Refused("club.bad_page")
        return self._desk.answer(_asker(call), lambda answers: answers.leaderboard(period, page))

    def _member(self, call: Call) -> Outgoing:
        handle = _text(call, "handle", MAX_HANDLE_CHARACTERS)
        if not handle and (user := call.options.get("user")) and user != call.user:
            # A link made in a DM is the person's own business.
            handle = (call.server and self._desk.linked(user, call.server)) or ""
            if not handle:
                raise Refused("club.other_not_linked")
        asked = arguments.OneMember(handle=handle)
        return self._desk.answer(_asker(call), lambda answers: answers.member_with_chart(asked))

    def _link(self, call: Call) -> Outgoing:
        document = choices.link(call.user, call.server)
        if call.options.get("remove"):
            self._store.write(Delete(document.partition, document.key))
            return self._say(call, "unlinked")
        if typed := _text(call, "handle", MAX_HANDLE_CHARACTERS):
            document.merge(self._store, handle=self._desk.answer(_asker(call), lambda each: each.find(typed)).handle)
        if (handle := self._desk.linked(call.user, call.server)) is None:
            raise Refused("club.not_linked")
        return self._say(call, "linked", handle=quoted(handle))

    def _contests(self, call: Call) -> Outgoing:
        return self._desk.answer(_asker(call), lambda answers: answers.contests(Arguments()))

    def _suggest(self, call: Call) -> Outgoing:
        asked = arguments.Suggestions(
            handle=_text(call, "handle", MAX_HANDLE_CHARACTERS), judge=_text(call, "judge", MAX_JUDGE_CHARACTERS)
        )
        return self._desk.answer(_asker(call), lambda answers: answers.suggestions(asked))

    def _set(self, call: Call) -> Outgoing:
        document = choices.server_group(_managed_server(call), call.user)
        if (group := group_named(str(call.options.get("group") or ""))) is None:
            raise Refused("club.bad_group")
        document.merge(self._store, group=group)
        refresh_chosen(self._bench, group)
        return self._say(call, "group.set", club=quoted(group))

    def _show(self, call: Call) -> Outgoing:
        if call.server is not None:
            _managed_server(call)
        if (group := self._desk.group(call.server)) is None:
            raise Refused("club.no_group")
        words = self._desk.wording(_asker(call))
        whose = "own" if choices.own_group(self._store, call.server) else "default"
        state = self._desk.consult(group, lambda club: _state(club, words))
        return Outgoing.saying(f"{words.say(f'group.{whose}', club=quoted(group))}\n{state}")

    def _clear(self, call: Call) -> Outgoing:
        document = choices.server_group(_managed_server(call))
        self._store.write(Delete(document.partition, document.key))
        if default := choices.default_group(self._bench.settings):
            return self._say(call, "group.default", club=quoted(default))
        return self._say(call, "group.cleared")

    def _say(self, call: Call, key: str, /, **values: object) -> Outgoing:
        return Outgoing.saying(self._bench.messages.text(f"club.{key}", call.locale, **values))


def _asker(call: Call) -> Asker:
    return Asker(user=call.user, server=call.server, language=call.locale)


def _text(call: Call, option: str, limit: int) -> str:
    text = str(call.options.get(option) or "").strip()
    if len(text) > limit:
        raise Refused("input.bad_name", field=option, limit=limit)
    return text


def _managed_server(call: Call) -> str:
    return call.managed_server("club.admins_only")


def _state(club: Club, words: Wording) -> str:
    if club.head.generation:
        return f"{words.say('group.size', club=quoted(club.name), count=len(club.members))} {words.freshness(club)}"
    if club.head.trouble:
        return words.say("fresh.trouble", cause=words.say(f"trouble.{club.head.trouble}"))
    return words.say("fetching", club=quoted(club.group))
