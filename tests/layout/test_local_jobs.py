"""The jobs of a chat on this machine."""

import time

import pytest

from dinah.core.errors import StoreError
from dinah.core.jobs import Job, JobType
from dinah.core.turns import Turn
from dinah.memory.audience import Audience


def test_one_persons_failed_indexing_holds_up_nobody_elses(make_chat, monkeypatch):
    chat = make_chat()
    index = chat.engine.memory.index

    def failing(audience, deadline):
        if audience.owner == "ana":
            raise StoreError("down")
        index(audience, deadline)

    monkeypatch.setattr(chat.engine.memory, "index", failing)
    for user in ("ana", "bob"):
        chat.take(Turn(text="The kiln is hot", user=user))
    chat.settle()
    assert chat.engine.memory.archive.count(Audience.dm("agatha", "bob").partition) == 2


@pytest.mark.parametrize("asks_for_more", [False, True])
def test_closing_gives_a_long_job_one_run_and_no_more(make_chat, asks_for_more):
    chat, runs = make_chat(), []
    chat.engine.catalogue.job_types.append(JobType("long", is_long=True))

    def run(job, _deadline):
        runs.append(job)
        while not chat._runner._is_finishing:
            time.sleep(0.01)
        if asks_for_more and len(runs) < 5:
            chat.engine.scheduler.soon(Job.new("long"))

    chat._worker._handlers["long"] = run
    chat.engine.scheduler.soon(Job.new("long"))
    chat.close()
    assert len(runs) == 1
