"""What she posts by herself, inside the bot."""

from datetime import UTC, datetime

import pytest

from dinah.core.clock import Deadline
from dinah.core.errors import StoreError
from dinah.core.jobs import Job, JobKind
from dinah.features.club import posts as posting
from dinah.features.club.refresh import refresh_all
from tests.fakes.codeforces import BLOCKED, DAY
from tests.fakes.discord import SERVER, error

HOUR, ROLE, HERE = 3600, "777", "4242"
ADMIN = {"permissions": 32, "channel": HERE}


@pytest.fixture
def clock(clock):
    """It is set before the fake judges date their submissions by it."""
    clock.set(datetime(2027, 3, 3, 12, tzinfo=UTC))  # a Wednesday
    return clock


@pytest.fixture
def alisa(make_bot, codeforces, vjudge):
    return make_bot(DINAH_PERSONA="alisa", DINAH_VJUDGE_URL=vjudge.url, **codeforces.settings)


@pytest.fixture
def posts(discord):
    return lambda: [each for each in discord.seen_in(HERE) if "nonce" in each.body]


def refresh(bot):
    refresh_all(bot.engine.context, Deadline.after(100, bot.clock))


def run_for(bot, hours):
    """The refresh and the hourly job, each hour."""
    for _ in range(hours):
        next_at = bot.clock.now().timestamp() + HOUR
        refresh(bot)
        bot.hourly()
        bot.clock.skip(max(next_at - bot.clock.now().timestamp(), 0))


def skip_to(clock, moment):
    clock.skip((moment - clock.now()).total_seconds())


def start_timer(bot):
    """The hourly job, without waiting for what it sets."""
    bot.queue.put(Job.new(JobKind.HOURLY))
    bot.step()
    bot.step()


def test_a_round_is_posted_once_on_time_pinging_the_role_alone(alisa, codeforces, posts, clock, models):
    begins = codeforces.add_round("Round @everyone <@&1> (Div. 1)", 2 * HOUR)["startTimeSeconds"]
    codeforces.add_round("Round (Div. 2)", 2 * HOUR, lasts=9000)["startTimeSeconds"] = begins
    assert f"<#{HERE}> 30 minutes before" in alisa.run("club remind", role=ROLE, minutes=30, **ADMIN).texts[0]
    assert posts() == []

    clock.skip(HOUR)
    alisa.hourly()
    assert 0 <= clock.now().timestamp() - (begins - 1800) < 15
    alisa.run("club remind", role=ROLE, minutes=20, **ADMIN)
    run_for(alisa, 2)

    (post,) = posts()
    assert post.text.splitlines() == [
        f"<@&{ROLE}> **Starting <t:{begins}:R>** (<t:{begins}:f>)",
        "- `Round ＠everyone <＠&1> (Div. 1)`, 2:00 long <https://codeforces.com/contests/3000>",
        "- `Round (Div. 2)`, 2:30 long <https://codeforces.com/contests/3001>",
    ]
    assert post.body["allowed_mentions"] == {"parse": [], "roles": [ROLE]}
    assert models.requests == []


def test_a_round_put_off_at_the_last_moment_is_posted_once_before_its_new_start(alisa, codeforces, posts, clock):
    contest = codeforces.add_round("Round", 3 * HOUR)
    alisa.run("club remind", **ADMIN)
    clock.skip(1.5 * HOUR)
    start_timer(alisa)
    contest["startTimeSeconds"] += 3 * HOUR
    alisa.settle()
    assert posts() == []

    run_for(alisa, 5)

    (post,) = posts()
    assert post.text.startswith(f"**Starting <t:{contest['startTimeSeconds']}:R>")
    assert post.body["allowed_mentions"] == {"parse": []}


def test_a_round_put_off_after_its_post_is_posted_once_more_before_its_new_start(alisa, codeforces, posts, clock):
    contest = codeforces.add_round("Round", HOUR / 2)
    alisa.run("club remind", role=ROLE, **ADMIN)
    contest["startTimeSeconds"] += 2 * DAY
    clock.skip(2 * DAY - 2 * HOUR)
    run_for(alisa, 3)

    _, again = posts()
    assert again.text.startswith(f"<@&{ROLE}> **Starting <t:{contest['startTimeSeconds']:.0f}:R>")
    assert again.text.endswith("(its start was moved)")


def test_a_round_is_posted_after_each_move_even_one_back_to_its_first_start(alisa, codeforces, posts):
    contest = codeforces.add_round("Round", 20 * HOUR)
    starts = [contest["startTimeSeconds"] + hours * HOUR for hours in (0, -5, 0)]
    alisa.run("club remind", minutes=24 * 60, **ADMIN)
    for contest["startTimeSeconds"] in starts:
        run_for(alisa, 2)

    assert [each.text.split(":")[1] for each in posts()] == list(map(str, starts))


@pytest.mark.parametrize(("change", "posted"), [("cancelled", 0), ("off", 0), ("begun", 0), ("down", 1)])
def test_what_happens_while_a_post_waits(alisa, codeforces, posts, clock, change, posted):
    codeforces.add_round("Round", 3 * HOUR)
    alisa.run("club remind", **ADMIN)
    clock.skip(1.5 * HOUR)
    start_timer(alisa)
    {
        "cancelled": codeforces.rounds.clear,
        "off": lambda: alisa.run("club remind", off=True, **ADMIN),
        "begun": lambda: clock.skip(2 * HOUR),
        "down": lambda: codeforces.script("", BLOCKED),
    }[change]()
    alisa.settle()

    assert len(posts()) == posted


def test_the_groups_own_contest_is_posted_at_the_time_that_it_was_moved_to(alisa, vjudge, posts, clock):
    vjudge.add_group("club", {"ana": 1})
    vjudge.add_contest("club", "Treino", 3 * HOUR)
    alisa.run("club set", group="club", **ADMIN)
    refresh(alisa)
    alisa.run("club remind", role=ROLE, **ADMIN)
    clock.skip(1.5 * HOUR)
    start_timer(alisa)
    row = vjudge.groups["club"]["contests"][0]
    row[3], row[4] = row[3] + 2 * HOUR * 1000, row[4] + 2 * HOUR * 1000
    alisa.settle()
    run_for(alisa, 4)

    (post,) = posts()
    assert f"<t:{row[3] // 1000}:R>" in post.text
    assert f"`Treino`, 3:00 long <{vjudge.url}/contest/900001>" in post.text


def test_the_start_that_an_older_refresh_saw_is_no_move(alisa, vjudge, posts, clock):
    vjudge.add_group("club", {"ana": 1})
    vjudge.add_contest("club", "Treino", 3 * HOUR)
    alisa.run("club set", group="club", **ADMIN)
    refresh(alisa)
    vjudge.groups["club"]["contests"][0][3] -= 600_000
    clock.skip(60)
    alisa.run("club remind", minutes=300, **ADMIN)
    del vjudge.groups["club"]
    alisa.hourly()

    assert len(posts()) == 1


def test_a_post_goes_once_though_discord_and_the_store_fail(alisa, codeforces, discord, posts):
    codeforces.add_round("Round", HOUR / 2)
    discord.fail("POST", f"/channels/{HERE}/messages", error(502, 0))

    def fail_once(*_):
        monkeypatch.undo()
        raise StoreError("down")

    monkeypatch = pytest.MonkeyPatch()
    monkeypatch.setattr(posting, "change_plan", fail_once)
    alisa.run("club remind", role=ROLE, **ADMIN)

    assert posting.change_plan is not fail_once
    assert len(posts()) == 1


def test_a_terminal_on_the_same_store_leaves_the_posts_to_the_bot(alisa, make_chat, codeforces, posts, clock):
    codeforces.add_round("Round", 3 * HOUR)
    alisa.run("club remind", **ADMIN)
    clock.skip(1.5 * HOUR)
    start_timer(alisa)

    make_chat("alisa").engine.worker().handle(Job.new(JobKind.ROUNDS), 1, Deadline.after(60, clock))
    alisa.settle()

    assert len(posts()) == 1


def test_the_weeks_board_is_posted_each_week_in_the_servers_zone_with_who_moved(alisa, codeforces, posts, clock):
    alisa.run("timezone", options={"zone": "America/Sao_Paulo", "server": True}, **ADMIN)
    alisa.run("club add", handles="ana bia caio", **ADMIN)
    assert (
        "every Thursday at 18:00 (America/Sao_Paulo)"
        in alisa.run("club weekly", day="thursday", hour=18, **ADMIN).texts[0]
    )
    for problem in ("1A", "1B"):
        codeforces.submit("caio", problem)
    skip_to(clock, datetime(2027, 3, 4, 19, 10, tzinfo=UTC))
    run_for(alisa, 1)
    assert posts() == []

    run_for(alisa, 3)

    (post,) = posts()
    assert post.text.splitlines()[:3] == [
        "**The week** in our club: 2 solved, by 1 of you",
        "#1 `caio`: 2 solved",
        "Up the all-time board: `caio` ▲1 to #2.",
    ]
    assert post.body["allowed_mentions"] == {"parse": []}
    skip_to(clock, datetime(2027, 3, 11, 20, 30, tzinfo=UTC))
    run_for(alisa, 2)
    assert "nobody solved anything new" in posts()[1].text
    skip_to(clock, datetime(2027, 3, 28, tzinfo=UTC))  # after an outage, no old board is posted
    run_for(alisa, 1)
    assert len(posts()) == 2


@pytest.mark.parametrize(
    ("name", "options", "refusal"),
    [
        ("club remind", {"role": SERVER}, "don't ping everyone"),
        ("club remind", {"minutes": 0}, "from 5 to 10080"),
        ("club weekly", {"hour": 24}, "from 0 to 23"),
    ],
)
def test_a_post_that_cannot_be_made_is_refused(alisa, name, options, refusal):
    assert refusal in alisa.run(name, options=options, **ADMIN).texts[0]
    assert "I post" not in alisa.run("club show", **ADMIN).texts[0]
