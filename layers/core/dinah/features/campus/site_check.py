"""Tries each step against the live sites, and says which one failed."""

from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass, field

from dinah.core.clock import Deadline
from dinah.core.errors import Refused
from dinah.core.text import shown_name
from dinah.features.campus.context import CampusContext
from dinah.features.campus.days import DayRange
from dinah.features.campus.failures import FailureReason, Site, SiteError, Step
from dinah.features.campus.markup import parse, shown
from dinah.features.campus.menu import read_menu
from dinah.features.campus.portal import StudentPortal, read_portal
from dinah.features.campus.sources import CampusSources
from dinah.features.campus.timetable import decode


@dataclass(frozen=True)
class StepResult:
    step: Step
    reason: FailureReason | None = None
    detail: str = ""


@dataclass
class SiteReport:
    site: Site
    findings: list[StepResult] = field(default_factory=list)
    skipped: str = ""
    """Why nothing was tried."""
    pages: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not any(finding.reason for finding in self.findings)

    def lines(self, campus_context: CampusContext) -> list[str]:
        lines = [campus_context.say(f"site.{self.site}"), *([f"– {self.skipped}"] if self.skipped else [])]
        for each in self.findings:
            details = filter(None, [each.reason and campus_context.say(f"trouble.{each.reason}"), each.detail])
            step = campus_context.say(
                "check.failed" if each.reason else "check.passed", step=campus_context.say(f"step.{each.step}")
            )
            lines.append(": ".join([step, *details]))
        return lines


def check(
    sources: CampusSources, campus_context: CampusContext, deadline: Callable[[], Deadline]
) -> Iterator[SiteReport]:
    for site in (Site.SIGAA, Site.MENU, Site.BOOKING):
        report = SiteReport(site)
        try:
            (_check_menu if site is Site.MENU else _check_account)(sources, campus_context, report, deadline())
        except Refused as refused:
            report.skipped = campus_context.context.messages.refusal(refused, campus_context.asker.locale)
        except SiteError as failed:
            report.findings.append(StepResult(failed.step, failed.reason))
        yield report


def portal_findings(portal: StudentPortal) -> list[StepResult]:
    def counted(step: Step, items: Sized | None) -> StepResult:
        return (
            StepResult(step, FailureReason.NOT_UNDERSTOOD)
            if items is None
            else StepResult(step, detail=str(len(items)))
        )

    findings = [counted(Step.COURSES, portal.courses)]
    if portal.courses:
        unread = [shown_name(shown(each.timetable)) for each in portal.courses if decode(each.timetable) is None]
        findings.append(StepResult(Step.TIMETABLE, FailureReason.NOT_UNDERSTOOD if unread else None, ", ".join(unread)))
    return [*findings, counted(Step.ACTIVITIES, portal.activities)]


def _check_account(
    sources: CampusSources, campus_context: CampusContext, report: SiteReport, deadline: Deadline
) -> None:
    result = sources.account(campus_context.asker.user, report.site).fresh_visit(deadline)
    report.findings += map(
        StepResult, (step for step in result.passed if not result.failure or step != result.failure[1])
    )
    report.pages = result.pages
    if result.failure:
        raise SiteError(*result.failure)
    if report.site is Site.SIGAA:
        report.findings += portal_findings(read_portal(parse(result.pages[0])))
        return
    read = sources.read_bookings(result.pages, campus_context.asker, campus_context.today, deadline)
    counts = {"count": len(read.meals), "guessed": sum(meal.by_model for meal in read.meals), "unread": read.unread}
    reason = FailureReason.NOT_UNDERSTOOD if read.unread else None
    report.findings.append(StepResult(Step.MEALS, reason, campus_context.say("check.meals", **counts)))


def _check_menu(sources: CampusSources, campus_context: CampusContext, report: SiteReport, deadline: Deadline) -> None:
    if (campus := campus_context.campus) is None:
        raise Refused("campus.no_campus")
    page = sources.menu_page(campus, deadline)
    report.findings.append(StepResult(Step.PAGE, detail=shown_name(campus)))
    report.pages = [page.html]
    menu = read_menu(page.body)
    covered = campus_context.span(DayRange(min(menu.days), max(menu.days)))
    report.findings.append(StepResult(Step.DISHES, detail=covered))
    if menu.undated:
        report.findings.append(
            StepResult(Step.DISHES, FailureReason.NOT_UNDERSTOOD, campus_context.say("check.undated"))
        )
