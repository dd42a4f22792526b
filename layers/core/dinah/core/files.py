"""Reads the files that people write, however their editor saved them."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from dinah.core.errors import SettingsError

MAX_FILE_BYTES = 1_000_000

# Among all that chardet knows, a short text fits too many. Latin-1 is here for the pages that declare it.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "iso8859-1"),
    *("cp874", "cp932", "cp949", "gb18030", "big5hkscs"),
)
# What tells code pages apart. Given a whole file that is mostly English, chardet takes it for a Western one.
_TELLING = re.compile(rb"<meta[^>]{0,200}>|[\0-\x7f]{0,16}+(?:[\x80-\xff][\0-\x7f]{0,16}+)+", re.IGNORECASE)


class Decoded(NamedTuple):
    text: str
    encoding: str


def encoding_of(raw: bytes) -> str:
    """UTF-8 also for what is not text."""
    with suppress(UnicodeDecodeError):
        if "\0" not in raw.decode():  # UTF-16 can be valid UTF-8, but for its zeros
            return "utf-8"
    import chardet  # too slow for the webhook's cold start

    sample = raw if b"\0" in raw else b" ".join(_TELLING.findall(raw))
    found = chardet.detect(
        sample, max_bytes=len(sample), include_encodings=_ENCODINGS, prefer_superset=True, compat_names=False
    )
    return found["encoding"] or "utf-8"


def decode(raw: bytes) -> Decoded:
    """With LF line ends. Raises UnicodeError for what is not text."""
    encoding = encoding_of(raw)
    text = raw.decode(encoding).removeprefix("\ufeff")
    if "\0" in text:
        raise UnicodeError("binary data")
    return Decoded(text.replace("\r\n", "\n").replace("\r", "\n"), encoding)


def decode_leniently(raw: bytes) -> str:
    """For what can't be sent back to be saved again: bytes that make no sense become U+FFFD."""
    return raw.decode(encoding_of(raw), errors="replace").removeprefix("\ufeff")


def read_file(path: Path, limit: int = MAX_FILE_BYTES) -> Decoded:
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
        if len(raw) > limit:
            raise SettingsError(f"{path} is over the limit of {limit:,} bytes. Shorten it.")
        return decode(raw)
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeError as error:
        raise SettingsError(f"{path} is not a text file. Save it as UTF-8, or unpack it if it is zipped.") from error


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return read_file(path, limit).text


def with_plain_spaces(text: str) -> str:
    """What is copied from a web page has no-break spaces, which neither TOML nor YAML takes for blanks."""
    return text.replace("\xa0", " ")


def read_toml(path: Path) -> dict[str, Any]:
    """A value that needs a no-break space writes it as an escape."""
    try:
        return tomllib.loads(with_plain_spaces(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}.") from error
