"""The vector index on pgvector. A search reads one space, through the key, and is exact."""

from collections.abc import Collection, Mapping

from dinah.core.batches import batches
from dinah.memory.indexes.common import check_vector, check_vectors, digest, name_in_partition
from dinah.memory.indexes.index import Space, Vector
from dinah.storage.postgres_database import PostgresDatabase

# To change the schema, add a step. The column has no fixed dimension, so that models can change.
STEPS = (
    """
    CREATE EXTENSION IF NOT EXISTS vector;
    CREATE TABLE dinah_vectors (
        shelf text COLLATE "C" NOT NULL, id bytea NOT NULL, space text COLLATE "C" NOT NULL, embedding vector NOT NULL,
        PRIMARY KEY (shelf, id, space)
    );
    ALTER TABLE dinah_vectors ALTER embedding SET STORAGE MAIN;
    ALTER TABLE dinah_vectors ENABLE ROW LEVEL SECURITY;
    """,
)
_PUT = """
INSERT INTO dinah_vectors SELECT %s, id, %s, embedding::vector
FROM unnest(%s::bytea[], %s::text[]) AS new (id, embedding)
ON CONFLICT (shelf, id, space) DO UPDATE SET embedding = excluded.embedding
"""
_NEAREST = """
SELECT id, embedding <#> %s::vector AS negative_cosine FROM dinah_vectors WHERE shelf = %s AND space = %s
ORDER BY negative_cosine LIMIT %s
"""
_BATCH = 500


class PgvectorIndex:
    def __init__(self, address: str) -> None:
        self._database = PostgresDatabase(address, "vectors", STEPS)

    def put(self, space: Space, vectors: Mapping[str, Vector]) -> None:
        check_vectors(space, vectors)
        for ids in batches(sorted(vectors), _BATCH):  # one order for all, or two writes could deadlock
            rows = [id_.encode() for id_ in ids], [_as_text(vectors[id_]) for id_ in ids]
            self._execute(_PUT, digest(space.partition), name_in_partition(space), *rows)

    def nearest(self, space: Space, vector: Vector, limit: int) -> list[tuple[str, float]]:
        check_vector(space, vector)
        rows = self._database.read(
            _NEAREST, [_as_text(vector), digest(space.partition), name_in_partition(space), limit]
        )
        return [(id_.decode(), -negative_cosine) for id_, negative_cosine in rows]

    def remove(self, partition: str, ids: Collection[str]) -> None:
        encoded = [id_.encode() for id_ in ids]
        self._execute(
            "DELETE FROM dinah_vectors WHERE shelf = %s AND id = ANY (%s::bytea[])", digest(partition), encoded
        )

    def drop(self, partition: str) -> None:
        self._execute("DELETE FROM dinah_vectors WHERE shelf = %s", digest(partition))

    def close(self) -> None:
        self._database.close()

    def _execute(self, statement: str, *values: object) -> None:
        self._database.write(lambda connection: connection.execute(statement, values))


def _as_text(vector: Vector) -> str:
    return f"[{','.join(f'{value:.9g}' for value in vector)}]"
