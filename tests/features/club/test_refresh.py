import random
import threading
from collections import Counter

import pytest

from dinah import DinahError
from dinah.features.club.lease import LEASE_SECONDS
from tests.fakes.vjudge import DAY
from tests.features.club.rig import ASKER


class Crash(BaseException):
    pass


def member_requests(vjudge):
    return sorted(path for path in vjudge.paths if path.startswith("/user/"))


def test_with_no_group_nothing_is_requested(rig, vjudge):
    rig = rig.another(vjudge_group="")

    assert rig.refresh() == []
    assert "/club set" in rig.says("leaderboard")
    assert (vjudge.requests, rig.tasks) == ([], [])
    with pytest.raises(DinahError, match="DINAH_VJUDGE_GROUP"):
        rig.counts()


def test_the_leaderboard_of_an_unfetched_group_names_the_fix(rig):
    with pytest.raises(DinahError, match="dinah club refresh"):
        rig.counts()


def test_a_refresh_is_polite(rig, vjudge):
    vjudge.add_group("club", {f"m{n}": 2 for n in range(40)})
    vjudge.latency = 0.01
    rig.refresh()

    assert len(vjudge.requests) == len(set(vjudge.paths)) == 2 + 2 * 40
    assert 1 < vjudge.most_at_once <= vjudge.connections <= 8
    assert all(request.headers["User-Agent"].startswith("Dinah/") for request in vjudge.requests)


def test_only_what_can_have_changed_is_read_or_written(rig, vjudge, clock):
    rig.refresh()
    vjudge.solve("ana", "CSES-1083")
    vjudge.solve("bia")  # a visit, and no more
    vjudge.forget_traffic()
    rig.store.written.clear()

    rig.refresh()

    assert member_requests(vjudge) == ["/user/ana", "/user/bia", "/user/solveDetail/ana"]
    assert [key.split("#")[1] for key in rig.store.written if key.startswith("solves")] == ["ana"]


def test_a_refresh_that_finds_no_change_writes_only_its_time(rig, vjudge):
    rig.refresh()
    vjudge.forget_traffic()
    rig.store.written.clear()

    rig.refresh()

    assert vjudge.paths == ["/robots.txt", "/group/club"]
    assert set(rig.store.written) == {"lease", "head"}


def test_a_member_with_no_last_visit_is_never_skipped(rig, vjudge):
    vjudge.accounts["bia"].last_seen = None
    rig.refresh()
    vjudge.accounts["bia"].solved["UVA-1"] = 0
    rig.refresh()

    assert rig.counts()["bia"] == 2


def test_a_verdict_that_comes_after_the_last_visit_is_picked_up(rig, vjudge, clock):
    vjudge.solve("bia")
    rig.refresh()
    vjudge.accounts["bia"].solved["UVA-1"] = clock.now().timestamp()
    clock.skip(3600)
    rig.refresh()

    assert rig.counts()["bia"] == 2


def test_recent_counts_are_right_from_the_start_and_for_members_who_stay_away(rig, vjudge, clock):
    vjudge.solve("bia", "UVA-1", "UVA-2", days_ago=5)
    vjudge.solve("bia", "UVA-3", days_ago=2)
    seen = []
    for days in (0, 3, 3, 20, 3):
        clock.skip(days * DAY)
        rig.refresh()
        data = rig.tool("member", handle="bia").data
        seen.append((data["last_week"], data["last_month"]))

    assert seen == [(3, 3), (1, 3), (0, 3), (0, 1), (0, 0)]


def test_what_is_replaced_or_has_left_is_removed_from_the_store(rig, vjudge, store):
    rig.refresh()
    vjudge.groups["club"]["handles"].remove("bia")
    vjudge.solve("ana", "CSES-1083")
    rig.refresh()

    assert rig.counts() == {"ana": 4, "caio": 0}
    kinds = Counter(record.key.partition("#")[0] for record in store.query("club#club"))
    assert kinds.pop("day") >= 1
    assert kinds == {"head": 1, "roster": 1, "solves": 2}


def test_each_group_is_refreshed_once_and_the_stalest_first(rig, vjudge, clock):
    vjudge.add_group("newer", {"zed": 1})
    rig.refresh()
    for server, group in (("a", "club"), ("b", "newer"), ("c", "NEWER")):
        rig.command("club set", server=server, admin=True, group=group)
    vjudge.forget_traffic()

    assert [report.group for report in rig.refresh()] == ["newer", "club"]
    assert [path for path in vjudge.paths if "group" in path] == ["/group/newer", "/group/club"]


def test_a_group_set_during_a_run_is_fetched_by_that_run(rig, vjudge):
    vjudge.add_group("late", {"zed": 1})

    def set_group(_):
        rig.another().command("club set", server="s", admin=True, group="late")

    vjudge.script("/user/ana", set_group)

    assert [report.group for report in rig.refresh()] == ["club", "late"]


def test_a_run_that_meets_its_deadline_is_continued(rig, vjudge, clock):
    vjudge.add_group("club", {f"m{n}": n + 1 for n in range(120)})
    vjudge.script("/user/solveDetail/", lambda _: clock.skip(0.25))

    [report] = rig.refresh(seconds=15)

    assert (report.ok, rig.tasks) == (True, ["club"])
    assert "fetching" in rig.another().says("leaderboard")
    while rig.tasks:
        rig.tasks.clear()
        rig.refresh(seconds=15)
    assert rig.counts() == {f"m{n}": n + 1 for n in range(120)}
    assert len(vjudge.requests) < 2 * 120 + 50  # only what was in flight is asked again


def test_more_groups_than_fit_one_run_do_not_keep_runs_going_for_ever(rig, vjudge, clock):
    for name in "abcd":
        vjudge.add_group(name, {f"{name}1": 1})
        rig.command("club set", server=name, admin=True, group=name)
    vjudge.script("/group/", lambda _: clock.skip(19))
    runs = 0
    while rig.tasks and runs < 10:
        rig.tasks.clear()
        rig.refresh(seconds=60)
        runs += 1

    assert runs < 10
    assert all(f"{name}1" in rig.says("leaderboard", server=name) for name in "abcd")


def test_a_second_run_at_the_same_time_requests_nothing(rig, vjudge):
    second = []
    vjudge.script("/group/", lambda _: second.extend(rig.another().refresh()), times=1)
    rig.refresh()

    assert "another refresh" in second[0].text
    assert len(vjudge.paths) == len(set(vjudge.paths))


def test_a_run_that_lost_its_lease_changes_nothing(rig, vjudge, clock):
    def stall_then_answer_with_old_news(request):
        old = vjudge.handle(request)
        clock.skip(LEASE_SECONDS + 1)
        vjudge.groups["club"]["handles"].remove("bia")
        rig.another().refresh()
        return old

    vjudge.script("/group/", stall_then_answer_with_old_news, times=1)
    rig.refresh()

    assert rig.counts() == {"ana": 3, "caio": 0}


def test_a_crashed_run_is_resumed_once_its_lease_expires(rig, vjudge, clock):
    vjudge.add_group("club", {f"m{n}": 1 for n in range(100)})

    def die(*_):
        raise Crash

    def die_after_the_first_batch():
        if any(key.startswith("progress") for key in rig.store.written):
            rig.store.write = die
            die()

    rig.store.after_write = die_after_the_first_batch
    with pytest.raises(Crash):
        rig.refresh()
    vjudge.forget_traffic()
    rig = rig.another()

    rig.refresh()
    assert vjudge.requests == []
    clock.skip(LEASE_SECONDS + 1)
    rig.refresh()
    assert len(rig.counts()) == 100
    assert len(member_requests(vjudge)) == 2 * 60


@pytest.mark.slow
def test_readers_see_the_old_refresh_or_the_new_one_and_nothing_between(rig, vjudge):
    vjudge.add_group("club", {f"m{n}": 1 for n in range(130)})
    rig.refresh()
    for handle in vjudge.groups["club"]["handles"]:
        vjudge.solve(handle, "UVA-7")
    seen = []

    def look():
        reader = rig.another()
        seen.append((sum(reader.counts().values()), reader.tool("who_solved", problem="UVA-7").data["total"]))

    rig.store.after_write = look
    rig.refresh()

    assert set(seen) == {(130, 0), (260, 130)}


def test_a_reader_overtaken_by_a_refresh_starts_again(rig, vjudge):
    rig.refresh()
    vjudge.solve("ana", "UVA-7")
    once, get = threading.Lock(), rig.store.get

    def refresh_before_the_first_list(partition, key):
        if key.startswith("solves") and once.acquire(blocking=False):
            rig.another().refresh()
        return get(partition, key)

    rig.store.get = refresh_before_the_first_list

    assert rig.tool("who_solved", problem="UVA-7").data["handles"] == ["ana"]


@pytest.mark.slow
def test_a_thousand_members_with_three_thousand_solves_fit_the_store(rig, vjudge):
    chance = random.Random(1)
    problems = [f"{judge}-{n}{letter}" for judge in ("CodeForces", "Gym") for n in range(2000) for letter in "ABCDE"]
    shuffled = chance.sample(problems, len(problems))
    vjudge.add_group("club", {f"member_{n}": shuffled[n * 7 :][:3000] for n in range(1000)})

    assert rig.refresh()[0].ok

    cold = rig.another()
    assert Counter(cold.counts().values()) == {3000: 1000}
    assert "member_0 " in cold.tools.briefing(ASKER, 45_000)
    assert not any(key.startswith("solves") for key in cold.store.read)
    assert cold.tool("who_solved", problem=shuffled[700]).data["total"] == 101
