"""Collections that are filled when they are first read, so that a job loads only what it uses."""

import threading
from collections import UserDict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, TypeVar

Item = TypeVar("Item")


class LateList(Sequence[Item]):
    def __init__(self, load: Callable[[], Iterable[Item]]) -> None:
        self._items = cache(lambda: tuple(load()))

    def __getitem__(self, index: Any) -> Any:
        return self._items()[index]

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items())

    def __len__(self) -> int:
        return len(self._items())


class LateDict(UserDict[str, Item]):
    def __init__(self, load: Callable[[], dict[str, Item]]) -> None:
        self._load = load

    @cached_property
    def data(self) -> dict[str, Item]:  # type: ignore[override]
        return self._load()


class OneByOne(Mapping[str, Item]):
    """Each value is made once, when it is first asked for."""

    def __init__(self, names: Collection[str], make: Callable[[str], Item]) -> None:
        self._names, self._make = names, make
        self._made: dict[str, Item] = {}
        self._making = threading.RLock()

    def __getitem__(self, name: str) -> Item:
        if name not in self._names:
            raise KeyError(name)
        with self._making:
            if name not in self._made:
                self._made[name] = self._make(name)
            return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
