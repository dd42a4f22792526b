"""`dinah club`"""

import json

import typer

from dinah.core.clock import Deadline
from dinah.core.feature import FeatureContext
from dinah.features.club.refresh import leaderboard_json, refresh_all

_TIME_LIMIT_SECONDS = 24 * 3600


def refresh(context: FeatureContext, *, as_json: bool) -> bool:
    """Whether every page gave its data."""
    reports = refresh_all(context, Deadline.after(_TIME_LIMIT_SECONDS, context.clock))
    if as_json:
        typer.echo(json.dumps({"groups": [vars(report) for report in reports]}))
    elif not reports:
        typer.echo(context.messages.text("club.operator.no_group"))
    for report in () if as_json else reports:
        typer.echo(report.text, err=not report.ok)
    return all(report.ok for report in reports)


def show_leaderboard(context: FeatureContext, *, as_json: bool) -> None:
    board = leaderboard_json(context)
    if as_json:
        typer.echo(json.dumps(board))
        return
    counts = [member["solved"] for member in board["members"]]
    for member in board["members"]:
        typer.echo(f"{counts.index(member['solved']) + 1:4}  {member['solved']:6}  {member['handle']}")
    typer.echo(context.messages.text("terminal.fetched_at", time=board["fetched_at"]))
