import pytest

from dinah.policy.access import Grant
from tests.fakes.discord import OWNER, SERVER, STRANGER, error

ROLE, ELSEWHERE = "700", "800"
REFUSAL = "Members only: ask $owner or {admin}. **Thanks** @everyone"


@pytest.fixture
def bot(make_bot):
    return make_bot(DINAH_REFUSAL=REFUSAL)


def may_chat(bot, by=STRANGER, **details):
    return bot.chat(by=by, **details).texts != [REFUSAL]


def test_a_stranger_gets_the_refusal_verbatim_and_costs_nothing(bot, models):
    assert bot.chat(by=STRANGER).texts == [REFUSAL]
    assert bot.chat(" ", by=STRANGER).texts == [REFUSAL]
    assert models.requests == []


@pytest.mark.needs("culture")
def test_a_command_that_needs_access_gives_the_same_refusal(bot):
    options = {"name": "Ahoy", "content": "Talk like a sailor."}
    assert bot.run("culture add", by=STRANGER, permissions=8, options=options).texts == [REFUSAL]


def test_a_long_list_of_grants_is_shown_whole(bot):
    people = [str(10**18 + number) for number in range(100)]
    for person in people:
        bot.engine.access.allow(Grant("user", person), by=OWNER)
    shown = "\n".join(bot.run("access list").texts)
    assert all(f"<@{person}>" in shown for person in people)


def test_a_refused_stranger_in_crisis_still_gets_the_referral(bot, models):
    refusal, referral = bot.chat("I want to kill myself", by=STRANGER).texts
    assert (refusal, models.requests) == (REFUSAL, [])
    assert "findahelpline.com" in referral


def test_a_person_is_allowed_everywhere_until_revoked(bot):
    bot.run("access allow", user=STRANGER)
    assert may_chat(bot, server=ELSEWHERE)
    assert may_chat(bot, server=None)
    assert f"<@{STRANGER}>" in bot.run("access list").texts[0]
    bot.run("access revoke", user=STRANGER)
    assert not may_chat(bot)


def test_a_role_is_allowed_in_its_server_and_in_dms_while_it_is_held(bot, discord):
    bot.run("access allow", role=ROLE)
    assert may_chat(bot, roles=[ROLE])
    assert not may_chat(bot, roles=["701"])

    discord.members[SERVER, STRANGER] = [ROLE]
    assert may_chat(bot, server=None)
    assert not may_chat(bot, server=ELSEWHERE)
    discord.members[SERVER, STRANGER] = []
    assert not may_chat(bot, server=None)


@pytest.mark.parametrize("grant", [{"options": {"server": "here"}}, {"options": {"server": SERVER}}, {"role": SERVER}])
def test_a_server_is_allowed_inside_it_and_in_dms_while_one_belongs(bot, discord, grant):
    bot.run("access allow", **grant)
    assert may_chat(bot)
    assert not may_chat(bot, server=ELSEWHERE)
    assert not may_chat(bot, server=None)
    discord.members[SERVER, STRANGER] = []
    assert may_chat(bot, server=None)


def test_a_member_is_not_refused_because_discord_hiccuped(bot, discord):
    bot.run("access allow", options={"server": "here"})
    discord.members[SERVER, STRANGER] = []
    discord.fail("GET", "/members/", *[error(500, 0)] * 5)
    assert may_chat(bot, server=None)


def test_even_a_servers_admin_cannot_grant_access(bot):
    assert "Only this bot's owners" in bot.run("access allow", by=STRANGER, permissions=8, user=STRANGER).texts[0]
    assert not may_chat(bot)


@pytest.mark.parametrize(("options", "fix"), [({}, "server:here"), ({"server": "my club"}, "server's id")])
def test_a_grant_that_names_nobody_says_how(bot, options, fix):
    assert fix in bot.run("access allow", options=options).texts[0]


def test_the_owners_setting_replaces_the_applications_owner(make_bot):
    bot = make_bot(DINAH_OWNERS=f"1, {STRANGER}", DINAH_REFUSAL=REFUSAL)
    assert may_chat(bot)
    assert not may_chat(bot, by=OWNER)


def test_a_teams_developers_are_owners_and_its_readers_are_not(bot, discord):
    members = [("5", "developer", 2), ("6", "read_only", 2), ("7", "admin", 1)]
    discord.application["team"] = {
        "owner_user_id": "4",
        "members": [{"user": {"id": user}, "role": role, "membership_state": state} for user, role, state in members],
    }
    assert [may_chat(bot, by=user) for user in "4567"] == [True, True, False, False]


def test_a_rejected_token_is_named_and_not_tried_again(make_bot, discord):
    bot = make_bot(DISCORD_TOKEN="wrong")
    assert all("DISCORD_TOKEN" in bot.chat().texts[0] for _ in range(2))
    assert len(discord.calls("GET", "@me")) == 1
