"""Reads the files that people write, however their editor saved them."""

import codecs
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from dinah.core.errors import SettingsError

MAX_FILE_BYTES = 1_000_000

# UTF-32 first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_WESTERN_ALPHABETS = ("áàâãçéêíóôõúüºª", "áéíñóúü¿¡", "àèéìòù", "àâçéèêëîïôùûœ", "äöüßåæø")
_PUNCTUATION = "‘’“”«»–—…•€°\xa0"


def marked_encoding(raw: bytes) -> str | None:
    """The encoding that a byte order mark announces, or that UTF-16's zero bytes give away."""
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return encoding
    if len(raw) >= 2 and raw[:2].count(0) == 1:
        return "utf-16-le" if raw[1] == 0 else "utf-16-be"
    return None


def decode(raw: bytes) -> str:
    """Text with LF line ends. Raises UnicodeError for what is not text."""
    encoding = marked_encoding(raw) or "utf-8"
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError:
        if not encoding.startswith("utf-8"):
            raise
        text = _decode_mixed(raw.removeprefix(codecs.BOM_UTF8))
    if "\0" in text:
        raise UnicodeError("binary data")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode_mixed(raw: bytes) -> str:
    """Line by line, so that one line added by another program does not garble a UTF-8 file."""
    lines = raw.splitlines(keepends=True)
    legacy = dict.fromkeys(line for line in lines if line.decode(errors="ignore").encode() != line)
    encoding = _legacy_encoding(b"".join(legacy))
    return "".join(line.decode(encoding if line in legacy else "utf-8", errors="replace") for line in lines)


def decode_legacy(raw: bytes) -> str:
    """Text in the Windows code page that it looks like."""
    return raw.decode(_legacy_encoding(raw), errors="replace")


def _legacy_encoding(raw: bytes) -> str:
    # A detector can't tell code pages apart on a short text, so first see whether it spells a Western language.
    unusual = {each for each in raw.decode("cp1252", "replace").lower() if not each.isascii()} - set(_PUNCTUATION)
    if any(unusual <= set(alphabet) for alphabet in _WESTERN_ALPHABETS):
        return "cp1252"
    from charset_normalizer import from_bytes  # slow to import, and almost never needed

    best = from_bytes(raw, cp_isolation=["cp1252", "cp1250", "cp1251", "cp1256", "cp932"]).best()
    return best.encoding if best else "cp1252"


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
        if len(raw) > limit:
            raise SettingsError(f"{path} is over the limit of {limit:,} bytes. Shorten it.")
        return decode(raw)
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeError as error:
        raise SettingsError(f"{path} is not a text file. Save it as UTF-8.") from error


def with_plain_spaces(text: str) -> str:
    """What is copied from a web page has no-break spaces, which neither TOML nor YAML takes for blanks."""
    return text.replace("\xa0", " ")


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(text)
    try:
        return tomllib.loads(with_plain_spaces(text))
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}.") from error
