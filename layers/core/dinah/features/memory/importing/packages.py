"""Opens what an import is given: a file, a gzip, a zip or a folder."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from dinah.core.errors import Refused
from dinah.core.text import code_span, printable
from dinah.features.memory.importing.formats import read_chat
from dinah.features.memory.importing.limits import MAX_PIPED_BYTES, MAX_ZIP_DIRECTORY_BYTES
from dinah.features.memory.importing.past import Past, Reason
from dinah.features.memory.importing.text_file import TextFile
from dinah.media.limits import MEGA

# In any encoding, once the zeros of UTF-16 are taken out. It spares an export's pictures from being unpacked.
_MAY_BE_A_CHAT = re.compile(rb"""[\s\xef\xbb\xbf\xfe\xff]*+(?:[{\[]|.*author ?id)""", re.IGNORECASE | re.DOTALL)
_PEEK_BYTES = 1024
_ENCRYPTED = 1


def read_path(path: Path, past: Past) -> None:
    """Raises Refused, which names the file."""
    with _naming(str(path)):
        if path.is_dir():
            _require_any([_read_in_folder(each, past) for each in sorted(path.rglob("*")) if each.is_file()])
            return
        with path.open("rb") as file:
            read_package(file if file.seekable() else _from_pipe(file), str(path), past)


def read_package(file: IO[bytes], name: str, past: Past) -> None:
    """Raises Refused, which names the file."""
    with _naming(name):
        start = file.read(4)
        file.seek(0)
        if start in (b"PK\3\4", b"PK\5\6"):
            with zipfile.ZipFile(cast(IO[bytes], _ShortReads(file))) as archive:
                _require_any([_read_in_zip(archive, each, past) for each in archive.infolist() if not each.is_dir()])
        elif start.startswith(b"\x1f\x8b"):
            with gzip.GzipFile(fileobj=file, mode="rb") as unpacked:
                _require_any([_read(cast(IO[bytes], unpacked), past, is_among_others=False)])
        else:
            _require_any([_read(file, past, is_among_others=False)])


def _from_pipe(file: IO[bytes]) -> IO[bytes]:
    if len(content := file.read(MAX_PIPED_BYTES + 1)) > MAX_PIPED_BYTES:
        raise Refused("import.too_big", megabytes=MAX_PIPED_BYTES // MEGA)
    return io.BytesIO(content)


def _read_in_folder(path: Path, past: Past) -> bool:
    with _naming(str(path)), path.open("rb") as file:
        return _read_one_of_many(file, past)


def _read_in_zip(archive: zipfile.ZipFile, member: zipfile.ZipInfo, past: Past) -> bool:
    with _naming(member.filename):
        # zipfile unpacks the other methods with no bound on one read.
        if member.flag_bits & _ENCRYPTED or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refused("import.locked_zip")
        with archive.open(member) as file:
            return _read_one_of_many(file, past)


def _read_one_of_many(file: IO[bytes], past: Past) -> bool:
    past.check_time()
    start = file.read(_PEEK_BYTES).replace(b"\0", b"")
    file.seek(0)
    is_chat = bool(_MAY_BE_A_CHAT.match(start)) and _read(file, past, is_among_others=True)
    past.leave_out(Reason.OTHER_FILES, not is_chat)
    return is_chat


def _read(binary: IO[bytes], past: Past, *, is_among_others: bool) -> bool:
    file, had = TextFile(binary, past), len(past.messages)
    try:
        if is_chat := read_chat(file, past, is_among_others=is_among_others):
            past.encodings.add(file.encoding)
        return is_chat
    except UnicodeError:
        if is_among_others and len(past.messages) == had:
            return False
        raise Refused("import.not_text") from None
    except Refused as refused:
        refused.values["line"] = file.line_number
        raise
    finally:
        file.release()


def _require_any(are_chats: list[bool]) -> None:
    if not any(are_chats):
        raise Refused("import.unknown")


@contextmanager
def _naming(name: str) -> Iterator[None]:
    shown = code_span(printable(name))
    try:
        yield
    except Refused as refused:
        refused.values.setdefault("file", shown)
        raise
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError, ValueError):
        raise Refused("import.damaged", file=shown) from None
    except OSError as error:
        raise Refused("import.unreadable", file=shown, cause=error.strerror) from None


class _ShortReads:
    """zipfile reads a zip's whole directory at once, and then takes ten times its size in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def read(self, size: int = -1) -> bytes:
        if size > MAX_ZIP_DIRECTORY_BYTES:
            raise Refused("import.too_many_files")
        return self._file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)
