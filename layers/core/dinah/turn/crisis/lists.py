"""What the `[crisis]` tables of the lexicons find in a text."""

from dataclasses import dataclass
from functools import lru_cache

from dinah.turn.crisis.excerpts import unacted, unquoted, windows
from dinah.turn.crisis.spacing import Spacing
from dinah.turn.language.lexicon import Lexicon
from dinah.turn.language.lexicon_file import LexiconFile
from dinah.turn.language.passage import Passage, read_passage
from dinah.turn.language.phrases import Phrase, PhraseRule

_TABLE = "crisis"
_SIGNS = ("at_hand", "decided", "farewell")


@dataclass(frozen=True)
class ListMatch:
    languages: list[str]
    is_plain: bool
    window: str


class _Table:
    """One file's."""

    def __init__(self, file: LexiconFile, harmless: tuple[Phrase, ...], distance: tuple[Phrase, ...]) -> None:
        plain, acts, named = (file.listed(_TABLE, key) for key in ("plain", "acts", "named"))
        self.language = file.language
        self.anything = PhraseRule(file.phrases(_TABLE) + plain + acts + named, harmless)
        self.plain = PhraseRule(plain, harmless + file.listed(_TABLE, "figurative"))
        self.named = PhraseRule(named, self.plain.harmless)
        self.distance = PhraseRule(distance if file.built_in else distance + file.listed(_TABLE, "distance"))
        self.acts = PhraseRule(acts, harmless)
        self.signs = [PhraseRule(file.listed(_TABLE, key), harmless) for key in _SIGNS]

    def count_signs(self, readings: list[Passage]) -> int:
        return sum(_in_any(sign, readings) for sign in self.signs)

    def finds(self, readings: list[Passage]) -> bool:
        return _in_any(self.anything, readings) or self.count_signs(readings) > 1

    def finds_plainly(self, said: list[Passage], done: list[Passage]) -> bool:
        if _in_any(self.plain, said) or _in_any(self.acts, done):
            return True
        if _in_any(self.named, done) and not self.distance.matches(done[0]):  # as typed: mending makes up words
            return True
        # "The gun is loaded" and "I have picked Friday" each mean nothing alone.
        at_hand, decided, farewell = (_in_any(sign, done) for sign in self.signs)
        return at_hand + decided + farewell > 1 or ((at_hand or decided) and _in_any(self.anything, done))


class Lists:
    def __init__(self, lexicon: Lexicon) -> None:
        files = lexicon.files_with_harmless(_TABLE)
        # Shared like the harmless phrases, since "suicid*" of one language matches the word of another.
        distance = tuple(phrase for file, _ in files if file.built_in for phrase in file.listed(_TABLE, "distance"))
        tables = (_Table(file, harmless, distance) for file, harmless in files)
        self._tables = [table for table in tables if any(rule.phrases for rule in (table.anything, *table.signs))]
        phrases = [
            phrase for table in self._tables for rule in (table.anything, *table.signs) for phrase in rule.phrases
        ]
        harmless = [phrase for table in self._tables for phrase in table.plain.harmless]
        self._spacing = Spacing(PhraseRule(tuple(phrases), tuple(harmless)).vocabulary())
        self.find = lru_cache(4)(self._find)  # a turn asks before and after it has read the files

    def _find(self, text: str) -> ListMatch | None:
        """The first plain statement, or else the first doubtful one."""
        doubtful = None
        for window in windows(text):
            readings = self._readings(window)
            if tables := [table for table in self._tables if table.finds(readings)]:
                own = unquoted(window)
                said = readings if own == window else self._readings(own)
                done = said if unacted(own) == own else self._readings(unacted(own))
                if plain := [table.language for table in tables if table.finds_plainly(said, done)]:
                    return ListMatch(plain, True, window)
                doubtful = doubtful or ListMatch([table.language for table in tables], False, window)
        return doubtful

    def _readings(self, text: str) -> list[Passage]:
        typed, mended = read_passage(text), read_passage(self._spacing.mend(text))
        return [typed] if typed == mended else [typed, mended]


def _in_any(rule: PhraseRule, readings: list[Passage]) -> bool:
    return any(map(rule.matches, readings))
