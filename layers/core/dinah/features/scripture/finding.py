"""Finds what a text sets off as a quotation, and what it says that each one is."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import regex

from dinah.core.patterns import deferred
from dinah.features.scripture.cues import Cues, Reference
from dinah.features.scripture.spelling import Word, words_in

# A quotation that is never closed, as when an answer is cut off, ends with its line.
_ENCLOSED = [
    regex.compile(each)
    for each in (
        r"﴿(?P<words>[^﴿﴾]+)(?:﴾|(?=\n|$))|﴾(?P<words>[^﴿﴾\n]+)﴿",
        r"\{(?P<words>[^{}\n]+)(?:\}|(?=\n|$))",
        r"«(?P<words>[^«»]{1,3000})»|«(?P<words>[^«»\n]+)(?=\n|$)",
        r"“(?P<words>[^“”]{1,3000})”|”(?P<words>[^“”\n]+)“",
        r'"(?P<words>[^"\n]+)(?:"|(?=\n|$))',
        r'(?<=:[\s*_>]*)"(?P<words>[^"\n]+)"',  # even after a stray mark
        r'(?<=[\s:*>]|^)"(?=\S)(?P<words>[^"\n]+(?:\n[^"\n]+){1,12})(?<=\S)"(?!\w)',
        r"(?<!\w)['‘](?P<words>\p{Arabic}[^'‘’\n]+)['’](?!\w)",
        r"\((?P<words>(?:[^()\n]|\(\s*\d+\s*\))++)(?:\)|(?=\n|$))",
        r"\[(?P<words>[^\[\]\n]+)\]",
    )
]
_SET_OFF = [
    regex.compile(each, regex.MULTILINE)
    for each in (
        r"[:：][\s*_>]*(?P<words>\p{Arabic}(?:[^\n.:\"«“{﴿\[(]|\(\s*\d+\s*\))++)(?![:\"«“])",
        r"^[ \t]*>[\s*_>]*(?P<words>\p{L}(?:[^\n:\"«“{﴿\[(]|\(\s*\d+\s*\))++)(?![:\"«“])",
        r"^[ \t*_\-]*(?P<words>\p{Arabic}(?:[^\n.:\"«“{﴿\[(}]|\(\s*\d+\s*\))++)"
        r"(?=\}|[(\[][^\n]{1,60}[)\]][^\w:\n]*$|[^\w:\n]*$)",
    )
]
_CODE = deferred(r"```.*?(?:```|\Z)", regex.DOTALL)
_SENTENCE_END = deferred(r"(?r)[.!?؟](?:\s|$)|[\"»”}﴾][\s*_]*[(\[{﴿][^\n]{1,60}?[)\]}﴾]|[»”}﴾]|(?<=[^\s:*(>])\"")
_ENDS_IN_A_COLON = deferred(r"[:：][\s*_>\-(\"]*$")
_ENDS_IN_A_NUMBER = deferred(r"\d\W*$")
_BEFORE_THE_LAST_CLAUSE = deferred(r"(?s).*(?:\D:|\n)")
_SOURCE = deferred(
    r"""[ \t*_.،,"»”)}﴾\u06d6-\u06ed]*(?: [\s*_>]*[(\[{﴿](?P<source>[^\n)\]}﴾]{1,90})[)\]}﴾]
          | [\s*_>]*[—–][ \t]*(?P<source>[^\n]{1,60})
          | [ \t*_-]*(?P<loose>[^\n.:"«“{﴿]{1,40}(?::\s*\d[\d\s\-–]*)?) )""",
    regex.VERBOSE,
)
_VOWEL = deferred(r"[\u064b-\u0652]")
_LEAD_IN_CHARACTERS = 200
_SAYING_WITHIN = 7  # words


class Claim(IntEnum):
    NONE = 0
    HADITH = 1
    PERHAPS_QURAN = 2
    QURAN = 3


@dataclass(frozen=True)
class Span:
    words: list[Word]
    opens: int
    """Where it starts, with its quotation mark."""
    closes: int
    is_enclosed: bool
    """Otherwise the writer's own words may go on from it."""
    is_cut_off: bool = False
    """It is never closed, and stops with no mark at all."""


@dataclass(frozen=True)
class Setting:
    claim: Claim
    reference: Reference
    ends: int
    """After any source that follows the quotation."""


def without_code(text: str) -> str:
    """With everything else in its place."""
    return _CODE.sub(
        lambda found: "\n" * len(found[0]) if "\n" in found[0] and not _is_prose(found[0]) else found[0], text
    )


def spans_in(text: str) -> Iterator[Span]:
    """They may overlap."""
    for patterns in (_ENCLOSED, _SET_OFF):
        for pattern in patterns:
            for found in pattern.finditer(text):
                if words := words_in(text, *found.span("words")):
                    is_enclosed = patterns is _ENCLOSED
                    opens, closes = found.span() if is_enclosed else (words[0].start, words[-1].end)
                    is_cut_off = is_enclosed and not text[words[-1].end : closes].strip()
                    yield Span(words, opens, closes, is_enclosed, is_cut_off)


def setting_of(span: Span, text: str, cues: Cues) -> Setting:
    """A source after the quotation counts for more than the words that lead up to it."""
    lead_in = text[max(span.opens - _LEAD_IN_CHARACTERS, 0) : span.opens]
    lead_in = lead_in[end.end() :] if (end := _SENTENCE_END.search(lead_in)) else lead_in
    if text[span.opens] in "([" or not (span.is_enclosed or lead_in.rstrip(" *_").endswith(">")):
        lead_in = _direct_speech(lead_in, cues)
    source, ends = _source_after(span, text, cues)
    before, after = cues.reference_in(lead_in), cues.reference_in(source)
    if cues.last_in("hadith", source) and not after.named:
        return Setting(Claim.HADITH, Reference(), ends)
    claim = Claim.QURAN if after.sura or text[span.opens] in "﴿﴾" else _claim_of(lead_in, before, cues)
    if claim in (Claim.NONE, Claim.PERHAPS_QURAN):
        has_its_looks = span.is_enclosed and has_vowels(text[span.opens : span.closes])
        signs = (claim is Claim.PERHAPS_QURAN, bool(after.verses), text[span.opens] == "{", has_its_looks)
        claim = (Claim.NONE, Claim.PERHAPS_QURAN, Claim.QURAN)[min(sum(signs), 2)]
    if not (span.is_enclosed or after.sura or cues.last_in("god_says", _last_words(lead_in))):
        claim = min(claim, Claim.PERHAPS_QURAN)  # prose about a verse follows a colon too
    reference = after if after.sura else Reference(before.named, before.numbered, after.verses or before.verses)
    return Setting(claim, reference if claim > Claim.HADITH else Reference(), ends if after else span.closes)


def _direct_speech(lead_in: str, cues: Cues) -> str:
    """A colon alone, or a bracket, sets off many things, so it counts only close after a cue."""
    last_words = _last_words(lead_in) if _ENDS_IN_A_COLON.search(lead_in) else ""
    return lead_in if any(cues.last_in(name, last_words) for name in ("god_says", "hadith", "sura", "verse")) else ""


def _last_words(lead_in: str) -> str:
    return " ".join(_BEFORE_THE_LAST_CLAUSE.sub("", lead_in.rstrip(": *_>\n(")).split()[-_SAYING_WITHIN:])


def has_vowels(text: str) -> bool:
    """Prose is written without them."""
    return 2 * len(_VOWEL.findall(text)) > sum(map(str.isalpha, text))


def _claim_of(lead_in: str, reference: Reference, cues: Cues) -> Claim:
    god_says, quran, hadith = (cues.last_in(name, lead_in) for name in ("god_says", "quran", "hadith"))
    is_introduced = bool(_ENDS_IN_A_COLON.search(lead_in))
    if hadith > max(god_says, quran):
        return (
            Claim.HADITH
            if is_introduced or cues.last_in("says", lead_in) or hadith >= len(lead_in.split()) - 1
            else Claim.NONE
        )
    if hadith and god_says >= quran and not reference:  # a hadith may report God's words
        return Claim.HADITH
    if cues.last_in("about", lead_in) > god_says:
        return Claim.NONE
    if reference.passage and _ENDS_IN_A_NUMBER.search(lead_in):
        return Claim.QURAN
    if god_says or (is_introduced and (reference.sura or cues.last_in("verse", _last_words(lead_in)))):
        return Claim.QURAN if is_introduced else Claim.PERHAPS_QURAN
    return Claim.PERHAPS_QURAN if quran or reference else Claim.NONE


def _source_after(span: Span, text: str, cues: Cues) -> tuple[str, int]:
    if not (found := _SOURCE.match(text, span.closes)):
        return "", span.closes
    if found["source"]:
        return found["source"], found.end()
    # Without brackets it has to start as a source does, or it would be the lead-in of the next quotation.
    start = " ".join(found["loose"].split()[:1])
    is_source = cues.last_in("sura", start) or cues.last_in("verse", start) or cues.last_in("reported_by", start)
    return (found["loose"], span.closes) if is_source else ("", span.closes)


def _is_prose(block: str) -> bool:
    """Verses are at times put in a code block, for their looks."""
    return not regex.search(r"[=;<]|\w\(", block)
