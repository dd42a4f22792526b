"""Finds the questions in a reply, and the one case in which code may drop one."""

import regex

from dinah.core.folding import fold
from dinah.core.patterns import deferred
from dinah.turn.pacing.sentences import Sentence, join_sentences, split_sentences
from dinah.turn.pacing.spans import hide_inner_quotations, hide_quotations

_QUESTION_MARK = deferred(r"[?？؟⁇⁈⁉‽❓❔]")
_LIST_ITEM = deferred(r"^\s*(?:[-*•]|\d{1,2}[.)])\s.*", regex.MULTILINE)
_EMERGENCY_NUMBER = deferred(r"(?<![\d.,:])(?:11[0-2589]|19[023]|188|123|911|988|99[789]|000|116 ?\d{3})(?![.,:]?\d)")


def asks(text: str) -> bool:
    """A question mark in code, in an address or in a quotation that is only mentioned asks nothing."""
    return bool(_QUESTION_MARK.search(hide_inner_quotations(text)))


def own_questions(text: str) -> list[str]:
    """Those that may be her own: not in a list or a quotation, and not after an emergency number."""
    digits = "".join(str(int(each)) if each.isdecimal() else each for each in text)
    ends_at = found.start() if (found := _EMERGENCY_NUMBER.search(digits)) else len(text)
    open_text = _LIST_ITEM.sub(lambda item: " " * len(item[0]), hide_quotations(text))[:ends_at]
    questions, start = [], len(text) - len(text.lstrip())
    for sentence in split_sentences(text):
        if _QUESTION_MARK.search(open_text, start, start + len(sentence.text)):
            questions.append(sentence.text)
        start += len(sentence.text + sentence.gap)
    return questions


def without_closing_question(text: str) -> str:
    """The text as it is, unless that leaves it with no question of her own and with something to say."""
    sentences, questions = split_sentences(text), own_questions(text)
    kept = list(sentences)
    while kept and (kept[-1].text in questions or not _has_words(kept[-1])):
        kept.pop()
    rest = join_sentences(kept)
    is_whole = kept and not kept[-1].leads_on
    return rest if questions and is_whole and not own_questions(rest) else text


def _has_words(sentence: Sentence) -> bool:
    return sentence.is_code_block or any(character.isalnum() for character in fold(sentence.text))
