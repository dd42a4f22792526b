"""Turns a reply's text into messages and files. No word of it is left out: what no message holds is attached."""

from dataclasses import dataclass

import regex

from dinah.core.limits import DISCORD_FILES
from dinah.core.outgoing import FileRecipe
from dinah.turn.pacing import parts
from dinah.turn.pacing.sentences import Sentence, split_sentences, without_code
from dinah.turn.pacing.split_points import within

MAX_ANSWER_BYTES = 300_000  # with its start, it fits the outbox's record
MAX_SPLIT_CHARACTERS = 60_000  # four times the usual output cap; splitting must stay quick
_START_CHARACTERS = 1500


@dataclass(frozen=True)
class Shaped:
    messages: list[str]
    files: list[FileRecipe]
    overflowed: bool = False
    """The messages are only the start, and the whole is attached."""


def in_parts(text: str, wanted: int, max_length: int) -> Shaped:
    """A companion's reply. A code block that no part holds is a file."""
    sentences = split_sentences(text[:MAX_SPLIT_CHARACTERS])
    blocks = [each for each in sentences if each.is_code_block and len(each.text) > max_length][:DISCORD_FILES]
    prose, files = without_code(sentences, blocks)
    pieces = _pieces(prose, max_length)
    messages = parts.group(pieces, wanted, max_length) if pieces else []
    if messages is not None and len(text) <= MAX_SPLIT_CHARACTERS:
        return Shaped(messages, files)
    return Shaped(parts.group_the_start(pieces, wanted, max_length), [_whole(text)], overflowed=True)


def in_one(text: str) -> Shaped:
    """An assistant's answer is one message. Its sender continues or attaches it."""
    if len(text) <= MAX_SPLIT_CHARACTERS:
        return Shaped([text] if text else [], [])
    pieces = _pieces(split_sentences(text[: 2 * _START_CHARACTERS]), _START_CHARACTERS)
    return Shaped(parts.group_the_start(pieces, 1, _START_CHARACTERS)[:1], [_whole(text)], overflowed=True)


def paragraphs_in(text: str) -> int:
    return len(regex.split(r"\n\s*\n", text))


def _pieces(sentences: list[Sentence], limit: int) -> list[Sentence]:
    """Only so much is cut as three parts could hold."""
    most = 2 * parts.MAX_PARTS * limit
    return [piece for each in sentences for piece in within(Sentence(each.text[:most], each.gap), limit)]


def _whole(text: str) -> FileRecipe:
    return FileRecipe.of_text("answer.md", text)
