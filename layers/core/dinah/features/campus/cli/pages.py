"""`dinah campus check` and `read`"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer

from dinah.cli.startup import start
from dinah.core.errors import SettingsError
from dinah.core.incoming import Asker
from dinah.features.campus import classes, meals
from dinah.features.campus.backends import open_logins
from dinah.features.campus.bookings import BookingReader
from dinah.features.campus.cli.logins import checked_user
from dinah.features.campus.context import CampusContext
from dinah.features.campus.failures import Site, SiteError, Step
from dinah.features.campus.logins import SITES
from dinah.features.campus.markup import MAX_PAGE_BYTES, decode_page, parse
from dinah.features.campus.menu import read_menu
from dinah.features.campus.portal import read_portal, read_student
from dinah.features.campus.sigaa import why_not_the_portal
from dinah.features.campus.site_check import SiteReport, check, portal_findings
from dinah.features.campus.sources import CampusSources
from dinah.features.campus.vocabulary import CampusVocabulary

_Read = tuple[list[str], dict[str, Any]]
"""For people and for programs."""


def check_sites(user: str | None, folder: Path | None) -> bool:
    """Whether something was tried, and nothing failed."""
    engine = start()
    logins = open_logins(engine.settings)
    users = [checked_user(user)] if user else sorted({each for each, _ in logins.listed()})
    if len(users) > 1:
        raise SettingsError(f"Several people have logins. Choose one with --user: {', '.join(users)}.")
    # Read here first, so that the operator is told what is wrong with a login's file or parameter.
    stored = [site for each in users for site in SITES if logins.find(each, site)]
    if user and not stored:
        raise SettingsError(f"{user} has no login. Store one with `dinah campus login --user {user}`.")
    campus_context, reports = CampusContext(engine.context, Asker(user=users[0] if users else "", server=None)), []
    for report in check(CampusSources(engine.context), campus_context, campus_context.deadline):
        if report.skipped:
            report.skipped = _say(campus_context, f"skipped.{report.site}")
        typer.echo(_plain(report.lines(campus_context)))
        if folder:
            _save(report, folder)
        reports.append(report)
    return any(report.findings for report in reports) and all(report.ok for report in reports)


def _save(report: SiteReport, folder: Path) -> None:
    for number, page in enumerate(report.pages, 1):
        path = folder / f"{report.site}-{number}.html"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
            path.write_text(page, encoding="utf-8-sig")  # the mark overrules the page's own <meta>
        except OSError as error:
            raise SettingsError(f"{path} cannot be written: {error.strerror}.") from None
        typer.echo(f"  {path}")


def read_saved(file: Path, page: str, *, as_json: bool) -> bool:
    """Whether all of it was understood."""
    campus_context = CampusContext(start().context, Asker(user="", server=None))
    site, read = _READERS[page]
    try:
        with file.open("rb") as opened:
            lines, data = read(campus_context, decode_page(opened.read(MAX_PAGE_BYTES + 1)))
    except OSError as error:
        lines, data = [], {"error": f"{file} cannot be read: {error.strerror}."}
    except SiteError as failed:
        cause = _say(campus_context, f"saved.{failed.reason}", limit=f"{MAX_PAGE_BYTES:,}")
        lines, data = [], {"error": _say(campus_context, f"unread.{site}", file=file, cause=cause)}
    if as_json or lines:
        typer.echo(json.dumps(data) if as_json else _plain(lines))
    if "error" in data:
        typer.echo(f"dinah: {data['error']}", err=True)
    return "error" not in data


def _portal(campus_context: CampusContext, html: str) -> _Read:
    body = parse(html)
    portal, student = read_portal(body), read_student(body)
    if portal.courses is None and portal.activities is None:
        raise SiteError(why_not_the_portal(body))
    about = [student.name, student.details.get("Curso"), student.unit, student.semester]
    lines = [", ".join(filter(None, about))] if any(about) else []
    if portal.courses is not None:
        lines += classes.courses(campus_context, portal).reply.messages
    if portal.activities:
        lines += [
            campus_context.say("assignments.title"),
            *(classes.activity_line(campus_context, each) for each in portal.activities),
        ]
    findings = portal_findings(portal)
    data = portal.model_dump(exclude={"activities": {"__all__": {"kind"}}})
    # A code that can't be decoded spoils nothing here, where the timetable is the page's own text.
    if unread := [each.step for each in findings if each.reason and each.step is not Step.TIMETABLE]:
        data["error"] = _say(campus_context, "partly_read", step=campus_context.say(f"step.{unread[0]}"))
    return [*lines, *SiteReport(Site.SIGAA, findings).lines(campus_context)], data


def _menu(campus_context: CampusContext, html: str) -> _Read:
    menu = read_menu(parse(html))
    error = {"error": campus_context.say("check.undated")} if menu.undated else {}
    return [meals.menu_line(campus_context, *each) for each in menu.days.items()], {
        "days": meals.menu_data(menu.days)
    } | error


def _bookings(campus_context: CampusContext, html: str) -> _Read:
    read = BookingReader(CampusVocabulary(campus_context.context.folders), campus_context.today).read([html])
    error = {"error": campus_context.say("bookings.unread", count=read.unread)} if read.unread else {}
    lines = [meals.meal_line(campus_context, meal) for meal in read.meals] or [campus_context.say("bookings.none_open")]
    return lines, read.model_dump(mode="json") | error


def _say(campus_context: CampusContext, key: str, /, **values: object) -> str:
    return campus_context.context.messages.text(f"operator.campus.{key}", **values)


def _plain(lines: list[str]) -> str:
    """Without Discord's marks."""
    return "\n".join(lines).replace("`", "").replace("**", "")


_READERS: dict[str, tuple[Site, Callable[[CampusContext, str], _Read]]] = {
    "portal": (Site.SIGAA, _portal),
    "menu": (Site.MENU, _menu),
    "bookings": (Site.BOOKING, _bookings),
}
