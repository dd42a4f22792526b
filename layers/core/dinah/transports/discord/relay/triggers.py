"""Finds trigger words in a message."""

import re
import unicodedata
from collections.abc import Iterable

from dinah.transports.discord.relayed import Triggers

_NOT_PROSE = re.compile(
    r"""
      (?: https?:// | www\. | (?<![\w.-]) [\w.-]{1,253} \.[a-z]{2,}/ ) \S*  # a link
    | < (?: a?: | [@\#/] ) [^<>]{1,120} >                                   # an emoji or a mention
    """,
    re.VERBOSE,
)
_JOINERS = "_\N{ZERO WIDTH NON-JOINER}"  # part of a word only between letters: _alisa_ is italic, alisa_bot a name


def words_for(triggers: Triggers, server: str, channel: str, parent_channel: str | None) -> list[str]:
    for place in (channel, parent_channel):
        if place in triggers.channels:
            return triggers.channels[place]
    return triggers.servers.get(server, triggers.default)


def says_any(words: Iterable[str], content: str) -> bool:
    prose = _NOT_PROSE.sub(" / ", _folded(content))
    return any(
        _starts_word(prose, match.start()) and _ends_word(prose, match.end())
        for word in filter(None, map(_folded, words))
        for match in re.finditer(re.escape(word), prose)
    )


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _starts_word(text: str, start: int) -> bool:
    before = (text[at] for at in range(start - 1, -1, -1) if text[at] not in _JOINERS and not _is_mark(text[at]))
    return not _continues(next(before, " "), text[start])


def _ends_word(text: str, end: int) -> bool:
    after = text[end:].lstrip(_JOINERS)[:1] or " "
    return not _is_mark(after) and not _continues(after, text[end - 1])


def _continues(neighbour: str, edge: str) -> bool:
    # Chinese and Japanese put no spaces between words, and Korean none before a particle.
    return neighbour.isalnum() and all(unicodedata.east_asian_width(each) != "W" for each in (neighbour, edge))


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")
