import json
from datetime import datetime

import pytest

from dinah.features.club.pages import MAX_MEMBERS, PageFailed, read_group, read_solves
from dinah.features.club.settings import group_named
from tests.fakes.vjudge import SAMPLE_GROUP, SAMPLES

EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))


def group_page(**data):
    return f'<textarea name="dataJson">{json.dumps(data)}</textarea>'


def test_the_samples_give_the_expected_answers(rig, vjudge, clock):
    clock.skip((datetime.fromisoformat(EXPECTED["now"]) - clock.now()).total_seconds())
    vjudge.add_samples()
    rig = rig.another(vjudge_group=SAMPLE_GROUP)

    assert [report.ok for report in rig.refresh()] == [True]

    names = {
        "solved": "acAll",
        "attempted": "attAll",
        "vjudge_rank": "rank",
        "last_week": "ac7d",
        "last_month": "ac30d",
    }
    for expected in EXPECTED["members"]:
        found = rig.tool("member", handle=expected["username"]).data
        assert {name: found[name] for name in names} == {name: expected[theirs] for name, theirs in names.items()}
    assert [list(each.values()) for each in rig.tool("most_solved", count=3).data["problems"]] == EXPECTED[
        "most_solved"
    ]
    listed = {
        str(each["id"]): "running" if each["running"] else "upcoming" for each in rig.tool("contests").data["contests"]
    }
    assert listed == {number: state for number, state in EXPECTED["contests"].items() if state != "ended"}
    assert [each["rank"] for each in rig.tool("top").data["members"]] == [1, 2, 2, 4, 5]
    assert rig.tool("who_solved", problem="洛谷-P1001").data["handles"] == ["ana_exemplo"]


def test_the_sample_group_page_gives_names_and_last_visits():
    members = read_group((SAMPLES / "group.html").read_text(encoding="utf-8")).members

    assert [(each.handle, each.nickname, each.last_seen and each.last_seen * 1000) for each in members] == [
        (each["username"], each["nickName"], each["lastSeenTime"]) for each in EXPECTED["members"]
    ]


def test_odd_rows_on_a_group_page_are_passed_over():
    briefs = [{"username": "ana", "lastSeenTime": 1e30}, {"username": ".."}, {"username": "a\nb"}, {"id": 3}, None]
    contests = [{"id": 7, "title": "As an object", "begin": 5000, "end": 9000}, [8, "Short"], "x"]

    page = read_group(group_page(memberBriefs=briefs, contests=contests))

    assert [(each.handle, each.nickname, each.last_seen) for each in page.members] == [("ana", "", None)]
    assert [(each.id, each.begins, each.ends) for each in page.contests] == [(7, 5, 9)]


def test_what_is_over_a_limit_is_refused_rather_than_cut():
    with pytest.raises(PageFailed, match="too_large"):
        read_group(group_page(memberBriefs=[{"username": f"m{n}"} for n in range(MAX_MEMBERS + 1)]))
    with pytest.raises(PageFailed, match="too_large"):
        read_solves(json.dumps({"acRecords": {"UVA": [str(n) for n in range(40_000)]}}))


@pytest.mark.parametrize(
    ("typed", "group"),
    [
        (" UFFS_progclub ", "uffs_progclub"),
        ("https://vjudge.net/group/uffs_progclub/?r=abc#members", "uffs_progclub"),
        ("<vjudge.net/group/a-b>", "a-b"),
        ("https://vjudge.net/user/ana", None),
        ("../user/ana", None),
        ("two words", None),
        ("x" * 65, None),
    ],
)
def test_a_group_is_named_by_its_short_name_or_address(typed, group):
    assert group_named(typed) == group
