"""With the real embedder and reranker."""

import json
import threading
from contextvars import copy_context

import pytest

from dinah.core.errors import SettingsError, StoreError
from dinah.core.waiting import is_crowded
from dinah.llm.embedded.reranker import EmbeddedReranker
from tests.fakes.models import failure
from tests.fakes.server import Response
from tests.memory.archive.rig import PARTITION, ListIndex, Watched, chatter, down

FACT, REWORDED = "I play the cello on Sundays.", "Which musical instrument is mine?"
LAPTOP = {"DINAH_EMBEDDING_MODEL": ""}

pytestmark = pytest.mark.slow


def test_on_lambda_a_line_500_exchanges_back_is_found_with_no_word_in_common(on_lambda):
    rig = on_lambda()
    rig.add(FACT, *chatter(500), "The surgeon dropped an instrument.", *chatter(500))

    assert not rig.archive.words.terms(FACT) & rig.archive.words.terms(REWORDED)
    assert FACT in on_lambda().find(REWORDED, limit=3)


def test_a_laptop_finds_by_meaning_and_writes_nothing_to_do_so(make_rig, store):
    watched = Watched(store)
    rig = make_rig(watched, **LAPTOP)
    rig.archive.prepare()
    rig.add(FACT, *chatter(70))
    watched.calls.clear()

    assert rig.find(REWORDED)[0] == FACT
    assert rig.find("Explain quantum chromodynamics") == []
    assert not {"write", "add"} & set(watched.calls)


def test_only_english_is_reranked_and_nothing_in_a_crowd(make_rig, monkeypatch):
    asked, score = [], EmbeddedReranker.score
    monkeypatch.setattr(EmbeddedReranker, "score", lambda *given: asked.append(given[1]) or score(*given))
    rig = make_rig(**LAPTOP)
    rig.add(
        "Mój kot ma na imię Filemon", "Kot sąsiada jest rudy", "My cat is Tom", "The cat sleeps", "猫が好き", "猫の名前"
    )

    assert rig.find("jak ma na imię mój kot?")[0] == "Mój kot ma na imię Filemon"
    assert rig.find("猫の名前は？")[0] == "猫の名前"
    assert rig.find("what is my cat's name?")[0] == "My cat is Tom"
    in_a_crowd = copy_context()
    in_a_crowd.run(is_crowded.set, lambda: True)
    assert "My cat is Tom" in in_a_crowd.run(rig.find, "what is my cat called?")
    assert asked == ["what is my cat's name?"]


def test_each_text_is_embedded_once_and_metered(on_lambda, endpoint, store, clock):
    rig = on_lambda(DINAH_EMBEDDING_MODEL=endpoint.embedding_model)
    lines = chatter(2)
    rig.add(*lines, partitions=[PARTITION, type(PARTITION)("other", "dm:ana", "ana")])
    rig.add(*lines)
    question = rig.ask(REWORDED)
    for _ in range(2):
        rig.archive.search(question, [PARTITION], limit=3)
    rig.find("ok")

    assert endpoint.embedded == [*(each.text for each in lines), REWORDED]
    assert store.counters(f"usage#{clock.now().date()}")["calls"] == 2


def test_closeness_goes_by_meaning_and_by_words_without_it(on_lambda, rig):
    texts = [FACT, "My aunt lives in Peru."]
    served = on_lambda()
    quantized_vectors = json.loads(json.dumps(served.archive.quantized_vectors(texts, served.deadline)))
    near, far = map(served.ask(REWORDED).closeness, texts, quantized_vectors)

    assert 1 >= near > far + 0.15 >= 0.15
    assert rig.archive.quantized_vectors(texts, rig.deadline) == [None, None]
    assert [each > 0 for each in map(rig.ask("my aunts").closeness, texts, quantized_vectors)] == [False, True]


@pytest.mark.parametrize(
    "answer",
    [
        failure(500),
        failure(404),
        Response(body={"data": []}),
        Response(body={"data": [{"embedding": [0.0, 0.0]}]}),
        Response(body={"data": [{"embedding": "?"}]}),
    ],
)
def test_without_the_embedder_words_answer_and_the_vectors_come_later(on_lambda, endpoint, clock, answer):
    rig = on_lambda()
    endpoint._embed = lambda _: answer
    rig.add(FACT)
    asked = len(endpoint.requests)

    assert (rig.find("cello"), rig.find(REWORDED)) == ([FACT], [])
    assert len(endpoint.requests) == asked

    del endpoint._embed
    clock.skip(60)
    rig.add(*chatter(2))
    assert rig.find(REWORDED)[0] == FACT


def test_a_line_that_the_endpoint_finds_too_long_is_embedded_by_its_start(on_lambda, endpoint):
    embed = endpoint._embed
    endpoint._embed = lambda asked: failure(413) if max(map(len, asked["input"])) > 512 else embed(asked)
    rig = on_lambda()
    rig.add(FACT * 30)

    assert rig.find(REWORDED) == [FACT * 30]


def test_a_slow_embedder_or_index_is_not_waited_for(on_lambda, endpoint, monkeypatch):
    index, released = ListIndex(), threading.Event()
    rig = on_lambda(index=index)
    rig.add(FACT)
    monkeypatch.setattr("dinah.memory.archive.vector_index._SECONDS", 0.1)
    index.before = lambda _: released.wait()
    assert rig.find(REWORDED) == [FACT]

    monkeypatch.setattr("dinah.llm.retrieval._SECONDS", 0.1)
    endpoint._embed = lambda _: released.wait() and failure(500)
    assert rig.find("cello") == [FACT]
    released.set()


def test_after_a_change_of_model_words_answer_until_the_lines_are_embedded_again(on_lambda, endpoint):
    on_lambda().add(FACT, *chatter(70))
    endpoint.embedding_model = "nomic-embed-text"
    rig = on_lambda()

    assert rig.find("cello")[0] == FACT
    assert rig.find(REWORDED) == []
    for each in chatter(2):
        rig.add(each)
    assert rig.find(REWORDED)[0] == FACT


def test_a_model_that_cannot_be_had_is_done_without(make_rig, tmp_path):
    (tmp_path / "empty").mkdir()
    missing = dict.fromkeys(("DINAH_LOCAL_EMBEDDING_MODEL", "DINAH_LOCAL_RERANK_MODEL"), str(tmp_path / "empty"))
    rig = make_rig(**LAPTOP, **missing, DINAH_MODEL_CACHE=str(tmp_path))
    rig.archive.prepare()
    rig.add(FACT, "The cello is old.")

    assert len(rig.find("cello")) == 2


def test_a_model_that_cannot_be_meant_is_refused_by_name(on_lambda, make_rig):
    with pytest.raises(SettingsError, match=r"DINAH_EMBEDDING_MODEL.*MiniLM.*Lambda"):
        on_lambda(DINAH_EMBEDDING_MODEL="local")
    with pytest.raises(SettingsError, match="DINAH_EMBEDDING_MODEL has no endpoint"):
        make_rig(DINAH_EMBEDDING_MODEL="text-embedding-3-small")


@pytest.mark.usefixtures("short_reach")
def test_an_index_reaches_lines_out_of_view_and_forgets_with_the_partition(on_lambda):
    index = ListIndex()
    rig = on_lambda(index=index)
    rig.add(FACT, *chatter(200))

    assert FACT not in on_lambda().find(REWORDED)
    assert FACT in rig.find(REWORDED, limit=3)
    index.before = down
    with pytest.raises(StoreError):
        rig.remove("cello")
    index.before = lambda _: None
    assert FACT not in rig.find(REWORDED)
    rig.remove("cello")
    assert len(index.vectors) == 200
    rig.archive.drop(PARTITION)
    assert index.vectors == {}


def test_what_an_index_missed_while_down_it_gets_later_or_by_a_reindex(on_lambda, clock):
    index = ListIndex()
    rig = on_lambda(index=index)
    index.before = down
    rig.add(FACT)
    assert rig.find("cello") == [FACT]

    index.before = lambda _: None
    clock.skip(60)
    rig.add("I keep bees")
    assert len(index.vectors) == 2
    index.vectors.clear()
    rig.archive.reindex(PARTITION, lambda _: None)
    assert len(index.vectors) == 2


def test_a_vector_on_its_way_to_the_index_does_not_outlive_its_line(on_lambda):
    index = ListIndex()
    other = on_lambda(index=index)
    index.before = lambda call: call == "put" and other.remove("cello")

    on_lambda(index=index).add(FACT, "I keep bees")

    assert list(index.vectors) == [(PARTITION.name, "1")]
