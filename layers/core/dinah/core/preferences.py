"""What a person and a server have chosen, and the one rule for time zones."""

from zoneinfo import ZoneInfo

from dinah.core.record_kinds import NAMES_AN_ADMIN, OWN_PARTITION, Owner, RecordKind
from dinah.core.store import Record, Store

PREFERENCES = RecordKind(Owner.PERSON, OWN_PARTITION, "preferences")
SERVER_SETTINGS = RecordKind(Owner.SERVER, "server#{server}", "settings", outlives_erasing=NAMES_AN_ADMIN)


def read_zone(store: Store, user: str | None, server: str | None, default: str | None) -> ZoneInfo | None:
    """The person's zone, or else the server's, or else the default. Pass None to leave one of them out."""
    documents = [PREFERENCES.document(user=user)] if user else []
    documents += [SERVER_SETTINGS.document(server=server)] if server else []
    return first_zone(*(each.read(store) for each in documents), default=default)


def first_zone(*choices: Record, default: str | None) -> ZoneInfo | None:
    """The same, from records that have been read already."""
    name = next(filter(None, (each.data.get("timezone") for each in choices)), default)
    return ZoneInfo(name) if name else None
