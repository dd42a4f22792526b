"""Standard input and output, whatever the locale."""

import io
import sys
from collections.abc import Iterator

from dinah.core.files import decode_leniently, encoding_of

MAX_LINE_CHARACTERS = 80_000_000  # the largest picture, in base64, fits


def write_line(line: str) -> None:
    sys.stdout.buffer.write(line.encode(errors="replace") + b"\n")
    sys.stdout.buffer.flush()


def input_lines() -> Iterator[str | None]:
    """Standard input, however it was saved, a line as soon as it arrives. None stands for a line over the limit."""
    if sys.stdin is None:  # it was closed
        return
    raw = sys.stdin.buffer
    encoding = encoding_of(raw.peek()) if isinstance(raw, io.BufferedReader) else "utf-8"
    if encoding.startswith(("utf-16", "utf-32")):  # even their line ends differ
        stream = io.TextIOWrapper(raw, encoding, errors="replace")
    else:  # each line keeps its bytes, since the first ones may all be ASCII
        stream = io.TextIOWrapper(raw, "utf-8", errors="surrogateescape")
    while line := stream.readline(MAX_LINE_CHARACTERS):
        if len(line) < MAX_LINE_CHARACTERS or line.endswith("\n"):
            yield decode_leniently(line.encode(errors="surrogateescape"))
            continue
        while (rest := stream.readline(MAX_LINE_CHARACTERS)) and not rest.endswith("\n"):
            pass
        yield None
