"""The commands in use, in the shape that Discord registers."""

from collections.abc import Sequence
from typing import Any

from dinah.core.commands import Command, Option
from dinah.core.messages import Messages
from dinah.transports.discord.interactions import MANAGE_MESSAGES

_OPTION_TYPES = {"text": 3, "integer": 4, "boolean": 5, "user": 6, "role": 8, "attachment": 11}
_SLASH, _ON_MESSAGE, _SUBCOMMAND = 1, 3, 1
_LOCALES = """bg cs da de el es-419 es-ES fi fr hi hr hu id it ja ko lt nl no pl pt-BR ro ru sv-SE th tr uk vi
zh-CN zh-TW""".split()  # noqa: SIM905
_MANAGE_SERVER = 32
_GUILD, _BOT_DM, _OTHER_DM = 0, 1, 2
_GUILD_AND_USER_INSTALLS = [0, 1]


def registration(commands: Sequence[Command], messages: Messages) -> list[dict[str, Any]]:
    return [_command(command, messages) for command in commands]


def _command(command: Command, messages: Messages) -> dict[str, Any]:
    where: dict[str, Any] = {"integration_types": _GUILD_AND_USER_INSTALLS, "contexts": [_GUILD, _BOT_DM, _OTHER_DM]}
    if command.admin:  # the bot's DM stays, for an owner who manages no server
        where |= {"contexts": [_GUILD, _BOT_DM]}
    hidden = {"default_member_permissions": _MANAGE_SERVER} if command.admin else {}
    if command.for_moderators:
        where |= {"contexts": [_GUILD], "default_member_permissions": MANAGE_MESSAGES}
    if command.on_message:
        names = _localised(f"commands.{command.key}.name", messages)
        return {"type": _ON_MESSAGE, "name": command.name, "name_localizations": names} | where
    return _described(command, f"commands.{command.key}", messages) | {"type": _SLASH} | where | hidden


def _described(command: Command, key: str, messages: Messages) -> dict[str, Any]:
    subcommands = [
        _described(subcommand, f"{key}.{subcommand.key}", messages) | {"type": _SUBCOMMAND}
        for subcommand in command.subcommands
    ]
    options = subcommands or [_option(option, key, messages) for option in command.options]
    return {"name": command.name, "options": options} | _description(f"{key}.about", messages)


def _description(key: str, messages: Messages) -> dict[str, Any]:
    return {"description": messages.text(key), "description_localizations": _localised(key, messages)}


def _localised(key: str, messages: Messages) -> dict[str, str]:
    texts = messages.translations(key)
    return {
        locale: text
        for locale in _LOCALES
        if (text := texts.get(locale.lower()) or texts.get(locale.partition("-")[0]))
    }


def _option(option: Option, key: str, messages: Messages) -> dict[str, Any]:
    optional = {
        "required": option.required,
        "max_length": option.max_length,
        "choices": [{"name": choice, "value": choice} for choice in option.choices],
        "autocomplete": option.suggest is not None,
    }
    described = {"type": _OPTION_TYPES[option.kind], "name": option.name} | _description(
        f"{key}.{option.name}", messages
    )
    return described | {name: value for name, value in optional.items() if value}
