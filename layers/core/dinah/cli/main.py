"""The command line. Each command imports what it needs, so that `--help` and mistakes are answered at once."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from dinah import __version__
from dinah.cli import campus, culture, evaluate, maths, memory, store
from dinah.cli import operating as operating_commands
from dinah.cli import persona as persona_commands
from dinah.cli.options import JsonOption, PersonaOption
from dinah.cli.stack_option import offer_stack_option
from dinah.domain.errors import DinahError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
discord_app = typer.Typer(no_args_is_help=True, help="Set the bot up on Discord.")
app.add_typer(discord_app, name="discord")
club_app = typer.Typer(no_args_is_help=True, help="The vjudge group.")
app.add_typer(club_app, name="club")
app.add_typer(maths.app)
app.add_typer(operating_commands.app)
app.add_typer(memory.app, name="memory")
app.add_typer(store.app, name="store")
app.add_typer(persona_commands.app, name="persona")
app.add_typer(culture.app, name="culture")
app.add_typer(evaluate.app, name="evaluate")
app.add_typer(campus.app, name="campus")


def main() -> None:
    offer_stack_option(app)
    try:
        app()
    except DinahError as error:
        sys.exit(f"dinah: {error}")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"dinah {__version__}")
        raise typer.Exit


@app.callback()
def dinah(version: Annotated[bool, typer.Option("--version", callback=_show_version, is_eager=True)] = False) -> None:
    """Discord companions. Settings come from the environment or .env."""
    if region := os.environ.get("AWS_REGION"):  # the AWS CLI reads it, and boto3 does not
        os.environ["AWS_DEFAULT_REGION"] = region


@app.command()
def chat(
    persona: PersonaOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line in, one out.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show the prompt, the strategy and why.")] = False,
) -> None:
    """Chat in the terminal."""
    from dinah.cli.json_lines import serve_lines
    from dinah.cli.startup import start
    from dinah.cli.terminal import Terminal
    from dinah.runtime.companion import LocalChat

    local_chat = LocalChat(culture.sync_at_start(start()), persona)
    try:
        if as_json:
            serve_lines(local_chat, explain=explain)
        else:
            Terminal(local_chat, explain=explain).run()
    finally:
        local_chat.close()


@app.command()
def init() -> None:
    """Ask for the settings that `serve` lacks, and write them to .env."""
    from dinah.cli.asking import ask_for_missing

    ask_for_missing()


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1.")] = 8000,
    no_gateway: Annotated[bool, typer.Option("--no-gateway", help="Don't connect to Discord's gateway.")] = False,
) -> None:
    """Run the whole bot in this process."""
    from dinah.cli.serving import serve_bot

    serve_bot(port, gateway=not no_gateway)


@app.command()
def relay() -> None:
    """Forward mentions and DMs to the bot at DINAH_EVENTS_URL."""
    from dinah.runtime import relay

    relay.main()


@app.command()
def simulate(
    persona: PersonaOption = None,
    days: Annotated[int, typer.Option(min=1, max=30, help="How much of the script to play.")] = 30,
    out: Annotated[Path, typer.Option(help="Where the transcript goes.")] = Path("simulation.md"),
    seed: Annotated[int, typer.Option(help="For the number of parts.")] = 1,
) -> None:
    """Play a scripted month against the model, in a scratch store, and count broken rules."""
    from dinah.cli.simulating import simulate_month

    raise typer.Exit(0 if simulate_month(persona, days, out, seed) else 1)


@discord_app.command()
def register() -> None:
    """Install the slash commands and print the invite link."""
    from dinah.cli.registering import register_commands
    from dinah.cli.startup import start

    register_commands(start())


@club_app.command()
def refresh(as_json: JsonOption = False) -> None:
    """Fetch every group in use now."""
    from dinah.cli import club
    from dinah.cli.startup import start

    raise typer.Exit(0 if club.refresh(start(), as_json=as_json) else 1)


@club_app.command()
def leaderboard(as_json: JsonOption = False) -> None:
    """Show the default group as it was last fetched."""
    from dinah.cli import club
    from dinah.cli.startup import start

    club.show_leaderboard(start(), as_json=as_json)
