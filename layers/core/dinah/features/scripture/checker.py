"""Judges each quotation in a text: its words, and apart from them its reference. It needs no model."""

import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from itertools import pairwise
from operator import attrgetter

from dinah.core.prompt_folders import PromptFolders
from dinah.features.scripture import matching
from dinah.features.scripture.collections import Collection, Collections
from dinah.features.scripture.cues import Cues, Reference
from dinah.features.scripture.finding import Claim, Setting, Span, has_vowels, setting_of, spans_in, without_code
from dinah.features.scripture.quran import Passage, quran
from dinah.features.scripture.spelling import Word, is_arabic_script, words_in

MAX_CHARACTERS = 300_000  # the longest reply
_OMISSION = re.compile(r"\.{2,}|…")
_LINE = re.compile(r"^[^\n\u0621-\u064a]*+[\u0621-\u064a].*", re.MULTILINE)  # one with Arabic in it
_PUNCTUATION = re.compile(r"[^\w\s\u064b-\u065f\u0670\u06d6-\u06ed]")
_MOST_WORDS_BETWEEN = 2
_CUE_CHARACTERS, _NEAR_CHARACTERS = 60, 1500
_MOST_SPANS = 400
_MOST_WORDS = 600  # in one quotation
_SHORTEST_RUN = 5  # words, of a verse that nothing sets off
_SHORTEST = {Claim.QURAN: 1, Claim.PERHAPS_QURAN: 2, Claim.NONE: 4, Claim.HADITH: 5}  # to be taken for a verse
_SHORTEST_UNKNOWN = 3  # to be called a quotation on the writer's word alone
# How like a verse words must be, to be taken for a misquotation of it.
_LIKE_ENOUGH = {Claim.QURAN: 0.0, Claim.PERHAPS_QURAN: 0.45, Claim.NONE: 0.7, Claim.HADITH: 0.85}
_LIKE_ENOUGH_IN_PROSE = 10, 0.8  # words, and likeness
_QUOTATION_MARKS = "﴿﴾{«“”\"'‘("
_CERTAIN, _CERTAIN_IF_CITED, _CLEAR_LEAD = 0.45, 0.25, 0.05


class Status(StrEnum):
    VERIFIED = "verified"
    CORRECTED = "corrected"
    NOT_FOUND = "not_found"
    UNCHECKED = "unchecked"


class Kind(StrEnum):
    VERSE = "verse"
    TRANSLATION = "translation"
    HADITH = "hadith"


@dataclass(frozen=True, kw_only=True)
class Quotation:
    start: int
    end: int
    closes: int
    """After its closing quotation mark."""
    kind: Kind
    status: Status
    passage: Passage | None = None
    collection: str = ""
    """Its name, and the hadith's number if that is one which people cite."""
    cited: Reference = Reference()  # noqa: RUF009  (frozen)
    is_cited_rightly: bool | None = None
    """None if there is no reference, or no telling."""

    @property
    def is_wrong(self) -> bool:
        is_misquoted = self.kind is Kind.VERSE and self.status in (Status.CORRECTED, Status.NOT_FOUND)
        return is_misquoted or self.is_cited_rightly is False


class Checker:
    def __init__(self, folders: PromptFolders) -> None:
        self._cues = cache(lambda: Cues(folders))
        self.collections = Collections(folders)
        self._nearest = _nearest

    def for_one_reply(self) -> "Checker":
        """It remembers its searches, since a reply is checked again as it changes. Those hold the reply's words."""
        own = copy(self)
        own._nearest = cache(_nearest)
        return own

    def without_collections(self) -> "Checker":
        bare = copy(self)
        bare.collections = Collections(None)
        return bare

    @property
    def cues(self) -> Cues:
        return self._cues()

    def check(self, text: str, *, verses_only: bool = False) -> list[Quotation]:
        """In the order of the text. Raises SettingsError if an operator's collection can't be read."""
        if verses_only and not _LINE.search(text):
            return []
        text, judged, rest = without_code(text), list[tuple[Span, Quotation]](), []
        spans = sorted({(each.opens, each.closes): each for each in spans_in(text)}.values(), key=attrgetter("opens"))
        if len(spans) > _MOST_SPANS:  # as when a model repeats itself without end
            start = spans[_MOST_SPANS].opens
            rest = [Quotation(start=start, end=len(text), closes=len(text), kind=Kind.VERSE, status=Status.UNCHECKED)]
        for span in spans[:_MOST_SPANS]:
            if found := self._judge(span, text, judged[-1][1] if judged else None, verses_only=verses_only):
                judged.append((span, found))
        kept = _apart(found for _, found in sorted(judged, key=_precedence))
        kept = _apart([*kept, *self._unmarked(text[: rest[0].start] if rest else text, kept)])
        return [*sorted(kept, key=attrgetter("start")), *(rest if kept else ())]

    def _judge(self, span: Span, text: str, previous: Quotation | None, *, verses_only: bool) -> Quotation | None:
        written = text[span.words[0].start : span.words[-1].end]
        is_arabic = is_arabic_script(written)
        if (verses_only and not is_arabic) or self._is_a_frame(span, written):
            return None
        span, setting = replace(span, words=span.words[:_MOST_WORDS]), setting_of(span, text, self.cues)
        if previous and setting.claim in (Claim.NONE, Claim.PERHAPS_QURAN) and _is_next_in_a_list(span, text, previous):
            setting = replace(setting, claim=Claim.HADITH if previous.kind is Kind.HADITH else Claim.QURAN)
        is_arabic = is_arabic and not self._is_persian(span.words)
        if is_arabic and (
            verse := self._as_verse(replace(span, words=self._without_formulas(span.words)), text, setting)
        ):
            return verse
        is_quoted = text[span.opens] not in "([" or (is_arabic and text[: span.opens].rstrip("( ").endswith(":"))
        if verses_only or len(span.words) < _SHORTEST_UNKNOWN - is_arabic or not is_quoted:
            return None
        if setting.claim is Claim.HADITH:
            return self._from_collections(span, text, Kind.HADITH, self.collections.hadith, Reference())
        if (
            not is_arabic
            and (setting.claim is Claim.QURAN or setting.reference.passage)
            and self._speaks_of_the_quran(span, text)
        ):
            return self._from_collections(
                span, text, Kind.TRANSLATION, self.collections.translations, setting.reference
            )
        return None

    def _as_verse(self, span: Span, text: str, setting: Setting) -> Quotation | None:
        letters, claim = [each.letters for each in span.words], setting.claim
        is_a_formula = claim is not Claim.QURAN and tuple(letters) in self.cues.phrases("before_a_verse")
        if len(letters) < _SHORTEST[claim] or is_a_formula:
            return None
        if passages := self._exact(span.words, text):
            found = _verified(span, passages, setting.reference)
            stops_short = span.is_cut_off and not matching.ends_a_verse(quran(), letters, found.passage or passages[0])
            if stops_short or _drops_a_negation(span, text):
                return replace(found, status=Status.CORRECTED)
            return found if len(letters) > 1 or found.is_cited_rightly else None  # one word is in many verses
        if (
            claim <= Claim.HADITH
            and next(matching.runs(quran(), letters, _SHORTEST_UNKNOWN - 1 + (len(letters) > 8)), None) is None
        ):
            return None
        matches = self._nearest(tuple(letters), setting.reference.passage)
        if matches and matches[0].is_exact:
            return _verified(span, [each.passage for each in matches if each.is_exact], setting.reference)
        may_go_on = not span.is_enclosed and claim is not Claim.HADITH
        if matches and may_go_on and (shorter := _without_the_writers_words(span, matches[0], setting)):
            return self._as_verse(shorter, text, setting)
        is_like = bool(matches) and _is_like_enough(span, text, claim, matches[0])
        is_said_to_be = claim is Claim.QURAN and (span.is_enclosed or setting.reference.sura or matches)
        if not (is_like or (is_said_to_be and len(letters) >= _SHORTEST_UNKNOWN)):
            return None
        passage = _certain(matches, setting.reference)
        status = Status.CORRECTED if passage else Status.NOT_FOUND
        is_right = setting.reference.fits(passage) if passage and setting.reference else _may_exist(setting.reference)
        return _quotation(span, Kind.VERSE, status, passage=passage, cited=setting.reference, is_cited_rightly=is_right)

    def _exact(self, words: Sequence[Word], text: str) -> list[Passage]:
        """Words may be left out where dots show it, if the pieces are in order and close together."""
        pieces = [matching.exact_passages(quran(), each) for each in _pieces(words, text)]
        joined = pieces[0]
        for following in pieces[1:]:
            joined = [
                replace(one, last=other.last)
                for one in joined
                for other in following
                if one.sura == other.sura and 0 <= other.first - one.last <= _SHORTEST_RUN
            ]
        return joined

    def _unmarked(self, text: str, kept: Sequence[Quotation]) -> Iterator[Quotation]:
        """Verses that nothing sets off. Runs with only a word or two between them are one quotation."""
        for line in _LINE.finditer(text):
            taken = [each for each in kept if each.start < line.end() and line.start() < each.end]
            words = [w for w in words_in(text, *line.span()) if not any(q.start <= w.start < q.end for q in taken)]
            extents = list[tuple[int, int]]()
            for index in matching.runs(quran(), [each.letters for each in words], _SHORTEST_RUN):
                between = text[words[extents[-1][1] - 1].end : words[index].start] if extents else "."
                goes_on = not _PUNCTUATION.search(between) and len(between.split()) <= _MOST_WORDS_BETWEEN
                extents.append((extents.pop()[0] if goes_on else index, index + _SHORTEST_RUN))
            for first, stop in extents:
                span = Span(words[first:stop][:_MOST_WORDS], words[first].start, words[stop - 1].end, is_enclosed=True)
                setting = setting_of(span, text, self.cues)
                if found := self._as_verse(span, text, replace(setting, claim=Claim.PERHAPS_QURAN)):
                    yield found

    def _from_collections(
        self, span: Span, text: str, kind: Kind, collections: Sequence[Collection], cited: Reference
    ) -> Quotation:
        pieces, script = _pieces(span.words, text), is_arabic_script(text[span.opens : span.closes])
        comparable = [each for each in collections if script in each.scripts]
        for collection in comparable:
            places = [list(collection.entries_with(piece)) for piece in pieces]
            if kind is Kind.HADITH:
                whole = [first for first, _ in places[0] if all((first, first) in each for each in places)]
                if whole:
                    return _quotation(
                        span, kind, Status.VERIFIED, collection=f"{collection.name} {whole[0].number}".strip()
                    )
            elif all(places):
                passages = [replace(a.passage, last=b.passage.last) for a, b in places[0] if a.passage and b.passage]
                return replace(_verified(span, passages, cited), kind=kind, collection=collection.name)
        status = Status.NOT_FOUND if comparable else Status.UNCHECKED
        return _quotation(span, kind, status, cited=cited, is_cited_rightly=_may_exist(cited))

    def _without_formulas(self, words: list[Word]) -> list[Word]:
        for phrase in self.cues.phrases("before_a_verse"):
            if len(words) > len(phrase) and tuple(each.letters for each in words[: len(phrase)]) == phrase:
                words = words[len(phrase) :]
        for phrase in self.cues.phrases("after_a_verse"):
            if len(words) > len(phrase) + 1 and tuple(each.letters for each in words[-len(phrase) :]) == phrase:
                words = words[: -len(phrase)]
        return words

    def _is_a_frame(self, span: Span, written: str) -> bool:
        """Such as the source after a quotation, a blessing, or words that introduce a verse themselves."""
        if len(span.words) <= 2 * _SHORTEST_UNKNOWN and self.cues.last_in("no_quotation", written):
            return True
        return any(self.cues.last_in("god_says", each[-_CUE_CHARACTERS:]) for each in written.split(":")[:-1])

    def _is_persian(self, words: Sequence[Word]) -> bool:
        own = {phrase[0] for phrase in self.cues.phrases("persian")}
        return 8 * sum(each.letters in own or not set(each.letters).isdisjoint("پچژگ") for each in words) >= len(words)

    def _speaks_of_the_quran(self, span: Span, text: str) -> bool:
        """Other books have chapters and verses too."""
        around = text[max(span.opens - _NEAR_CHARACTERS, 0) : span.closes + _CUE_CHARACTERS]
        return any(self.cues.last_in(name, around) for name in ("quran", "god_says"))


def _nearest(letters: tuple[str, ...], cited: Passage | None) -> list[matching.Match]:
    return matching.nearest(quran(), letters, cited)


def _is_next_in_a_list(span: Span, text: str, previous: Quotation) -> bool:
    """One lead-in may stand before several quotations, or before one and its translation."""
    if not (text[span.opens] in '"«“{' and 0 <= span.opens - previous.closes < 2 * _CUE_CHARACTERS):
        return False
    between = text[previous.closes : span.opens]
    if previous.kind is Kind.HADITH and "\n" in between:  # its source may fill the rest of its line
        between = between.partition("\n")[2]
    return not any(map(str.isalpha, between))


def _apart(found: Iterable[Quotation]) -> list[Quotation]:
    """Without those that overlap an earlier one."""
    kept: list[Quotation] = []
    for quotation in found:
        if not any(quotation.start < each.end and each.start < quotation.end for each in kept):
            kept.append(quotation)
    return kept


def _precedence(judged: tuple[Span, Quotation]) -> tuple[bool, bool, int]:
    """Of spans that overlap: an enclosed one, a verse before what frames it, and then the longest."""
    span, found = judged
    return (
        not span.is_enclosed,
        found.status is Status.NOT_FOUND or found.kind is not Kind.VERSE,
        span.opens - span.closes,
    )


def _is_like_enough(span: Span, text: str, claim: Claim, match: matching.Match) -> bool:
    """Prayers and prose are full of the Quran's phrases, so what is not given as a verse has to share much with one."""
    is_set_off = text[span.opens] in _QUOTATION_MARKS or has_vowels(text[span.opens : span.closes])
    if claim is Claim.QURAN or (is_set_off and claim is Claim.PERHAPS_QURAN):
        return match.likeness >= _LIKE_ENOUGH[claim] and match.shared >= _SHORTEST_UNKNOWN
    if is_set_off and claim is not Claim.HADITH and _starts_as_a_verse([each.letters for each in span.words]):
        return len(span.words) > _SHORTEST_RUN + 1
    shortest, likeness = (_SHORTEST_RUN + 1, _LIKE_ENOUGH[claim]) if is_set_off else _LIKE_ENOUGH_IN_PROSE
    return match.likeness >= likeness and match.shared >= shortest


def _starts_as_a_verse(letters: Sequence[str]) -> bool:
    return next(matching.runs(quran(), letters[:_SHORTEST_RUN], _SHORTEST_RUN), None) is not None


def _pieces(words: Sequence[Word], text: str) -> list[list[str]]:
    pieces = [[words[0].letters]]
    for one, following in pairwise(words):
        pieces += [[]] if _OMISSION.search(text, one.end, following.start) else []
        pieces[-1].append(following.letters)
    return pieces


def _drops_a_negation(span: Span, text: str) -> bool:
    """A word or two are only being explained, and the writer's own sentence may hold the "not"."""
    before = words_in(text, max(span.opens - _CUE_CHARACTERS, 0), span.opens)[-1:]
    if len(span.words) < _SHORTEST_UNKNOWN or any(each.letters in matching.NEGATIONS for each in before):
        return False
    return any(matching.drops_a_negation(quran(), piece) for piece in _pieces(span.words, text))


def _without_the_writers_words(span: Span, match: matching.Match, setting: Setting) -> Span | None:
    """With no marks and no source after it, a quotation is taken to end where the verse stops.

    With no lead-in either, it is taken to start where the verse does.
    """
    is_introduced = setting.claim is not Claim.NONE
    first = 0 if is_introduced else match.first
    left_out = first + len(span.words) - match.stop
    if setting.ends > span.closes or match.shared <= _SHORTEST_UNKNOWN or left_out < (3 if is_introduced else 1):
        return None
    words = span.words[first : match.stop]
    return Span(words, words[0].start, words[-1].end, is_enclosed=True)


def _certain(matches: Sequence[matching.Match], cited: Reference) -> Passage | None:
    """The verse that was meant, if the words or the reference leave no doubt."""
    near = [each for each in matches if each.likeness >= matches[0].likeness - _CLEAR_LEAD]
    if own := [each for each in near if cited.sura and cited.fits(each.passage)]:
        return own[0].passage if own[0].likeness >= _CERTAIN_IF_CITED and own[0].shared > 1 else None
    if not near or near[0].likeness < _CERTAIN or near[0].shared < _SHORTEST_UNKNOWN:
        return None
    best = near[0].passage
    return (
        best
        if all(best.meets(each.passage) or quran().text(best) == quran().text(each.passage) for each in near)
        else None
    )


def _may_exist(cited: Reference) -> bool | None:
    """False for a verse that the Quran does not have. More can't be said of a reference without its words."""
    return False if cited.passage and not quran().has(cited.passage) else None


def _verified(span: Span, passages: Sequence[Passage], cited: Reference) -> Quotation:
    own = [each for each in passages if cited.fits(each)]
    passage = next(iter(own or [each for each in passages if each.sura == cited.sura] or passages))
    is_right = bool(own) if cited else None
    return _quotation(span, Kind.VERSE, Status.VERIFIED, passage=passage, cited=cited, is_cited_rightly=is_right)


def _quotation(
    span: Span,
    kind: Kind,
    status: Status,
    *,
    passage: Passage | None = None,
    collection: str = "",
    cited: Reference = Reference(),  # noqa: B008  (frozen)
    is_cited_rightly: bool | None = None,
) -> Quotation:
    return Quotation(
        start=span.words[0].start,
        end=span.words[-1].end,
        closes=span.closes,
        kind=kind,
        status=status,
        passage=passage,
        collection=collection,
        cited=cited,
        is_cited_rightly=is_cited_rightly,
    )
