"""The hadith collections and Quran translations that an operator has put in prompts/scripture/."""

import csv
import io
import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

from dinah.core.errors import SettingsError
from dinah.core.files import read_text
from dinah.core.prompt_folders import PromptFolders
from dinah.features.scripture.matching import NEGATIONS
from dinah.features.scripture.quran import Passage
from dinah.features.scripture.spelling import is_arabic_script, letters_of, words_in

MAX_FILE_BYTES = 50_000_000
MAX_COLLECTIONS = 20  # of each kind
_SAMPLE, _TOP_ROWS = 50, 10
_TEXT_COLUMNS = ("hadith", "matn", "text")
_MOST_PLACES = 50
_NEGATIONS = NEGATIONS | {"not", "never", "no"}


@dataclass(frozen=True)
class Entry:
    text: str
    number: str = ""
    """Only a number by which people cite it. A data set's running count is never kept."""
    passage: Passage | None = None


class Collection:
    def __init__(self, name: str, entries: Sequence[Entry]) -> None:
        self.name, self._entries = name, entries
        self.scripts = {is_arabic_script(each.text) for each in entries[:_SAMPLE]}
        plain = _PlainWords()
        texts = ["".join(map(plain.__getitem__, each.text.split())) for each in entries]
        # A translation's verses run on, and one hadith does not run into the next.
        texts = [text if each.passage else f"{text} |" for each, text in zip(entries, texts, strict=True)]
        self._text, self._starts = "".join(texts) + " ", [0, *accumulate(map(len, texts))]

    def entries_with(self, letters: Sequence[str]) -> Iterator[tuple[Entry, Entry]]:
        """The first and the last entry of each place that has these words in a row, with no "not" just before."""
        wanted, at = f" {' '.join(letters)} ", -1
        for _ in range(_MOST_PLACES):
            if (at := self._text.find(wanted, at + 1)) < 0:
                return
            if self._text[self._text.rfind(" ", 0, at) + 1 : at] in _NEGATIONS:
                continue
            first, last = (bisect_right(self._starts, each) - 1 for each in (at, at + len(wanted) - 2))
            yield self._entries[first], self._entries[last]


class _PlainWords(dict[str, str]):
    def __missing__(self, written: str) -> str:
        self[written] = "".join(f" {each.letters}" for each in words_in(written))
        return self[written]


class Collections:
    """Each is read when a reply first quotes something of its kind. Raises SettingsError."""

    def __init__(self, folders: PromptFolders | None) -> None:
        self._folders = folders

    def names(self) -> list[str]:
        return [each.name for each in (*self.hadith, *self.translations)]

    @cached_property
    def hadith(self) -> list[Collection]:
        return [_collection(path, is_hadith=True) for path in self._files("hadith")]

    @cached_property
    def translations(self) -> list[Collection]:
        return [_collection(path, is_hadith=False) for path in self._files("translations")]

    def _files(self, kind: str) -> list[Path]:
        paths = list(self._folders.entries("scripture", kind).values()) if self._folders else []
        if len(paths) > MAX_COLLECTIONS:
            raise SettingsError(f"prompts/scripture/{kind} may hold {MAX_COLLECTIONS} files, and has {len(paths)}.")
        return paths


def _collection(path: Path, *, is_hadith: bool) -> Collection:
    suffix, name = path.suffix.lower(), path.stem.replace("_", " ")
    forms = "text, CSV or JSON with a hadith in each entry" if is_hadith else "lines such as 1|2|text, or JSON of suras"
    try:
        text = read_text(path, MAX_FILE_BYTES)
        if suffix == ".json":
            entries = list((_json_hadith if is_hadith else _json_verses)(json.loads(text)))
        elif is_hadith:
            entries = list(_csv_hadith(text) if suffix == ".csv" else map(Entry, text.splitlines()))
        else:
            entries = list(_listed_verses(text))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, csv.Error) as error:
        cause = f"line {error.lineno}: {error.msg}" if isinstance(error, json.JSONDecodeError) else type(error).__name__
        raise SettingsError(f"{path} can't be read as {forms} ({cause}).") from error
    if not (entries := [each for each in entries if isinstance(each.text, str) and each.text.strip()]):
        raise SettingsError(f"{path} holds nothing to check against. It takes {forms}.")
    return Collection(name, entries)


def _json_hadith(document: Any) -> Iterator[Entry]:
    for each in document["hadiths"] if isinstance(document, dict) else document:
        english = each.get("english")
        texts = (each.get("text"), each.get("arabic"), english.get("text") if isinstance(english, dict) else english)
        yield from (Entry(text, _cited_number(each)) for text in texts if text)


def _cited_number(hadith: dict[str, Any]) -> str:
    """Where the two differ, as in Sahih Muslim, `hadithnumber` is a running count, and so neither is shown."""
    number = str(hadith.get("hadithnumber", ""))
    return number if number.isdecimal() and str(hadith.get("arabicnumber", number)) == number else ""


def _csv_hadith(text: str) -> Iterator[Entry]:
    """From the columns that are named as a hadith's text, or with no such heading from every cell."""
    top = text.split("\n", _TOP_ROWS)[:_TOP_ROWS]  # a spreadsheet may have a title above its heading
    delimiter = max(",;\t", key=lambda each: sum(len(row) > 1 for row in csv.reader(top, delimiter=each)))
    rows = list(csv.reader(io.StringIO(text), delimiter=delimiter))
    headings = [(index, _text_columns(row)) for index, row in enumerate(rows[:_TOP_ROWS])]
    heading, columns = max(headings, key=lambda each: (len(each[1]), sum(map(bool, rows[each[0]])) > 1))
    for row in rows[heading + 1 :] if columns else rows:
        yield from (Entry(cell) for index, cell in enumerate(row) if (index in columns if columns else " " in cell))


def _text_columns(row: Sequence[str]) -> list[int]:
    names = ((index, letters_of(cell).split()) for index, cell in enumerate(row))
    return [index for index, words in names if 0 < len(words) <= 2 and words[-1].endswith(_TEXT_COLUMNS)]


def _json_verses(suras: Any) -> Iterator[Entry]:
    for sura in suras:
        for verse in sura["verses"]:
            yield Entry(verse["translation"], passage=Passage(int(sura["id"]), int(verse["id"]), int(verse["id"])))


def _listed_verses(text: str) -> Iterator[Entry]:
    for line in map(str.strip, text.splitlines()):
        if line[:1].isdecimal():
            sura, verse, words = line.split("|", 2)
            yield Entry(words, passage=Passage(int(sura), int(verse), int(verse)))
