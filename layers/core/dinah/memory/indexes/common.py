"""What the indexes share: names that any service or file system takes, and the same refusals."""

import hashlib
from collections.abc import Mapping

from dinah.core.errors import StoreError
from dinah.memory.indexes.index import Space, Vector

MAX_ID_CHARACTERS = 512


def digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:32]


def name_in_partition(space: Space) -> str:
    return f"{digest(space.model)}-{space.dimensions}"


def check_vector(space: Space, vector: Vector) -> None:
    if len(vector) != space.dimensions:
        raise StoreError(f"A vector has {len(vector)} dimensions, and {space.model} should give {space.dimensions}.")


def check_vectors(space: Space, vectors: Mapping[str, Vector]) -> None:
    for id_, vector in vectors.items():
        check_vector(space, vector)
        if not 0 < len(id_) <= MAX_ID_CHARACTERS:
            raise StoreError(f"A vector's id takes 1 to {MAX_ID_CHARACTERS} characters.")
