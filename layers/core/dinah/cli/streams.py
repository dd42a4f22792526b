"""Standard input and output, whatever the locale."""

import io
import sys
from collections.abc import Iterator

from dinah.core.files import decode_legacy, marked_encoding

MAX_LINE_CHARACTERS = 80_000_000  # the largest picture, in base64, fits


def write_line(line: str) -> None:
    sys.stdout.buffer.write(line.encode(errors="replace") + b"\n")
    sys.stdout.buffer.flush()


def input_lines() -> Iterator[str | None]:
    """Standard input, however it was saved, a line as soon as it arrives. None stands for a line over the limit."""
    if sys.stdin is None:  # it was closed
        return
    raw = sys.stdin.buffer
    encoding = marked_encoding(raw.peek(4)[:4]) if isinstance(raw, io.BufferedReader) else None
    stream = io.TextIOWrapper(raw, encoding=encoding or "utf-8", errors="replace" if encoding else "surrogateescape")
    while line := stream.readline(MAX_LINE_CHARACTERS):
        if len(line) < MAX_LINE_CHARACTERS or line.endswith("\n"):
            yield _mended(line)
            continue
        while (rest := stream.readline(MAX_LINE_CHARACTERS)) and not rest.endswith("\n"):
            pass
        yield None


def _mended(line: str) -> str:
    """A line that was not UTF-8, read again as the older encoding that it looks like."""
    try:
        line.encode()
    except UnicodeEncodeError:
        return decode_legacy(line.encode(errors="surrogateescape"))
    return line.removeprefix("\ufeff")
