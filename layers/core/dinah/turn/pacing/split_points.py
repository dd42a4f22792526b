"""Cuts a sentence or a span that is longer than a message at its best joint, closing and reopening its markup."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from dinah.core.patterns import deferred
from dinah.turn.pacing.sentences import Sentence
from dinah.turn.pacing.spans import hide_literals

_EMPHASIS = deferred(
    r"(\*\*\*|\*\*|__|~~|\|\|)(.+?)\1(?!\*)|(\*)(?=[^\s*])((?:[^*]|\*\*)++)(?<=\S)\*|(?<!\w)(_)(?=\S)(.+?)(?<=\S)_(?!\w)",
    regex.DOTALL,
)
_CODE = deferred(r"(```[^\n`]*\n).*?(?:```|\Z)|(``?)[^`\n]+\2", regex.DOTALL)
_QUOTED_LINE = deferred(r"(?<=^|\n)(?:(>>> ).+|(> )[^\n]+)", regex.DOTALL)
# The best first. A joint is the white space that a cut takes out, which may be none.
_JOINTS = [
    regex.compile(each)
    for each in (
        r"[ \t]*\n(?:[ \t]*\n)*",
        r"(?<=[.!?…؟][\"”»)]?) +|(?<=[。！？][」』]?)(?![」』。！？])",
        r"(?<=[;:؛—–~]) +",
        r"(?<=[,،]) +|(?<=[、，])",
        r" +",
        r"(?<=[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])(?=[\p{L}])|(?<!\u200d)(?=\p{Extended_Pictographic})",
    )
]


@dataclass(frozen=True)
class _Span:
    start: int
    end: int
    """Of what lies between its marks."""
    opening: str
    closing: str


def within(sentence: Sentence, limit: int) -> list[Sentence]:
    """A piece is still over the limit only if it has no joint, as an address has none."""
    pieces, text = [], sentence.text
    while len(text) > limit and (cut := _best_cut(text, limit)):
        head, gap, text = cut
        pieces.append(Sentence(head, gap))
    return [*pieces, Sentence(text, sentence.gap)]


def _best_cut(text: str, limit: int) -> tuple[str, str, str] | None:
    spans = sorted(_spans(text), key=lambda span: span.start)
    even = len(text) / math.ceil(len(text) / (limit * 0.95))
    for shortest in (limit // 3, 1):
        for joints in _JOINTS:
            found = sorted(joints.finditer(text, shortest, limit + 1), key=lambda joint: abs(joint.start() - even))
            for start, end in (joint.span() for joint in found):
                around = [span for span in spans if span.start <= start and end <= span.end]
                head = text[:start] + "".join(span.closing for span in reversed(around))
                rest = "".join(span.opening for span in around) + text[end:]
                leaves_empty_span = any(start == span.start or end == span.end for span in around)
                if len(head) <= limit and end < len(text) and len(rest) < len(text) and not leaves_empty_span:
                    return head, text[start:end], rest
    return None


def _spans(text: str) -> Iterator[_Span]:
    for code in _CODE.finditer(text):
        opening = code[1] or code[2]
        closing = "\n```" if code[1] else opening
        yield _Span(
            code.start() + len(opening), code.end() - len(closing) * code[0].endswith(closing), opening, closing
        )
    hidden = hide_literals(text)
    for line in _QUOTED_LINE.finditer(hidden):
        yield _Span(line.start() + len(line[1] or line[2]), line.end(), line[1] or line[2], "")
    yield from _emphasis(hidden, 0, len(hidden))


def _emphasis(hidden: str, start: int, end: int) -> Iterator[_Span]:
    for found in _EMPHASIS.finditer(hidden, start, end):
        mark = found[1] or found[3] or found[5]
        inner = found.start() + len(mark), found.end() - len(mark)
        yield _Span(*inner, mark, mark)
        yield from _emphasis(hidden, *inner)
