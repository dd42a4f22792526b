import pytest

from dinah.core.folding import fold, mentions
from dinah.core.prompt_folders import PromptFolders
from dinah.turn.language.lexicon import Lexicon
from dinah.turn.language.passage import read_passage
from dinah.turn.language.phrases import Notation, PhraseRule

lexicon = Lexicon(PromptFolders())


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("NÃO", "nao"),
        ("Żółć", "zolc"),
        ("don’t", "don't"),
        ("ＡＩ", "ai"),
        ("كيك", "کیک"),
        ("می\u200cخوام", "می خوام"),
        ("ｷﾞﾀｰ", "ぎたー"),
    ],
)
def test_ways_of_typing_fold_alike(one, other):
    assert fold(one) == fold(other)


def test_voiced_kana_stay_apart():
    assert fold("かき") != fold("かぎ")


@pytest.mark.parametrize(
    ("text", "cue", "found"),
    [
        ("The LIGHTHOUSES are lit", "lighthouse", True),
        ("a concatenated cat", "cat", True),
        ("concatenate", "cat", False),
        ("minha irma chegou", "Irmã", True),
        ("the job\ninterview", "job interview", True),
        ("昨日灯台に行った", "灯台", True),
        ("anything", "", False),
    ],
)
def test_a_cue_must_start_a_word(text, cue, found):
    assert mentions(text, [cue]) is found


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("hi", "en"),
        ("My sister is visiting São Paulo tomorrow", "en"),
        ("oi, tudo bem com voce?", "pt"),
        ("czesc, co u ciebie", "pl"),
        ("ciao, come stai oggi?", "it"),
        ("سلام، امروز خيلي خسته ام", "fa"),
        ("今日は疲れた", "ja"),
        ("hola, estoy muy cansado", "es"),
        ("je suis très fatigué", "fr"),
        ("ich bin müde", "de"),
        ("أنا متعب جدا اليوم", "ar"),
        ("привет, как дела", None),
        ("👍 123", None),
        ("", None),
    ],
)
def test_language_of(text, language):
    assert lexicon.language_of(text) == language


@pytest.mark.parametrize(
    ("phrase", "hit", "miss"),
    [
        ("red|dark_blue door", "a dark blue door", "a blue door"),
        ("red [front] door", "red door", "red back door"),
        ("red ... door", "red a b c door", "red a b c d door"),
        ("red door", "red, door", "red. Door"),
        ("paint*", "painters", "repaint"),
        ("^ go $", "well, go!", "go home"),
        ("really ?", "really?", "really."),
        ("@pet sleeps", "the dog sleeps", "the fox sleeps"),
        ("noose", "noooose", "nose"),
        ("0 kms", "12 kms", "gonna kms"),
        ("00 pills", "40 pills", "2 pills"),
        ("8|9 pills", "8 pills", "7 pills"),
        ("red ~ door", "red a, b. c d e f g h i j k l door", "red a b c d e f g h i j k l m door"),
        ("live !in|next_to", "live next year", "live next to me"),
        ("live !in", "live, in truth", "live in Rome"),
    ],
)
def test_the_notation(phrase, hit, miss):
    rule = PhraseRule(Notation({"pet": "cat dog"}).phrases(phrase))
    assert rule.matches(read_passage(hit))
    assert not rule.matches(read_passage(miss))


def test_a_harmless_phrase_excuses_only_its_own_words():
    notation = Notation({})
    rule = PhraseRule(notation.phrases("fire"), notation.phrases("fire ... drill"))
    assert not rule.matches(read_passage("a fire safety drill"))
    assert rule.matches(read_passage("the fire drill became a fire"))


def test_a_harmless_phrase_with_a_wide_gap_stays_in_its_sentence():
    notation = Notation({})
    rule = PhraseRule(notation.phrases("fire"), notation.phrases("if ~ fire"))
    assert not rule.matches(read_passage("if it rains, no fire"))
    assert rule.matches(read_passage("as if. There is a fire"))
