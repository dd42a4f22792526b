"""`dinah campus`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from dinah.cli.options import JsonOption
from dinah.cli.stack_option import without_stack

app = typer.Typer(name="campus", no_args_is_help=True, help="The university's portal, menu and meal bookings.")


class LoginSite(StrEnum):
    SIGAA = "sigaa"
    BOOKING = "booking"


class Saved(StrEnum):
    PORTAL = "portal"
    MENU = "menu"
    BOOKINGS = "bookings"


_USER_HELP = "The student's Discord id, or their `user` in `dinah chat` (`me` in the terminal)."
_User = Annotated[str, typer.Option(help=_USER_HELP)]
_Site = Annotated[LoginSite, typer.Option(case_sensitive=False, help="Which site the login is for.")]


@app.command()
def login(user: _User, site: _Site = LoginSite.SIGAA) -> None:
    """Store one student's login. It asks for the user name and password, or reads them as two lines."""
    from dinah.features.campus.cli import logins

    logins.store(user, site)


@app.command()
def logout(user: _User) -> None:
    """Remove a student's logins, and what was cached with them."""
    from dinah.features.campus.cli import logins

    logins.remove(user)


@app.command("logins")
def list_logins() -> None:
    """List who has a login."""
    from dinah.features.campus.cli import logins

    logins.show()


@app.command()
def check(
    user: Annotated[str | None, typer.Option(help=f"{_USER_HELP} Needed if several have logins.")] = None,
    save: Annotated[Path | None, typer.Option(help="A folder for the pages seen. They hold personal data.")] = None,
) -> None:
    """Try each step against the live sites, and say which one failed."""
    from dinah.features.campus.cli import pages

    raise typer.Exit(0 if pages.check_sites(user, save) else 1)


@app.command()
@without_stack
def read(
    file: Annotated[Path, typer.Argument(help="Saved from the network or from a browser.")],
    page: Annotated[Saved, typer.Option(case_sensitive=False, help="Which page it is.")] = Saved.PORTAL,
    as_json: JsonOption = False,
) -> None:
    """Read a saved page, with no login and no model."""
    from dinah.features.campus.cli import pages

    raise typer.Exit(0 if pages.read_saved(file, page, as_json=as_json) else 1)
