"""The commands by which anyone asks about the club. None needs a model."""

from collections.abc import Callable
from datetime import date

from dinah.core.commands import Handler
from dinah.core.errors import Refused
from dinah.core.feature import FeatureContext
from dinah.core.incoming import Incoming
from dinah.core.outgoing import Outgoing
from dinah.core.typed_tools import Arguments
from dinah.features.club import arguments, boards, practice, problem_lists
from dinah.features.club.answers import Answers
from dinah.features.club.rating import rating
from dinah.features.club.service import ClubService
from dinah.features.club.spec import (
    MAX_ADDRESS_CHARACTERS,
    MAX_DATE_CHARACTERS,
    MAX_HANDLE_CHARACTERS,
    MAX_JUDGE_CHARACTERS,
    MAX_TAGS_CHARACTERS,
    ORDERS,
    PERIODS,
)


class ClubCommands:
    def __init__(self, context: FeatureContext, service: ClubService) -> None:
        self.context = context
        self._service = service

    def handlers(self) -> dict[str, Handler]:
        questions: dict[str, Callable[[Incoming, Answers], Outgoing]] = {
            "leaderboard": _leaderboard,
            "member": lambda call, answers: answers.member_with_chart(self._whom(call, answers)),
            "rating": lambda call, answers: rating(answers, self._whom(call, answers)),
            "solved": _solved,
            "compare": _compare,
            "unsolved": lambda call, answers: problem_lists.unsolved(answers, self._whom(call, answers), _page(call)),
            "contests": lambda _call, answers: answers.contests(Arguments()),
            "suggest": _suggest,
        }
        return {name: self._answering(question) for name, question in questions.items()}

    def _answering(self, question: Callable[[Incoming, Answers], Outgoing]) -> Handler:
        return lambda call: self._service.answer(call.asker, lambda answers: question(call, answers))

    def _whom(self, call: Incoming, answers: Answers) -> arguments.OneMember:
        handle = call.text_option("handle", MAX_HANDLE_CHARACTERS)
        if not handle and (user := call.options.get("user")) and user != call.user:
            # A link made in a DM is the person's own business.
            handle = (call.server and self._service.linked(answers.club, user, call.server)) or ""
            if not handle:
                raise Refused("club.other_not_linked")
        return arguments.OneMember(handle=handle)


def number_option(call: Incoming, name: str) -> int | None:
    if (value := call.options.get(name)) is None or type(value) is int:
        return value
    raise Refused("club.not_a_number", option=name)


def _page(call: Incoming) -> int:
    return number_option(call, "page") or 1


def _leaderboard(call: Incoming, answers: Answers) -> Outgoing:
    period, by = call.options.get("period") or "all", call.options.get("by") or "solved"
    if period not in PERIODS:
        raise Refused("club.unknown_period", periods=", ".join(PERIODS))
    if by not in ORDERS:
        raise Refused("club.board.unknown_order", orders=", ".join(ORDERS))
    judge, since, until = call.text_option("judge", MAX_JUDGE_CHARACTERS), _day(call, "from"), _day(call, "to")
    asked = arguments.Board.model_validate({"period": period, "by": by, "judge": judge, "since": since, "until": until})
    return boards.leaderboard(answers, asked, _page(call))


def _day(call: Incoming, name: str) -> date | None:
    """Only with the year first, since 03/04 is two different days."""
    try:
        return date.fromisoformat(typed) if (typed := call.text_option(name, MAX_DATE_CHARACTERS)) else None
    except ValueError:
        raise Refused("club.board.bad_date") from None


def _solved(call: Incoming, answers: Answers) -> Outgoing:
    if not (problem := call.text_option("problem", MAX_ADDRESS_CHARACTERS)):
        raise Refused("input.bad_name", field="problem", limit=MAX_ADDRESS_CHARACTERS)
    asked = arguments.WhoSolved(problem=problem, missing=bool(call.options.get("missing")))
    return problem_lists.who_solved(answers, asked)


def _compare(call: Incoming, answers: Answers) -> Outgoing:
    one, other = (call.text_option(name, MAX_HANDLE_CHARACTERS) for name in ("handle", "other"))
    if not (other or answers.club.members_called(one)):  # both may have been typed in the first
        one, other = next((each for each in _halves(one) if all(map(answers.club.members_called, each))), (one, ""))
    return problem_lists.difference(answers, arguments.Difference(solved_by=one, not_by=other), _page(call))


def _suggest(call: Incoming, answers: Answers) -> Outgoing:
    asked = arguments.Suggestions(
        handle=call.text_option("handle", MAX_HANDLE_CHARACTERS),
        judge=call.text_option("judge", MAX_JUDGE_CHARACTERS),
        tags=call.text_option("tag", MAX_TAGS_CHARACTERS),
        rating=number_option(call, "rating"),
        max_rating=number_option(call, "max_rating"),
    )
    if asked.handle and not (asked.tags or answers.club.members_called(asked.handle)):  # as in `/suggest ana dp`
        for handle, tag in (("", asked.handle), *_halves(asked.handle)):
            if answers.problem_set.tag_called(tag) and (not handle or answers.club.members_called(handle)):
                return practice.suggestions(answers, asked.model_copy(update={"handle": handle, "tags": tag}))
    return practice.suggestions(answers, asked)


def _halves(typed: str) -> list[tuple[str, str]]:
    """Each way of cutting it in two between words."""
    words = typed.split()
    return [(" ".join(words[:at]), " ".join(words[at:])) for at in range(1, len(words))]
