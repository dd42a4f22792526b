"""A member's Codeforces rating, with its chart."""

from dinah.core.errors import Refused
from dinah.core.outgoing import FileRecipe, Outgoing
from dinah.core.text import shown_name
from dinah.features.club import arguments
from dinah.features.club.answers import Answers

RATING_CHART = "rating_chart"  # the kind of its file recipe
_CHANGES_TOLD = 5


def rating(answers: Answers, asked: arguments.OneMember) -> Outgoing:
    member, words = answers.find(asked.handle), answers.words
    if (account := answers.club.accounts.get(member.handle)) is None:
        raise Refused("club.rating.no_account", handle=shown_name(member.handle))
    ratings = answers.codeforces.ratings(account)
    points = [[words.date(at), value] for at, value in ratings.changes]
    values = [value for _, value in ratings.changes]
    account = account.changed(rating=values[-1] if values else None, max_rating=max(values, default=None))
    data = {"handle": account.handle, "rating": account.rating, "max_rating": account.max_rating, "rounds": len(values)}
    if not values:
        return Outgoing.saying(words.rating(account), data=data)
    changes = [
        f"{day}: {value} ({new - old:+})" for (day, value), new, old in zip(points, values, [0, *values], strict=False)
    ]
    lines = (
        words.rating(account),
        words.say("rating.rounds", count=len(values), changes=" · ".join(changes[-_CHANGES_TOLD:])),
        words.say("fresh.age", age=words.age(ratings.at)),
    )
    source = {"title": words.say("rating.chart", handle=account.handle), "points": points}
    return Outgoing.saying("\n".join(lines), FileRecipe("rating.png", RATING_CHART, source), data=data)
