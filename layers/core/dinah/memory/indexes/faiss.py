"""The vector index on FAISS: exact search over small files, so that a write rewrites little.

Each file is a flat FAISS index, then its ids as JSON, then their length. Nothing is kept in memory between calls, so
what another process forgets is gone here too.
"""

import heapq
import json
import os
import sys
from collections.abc import Collection, Mapping
from itertools import count
from pathlib import Path

import faiss
import numpy as np

from dinah.core.batches import batches
from dinah.memory.indexes.common import check_vector, check_vectors, name_in_partition
from dinah.memory.indexes.folder import FORGET_SECONDS, PUT_SECONDS, SEARCH_SECONDS, IndexFolder, delete_folder
from dinah.memory.indexes.index import Space, Vector

_FILE_VECTORS = 1024
_LENGTH_BYTES = 8
_UNFINISHED = "unfinished"
_WITHOUT_COPYING = faiss.IO_FLAG_MMAP_IFC if sys.platform == "linux" else 0


class FaissIndex:
    def __init__(self, root: Path) -> None:
        self._folder = IndexFolder(root, (RuntimeError, ValueError))

    def put(self, space: Space, vectors: Mapping[str, Vector]) -> None:
        check_vectors(space, vectors)
        with self._folder.holding(space.partition, PUT_SECONDS) as partition:
            folder = partition / name_in_partition(space)
            folder.mkdir(parents=True, exist_ok=True)
            new, room = dict(vectors), {}
            for path in folder.glob("*.faiss"):
                ids = _ids(path)
                if changed := {id_: new.pop(id_) for id_ in new.keys() & ids}:
                    _save(path, _load(path) | changed)
                room[path] = _FILE_VECTORS - len(ids)
            for path, free in room.items():
                if added := {id_: new.pop(id_) for id_ in list(new)[:free]}:
                    _save(path, _load(path) | added)
            unused = (path for number in count() if (path := folder / f"{number}.faiss") not in room)
            for batch in batches(new.items(), _FILE_VECTORS):
                _save(next(unused), dict(batch))

    def nearest(self, space: Space, vector: Vector, limit: int) -> list[tuple[str, float]]:
        check_vector(space, vector)
        if limit < 1:
            return []
        query = np.array([vector], dtype=np.float32)
        with self._folder.holding(space.partition, SEARCH_SECONDS) as partition:
            found = []
            for path in (partition / name_in_partition(space)).glob("*.faiss"):
                index = faiss.read_index(str(path), _WITHOUT_COPYING)
                cosines, rows = index.search(query, min(limit, index.ntotal))
                found += [
                    (float(cosine), path, row) for cosine, row in zip(cosines[0], rows[0], strict=True) if row >= 0
                ]
            best = heapq.nlargest(limit, found)
            ids = {path: _ids(path) for path in {path for _, path, _ in best}}
        return [(ids[path][row], cosine) for cosine, path, row in best]

    def remove(self, partition: str, ids: Collection[str]) -> None:
        unwanted = set(ids)
        with self._folder.holding(partition, FORGET_SECONDS) as folder:
            for path in list(folder.glob(f"*/{_UNFINISHED}")):  # left by a crash
                path.unlink()
            for path in list(folder.glob("*/*.faiss")):
                if not unwanted.isdisjoint(_ids(path)):
                    _save(path, {id_: vector for id_, vector in _load(path).items() if id_ not in unwanted})

    def drop(self, partition: str) -> None:
        with self._folder.holding(partition, FORGET_SECONDS) as folder:
            delete_folder(folder)

    def close(self) -> None:
        """Nothing stays open."""


def _ids(path: Path) -> list[str]:
    with path.open("rb") as file:
        end = file.seek(-_LENGTH_BYTES, os.SEEK_END)
        length = int.from_bytes(file.read())
        file.seek(end - length)
        return list(json.loads(file.read(length)))


def _load(path: Path) -> dict[str, Vector]:
    index = faiss.read_index(str(path))
    return dict(zip(_ids(path), index.reconstruct_n(0, index.ntotal), strict=True))


def _save(path: Path, vectors: Mapping[str, Vector]) -> None:
    if not vectors:
        path.unlink()
        return
    matrix = np.array(list(vectors.values()), dtype=np.float32)
    index = faiss.IndexFlatIP(matrix.shape[1])
    index.add(matrix)
    ids = json.dumps(list(vectors)).encode()
    unfinished = path.with_name(_UNFINISHED)
    with unfinished.open("wb") as file:
        file.write(faiss.serialize_index(index).tobytes() + ids + len(ids).to_bytes(_LENGTH_BYTES))
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)
