"""LaTeX to PNG, with no TeX. Matplotlib's mathtext sets runs of symbols; rows and matrices are laid out here."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from dinah.core.errors import Refused
from dinah.features.maths.engine.style import TEXT, as_png, card
from dinah.features.maths.notation.tokens import misread

_SIZE = 26  # points, like every length here
_AXIS = _SIZE * 0.25  # the height of a minus sign
_MARGIN, _COLUMN_GAP, _ROW_GAP, _GAP = 16, 22, 10, 6
_MAX_SIDE = 1500
_MARK = re.compile(r"\\begin\{(\w+\*?)\}(?:(?<=array\})\{[lcr| ]*\})?|\\end\{\w+\*?\}|\\\\|\\.|[&{}]", re.DOTALL)
_FENCED = re.compile(r"\\left([(\[|])\s*\\begin\{(?:matrix|array\}\{[lcr| ]*)\}(.*?)\\end\{\w+\}\s*\\right[)\]|]")
_POWER = re.compile(r"\s*\^(\{[^{}]*\}|\\[a-zA-Z]+|\w)")
_FENCES = {"pmatrix": "()", "bmatrix": "[]", "Bmatrix": "{}", "vmatrix": "||", "Vmatrix": "||", "cases": "{ "}
_ENVIRONMENTS = {*_FENCES, "matrix", "array", "aligned", "align", "align*", "equation", "equation*", "gather"}
_SPELLINGS = {
    r"\\([lg]e|ne)(?![a-zA-Z])": r"\\\1q",
    r"\\(?:displaystyle|textstyle|limits|nonumber|hline|[bB]igg?[lr]?)(?![a-zA-Z])|\\[()\[\]]|[$`]": " ",
    r"\\[lr]vert(?![a-zA-Z])": "|",
    r"\\tfrac": r"\\frac",
    r"\\(?:textrm|mbox)": r"\\text",
    r"\\(sen|tg)(?![a-zA-Z])": r"\\operatorname{\1}",
    r"\\b?mod(?![a-zA-Z])": r"\\;\\mathrm{mod}\\;",
    r"\\pmod\{([^{}]*)\}": r"\\;(\\mathrm{mod}\\;\1)",
    r"\\implies": r"\\Longrightarrow",
    r"\\iff": r"\\Longleftrightarrow",
    r"\\([dt]?frac)\s*(\w)(\w)": r"\\\1{\2}{\3}",
    r"\\sqrt\s*(\w|\\[a-zA-Z]+)": r"\\sqrt{\1}",
    r"(\\[lg]eq|\\approx|\\quad|[<>])\s*-": r"\1 {-}",  # a sign, which mathtext would space as a subtraction
    r"\\int(?=\s)": r"\\int\\;",
    r"(?<!\\)%": r"\\%",
    r"\s+": " ",
}


@dataclass(frozen=True)
class _Box:
    """Outlines around a baseline at y = 0, from x = 0."""

    paths: list[Path]
    width: float = 0
    top: float = _SIZE * 0.6
    bottom: float = -_SIZE * 0.1

    def moved(self, right: float, up: float) -> list[Path]:
        return [each.transformed(Affine2D().translate(right, up)) for each in self.paths]


def typeset(latex: str) -> bytes:
    """Raises Refused."""
    latex = _FENCED.sub(lambda found: _as_environment(found[1], found[2]), latex)
    box = _grid(latex, "gather")
    width, height = box.width + 2 * _MARGIN, box.top - box.bottom + 2 * _MARGIN
    if not box.paths:
        raise misread("unfinished", "", 0)
    if max(width, height) > _MAX_SIDE:
        raise Refused("maths.picture_too_big")
    figure = card(width / 72, height / 72)
    to_pixels = Affine2D().scale(1 / 72) + figure.dpi_scale_trans
    for path in box.moved(_MARGIN, _MARGIN - box.bottom):
        figure.add_artist(PathPatch(path, transform=to_pixels, facecolor=TEXT, linewidth=0, snap=False))
    return as_png(figure)


def _as_environment(fence: str, body: str) -> str:
    name = {"(": "pmatrix", "[": "bmatrix", "|": "vmatrix"}[fence]
    return rf"\begin{{{name}}}{body}\end{{{name}}}"


def _outermost(latex: str) -> Iterator[re.Match[str]]:
    """The marks that are inside no braces and no environment."""
    depth = 0
    for mark in _MARK.finditer(latex):
        depth -= mark[0].startswith(("}", r"\end{"))
        if depth == 0:
            yield mark
        depth += mark[0].startswith(("{", r"\begin{"))


def _split(latex: str, separator: str) -> list[str]:
    marks = [each for each in _outermost(latex) if each[0] == separator]
    starts, ends = [0, *(each.end() for each in marks)], [*(each.start() for each in marks), len(latex)]
    return [latex[start:end] for start, end in zip(starts, ends, strict=True)]


def _grid(latex: str, environment: str) -> _Box:
    rows = [[_line(cell) for cell in _split(row, "&")] for row in _split(latex, "\\\\") if row.strip()]
    columns = range(max(map(len, rows), default=0))
    widths = [max(row[at].width for row in rows if at < len(row)) for at in columns]
    is_aligned = environment.startswith("align")
    gap, paths, y = _GAP if is_aligned else _COLUMN_GAP, [], 0.0
    for row in rows:
        y -= max(cell.top for cell in row)
        for at, cell in enumerate(row):
            share = 1 - at % 2 if is_aligned else 0 if environment == "cases" else 0.5
            paths += cell.moved(sum(widths[:at]) + gap * at + (widths[at] - cell.width) * share, y)
        y += min(cell.bottom for cell in row) - _ROW_GAP
    half, width = max(-y - _ROW_GAP, 0) / 2, sum(widths) + gap * (len(widths) - 1)
    return _Box(_Box(paths).moved(0, half + _AXIS), width, _AXIS + half, _AXIS - half)


def _line(latex: str) -> _Box:
    boxes, start, opened = [], 0, None
    for mark in _outermost(latex):
        if mark[1]:
            if mark[1] not in _ENVIRONMENTS:
                raise misread("name", latex, mark.start(), name=mark[1])
            opened = mark
        elif opened and mark[0].startswith(r"\end{"):
            boxes += [_run(latex[start : opened.start()]), _fenced(latex[opened.end() : mark.start()], opened[1])]
            start, opened = mark.end(), None
            if power := _POWER.match(latex, start):
                boxes.append(_raised(power[1], boxes[-1]))
                start = power.end()
    return _side_by_side([*boxes, _run(latex[start:])])


def _raised(exponent: str, base: _Box) -> _Box:
    box = _run(f"{{}}^{exponent}")
    return _Box(box.moved(-_GAP / 2, base.top - box.top), box.width - _GAP / 2)


def _fenced(latex: str, environment: str) -> _Box:
    inside = _grid(latex, environment)
    left, right = (_fence(each, inside.top + 4, inside.bottom - 4) for each in _FENCES.get(environment, "  "))
    return _side_by_side([left, inside, right])


def _fence(sign: str, top: float, bottom: float) -> _Box:
    """The font's own bracket, with its straight middle drawn out so that its ends keep their shape."""
    if sign == " ":
        return _Box([])
    glyph = _run(f"\\{sign}" if sign in "{}" else sign).paths[0]
    points = np.array(glyph.vertices)
    extents = glyph.get_extents()
    if sign in "[]":
        points[:, 1] += np.where(points[:, 1] > extents.y0 + extents.height / 2, top - extents.y1, bottom - extents.y0)
    else:
        points[:, 1] = bottom + (points[:, 1] - extents.y0) * (top - bottom) / extents.height
    return _Box([Path(points, glyph.codes)], extents.x1, top, bottom)


def _side_by_side(boxes: list[_Box]) -> _Box:
    paths, x = [], 0.0
    for box in (each for each in boxes if each.paths):
        paths += box.moved(x, 0)
        x += box.width + _GAP
    return _Box(paths, max(x - _GAP, 0), max(each.top for each in boxes), min(each.bottom for each in boxes))


def _run(latex: str) -> _Box:
    for spelling, known in _SPELLINGS.items():
        latex = re.sub(spelling, known, latex)
    if not (latex := in_display_style(latex.lstrip())):
        return _Box([])
    try:
        path = TextPath((0, 0), f"${latex} $", size=_SIZE, prop=FontProperties(math_fontfamily="stix"))
    except ValueError as error:
        at = re.search(r"at char (\d+)", str(error))
        place = misread("latex", latex, min(int(at[1]), len(latex)) if at else 0).values["place"]
        raise Refused("maths.misread.latex", place=str(place).replace("dfrac", "frac")) from None
    if not len(points := np.asarray(path.vertices)[np.asarray(path.codes) != Path.CLOSEPOLY]):
        return _Box([])
    (left, bottom), (right, top) = points.min(axis=0), points.max(axis=0)
    moved = _Box([Path(path.vertices, path.codes)]).moved(-left, 0)
    return _Box(moved, right - left, max(top, _Box.top), min(bottom, _Box.bottom))


def in_display_style(latex: str) -> str:
    """Mathtext shrinks every fraction. Those on the main line should keep their size."""
    for mark in reversed(list(_outermost(latex))):
        if latex.startswith(r"\frac", mark.start()):
            latex = f"{latex[: mark.start()]}\\d{latex[mark.start() + 1 :]}"
    return latex
