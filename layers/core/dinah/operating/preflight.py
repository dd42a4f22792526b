"""Everything that can be found wrong with a stack's settings before anything is stored."""

import ipaddress
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit

from dinah.core.clock import Clock
from dinah.core.errors import SettingsError
from dinah.core.settings import Settings
from dinah.llm.providers import OPENAI_URL
from dinah.memory.indexes.factory import open_index
from dinah.operating.bundle_prompts import check_prompts, shipped_files
from dinah.operating.scratch import scratch_engine
from dinah.operating.stack_settings import BASE_URL, FIELDS, PROMPTS, SECRETS, STORE, StackSettings
from dinah.runtime import features
from dinah.storage.availability import is_postgres
from dinah.storage.factory import open_address
from dinah.storage.postgres_address import ALWAYS_TLS, connection_options, public_authorities
from dinah.storage.secrets import IN_SSM
from dinah.turn.model_trial import try_models

_FILE_OPTIONS = ("sslcert", "sslkey", "sslcrl", "sslcrldir", "passfile", "service")
_PRIVATE_DOMAINS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")
_ON_LAMBDA_TOO = ("/etc/pki/tls/", "/etc/pki/ca-trust/")  # Amazon Linux's own authorities


def read_for_aws(values: Mapping[str, str], prompts: Path, aws_endpoint: str) -> Settings:
    """Asks nobody. Raises SettingsError for what is wrong anywhere, and for what is wrong only on Lambda."""
    if values.get(STORE) == IN_SSM:
        raise SettingsError(f"Postgres needs its address. Give it with `--set {STORE}`.")
    if values.get(STORE) and not is_postgres(values[STORE]):
        raise SettingsError(f"{STORE}: a stack uses its own table, or else a postgresql:// address.")
    settings = StackSettings.parse({**values, BASE_URL: values.get(BASE_URL) or OPENAI_URL, PROMPTS: str(prompts)})
    if settings.vector_index in ("faiss", "chroma"):
        raise SettingsError("DINAH_VECTOR_INDEX: that index keeps files. On AWS, use store, pgvector or pinecone.")
    for name, value in values.items():
        is_address = name in FIELDS and (name == STORE or name not in SECRETS)
        addresses = [value] if is_address else re.findall(r'"url"\s*:\s*"([^"]*)"', value)  # in a setting of JSON
        if any(map(_is_private, addresses)) and not _is_private(aws_endpoint):  # an emulator can reach it
            raise SettingsError(f"{name} names this machine or its network, which Lambda cannot reach.")
    check_postgres_address(settings)
    features.checked(settings)
    open_index(settings)
    if settings.prompts:
        shipped_files(settings.prompts)  # for its limit
    with scratch_engine(settings) as engine:
        check_prompts(engine)
        engine.models()
    return settings


def check_postgres_address(settings: Settings) -> None:
    """Refuses one that leans on this machine's account or files, and so would pass every trial and fail on Lambda."""
    if not (settings.store and is_postgres(address := settings.store.get_secret_value())):
        return
    options = connection_options(address)
    if options.get("sslmode") not in ALWAYS_TLS:
        raise SettingsError(f"{STORE}: on Lambda, Postgres must be reached over TLS. Add ?sslmode=require.")
    authority = options.get("sslrootcert", "system")
    own_files = [name for name in _FILE_OPTIONS if name in options]
    if authority != "system" and not authority.startswith(_ON_LAMBDA_TOO):
        own_files.append("sslrootcert")
    if own_files:
        raise SettingsError(f"{STORE}: {own_files[0]} names a file of this machine, which Lambda does not have.")
    if options["sslmode"] == "verify-ca" and authority == "system":
        raise SettingsError(
            f"{STORE}: verify-ca needs an authority's file, which Lambda does not have. Use verify-full or require."
        )
    if not (options.get("user") and options.get("password")):
        raise SettingsError(
            f"{STORE}: put the user and the password in the address. Lambda has no PGUSER, PGPASSWORD or ~/.pgpass."
        )


def try_out(settings: Settings, clock: Clock) -> tuple[list[str], list[str]]:
    """The names of the models that answered, and what they turned out to lack."""
    with scratch_engine(settings) as engine:
        names = [each.model for each in try_models(engine.services)]
        lacks = [alert.text(engine.messages) for alert in engine.alerts.untold()]
    if settings.store:
        with (
            _as_on_lambda(settings.store.get_secret_value()) as address,
            closing(open_address(address, clock)) as store,
        ):
            store.counters("trial")
    return names, lacks


@contextmanager
def _as_on_lambda(address: str) -> Iterator[str]:
    """libpq reads the PG variables and ~/.postgresql by itself, and no option stops it."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("PG") or name == "HOME"}
    os.environ["HOME"] = os.devnull
    authorities = urlencode(public_authorities(connection_options(address)), quote_via=quote)
    try:
        yield f"{address}&{authorities}" if authorities else address
    finally:
        del os.environ["HOME"]
        os.environ.update(hidden)


def _is_private(address: str) -> bool:
    try:
        host = urlsplit(address).hostname or ""
        is_local_name = re.fullmatch(r"[\w-]+", host) or host.endswith(_PRIVATE_DOMAINS)
        return bool(is_local_name) or not ipaddress.ip_address(host).is_global
    except ValueError:
        return False
