"""Suggests problems that a member has never tried, and other ones each time."""

import random
from collections.abc import Sequence
from dataclasses import replace

from dinah.core.errors import Refused
from dinah.core.outgoing import Outgoing
from dinah.core.record_kinds import OWN_PARTITION, Owner, RecordKind
from dinah.core.text import one_line, shown_name
from dinah.features.club import arguments
from dinah.features.club.answers import Answers
from dinah.features.club.codeforces.problem_set import ProblemSet
from dinah.features.club.codeforces.records import Account
from dinah.features.club.merging import Work
from dinah.features.club.problem_lists import with_solvers
from dinah.features.club.problems import CODEFORCES, judge_called
from dinah.features.club.records import DAY, Member

SUGGESTED = RecordKind(Owner.PERSON, OWN_PARTITION, "club_suggested", is_cache=True)  # {"problems"}, oldest first
EASIEST, HARDEST, STEP = 800, 3500, 100
_FROM_CODEFORCES, _FROM_CLUBMATES = 3, 5
_REMEMBERED, _REMEMBERED_SECONDS = 150, 60 * DAY
_AT_THEIR_LEVEL = 30  # with fewer at a member's own rating, the next ratings are drawn from too


def suggestions(answers: Answers, asked: arguments.Suggestions) -> Outgoing:
    """From Codeforces's problem set. For another judge, or a member who is only on vjudge, from clubmates' solves."""
    member = answers.find(asked.handle)
    is_on_codeforces = member.handle in answers.club.accounts
    is_another_judge = bool(asked.judge) and not judge_called([CODEFORCES], asked.judge)
    is_narrowed = bool(asked.tags) or asked.rating is not None or asked.max_rating is not None
    if is_another_judge and is_narrowed:
        raise Refused("club.practice.codeforces_only")
    if is_narrowed or (is_on_codeforces and not is_another_judge):
        return _from_codeforces(answers, member if is_on_codeforces else answers.listed(member.handle), asked)
    member, judge = answers.listed(member.handle), answers.judge(asked.judge)
    [work] = answers.club.works([member])
    tried = {*work.solved, *work.failed}
    solvers = {key: count for key, count in answers.club.popular(judge) if key not in tried}
    chosen = _next_few(answers, list(solvers), _FROM_CLUBMATES)
    title = answers.words.say("suggestions" if chosen else "no_suggestions", handle=shown_name(member.handle))
    return with_solvers(answers, title, [(key, solvers[key]) for key in chosen])


def _from_codeforces(answers: Answers, member: Member, asked: arguments.Suggestions) -> Outgoing:
    say, account = answers.words.say, answers.club.accounts.get(member.handle)
    ratings = _ratings(asked)
    problem_set = answers.codeforces.problems()
    tags = [_tag(problem_set, typed) for typed in asked.tags.replace(";", ",").split(",") if typed.strip()]
    [work] = answers.club.works([member])
    is_current = False
    if account:
        history, is_current = answers.codeforces.history(account)
        work = replace(work, codeforces=history)
    tried = _tried(work, problem_set)
    pool = [
        each
        for each in problem_set.for_practice
        if each.key not in tried and each.rating in ratings and set(tags) <= set(each.tags)
    ]
    if pool and asked.rating is None and asked.max_rating is None:
        level = _rounded((account and _rating_of(answers, account)) or EASIEST)
        distances = sorted(abs((each.rating or 0) - level) for each in pool)[:_AT_THEIR_LEVEL]
        furthest = max(min(distances[-1], 2 * STEP), distances[0])
        pool = [each for each in pool if abs((each.rating or 0) - level) <= furthest]
    keys = [each.key for each in pool]
    random.shuffle(keys)
    chosen = [problem_set.by_key[key] for key in _next_few(answers, keys, _FROM_CODEFORCES)]
    title = say("practice.title" if chosen else "practice.none", handle=shown_name(member.handle))
    if tags:
        title = f"{title} {say('practice.tags', tags=', '.join(map(shown_name, tags)))}"
    lines = [f"- {answers.problem(each.key, {})}" for each in chosen]
    data = {"problems": [{"problem": each.key, "title": each.title, "rating": each.rating} for each in chosen]}
    if is_current and not work.vjudge:
        return Outgoing.saying("\n".join([title, *lines]), data=data)
    return answers.listing(title, lines, data, note=answers.gaps([member]))


def _rating_of(answers: Answers, account: Account) -> int | None:
    """Someone who has only just joined has none stored yet."""
    if account.read_at:
        return account.rating
    changes = answers.codeforces.ratings(account).changes
    return changes[-1][1] if changes else None


def _ratings(asked: arguments.Suggestions) -> range:
    given = [each for each in (asked.rating, asked.max_rating) if each is not None]
    if any(not EASIEST <= each <= HARDEST for each in given) or given != sorted(given):
        raise Refused("club.practice.bad_rating", easiest=EASIEST, hardest=HARDEST)
    lowest = EASIEST if asked.rating is None else _rounded(asked.rating)
    return range(lowest, (_rounded(given[-1]) if given else HARDEST) + 1)


def _rounded(rating: int) -> int:
    return min(max((rating + STEP // 2) // STEP * STEP, EASIEST), HARDEST)


def _tag(problem_set: ProblemSet, typed: str) -> str:
    if tag := problem_set.tag_called(typed):
        return tag
    known = ", ".join(map(shown_name, problem_set.tags))
    raise Refused("club.practice.unknown_tag", tag=shown_name(one_line(typed, len(typed))), tags=known)


def _tried(work: Work, problem_set: ProblemSet) -> set[str]:
    titles = work.codeforces.titles if work.codeforces else {}
    return {problem_set.listed_as(key, titles) for key in (*work.solved, *work.failed)}


def _next_few(answers: Answers, problems: Sequence[str], count: int) -> list[str]:
    """The first that this person hasn't been given. When those run out, the ones that were given longest ago."""
    context, document = answers.context, SUGGESTED.document(user=answers.user)
    given = {key: order for order, key in enumerate(document.read(context.store).data.get("problems", []))}
    chosen = sorted(problems, key=lambda key: given.get(key, -1))[:count]
    if chosen:
        kept = {"problems": [*(key for key in given if key not in chosen), *chosen][-_REMEMBERED:]}
        expires_at = int(context.clock.now().timestamp()) + _REMEMBERED_SECONDS
        document.update(context.store, lambda _: kept, expires_at=expires_at)
    return chosen
