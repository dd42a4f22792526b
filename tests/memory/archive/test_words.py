import pytest
from hypothesis import given
from hypothesis import strategies as st

from dinah.core.errors import SettingsError
from dinah.core.prompt_folders import PromptFolders
from dinah.memory.archive.words import Words
from tests.memory.archive.rig import Watched, chatter

SAID = {
    "I was running by the canals": ["run", "which canal?"],
    "I bought a canoe": ["what did I buy?"],
    "My sister's café is closed": ["CAFE", "sisters"],
    "Mieszkam w Krakowie z siostrą": ["Kraków", "krakow", "siostra", "co mówiłam o siostrze?", "gdzie mieszkałam?"],
    "Mam psa i dużo książek w Łodzi": ["pies", "lodzi"],
    "Eu tenho duas irmãs e adoro viagens": ["irma", "minha irmã", "viagem"],
    "Preciso de informações sobre os hotéis": ["informacao", "informação"],
    "Ho due gatti e un'amica all'università": ["gatto", "amiche", "universita"],
    "خواهرم کتاب‌های زیادی دارد": ["کتاب", "كتابها", "خواهر"],
    "私は東京でラーメンを食べました": ["東京", "ラーメンは好き？", "何を食べた？"],
    "猫を飼っています": ["私の猫の名前は？"],
    "The door code is 4417": ["4417"],
}


def test_a_word_is_found_whatever_its_accents_and_ending(rig):
    for text in SAID:
        rig.add(text, *chatter(13))

    found = {asked: rig.find(asked)[:1] for questions in SAID.values() for asked in questions}

    assert found == {asked: [text] for text, questions in SAID.items() for asked in questions}


@pytest.mark.parametrize(
    "text",
    ["ok", "lol", "Hahaha!!", "thanksss", "how are you?", "kkkkk", "no dobra", "va bene", "ありがとう", "👍", ""],
)
def test_small_talk_brings_nothing_back_and_reads_nothing(make_rig, store, text):
    make_rig().add(text or "ok", "I like tea")
    watched = Watched(store)

    assert make_rig(watched).find(text) == []
    assert watched.calls == []


def test_the_operator_can_add_a_language(make_rig, tmp_path):
    (tmp_path / "search").mkdir()
    (tmp_path / "search/de.toml").write_bytes("\ufeff[words]\r\nstemmer = 'german'\r\nstop = 'ich die'\r\n".encode())
    rig = make_rig(DINAH_PROMPTS=str(tmp_path))
    rig.add("Ich mag die Katzen")

    assert rig.find("Katze") == ["Ich mag die Katzen"]


@pytest.mark.parametrize("content", ["[words]\nstemmer = 'elvish'", "[dates]\nago = '{many} ago'"])
def test_a_faulty_language_file_is_named(make_rig, tmp_path, content):
    (tmp_path / "search").mkdir()
    (tmp_path / "search/xx.toml").write_text(content)

    with pytest.raises(SettingsError, match=r"search/xx\.toml"):
        make_rig(DINAH_PROMPTS=str(tmp_path)).find("tea")


WORDS = Words(PromptFolders())


@given(st.text("aAlds1'` _-", max_size=20) | st.text(st.characters(codec="ascii")))
def test_ascii_reads_the_same_by_its_quick_way(text):
    assert WORDS.of_line(text) == WORDS.of_line(f"{text} —")
