"""Tries each step against the live sites, and says which one failed."""

from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass, field

from dinah.core.clock import Deadline
from dinah.core.errors import Refused
from dinah.core.text import shown_name
from dinah.features.campus.context import Desk
from dinah.features.campus.days import Span
from dinah.features.campus.failures import Failed, Site, Step, Trouble
from dinah.features.campus.markup import parse, shown
from dinah.features.campus.menu import read_menu
from dinah.features.campus.portal import Portal, read_portal
from dinah.features.campus.sources import Sources
from dinah.features.campus.timetable import decode


@dataclass(frozen=True)
class Finding:
    step: Step
    trouble: Trouble | None = None
    detail: str = ""


@dataclass
class Report:
    site: Site
    findings: list[Finding] = field(default_factory=list)
    skipped: str = ""
    """Why nothing was tried."""
    pages: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not any(finding.trouble for finding in self.findings)

    def lines(self, desk: Desk) -> list[str]:
        lines = [desk.say(f"site.{self.site}"), *([f"– {self.skipped}"] if self.skipped else [])]
        for each in self.findings:
            details = filter(None, [each.trouble and desk.say(f"trouble.{each.trouble}"), each.detail])
            step = desk.say("check.failed" if each.trouble else "check.passed", step=desk.say(f"step.{each.step}"))
            lines.append(": ".join([step, *details]))
        return lines


def check(sources: Sources, desk: Desk, deadline: Callable[[], Deadline]) -> Iterator[Report]:
    for site in (Site.SIGAA, Site.MENU, Site.BOOKING):
        report = Report(site)
        try:
            (_check_menu if site is Site.MENU else _check_account)(sources, desk, report, deadline())
        except Refused as refused:
            report.skipped = desk.context.messages.refusal(refused, desk.asker.locale)
        except Failed as failed:
            report.findings.append(Finding(failed.step, failed.trouble))
        yield report


def portal_findings(portal: Portal) -> list[Finding]:
    def counted(step: Step, items: Sized | None) -> Finding:
        return Finding(step, Trouble.NOT_UNDERSTOOD) if items is None else Finding(step, detail=str(len(items)))

    findings = [counted(Step.COURSES, portal.courses)]
    if portal.courses:
        unread = [shown_name(shown(each.timetable)) for each in portal.courses if decode(each.timetable) is None]
        findings.append(Finding(Step.TIMETABLE, Trouble.NOT_UNDERSTOOD if unread else None, ", ".join(unread)))
    return [*findings, counted(Step.ACTIVITIES, portal.activities)]


def _check_account(sources: Sources, desk: Desk, report: Report, deadline: Deadline) -> None:
    visit = sources.account(desk.asker.user, report.site).fresh_visit(deadline)
    report.findings += map(Finding, (step for step in visit.passed if not visit.failure or step != visit.failure[1]))
    report.pages = visit.pages
    if visit.failure:
        raise Failed(*visit.failure)
    if report.site is Site.SIGAA:
        report.findings += portal_findings(read_portal(parse(visit.pages[0])))
        return
    read = sources.read_bookings(visit.pages, desk.asker, desk.today, deadline)
    counts = {"count": len(read.meals), "guessed": sum(meal.by_model for meal in read.meals), "unread": read.unread}
    trouble = Trouble.NOT_UNDERSTOOD if read.unread else None
    report.findings.append(Finding(Step.MEALS, trouble, desk.say("check.meals", **counts)))


def _check_menu(sources: Sources, desk: Desk, report: Report, deadline: Deadline) -> None:
    if (campus := desk.campus) is None:
        raise Refused("campus.no_campus")
    page = sources.menu_page(campus, deadline)
    report.findings.append(Finding(Step.PAGE, detail=shown_name(campus)))
    report.pages = [page.html]
    menu = read_menu(page.body)
    covered = desk.span(Span(min(menu.days), max(menu.days)))
    report.findings.append(Finding(Step.DISHES, detail=covered))
    if menu.undated:
        report.findings.append(Finding(Step.DISHES, Trouble.NOT_UNDERSTOOD, desk.say("check.undated")))
