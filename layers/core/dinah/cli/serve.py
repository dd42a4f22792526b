"""`dinah serve`"""

import typer

from dinah.cli.register import register_commands
from dinah.cli.startup import read_settings
from dinah.core.errors import DinahError
from dinah.runtime.laptop import Laptop
from dinah.runtime.plain_logs import log_plainly


def serve_bot(port: int, *, gateway: bool) -> None:
    settings = read_settings()
    laptop = Laptop(settings)
    log_plainly()

    def warn(text: str) -> None:
        typer.echo(f"dinah: {text}", err=True)

    if not settings.has_endpoint:
        warn(laptop.bot.messages.text("terminal.too_small"))
    if gateway and settings.discord_token is None:
        warn(laptop.bot.messages.text("terminal.no_gateway"))
        gateway = False

    def announce(address: str) -> None:
        if gateway:
            try:
                register_commands(laptop.bot)
            except DinahError as error:  # mentions work without them, and older registrations still stand
                warn(f"warning: the commands were not registered. {error}")
        typer.echo(f"Listening at {address}/interactions")

    laptop.serve(port, gateway=gateway, on_ready=announce)
