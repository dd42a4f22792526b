"""Finds each tool's arguments in a person's own words, for models without tool calls."""

import re
from collections.abc import Mapping
from typing import Any

from dinah.domain.errors import Refused
from dinah.domain.folding import fold
from dinah.skills.club.arguments import MAX_COUNT, MAX_DAYS, MAX_PEOPLE
from dinah.skills.club.club import Club
from dinah.skills.club.desk import Desk
from dinah.skills.club.problems import judge_called
from dinah.skills.mentions import without_mentions
from dinah.skills.skill import Asker

_WORD = re.compile(r"\w+(?:[.-]\w+)*")
_SCORE = re.compile(r"\b\d+ ?[x×] ?\d+\b")  # 2x1 is a match's
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_NAME_WORDS = 3

Found = dict[str, Any] | None


class Finder:
    def __init__(self, desk: Desk, texts: Mapping[str, str]) -> None:
        self._desk = desk
        self._words = {
            key.removeprefix("words."): set(fold(text).split())
            for key, text in texts.items()
            if key.startswith("words.")
        }
        self._numbers = {
            word: int(key.removeprefix("number."))
            for key, words in self._words.items()
            if key.startswith("number.")
            for word in words
        }
        # So that a member who calls themselves "Top" or "The Best" is not found in every question.
        examples = (text for key, text in texts.items() if key.startswith("tools.") and key.endswith(".examples"))
        self._ordinary = set(_words_of(" ".join(examples)))

    def nothing(self, asker: Asker, text: str) -> Found:
        return {}

    def top(self, asker: Asker, text: str) -> Found:
        if _SCORE.search(text):
            return None
        days = self._days(_words_of(text))
        period = "all" if days is None or days > 31 else "30d" if days > 7 else "7d"
        return {"period": period} | self._count(text)

    def most_solved(self, asker: Asker, text: str) -> Found:
        return self._count(text)

    def quiet(self, asker: Asker, text: str) -> Found:
        words = _words_of(text)
        days = self._days(words)
        by = "solved" if self._has("solving", words) else "seen"
        return {"by": by} | ({"days": min(days, MAX_DAYS)} if days else {})

    def who_solved(self, asker: Asker, text: str) -> Found:
        club, words = self._club(asker), _WORD.findall(without_mentions(text))
        words = [word for word in words if not (club and club.members_called(word) and not word.isdigit())]
        judges = club.head.judges if club else []
        judge = next((word for word in words if judge_called(judges, word)), None)
        rest = [word for word in words if word != judge]
        numbered = [index for index, word in enumerate(rest) if re.search(r"\d", word)]
        if numbered:
            problem, letter = [*rest, ""][numbered[0] :][:2]
            problem += letter if problem.isdigit() and re.fullmatch(r"[A-Z]\d?", letter) else ""
        else:  # names such as SPOJ's TEST, or Kattis's hello
            unusual = [word for word in rest if fold(word) not in self._ordinary and not self._has("bot", [fold(word)])]
            named = [word for word in unusual if judge or word.isupper() or re.search(r"^[A-Z]\w+-", word)]
            if len(named) != 1:
                return None
            [problem] = named
        return {"problem": f"{judge} {problem}" if judge else problem}

    def member(self, asker: Asker, text: str) -> Found:
        if handles := self._people(asker, text):
            return {"handle": handles[0]}
        words = _words_of(text)
        return {} if self._has("self", words) and self._has("standing", words) else None

    def in_common(self, asker: Asker, text: str) -> Found:
        words, handles = _words_of(text), self._people(asker, text)
        if not handles:
            return {} if self._has("everyone", words) else None
        include_me = self._has("self", words) or self._has("with_me", words)
        return {"handles": handles[:MAX_PEOPLE], "include_me": include_me} if include_me or len(handles) > 1 else None

    def suggestions(self, asker: Asker, text: str) -> Found:
        club = self._club(asker)
        judges = (judge_called(club.head.judges, word) for word in _WORD.findall(text)) if club else ()
        return {"handle": next(iter(self._people(asker, text)), ""), "judge": next(filter(None, judges), "")}

    def _people(self, asker: Asker, text: str) -> list[str]:
        club, words, names = self._club(asker), _words_of(text), []
        while club and words:
            length = 1
            for tried in range(min(_NAME_WORDS, len(words)), 0, -1):
                name = " ".join(words[:tried])
                is_ordinary = self._ordinary.issuperset(words[:tried]) or self._has("bot", [name])
                if not is_ordinary and (found := club.members_called(name)):
                    names.append(found[0].handle if len(found) == 1 else name)  # the tool asks which
                    length = tried
                    break
            words = words[length:]
        return list(dict.fromkeys(names))

    def _club(self, asker: Asker) -> Club | None:
        try:
            return self._desk.answer(asker, lambda answers: answers.club)
        except Refused:
            return None

    def _count(self, text: str) -> dict[str, int]:
        words = _words_of(text)
        for word, following in zip(words, [*words[1:], ""], strict=False):
            if (number := self._number(word.removeprefix("top").lstrip("-"))) and not self._unit(following):
                return {"count": min(number, MAX_COUNT)}
        return {}

    def _days(self, words: list[str]) -> int | None:
        for previous, word in zip(["", *words], words, strict=False):
            if short := re.fullmatch(r"([0-9]{1,4})d", word):
                return int(short[1])
            unit, number = self._unit(word), self._number(previous)
            if unit and (number or unit > 1):  # "these days" is no period
                return unit * (number or 1)
        return None

    def _unit(self, word: str) -> int | None:
        return next((days for unit, days in _UNIT_DAYS.items() if self._has(unit, [word])), None)

    def _number(self, word: str) -> int | None:
        return int(word) if re.fullmatch(r"[0-9]{1,6}", word) else self._numbers.get(word)

    def _has(self, kind: str, words: list[str]) -> bool:
        return not self._words[kind].isdisjoint(words)


def _words_of(text: str) -> list[str]:
    return _WORD.findall(fold(without_mentions(text)))
