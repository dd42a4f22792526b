"""Reading meals from pages of unknown build."""

from datetime import date

import pytest

from dinah.core.clock import Deadline
from dinah.core.incoming import Asker
from dinah.features.campus import meals
from dinah.features.campus.context import CampusContext
from dinah.features.campus.failures import SiteError
from dinah.features.campus.sources import CampusSources
from tests.fakes.models import failure

STRANGE = (
    "<ul><li>05/08/2026 Almoço: catraca girada<li>06/08/2026 Almoço: não debitado<li>11/08/2026 Jantar: disponível</ul>"
)


def table(*rows):
    return "<table>" + "".join("<tr><td>" + row.replace("|", "<td>") for row in rows) + "</table>"


@pytest.fixture
def read(alisa, clock):
    return lambda html: CampusSources(alisa.engine.context).read_bookings(
        [html], Asker(user="ana", server=None), date(2026, 8, 10), Deadline.after(9, clock)
    )


def listed(bookings):
    return [f"{meal.day.day} {meal.meal} {meal.status}" for meal in bookings.meals]


@pytest.mark.parametrize(
    "html",
    [
        table("|Ter 11/08|Qua 12/08", "Almoço|Reservado|<button>Reservar</button>"),
        table("11/08/2026|Almoço|10/12 vagas|Agendado", "12/08/2026|Almoço|3/12 vagas|Aberto"),
        table("Refeição|Situação", "11/08/2026", "Almoço|Reservado", "12/08/2026", "Almoço|Aberto"),
        "<h2>Almoço</h2>" + table("Data|Reservado|", "11/08/2026|Sim|", "12/08/2026|-|<a href=#>Agendar</a>"),
        table("11/08/2026|Almoço|<img src=a alt=Reservado>", "12/08/2026|Almoço|<img src=b title=Disponível>"),
        table("Menu|" + table("11/08/2026|Almoço|Reservado", "12/08/2026|Almoço|Aberto")),
        "11/08/2026 - Almoço - Reservado<br>12/08/2026 - Almoço - Disponível<br>Atualizado em 10/08/2026",
        "<p>Seu almoço de <b>11/08</b> está reservado.<p>O almoço de <b>12/08</b> está aberto até 11/08.",
        "<dl><dt>Aug 11, 2026<dd>Lunch<dd>Booked<dt>Aug 12, 2026<dd>Lunch<dd>Available</dl>",
    ],
    ids=["a column a day", "seats", "bands", "yes", "icons", "layout table", "lines", "sentences", "definitions"],
)
def test_rules_read_many_builds(read, models, html):
    bookings = read(html)
    assert (listed(bookings), bookings.unread, models.requests) == (["11 lunch booked", "12 lunch open"], 0, [])


def test_a_day_may_hold_two_meals(read):
    html = "<div><h3>11/08</h3><p>Almoço: reservado<p>Jantar <button>Reservar</button></div>"
    assert listed(read(html)) == ["11 lunch booked", "11 dinner open"]


@pytest.mark.parametrize(
    "html",
    [
        "<h1>Bem-vinda</h1>",
        "<p>11/08/2026 Almoço: não reservado",
        "<p>11/08/2026 Reservado almoço, esgotado jantar",
        "<p>11/08/2026 Almoço <button disabled>Reservar</button>",
        table("Data|Almoço|Cancelada", "11/08/2026|Almoço|Não"),
        "<p>Inscrições abertas: 11/08/2026",
    ],
)
def test_what_is_in_doubt_is_not_read_as_a_status_or_as_no_meals(read, html):
    with pytest.raises(SiteError, match="meals: not_understood"):
        read(html)


def test_a_page_may_say_that_it_has_none(read):
    assert read("<p>Nenhuma reserva encontrada.<p>Versão de 01/02/2026").meals == []


def test_the_small_model_is_asked_only_what_rules_left_and_is_shown_as_guessing(alisa, read, models):
    models.say("1; 05/08/2026; lunch; catraca girada; used")
    bookings = read(f"<p>Olá, Ana Exemplo</p>{STRANGE}")
    assert models.last_turn == "1. 05/08/2026 Almoço: catraca girada\n2. 06/08/2026 Almoço: não debitado"
    (text,) = meals.bookings(
        CampusContext(alisa.engine.context, Asker(user="ana", server=None)), bookings
    ).reply.messages
    assert text.splitlines()[-2:] == [
        "- Wednesday 05/08/2026, lunch: `catraca girada` (probably eaten)",
        "Entries on the page that I couldn't read: 1.",
    ]


@pytest.mark.parametrize(
    "answer",
    [
        "1; 04/08/2026; lunch; catraca girada; used",
        "1; 06/08/2026; lunch; catraca girada; used",
        "1; 05/08/2026; lunch; Utilizada; used",
        "1; 05/08/2026; lunch; Almoço; used",
        "1; 05/08/2026; lunch; catraca girada; delicious",
        "2; 06/08/2026; lunch; debitado; used",
        "9; 05/08/2026; lunch; catraca girada; used",
        "1; 05/08/2026; lunch; catraca; used\n1; 05/08/2026; lunch; girada; missed",
        failure(402),
    ],
)
def test_what_the_entry_does_not_bear_out_is_dropped(read, models, answer):
    models.say(answer)
    bookings = read(STRANGE)
    assert (listed(bookings), bookings.unread) == (["11 dinner open"], 2)
