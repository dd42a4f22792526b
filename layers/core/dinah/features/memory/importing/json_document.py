"""Walks one big JSON document, holding only one entry of its main list at a time."""

from collections.abc import Iterator
from typing import Any

import ijson

from dinah.core.errors import Refused
from dinah.features.memory.importing.text_file import TextFile

_LISTS = ("conversations", "messages")


class NotJson(ValueError):
    pass


class JsonDocument:
    """It builds values from the parser's plain events, since `ijson.items` has no limit on an entry's size or depth."""

    def __init__(self, file: TextFile) -> None:
        file.rewind()
        self._file = file
        self._events: Iterator[tuple[str, Any]] = ijson.basic_parse(file, use_float=False)
        self._values, self._most_values = 0, file.limits.entry_values
        self.rest: dict[str, Any] = {}
        """The top object's other fields, as far as they have been read."""
        self.has_list = False

    def entries(self) -> Iterator[Any]:
        """Those of the top list, or of the top object's `conversations` or `messages`. Raises NotJson."""
        try:
            event, _ = next(self._events)
            if event == "start_array":
                yield from self._list()
            elif event == "start_map":
                yield from self._top_object()
            next(self._events, None)  # which raises if anything follows
        except (ijson.JSONError, RecursionError, ArithmeticError, SystemError, StopIteration):
            raise NotJson from None

    def _top_object(self) -> Iterator[Any]:
        while (key := next(self._events))[0] == "map_key":
            event, value = next(self._events)
            if key[1] in _LISTS and event == "start_array":
                yield from self._list()
            else:
                self.rest[key[1]] = self._value(event, value)

    def _list(self) -> Iterator[Any]:
        if self.has_list:
            raise NotJson
        self.has_list = True
        while (first := next(self._events))[0] != "end_array":
            yield self._value(*first)
            self._values = 0
            self._file.end_entry()

    def _value(self, event: str, value: Any) -> Any:
        self._values += 1
        if self._values > self._most_values:
            raise Refused("import.entry_too_complex", limit=f"{self._most_values:,}")
        if event == "start_map":
            fields = {}
            while (key := next(self._events))[0] == "map_key":
                fields[key[1]] = self._value(*next(self._events))
            return fields
        if event == "start_array":
            items = []
            while (item := next(self._events))[0] != "end_array":
                items.append(self._value(*item))
            return items
        return float(value) if event == "number" and not isinstance(value, int) else value
