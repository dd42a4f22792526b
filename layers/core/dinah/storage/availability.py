"""What can be used where Dinah is running."""

import re
from importlib.util import find_spec

from dinah.core.errors import SettingsError
from dinah.core.machine import on_lambda


def require_package(module: str, *, asked_by: str, install: str, parameter: str | None = None) -> None:
    """`parameter` is the template's, which adds the package's layer. Without one it does not run on Lambda."""
    if on_lambda() and parameter is None:
        raise SettingsError(f"{asked_by} keeps files, so it does not run on Lambda. Use store, pgvector or pinecone.")
    if find_spec(module) is None:
        remedy = f"Deploy with {parameter}=true." if on_lambda() else f"Run: .venv/bin/pip install '{install}'"
        raise SettingsError(f"{asked_by} needs the package {module}, which is not installed. {remedy}")


def is_postgres(address: str) -> bool:
    return re.match(r"postgres(ql)?(\+\w+)?://", address, re.IGNORECASE) is not None  # +driver is SQLAlchemy's


def require_psycopg(asked_by: str) -> None:
    require_package("psycopg", asked_by=asked_by, install="psycopg[binary]", parameter="Postgres")
