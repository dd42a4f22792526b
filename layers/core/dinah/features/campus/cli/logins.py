"""`dinah campus login`, `logout` and `logins`"""

import sys
from contextlib import closing
from getpass import getpass

import typer

from dinah.cli.stack_option import chosen_stack
from dinah.cli.startup import read_settings
from dinah.core.clock import Clock
from dinah.core.errors import SettingsError
from dinah.core.files import decode
from dinah.core.messages import Messages
from dinah.core.prompt_folders import PromptFolders
from dinah.core.settings import Settings
from dinah.features.campus.account import forget
from dinah.features.campus.backends import open_logins
from dinah.features.campus.failures import Site
from dinah.features.campus.logins import MAX_LOGIN_CHARACTERS, SITES, Login, can_have_login
from dinah.features.campus.settings import CampusSettings
from dinah.storage.factory import open_store


def checked_user(user: str) -> str:
    if not can_have_login(user):
        raise SettingsError(
            "--user takes a Discord id, which is digits only: in developer mode, right-click and Copy ID. "
            "For `dinah chat`, a name in lower-case letters, digits, - and _ will do."
        )
    return user


def store(user: str, site: str) -> None:
    settings = read_settings()
    logins, messages = open_logins(settings), Messages(PromptFolders(settings.prompts))
    logins.save(checked_user(user), Site(site), _ask(messages))
    _forget(settings, user, [Site(site)])
    options = f"--user {user}" + (f" --stack {stack}" if (stack := chosen_stack.get()) else "")
    where = settings.section(CampusSettings).secrets_path or settings.home / "campus"
    typer.echo(messages.text("operator.campus.stored", site=site, user=user, where=where, options=options))
    if not user.isdigit():
        typer.echo(messages.text("operator.campus.not_discord", user=user))


def remove(user: str) -> None:
    settings = read_settings()
    logins = open_logins(settings)
    removed = [site for site in SITES if logins.remove(checked_user(user), site)]
    if not removed:
        raise SettingsError(f"{user} has no login. `dinah campus logins` lists who has.")
    _forget(settings, user, removed)
    typer.echo(Messages(PromptFolders(settings.prompts)).text("operator.campus.removed", user=user))


def show() -> None:
    settings = read_settings()
    lines = [f"{user}  {site}" for user, site in open_logins(settings).listed()]
    typer.echo("\n".join(lines) or Messages(PromptFolders(settings.prompts)).text("operator.campus.no_logins"))


def _ask(messages: Messages) -> Login:
    """Never from an argument, which other accounts and the shell's history can see."""
    if sys.stdin.isatty():
        username = typer.prompt(messages.text("operator.campus.username"))
        password = getpass(f"{messages.text('operator.campus.password')}: ")
    else:
        try:
            username, _, rest = decode(sys.stdin.buffer.read(16 * MAX_LOGIN_CHARACTERS)).text.partition("\n")
        except UnicodeError:
            raise SettingsError("Standard input is not text. Give the user name and password as two lines.") from None
        password = rest.partition("\n")[0]
    if not all(0 < len(each) <= MAX_LOGIN_CHARACTERS and each.isprintable() for each in (username.strip(), password)):
        raise SettingsError(
            f"Give a user name and then a password, each a line of 1 to {MAX_LOGIN_CHARACTERS} characters. "
            "Nothing was stored."
        )
    return Login(username.strip(), password)


def _forget(settings: Settings, user: str, sites: list[Site]) -> None:
    with closing(open_store(settings, Clock())) as kept:
        for site in sites:
            forget(kept, user, site)
