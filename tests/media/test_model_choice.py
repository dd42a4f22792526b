import sys

import pytest

from dinah.core.errors import SettingsError
from dinah.core.settings import Settings
from dinah.media.model_choice import speech_models, vision_model

OPENAI = {"OPENAI_API_KEY": "key", "DINAH_MODEL": "big"}
OTHER = {"OPENAI_BASE_URL": "http://models.test/v1", "DINAH_MODEL": "big"}


@pytest.fixture
def _on_lambda(monkeypatch):
    monkeypatch.setitem(sys.modules, "ctranslate2", None)


def chosen(values):
    settings = Settings.parse(values)
    return vision_model(settings), speech_models(settings)[0]


@pytest.mark.parametrize(
    ("values", "names"),
    [
        ({}, ("local", "local")),
        (OPENAI, ("big", "gpt-transcribe")),
        (OPENAI | {"OPENAI_BASE_URL": "https://api.openai.com/v1/"}, ("big", "gpt-transcribe")),
        (OTHER, ("big", "local")),
        ({"DINAH_SPEECH_BASE_URL": "https://api.groq.com/openai/v1"}, ("local", "whisper-large-v3-turbo")),
        ({"DINAH_SPEECH_BASE_URL": "http://ears.test"}, ("local", "gpt-transcribe")),
        (OPENAI | {"DINAH_VISION_MODEL": "local", "DINAH_SPEECH_MODEL": "ears"}, ("local", "ears")),
    ],
)
def test_the_models_follow_the_endpoints(values, names):
    assert chosen(values) == names


@pytest.mark.usefixtures("_on_lambda")
def test_on_lambda_speech_goes_to_the_main_endpoint():
    assert chosen(OTHER) == ("big", "gpt-transcribe")


@pytest.mark.usefixtures("_on_lambda")
@pytest.mark.parametrize("setting", ["DINAH_VISION_MODEL", "DINAH_SPEECH_MODEL"])
def test_on_lambda_an_embedded_model_is_refused_by_name(setting, reader_with):
    with pytest.raises(SettingsError, match=f"{setting}.*does not run on Lambda"):
        reader_with(OTHER | {setting: "local"})


@pytest.mark.parametrize("setting", ["DINAH_VISION_MODEL", "DINAH_SPEECH_MODEL"])
def test_a_hosted_model_needs_an_endpoint(setting, reader_with):
    with pytest.raises(SettingsError, match=f"{setting} has no endpoint"):
        reader_with({setting: "big"})
