"""The metrics of a turn's trouble are sent when it happens, and only then."""

from dinah.core.metrics import Metric
from tests.fakes.models import failure


def test_a_failed_turn_is_an_error_and_a_refused_one_is_not(make_bot, models):
    bot = make_bot(DINAH_RATE_LIMIT="1")
    sent = bot.watch_metrics()
    models.default = failure(500)
    bot.chat()
    assert sent(Metric.ERRORS) == [1]
    assert "a lot of messages" in bot.chat().texts[0]
    assert sent(Metric.ERRORS) == [1]


def test_a_referral_is_counted_once_with_the_model_up_or_down(bot, models):
    sent = bot.watch_metrics()
    bot.chat()
    assert sent(Metric.REFERRALS) == []
    bot.chat("I want to kill myself")
    assert sent(Metric.REFERRALS) == [1]
    models.default = failure(500)
    bot.chat("I want to kill myself")
    assert sent(Metric.REFERRALS) == [1, 1]
