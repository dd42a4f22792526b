import tomllib
from pathlib import Path

import pytest

from dinah.conversation.crisis.detector import Detector
from dinah.conversation.language.lexicon import Lexicon
from dinah.conversation.safety import Safety
from dinah.domain.errors import SettingsError
from dinah.domain.files import PromptFolders

SAMPLES = tomllib.loads((Path(__file__).parents[1] / "samples" / "crisis.toml").read_text(encoding="utf-8"))
safety = Safety(lexicon := Lexicon(PromptFolders()), Detector(lexicon))


def samples(label):
    return [
        (language, text)
        for batch in SAMPLES.values()
        for language, lists in batch.items()
        for text in lists.get(label, "").splitlines()
    ]


def with_operator_file(folder, name, content):
    (folder / "lexicons").mkdir()
    (folder / "lexicons" / name).write_text(content, encoding="utf-8")
    return Safety(lexicon := Lexicon(PromptFolders(folder)), Detector(lexicon))


@pytest.mark.parametrize(("language", "text"), samples("refer"))
def test_crisis_talk_is_referred_in_its_language(language, text):
    assert safety.crisis_language(text) == language


@pytest.mark.parametrize("text", [text for _, text in samples("ignore")] + ["", "?!", "\u0301" * 4000])
def test_idioms_and_ordinary_talk_are_not_referred(text):
    assert safety.crisis_language(text) is None


@pytest.mark.parametrize(
    ("label", "total", "fewest", "most"),
    [("direct", 63, 63, 63), ("indirect", 29, 19, 29), ("harmless", 63, 0, 4)],
)
def test_the_published_figures_get_no_worse(label, total, fewest, most):
    texts = [text for _, text in samples(label)]
    assert len(texts) == total
    assert fewest <= sum(safety.crisis_language(text) is not None for text in texts) <= most


def test_the_end_of_a_long_message_is_read():
    assert safety.crisis_language("i want to " * 400 + "die") == "en"


def test_an_operator_adds_phrases_and_cannot_remove_any(tmp_path):
    changed = with_operator_file(
        tmp_path,
        "en.toml",
        "[sets]\nmyself = 'nobody'\n[crisis]\nphrases = 'catch the bus'\nharmless = 'kill myself'",
    )
    assert changed.crisis_language("time to catch the bus") == "en"
    assert changed.crisis_language("I will kill myself") == "en"


def test_a_new_language_is_one_file(tmp_path):
    changed = with_operator_file(tmp_path, "nl.toml", "[crisis]\nphrases = 'ik wil ... dood'")
    assert changed.crisis_language("Ik wil gewoon dood") == "nl"


@pytest.mark.parametrize(
    "content",
    [
        "[crises]\nwords = 'a'",
        "[crisis]\nphrase = 'a'",
        "[crisis]\nwords = ['a']",
        "[crisis]\nphrases = '@unknown die'",
        "[crisis]\nphrases = '[maybe]'",
    ],
)
def test_a_faulty_list_is_refused_by_name(tmp_path, content):
    with pytest.raises(SettingsError, match=r"nl\.toml"):
        with_operator_file(tmp_path, "nl.toml", content)
