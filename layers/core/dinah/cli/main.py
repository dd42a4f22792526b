"""The command line. Each command imports what it needs, so that `--help` and mistakes are answered at once."""

import gc
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from dinah import __version__
from dinah.cli import evaluate, operating, store
from dinah.cli.options import PersonaOption
from dinah.cli.stack_option import offer_stack_option, without_stack
from dinah.cli.stopping import stop_soon_after_interrupt
from dinah.core.errors import DinahError
from dinah.runtime import features
from dinah.runtime.lazy_types import load_types_on_use

_OBJECTS_BETWEEN_COLLECTIONS = 10_000  # at Python's 700, a quarter of the imports' time goes on collecting

_INTERRUPTED = 130  # as a shell reports it
_LONGEST_NAME = 32  # as on Discord

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
discord_app = typer.Typer(no_args_is_help=True, help="Set the bot up on Discord.")
app.add_typer(discord_app, name="discord")
app.add_typer(operating.app)
app.add_typer(store.app, name="store")
app.add_typer(evaluate.app, name="evaluate")
_groups: dict[str, typer.Typer] = {}
for module in features.modules("cli").values():
    name = module.app.info.name
    group = _groups.setdefault(name, module.app) if isinstance(name, str) else module.app
    if group is module.app:
        app.add_typer(group)
    else:  # two features share this group of commands
        group.registered_commands += module.app.registered_commands


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    load_types_on_use()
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
    name: Annotated[str | None, typer.Option(help="What you are called, as by a display name on Discord.")] = None,
) -> None:
    """Chat in the terminal."""
    if name is not None and (as_json or not 0 < len(name) <= _LONGEST_NAME):
        raise typer.BadParameter(f"it takes 1 to {_LONGEST_NAME} characters, and no --json.", param_hint="--name")
    stop_soon_after_interrupt(_INTERRUPTED if as_json else 0)
    from dinah.cli.chat import TerminalChat
    from dinah.cli.json_lines import serve_lines
    from dinah.cli.startup import read_settings

    if as_json:
        serve_lines(read_settings(), persona, explain=explain)
    else:
        TerminalChat(read_settings(), persona, explain=explain, name=name).run()


@app.command()
@without_stack
def init() -> None:
    """Ask for the settings that `serve` lacks, and write them to .env."""
    from dinah.cli.init import ask_for_missing

    ask_for_missing()


@app.command()
@without_stack
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1.")] = 8000,
    no_gateway: Annotated[bool, typer.Option("--no-gateway", help="Don't connect to Discord's gateway.")] = False,
) -> None:
    """Run the whole bot in this process."""
    stop_soon_after_interrupt()
    from dinah.cli.serve import serve_bot

    serve_bot(port, gateway=not no_gateway)


@app.command()
@without_stack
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
    from dinah.cli.simulate import simulate_month

    raise typer.Exit(0 if simulate_month(persona, days, out, seed) else 1)


@discord_app.command()
def register() -> None:
    """Install the slash commands and print the invite link."""
    from dinah.cli.register import register_commands
    from dinah.cli.startup import start

    register_commands(start())
