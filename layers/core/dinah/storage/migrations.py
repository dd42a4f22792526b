"""Bringing what an earlier release stored up to date: schemas when they are opened, records when they are read."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dinah.core.errors import StoreError
from dinah.core.store import FORMAT, Record, check_format, damaged

# For each format before FORMAT, what gives a record's data in the next one.
RECORD_UPGRADES: dict[int, Callable[[Record], dict[str, Any]]] = {}


def stored_record(fields: Mapping[str, Any], data: str | bytes, stored_format: int) -> Record:
    """The record with those fields and its data, in today's format. It is stored so when it is next written."""
    check_format(stored_format)
    try:
        record = Record(**fields, data=dict(json.loads(data)))
    except (TypeError, ValueError):
        return damaged(Record(**fields, data={}))
    for older in range(stored_format, FORMAT):
        record = replace(record, data=RECORD_UPGRADES[older](record))
    return record


def steps_left(steps: Sequence[str], version: int) -> Sequence[str]:
    """A schema's version is the number of its steps that have run, so a released step is never edited."""
    if version > len(steps):
        raise StoreError(f"The store has schema {version}, and this Dinah knows up to {len(steps)}. Upgrade Dinah.")
    return steps[version:]
