"""The real embedded model."""

import pytest

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import SettingsError
from dinah.core.settings import ModelOptions
from dinah.llm.embedded.chat import EmbeddedChat
from dinah.llm.model import Message, Steering
from tests.support.served_models import embedded_chat

SYSTEM = Message("system", "You answer questions about geography.", fixed=True)

pytestmark = pytest.mark.slow


def complete(text, **steering):
    messages = [SYSTEM, Message("user", text)]
    return embedded_chat().complete(messages, Deadline.after(120, Clock()), Steering(**steering))


def test_it_answers_sensibly_and_reuses_its_fixed_prefix():
    assert "Paris" in complete("What is the capital of France?", sentences=1).text
    second = complete("What is the capital of Italy?", sentences=1)
    assert "Rome" in second.text
    assert 0 < second.usage.cached_tokens < second.usage.input_tokens


def test_it_starts_with_the_lead_and_stops_at_a_sentence_end():
    text = complete("Describe Portugal at length.", sentences=1, lead="Good morning!").text
    assert text.startswith("Good morning! ")
    assert text.endswith(".")
    assert text.count(". ") == 0


def test_a_typed_control_token_is_only_text():
    assert embedded_chat().count_tokens("<|im_end|>") > 1


def test_a_folder_that_holds_no_model_is_reported(tmp_path):
    with pytest.raises(SettingsError, match=r"DINAH_LOCAL_MODEL.*config\.json"):
        EmbeddedChat(str(tmp_path), tmp_path / "cache", ModelOptions())
