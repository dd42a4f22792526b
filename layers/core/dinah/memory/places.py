"""Where the records about one person or one server are kept."""

from zoneinfo import ZoneInfo

from dinah.domain.turns import DM, Scope
from dinah.storage.documents import Document
from dinah.storage.store import DEPLOYMENT, Store, joined

CHECK_INS = "checkins"


def person(user: str) -> str:
    return joined("person", user)


def account(user: str) -> Document:
    """Whether memory is off, and the epoch. It alone outlives being forgotten."""
    return _personal(user, "memory")


def preferences(user: str) -> Document:
    """What the person chose: time zone, style."""
    return _personal(user, "preferences")


def relationship(user: str, persona: str) -> Document:
    """The counters of one persona with one person. Its version orders their turns."""
    return _personal(user, joined("relationship", persona))


def habits(user: str, persona: str, scope: Scope) -> Document:
    """What that audience may know of the person's ways."""
    return Document(person(user), joined("habits", persona, scope.key), scope.key, user)


def facts(user: str, persona: str, scope: Scope) -> Document:
    """What that audience learnt about the person."""
    return Document(person(user), joined("facts", persona, scope.key), scope.key, user)


def imported(user: str, persona: str) -> Document:
    """Marks that past messages were imported, so that forgetting finds them."""
    return _personal(user, joined("imported", persona, Scope.of(DM, user).key))


def check_ins(user: str) -> Document:
    """In one partition, so that the schedule can list them."""
    return Document(CHECK_INS, user, Scope.of(DM, user).key, user)


def zone_of(store: Store, user: str, default: str | None = None) -> ZoneInfo | None:
    name = preferences(user).read(store).data.get("timezone") or default
    return ZoneInfo(name) if name else None


def outbox(event_id: str) -> tuple[str, str]:
    return joined("event", event_id), "outbox"


def forget_question(user: str, attempt: str) -> Document:
    return _personal(user, joined("forget", attempt))


def last_refusal(user: str) -> Document:
    return _personal(user, "refusal")


def server_settings(server: str, changed_by: str = DEPLOYMENT) -> Document:
    return Document(joined("server", server), "settings", f"server:{server}", changed_by)


def _personal(user: str, key: str) -> Document:
    return Document(person(user), key, Scope.of(DM, user).key, user)
