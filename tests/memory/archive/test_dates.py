from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from dinah.core.prompt_folders import PromptFolders
from dinah.memory.archive.dates import Dates
from tests.memory.archive.rig import NOW, chatter, line

DATES = Dates(PromptFolders())
MEANT = {  # on Thursday 12 March 2026: the first day, and how many
    ("2026-03-11", 1): ["yesterday", "ontem", "wczoraj", "ieri", "دیروز", "昨日は何を言った"],
    ("2026-03-10", 1): [
        *("last Tuesday?", "the day before yesterday", "two days ago", "na terça-feira passada", "anteontem"),
        *("w zeszły wtorek", "przedwczoraj", "martedì scorso", "l'altro ieri", "سه‌شنبه", "۲ روز پیش", "火曜日に"),
    ],
    ("2026-03-05", 1): ["last Thursday", "a week ago", "tydzień temu"],
    ("2026-02-19", 1): ["3 weeks ago", "há três semanas", "trzy tygodnie temu", "tre settimane fa", "3週間前"],
    ("2026-03-02", 7): ["last week", "semana passada", "w zeszłym tygodniu", "la settimana scorsa", "先週"],
    ("2026-03-07", 2): ["last weekend", "no fim de semana passado"],
    ("2026-03-01", 31): ["in March", "em março", "w marcu", "a marzo", "this month"],
    ("2025-12-01", 31): ["in December", "December 2025", "2025年12月"],
    ("2025-01-01", 365): ["last year", "in 2025", "l'anno scorso", "去年"],
    ("2023-05-08", 1): [
        *("on 8 May 2023", "May 8th, 2023", "the 8th of May, 2023", "2023-05-08", "08.05.2023", "8 de maio de 2023"),
        *("8 maja 2023", "l'8 maggio 2023", "2023年5月8日"),
    ],
}


@pytest.mark.parametrize(("meant", "phrases"), MEANT.items())
def test_a_phrase_names_its_days(meant, phrases):
    def read(phrase):
        spans, _ = DATES.read(phrase, NOW)
        days = [(datetime.fromtimestamp(each.start, UTC), (each.stop - each.start) / 86_400) for each in spans]
        return [(first.date().isoformat(), count) for first, count in days[:1]]

    assert {phrase: read(phrase) for phrase in phrases} == {phrase: [meant] for phrase in phrases}


@pytest.mark.parametrize(
    "text", ["you may march on", "at last", "31 June 2023", "999 years ago", "9999-12-31", "0000-00-00", "in 2099"]
)
def test_what_is_no_past_date_names_no_past_day(text):
    assert [span for span in DATES.read(text, NOW)[0] if span.stop - span.start <= 86_400] == []


def test_a_day_is_the_askers_own(rig):
    late = line("The soup was awful", datetime(2026, 3, 11, 1, tzinfo=UTC))  # Tuesday evening in São Paulo
    rig.add(*chatter(70), late, line("I fixed the bike", late.at + timedelta(hours=12)))

    assert rig.find("what did I say last Tuesday?", now=NOW.astimezone(ZoneInfo("America/Sao_Paulo"))) == [late.text]
    assert rig.find("what did I say last Tuesday?") == []


@pytest.mark.usefixtures("short_reach")
def test_a_day_is_found_among_lines_out_of_view(rig):
    rig.add(*chatter(70), line("The soup was awful", datetime(2023, 5, 8, 9, tzinfo=UTC)), *chatter(400))

    assert rig.find("co mówiłam 8 maja 2023?") == ["The soup was awful"]


@pytest.mark.parametrize("text", ["my knee hurts today", "is my knee better today?", "I hit my knee yesterday"])
def test_a_day_named_in_passing_does_not_crowd_out_the_subject(rig, text):
    rig.add("My knee was operated on", *chatter(20, NOW - timedelta(days=1)), *chatter(20, NOW))

    assert rig.find(text)[0] == "My knee was operated on"


def test_a_date_chooses_between_lines_with_the_same_words(rig):
    rig.add(*(line(f"I cooked dish {back}", NOW - timedelta(days=back)) for back in range(40, 0, -1)))

    assert rig.find("what did I cook 9 days ago?")[0] == "I cooked dish 9"
