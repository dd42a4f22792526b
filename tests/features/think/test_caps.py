import threading
import time

import pytest

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import ModelError
from dinah.core.turns import Turn
from dinah.features.think.thinker import in_time
from dinah.llm.spending import Payer
from tests.fakes.models import completion, failure
from tests.features.think.script import ANSWER, step_of
from tests.support.bot import incoming


def test_at_the_cap_on_calls_it_answers_from_the_best_so_far(think, models, store, clock):
    reply = think(DINAH_DEEP_CALLS="12")
    tree = reply.data["tree"]
    assert (reply.messages, tree["best"], tree["stopped_by"]) == ([ANSWER], ["2"], "calls")
    assert "limit on model calls" in reply.notices[-1]
    assert store.counters(f"usage#{clock.now().date()}")["calls"] == len(models.chats) == 7


def test_retries_the_fallback_and_shortening_all_count(think, models):
    def flaky(chat):
        return failure(503) if chat["model"] == "big" else "This goes on for rather a long time. " * 100

    models.default = flaky
    reply = think(persona="agatha", DINAH_DEEP_CALLS="10", DINAH_FALLBACK_MODEL="spare")
    assert reply.messages
    assert len(models.chats) == 10


@pytest.mark.parametrize("cap", [50_000, 70_000, 90_000])
def test_a_model_that_uses_all_of_its_output_stays_under_the_cap_on_tokens(think, models, script, store, clock, cap):
    def spendthrift(chat):
        return completion(script(chat), usage={"prompt_tokens": len(str(chat)) // 4, "completion_tokens": 4096})

    models.default = spendthrift
    reply = think(DINAH_DEEP_TOKENS=f"{cap:,}")
    used = store.counters(f"usage#{clock.now().date()}")
    assert (reply.messages, reply.data["tree"]["stopped_by"]) == ([ANSWER], "tokens")
    assert reply.data["tree"]["best"]
    assert used["input_tokens"] + used["output_tokens"] <= cap


def test_every_branch_is_charged_to_the_person_who_asked(make_chat, script, clock):
    chat = make_chat("alisa")
    chat.take(Turn(text="Why?", user="ana", deep=True))
    gauges = {each.kind: each.spent.tokens for each in chat.engine.budgets.gauges(Payer("ana", None, clock.now()))}
    assert gauges["person"] == gauges["day"] == 19 * 110


def test_a_cap_with_no_room_for_one_call_is_named(think, models):
    reply = think(DINAH_DEEP_TOKENS="30000", DINAH_MODEL_OPTIONS='{"big": {"output_tokens": 32000}}')
    assert "DINAH_DEEP_TOKENS" in reply.error
    assert models.requests == []


def test_when_time_runs_out_there_is_still_time_to_answer(think, script, clock, models):
    script.instead["judge", "pieces"] = lambda _: clock.skip(150)
    reply = think()
    assert (reply.messages, reply.data["tree"]["stopped_by"]) == ([ANSWER], "time")
    assert len(reply.data["tree"]["best"]) == 1
    assert not [chat for chat in models.chats if " " in step_of(chat)[1]]


def test_a_slow_branch_does_not_cost_the_others_their_second_level(make_chat, script, clock):
    others_done = threading.Event()
    script.instead["branch", "direct"] = lambda _: others_done.wait(30) and clock.skip(75)
    chat, question = make_chat("alisa", DINAH_MODEL_TIMEOUT="200"), incoming(text="Why?", deep=True)
    tree = chat.respond(question, lambda text: " 2 " in text and others_done.set()).outgoing.reply.data["tree"]
    assert (tree["branches"][0]["failure"], tree["best"]) == ("time", ["2", "2.2"])


def test_a_deep_turn_has_its_own_deadline(make_chat, script, clock):
    engine, spent = make_chat().engine, Deadline.after(0, clock)
    light, deep = (engine.conversation.take(incoming(text="Why?", deep=deep), spent).reply for deep in (False, True))
    assert "too long" in light.error
    assert deep.messages == [ANSWER]


def test_work_that_ignores_its_deadline_is_not_waited_for():
    with pytest.raises(ModelError, match="timeout"):
        in_time(lambda: time.sleep(5), Deadline.after(0.05, Clock()))
