"""What members ask, as commands and as tools."""

import io
import re
from datetime import UTC, datetime

import pytest
from PIL import Image

from dinah.core.preferences import SERVER_SETTINGS
from dinah.features.club.codeforces.ranks import RANKS
from tests.fakes.codeforces import BLOCKED, DAY
from tests.features.club.rig import ASKER
from tests.features.club.test_commands import HOSTILE


def suggested(rig, **options):
    problems = rig.command("suggest", **{"handle": "ana"} | options).reply.data["problems"]
    return [each["problem"].removeprefix("CodeForces-") for each in problems]


def test_the_board_by_rating_leaves_out_the_unrated(cf_rig):
    cf_rig.refresh()

    assert cf_rig.says("leaderboard", by_="rating").splitlines()[1:4] == [
        "#1 `bia`: 1610 (Expert)",
        "#2 `Ana`: 1390 (Pupil)",
        "Members with no rating yet: 1.",
    ]
    assert cf_rig.tool("top", by="rating", count=1).data["members"][0]["rating"] == 1610


def test_a_rating_that_changes_while_the_member_is_away_is_shown(cf_rig, codeforces):
    cf_rig.refresh()
    codeforces.accounts["Ana"].ratings.append((1, 1700))
    cf_rig.refresh()

    assert cf_rig.rows(by_="rating")[0] == ("Ana", 1700)


def test_the_board_between_two_dates_counts_first_solves_on_whole_days_in_the_servers_zone(
    cf_rig, codeforces, store, clock
):
    SERVER_SETTINGS.document(server="s").merge(store, timezone="America/Sao_Paulo")
    for problem, at in (("7A", "03-01T02:59"), ("7B", "03-01T03:00"), ("7C", "04-01T02:59"), ("7A", "03-10T12:00")):
        ago = clock.now() - datetime.fromisoformat(f"2025-{at}:30").replace(tzinfo=UTC)
        codeforces.submit("caio", problem, days_ago=ago.total_seconds() / DAY)
    cf_rig.refresh()

    assert cf_rig.rows(server="s", **{"from": "2025-03-01", "to": "2025-03-31"})[0] == ("caio", 2)
    assert cf_rig.rows(server="s", to="2025-02-28")[0] == ("caio", 1)
    assert cf_rig.tool("top", since="2025-04-01", until="2025-04-01").data["members"][0]["solved"] == 1  # in UTC


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        ({"from": "03/04/2026"}, "year-month-day"),
        ({"to": "9999-12-31"}, "year-month-day"),
        ({"from": "2026-02-30"}, "year-month-day"),
        ({"from": "2026-03-02", "to": "2026-03-01"}, "is after"),
        ({"from": "2026-03-02", "period": "7d"}, "not both"),
        ({"by_": "rating", "period": "7d"}, "today's ratings"),
        ({"judge": "LeetCode"}, "`CodeForces`"),
        ({"page": "two"}, "whole number"),
    ],
)
def test_a_board_that_cannot_be_made_says_why(cf_rig, options, refusal):
    cf_rig.refresh()

    assert refusal in cf_rig.says("leaderboard", **options)


def test_the_buttons_keep_the_judge_and_the_dates(cf_rig, codeforces):
    cf_rig.add(*(codeforces.add(f"m{n}", ["100001A"]).handle for n in range(11)))
    cf_rig.refresh()

    [button] = cf_rig.command("leaderboard", judge="gym", **{"from": "2020-01-01"}).buttons

    assert cf_rig.rows(**button.options) == [("m9", 1), ("Ana", 0), ("bia", 0), ("caio", 0)]


def test_movement_is_known_from_the_first_refresh(cf_rig, codeforces):
    codeforces.submit("bia", "9A", days_ago=10)
    for problem in ("1A", "1B", "1C", "1D"):
        codeforces.submit("caio", problem, days_ago=1)
    cf_rig.refresh()

    assert "#1 `caio`: 4 solved ▲2\n#2 `Ana`: 3 solved ▼1\n#3 `bia`: 2 solved ▼1" in cf_rig.says("leaderboard")
    assert "#1 `caio`: 4 solved ▲1\n#2 `Ana`: 0 solved\n#2 `bia`: 0 solved ▼1" in cf_rig.says(
        "leaderboard", period="7d"
    )


@pytest.mark.parametrize(
    "typed",
    [
        "2a",
        "cf 2 A",
        "problem a of 2",
        "<https://codeforces.com/contest/2/problem/A?locale=en>",
        "https://codeforces.com/problemset/problem/2/A",
        "https://vjudge.net/problem/CodeForces-2A#author=0",
    ],
)
def test_who_has_not_solved_a_problem_however_it_is_named(cf_rig, typed):
    cf_rig.refresh()

    assert cf_rig.says("solved", problem=typed, missing=True).splitlines()[:2] == [
        "`CodeForces-2A` `Problem A of 2` (800) <https://codeforces.com/contest/2/problem/A> "
        "has not been solved by **2** of 3 members:",
        "`bia`, `caio`",
    ]


def test_a_problem_that_nobody_solved_is_missing_for_all_and_one_that_does_not_exist_for_nobody(cf_rig):
    cf_rig.refresh()

    assert cf_rig.tool("who_solved", problem="9F", missing=True).data["handles"] == ["Ana", "bia", "caio"]
    assert "a problem called `9Z`" in cf_rig.says("solved", problem="9Z", missing=True)


def test_a_problem_that_two_divisions_share_is_one_and_a_distant_namesake_is_not(cf_rig, codeforces):
    codeforces.add_problem("70A", "Shared", 3000)
    codeforces.add_problem("90A", "Shared", 3000)
    codeforces.submit("Ana", "70A")
    codeforces.submit("bia", "70A", "WRONG_ANSWER")
    codeforces.submit("bia", "71C", name="Shared")
    cf_rig.refresh()

    assert [cf_rig.tool("who_solved", problem=each).data["total"] for each in ("70A", "71C", "90A")] == [2, 2, 0]
    assert "CodeForces-70A" not in cf_rig.says("compare", handle="ana", other="bia")
    assert "CodeForces-70A" not in cf_rig.says("unsolved", handle="bia")
    codeforces.submit("caio", "71C", "WRONG_ANSWER", name="Shared")
    assert suggested(cf_rig, handle="caio", rating=3000) == ["90A"]


def test_what_one_solved_and_another_did_not_is_paged_easiest_first(cf_rig, codeforces):
    for problem in ["100001A", *(f"{contest}{index}" for contest in range(10, 15) for index in "CB")]:
        codeforces.submit("Ana", problem, name="From the gym")
    cf_rig.command("club add", server="s", admin=True, handles="bia", user="u1")
    cf_rig.refresh()

    first = cf_rig.command("compare", handle="ana", server="s")
    second = cf_rig.says(first.buttons[0].command, server="s", **first.buttons[0].options)

    assert "by `Ana` and not by `bia`: **13** (page 1 of 2)" in first.reply.messages[0]
    assert re.findall(r"\((\d+)\)", first.reply.messages[0] + second) == ["800"] * 2 + ["1000"] * 5 + ["1200"] * 5
    assert "- `Gym-100001A` `From the gym` <https://codeforces.com/gym/100001/problem/A>" in second
    assert cf_rig.tool("difference", solved_by="bia", not_by="ana").data["total"] == 0
    assert "two different" in cf_rig.says("compare", handle="bia", server="s")


def test_unsolved_attempts_are_the_latest_first_and_go_once_solved(cf_rig, codeforces):
    codeforces.submit("bia", "9A", "TIME_LIMIT_EXCEEDED")
    codeforces.submit("bia", "9B", "COMPILATION_ERROR")  # as when proving a handle
    cf_rig.refresh()
    assert cf_rig.tool("unsolved", handle="bia").data["problems"] == ["CodeForces-9A", "CodeForces-2A"]

    codeforces.submit("bia", "2A")
    codeforces.submit("bia", "9A", "COMPILATION_ERROR")
    cf_rig.refresh()
    assert cf_rig.tool("unsolved", handle="bia").data["problems"] == ["CodeForces-9A"]


def test_attempts_on_vjudge_are_listed_and_never_suggested(rig, vjudge):
    rig.refresh()
    vjudge.accounts["caio"].failed.append("CSES-1068")
    vjudge.solve("caio")
    rig.refresh()

    assert f"- `CSES-1068` <{vjudge.url}/problem/CSES-1068>" in rig.says("unsolved", handle="caio")
    assert suggested(rig, handle="caio") == ["4A", "UVA-100"]


def test_the_rating_chart_has_every_round_over_the_bands_of_its_ranks(cf_rig, codeforces, clock):
    cf_rig.refresh()
    answer = cf_rig.command("rating", handle="ana")

    [recipe] = answer.files
    assert "rated **1390** (Pupil), at best 1450" in answer.reply.messages[0]
    assert "1390 (-60)" in answer.reply.messages[0]
    assert [rating for _, rating in recipe.source["points"]] == [900, 1450, 1390]
    image = Image.open(io.BytesIO(cf_rig.feature.renderers()[recipe.kind](recipe)))
    colours = {"#{:02x}{:02x}{:02x}".format(*colour) for count, colour in image.getcolors(100_000) if count > 5000}
    assert [each.name for each in RANKS if each.colour in colours] == ["Newbie", "Pupil", "Specialist"]

    assert cf_rig.command("rating", handle="ana").files == answer.files
    assert len(codeforces.calls("user.rating")) == 1
    assert cf_rig.says("rating", handle="caio") == "`caio` on Codeforces: not rated yet"
    codeforces.script("", BLOCKED)
    clock.skip(3 * DAY)
    assert "3 days ago" in cf_rig.says("rating", handle="ana")
    assert "Try again" in cf_rig.says("rating", handle="bia")


def test_suggestions_have_the_tags_and_the_rating_and_do_not_repeat_until_they_run_out(cf_rig, codeforces):
    cf_rig.refresh()
    fitting = {key for key, each in codeforces.problems.items() if each["rating"] == 1200 and "graphs" in each["tags"]}

    given = [problem for _ in range(3) for problem in suggested(cf_rig.another(), tag="Graph", rating=1230)]

    assert sorted(given) == sorted(fitting)
    assert suggested(cf_rig, tag="graphs", rating=1200) == given[:3]
    assert set(suggested(cf_rig, tag="dynamic programming, math", rating=1700, max_rating=1900)) == {"9F", "30F", "51F"}


def test_a_handle_that_is_nobodys_may_be_a_tag_or_two_members(cf_rig, codeforces):
    cf_rig.refresh()
    cf_rig.command("club add", server="s", handles="ana", user="u1", admin=True)

    assert cf_rig.says("compare", handle="ana bia") == cf_rig.says("compare", handle="ana", other="bia")
    assert "`dp`" in cf_rig.says("suggest", server="s", handle="dp")
    assert "`dp`" in cf_rig.says("suggest", handle="bia dynamic programming")
    assert "`zoe`" in cf_rig.says("suggest", handle="zoe")


def test_nothing_that_was_tried_is_suggested_even_since_the_last_refresh(cf_rig, codeforces):
    for problem in ("70A", "80A", "90A"):
        codeforces.add_problem(problem, f"Hard {problem}", 3000)
    codeforces.add_problem("99A", "A joke", 3000, ["*special"])
    codeforces.submit("Ana", "70A", "COMPILATION_ERROR")
    cf_rig.refresh()
    codeforces.submit("Ana", "80A", "TESTING")

    assert cf_rig.says("suggest", handle="ana", rating=3000).splitlines()[1:] == [
        "- `CodeForces-90A` `Hard 90A` (3000) <https://codeforces.com/contest/90/problem/A>"
    ]
    codeforces.submit("Ana", "90A")
    assert "I found no such problem" in cf_rig.says("suggest", handle="ana", rating=3000)


@pytest.mark.parametrize(("handle", "level"), [("ana", 1400), ("bia", 1600), ("caio", 800)])
@pytest.mark.parametrize("has_just_joined", [False, True])
def test_with_no_rating_given_it_is_the_members_own(cf_rig, codeforces, handle, level, has_just_joined):
    if not has_just_joined:
        cf_rig.refresh()

    assert [codeforces.problems[each]["rating"] for each in suggested(cf_rig, handle=handle)] == [level] * 3


def test_a_suggestion_needs_what_they_tried_from_codeforces_or_from_the_last_refresh(cf_rig, codeforces):
    assert len(suggested(cf_rig)) == 3
    codeforces.script("user.status", BLOCKED)
    assert "Try again" in cf_rig.says("suggest", handle="ana")
    codeforces.heal()
    cf_rig.refresh()
    codeforces.script("", BLOCKED)
    assert "Data from" in cf_rig.says("suggest", handle="ana")


def test_a_member_who_is_only_on_vjudge_gets_problems_by_tag_too(rig, codeforces):
    rig = rig.another(codeforces_url=codeforces.url)
    rig.refresh()

    given = {each for _ in range(3) for each in suggested(rig, tag="dfs", rating=800)}

    assert given == {f"{contest}A" for contest in range(11, 61, 7)}  # and not 4A, which she solved there


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        ({"tag": "d"}, "`dfs and similar`, `dp`"),
        ({"rating": 100}, "from 800 to 3500"),
        ({"rating": 1500, "max_rating": 1000}, "can't be below"),
        ({"tag": "dp", "judge": "CSES"}, "Only Codeforces"),
    ],
)
def test_a_suggestion_that_cannot_be_made_says_why(cf_rig, options, refusal):
    assert refusal in cf_rig.says("suggest", handle="ana", **options)


def test_rounds_are_among_the_contests(cf_rig, codeforces):
    for name, begins_in in (("Later", DAY), ("Over", -DAY), ("No date", None), ("Now", -60)):
        codeforces.add_round(name, begins_in)
    cf_rig.refresh()

    _, running, upcoming, _ = cf_rig.says("contests").splitlines()

    assert running.startswith("- `Now`: running")
    assert upcoming.endswith("<https://codeforces.com/contests/3000>")


def test_titles_from_codeforces_stay_text(cf_rig, codeforces):
    codeforces.add_problem("70A", HOSTILE, 3000, [HOSTILE])
    codeforces.submit("bia", "100001A", "WRONG_ANSWER", name=HOSTILE)
    codeforces.add_round(HOSTILE, DAY)
    cf_rig.refresh()

    for name, options in (("suggest", {"rating": 3000}), ("suggest", {"tag": "?"}), ("unsolved", {}), ("contests", {})):
        text = cf_rig.says(name, handle="bia", **options)
        assert "everyone" in text
        assert not re.search(r"everyone|a\.b|[@⟦⟧\u202e]", re.sub(r"`[^`\n@⟦⟧\u202e]+`", "", text))


def test_the_briefing_has_ratings_and_a_large_clubs_reads_no_list(cf_rig):
    cf_rig.refresh()
    assert "on Codeforces Ana, rated 1390" in cf_rig.tools.briefing(ASKER, 45_000)

    cold = cf_rig.another()
    assert "Ana: 3" in cold.tools.briefing(ASKER, 300)
    assert not any(key.startswith(("history", "problems")) for key in cold.store.read)
