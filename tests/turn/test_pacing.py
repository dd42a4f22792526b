import pytest
from hypothesis import given
from hypothesis import strategies as st

from dinah.turn.pacing.parts import delays, group, group_the_start
from dinah.turn.pacing.questions import own_questions, without_closing_question
from dinah.turn.pacing.sentences import Sentence, join_sentences, split_sentences
from dinah.turn.pacing.split_points import within

STATEMENTS = {
    "en": [
        "Dr. Lee came at 3 p.m. and left.",
        "Try prob. B first.",
        "**Stop. Look.**",
        "||He dies. She lives.||",
        'She said "Go. Now." and meant it.',
        "See https://example.com/a.B?x=1&y=2 for more.",
        "Run `a ? b : c. Done` twice!",
        "It costs 3.50 now. 👩‍👩‍👧",
        "Read [this. Or that](https://example.com/?q=1) today.",
    ],
    "pt": ["O Sr. Silva chegou cedo.", "A Dra. Ana disse “Calma. Respira.” e saiu.", "Que dia lindo! 🇧🇷"],
    "pl": ["Lubię m.in. koty.", "Mieszkam przy ul. Długiej.", "Powiedział „Nie. Nigdy.” i wyszedł.", "To świetnie!"],
    "it": ["Il sig. Rossi è qui.", "L'ha detto: «Basta. Vado.» e sparì.", "Che bella giornata! ❤️"],
    "fa": ["امروز هوا خیلی خوب است.", "او گفت «نه. هرگز.» و رفت.", "نمی‌دانم چه بگویم!"],
    "ja": ["今日は雨だった。", "彼は「だめ。帰る。」と言った。", "すごいね！😊", "「なぜ？」と聞かれた。"],
}
QUESTIONS = {
    "en": ["How was it?", "You did what?! 😮", "**Was it fun?**"],
    "pt": ["Como foi o seu dia?"],
    "pl": ["Co u ciebie?"],
    "it": ["Com'è andata?"],
    "fa": ["حالت چطوره؟"],
    "ja": ["元気だった？"],
}


@st.composite
def replies(draw):
    """A text, and the sentences that it was made of."""
    language = draw(st.sampled_from(sorted(STATEMENTS)))
    sentences = draw(st.lists(st.sampled_from(STATEMENTS[language] + QUESTIONS[language]), min_size=1, max_size=8))
    gaps = st.sampled_from(["" if language == "ja" else " ", "\n", "\n\n"])
    return "".join(sentence + draw(gaps) for sentence in sentences).strip(), sentences


def pieces(text):
    return [sentence.text for sentence in split_sentences(text)]


def without_spaces(texts):
    return "".join("".join(texts).split())


@given(replies(), st.integers(1, 3))
def test_a_reply_gets_the_drawn_number_of_parts_with_every_sentence_whole(reply, wanted):
    text, sentences = reply
    assert pieces(text) == sentences

    parts = group(split_sentences(text), wanted, 2000)

    assert len(parts) == min(wanted, len(sentences))
    assert [sentence for part in parts for sentence in pieces(part)] == sentences


@given(replies(), st.integers(1, 3), st.integers(70, 150))
def test_the_start_of_what_is_too_long_is_whole_sentences(reply, wanted, limit):
    text, sentences = reply
    parts = group_the_start(split_sentences(text), wanted, limit)
    kept = [sentence for part in parts for sentence in pieces(part)]
    assert 1 <= len(parts) <= 3
    assert max(map(len, parts)) <= limit
    assert kept == sentences[: len(kept)]
    assert (kept == sentences) == (group(split_sentences(text), wanted, limit) is not None)


@given(replies())
def test_only_questions_at_the_end_are_ever_dropped(reply):
    text, sentences = reply
    questions = {question for each in QUESTIONS.values() for question in each}
    kept = pieces(without_closing_question(text))

    assert own_questions(text) == [each for each in sentences if each in questions]
    assert kept == sentences[: len(kept)] != []
    assert set(sentences[len(kept) :]) <= questions


@given(st.lists(st.sampled_from([*"aB1 .?!\n*_`|\"'()[]>:。「」😀", "```", "http://x"]), max_size=60).map("".join))
def test_no_text_is_lost_however_odd(text):
    sentences = split_sentences(text)
    assert join_sentences(sentences) == text.strip()
    assert all(sentence.text for sentence in sentences)
    if sentences:
        assert without_spaces(group(sentences, 3, 2000)) == without_spaces([text])


@pytest.mark.parametrize(
    "expected",
    [
        ["Steps: 1. Read it.", "2. Code it."],
        ["lol nice.", "we were there.", "you?"],
        ["Nie wiem.", "śpisz już?", "idę spać."],
        ["I burnt the toast 😂", "How was your morning?"],
        ["Dzień dobry :)", "Jak spałeś?"],
        ["That's awful :(", "I'm so sorry.", "Want to talk? :)"],
        ["I love '90s music.", "Did you?", "My parents' records were loud."],
        ["He said 'Stop. Look.' and ran.", "I ❤️ Paris."],
        ["Tá ok.", "E você?"],
        ["Neither do I.", "What did you eat?"],
        ["I'm back!!", "did you miss me?"],
        ["Solve A\xa0.", "Then go."],
        ["I said no.", "Then I left."],
        ["Open main.Py now.", "Good."],
        ["J. K. Rowling wrote it.", "(Slowly. In cafés.)", "Truly."],
        ["Fine. :)", "See you."],
        ["*She nods. She waits.*", "Hello."],
    ],
)
def test_sentence_ends(expected):
    assert pieces(" ".join(expected)) == expected


def test_a_code_block_is_one_piece_and_the_prose_after_it_another():
    block = "```py\nx = 1. Y = 2\n\nprint('Why?')\n```"
    assert pieces(f"Look.\n{block}\nThat is all.") == ["Look.", block, "That is all."]


def test_a_list_stays_with_its_lead_in():
    text = "Two things:\n1. Sleep. Lots.\n2. Tea.\n\nThat is all."
    assert group(split_sentences(text), 3, 400) == ["Two things:\n1. Sleep. Lots.\n2. Tea.", "That is all."]


def test_the_models_own_paragraphs_are_preferred():
    assert group(split_sentences("Oh.\n\nThat is long. So is this."), 2, 400) == ["Oh.", "That is long. So is this."]


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("I baked. Do you bake? 😊", "I baked."),
        ("I baked.\n\nDo you? Is it hard?", "I baked."),
        ("That sounds lovely\nWhat did you cook?", "That sounds lovely"),
        ("I ran 112.5 km. Did you?", "I ran 112.5 km."),
    ],
)
def test_a_closing_question_can_be_dropped(written, kept):
    assert without_closing_question(written) == kept


@pytest.mark.parametrize(
    "written",
    [
        "What do you call a man with a seagull on his head? Cliff.",
        "Who's there?",
        "Did you? I baked. Do you?",
        "Ask this:\nWhat stage is it?",
        "Take these.\n1. What stage is it?\n2. What comes next?",
        "Try this. “Where is the station?”",
        "She wrote this.\n> Are you coming?",
        "Ring 112 now. Is anyone with you?",
        "همین الان به ۱۱۵ زنگ بزن. کسی پیشت هست؟",
    ],
)
def test_no_other_question_is(written):
    assert without_closing_question(written) == written


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "*She pours the tea, and then she waits for it to cool*",
            ["*She pours the tea,*", "*and then she waits for it to cool*"],
        ),
        (
            "||He dies at the very end. **She lives, and sails away**||",
            ["||He dies at the very end.||", "||**She lives, and sails away**||"],
        ),
        (
            "hello there my good friend ~ it is lovely, to see you",
            ["hello there my good friend ~", "it is lovely, to see you"],
        ),
        (
            "```py\nif ready:\n    go(1, 2, 3)\n    stop(4, 5, 6)\n```",
            ["```py\nif ready:\n    go(1, 2, 3)\n```", "```py\n    stop(4, 5, 6)\n```"],
        ),
        (
            "> the first half of a quotation, and then the second",
            ["> the first half of a quotation,", "> and then the second"],
        ),
        ("雨" * 20 + "、" + "風" * 25, ["雨" * 20 + "、", "風" * 25]),
        ("https://example.com/" + "a" * 40, ["https://example.com/" + "a" * 40]),
    ],
)
def test_a_long_sentence_is_cut_at_its_best_joint_with_its_markup_closed_and_reopened(text, expected):
    assert [piece.text for piece in within(Sentence(text), 40)] == expected


def test_delays_follow_length_within_bounds():
    assert delays(["x" * 300, "Oh.", "x" * 60], 20) == [0.0, 1.0, 3.6]
    assert delays(["a", "x" * 400, "雨" * 30], 20) == [0.0, 12.0, 3.6]
