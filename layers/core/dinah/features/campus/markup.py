"""What all the page readers share: bytes to a tree, a node's visible text, a table as a grid."""

import email
import email.policy
import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from dinah.core.files import decode_leniently
from dinah.core.letters import folded
from dinah.core.text import one_line
from dinah.features.campus.failures import FailureReason, SiteError

MAX_PAGE_BYTES = 5_000_000
MAX_ROWS = 500
_MAX_COLUMNS = 40
_MAX_DEPTH = 150
_MAX_TEXT_CHARACTERS = 300
_UNSEEN = "script, style, noscript, template, select, [hidden]"
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_INLINE = {"a", "b", "strong", "i", "em", "u", "span", "font", "small", "sup", "sub", "abbr", "mark", "label"}
_WEB_ARCHIVE = re.compile(rb"(?im)^content-type:\s*multipart/related")

Node = LexborNode


def decode_page(raw: bytes) -> str:
    """Its <meta> counts unless the page is valid UTF-8: a browser that saves it so keeps the old <meta>."""
    if len(raw) > MAX_PAGE_BYTES:
        raise SiteError(FailureReason.TOO_LARGE)
    if _WEB_ARCHIVE.search(raw[:2000]):  # "Webpage, Single File"
        parts = email.message_from_bytes(raw, policy=email.policy.default).walk()
        page = next((part.get_payload(decode=True) for part in parts if part.get_content_type() == "text/html"), b"")
        raw = page if isinstance(page, bytes) else b""
    return decode_leniently(raw)


def parse(html: str) -> Node:
    """The page's body, without what a person would not see."""
    tree = LexborHTMLParser(html)
    unseen = [node for node in tree.css("body [style]") if _HIDDEN.search(attribute(node, "style"))]
    for node in (*unseen, *tree.css(_UNSEEN)):
        node.decompose(recursive=False)
    if tree.body is None:
        raise SiteError(FailureReason.NOT_UNDERSTOOD)
    if tree.body.css_first(" > ".join("*" * _MAX_DEPTH)):  # the readers recurse
        raise SiteError(FailureReason.TOO_LARGE)
    return tree.body


def attribute(node: Node, name: str) -> str:
    return node.attributes.get(name) or ""


def lines_of(node: Node) -> list[str]:
    """Its text, broken where the page breaks it and not where the source does."""
    return [line for each in "".join(_pieces(node)).split("\n") if (line := " ".join(each.split()))]


def _pieces(node: Node) -> Iterator[str]:
    if node.is_text_node:
        yield (node.text_content or "").replace("\n", " ")
        return
    edge = "" if node.tag in _INLINE or not node.is_element_node else "\n"
    yield edge
    for child in node.iter(include_text=True):
        yield from _pieces(child)
    yield edge


def text_of(node: Node | None) -> str:
    return " ".join(lines_of(node)) if node else ""


def words_of(node: Node | None) -> str:
    """For matching: in lower case and without accents."""
    return folded(text_of(node))


def shown(text: str) -> str:
    """A site's text, fit to keep and to show."""
    return one_line(text, _MAX_TEXT_CHARACTERS)


def rows_of(table: Node) -> list[list[Node]]:
    """The table's own rows. A cell that spans rows or columns appears in each of them."""
    rows = [row for section in table.iter() for row in section.iter() if row.tag == "tr"]
    if len(rows) > MAX_ROWS:
        raise SiteError(FailureReason.TOO_LARGE)
    grid: list[dict[int, Node]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        left = 0
        for cell in (each for each in row.iter() if each.tag in ("td", "th")):
            while left in grid[top]:
                left += 1
            columns = range(left, min(left + _span(cell, "colspan"), _MAX_COLUMNS))
            for below in grid[top : top + _span(cell, "rowspan")]:
                below.update(dict.fromkeys(columns, cell))
    return [[cells[column] for column in sorted(cells)] for cells in grid if cells]


def _span(cell: Node, name: str) -> int:
    value = attribute(cell, name).strip()
    return max(int(value), 1) if re.fullmatch(r"[0-9]{1,4}", value) else 1


def is_band(row: list[Node]) -> bool:
    """One cell across the table, such as a semester's name."""
    return len({cell.mem_id for cell in row}) == 1


def column_named(row: list[Node], pattern: str) -> int | None:
    return next((index for index, cell in enumerate(row) if re.match(pattern, words_of(cell))), None)
