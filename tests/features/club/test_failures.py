"""No failure becomes zero solves."""

import pytest

from dinah import DinahError
from dinah.features.club.refresh import leaderboard_json
from tests.fakes.server import HANG_UP, Response
from tests.fakes.vjudge import CHALLENGE, DAY, LOGIN_WALL, REPORTED_ROBOTS, SAMPLES

GOOD = {"ana": 3, "bia": 1, "caio": 0}
FAILURES = {
    "error with status 200": (Response(200, (SAMPLES / "error_login.json").read_bytes()), "login"),
    "error as an object": (Response(200, (SAMPLES / "error_object.json").read_bytes()), "login"),
    "errorKey": (Response(200, {"errorKey": "busy", "acRecords": {}}), "an error"),
    "i18nKey": (Response(200, {"i18nKey": "busy"}), "an error"),
    "key missing": (Response(200, {"failRecords": {}}), "expected data"),
    "empty list": (Response(200, {"acRecords": {}}), "expected data"),
    "no counts": (
        Response(200, b'<script id="profile-header-data">{}</script><textarea name="dataJson">{}</textarea>'),
        "expected data",
    ),
    "login wall": (LOGIN_WALL, "login"),
    "unknown": (Response(404), "no such page"),
    "challenge": (CHALLENGE, "human check"),
    "challenge by header alone": (Response(403, b"", CHALLENGE.headers), "human check"),
    "challenge by body alone": (Response(200, CHALLENGE.body), "human check"),
    "redesign": (Response(200, b"<html><div id=app></div></html>"), "expected data"),
    "dropped connection": (HANG_UP, "could not be reached"),
    "server error": (Response(502), "an error"),
    "too many requests": (Response(429), "slow down"),
    "endless page": (Response(200, b" " * 5_000_001), "size limit"),
}


@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize("pages", ["/group/", "/user/", "/user/solveDetail/"])
@pytest.mark.slow
def test_a_failure_keeps_the_last_good_data_until_it_is_over(rig, vjudge, clock, pages, failure):
    response, cause = FAILURES[failure]
    rig.refresh()
    clock.skip(3 * DAY)
    vjudge.solve("ana", "CSES-1083")
    vjudge.script(pages, response)

    [report] = rig.refresh()

    assert not report.ok
    assert cause in report.text
    only_the_list = pages == "/user/solveDetail/"
    assert rig.counts() == GOOD | ({"ana": 4} if only_the_list else {})
    solvers = rig.tool("who_solved", problem="4A")
    assert solvers.data["handles"] == ["ana", "bia"]
    assert ("missing or behind: 1" if only_the_list else "3 days ago") in solvers.messages[0]
    assert cause in rig.says("leaderboard")

    vjudge.heal()
    clock.skip(60)
    assert rig.refresh()[0].ok
    assert rig.tool("who_solved", problem="1083").data["handles"] == ["ana"]
    assert rig.says("leaderboard").endswith("Data from a moment ago.")


def test_a_member_never_read_is_left_out_rather_than_zero(rig, vjudge):
    vjudge.script("/user/ana", Response(404))
    rig.refresh()

    assert rig.counts() == {"bia": 1, "caio": 0}
    assert leaderboard_json(rig.context)["unread"] == ["ana"]
    assert "not counted yet: 1" in rig.says("leaderboard")
    assert "no such page" in rig.says("member", handle="ana")


def test_with_no_list_at_all_it_is_not_said_that_nobody_solved_a_problem(rig, vjudge):
    vjudge.script("/user/solveDetail/", LOGIN_WALL)
    rig.refresh()

    assert rig.counts() == GOOD
    assert rig.tool("who_solved", problem="4A").messages[0].startswith("I have no numbers")
    assert "don't have the list" in rig.says("suggest", handle="ana")


def test_a_profile_that_falls_to_zero_is_not_believed_against_the_list(rig, vjudge):
    rig.refresh()
    vjudge.solve("ana", "CSES-1083")
    vjudge.script("/user/ana", Response(200, b'<script id="profile-header-data">{"counts":{"acAll":0}}</script>'))
    rig.refresh()

    assert rig.counts() == GOOD


def test_a_connection_dropped_once_is_tried_again(rig, vjudge):
    vjudge.script("/user/ana", HANG_UP, times=1)

    assert rig.refresh()[0].ok
    assert rig.counts() == GOOD


def test_a_nickname_is_not_taken_for_a_challenge(rig, vjudge):
    vjudge.accounts["ana"].nickname = "_cf_chl_opt"

    assert rig.refresh()[0].ok


def test_a_challenge_stops_the_whole_run(rig, vjudge):
    vjudge.add_group("club", {f"m{n}": 1 for n in range(100)})
    vjudge.add_group("other", {"zed": 1})
    rig.command("club set", server="s", admin=True, group="other")
    vjudge.script("/user/", CHALLENGE)

    assert [report.ok for report in rig.refresh()] == [False, False]
    assert len(vjudge.requests) <= 2 + 8
    assert "/group/other" not in vjudge.paths


def test_a_login_wall_is_not_tried_on_every_member(rig, vjudge):
    vjudge.add_group("club", {f"m{n}": 1 for n in range(300)})
    vjudge.script("/user/", LOGIN_WALL)

    assert "300 not read" in rig.refresh()[0].text
    assert len(vjudge.requests) < 100


def test_members_who_always_fail_do_not_shut_the_others_out(rig, vjudge):
    vjudge.add_group("club", {f"broken{n}": 1 for n in range(70)} | {"zed": 2})
    vjudge.script("/user/broken", Response(500))
    for _ in range(3):
        rig.refresh()

    assert rig.counts() == {"zed": 2}


def test_a_short_429_is_waited_out(rig, vjudge, clock):
    vjudge.script("/user/ana", Response(429, headers={"Retry-After": 7}), times=1)

    assert rig.refresh()[0].ok
    assert sum(clock.slept) == pytest.approx(7, abs=2)


def test_a_long_429_is_obeyed_by_later_runs_too(rig, vjudge, clock):
    vjudge.script("/user/", Response(429, headers={"Retry-After": 7200}))
    rig.refresh()
    vjudge.heal()
    vjudge.forget_traffic()

    clock.skip(3600)
    rig.another().refresh()
    assert vjudge.paths == ["/robots.txt", "/group/club"]

    clock.skip(3700)
    rig.another().refresh()
    assert rig.counts() == GOOD


def test_member_pages_that_robots_txt_disallows_wait_for_the_operator(rig, vjudge):
    vjudge.robots = REPORTED_ROBOTS
    vjudge.add_contest("club", "Treino", begins_in=DAY)

    [report] = rig.refresh()

    assert vjudge.paths == ["/robots.txt", "/group/club"]
    assert not report.ok
    assert "DINAH_VJUDGE_IGNORE_ROBOTS" in report.text
    assert "robots.txt" in rig.says("leaderboard")
    assert "robots.txt" in rig.tool("who_solved", problem="4A").messages[0]
    assert "Treino" in rig.says("contests")
    with pytest.raises(DinahError, match="DINAH_VJUDGE_IGNORE_ROBOTS"):
        rig.counts()

    [report] = rig.another(vjudge_ignore_robots="true").refresh()
    assert report.ok
    assert "robots.txt disallows" in report.text
    assert rig.counts() == GOOD


def test_robots_txt_is_followed_to_its_new_address_and_read_for_this_bot(rig, vjudge):
    vjudge.script("/robots.txt", Response(301, headers={"Location": "/static/rules"}))
    vjudge.script("/static/rules", Response(200, b"User-agent: dinah\nDisallow: /*/club$\n"))

    assert not rig.refresh()[0].ok
    assert vjudge.paths == ["/robots.txt", "/static/rules"]


def test_a_failing_robots_txt_allows_no_member_page(rig, vjudge):
    vjudge.script("/robots.txt", Response(503))

    assert "robots.txt could not be read" in rig.refresh()[0].text
    assert vjudge.paths == ["/robots.txt", "/group/club"]


def test_a_crawl_delay_spaces_the_requests(rig, vjudge, clock):
    vjudge.robots = "User-agent: *\nCrawl-delay: 3\n"
    rig.refresh()

    assert len(clock.slept) == len([path for path in vjudge.paths if path.startswith("/user/")]) == 5
