"""Typed times, and the times that follow them."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dinah.core.errors import Refused
from dinah.core.prompt_folders import PromptFolders
from dinah.features.reminders.typed_time import TimeReader

WARSAW = ZoneInfo("Europe/Warsaw")
NOW = datetime(2027, 1, 13, 14, 0, tzinfo=WARSAW)  # a Wednesday
READER = TimeReader(PromptFolders().table("skills", "reminders.toml"))


def instants(typed, count=1, now=NOW, locale=None):
    at, pattern = READER.read(typed, now.date(), locale).resolved(now, WARSAW)
    found = [at]
    while pattern and len(found) < count:
        found.append(pattern.following(found[-1], found[-1], WARSAW))
    return [each.astimezone(WARSAW) for each in found]


ONCE = {
    "2027-01-13 14:20": "in 20 minutes; 20m; 20 min; em 20 minutos; daqui a vinte minutos; twenty minutes from now",
    "2027-01-13 14:30": "in half an hour; daqui a meia hora; 14:30; 2:30pm; às 14h30; today at 2.30 p.m.",
    "2027-01-13 15:30": "1h30m; 1h30; in an hour and a half; in 1.5 hours; em 1,5 horas; daqui a uma hora e meia",
    "2027-01-13 16:00": "2h; in 2 hours; daqui 2h; 4pm; at 16; às 16h; às 4 da tarde; 4 o'clock this afternoon",
    "2027-01-13 20:00": "tonight at 8; 8pm tonight; hoje às 8 da noite; this evening at 8; às 20 horas",
    "2027-01-14 00:00": "midnight; tonight at midnight; hoje à meia-noite; 12am",
    "2027-01-14 09:00": "tomorrow 9:00; amanhã às 9h; AMANHA 9H; 9am; Tomorrow at 9 AM; amanhã de manhã às 9; 09:00",
    "2027-01-14 12:00": "noon; tomorrow 12pm; amanhã ao meio-dia",
    "2027-01-15 17:00": "friday 5pm; 5pm on Friday; sexta-feira às 17h; depois de amanhã às 17:00; in 2 days at 5pm",
    "2027-01-16 14:00": "in 3 days; 3d; daqui a três dias",
    "2027-01-18 08:00": "next monday 8am; segunda que vem às 8h; Mon, 18 Jan 08:00; on the 18th at 8am; dia 18 às 8h",
    "2027-01-20 09:00": "wednesday 9am; in a week at 9am; 20/01 9:00; 1/20/27 9am; 20.01.2027 09:00",
    "2027-03-01 14:00": "2027-03-01 14:00; 2027-03-01T14:00:00; March 1st, 2027 at 2pm; 1º de março às 14h; 1 Mar 2pm",
    "2027-04-13 14:00": "in 3 months",
    "2028-02-29 09:00": "29 February 9am",
}


@pytest.mark.parametrize("meant", ONCE)
def test_a_time_is_read_as_it_was_meant(meant):
    ways = ONCE[meant].split("; ")
    assert {typed: [f"{at:%F %R}" for at in instants(typed, 2)] for typed in ways} == {typed: [meant] for typed in ways}


REPEATING = {
    "01-14 01-15 01-16": "every day 9:00; daily at 9am; todo dia às 9h; todos os dias 9h; every morning at 9",
    "01-14 01-15 01-18": "weekdays 9am; every weekday at 9:00; dias úteis às 9h; de segunda a sexta às 9h",
    "01-18 01-25 02-01": "every monday 9am; mondays at 9:00; weekly on monday 9am; toda segunda-feira às 9h",
    "01-14 01-18 01-21": "every monday and thursday 9am; segundas e quintas às 9h",
    "01-16 01-17 01-23": "weekends 9am",
    "02-05 03-05 04-05": "monthly on the 5th 9:00; every 5th at 9am; todo dia 5 às 9h; todo mês no dia 5 às 9h",
    "01-31 02-28 03-31": "every month on the 31st at 9am; last day of every month 9am; monthly 2027-01-31 9:00",
    "03-01 03-01 03-01": "yearly 1 March 9:00; every March 1st 9am; todo ano 1 de março às 9h; yearly 1990-03-01 9am",
    "01-14 01-16 01-18": "every 2 days 9:00; every other day at 9am; a cada 2 dias 9h; dia sim, dia não às 9h",
    "01-18 02-01 02-15": "every 2 weeks on monday 9am; every other monday 9am; de 2 em 2 semanas, segunda às 9h",
    "01-14 01-25 01-28": "every 2 weeks on monday and thursday 9am",
    "01-31 04-30 07-31": "every 3 months on the 31st 9am; a cada 3 meses no dia 31 às 9h",
}


@pytest.mark.parametrize("days", REPEATING)
def test_a_repeating_time_is_read_as_it_was_meant(days):
    ways, meant = REPEATING[days].split("; "), [f"{day} 09:00" for day in days.split()]
    assert {typed: [f"{at:%m-%d %R}" for at in instants(typed, 3)] for typed in ways} == dict.fromkeys(ways, meant)


AT_INTERVALS = {
    "16:00 18:00 20:00": "every 2 hours; every 2h; every other hour; a cada duas horas; de 2 em 2 horas",
    "15:00 16:00 17:00": "hourly; every hour; every 60 minutes; de hora em hora",
    "15:30 17:00 18:30": "every 90 min; every 1h30; every hour and a half; every 1 hour 30 minutes",
    "14:30 15:00 15:30": "every half hour; a cada meia hora",
    "09:00 17:00 01:00": "every 8 hours from 9am; tomorrow 9:00 every 8h; de 8 em 8 horas a partir das 9h",
    "14:10 16:10 18:10": "in 10 minutes every 2 hours",
}


@pytest.mark.parametrize("times", AT_INTERVALS)
def test_an_interval_is_read_as_it_was_meant(times):
    ways = AT_INTERVALS[times].split("; ")
    assert {typed: " ".join(f"{at:%R}" for at in instants(typed, 3)) for typed in ways} == dict.fromkeys(ways, times)


@pytest.mark.parametrize(
    "typed",
    [
        "every 2 hours from 9:00 to 17:00 drink",
        "every 2 hours on weekdays drink",
        "every day 9:00 until friday pills",
        "todo dia às 9h até 20/03 remédio",
    ],
)
def test_an_end_or_a_pause_that_it_cannot_keep_is_not_taken_for_the_text(typed):
    with pytest.raises(Refused, match="no_end"):
        READER.split(typed, NOW.date(), None)


REFUSED = {
    "too_often": "every minute; every 29 minutes; every 0 hours; every 0 days 9am; every 90 seconds",
    "am_or_pm": "at 5; tomorrow at 9; 5:30; 7",
    "day_or_month": "3/4 9am",
    "which_week": "next friday 5pm",
    "which_night": "friday midnight",
    "hours_or_clock": "9h30",
    "no_time": "tomorrow; friday evening; every day; 2027-03-01",
    "no_day": "weekly 9am; monthly 9am",
    "no_such_time": "25:00; 9:75; 14am",
    "no_such_date": "2027-02-29 9am; 31 April 9am; 2027-13-01 9am; 0000-01-01 9am",
    "past": "today 9am; 2026-12-01 9:00; 0001-01-01 00:00; in 0 minutes",
    "too_far": "in 6 years; 9999-12-31 23:59; in 999999999 weeks; every 6 years 1 March 9am; every 99999 hours",
    "wrong_weekday": "friday 2027-03-01 9am; friday 1 March 9am",
    "two_times": "monday and friday 9am",
    "unreadable": "soon; every other may 9am; 9am or 5pm; 9am PST; 5 minutes ago; -5m; yesterday 9am; ",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_is_doubtful_or_impossible_is_refused(cause):
    for typed in REFUSED[cause].split("; "):
        with pytest.raises(Refused) as refused:
            instants(typed)
        assert (typed, refused.value.message_key) == (typed, f"reminders.{cause}")


def test_the_apps_language_settles_some_doubts_and_raises_one():
    assert f"{instants('3/4 5:30', locale='pt-BR')[0]:%F %R}" == "2027-04-03 05:30"
    assert f"{instants('9h', locale='en-US')[0]:%R}" == "23:00"
    with pytest.raises(Refused):
        instants("9h", locale="pt-BR")


def test_it_keeps_to_the_wall_clock_when_an_hour_is_skipped_or_doubled():
    spring = instants("daily 02:30", 3, datetime(2027, 3, 27, tzinfo=WARSAW))
    autumn = instants("daily 02:30", 3, datetime(2027, 10, 30, tzinfo=WARSAW))
    assert [f"{at:%d %R%z}" for at in spring] == ["27 02:30+0100", "28 03:30+0200", "29 02:30+0200"]
    assert [f"{at:%d %R%z}" for at in autumn] == ["30 02:30+0200", "31 02:30+0200", "01 02:30+0100"]


def test_hours_are_time_that_passes_and_days_are_the_calendars():
    eve = datetime(2027, 3, 27, 12, tzinfo=WARSAW)
    assert [instants(typed, now=eve)[0].hour for typed in ("in 24 hours", "in 1 day")] == [13, 12]
    assert [at.hour for at in instants("every 12 hours", 2, eve)] == [0, 13]


def test_the_29th_of_february_comes_every_year():
    assert [f"{at:%F}" for at in instants("every 29 feb 9am", 3)] == ["2027-02-28", "2028-02-29", "2029-02-28"]


@pytest.mark.parametrize(
    ("time", "joint", "text"),
    [
        ("in 20 minutes", " to ", "stretch"),
        ("in 20 minutes", " ", "5 push-ups"),
        ("tomorrow 9:00", ": ", "the dentist"),
        ("friday 5pm", " ", "at the station"),
        ("amanhã às 9h", " de ", "ligar para a mãe"),
        ("9am every day", " ", "pills"),
        ("every 2 hours", " to ", "drink water"),
        ("every day 9:00", " to ", "a walk"),
    ],
)
def test_the_text_may_follow_the_time(time, joint, text):
    assert READER.split(time + joint + text, NOW.date(), None) == (READER.read(time, NOW.date(), None), text)


_PIECES = (
    "in every other at day 0 5 31 99 2027 1.5 h m am pm feb mon next 9:00 3/4 5th today night noon half and year ٣ ²"
)


@settings(max_examples=100)
@given(st.lists(st.sampled_from(_PIECES.split()), max_size=6))
def test_any_words_give_a_refusal_or_times_that_lie_ahead_in_order(words):
    try:
        found = instants(" ".join(words), 2)
    except Refused:
        return
    assert [NOW, *found] == sorted({NOW, *found})
