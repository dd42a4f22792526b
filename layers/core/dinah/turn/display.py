"""Lays out what Discord can't show: tables and LaTeX."""

import unicodedata
from functools import cache
from typing import Any

import regex

from dinah.core.patterns import deferred

_WIDEST_TABLE = 60  # past this, a code block wraps on a phone
_ROW = r"[^\n]*\|[^\n]*"
_FOUND = deferred(
    rf"""```.*?(?:```|\Z) | ``[^\n]+?`` | `[^`\n]+`
       | (?P<table>^{_ROW}\n(?=[^\n]*\|)[ \t]*\|?(?:[ \t]*:?-+:?[ \t]*\|?)+(?:\n{_ROW})+)
       | \$\$(?P<formula>[^$`]{{1,2000}})\$\$ | \\\((?P<formula>[^`]{{1,2000}}?)\\\)
       | \\\[(?=\s|[^\]]*[=^_+]|[^\]]*\\\w)(?P<formula>[^`]{{1,2000}}?)\\\]  # and not an escaped \[1\]
       | (?<![\w$\\])\$(?=[^\s$])  # and not a price
         (?P<formula>(?=[^$\n]*[\\^_=])[^$\n`]{{1,300}}|[a-zA-Z](?:\([^$\n`]{{1,30}}\))?)(?<=\S)\$(?![\w$])""",
    regex.DOTALL | regex.MULTILINE | regex.VERBOSE,
)
_CELL_EDGE = deferred(r"`[^`\n]*`(*SKIP)(*FAIL)|(?<!\\)\|")
_OUTER_EDGE = deferred(r"^\||(?<!\\)\|$")
_NOT_FOR_A_CODE_BLOCK = deferred(r"[\p{Arabic}\p{Hebrew}]|https?://|<[@#]")
# The library would drop this space.
_BETWEEN_COMMANDS = deferred(r"(\\(?![dt]?frac|sqrt|not|left|right|bar|hat|vec)[a-zA-Z]+) +(?=\\)")
_ONE_TERM = deferred(r"\d+(?:[.,]\d+)?|\w|\([^()]*\)")


def laid_out(text: str) -> str:
    """Code is left as it is."""

    def show(found: regex.Match[str]) -> str:
        if found["table"]:
            return _table(found["table"])
        return _formula(found["formula"]) or found[0] if found["formula"] else found[0]

    return _FOUND.sub(show, text)


def _table(table: str) -> str:
    head, _, *body = (
        [laid_out(cell.strip()).replace("\\|", "|") for cell in _CELL_EDGE.split(_OUTER_EDGE.sub("", line.strip()))]
        for line in table.splitlines()
    )
    plain = [[regex.sub(r"\*\*(.+?)\*\*|`", r"\1", cell) for cell in row] for row in (head, *body)]
    widths = [max(_width(row[column]) for row in plain if column < len(row)) for column in range(max(map(len, plain)))]
    if sum(widths) + 2 * len(widths) > _WIDEST_TABLE or _NOT_FOR_A_CODE_BLOCK.search(table):
        title = " · ".join(f"**{cell.strip('*')}**" for cell in head if cell)
        return "\n".join([title, *("- " + " · ".join(cell or "–" for cell in row) for row in body)])
    lines = [
        "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=False))
        for row in plain
    ]
    lines.insert(1, "  ".join("-" * width for width in widths))
    return "\n".join(["```", *map(str.rstrip, lines), "```"])


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(each) == "W" else not unicodedata.combining(each) for each in text)


def _formula(latex: str) -> str:
    """As inline code, where `*` and `_` are no markup."""
    try:
        text = _converter().latex_to_text(_BETWEEN_COMMANDS.sub(r"\1\\ ", regex.sub(r"(?<!\\)%", r"\\%", latex)))
    except Exception:  # the parser gives up in many ways, and the source is still readable
        text = latex
    while (inner := regex.sub(r"(?<=[\^_])\{([^{}]*)\}", lambda group: _grouped(group[1]), text)) != text:
        text = inner
    return "\n".join(f"`{' '.join(line.split())}`" for line in text.splitlines() if line.strip())


def _grouped(text: str) -> str:
    return text.strip() if _ONE_TERM.fullmatch(text.strip()) else f"({text.strip()})"


@cache
def _converter() -> Any:
    """Left alone, the library writes (a+b)/c as a+b/c, and drops the commands that it does not know."""
    from pylatexenc import latex2text, latexwalker, macrospec  # few replies need it

    def arguments(node: Any, l2tobj: Any) -> list[str]:
        return [l2tobj.nodelist_to_text(getattr(each, "nodelist", [each])) for each in node.nodeargd.argnlist if each]

    def fraction(node: Any, l2tobj: Any) -> str:
        # In brackets when something follows, or 1/2 x would read as 1/(2x).
        text = "/".join(map(_grouped, arguments(node, l2tobj)))
        return (
            f"({text})"
            if regex.match(
                r"\s*(?:[\w(^{]|\\(?!right|le|ge|ne|appr|\\|end|q?quad|[,;]))",
                node.parsing_state.s,
                pos=node.pos + node.len,
            )
            else text
        )

    def root(node: Any, l2tobj: Any) -> str:
        *degree, inside = arguments(node, l2tobj)
        return f"{_grouped(inside)}^(1/{_grouped(degree[0])})" if degree else f"√{_grouped(inside)}"

    two = ("dfrac", "tfrac", "binom")
    shown = {
        **dict.fromkeys(("frac", "dfrac", "tfrac"), fraction),
        "sqrt": root,
        "binom": lambda node, l2tobj: f"C({', '.join(arguments(node, l2tobj))})",
        "pmod": lambda node, l2tobj: f" (mod {arguments(node, l2tobj)[0]})",
        "overline": lambda node, l2tobj: f"overline({arguments(node, l2tobj)[0]})",
        "bmod": " mod ",
        "iff": "⇔",
        "implies": "⇒",
        **dict.fromkeys(("operatorname", "boxed"), lambda node, l2tobj: arguments(node, l2tobj)[0]),
        **dict.fromkeys(("left", "right", "displaystyle", "limits", "big", "Big"), ""),
    }
    parsing, writing = latexwalker.get_default_latex_context_db(), latex2text.get_default_latex_context_db()
    one = ("pmod", "operatorname", "boxed")
    specs = [macrospec.MacroSpec(name, "{{" if name in two else "{") for name in (*two, *one)]
    parsing.add_context_category("dinah", macros=specs, prepend=True)
    writing.add_context_category("dinah", [latex2text.MacroTextSpec(*each) for each in shown.items()], prepend=True)
    writing.set_unknown_macro_spec(latex2text.MacroTextSpec("", lambda node: node.macroname))

    class Converter(latex2text.LatexNodes2Text):  # type: ignore[misc]
        def latex_to_text(self, latex: str) -> str:
            return str(super().latex_to_text(latex, latex_context=parsing, tolerant_parsing=False))

    return Converter(writing, keep_braced_groups=True, strict_latex_spaces={"between-latex-constructs": True})
