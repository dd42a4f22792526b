"""The settings of the campus skill."""

import re
from datetime import time
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter

from dinah.core.letters import in_ascii
from dinah.core.settings.values import HttpAddress, Section, UserPath

MAX_BOOKING_PAGES = 5
_CLOCK = r"([01]?\d|2[0-3])[:h.]([0-5]\d)?"
_SLOT = re.compile(rf"([MTN]\d)\s*[=:]?\s*{_CLOCK}\s*[-–]\s*{_CLOCK}", re.IGNORECASE)
_ADDRESS: TypeAdapter[str] = TypeAdapter(HttpAddress)

Slots = dict[str, tuple[time, time]]


def campus_named(typed: str) -> str | None:
    """The campus as its page's address spells it: `Campus Cerro Largo` is `cerro-largo`."""
    name = "-".join(in_ascii(typed).replace("_", " ").split()).removeprefix("campus-")
    return name if re.fullmatch(r"[a-z][a-z0-9-]{1,39}", name) else None


def _campus(value: str) -> str:
    if name := campus_named(value):
        return name
    raise ValueError("must be the name of a campus, such as chapeco or cerro-largo")


def _slots(value: object) -> object:
    if not isinstance(value, str):
        return value
    found = _SLOT.findall(value)
    slots = {
        name.upper(): (time(int(hour), int(minute or 0)), time(int(end_hour), int(end_minute or 0)))
        for name, hour, minute, end_hour, end_minute in found
    }
    if _SLOT.sub("", value).strip(",; \n\t"):
        raise ValueError("must list slots and their times, such as M1=07:30-08:20, M2=08:20-09:10")
    if len(slots) < len(found) or any(start >= end for start, end in slots.values()):
        raise ValueError("must name each slot once, with its start before its end")
    return slots


def _page(value: str) -> str:
    """Checked like a base address, but kept as it is: a page's last slash matters."""
    try:
        _ADDRESS.validate_python(value)
    except ValueError:
        raise ValueError("takes whole addresses, starting with https:// or http://") from None
    return value


def _pages(value: object) -> object:
    return re.split(r"[,;\s]+(?=https?://)|[,;]?\s+", value.rstrip(",;")) if isinstance(value, str) else value


def _sigaa_root(value: str) -> str:
    """People paste the login page's address."""
    return re.sub(r"(?<!/)/sigaa(?:/.*)?$", "", value)


_Page = Annotated[str, AfterValidator(_page)]


class CampusSettings(Section):
    sigaa_url: Annotated[HttpAddress, AfterValidator(_sigaa_root)] = "https://sigaa.uffs.edu.br"
    """The university's SIGAA."""
    sigaa_browser: bool = False
    """Whether to log in with Chromium, where plain HTTP fails."""
    sigaa_slots: Annotated[Slots, BeforeValidator(_slots)] = Field(default_factory=dict)
    """The classes' times, such as `M1=07:30-08:20, M2=08:20-09:10`. Without them, slots are shown by number."""

    campus: Annotated[str, AfterValidator(_campus)] | None = None
    """The restaurant for DMs, and for servers that chose none."""
    menu_url: HttpAddress = "https://www.uffs.edu.br/uffs/restaurantes-universitarios"
    """The menu is read from `campus-<name>` under this address."""

    booking_urls: Annotated[tuple[_Page, ...], Field(max_length=MAX_BOOKING_PAGES), BeforeValidator(_pages)] = ()
    """The pages that list meal bookings."""
    booking_login_url: _Page | None = None
    """The booking site's login page, if those pages don't lead to it or it is on another host."""

    chromium: UserPath | None = None
    """The browser's path. By default, the one on `PATH` or Playwright's."""
    browser_function: str | None = None
    """The Lambda function that runs the browser. The browser's stack sets it."""
    secrets_path: str | None = Field(default=None, pattern=r"^(/[\w.-]+)+$")
    """Internal: the template sets it to the stack's path in SSM."""
