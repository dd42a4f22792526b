"""Time zones by the names that people type."""

import os
import re
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from dinah.core.letters import in_ascii

_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-]) ?0?(\d{1,2})(?::?00)?")
_ALIASES = {"brasilia": "America/Sao_Paulo"}  # what all of Brazil calls it


def _plain(name: str) -> str:
    return in_ascii(name.strip().replace("−", "-")).replace("_", " ")


@cache
def _zones() -> dict[str, str]:
    # zoneinfo.available_timezones() opens every zone's file; tzdata's own list is one read.
    names = files("tzdata").joinpath("zones").read_text(encoding="ascii").split()
    return {_plain(name): name for name in sorted(names)} | _ALIASES


def find_zone(typed: str) -> str | None:
    """The zone for a full name or for a city in only one, in any letter case: `são paulo` will do.

    So will `UTC-3` or `GMT-3`, as people mean them: the database's Etc/GMT zones have their signs reversed.
    """
    wanted = _plain(typed)
    if offset := _OFFSET.fullmatch(wanted):
        return _zones().get(f"etc/gmt{'+' if offset[1] == '-' else '-'}{offset[2]}")
    if wanted in _zones():
        return _zones()[wanted]
    cities = [name for plain, name in _zones().items() if plain.endswith(f"/{wanted}")]
    return cities[0] if len(cities) == 1 else None


def suggest_zones(typed: str) -> list[str]:
    """Zones that hold the typed letters, those where a word starts with them first."""
    wanted = _plain(typed)
    if _OFFSET.fullmatch(wanted) and (zone := find_zone(typed)):
        return [zone_label(zone)]
    found = [plain for plain in _zones() if wanted in plain and not plain.startswith("etc/")]
    found.sort(key=lambda plain: ("/" not in plain, f"/{wanted}" not in f"/{plain}"))
    return list(dict.fromkeys(_zones()[plain] for plain in found))


def machine_zone() -> ZoneInfo | None:
    """This machine's zone, with its clock changes. None if it goes by no name."""
    name = os.path.realpath("/etc/localtime") if (given := os.environ.get("TZ")) is None else given.lstrip(":")
    name = name.rpartition("zoneinfo/")[2]
    return ZoneInfo(name) if name in _zones().values() else None


def zone_label(zone: str) -> str:
    """The zone's name, but an offset the way round that people write it."""
    offset = re.fullmatch(r"Etc/GMT([+-])(\d+)", zone)
    return f"UTC{'+' if offset[1] == '-' else '-'}{offset[2]}" if offset else zone
