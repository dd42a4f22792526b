"""Quotations are found and judged. The verses here are Tanzil's, and the misquotations are made up."""

import json
import random
from collections import Counter
from importlib.resources import files
from itertools import pairwise

import pytest
from quran_text import Mushaf

from dinah.core.errors import SettingsError
from dinah.core.prompt_folders import PromptFolders
from dinah.features.scripture.checker import Checker
from dinah.features.scripture.quran import Passage, quran
from dinah.features.scripture.spelling import words_in

EASE = "لا يكلف الله نفسا إلا وسعها"
CALL = "يا أيها الناس اعبدوا ربكم الذي خلقكم والذين من قبلكم لعلكم تتقون"
INTENTIONS = "إنما الأعمال بالنيات وإنما لكل امرئ ما نوى"


def judged(text, checker=Checker(PromptFolders())):  # noqa: B008
    return [(each.kind, each.status, str(each.passage or each.collection)) for each in checker.check(text)]


@pytest.mark.slow
def test_the_text_agrees_with_a_second_source():
    """The King Fahd Complex's. In a few words the two differ on whether a hamza's seat is a letter of its own."""
    other = json.loads((files("quran_text_data") / "hafs.json").read_text("utf-8"))
    extents = pairwise([*other["ayah_starts"], len(other["words"])])
    theirs = [letters(" ".join(other["words"][start:stop])) for start, stop in extents]
    ours = [letters(each) for each in quran().uthmani.verses.values()]
    differing = [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]]
    assert (len(ours), len(differing)) == (6236, 13)
    assert all(abs(len(one) - len(second)) == 1 for one, second in differing)
    assert all(set(Counter(one) - Counter(second)) <= set("وي") for one, second in differing)


def letters(text):
    return "".join(each.letters for each in words_in(text))


@pytest.mark.parametrize(
    "words", ["وإن تعدوا نعمة الله لا تحصوها", "وتوبوا إلى الله جميعا أيها المؤمنون", "الله نور السموات والأرض"]
)
def test_todays_spelling_of_a_word_is_no_misquotation(words):
    assert judged(f"﴿{words}﴾")[0][1] == "verified"


@pytest.mark.slow
def test_any_verse_is_verified_in_any_spelling_and_not_with_a_word_changed():
    chance, other = random.Random(1), Mushaf.hafs()
    long_enough = [number for number, text in quran().usual.verses.items() if len(words_in(text)) >= 8]
    for sura, verse in chance.sample(long_enough, 60):
        usual, uthmani = (each.verses[sura, verse] for each in quran().spellings)
        bare = " ".join(each.letters for each in words_in(usual))
        for text in (usual, uthmani, bare, other.ayah(sura, verse).text):
            (found,) = Checker(PromptFolders()).check(f"قال تعالى: ﴿{text}﴾ ({sura}:{verse})")
            assert (found.status, found.is_cited_rightly) == ("verified", True), (sura, verse, text)
        words = bare.split()
        words[chance.randrange(1, len(words) - 1)] = "الحاسوب"
        changed = f"قال تعالى: ﴿{' '.join(words)}﴾ ({sura}:{verse})"
        assert judged(changed) == [("verse", "corrected", f"{sura}:{verse}")]


@pytest.mark.parametrize(
    "text",
    [
        f'قال تعالى: "{CALL}".',
        f"قال الله تعالى: {CALL}. وهذا أمر بالعبادة.",
        f"> **{{{CALL}}}**",
        f"وفي هذا يأتي النداء {CALL} وهو أول أمر في المصحف",
        f"The verse «{CALL.replace('يا أيها', 'ياأيها')}» calls everyone.",
        f"خداوند می‌فرماید: «{CALL.replace('ي', 'ی').replace('ك', 'ک')}»",
        f"﴿بسم الله الرحمن الرحيم {CALL} صدق الله العظيم﴾",
        "قال تعالى: ﴿يا أيها الناس اعبدوا ربكم ... لعلكم تتقون﴾",
    ],
)
def test_a_verse_is_found_however_it_is_set_off(text):
    assert judged(text) == [("verse", "verified", "2:21")]


@pytest.mark.parametrize(
    ("text", "status", "source"),
    [
        (f'"{CALL.replace("خلقكم", "رزقكم")}"', "corrected", "2:21"),
        (f"قال تعالى: ({CALL.replace(' والذين من قبلكم', '')})", "corrected", "2:21"),
        (f"قال تعالى: ﴿{EASE.removeprefix('لا ')}﴾", "corrected", "2:286"),
        ("﴿وقاتلوا في سبيل الله ... يحب المعتدين﴾", "corrected", "2:190"),
        ("﴿خلقت الجن والإنس إلا ليعبدون﴾", "corrected", "51:56"),
        ("قال تعالى: ﴿قال هو الله أحد الله الصمد﴾", "corrected", "112:1-2"),
        ('قال تعالى: "يا أيها الناس اعبدوا ربكم الذي', "corrected", "2:21"),
        ('قال الله تعالى: "النظافة من الإيمان والوقت كالسيف" (البقرة: 12)', "not_found", ""),
        ("النظافة من الإيمان والوقت كالسيف} [هود: 69]", "not_found", ""),
        ("النظافة من الإيمان والوقت كالسيف ۖ\n(الفرقان: 16-17)", "not_found", ""),
    ],
)
def test_a_wrong_one_is_caught(text, status, source):
    assert judged(text) == [("verse", status, source)]


@pytest.mark.parametrize(
    "text",
    [
        "بسم الله الرحمن الرحيم\nالصلاة (وهي الركن الثاني من أركان الإسلام) واجبة على كل مسلم. والله أعلم.",
        'قال ابن كثير في تفسير هذه الآية: "أي لا يكلف أحدا فوق طاقته وهذا من لطفه".',
        'قالت صديقتي: "سوف أزورك غدا بعد العمل إن شاء الله".',
        "«أشهد أن لا إله إلا الله»\n> الله أكبر، الله أكبر",
        "- والغلام كان أبواه مؤمنين، فخشي أن يرهقهما طغيانا وكفرا، وأراد الله أن يبدلهما خيرا منه.",
        "جاء كلام عيسى عليه السلام في القرآن الكريم (مريم: 30–33):",
        "وهي سبع آيات باتفاق، وفي البسملة أقوال: فالشافعية يعدونها آية منها، ولا يعدها الحنفية.",
        'The Gospel has "For God so loved the world" (John 3:16), and we meet at 10:30.',
        f'```python\nverse = "{CALL} x"\n```',
    ],
)
def test_what_is_no_quotation_is_left_alone(text):
    assert judged(text) == []


@pytest.mark.parametrize(
    ("frame", "is_right"),
    [
        ("﴿@﴾ [البقرة: ٢٨٦]", True),
        ("﴿@﴾ (سورة البقرة، الآية 285-286).", True),
        ('في الآية 286 من سورة البقرة: "@"', True),
        ('وفي سورة البقرة قال تعالى: "@" (الآية 286).', True),
        ("Allah says in Surah al-Baqarah:\n> @\n> — Quran 2:286", True),
        ('"@" (Al-Baqara 286)', True),
        ("﴿@﴾ [البقرة: 268]", False),
        ('قال تعالى في سورة النساء: "@"', False),
        ("﴿@﴾ (An-Nisaa 2:286)", False),
        ("﴿@﴾ (٢)", None),
    ],
)
def test_the_reference_is_judged_apart_from_the_words(frame, is_right):
    (found,) = Checker(PromptFolders()).check(frame.replace("@", EASE))
    assert (found.status, found.passage, found.is_cited_rightly) == ("verified", Passage(2, 286, 286), is_right)


def test_with_no_collection_hadith_and_translations_are_unchecked():
    text = f"""قال رسول الله ﷺ: «{INTENTIONS}» رواه البخاري.
The Prophet said, "Actions are only by intentions." The Quran has "Allah burdens no soul beyond its reach" (2:286).
خداوند می‌فرماید: «خداوند هیچ کس را جز به اندازه توانش تکلیف نمی‌کند» (بقره: ۲۸۶)"""
    assert [each[:2] for each in judged(text)] == [("hadith", "unchecked")] * 2 + [("translation", "unchecked")] * 2


def with_file(tmp_path, name, content, encoding="utf-8"):
    path = tmp_path / "prompts/scripture" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding)
    return Checker(PromptFolders(tmp_path / "prompts"))


@pytest.mark.parametrize(
    ("name", "content", "source"),
    [
        (
            "Sahih.json",
            {"hadiths": [{"hadithnumber": 54, "arabicnumber": 54, "text": f"قال {INTENTIONS}"}]},
            "Sahih 54",
        ),
        ("Sahih.json", {"hadiths": [{"hadithnumber": 4927, "arabicnumber": 1907, "text": INTENTIONS}]}, "Sahih"),
        (
            "Sahih.json",
            {"hadiths": [{"id": 7, "idInBook": 7, "arabic": INTENTIONS, "english": {"text": "x"}}]},
            "Sahih",
        ),
        ("My_Sahih.csv", f"Hadith_number;Arabic_Matn\r\n7;{INTENTIONS}\r\n", "My Sahih"),
        ("Sahih.csv", f"sep=;\nHadith;;\nNo;Text;Note\n7;{INTENTIONS};النظافة من الإيمان\n", "Sahih"),
        ("Sahih.csv", f"7,{INTENTIONS},{'a longer translation ' * 5}\n", "Sahih"),
        ("Sahih.csv", f'"7","{INTENTIONS}"\n', "Sahih"),
        ("Sahih.txt", f"حدثنا فلان\n{INTENTIONS} فمن كانت هجرته\n", "Sahih"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_hadith_is_checked_against_a_collection_and_no_running_number_is_shown(
    tmp_path, name, content, source, encoding
):
    checker = with_file(tmp_path, f"hadith/{name}", content, encoding)
    text = f'قال النبي: "{INTENTIONS}". وقال النبي: "النظافة من الإيمان". The Prophet said: "Smiling is charity too."'
    assert judged(text, checker)[:2] == [("hadith", "verified", source), ("hadith", "not_found", "")]


def test_the_verse_with_just_those_words_is_the_source():
    assert judged("﴿إن مع العسر يسرا﴾") == [("verse", "verified", "94:6")]
    assert judged("﴿إن مع العسر يسرا﴾ (94:5)") == [("verse", "verified", "94:5")]


def test_a_negation_may_stand_outside_the_marks_but_may_not_be_dropped(tmp_path):
    assert judged(f"فهو لا ﴿{EASE.removeprefix('لا ')}﴾") == [("verse", "verified", "2:286")]
    saying = "يؤمن أحدكم حتى يحب لأخيه ما يحب لنفسه"
    checker = with_file(tmp_path, "hadith/Sahih.txt", f"قال لا {saying}", "utf-8")
    found = judged(f"قال النبي: «لا {saying}». وقال النبي: «{saying}».", checker)
    assert found == [("hadith", "verified", "Sahih"), ("hadith", "not_found", "")]


def test_a_translation_is_checked_with_its_reference(tmp_path):
    checker = with_file(tmp_path, "translations/Ours.txt", "94|5|So with hardship comes ease.\n94|6|Truly so.\n# note")
    text = 'Quran: "hardship comes ease; truly so" (94:5-6), "With hardship comes" (2:5), "ease is near you" (94:5)'
    found = [(each.status, each.is_cited_rightly) for each in checker.check(text)]
    assert found == [("verified", True), ("verified", False), ("not_found", None)]


@pytest.mark.parametrize(
    ("name", "content"), [("hadith/a.json", "{"), ("hadith/a.txt", " "), ("translations/a.txt", "1 x")]
)
def test_a_collection_that_cannot_be_read_is_named(tmp_path, name, content):
    with pytest.raises(SettingsError, match=name):
        with_file(tmp_path, name, content).collections.names()


@pytest.mark.slow
def test_past_the_limit_the_rest_is_said_to_be_unchecked():
    found = judged(f"﴿{EASE}﴾\n" * 450)
    assert (len(found), found[-1][1]) == (401, "unchecked")
