"""The club's commands. None needs a model."""

from dinah.core.commands import Handler
from dinah.core.errors import Refused
from dinah.core.feature import FeatureContext
from dinah.core.incoming import Incoming
from dinah.core.outgoing import Outgoing
from dinah.core.text import shown_name
from dinah.core.typed_tools import Arguments
from dinah.features.club import arguments, choices
from dinah.features.club.club import Club
from dinah.features.club.early_refresh import refresh_chosen
from dinah.features.club.formatter import ClubFormatter
from dinah.features.club.service import ClubService
from dinah.features.club.settings import group_named
from dinah.features.club.spec import MAX_HANDLE_CHARACTERS, MAX_JUDGE_CHARACTERS


class ClubCommands:
    def __init__(self, context: FeatureContext, service: ClubService) -> None:
        self.context = context
        self._service = service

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

    def _leaderboard(self, call: Incoming) -> Outgoing:
        period, page = call.options.get("period") or "all", call.options.get("page") or 1
        if not isinstance(page, int):
            raise Refused("club.bad_page")
        return self._service.answer(call.asker, lambda answers: answers.leaderboard(period, page))

    def _member(self, call: Incoming) -> Outgoing:
        handle = call.text_option("handle", MAX_HANDLE_CHARACTERS)
        if not handle and (user := call.options.get("user")) and user != call.user:
            # A link made in a DM is the person's own business.
            handle = (call.server and self._service.linked(user, call.server)) or ""
            if not handle:
                raise Refused("club.other_not_linked")
        asked = arguments.OneMember(handle=handle)
        return self._service.answer(call.asker, lambda answers: answers.member_with_chart(asked))

    def _link(self, call: Incoming) -> Outgoing:
        document = choices.link(call.user, call.server)
        if call.options.get("remove"):
            document.delete(self.context.store)
            return self.context.say(call, "club.unlinked")
        if typed := call.text_option("handle", MAX_HANDLE_CHARACTERS):
            document.merge(
                self.context.store, handle=self._service.answer(call.asker, lambda each: each.find(typed)).handle
            )
        if (handle := self._service.linked(call.user, call.server)) is None:
            raise Refused("club.not_linked")
        return self.context.say(call, "club.linked", handle=shown_name(handle))

    def _contests(self, call: Incoming) -> Outgoing:
        return self._service.answer(call.asker, lambda answers: answers.contests(Arguments()))

    def _suggest(self, call: Incoming) -> Outgoing:
        asked = arguments.Suggestions(
            handle=call.text_option("handle", MAX_HANDLE_CHARACTERS),
            judge=call.text_option("judge", MAX_JUDGE_CHARACTERS),
        )
        return self._service.answer(call.asker, lambda answers: answers.suggestions(asked))

    def _set(self, call: Incoming) -> Outgoing:
        document = choices.server_group(_managed_server(call), call.user)
        if (group := group_named(str(call.options.get("group") or ""))) is None:
            raise Refused("club.bad_group")
        document.merge(self.context.store, group=group)
        refresh_chosen(self.context, group)
        return self.context.say(call, "club.group.set", club=shown_name(group))

    def _show(self, call: Incoming) -> Outgoing:
        if call.server is not None:
            _managed_server(call)
        if (group := self._service.group(call.server)) is None:
            raise Refused("club.no_group")
        words = self._service.formatter(call.asker)
        whose = "own" if choices.own_group(self.context.store, call.server) else "default"
        state = self._service.consult(group, lambda club: _state(club, words))
        return Outgoing.saying(f"{words.say(f'group.{whose}', club=shown_name(group))}\n{state}")

    def _clear(self, call: Incoming) -> Outgoing:
        document = choices.server_group(_managed_server(call))
        document.delete(self.context.store)
        if default := choices.default_group(self.context.settings):
            return self.context.say(call, "club.group.default", club=shown_name(default))
        return self.context.say(call, "club.group.cleared")


def _managed_server(call: Incoming) -> str:
    return call.managed_server("club.admins_only")


def _state(club: Club, words: ClubFormatter) -> str:
    if club.head.generation:
        return f"{words.say('group.size', club=shown_name(club.name), count=len(club.members))} {words.freshness(club)}"
    if club.head.trouble:
        return words.say("fresh.trouble", cause=words.say(f"trouble.{club.head.trouble}"))
    return words.say("fetching", club=shown_name(club.group))
