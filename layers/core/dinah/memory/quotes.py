"""The lines of an exchange that quote another message or a file. They are not its author's words, and go with it."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from dinah.core.quoted_files import QUOTED_FILE
from dinah.memory.history import Exchange
from dinah.memory.matching import plain

_QUOTATION = re.compile(r'"(?:[^"\\]|\\.)*"')
_NAME = re.compile(rf"{_QUOTATION.pattern}|https?://\S+")
SHORTEST_KNOWN = 12  # less than this is the same by chance


def quotes_in(exchange: Exchange) -> dict[str, str]:
    """Each such line or file, and the words that it quotes."""
    own, found = set(exchange.own_words.split("\n")), files_in(exchange)
    for line in QUOTED_FILE.sub("", exchange.text).split("\n"):
        if line not in own and line.endswith('")') and (quotations := _QUOTATION.findall(line)):
            with suppress(ValueError):
                found[line] = json.loads(quotations[-1])
    return found


def files_in(exchange: Exchange) -> dict[str, str]:
    return {file[0]: file["text"] for file in QUOTED_FILE.finditer(exchange.text) if file[0] not in exchange.own_words}


def said_in(exchange: Exchange) -> str:
    """Without code's own words: what introduces a file, and where she wrote first, all but the quoted subject."""

    def name_and_text(file: re.Match[str]) -> str:
        heading = file[0].partition("\n")[0]
        return file[0] if file[0] in exchange.own_words else "\n".join([*_NAME.findall(heading), file["text"]])

    if exchange.unprompted:
        return " ".join(_QUOTATION.findall(exchange.text))
    return QUOTED_FILE.sub(name_and_text, exchange.text)


def without_quotes(exchange: Exchange, goes: Callable[[str], bool]) -> Exchange:
    gone = [quote for quote, words in quotes_in(exchange).items() if goes(words)]
    if not gone:
        return exchange
    text = f"\n{exchange.text}\n"
    for quote in gone:
        text = text.replace(f"\n{quote}\n", "\n")
    return replace(exchange, text=text[1:-1])


def as_compared(text: str) -> str:
    return " ".join(plain(text).split())


def is_quote_of(words: str, texts: Iterable[str]) -> bool:
    """A quotation may be one part of a reply, or hold a mention that the stored message lacks."""
    quoted = as_compared(words)
    for text in texts:
        shorter, longer = sorted([quoted, as_compared(text)], key=len)
        if shorter in longer and (len(shorter) >= SHORTEST_KNOWN or shorter == longer):
            return True
    return False
