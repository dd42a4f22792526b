"""A file of any size as text, a little at a time."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

from dinah.core.errors import Refused
from dinah.core.files import encoding_of
from dinah.features.memory.importing.past import Past
from dinah.media.limits import MEGA

_CHUNK = 1 << 16
_SAMPLE_BYTES = MEGA
# JavaScript escapes half an emoji when it cuts a text, and the JSON parser refuses that.
_HALF_PAIR = re.compile(r"\\(?:\\|u[dD](?:[89abAB]..\\u[dD][c-fC-F]..|([89a-fA-F]..)))")
_ESCAPED_PAIR = 12  # characters


class TextFile:
    """Its methods raise UnicodeError for what is not text."""

    def __init__(self, binary: IO[bytes], past: Past) -> None:
        self._past, self.limits = past, past.limits
        self.encoding = _measure(binary, past)
        self._text = io.TextIOWrapper(binary, self.encoding)
        self.line_number = self._in_entry = 0

    def start(self) -> str:
        self.rewind()
        return self._text.read(_CHUNK)

    def rewind(self) -> None:
        self._text.seek(0)
        if self._text.read(1) != "\ufeff":
            self._text.seek(0)
        self.line_number = self._in_entry = 0

    def lines(self) -> Iterator[str]:
        self.rewind()
        while line := self._counted(self._text.readline(self.limits.entry_characters + 1)):
            self.line_number += 1
            yield line

    def read(self, size: int) -> bytes:
        """In UTF-8, for the JSON parser."""
        parts = [self._counted(self._text.read(size))]
        while "\\" in parts[-1][-_ESCAPED_PAIR:]:  # so that no escape is cut in two
            parts.append(self._counted(self._text.read(2 * _ESCAPED_PAIR)))
        return _HALF_PAIR.sub(lambda found: "" if found[1] else found[0], "".join(parts)).encode()

    def end_entry(self) -> None:
        """What has been read so far is no longer held."""
        self._in_entry = 0

    def release(self) -> None:
        """Leaves the binary file to whoever opened it."""
        self._text.detach()

    def _counted(self, text: str) -> str:
        self._in_entry += len(text)
        if self._in_entry > (limit := self.limits.entry_characters):
            raise Refused("import.entry_too_big", limit=f"{limit:,}")
        if "\0" in text:
            raise UnicodeError("binary data")
        self._past.check_time()
        return text


def _measure(binary: IO[bytes], past: Past) -> str:
    """Counts its bytes, so that a zip bomb is refused before any parsing, and returns its encoding."""
    start = binary.read(_CHUNK)
    binary.seek(0)
    decoder, is_utf8, sample = codecs.getincrementaldecoder("utf-8")(), True, bytearray()
    while chunk := binary.read(_CHUNK) + binary.readline(_CHUNK):
        past.count_unpacked(len(chunk))
        try:
            decoder.decode(chunk)
        except UnicodeDecodeError:
            is_utf8 = False
        if not is_utf8 and len(sample) < _SAMPLE_BYTES and not chunk.isascii():
            sample += chunk
    binary.seek(0)
    if b"\0" in start:  # UTF-16 or UTF-32
        return encoding_of(start)
    return "utf-8" if is_utf8 else encoding_of(bytes(sample))
