"""The metrics of trouble are sent when it happens, and only then."""

import pytest

from dinah.domain.clock import Deadline
from dinah.domain.metrics import Metric
from dinah.skills.club.refresh import refresh_all
from tests.fakes.models import failure
from tests.fakes.vjudge import FakeVjudge

HOUR = 3600


def listen(bot):
    sent = []
    bot.services.measure = lambda metric, value: sent.append((metric, value))
    return lambda metric: [value for each, value in sent if each is metric]


@pytest.fixture
def club_bot(make_bot):
    with FakeVjudge() as vjudge:
        vjudge.add_group("club", {"ana": ["CodeForces-4A"]})
        yield make_bot(DINAH_PERSONA="alisa", DINAH_VJUDGE_URL=vjudge.url, DINAH_VJUDGE_GROUP="club")


def test_a_club_is_stale_from_its_third_missed_refresh_until_the_next_good_one(club_bot, clock):
    sent = listen(club_bot)
    club_bot.round()  # not tried yet
    refresh_all(club_bot.services.bench, Deadline.after(100, clock))
    clock.skip(2.5 * HOUR)
    club_bot.round()
    assert sent(Metric.STALE_CLUBS) == []

    clock.skip(HOUR)
    club_bot.round()
    assert sent(Metric.STALE_CLUBS) == [1]

    refresh_all(club_bot.services.bench, Deadline.after(100, clock))
    clock.skip(HOUR)
    club_bot.round()
    assert sent(Metric.STALE_CLUBS) == [1]


def test_a_failed_turn_is_an_error_and_a_refused_one_is_not(make_bot, models):
    bot = make_bot(DINAH_RATE_LIMIT="1")
    sent = listen(bot)
    models.default = failure(500)
    bot.chat()
    assert sent(Metric.ERRORS) == [1]
    assert "a lot of messages" in bot.chat().texts[0]
    assert sent(Metric.ERRORS) == [1]


def test_a_referral_is_counted_once_with_the_model_up_or_down(bot, models):
    sent = listen(bot)
    bot.chat()
    assert sent(Metric.REFERRALS) == []
    bot.chat("I want to kill myself")
    assert sent(Metric.REFERRALS) == [1]
    models.default = failure(500)
    bot.chat("I want to kill myself")
    assert sent(Metric.REFERRALS) == [1, 1]
