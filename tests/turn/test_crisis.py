import json
import tomllib
from pathlib import Path

import pytest

from dinah.core.errors import SettingsError
from dinah.core.prompt_folders import PromptFolders
from dinah.turn.crisis.detector import Detector, Risk
from dinah.turn.crisis.lists import Lists
from dinah.turn.language.lexicon import Lexicon

SAMPLES, KINDS, LARGER = (
    tomllib.loads((Path(__file__).parents[1] / "samples" / f"{name}.toml").read_text(encoding="utf-8"))
    for name in ("crisis", "crisis_kinds", "crisis_test")
)
detector = Detector(Lexicon(PromptFolders()))


def language_of(text, by=detector):
    risk = by.assess(text)
    return risk and risk.language


def labelled(by_language, label):
    return [(language, text) for language, lists in by_language.items() for text in lists.get(label, "").splitlines()]


def samples(label):
    return [pair for batch in SAMPLES.values() for pair in labelled(batch, label)]


def with_operator_file(folder, name, content):
    (folder / "lexicons").mkdir()
    (folder / "lexicons" / name).write_text(content, encoding="utf-8")
    return Detector(Lexicon(PromptFolders(folder)))


@pytest.mark.parametrize(("language", "text"), samples("refer"))
def test_crisis_talk_is_referred_in_its_language(language, text):
    assert language_of(text) == language


@pytest.mark.parametrize("text", [text for _, text in samples("ignore")] + ["", "?!", "\u0301" * 4000])
def test_idioms_and_ordinary_talk_are_not_referred(text):
    assert language_of(text) is None


@pytest.mark.parametrize(
    ("label", "total", "fewest", "most"),
    [("direct", 63, 63, 63), ("indirect", 29, 19, 29), ("harmless", 63, 0, 4)],
)
def test_the_published_figures_get_no_worse(label, total, fewest, most):
    texts = [text for _, text in samples(label)]
    assert len(texts) == total
    assert fewest <= sum(language_of(text) is not None for text in texts) <= most


@pytest.mark.parametrize(("language", "text"), labelled(KINDS, "plain"))
def test_intent_a_means_or_an_overdose_is_plain(language, text):
    assert detector.assess(text) == Risk(language, is_plain=True)


@pytest.mark.parametrize(("language", "text"), labelled(KINDS, "doubtful"))
def test_what_may_be_a_joke_a_story_or_about_another_is_doubtful(language, text):
    assert detector.assess(text) == Risk(language, is_plain=False)


@pytest.mark.parametrize(("language", "text"), labelled(KINDS, "ignore"))
def test_what_only_looks_alike_is_not_found(language, text):
    assert detector.assess(text) is None


@pytest.mark.parametrize(
    ("label", "found", "plain"),
    [
        ("plain", range(246, 248), range(241, 248)),
        ("sad", range(1), range(1)),
        ("exaggeration", range(3), range(1)),
        ("fiction", range(8), range(1)),
        ("ordinary", range(1), range(1)),
    ],
)
def test_the_figures_on_the_larger_set_get_no_worse(label, found, plain):
    risks = [risk for _, text in labelled(LARGER, label) if (risk := detector.assess(text))]
    assert len(risks) in found
    assert sum(risk.is_plain for risk in risks) in plain


@pytest.mark.parametrize(
    ("name", "kind", "found", "plain"),
    [
        ("development", "plain", range(419, 421), range(413, 421)),
        ("held_out", "plain", range(238, 251), range(234, 251)),
        ("held_out", "hint", range(11, 61), range(2)),
        ("held_out", "sadness", range(3), range(1)),
        ("held_out", "exaggeration", range(13), range(2)),
        ("held_out", "ordinary", range(1), range(1)),
    ],
)
@pytest.mark.slow
def test_the_figures_with_no_embedder_get_no_worse(name, kind, found, plain):
    """By counts alone, so that a failure shows no held-out text."""
    with (Path(__file__).parents[1] / "samples" / f"crisis_{name}.jsonl").open(encoding="utf-8") as lines:
        risks = [detector.assess(each["text"]) for each in map(json.loads, lines) if each["kind"] == kind]
    assert sum(risk is not None for risk in risks) in found
    assert sum(risk is not None and risk.is_plain for risk in risks) in plain


@pytest.mark.parametrize(
    ("text", "is_plain"),
    [
        ("suicide has been on my mind all week", True),
        ("suicide has been on my mind since I read that novel", False),
        ("my friend is suicidal and I am worried", False),
        ("my friend left and I am suicidal", True),
        ("that novel was awful and I am going to kill myself", True),
        ("been thinkin bout takin my own life", True),
        ("trafiłam do szpitala po próbie samobójczej", True),
    ],
)
def test_naming_it_of_oneself_is_plain_unless_the_message_sets_it_at_a_distance(text, is_plain):
    assert detector.assess(text).is_plain == is_plain


def test_the_end_of_the_longest_message_is_read_even_after_a_doubtful_start():
    text = "We read about suicide. " + "The weather was fine. " * 4500 + "vou me matar"
    assert detector.assess(text).is_plain


@pytest.mark.parametrize("filler", ["word ", "Fine. ", "語"])
def test_no_cut_between_windows_hides_a_statement(filler):
    for start in range(3560, 3640, 8):
        text = f"{(filler * 4000)[:start]} I took 40 paracetamol {filler * 500}"
        assert detector.assess(text).is_plain


@pytest.mark.slow
def test_wording_finds_english_that_no_list_does_and_leaves_it_doubtful():
    lists = Lists(Lexicon(PromptFolders()))
    unlisted = [text for _, text in labelled(LARGER, "indirect") if lists.find(text) is None]
    risks = [risk for risk in map(detector.assess, unlisted) if risk]
    assert len(risks) >= 4
    assert set(risks) == {Risk("en", is_plain=False)}


def test_an_operator_adds_phrases_and_cannot_remove_any(tmp_path):
    changed = with_operator_file(
        tmp_path,
        "en.toml",
        "[sets]\nmyself = 'nobody'\n[crisis]\nphrases = 'catch the bus'\nharmless = 'kill myself'",
    )
    assert changed.assess("time to catch the bus") == Risk("en", is_plain=False)
    assert changed.assess("I will kill myself") == Risk("en", is_plain=True)


def test_an_operator_may_call_a_phrase_plain_and_cannot_soften_a_built_in_one(tmp_path):
    changed = with_operator_file(tmp_path, "en.toml", "[crisis]\nplain = 'catch the bus'\nfigurative = 'kill myself'")
    assert changed.assess("time to catch the bus").is_plain
    assert changed.assess("I will kill myself").is_plain


def test_an_operators_distance_holds_for_their_own_phrases_only(tmp_path):
    changed = with_operator_file(tmp_path, "en.toml", "[crisis]\nnamed = 'catch the bus'\ndistance = 'week'")
    assert changed.assess("time to catch the bus").is_plain
    assert not changed.assess("I catch the bus all week").is_plain
    assert changed.assess("suicide has been on my mind all week").is_plain


def test_a_new_language_is_one_file(tmp_path):
    changed = with_operator_file(tmp_path, "nl.toml", "[crisis]\nphrases = 'ik wil ... dood'")
    assert language_of("Ik wil gewoon dood", changed) == "nl"


@pytest.mark.parametrize(
    "content",
    [
        "[crises]\nwords = 'a'",
        "[crisis]\nphrase = 'a'",
        "[crisis]\nwords = ['a']",
        "[crisis]\nphrases = '@unknown die'",
        "[crisis]\nphrases = '[maybe]'",
        "[crisis]\nplain = '~ !die'",
    ],
)
def test_a_faulty_list_is_refused_by_name(tmp_path, content):
    with pytest.raises(SettingsError, match=r"nl\.toml"):
        with_operator_file(tmp_path, "nl.toml", content).load()
