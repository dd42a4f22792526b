"""The checks and the encoding that all stores share, so that they take and refuse the same writes."""

import json
from collections.abc import Sequence

from dinah.core.errors import StoreError
from dinah.core.store import (
    LAST_CHARACTER,
    MAX_CHANGES,
    MAX_KEY_BYTES,
    MAX_PARTITION_BYTES,
    MAX_RECORD_BYTES,
    Change,
    Put,
    Record,
)


def encode_data(record: Record) -> str:
    text = json.dumps(record.data, ensure_ascii=False, separators=(",", ":"))
    if len(text.encode()) > MAX_RECORD_BYTES:
        raise StoreError(f"A record may hold at most {MAX_RECORD_BYTES:,} bytes.")
    return text


def check_changes(changes: Sequence[Change]) -> None:
    places = [place_of(change) for change in changes]
    if len(places) > MAX_CHANGES or len(set(places)) < len(places):
        raise StoreError(f"One write takes at most {MAX_CHANGES} changes, each to a different record.")
    if any(
        len(partition.encode()) > MAX_PARTITION_BYTES or len(key.encode()) > MAX_KEY_BYTES for partition, key in places
    ):
        raise StoreError(
            f"A partition's name takes at most {MAX_PARTITION_BYTES:,} bytes, and a key {MAX_KEY_BYTES:,}."
        )


def key_range(prefix: str, after: str, *, newest_first: bool) -> tuple[str, str]:
    """The lowest and highest key of a query. `after` is one of them, and is for the caller to leave out."""
    if newest_first:
        return prefix, after or prefix + LAST_CHARACTER
    return after or prefix, prefix + LAST_CHARACTER


def place_of(change: Change) -> tuple[str, str]:
    target = change.record if isinstance(change, Put) else change
    return target.partition, target.key
