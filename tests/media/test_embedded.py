"""The real small models. The first run downloads them."""

import os
import threading

import numpy as np
import pytest
from PIL import ImageDraw

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, Refused, SettingsError
from dinah.core.settings import Settings
from dinah.llm.embedded import waveform
from dinah.llm.embedded.speech import EmbeddedSpeech
from dinah.llm.embedded.vision import EmbeddedVision
from dinah.llm.transcripts import MAX_SECONDS
from dinah.media.loader import Loader
from tests.media.making import RATE, SOUND_FORMATS, VOICE, b64, recoded, red_circle, saved, silence, wav

VALUES = {
    "DINAH_LOCAL_SPEECH_MODEL": "openai/whisper-tiny",
    "DINAH_MODEL_CACHE": os.environ.get("DINAH_MODEL_CACHE", ""),
}
SETTINGS = Settings.parse(VALUES)
CIRCLE = saved(red_circle(), "jpeg")

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def speech():
    return EmbeddedSpeech(SETTINGS.local_speech_model, SETTINGS.model_cache)


@pytest.fixture(scope="module")
def vision():
    return EmbeddedVision(SETTINGS.local_vision_model, SETTINGS.model_cache)


def test_with_no_endpoint_a_picture_and_a_voice_message_become_text(reader_with, deadline):
    sources = [b64(CIRCLE), b64(VOICE), b64(silence(3))]
    perceived = reader_with(VALUES).perceive(sources, allow_paths=False, deadline=deadline)
    seen, heard = perceived.perceptions
    assert (seen.kind, heard.kind) == ("image", "audio")
    assert "red" in seen.text
    assert "circle" in seen.text
    assert "sister is coming to visit" in heard.text
    assert [problem.message_key for problem in perceived.problems] == ["media.no_speech"]


def test_the_vision_model_answers_the_question_it_is_given(vision, deadline):
    picture = red_circle()
    ImageDraw.Draw(picture).text((160, 520), "HELLO", "black", font_size=100)
    assert "hello" in vision.describe(saved(picture, "jpeg"), "What word is written?", deadline).text.lower()


def test_the_vision_model_stops_at_the_deadline(vision, clock):
    with pytest.raises(ModelError, match="timeout"):
        vision.describe(CIRCLE, "What is this?", Deadline.after(0, clock))


@pytest.mark.parametrize("format_name", SOUND_FORMATS)
def test_each_sound_format_is_heard(format_name, speech, deadline):
    assert "sister is coming to visit" in speech.transcribe(recoded(VOICE, format_name), deadline).text


def test_a_sentence_across_the_thirty_second_mark_is_heard_whole(speech, deadline):
    voice = waveform.decode(VOICE)
    sound = wav(np.concatenate([voice, np.zeros(29 * RATE - len(voice)), voice]))
    assert speech.transcribe(sound, deadline).text.count("sister is coming to visit") == 2


@pytest.mark.parametrize(
    "samples",
    [np.random.default_rng(0).normal(0, 0.02, 5 * RATE), 0.05 * np.sin(np.arange(5 * RATE) * 0.0236)],
    ids=["hiss", "hum"],
)
def test_noise_gives_no_words(samples, speech, deadline):
    assert speech.transcribe(wav(samples), deadline).text == ""


def test_the_speech_model_stops_at_the_deadline(speech, clock):
    with pytest.raises(ModelError, match="timeout"):
        speech.transcribe(VOICE, Deadline.after(0, clock))


def test_decoding_stops_at_the_limit():
    assert len(waveform.decode(silence(MAX_SECONDS + 20))) == MAX_SECONDS * RATE


def test_a_playlist_cannot_make_the_decoder_read_another_file(speech, deadline, tmp_path):
    (tmp_path / "voice.ogg").write_bytes(VOICE)
    with pytest.raises(ModelError, match="bad_request"):
        speech.transcribe(b"ffconcat version 1.0\nfile voice.ogg\n", deadline)


def test_a_model_that_cannot_be_had_is_a_problem_and_the_log_says_why(reader_with, deadline, tmp_path, caplog):
    reader = reader_with({"DINAH_LOCAL_SPEECH_MODEL": str(tmp_path), "DINAH_MODEL_CACHE": str(tmp_path)})
    perceived = reader.perceive([b64(VOICE)], allow_paths=False, deadline=deadline)
    assert [problem.message_key for problem in perceived.problems] == ["media.model_missing"]
    assert any("DINAH_LOCAL_SPEECH_MODEL" in getattr(record, "cause", "") for record in caplog.records)


def test_a_download_that_outlasts_its_turn_serves_the_next(clock, deadline):
    arrived, downloads = threading.Event(), ["model"]
    loader = Loader(lambda: arrived.wait() and downloads.pop())
    with pytest.raises(Refused, match="model_loading"):
        loader.get(Deadline.after(0, clock))
    arrived.set()
    assert [loader.get(deadline), loader.get(deadline)] == ["model", "model"]


def test_a_failed_download_is_tried_again(deadline):
    failures = [SettingsError("offline")]

    def load():
        if failures:
            raise failures.pop()
        return "model"

    loader = Loader(load)
    with pytest.raises(Refused, match="model_missing"):
        loader.get(deadline)
    assert loader.get(deadline) == "model"
