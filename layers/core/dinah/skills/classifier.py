"""Maps a message to a tool without a model: by its likeness to the examples in prompts/skills/<skill>.toml.

Likeness is the cosine between TF-IDF vectors of words, word pairs and pieces of words. The likest tool wins
if it is liker than any counter-example, the message has a word from each line of its `cues` (which are optional), and
it finds its arguments, unless a word is one of the skill's `other_subjects`. A tool with an `outline` is compared with
that, and before the others, which get the message with its shorthand written out.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from pydantic import ValidationError

from dinah.domain.files import PromptFolders
from dinah.domain.folding import fold
from dinah.skills.mentions import without_mentions
from dinah.skills.skill import Asker, Tool

MAX_CHARACTERS = 300  # a longer message is more than one request
_THRESHOLD = 0.17
_NEIGHBOURS = (0.6, 0.25, 0.15)  # the weights of a tool's three nearest examples
_COUNTER_WEIGHT = 0.9  # of the one nearest counter-example: they are about everything, and don't come in threes
_PIECE = 4
_PIECE_WEIGHT = 0.45
_PAIR_WEIGHT = 0.7
_WORD = re.compile(r"\w+")
_LONE_WORD = re.compile(r"(?<!\S)\w+(?=[?!,.]*(?:\s|$))")  # no part of a handle, a date or a problem's id
_NAME, _NUMBER, _CODE = "<name>", "<number>", "<code>"

_Vector = dict[str, float]


class Classifier:
    def __init__(self, folders: PromptFolders, tools: Mapping[str, Sequence[Tool]]) -> None:
        self._tools = {tool.name: tool for each in tools.values() for tool in each}
        self._ignored: set[str] = set()
        self._cues: dict[str, list[tuple[str, ...]]] = {}
        self._other_subjects: dict[str, set[str]] = {}
        shorthand = folders.table("skills", "shorthand.toml")
        self._in_full = {short: full for full, shorts in shorthand.items() for short in shorts.split()}
        examples: list[tuple[str | None, str]] = []
        for skill, skill_tools in tools.items():
            texts = folders.table("skills", f"{skill}.toml")
            self._ignored.update(fold(texts.get("classifier.ignored", "")).split())
            for tool in skill_tools:
                lines = fold(texts.get(f"tools.{tool.name}.cues", "")).splitlines()
                self._cues[tool.name] = [tuple(line.split()) for line in lines if line.strip()]
                self._other_subjects[tool.name] = set(fold(texts.get("classifier.other_subjects", "")).split())
            keys = {f"tools.{tool.name}.examples": tool.name for tool in skill_tools}
            for key, label in (*keys.items(), ("classifier.counter_examples", None)):
                examples += [(label, line) for line in texts.get(key, "").splitlines() if line.strip()]
        self._labels = [label for label, _ in examples]
        features = [self._features(_LONE_WORD.sub(self._written_out, line)) for _, line in examples]
        self._frequencies = Counter(feature for each in features for feature in each)
        self._index: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for number, each in enumerate(features):
            for feature, weight in self._vector(each).items():
                self._index[feature].append((number, weight))

    def classify(self, asker: Asker, text: str) -> tuple[Tool, dict[str, Any]] | None:
        """The tool and arguments that it accepts, or None for a message that is just talk."""
        if len(text) > MAX_CHARACTERS or "```" in text:
            return None
        for outline in (*dict.fromkeys(tool.outline for tool in self._tools.values() if tool.outline), None):
            read = text if outline else _LONE_WORD.sub(self._written_out, text)
            compared = outline(read) if outline else read
            if compared and (match := self._likest(asker, read, compared, outline)):
                return match
        return None

    def _written_out(self, found: re.Match[str]) -> str:
        """A capital letter by itself is a problem's, as in "100 N", unless it opens the message."""
        word = found[0]
        return self._in_full.get(word.lower() if len(word) > 1 or not found.start() else word, word)

    def _likest(self, asker: Asker, text: str, compared: str, outline: object) -> tuple[Tool, dict[str, Any]] | None:
        words = _WORD.findall(fold(compared))
        for label, score in self._ranked(compared):
            if label is None or score < _THRESHOLD:
                break
            tool, cues = self._tools[label], self._cues[label]
            if tool.outline != outline or not all(any(word.startswith(line) for word in words) for line in cues):
                continue
            if not self._other_subjects[label].isdisjoint(words):
                continue
            if (found := tool.read_arguments(asker, text)) is not None and _accepts(tool, found):
                return tool, found
        return None

    def _ranked(self, text: str) -> list[tuple[str | None, float]]:
        likeness: dict[int, float] = defaultdict(float)
        for feature, weight in self._vector(self._features(text)).items():
            for number, example_weight in self._index.get(feature, ()):
                likeness[number] += weight * example_weight
        nearest: dict[str | None, list[float]] = defaultdict(list)
        for number in sorted(likeness, key=lambda number: -likeness[number]):
            nearest[self._labels[number]].append(likeness[number])
        scores = {
            label: sum(weight * each for weight, each in zip(_NEIGHBOURS, values, strict=False))
            for label, values in nearest.items()
        }
        if None in nearest:
            scores[None] = nearest[None][0] * _COUNTER_WEIGHT
        return sorted(scores.items(), key=lambda each: -each[1])

    def _features(self, text: str) -> _Vector:
        words = [_kind(word) for word in _WORD.findall(fold(without_mentions(text))) if word not in self._ignored]
        features = {f"{first} {second}": _PAIR_WEIGHT for first, second in pairwise(words)}
        for word in words:
            features[word] = 1.0
            if word not in (_NAME, _NUMBER, _CODE):
                features[f"{word[:_PIECE]}-"] = 1.0  # a rough stem: sumiu, sumido, sumiram
                edged = f"^{word}$"
                features |= {f"#{edged[at : at + _PIECE]}": _PIECE_WEIGHT for at in range(len(edged) - _PIECE + 1)}
        return features

    def _vector(self, features: _Vector) -> _Vector:
        """What no example has weighs most, which is what keeps other subjects under the threshold."""
        total = len(self._labels) + 1
        weights = {
            name: each * (1 + math.log(total / (self._frequencies[name] + 1))) for name, each in features.items()
        }
        length = math.hypot(*weights.values())
        return {name: weight / length for name, weight in weights.items()}


def _kind(word: str) -> str:
    """Numbers, handles and codes such as 4A stand for any of their kind."""
    if word.isdigit():
        return _NUMBER
    if any(map(str.isdigit, word)):
        return _CODE
    return _NAME if "_" in word else word


def _accepts(tool: Tool, found: dict[str, Any]) -> bool:
    try:
        tool.arguments.model_validate(found)
    except ValidationError:
        return False
    return True
