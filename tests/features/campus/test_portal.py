"""/campus against the fake portal."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from dinah.core.settings import Settings
from dinah.features.campus.web import on_site
from dinah.runtime.local import LocalEngine
from tests.fakes.discord import OWNER, STRANGER
from tests.fakes.server import HANG_UP, Response
from tests.fakes.sigaa import FAULT, PASSWORD, PORTAL, USERNAME, FakeSigaa, page, redirect, sample
from tests.support.bot import incoming
from tests.support.processes import free_port

LOG_IN = "/sigaa/logar.do"
MANAGE_SERVER, NO_PERMISSIONS = 32, 1 << 50


def says(bot, subcommand, **options):
    return "\n".join(bot.run(f"campus {subcommand}", **options).texts)


def test_a_command_walks_through_notices_and_enrolments_with_no_model(alisa, sigaa, models):
    (message,) = alisa.run("campus timetable", when="amanhã").messages
    assert message.text.splitlines() == [
        "**Tuesday 11/08/2026**",
        "- night slots 1, 2: `PROGRAMAÇÃO FICTÍCIA II` (`Bloco B – Laboratório 2`)",
        "No time is listed for `ESTÁGIO DE EXEMPLO`.",
    ]
    assert message.ephemeral
    assert (sigaa.passwords_tried, models.requests) == ([PASSWORD], [])


def test_the_timetable_keeps_to_date_ranges_and_shows_set_times(make_alisa):
    alisa = make_alisa(DINAH_SIGAA_SLOTS="M1=07:30-08:00, M2=08:00-08:50")
    assert "- 07:30–08:50: `ÁLGEBRA" in says(alisa, "timetable")
    assert "GRAFOS" in says(alisa, "timetable", when="02/10")
    assert "no classes for Friday 09/10/2026" in says(alisa, "timetable", when="09/10")
    assert "07:30–08:50: `TÓPICOS" in says(alisa, "timetable", when="2026-10-17")
    assert says(alisa, "timetable", when="next").startswith("**Tuesday")  # today's ended ten minutes ago


def test_assignments_come_by_deadline(alisa):
    assert says(alisa, "assignments", when="this week").splitlines()[1:] == [
        "- Wednesday 12/08/2026 19:00: `Tarefa: Tarefa 2: matrizes – revisão` (`ÁLGEBRA DE EXEMPLO`), done",
        "- Friday 14/08/2026 23:59: `Tarefa: Lista 1: recursão` (`PROGRAMAÇÃO FICTÍCIA II`)",
    ]
    assert "1ª Avaliação" in says(alisa, "assignments")
    assert "lists nothing due" in says(alisa, "assignments", when="today")


def test_nothing_is_said_of_days_that_the_portal_does_not_cover(alisa):
    limit = "The portal covers only Monday 03/08/2026 to Tuesday 25/08/2026. I can't tell what is due on other days."
    assert says(alisa, "assignments", when="10/09") == says(alisa, "assignments", when="02/08") == limit
    assert says(alisa, "assignments", when="20/08 to 10/09").splitlines() == [
        "The portal lists nothing due Thursday 20/08/2026 to Tuesday 25/08/2026.",
        limit,
    ]
    assert says(alisa, "assignments").endswith(limit)
    assert limit not in says(alisa, "assignments", when="25/08")
    assert "1ª Avaliação" in says(alisa, "assignments", when="25/09")  # a portal that does list further


def test_a_past_row_is_not_called_pending(alisa, sigaa):
    sigaa.show(sample("portal").replace(b"14/08/2026 23:59", b"07/08/2026 22:5"))
    for when in ("", "07/08"):
        coming, _, past = says(alisa, "assignments", when=when).partition("whether these were handed in")
        assert "Lista 1" not in coming
        assert "07/08/2026 22:05: `Tarefa: Lista 1" in past


def test_starred_hours_hold_for_this_week_only(alisa, sigaa):
    sigaa.show(sample("portal").replace(b"24M12", b"24M12 *"))
    this_week, next_week = (says(alisa, "timetable", when=when) for when in ("this week", "next week"))
    assert (this_week.count(": `ÁLGEBRA"), next_week.count(": `ÁLGEBRA")) == (2, 0)
    assert ["hours of `ÁLGEBRA DE EXEMPLO` vary" in each for each in (this_week, next_week)] == [False, True]
    assert "PROGRAMAÇÃO" in next_week
    assert says(alisa, "courses").count("this week only") == 1


def test_tomorrow_is_by_the_campuss_clock(alisa, clock):
    clock.skip(14 * 3600)  # Tuesday in UTC, and 23:00 on Monday there
    assert "Tuesday 11/08" in says(alisa, "timetable", when="tomorrow")


@pytest.mark.parametrize("when", ["someday", "31/02", "01/08 to 30/09", "next 400 days", "01/01/0000", "last week"])
def test_a_bad_date_is_refused_before_any_login(alisa, sigaa, when):
    assert "don't understand that date" in says(alisa, "timetable", when=when)
    assert sigaa.requests == []


def test_the_cache_then_the_session_then_a_new_login(alisa, make_alisa, sigaa, clock):
    says(alisa, "courses")
    requests = len(sigaa.requests)
    assert "Lista 1" in says(make_alisa(), "assignments")  # in another process, too
    assert len(sigaa.requests) == requests

    clock.skip(301)
    sigaa.show(sample("portal").replace(b"Sala 101", b"Sala 999"))
    assert "Sala 999" in says(alisa, "courses")
    assert sigaa.passwords_tried == [PASSWORD]

    clock.skip(301)
    sigaa.expire_sessions()
    assert "Sala 999" in says(alisa, "courses")
    assert sigaa.passwords_tried == [PASSWORD] * 2


def test_what_is_cached_is_the_persons_sealed_and_short_lived(alisa, clock):
    says(alisa, "courses")
    records = alisa.engine.store.query(f"person#{OWNER}", prefix="campus")
    assert [record.key for record in records] == ["campus#sigaa#cookies", "campus#sigaa#reading"]
    assert "EXEMPLO" not in str(records)
    clock.skip(25 * 60 + 1)
    assert alisa.engine.store.query(f"person#{OWNER}", prefix="campus") == []


def test_a_new_login_does_not_see_the_old_ones_cache(alisa, sigaa, give_login):
    says(alisa, "courses")
    sigaa.students["bia"] = ("other", sample("portal").replace(b"Sala 101", b"Sala 777"))
    give_login(username="bia", password="other")
    assert "Sala 777" in says(alisa, "courses")


def test_a_wrong_password_is_tried_once_until_it_is_stored_anew(alisa, make_alisa, sigaa, give_login, clock):
    give_login(password="wrong")
    assert "refused the user name or password" in says(alisa, "courses")
    clock.skip(400 * 86400)
    for subcommand in ("courses", "assignments", "check"):
        assert "won't try again" in says(make_alisa(), subcommand)
    assert sigaa.passwords_tried == ["wrong"]
    give_login()
    assert "ÁLGEBRA" in says(alisa, "courses")


@pytest.mark.parametrize("title", ["Tratar senha inválida", "O sistema comportou-se de forma inesperada"])
def test_a_portal_that_quotes_an_error_is_still_the_portal(alisa, sigaa, title):
    sigaa.stops = []
    sigaa.show(sample("portal").replace(b"Lista 1", title.encode("cp1252")))
    assert title in says(alisa, "assignments")


def test_a_password_that_was_changed_is_tried_once(alisa, sigaa, clock):
    says(alisa, "courses")
    sigaa.students[USERNAME] = ("new", b"")
    clock.skip(3600)
    assert all("refused" in says(alisa, "courses") for _ in range(2))
    assert len(sigaa.passwords_tried) == 2


@pytest.mark.parametrize("answer", [HANG_UP, Response(500), page(FAULT)])
def test_an_unanswered_password_is_sent_again_only_if_it_has_worked(alisa, sigaa, give_login, clock, answer):
    sigaa.instead[LOG_IN] = answer
    assert "sending the password" in says(alisa, "courses")
    assert "no clear answer" in says(alisa, "courses")
    assert len(sigaa.passwords_tried) == 1

    give_login()
    for instead, expected in (({}, "ÁLGEBRA"), ({LOG_IN: answer}, "couldn't read the portal"), ({}, "ÁLGEBRA")):
        clock.skip(3600)
        sigaa.instead = instead
        assert expected in says(alisa, "courses")


def test_a_refusal_in_unknown_words_is_not_tried_again_either(alisa, sigaa, clock):
    says(alisa, "courses")
    clock.skip(3600)
    sigaa.instead[LOG_IN] = page(b"<p>Acesso negado")
    assert ["login again" in says(alisa, "courses"), "won't try again" in says(alisa, "courses")] == [True, True]
    assert len(sigaa.passwords_tried) == 2


def test_an_old_session_that_is_met_with_an_error_gives_way_to_a_new_one(alisa, sigaa, clock):
    says(alisa, "courses")
    clock.skip(301)
    sigaa.instead["/sigaa/verPortalDiscente.do"] = page(FAULT)
    assert "ÁLGEBRA" in says(alisa, "courses")


def test_an_outage_before_the_password_costs_no_try(make_alisa):
    assert "could not be reached" in says(make_alisa(DINAH_SIGAA_URL=f"http://127.0.0.1:{free_port()}"), "courses")
    assert "ÁLGEBRA" in says(make_alisa(), "courses")


@pytest.mark.slow
def test_the_password_and_the_session_stay_on_the_site(alisa, sigaa):
    with FakeSigaa() as other:
        sigaa.pages["login"] = sample("login").replace(b'action="', f'action="{other.origin}'.encode())
        assert "another site" in says(alisa, "courses")
        sigaa.pages["login"] = sample("login")
        sigaa.instead[PORTAL] = redirect(other.origin + PORTAL)
        assert "another site" in says(alisa, "courses")
    assert other.requests == []


@pytest.mark.parametrize(("named", "linked"), [("http", "https"), ("https", "http")])
def test_https_is_never_given_up_for_http(named, linked):
    assert on_site(f"{linked}://sigaa.example/logar.do", f"{named}://sigaa.example") == "https://sigaa.example/logar.do"


@pytest.mark.parametrize("stops", [[], ["home"], ["enrolments", "notice"]])
def test_other_ways_in(alisa, sigaa, stops):
    sigaa.stops = stops
    assert "ÁLGEBRA" in says(alisa, "courses")


def test_the_active_enrolment_is_chosen_wherever_it_is_listed(alisa, sigaa):
    ended = b'<tr><td></td><td><a href="escolhaVinculo.do?vinculo=3">Discente</a></td><td>3</td><td>N\xe3o</td></tr>'
    sigaa.pages["enrolments"] = sample("enrolments").replace(b"<tbody>", b"<tbody>" + ended)
    assert "ÁLGEBRA" in says(alisa, "courses")


@pytest.mark.parametrize(
    ("name", "content", "step"),
    [
        ("login", b"<p>Em manuten\xe7\xe3o", "opening the login page"),
        ("notice", b"<p>Responda o question\xe1rio", "passing the notice"),
        ("enrolments", sample("enrolments").replace(b"Sim", b"N\xe3o"), "choosing the enrolment"),
        ("portal", b"<h1>Novo portal</h1>", "reading the courses"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_page_that_is_not_understood_is_said_to_be_and_check_names_the_step(alisa, sigaa, name, content, step):
    sigaa.pages[name] = content
    sigaa.show(content)
    assert says(alisa, "timetable").startswith(f"I couldn't read the portal ({step})")
    assert f"✗ {step}" in says(alisa, "check")


def test_a_code_that_cannot_be_decoded_is_named_beside_the_rest(alisa, sigaa):
    sigaa.show(sample("portal").replace(b"24M12", b"SEG 7h30"))
    text = says(alisa, "timetable")
    assert "couldn't decode the timetable of `ÁLGEBRA DE EXEMPLO` (`SEG 7h30`)" in text
    assert "PROGRAMAÇÃO" in text


def test_two_processes_asking_at_once_make_one_login(tmp_path, sigaa, give_login):
    give_login()
    sigaa.instead[LOG_IN] = lambda: threading.Event().wait(0.3) or None
    settings = Settings.parse({"DINAH_HOME": str(tmp_path / "home")} | sigaa.settings)

    def ask(engine):
        with closing(engine):
            return engine.dispatcher.handlers["campus courses"](incoming(command="campus courses")).reply.messages[0]

    with ThreadPoolExecutor() as pool:
        assert all("ÁLGEBRA" in text for text in pool.map(ask, [LocalEngine(settings) for _ in range(3)]))
    assert sigaa.passwords_tried == [PASSWORD]


def test_someone_with_no_login_is_told_how_and_who_will_hold_it(alisa, sigaa):
    says(alisa, "courses")
    text = says(alisa, "courses", by=STRANGER)
    assert f"dinah campus login --user {STRANGER}" in text
    assert "operator will hold your password" in text


def test_a_login_file_that_others_can_read_is_not_used(alisa, sigaa, tmp_path, caplog):
    (tmp_path / f"home/campus/{OWNER}.sigaa.json").chmod(0o644)
    assert "could not be loaded" in says(alisa, "courses")
    assert "chmod 600" in str([vars(record) for record in caplog.records])
    assert sigaa.requests == []


def test_no_login_reaches_a_log_a_model_or_the_store(alisa, sigaa, models, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    sigaa.show(sample("portal").replace(b"Sala 101", b"123.456.789-09 p\xe3o&amp;queijo=7 +"))
    alisa.chat("what are my courses?", server=None)
    assert "ÁLGEBRA" in models.last_prompt
    stored = b"".join(path.read_bytes() for path in (tmp_path / "home").glob("*.db*")).decode("latin-1")
    for seen in (str([vars(record) for record in caplog.records]), str(models.chats), stored):
        assert not any(secret in seen for secret in (USERNAME, "456.789", "queijo"))


def test_the_menu_is_public_cached_and_knows_holidays(alisa, sigaa, clock):
    (message,) = alisa.run("campus menu", when="01/09", by=STRANGER).messages
    assert (message.ephemeral, "Tuesday 01/09/2026**: `Rúcula, Rabanete" in message.text) == (False, True)
    assert "no meals (`FERIADO`)" in says(alisa, "menu", when="7 de setembro")
    assert "no menu for Monday 10/08/2026" in says(alisa, "menu")
    assert "No menu for: 14/09" in says(alisa, "menu", when="11/09 to 14/09")
    assert len(sigaa.requests) == 1
    clock.skip(1801)
    sigaa.pages["menu"] = b"<p>Novo site"
    assert "couldn't read the menu" in says(alisa, "menu")


def test_the_campus_belongs_to_the_server_and_its_admins(alisa, make_alisa):
    assert "Manage Server" in says(alisa, "set", campus="erechim", permissions=NO_PERMISSIONS)
    says(alisa, "set", campus="erechim", permissions=MANAGE_SERVER)
    assert "erechim" in says(alisa, "menu")
    assert "chapeco" in says(alisa, "menu", server=None)
    assert "no such page" in says(alisa, "menu", campus="realeza")
    assert "don't know that campus" in says(alisa, "menu", campus="../sigaa")
    assert "default campus, `chapeco`" in says(alisa, "set", permissions=MANAGE_SERVER)
    assert "No campus is chosen" in says(make_alisa(DINAH_CAMPUS=""), "menu")
