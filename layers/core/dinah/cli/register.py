"""`dinah discord register`"""

from typing import Any

import typer

from dinah.core.errors import SettingsError
from dinah.core.settings import require_token
from dinah.runtime.engine import Engine
from dinah.transports.discord.application import Application
from dinah.transports.discord.registration import registration
from dinah.transports.discord.rest import DiscordClient, DiscordError


def register_commands(engine: Engine[Any]) -> None:
    settings = engine.settings
    client = DiscordClient(settings.discord_api, require_token(settings.discord_token), engine.clock)
    application = Application(settings, client)
    commands = registration(engine.menu.registered(), engine.messages)
    try:
        client.request("PUT", f"/applications/{application.id}/commands", commands)
    except DiscordError as error:
        if error.retry_after is not None:
            raise
        raise SettingsError(
            f"{error} In the developer portal, under Installation, tick both Guild Install and User Install. "
            "If DISCORD_APPLICATION_ID is set, check that it belongs to the token."
        ) from None
    typer.echo(
        engine.messages.text(
            "terminal.registered",
            commands=", ".join(command["name"] for command in commands),
            public_key=application.public_key,
            invite=application.invite_link,
            user_install=application.user_install_link,
        )
    )
    for name in () if settings.personas else engine.menu.unused():
        if advice := engine.features[name].if_left_out:
            typer.echo(f"\n{engine.messages.text(advice)}")
