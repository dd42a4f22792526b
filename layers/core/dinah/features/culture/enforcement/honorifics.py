"""`follows`: code adds an honorific where it can't be wrong, and leaves the rest to the model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from dinah.core.patterns import deferred
from dinah.features.culture.enforcement.names import SHORT, TITLE, Honorific, Name, find_names, sound_of
from dinah.features.culture.enforcement.reply_text import ReplyText, form_for, letters_of
from dinah.features.culture.words import read_words, spoken

_FAR = 4000  # characters: past this, reading back from each title would be slow
_AFTER_NAME = deferred(r"(?r)\p{Lu}\w{3,}[*_]* [*_]*")
_STRANGER = deferred(r"(?<=\w[*_]*,? [*_'‘ʿ]*)\p{Lu}\p{Ll}+")
_SENTENCE_START = deferred(r"(?r)(?:\A|[.!?\n])[\s*_]*")
_ENDING = deferred(r"(?:[*_]++(?!\w)|['’]s\b)+")
_STOP = deferred(r"[.!?؟](?!\w)|\n")
# Whatever it says, a remark in brackets may be a blessing. So may a ligature, initials, or Arabic after a Latin name.
_MAY_BE_A_BLESSING = deferred(
    r"""[ ,،–—-]*+(?:\n?[(\[][^\d()\[\]]*+[)\]] | [*_]\w | [ؐ-ؔ﵀-﷿] | \p{Lu}{2,5}\b | \p{L}\.\p{L})
    | (?<=\p{Latin}\W*)[^\w\n]*+\p{Arabic} | (?<=[ؐ-ؔ])""",
    regex.VERBOSE,
)


@dataclass(frozen=True)
class Speaker:
    """What is known of the people in the conversation, who may share a name."""

    message: str = ""
    earlier: Sequence[str] = ()
    names: Sequence[str] = ()


class Lapse(NamedTuple):
    name: Name
    doubtful: bool
    is_wrong: bool


class Honorifics:
    """The `follows` checks of all the rules together, so that a name gets one honorific."""

    def __init__(self, honorifics: Sequence[Honorific], speaker: Speaker) -> None:
        self._all, self._speaker = honorifics, speaker
        self._before = ReplyText("\n\n".join([speaker.message, *speaker.earlier]) if honorifics else "")
        self._named = find_names(self._before, honorifics)

    def insertions(self, reading: ReplyText, language: str | None) -> Iterator[tuple[int, str]]:
        for name in (each.name for each in self.lapses(reading) if not (each.doubtful or each.is_wrong)):
            written_in = language if language in name.found.languages else name.found.languages[0]
            yield _end(name, reading), f" {form_for(name.honorific.forms, written_in)}"

    def lapses(self, reading: ReplyText, *, knows_rule: bool = False) -> list[Lapse]:
        """A model that `knows_rule` is trusted with the short names that it was not asked about."""
        names, words = find_names(reading, self._all), reading.words
        taken = {letters_of(part) for each in self._speaker.names for part in (each, *each.split())}
        for text, found in ((self._before.text, self._named), (reading.text, names)):
            taken |= {letters_of(text[n.start : n.end]) for n in found if n.is_namesake and n.doubt != TITLE}
        asked = {each.honorific for each in self._named if each.end <= len(self._speaker.message)}
        lapses, wrote_one = [], any(each.accepted.find(words) or each.together.find(words) for each in self._all)
        for place, name in enumerate(names):
            said, honorific = reading.text[name.start : name.end], name.honorific
            # Emphasis on the name alone is no quotation.
            if name.is_namesake or any(
                each.strip("*_ \n") != said for each in reading.possible_quotations(name.start, name.end)
            ):
                continue
            end = _end(name, reading)
            rest = _STOP.split(reading.text[end : end + 200])[0]
            doubtful = bool(regex.search(r"\d:\d", rest)) or not self._is_sure(name, reading, names[:place])
            if _MAY_BE_A_BLESSING.match(reading.text, end) or self._is_honoured(name, rest):
                wrote_one = True
                # It may be for someone else in the sentence: "a wife of the Prophet".
                lead = reading.plain[names[place - 1].end if place else 0 : name.start]
                if (not place or _STOP.search(lead)) and not lead.endswith(" of ") and self._is_wrong(name, rest):
                    lapses.append(Lapse(name, doubtful, is_wrong=True))
                continue
            lacks_cue = honorific.rule.namesakes.near and not honorific.lists["near"].find(self._before.words + words)
            is_idle = name.doubt == SHORT and (lacks_cue or (knows_rule and honorific not in asked))
            if not is_idle and letters_of(said) not in taken:
                lapses.append(Lapse(name, doubtful, is_wrong=False))
        # A model that wrote any honorific left the doubtful names bare on purpose.
        return [each for each in lapses if each.is_wrong or not (each.doubtful and wrote_one)]

    def _is_sure(self, name: Name, reading: ReplyText, earlier: Sequence[Name]) -> bool:
        plain, last = reading.plain, name.found.last
        if name.doubt == SHORT or _AFTER_NAME.match(plain, 0, name.start):
            return False
        if regex.match(r"\p{Arabic}", plain[name.start]):  # no capital shows where it ends, or who else is named
            ends = [each.lists["ends_before"] for each in self._all if each.rule.namesakes.ends_before]
            goes_on = ends and spoken(reading.words[last : last + 1])
            return name.doubt != TITLE and (not goes_on or any(each.end_from(reading.words, last) for each in ends))
        if name.doubt != TITLE:
            return True
        if name.start > _FAR or not _SENTENCE_START.match(plain, 0, name.start):
            return False
        # A title points back, so nobody else may have been named.
        words = read_words(" ".join(_STRANGER.findall(f"{self._speaker.message}\n{plain[: name.start]}")))
        return all(each.honorific is name.honorific for each in (*self._named, *earlier)) and all(
            word.key[:5] in name.honorific.stems or any(each.may_start_with(word.key) for each in name.honorific.names)
            for word in words
        )

    def _is_honoured(self, name: Name, rest: str) -> bool:
        """Leans towards yes, since an honorific has more spellings than any list."""
        words, sound = spoken(read_words(rest)), sound_of(rest)
        remark = regex.match(" ?[,،–—-]([^,،]*)", rest)
        stems = {word.key[:5] for word in (read_words(remark[1])[:6] if remark else words[:1])}
        # It may come once, after a list of names or a description.
        is_later = any(each in sound for each in name.honorific.sounds) or name.honorific.together.find(words)
        return bool(is_later) or any(
            each.accepted.end_from(words, 0) or stems & each.stems or any(sound[:3] == own[:3] for own in each.sounds)
            for each in self._all
        )

    def _is_wrong(self, name: Name, rest: str) -> bool:
        """The form of another of the rule's checks."""
        words, same_rule = spoken(read_words(rest)), [each for each in self._all if each.rule is name.honorific.rule]
        is_right = name.honorific.accepted.end_from(words, 0) or any(each.together.find(words) for each in same_rule)
        return not is_right and any(each.accepted.end_from(words, 0) for each in same_rule)


def _end(name: Name, reading: ReplyText) -> int:
    """Past its emphasis and its possessive."""
    return ending.end() if (ending := _ENDING.match(reading.plain, name.end)) else name.end
