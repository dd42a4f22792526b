"""The portal, its timetable codes and the menu, as saved pages."""

import json
import os
import re
from datetime import date, time
from email.message import EmailMessage
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dinah.core.errors import SettingsError
from dinah.core.settings import Settings
from dinah.features.campus.failures import SiteError
from dinah.features.campus.markup import decode_page, parse
from dinah.features.campus.meals import menu_data
from dinah.features.campus.menu import read_menu
from dinah.features.campus.portal import read_portal, read_student
from dinah.features.campus.settings import CampusSettings
from dinah.features.campus.timetable import Meeting, decode
from tests.fakes.sigaa import SAMPLES, sample

EXPECTED = json.loads((SAMPLES / "portal_expected.json").read_bytes())
MENU = json.loads((SAMPLES / "menu_expected.json").read_bytes())
PORTAL_HTML, MENU_HTML = sample("portal").decode("cp1252"), sample("menu").decode()
COURSE_ROWS = re.compile(r'<tr class="\w*">.*?</tr>', re.DOTALL)
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat"]


def portal(html):
    return read_portal(parse(html)).model_dump()


def web_archive(html):
    message = EmailMessage()
    message.add_related(html, subtype="html", cte="quoted-printable")
    return message.as_bytes()


@pytest.mark.parametrize(
    "raw",
    [
        sample("portal"),
        PORTAL_HTML.replace("<head>", '<head><meta charset="windows-1252">').encode(),
        PORTAL_HTML.replace("\n", "\r\n").replace("/sigaa/img/", "./SIGAA_files/").encode("utf-8-sig"),
        PORTAL_HTML.encode("utf-16"),
        PORTAL_HTML.encode("ascii", "xmlcharrefreplace"),
        web_archive(PORTAL_HTML),
    ],
    ids=["network", "stale meta", "browser", "utf-16", "entities", "single file"],
)
def test_the_sample_portal_reads_the_same_however_it_was_saved(raw):
    page = parse(decode_page(raw))
    assert read_student(page).model_dump() | read_portal(page).model_dump() == EXPECTED


@pytest.mark.parametrize(
    ("declared", "encoding", "text"),
    [
        ("windows-1250", "cp1250", "ń"),
        ("windows-1252", "cp1252", "ñ"),
        ("ISO-8859-1", "cp1252", "Até já, você é “ótima”."),
    ],
)
def test_a_page_is_read_in_the_charset_that_it_declares(declared, encoding, text):
    html = f'<meta charset="{declared}"><p>{text}'
    assert decode_page(html.encode(encoding)) == html


@pytest.mark.parametrize(
    "html",
    [
        re.sub(r' (?:id|class)="[^"]*"', "", PORTAL_HTML),
        re.sub(r"<thead><tr><th>(?:Comp|</th>).*?</thead>", "", PORTAL_HTML),
        PORTAL_HTML.replace("<th>Local</th>", "<th>Código</th><th>Local</th>").replace(
            "</form></td>\n", "</form></td><td>GEX001</td>"
        ),
        re.sub(r"</?strong>(?<!2</strong>)", "", PORTAL_HTML),
    ],
    ids=["headings alone", "positions alone", "another column", "no bold"],
)
def test_a_portal_built_another_way_gives_the_same(html):
    assert portal(html) == {part: EXPECTED[part] for part in ("courses", "activities")}


@pytest.mark.parametrize(
    ("html", "part"),
    [
        (COURSE_ROWS.sub("", PORTAL_HTML), "courses"),
        (
            PORTAL_HTML.replace('<td class="info">A definir</td>', "</tr><tr>").replace(
                "ESTÁGIO DE EXEMPLO", "X</a></td><td><a>"
            ),
            "courses",
        ),
        (PORTAL_HTML.replace("25/09/2026", "31/09/2026"), "activities"),
        (PORTAL_HTML.replace("25/09/2026", "em breve"), "activities"),
        (PORTAL_HTML.partition('<form id="formAtividades"')[0], "activities"),
    ],
    ids=["no rows", "short row", "no such date", "no date", "cut off"],
)
def test_a_part_that_is_not_understood_is_never_empty_or_short(html, part):
    read = portal(html)
    assert [name for name in read if read[name] is None] == [part]


def test_a_part_is_empty_where_the_page_says_so():
    html = "<p>Nenhuma turma neste semestre</p><p>Não há atividades cadastradas</p>"
    assert portal(html) == {"courses": [], "activities": []}
    assert portal(re.sub(r"<tr><td>(?:<img|</td>).*?</tr>", "", PORTAL_HTML, flags=re.DOTALL))["activities"] == []


@pytest.mark.parametrize("name", ["login", "login_wrong_password", "notice", "enrolments", "menu"])
def test_other_pages_are_not_a_portal(name):
    assert portal(decode_page(sample(name))) == {"courses": None, "activities": None}


@pytest.mark.parametrize("html", [b"x" * 5_000_001, b"<div>" * 2000, b"<table>" + b"<tr><td>x" * 501], ids=range(3))
def test_a_page_past_the_limits_is_refused(html):
    with pytest.raises(SiteError, match="too_large"):
        portal(decode_page(html))


def test_timetable_codes_are_decoded_in_full():
    october = date(2026, 10, 2)
    assert decode("24M12  5t3, 6T12 6N1 (10/08/2026 - 02/10/2026), 7M1 (02/10/2026 - 02/10/2026) *") == [
        Meeting((0, 2), "M", (1, 2)),
        Meeting((3,), "T", (3,)),
        Meeting((4,), "T", (1, 2), date(2026, 8, 10), october),
        Meeting((4,), "N", (1,), date(2026, 8, 10), october),
        Meeting((5,), "M", (1,), october, october),
    ]
    assert decode("") == decode("A definir") == []
    # The codes of the University of Brasília are not ours to ship.
    path = os.environ.get("DINAH_TEST_TIMETABLE_CODES")
    for row in json.loads(Path(path).read_bytes()) if path else ():
        assert decode(row["text"]) == [
            Meeting(
                tuple(map(WEEKDAYS.index, each["days"])),
                each["shift"],
                tuple(each["slots"]),
                *(each[end] and date.fromisoformat(each[end]) for end in ("from", "to")),
            )
            for each in row["meetings"]
        ]


@pytest.mark.parametrize("text", ["24M12 9X1", "8M1", "SEG 19:10", "2M1 (31/02/2026)", "2M1 (02/10/2026 - 01/10/2026)"])
def test_a_code_that_is_partly_strange_is_not_partly_read(text):
    assert decode(text) is None


def test_clock_times_keep_a_gap_and_need_every_slot():
    slots = (
        Settings.parse({"DINAH_SIGAA_SLOTS": "m1=7h30-8h20; M2: 08:20–09:10 M4=10:20-11:10"})
        .section(CampusSettings)
        .sigaa_slots
    )
    assert decode("2M124")[0].hours(slots) == [(time(7, 30), time(9, 10)), (time(10, 20), time(11, 10))]
    assert decode("2M23")[0].hours(slots) is None


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DINAH_SIGAA_SLOTS", "M1=07:30"),
        ("DINAH_SIGAA_SLOTS", "M1=09:00-08:00"),
        ("DINAH_CAMPUS", "../x"),
        ("DINAH_BOOKING_URLS", "http://127.0.0.1/a reservas"),
        ("DINAH_BOOKING_URLS", " ".join(["http://127.0.0.1/a"] * 6)),
    ],
)
def test_a_wrong_setting_is_named(name, value):
    with pytest.raises(SettingsError, match=name):
        Settings.parse({name: value}).section(CampusSettings)


def test_settings_may_be_written_as_people_have_them():
    settings = Settings.parse(
        {
            "DINAH_SIGAA_URL": "https://sigaa.example/sigaa/verTelaLogin.do",
            "DINAH_CAMPUS": "Campus Chapecó",
            "DINAH_BOOKING_URLS": "https://ru.example/a/?x=1,2,https://ru.example/b/",
        }
    ).section(CampusSettings)
    assert (settings.sigaa_url, settings.campus) == ("https://sigaa.example", "chapeco")
    assert settings.booking_urls == ("https://ru.example/a/?x=1,2", "https://ru.example/b/")


@pytest.mark.parametrize(
    "html",
    [
        MENU_HTML,
        re.sub(r' (?:id|class)="[^"]*"', "", MENU_HTML),
        MENU_HTML.replace("07/09/26 a 11/09/26", "07-09-2026 a 11-09-2026").replace("31/08/26 a", "31/08 à"),
        MENU_HTML.replace("07/09/26 a", "0</strong><strong>8 a"),
        MENU_HTML.replace("FERIADO", "Independência do Brasil"),
        MENU_HTML.replace("<td><p>FERIADO</p></td>", "")
        .replace("<td><p>&nbsp;</p></td>", '<td rowspan="11">Feriado</td>', 1)
        .replace("<td><p>&nbsp;</p></td>", ""),
    ],
    ids=["sample", "no names", "other dates", "week from tuesday", "holiday by name", "merged holiday"],
)
def test_the_menu_is_read_by_date(html):
    assert menu_data(read_menu(parse(html)).days) == MENU


@pytest.mark.parametrize("words", ["Sanduíche fechado", "Não haverá jantar"])
def test_a_day_that_is_full_of_dishes_is_no_holiday_whatever_one_cell_says(words):
    day = read_menu(parse(MENU_HTML.replace("Rúcula", words))).days[date(2026, 9, 1)]
    assert (day.holiday, day.dishes[0]) == (False, words)


def test_a_week_whose_dates_cannot_be_right_is_not_guessed():
    menu = read_menu(parse(MENU_HTML.replace("07/09/26 a 11/09/26", "07/09/26 a 11/10/26")))
    assert (max(menu.days), menu.undated) == (date(2026, 9, 4), 1)
    with pytest.raises(SiteError, match="not_understood"):
        read_menu(parse(PORTAL_HTML))


@given(st.integers(0, len(PORTAL_HTML)), st.integers(0, 400))
def test_a_damaged_portal_never_reads_as_having_no_courses(start, length):
    assert portal(PORTAL_HTML[:start] + PORTAL_HTML[start + length :])["courses"] != []
