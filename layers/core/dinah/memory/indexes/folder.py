"""The folder of an index that lives in files, which one thread of one process uses at a time."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from dinah.core.errors import StoreError
from dinah.memory.indexes.common import digest

# How long each waits for its turn. A reply goes on without a search; forgetting has to happen.
SEARCH_SECONDS, PUT_SECONDS, FORGET_SECONDS = 2, 10, 120


class IndexFolder:
    def __init__(self, root: Path, faults: tuple[type[Exception], ...]) -> None:
        """`faults` are what the index's library raises."""
        self._root = root
        self._faults: tuple[type[Exception], ...] = (OSError, *faults)
        self._lock = threading.Lock()

    @contextmanager
    def holding(self, partition: str, wait_seconds: float) -> Iterator[Path]:
        """The partition's own folder, which may not exist."""
        try:
            self._root.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._root.mkdir(exist_ok=True, mode=0o700)
            if not self._lock.acquire(timeout=wait_seconds):
                raise TimeoutError
            try:
                with FileLock(self._root / "lock", timeout=wait_seconds):
                    yield self._root / digest(partition)
            finally:
                self._lock.release()
        except TimeoutError as error:
            raise StoreError(f"The vector index in {self._root} is busy. Try again.") from error
        except self._faults as error:
            raise StoreError(
                f"The vector index in {self._root} cannot be used ({type(error).__name__}). "
                "If it is damaged, delete that folder and run `dinah memory reindex`."
            ) from error


def delete_folder(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
