from tests.fakes.discord import CHANNEL, OWNER


def test_a_question_for_the_portal_does_not_hold_up_its_channel(alisa, discord):
    alisa.hear("what is due this week?")
    alisa.hear("hello")
    assert alisa.queue.claim({f"campus-{OWNER}"}).lane == f"channel-{CHANNEL}"


def test_a_persona_without_the_portal_keeps_to_the_channels_lane(bot):
    bot.hear("what is due this week?")
    assert bot.step().lane == f"channel-{CHANNEL}"
