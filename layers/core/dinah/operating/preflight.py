"""Everything that can be found wrong with a stack's settings before anything is stored."""

import ipaddress
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from dinah.domain.clock import Clock
from dinah.domain.errors import SettingsError
from dinah.domain.settings import Settings
from dinah.llm.endpoint import OPENAI_URL
from dinah.memory.indexes.opening import open_index
from dinah.operating.names import BASE_URL, FIELDS, PROMPTS, SECRETS, STORE, StackSettings
from dinah.operating.scratch import scratch_services
from dinah.operating.shipping import check_prompts
from dinah.operating.trials import try_models
from dinah.runtime.parameters import IN_SSM
from dinah.skills.club.choices import default_group
from dinah.storage.availability import is_postgres
from dinah.storage.opening import open_store
from dinah.storage.postgres_address import ALWAYS_TLS, connection_options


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
        if is_address and _is_private(value) and not _is_private(aws_endpoint):  # an emulator can reach it
            raise SettingsError(f"{name} names this machine or its network, which Lambda cannot reach.")
    check_postgres_address(settings)
    default_group(settings)
    open_index(settings)
    with scratch_services(settings) as services:
        check_prompts(services)
        services.models()
    return settings


def check_postgres_address(settings: Settings) -> None:
    """Refuses one that would work on this machine, and so pass every trial, but not on Lambda."""
    if not (settings.store and is_postgres(address := settings.store.get_secret_value())):
        return
    options = connection_options(address)
    if options.get("sslmode") not in ALWAYS_TLS:
        raise SettingsError(f"{STORE}: on Lambda, Postgres must be reached over TLS. Add ?sslmode=require.")
    certificate = Path(options.get("sslrootcert", "system"))
    if certificate != Path("system") and (not certificate.is_absolute() or certificate.is_relative_to(Path.home())):
        raise SettingsError(f"{STORE}: sslrootcert names a file of this machine, which Lambda does not have.")


def try_out(settings: Settings, clock: Clock) -> list[str]:
    """The names of the models that answered."""
    with scratch_services(settings) as services:
        names = try_models(services)
    if settings.store:
        with closing(open_store(settings, clock)) as store:
            store.counters("trial")
    return names


def _is_private(address: str) -> bool:
    try:
        host = urlsplit(address).hostname or ""
        return host == "localhost" or not ipaddress.ip_address(host).is_global
    except ValueError:
        return False
