"""Lays the store's rows out so that deleting one leaves no copy of its data in the file, with no VACUUM.

`secure_delete` zeroes a row where it is, but not a copy that SQLite left behind when it moved rows between the pages
of a table. It never moves the part of a row that is in overflow pages. So each row's JSON is led by as many spaces as
put all of it there. The sizes are those of "Cell Payload Overflow Pages" in https://www.sqlite.org/fileformat2.html.
"""

from dinah.storage.sqlite_file import SqliteFile

PAGE_BYTES = 1024  # half of one is wasted for each row
_OVERFLOW_BYTES = PAGE_BYTES - 4
# A row keeps only this much in the table's page, if the rest comes within 133 bytes of filling its overflow pages.
_KEPT_BYTES = (PAGE_BYTES - 12) * 32 // 255 - 23
_OTHER_BYTES = 64  # room for the row's header and its integers, which take from 9 to 45
_EMPTY = "{}"
_PAD_ALL = f"""
UPDATE records SET data = padding(
    length(CAST(partition || key || scope || author AS BLOB)), length(CAST(ltrim(data) AS BLOB))
) || ltrim(data) WHERE data != '{_EMPTY}'
"""  # noqa: S608


def padded(names: str, data: str) -> str:
    """`names` are the texts that come before the data in its row."""
    return data if data == _EMPTY else _padding(len(names.encode()), len(data.encode())) + data


def lay_out(file: SqliteFile) -> None:
    """Rewrites a file of an earlier release, which also drops what its free space held. The page size tells which."""
    with file.reading() as connection:
        if connection.execute("PRAGMA page_size").fetchone()[0] == PAGE_BYTES:
            return
        connection.create_function("padding", 2, _padding)
        connection.execute(_PAD_ALL)
        connection.execute(f"PRAGMA page_size = {PAGE_BYTES}")
        connection.execute("VACUUM")


def _padding(name_bytes: int, data_bytes: int) -> str:
    least = max(0, _KEPT_BYTES - name_bytes)
    return " " * (least + (_KEPT_BYTES - _OTHER_BYTES - name_bytes - least - data_bytes) % _OVERFLOW_BYTES)
