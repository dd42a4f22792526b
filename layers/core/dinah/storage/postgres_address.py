"""Reads a Postgres address without ever repeating it: it holds the password."""

import re
from typing import Any

import certifi
import psycopg
from psycopg.conninfo import conninfo_to_dict

from dinah.core.errors import SettingsError
from dinah.core.machine import on_lambda

# A peer that has gone silent is given up on in seconds. The address may set these otherwise.
_DEFAULTS = {
    "application_name": "dinah",
    "connect_timeout": "5",
    "tcp_user_timeout": "10000",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
}
ALWAYS_TLS = ("require", "verify-ca", "verify-full")
_MALFORMED = (
    "The Postgres address must be postgresql://<user>:<password>@<host>:<port>/<database>, with only libpq's options "
    "after it. In the password, write @ as %40, / as %2F, % as %25 and a space as %20."
)


def connection_options(address: str) -> dict[str, Any]:
    try:
        given = {
            name: str(value) for name, value in conninfo_to_dict(f"postgresql://{address.partition('://')[2]}").items()
        }
    except (psycopg.Error, ValueError):
        raise SettingsError(_MALFORMED) from None
    host = given.get("host", "")
    # An unescaped password spills into these, and libpq's errors quote them.
    if "@" in host + given.get("dbname", "") or not re.fullmatch(r"[0-9,]*", given.get("port", "")):
        raise SettingsError(_MALFORMED)
    over_tcp = all(name and not name.startswith("/") for name in host.split(","))  # a socket ignores sslmode
    if on_lambda() and not (over_tcp and given.get("sslmode") in ALWAYS_TLS):
        raise SettingsError(
            "On Lambda, Postgres must be reached over TLS. "
            "Name a host in DINAH_STORE, and add ?sslmode=verify-full (or verify-ca, or require)."
        )
    if on_lambda():
        given |= public_authorities(given)
    return _DEFAULTS | given | {"client_encoding": "UTF8"}


def public_authorities(options: dict[str, Any]) -> dict[str, str]:
    """Lambda has no ~/.postgresql/root.crt, and the bundled libpq does not find the system's authorities there."""
    wants_them = options.get("sslmode") == "verify-full" and options.get("sslrootcert", "system") == "system"
    return {"sslrootcert": certifi.where()} if wants_them else {}
