"""What every VectorIndex promises."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from dinah.core.errors import StoreError
from dinah.memory.indexes.index import Space

SPACE = Space("ana", "small", 3)
X, Y, BETWEEN = [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.6, 0.8, 0.0]
in_files = pytest.mark.parametrize("index_settings", ["faiss", "chroma"], indirect=True)


def ids(index, space=SPACE, vector=X, limit=10):
    return [id_ for id_, _ in index.nearest(space, vector, limit)]


def random_vectors(count, dimensions):
    matrix = np.random.default_rng(0).normal(size=(count, dimensions)).astype(np.float32)
    return {f"id-{row}-end": vector / np.linalg.norm(vector) for row, vector in enumerate(matrix)}


def test_the_nearest_come_first_with_their_cosines(index):
    index.put(SPACE, {"y": Y, "x": X, "opposite": [-1.0, 0.0, 0.0], "between": BETWEEN})
    found = index.nearest(SPACE, X, 10)
    assert [id_ for id_, _ in found] == ["x", "between", "y", "opposite"]
    assert [cosine for _, cosine in found] == pytest.approx([1, 0.6, 0, -1], abs=1e-5)
    assert (ids(index, limit=2), ids(index, limit=0)) == (["x", "between"], [])

    index.put(SPACE, {"x": Y, "y": X})
    assert ids(index) == ["y", "between", "x", "opposite"]


def test_what_was_never_written_is_empty_and_can_be_removed(index):
    index.remove("ana", ["x"])
    index.drop("ana")
    assert ids(index) == []
    index.put(SPACE, {})
    index.remove("ana", [])
    assert ids(index) == []


def test_spaces_stay_apart_and_forgetting_reaches_each_of_one_partition(index, make_index, index_settings):
    spaces = [SPACE, replace(SPACE, model="other"), replace(SPACE, dimensions=4), replace(SPACE, partition="ana2")]

    def padded(vector, space):
        return vector + [0.0] * (space.dimensions - 3)

    def held():
        return [ids(index, space, padded(X, space)) for space in spaces]

    for number, space in enumerate(spaces):
        index.put(space, {"shared": padded(X, space), str(number): padded(Y, space)})
    assert held() == [["shared", "0"], ["shared", "1"], ["shared", "2"], ["shared", "3"]]
    assert ids(index, replace(SPACE, model="unused")) == []

    index.close()
    index = make_index(index_settings)  # which has never heard of those models
    index.remove("ana", {"shared", "1", "absent"})
    assert held() == [["0"], [], ["2"], ["shared", "3"]]
    index.drop("ana")
    assert held() == [[], [], [], ["shared", "3"]]
    index.put(SPACE, {"again": X})
    assert ids(index) == ["again"]


def test_names_are_any_text(index):
    space = Space("../dm:żółć/😀 '; --\0" * 20, "org/Model:v1", 3)
    names = ["😀" * 512, "a", "A", "é", "e\u0301", "'\"\\%_ \n", "nul\0one", "nul\0two", "../x"]
    index.put(space, dict.fromkeys(names, X))
    assert sorted(ids(index, space)) == sorted(names)
    index.remove(space.partition, names[:2])
    assert sorted(ids(index, space)) == sorted(names[2:])


@pytest.mark.parametrize(("count", "dimensions"), [(2100, 8), (50, 3072)])
def test_more_than_one_request_or_file_holds(index, count, dimensions):
    space, vectors = Space("ana", "m", dimensions), random_vectors(count, dimensions)
    names = list(vectors)
    index.put(space, {name: vectors[name] for name in names[:10]})
    index.put(space, vectors)
    for name in names[:: count // 5]:
        best = sorted(names, key=lambda other: -vectors[other] @ vectors[name])[:3]
        assert ids(index, space, vectors[name], 3) == best
    index.remove("ana", names[1:-1])
    assert ids(index, space, vectors[names[0]]) == [names[0], names[-1]]


def test_bad_vectors_are_refused_alike(index):
    for vectors, cause in [({"a": X, "b": [1.0]}, "1 dimensions"), ({"a" * 513: X}, "512"), ({"": X}, "512")]:
        with pytest.raises(StoreError, match=cause):
            index.put(SPACE, vectors)
    with pytest.raises(StoreError, match="1 dimensions"):
        index.nearest(SPACE, [1.0], 1)
    assert ids(index) == []


def test_threads_that_start_at_once_lose_nothing(index):
    def work(number):
        index.put(SPACE, {str(number): X})
        return str(number) in ids(index)

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(6)))
    assert sorted(ids(index)) == list("012345")


@in_files
def test_what_is_removed_is_in_no_file(index, index_settings):
    space, vectors = Space("ana", "m", 8), random_vectors(1100, 8)

    def traces(name):
        files = [path.read_bytes() for path in Path(index_settings["DINAH_HOME"]).rglob("*") if path.is_file()]
        return [any(trace in content for content in files) for trace in (name.encode(), vectors[name].tobytes())]

    index.put(space, vectors)
    index.remove("ana", ["id-5-end"])
    assert (traces("id-5-end"), traces("id-6-end")) == ([False, False], [True, True])
    index.drop("ana")
    assert traces("id-6-end") == [False, False]


_OTHER_PROCESS = """
import json, sys
from dinah.core.settings import Settings
from dinah.memory.indexes.index import Space
from dinah.memory.indexes.factory import open_index

index, space = open_index(Settings.parse(json.loads(sys.argv[1]))), Space("ana", "small", 3)
index.remove("ana", ["forgotten"])
print(flush=True)
for number in range(10):
    index.put(space, {f"theirs {number}": [0, 1, 0]})
"""


@in_files
def test_a_second_process_forgets_and_writes_beside_the_first(index, index_settings):
    index.put(SPACE, {"forgotten": X})
    assert ids(index) == ["forgotten"]
    Path(".env").write_text("DINAH_PERSONA=zoé", encoding="utf-16")  # which a library might try to read
    command = [sys.executable, "-c", _OTHER_PROCESS, json.dumps(index_settings)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        for number in range(10):
            index.put(SPACE, {f"ours {number}": X})
    assert other.returncode == 0
    assert set(ids(index, limit=50)) == {f"{whose} {number}" for whose in ("ours", "theirs") for number in range(10)}


@in_files
def test_a_search_does_not_wait_long_for_a_busy_index(index, index_settings, monkeypatch):
    index.put(SPACE, {"x": X})
    monkeypatch.setattr(f"{type(index).__module__}.SEARCH_SECONDS", 0.05)
    lock = FileLock(Path(index_settings["DINAH_HOME"], index_settings["DINAH_VECTOR_INDEX"], "lock"))
    with lock, pytest.raises(StoreError, match="busy"):
        ids(index)
    assert ids(index) == ["x"]


@in_files
def test_damaged_files_are_named_and_can_still_be_dropped(index, make_index, index_settings):
    index.put(SPACE, {"x": X})
    index.close()
    for path in Path(index_settings["DINAH_HOME"]).rglob("*"):
        if path.suffix in (".faiss", ".sqlite3"):
            path.write_bytes(b"damaged" * 1000)
    index = make_index(index_settings)
    for use in (lambda: ids(index), lambda: index.put(SPACE, {"y": Y}), lambda: index.remove("ana", ["x"])):
        with pytest.raises(StoreError, match="dinah memory reindex"):
            use()
    index.drop("ana")
    index.put(SPACE, {"y": Y})
    assert ids(index) == ["y"]
