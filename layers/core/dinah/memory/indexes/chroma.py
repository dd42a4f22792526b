"""The vector index on embedded Chroma: a database for each partition, and in it a collection for each space.

Chroma keeps deleted ids and vectors in its files, so removing copies the rest into a new database and deletes the old.
It does not notice another process's writes either, so each write leaves a stamp, and a stale database is opened anew.
"""

import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from pydantic_settings import DotEnvSettingsSource

from dinah.core.batches import batches
from dinah.memory.indexes.common import check_vector, check_vectors, name_in_partition
from dinah.memory.indexes.folder import FORGET_SECONDS, PUT_SECONDS, SEARCH_SECONDS, IndexFolder, delete_folder
from dinah.memory.indexes.index import Space, Vector

# Chroma reads .env as it is imported, and fails on one that is not UTF-8. That file is Dinah's.
with patch.object(DotEnvSettingsSource, "_read_env_files", dict):
    import chromadb
    from chromadb.config import Settings
    from chromadb.errors import ChromaError, NotFoundError
Settings.model_config["env_file"] = None

_BATCH = 2000
_OPEN_PARTITIONS = 8
_CURRENT = "current"  # the file that holds "<the database's folder> <stamp>"


@dataclass
class _Opened:
    client: Any
    current: str


class ChromaIndex:
    def __init__(self, root: Path) -> None:
        # AttributeError is how it fails on a database that it has once failed to open.
        self._folder = IndexFolder(root, (ChromaError, RuntimeError, ValueError, AttributeError))
        self._opened: dict[Path, _Opened] = {}  # the last used comes last

    def put(self, space: Space, vectors: Mapping[str, Vector]) -> None:
        check_vectors(space, vectors)
        with self._folder.holding(space.partition, PUT_SECONDS) as folder:
            if not _current(folder):
                with self._replacing_the_database(folder):
                    pass
            opened = self._open(folder)
            opened.current = _stamp(folder, opened.current.split()[0])
            collection = _collection(opened.client, name_in_partition(space))
            for ids in batches(vectors, _BATCH):
                collection.upsert(ids, np.array([vectors[id_] for id_ in ids], dtype=np.float32))

    def nearest(self, space: Space, vector: Vector, limit: int) -> list[tuple[str, float]]:
        check_vector(space, vector)
        with self._folder.holding(space.partition, SEARCH_SECONDS) as folder:
            if limit < 1 or not _current(folder):
                return []
            try:
                collection = self._open(folder).client.get_collection(name_in_partition(space), embedding_function=None)
            except NotFoundError:
                return []
            found = collection.query(np.array([vector], dtype=np.float32), n_results=limit, include=["distances"])
        return [(id_, 1 - distance) for id_, distance in zip(found["ids"][0], found["distances"][0], strict=True)]

    def remove(self, partition: str, ids: Collection[str]) -> None:
        unwanted = set(ids)
        with self._folder.holding(partition, FORGET_SECONDS) as folder:
            if _current(folder):
                collections = self._open(folder).client.list_collections()
                held = [(each, each.get(include=[])["ids"]) for each in collections]
                if any(not unwanted.isdisjoint(its_ids) for _, its_ids in held):
                    with self._replacing_the_database(folder) as client:
                        for old, its_ids in held:
                            new = _collection(client, old.name)
                            for kept in batches((id_ for id_ in its_ids if id_ not in unwanted), _BATCH):
                                found = old.get(kept, include=["embeddings"])
                                new.add(found["ids"], found["embeddings"])
            for database in list(folder.glob("*/")):  # the one replaced, and any that a crash left
                if database.is_dir() and not _current(folder).startswith(database.name):
                    delete_folder(database)

    def drop(self, partition: str) -> None:
        with self._folder.holding(partition, FORGET_SECONDS) as folder:
            self._close(folder)
            (folder / _CURRENT).unlink(missing_ok=True)
            delete_folder(folder)

    def close(self) -> None:
        for folder in list(self._opened):
            self._close(folder)

    def _open(self, folder: Path) -> _Opened:
        current = _current(folder)
        if folder in self._opened and self._opened[folder].current != current:
            self._close(folder)
        opened = self._opened.pop(folder, None) or _Opened(_client(folder / current.split()[0]), current)
        self._opened[folder] = opened
        if len(self._opened) > _OPEN_PARTITIONS:
            self._close(next(iter(self._opened)))
        return opened

    def _close(self, folder: Path) -> None:
        if opened := self._opened.pop(folder, None):
            opened.client.close()

    @contextmanager
    def _replacing_the_database(self, folder: Path) -> Iterator[Any]:
        """An empty database, which becomes the partition's once it has been filled."""
        name = uuid.uuid4().hex
        with closing(_client(folder / name)) as client:
            yield client
        self._close(folder)
        _stamp(folder, name)


def _client(database: Path) -> Any:
    settings = Settings(
        anonymized_telemetry=False,
        chroma_api_impl="chromadb.api.rust.RustBindingsAPI",  # whatever the environment says: never a server
    )
    return chromadb.PersistentClient(database, settings)


def _collection(client: Any, name: str) -> Any:
    # Without `embedding_function=None` Chroma would bring a model of its own.
    return client.get_or_create_collection(name, configuration={"hnsw": {"space": "ip"}}, embedding_function=None)


def _current(folder: Path) -> str:
    path = folder / _CURRENT
    return path.read_text().strip() if path.exists() else ""


def _stamp(folder: Path, database: str) -> str:
    current = f"{database} {uuid.uuid4().hex}"
    (folder / "next").write_text(current)
    (folder / "next").replace(folder / _CURRENT)
    return current
