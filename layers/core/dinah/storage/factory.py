"""Opens the store that DINAH_STORE names."""

from pathlib import Path

from dinah.core.clock import Clock
from dinah.core.errors import SettingsError
from dinah.core.settings import Settings
from dinah.core.store import Store
from dinah.storage.availability import is_postgres, require_psycopg
from dinah.storage.sqlite import SqliteStore


def open_store(settings: Settings, clock: Clock) -> Store:
    if settings.store is None:
        return SqliteStore(settings.home / "dinah.db", clock)
    return open_address(settings.store.get_secret_value(), clock)


def open_address(address: str, clock: Clock, *, called: str = "DINAH_STORE", must_exist: bool = False) -> Store:
    scheme, _, rest = address.partition("://")
    if scheme.lower() == "sqlite" and rest.startswith("/") and rest.strip("/"):
        path = _sqlite_path(rest)
        if must_exist and not path.is_file():
            raise SettingsError(f"{called}: there is no file {path}.")
        return SqliteStore(path, clock)
    if scheme.lower() == "dynamodb" and rest:
        from dinah.storage.dynamodb import DynamoDbStore  # boto3 is slow to import

        return DynamoDbStore(rest, clock)
    if is_postgres(address):
        require_psycopg(f"Postgres in {called}")
        from dinah.storage.postgres import PostgresStore

        return PostgresStore(address, clock)
    raise SettingsError(
        f"{called} must be sqlite:///<file>, postgresql://<user>@<host>/<database> or dynamodb://<table>."
    )


def _sqlite_path(rest: str) -> Path:
    """SQLAlchemy reads `sqlite:///a/b.db` as relative and a URL reads it as absolute; people write both.

    It is absolute when its first folder exists at the root, as /home and /tmp do. `./` settles it.
    """
    relative = Path(rest[1:]).expanduser()
    first_folder, slash, _ = rest[1:].partition("/")
    if slash and first_folder not in ("", ".", "..", "~") and Path("/", first_folder).is_dir():
        return Path(rest)
    return relative
