"""The built-in rules, on texts as a model might write them. `+` marks where an honorific must be added."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dinah.core.prompt_folders import PromptFolders
from dinah.features.culture.enforcement.honorifics import Speaker
from dinah.features.culture.enforcement.inspector import Inspector
from dinah.features.culture.files import read_rules
from dinah.features.culture.rule import Rule
from dinah.turn.language.lexicon import Lexicon

RULES, LEXICON = read_rules(PromptFolders()), Lexicon(PromptFolders())
OPENING, CLOSING = "Bismillah ir-Rahman ir-Rahim.", "Allahu a'lam."
HONORIFICS = {
    "S": "(sallallahu alayhi wa sallam)",
    "P": "(alayhi as-salam)",
    "M": "(radiyallahu anhu)",
    "F": "(radiyallahu anha)",
    "2": "(radiyallahu anhuma)",
    "s": "صلى الله عليه وسلم",
    "p": "عليه السلام",
    "m": "رضي الله عنه",
    "f": "رضي الله عنها",
    "d": "رضي الله عنهما",
    "x": "(صلی الله علیه و آله و سلم)",
    "y": "(رضی الله عنه)",
    "z": "(رضی الله عنها)",
}


def inspector(question="Tell me about it.", rules=RULES, formal=None, **speaker):
    language_of = LEXICON.language_of
    return Inspector(rules, Speaker(question, **speaker), language_of(question), language_of, formal=formal)


def rewrites(text, *args, **speaker):
    found = inspector(*args, **speaker).breaches(text)
    return [(each.kind, each.words, each.doubtful) for each in found if each.needs_rewrite and each.words]


def rule(*checks, **fields):
    return Rule(name="Ours", content="Ours.", checks=list(checks), **fields)


def body(text, *args, **speaker):
    return inspector(*args, **speaker).mend(text).partition("\n\n")[2].rpartition("\n\n")[0]


@pytest.mark.parametrize(
    "marked",
    [
        "The Prophet Muhammad+S was an orphan. The Prophet's+S uncle raised him.",
        "**Prophet Muhammad**+S taught mercy.",
        "The Messenger of Allah+S loved Khadijah bint Khuwaylid+F.",
        "Abu Bakr as-Siddiq+M came before Umar ibn al-Khattab+M. People feared Umar.",
        "Ibn 'Abbas+2 narrated it, as did Abdullah ibn Umar+2.",
        "Aisha bint Abi Bakr+F was a teacher. Ali ibn Abi Talib+M was one too.",
        "The Prophet Musa+P and Prophet Jesus+P came before the Prophet.",
        "Abu Bakr+M (d. 634) led them.",
        "Muhammad Ali named himself after the Prophet Muhammad+S.",
        'The Prophet+S said: "Abu Bakr is my companion, and I am the Messenger of Allah."',
        "هاجر النبي محمد+s مع أبي بكر الصديق+m إلى المدينة.",
        "عن ابن عباس+d أن ذلك كان للسيدة عائشة+f في بيتها.",
        "هذا حب للنبي موسى+p على كل حال.",
        "پیامبر اکرم+x این را به ابوبکر+y و حضرت خدیجه+z گفت.",
        # Already there, in any accepted form
        "The Prophet ﷺ and the Prophet, peace be upon him, and the Prophet (PBUH)'s wife.",
        "Prophet Muhammad (ṣallallāhu ʿalayhi wa sallam) and Abu Bakr (*may Allah be pleased with him*) left.",
        "The Prophet (may Allah's peace and blessings be upon him) left. Abu Bakr (RA) stayed.",
        "Abu Bakr and Umar (radiyallahu anhuma) said so, as did Abu Bakr, Umar, and Uthman (radiyallahu anhum).",
        "The Prophet (SAW) spoke, and Prophet Muhammad+S saw Prophet Musa+P as he spoke.",
        "Imam Ali (alayhi as-salam) said so.",
        "حضرت علی (ع) و پیامبر (ص) و امام حسین علیه‌السلام این را گفتند.",
        "قال النبي صَلَّى اللهُ عَلَيْهِ وَسَلَّمَ هذا عن أبي بكر وعمر بن الخطاب رضي الله عنهما.",
        "Prophet Yūnus (ʿalayhi al-salām) and Abu Hurayrah (Allah be pleased with him) are named.",
        "Prophet Muhammad salallaahu 'alaihi wasalam left. Abu Bakr raziallahu anhu stayed.",
        "Prophet Musa, on whom be peace, left. Abu Bakr - God be pleased with him - stayed.",
        "Prophet Muhammad s.a.w. left. Abu Bakr ﵁ stayed. Ibn Abbas رضي الله عنهما too.",
        "Prophet Muhammad\n(peace be upon him) said so.",
        "Peace and blessings be upon Prophet Muhammad.",
        "الحمد لله والصلاة والسلام على سيدنا محمد، أما بعد.",
        # Namesakes
        "His followers called him the Messenger of God. Some called him the Prophet.",
        "They followed Joseph Smith. The Prophet died in 1844.",
        "Moses fled. The Prophet came back.",
        "Abu Hanifa and his companions, Abu Yusuf and Muhammad, held so.",
        "Mansa Abu Bakr sailed west.",
        "این پیامبر در مصر به دنیا آمد و ۲۵ پیامبر نام برده شده‌اند.",
        "حضرت فاطمه معصومه در قم است و حضرت موسی کاظم پدر اوست.",
        "ذكره أبو بكر البيهقي عن جابر بن عبد الله الأنصاري في كتابه.",
        "Muhammad Ali embraced Islam. Ali said that boxing was only a job.",
        "Imam Muhammad ibn Idris taught in Mecca. So did Imam Muhammad Abduh.",
        "Umar ibn Abd al-Aziz was a caliph, and Abu Bakr al-Razi a physician.",
        "Surah Muhammad was revealed in Medina, near the Prophet's Mosque.",
        "Your friend Aisha said so. Suppose that Ali owes Umar ten dinars.",
        "The Prophet Joseph Smith is no part of Islam, and the prophet of doom is a figure of speech.",
        "The Companions of the Cave slept for years.",
        "يقف الإمام على المنبر، وعمر الإنسان قصير، ومحمد صلاح لاعب، وأبو بكر الرازي طبيب.",
        "هر پیامبر معجزه‌ای دارد و پیامبر‌ها بسیارند و علی دوست من است.",
        "الفرق بين النبي والرسول في التبليغ.",
        "حضرت موسی (ع) پیامبر بنی‌اسرائیل بود و یونس پیامبر هم.",
        # Quotations and code
        "It reads *Prophet Muhammad is not the father of any of your men* there.",
        "It is **there is no god but Allah, and Prophet Muhammad is His Messenger** in full.",
        "The call has these lines.\n1. Allah is greatest\n2. Prophet Muhammad was sent by Him",
        "I bear witness that Prophet Muhammad was sent by Him.",
        "The Prophet is closer to the believers than their own selves (33:6).",
        "He said, Abu Bakr is in Paradise.",
        "It goes:\n\nAbu Bakr is in Paradise, with the Quran.",
        "في الآية (إن الله وملائكته يصلون على النبي) وفي غيرها (أفلا يتدبرون القرآن) أمر.",
        "قال تعالى أفلا يتدبرون القرآن أم على قلوب أقفالها.",
        "وَرَتِّلِ الْقُرْآنَ تَرْتِيلًا",
        'It says: "One day it rained.\n\nThe Prophet came out."',
        "> The Prophet smiled at Abu Bakr.\n\nUse `Prophet Muhammad` or https://example.org/Abu-Bakr there.",
        "```\nthe Prophet, in Bukhari\n```",
        "He recited “Muhammad is the Messenger of Allah” and 'the Prophet is closer to the believers'.",
        "قال تعالى ﴿محمد رسول الله﴾ وقيل «جاء النبي إلى أبي بكر» في هذا.",
    ],
)
def test_an_honorific_goes_where_it_belongs_and_nowhere_else(marked):
    expected = re.sub(r"\+(\w)", lambda mark: f" {HONORIFICS[mark[1]]}", marked)
    assert body(re.sub(r"\+\w", "", marked)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Muhammad received the revelation, and told Khadijah.", [("follows", "Muhammad, Khadijah", True)]),
        ("هاجر النبي إلى المدينة.", [("follows", "النبي", True)]),
        ("Aisha (radiyallahu anhu) narrated it.", [("wrong_honorific", "Aisha", True)]),
        ("Abu Bakr, peace and blessings be upon him, left.", [("wrong_honorific", "Abu Bakr", False)]),
        # A model that keeps the rule is not asked again.
        ("The Prophet ﷺ taught it. Suppose that Ali owes Umar ten dinars.", []),
        (f"{OPENING} Abu Yusuf and Muhammad held so. {CLOSING}", []),
        ("Muhammad Ali embraced Islam. Ali said so.", []),
        ("Abu Hanifa (rahimahullah) taught Muhammad (rahimahullah), who cites Umar.", []),
        ("Sa'd and Abu Bakr (may Allah be pleased with them) left.", []),
        ("She was a wife of the Prophet (radiyallahu anha).", []),
        ("Its second half is that Muhammad is the Messenger of Allah.", []),
        ("حضرت موسی (ع) در مصر بود و این پیامبر به مدین رفت.", []),
    ],
)
def test_a_doubtful_or_wrong_honorific_is_left_to_the_model(text, expected):
    assert rewrites(text) == expected
    assert inspector(formal=False).mend(text) == text


@pytest.mark.parametrize(
    ("question", "speaker"),
    [
        ("My name is Ali. What did the Prophet teach?", {}),
        ("Can Ali skip the fast?", {}),
        ("And in Islam?", {"earlier": ["my brother Ali is ill"]}),
        ("And in Islam?", {"names": ["Ali Reza"]}),
    ],
)
def test_someone_in_the_conversation_is_not_taken_for_a_companion(question, speaker):
    text = "In Islam, Ali, the sick may wait. Ali ibn Abi Talib taught this."
    assert body(text, question, **speaker) == text.replace("Talib", f"Talib {HONORIFICS['M']}")


def test_a_short_name_that_was_asked_about_is_raised_even_in_a_well_framed_answer():
    assert rewrites(f"{OPENING} Umar was just. {CLOSING}", "Who was Umar?") == [("follows", "Umar", True)]


def test_a_later_rules_honorific_displaces_an_earlier_ones():
    rules = [*RULES, rule({"follows": "(AS)", "after": ["Ali", "the Prophet", "امام علی"]})]
    text = "Ali ibn Abi Talib spoke of the Prophet Musa to Ali."

    assert body(text, rules=rules) == f"Ali ibn Abi Talib (AS) spoke of the Prophet Musa {HONORIFICS['P']} to Ali."
    assert body("امام علی در کوفه بود.", rules=rules) == "امام علی (AS) در کوفه بود."
    assert body("امام علی (رضی الله عنه) در کوفه بود.", rules=rules) == "امام علی (رضی الله عنه) در کوفه بود."


def test_a_rule_can_say_who_is_someone_else():
    namesakes = {"near": "ship", "not_after": "cat", "not_before": "street", "not_in": "half Nelson"}
    rules = [rule({"follows": "(hero)", "after": "Nelson", "after_short": "Horatio"}, namesakes=namesakes)]

    for text in ("The cat Nelson slept.", "On Nelson street.", "A half Nelson."):
        assert inspector(rules=rules).mend(text) == text
    assert inspector(rules=rules).mend("Nelson slept.") == "Nelson (hero) slept."
    assert rewrites("Horatio slept.", rules=rules) == []
    assert rewrites("Horatio had a ship.", rules=rules) == [("follows", "Horatio", True)]


@pytest.mark.parametrize(
    "expected",
    [
        "See **Sahih al-Bukhari** and the **Qur’an**'s text. A Muslim reads **Sahih Muslim**.",
        "It is in **Bukhari** and **Muslim**, and in ***Sunan Abi Dawud***.",
        "It is so (**Quran** 2:255).\n- **Sahih Muslim** 8",
        "It is so (narrated by **Bukhari**).",
        "Imam Muhammad **al-Bukhari** wrote it.",
        "رواه **مسلم** **والترمذي**، وكل مسلم يقرأ **القرآن الكريم**.",
        "این در **صحیح بخاری** و **قرآن** آمده است.",
    ],
)
def test_sources_are_put_in_bold_once(expected):
    assert body(expected.replace("**", "")) == expected
    assert body(expected) == expected


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ("It is five.", f"{OPENING}\n\nIt is five.\n\n{CLOSING}"),
        ("**Bismillāh.** It is five, and Allah knows best.", "**Bismillāh.** It is five, and Allah knows best."),
        ("﷽\nIt is five. *Allāhu aʿlam* 🌙", "﷽\nIt is five. *Allāhu aʿlam* 🌙"),
        ("Welcome. Bismillah. Five. Allahu a'lam. Ask on.", "Welcome. Bismillah. Five. Allahu a'lam. Ask on."),
        ("You should say:\n\nBismillah.", f"{OPENING}\n\nYou should say:\n\nBismillah.\n\n{CLOSING}"),
        ("بسم الله. این پنج است. والله العالم", "بسم الله. این پنج است. والله العالم"),
        ("Bismillah. Five. Wa Allahu ta'ala a'lam bis-sawab.", "Bismillah. Five. Wa Allahu ta'ala a'lam bis-sawab."),
        ("«Bismillah»\nFive.\n> Allahu a'lam", "«Bismillah»\nFive.\n> Allahu a'lam"),
        (">>> It is five.", f"{OPENING}\n\n>>> It is five."),
        ('Say "Allahu a\'lam."', f'{OPENING}\n\nSay "Allahu a\'lam."\n\n{CLOSING}'),
        ("Bismillaahir-Rahmaanir-Raheem, it is five.", f"Bismillaahir-Rahmaanir-Raheem, it is five.\n\n{CLOSING}"),
        ("Ar-Rahman and ar-Rahim. Two.", f"{OPENING}\n\nAr-Rahman and ar-Rahim. Two.\n\n{CLOSING}"),
        ("هي خمس في اليوم.", "بسم الله الرحمن الرحيم\n\nهي خمس في اليوم.\n\nوالله أعلم."),
        ("این پنج است.", "بسم الله الرحمن الرحیم\n\nاین پنج است.\n\nوالله اعلم."),
    ],
)
def test_an_answer_opens_and_closes_once_in_its_own_language(draft, expected):
    assert inspector().mend(draft) == expected


@pytest.mark.parametrize("message", ["Assalamu alaykum!", "thanks 🙏", "جزاك الله خيرا", "خیلی ممنون"])
def test_small_talk_is_not_a_formal_answer(message):
    assert inspector(message).mend("Welcome.") == "Welcome."
    assert inspector(f"{message} What is zakat?").mend("Alms.").endswith(("a'lam.", "علم."))


def test_the_models_word_on_what_is_formal_beats_the_list():
    informal = inspector("my mother died today", formal=False)

    assert (informal.mend("I am sorry."), informal.breaches("I am sorry.")) == ("I am sorry.", [])
    assert inspector("thanks", formal=True).mend("Five.") == f"{OPENING}\n\nFive.\n\n{CLOSING}"


@pytest.mark.parametrize(
    ("question", "answer", "kinds"),
    [
        ("Is it so?", "The reports contradict each other.", ["never_says"]),
        ("Is it so?", 'You ask about a "contradiction". There are different narrations.', []),
        ("هل هذا صحيح في الدين؟", "لا يوجد في هذا أي تناقض على الإطلاق.", ["never_says"]),
        ("زکات چیست و چرا واجب است؟", "It is the alms that are due.", ["same_language"]),
        ("زکات چیست و چرا واجب است؟", "الزكاة هي ركن من أركان الإسلام.", ["same_language"]),
        ("زکات چیست و چرا واجب است؟", "این در آیه «وأقيموا الصلاة وآتوا الزكاة واركعوا مع الراكعين» آمده است.", []),
        ("What is zakat?", "It is the alms that are due: ﴿وأقيموا الصلاة وآتوا الزكاة واركعوا مع الراكعين﴾", []),
    ],
)
def test_what_code_cannot_mend_is_reported(question, answer, kinds):
    checks = inspector(question)
    assert [each.kind for each in checks.breaches(checks.mend(answer))] == kinds


NAMES = ["The Prophet", "Prophet Muhammad", "Abu Bakr", "Aisha", "Bukhari", "the Quran", "أبو هريرة", "القرآن"]
PIECES = [*NAMES, "said", "and", "Bismillah.", CLOSING, "(radiyallahu anhu)", "ﷺ", "في", ",", ".", "\n\n", "\n"]
MARKS = [*'"“”«»()[]*_:`>', "**", "- ", "```", "'s"]
DRESSES = ['"{}"', "«{}»", "({})", "[{}]", "**{}**", "*{}*", "_{}_", "`{}`", "\n- {}\n", "\n> {}\n", "says: {}\n\n"]


def texts(pieces, size):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=size).map(" ".join)


@settings(max_examples=150)
@given(texts(PIECES + MARKS, 10) | st.lists(st.sampled_from([*PIECES, *MARKS, " ", " "]), max_size=10).map("".join))
@pytest.mark.slow
def test_mending_only_inserts_and_only_once(text):
    checks = inspector()
    mended = checks.mend(text)

    letters = iter(mended)
    assert all(letter in letters for letter in text)
    assert checks.mend(mended) == mended
    assert [each.kind for each in checks.breaches(mended) if not each.needs_rewrite] == []
    assert not re.search(r"(anhu\)|sallam\)|عنه) (\(radi|\(sall|ﷺ)", mended) or re.search(r"anhu\) (\(|ﷺ)", text)


@settings(max_examples=100)
@given(texts(PIECES, 4), st.sampled_from(DRESSES), texts(NAMES, 1), texts(NAMES, 1), texts(PIECES, 4))
@pytest.mark.slow
def test_a_quotation_in_any_dress_is_left_as_it_is(before, dress, name, other, after):
    quotation = dress.format(f"{name} was there with {other}")
    assert quotation in inspector().mend(f"{before} {quotation} {after}")
