"""`dinah setup`, `dinah doctor` and `dinah dead-letters`"""

from typing import Annotated

import typer

from dinah.cli.options import JsonOption
from dinah.operating.relay_choice import Relay

app = typer.Typer()
dead_letters = typer.Typer(no_args_is_help=True, help="Jobs that failed on every try.")
app.add_typer(dead_letters, name="dead-letters")

Ids = Annotated[list[str] | None, typer.Argument(help="As `list` shows them.")]
Every = Annotated[bool, typer.Option("--all", help="Every one.")]
_BILL_HELP = "Write to AlarmEmail when the account's AWS bill for a month passes this. 0 removes the alert."
_SET_HELP = (
    "A setting or a template parameter. NAME= resets it. NAME alone, which is how a secret is given, "
    "takes it from the environment or .env, or else asks."
)


@app.command()
def setup(
    stack: Annotated[str, typer.Option(metavar="NAME", help="The stack to make or upgrade.")] = "dinah",
    given: Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help=_SET_HELP)] = None,
    from_env: Annotated[
        bool, typer.Option("--from-env", help="Give it every setting of the environment and .env that applies on AWS.")
    ] = False,
    relay: Annotated[Relay | None, typer.Option(help="Where the relay for mentions and DMs runs.")] = None,
    bill_alert: Annotated[int | None, typer.Option(metavar="USD", min=0, max=1_000_000, help=_BILL_HELP)] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Ask nothing.")] = False,
) -> None:
    """Deploy to AWS and connect Discord. Run it again to upgrade, or to change a setting."""
    from dinah.cli.setup import set_up

    set_up(stack, given or [], relay, bill_alert, from_env=from_env, may_ask=not yes)


@app.command()
def doctor(as_json: JsonOption = False) -> None:
    """Check each part, and say how to mend what is wrong."""
    from dinah.cli.doctor import show_findings

    raise typer.Exit(0 if show_findings(as_json=as_json) else 1)


@dead_letters.command("list")
def list_letters(as_json: JsonOption = False) -> None:
    """Show them, without what anybody wrote."""
    from dinah.cli.dead_letters import show_letters

    show_letters(as_json=as_json)


@dead_letters.command()
def replay(ids: Ids = None, every: Every = False) -> None:
    """Queue them again, once their cause is mended."""
    from dinah.cli.dead_letters import settle_letters

    raise typer.Exit(0 if settle_letters(_chosen(ids, every), replay=True) else 1)


@dead_letters.command()
def drop(ids: Ids = None, every: Every = False) -> None:
    """Delete them unanswered."""
    from dinah.cli.dead_letters import settle_letters

    raise typer.Exit(0 if settle_letters(_chosen(ids, every), replay=False) else 1)


def _chosen(ids: list[str] | None, every: bool) -> set[str] | None:
    if every == bool(ids):
        raise typer.BadParameter("Give either ids or --all.")
    return set(ids) if ids else None
