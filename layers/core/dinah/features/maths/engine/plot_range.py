"""Chooses what part of a curve to show, and where to lift the pen."""

from typing import Any

import numpy as np
import sympy as sp

from dinah.features.maths.engine.equations import period_of
from dinah.features.maths.engine.numeric import Function, sampled
from dinah.features.maths.engine.zeros import grid

Range = tuple[float, float]

_POINTS = 2001
_USUAL = 5.0
_MOST_FEATURES = 12


def across(curves: list[sp.Expr], x: sp.Symbol) -> Range:
    """Two periods; or else the roots, turning points and poles nearest to zero, with room around them."""
    if (period := period_of(curves, x)) is not None:
        return -float(period), float(period)
    points = grid(-1e4, 1e4)
    heights = [sampled(each, [x])(points) for each in curves]
    crossings = [_sign_changes(points, each - heights[0]) for each in heights[1:]]
    found = np.concatenate([*(_features(points, each) for each in heights), *crossings])
    found = np.array(sorted(set(np.round(found, 2)), key=abs))
    if len(found) > _MOST_FEATURES:
        reach = abs(found[min(len(found) - 1, 2 * _MOST_FEATURES)])
        found = found[abs(found) <= reach] / 1.5
    low, high = (found.min(), found.max()) if len(found) else (0, 0)
    room = max((high - low) / 4, 1.5) if high - low > 0.1 else _USUAL
    defined = points[np.any(~np.isnan(heights), axis=0)]
    if not len(defined):
        return -_USUAL, _USUAL
    low, high = max(low - room, defined[0]), min(high + room, defined[-1])
    margin = (high - low) / 20
    return _rounded_outwards(low - margin * (low == defined[0]), high + margin * (high == defined[-1]))


def _rounded_outwards(low: float, high: float) -> Range:
    """The reply states the range, and "-20.3 to 20.42" looks as if it meant something."""
    step = 10 ** (np.floor(np.log10(high - low)) - 1) if high > low else 1
    return np.floor(low / step) * step, np.ceil(high / step) * step


def trace(function: Function, span: Range) -> tuple[Any, Any, bool]:
    """Points along the curve, with a NaN at each pole and jump, and whether it has a pole."""
    xs = np.linspace(*span, _POINTS)
    xs[1:-1] += (span[1] - span[0]) * 1.7e-9  # off the hole in sin(x)/x
    ys = function(xs)
    low, high = _bulk(ys)
    edges = np.flatnonzero(np.isnan(ys[:-1]) != np.isnan(ys[1:]))
    steep = np.flatnonzero(abs(np.diff(ys)) > (high - low) / 200)
    left, right = _narrowed(function, xs, np.concatenate([steep, edges]))
    gaps = abs(function(right) - function(left))[: len(steep)]
    is_break = np.concatenate(
        [~(gaps < np.maximum((high - low) / 400, abs(np.diff(ys))[steep] / 1000)), np.ones(len(edges), bool)]
    )
    left, right = left[is_break], right[is_break]
    added = np.concatenate([function(left), np.full(len(left), np.nan), function(right)])
    order = np.argsort(xs := np.concatenate([xs, left, (left + right) / 2, right]), kind="stable")
    has_pole = bool(np.any(abs(added - (low + high) / 2) > 3 * (high - low)))
    return xs[order], np.concatenate([ys, added])[order], has_pole or _peaks_at_an_end(ys, low, high)


def upwards(traces: list[tuple[Any, Any, bool]]) -> Range:
    """Everything, except that a pole would flatten the rest."""
    ranges = []
    for xs, ys, has_pole in traces:
        if not np.isnan(ys).all():
            low, high = _bulk(ys[np.diff(xs, prepend=-np.inf) > np.ptp(xs) / _POINTS / 2])
            room = (high - low) * 0.6 if has_pole else np.inf
            ranges.append((max(np.nanmin(ys), low - room), min(np.nanmax(ys), high + room)))
    low, high = min(each[0] for each in ranges), max(each[1] for each in ranges)
    margin = (high - low) * 0.07 if high - low > 1e-12 * abs(high) else max(abs(high) / 2, 1)
    return low - margin, high + margin


def _bulk(values: Any) -> Range:
    if np.isnan(values).all():
        return 0, 1
    low, high = np.nanpercentile(values, [7, 93])
    return (low, high) if high - low > 1e-9 * abs(high) else (low - 1, high + 1)


def _peaks_at_an_end(ys: Any, low: float, high: float) -> bool:
    """As next to a pole that the range starts or ends on."""
    return any(abs(ys[end] - ys[next_in]) > high - low for end, next_in in ((0, 1), (-1, -2)))


def _narrowed(function: Function, xs: Any, steps: Any) -> tuple[Any, Any]:
    """Halves each step towards its larger change. Where the curve is unbroken, the change dwindles."""
    left, right = xs[steps], xs[steps + 1]
    for _ in range(24):
        start, centre, end = function(left), function(middle := (left + right) / 2), function(right)
        is_edge = np.isnan(start) != np.isnan(end)
        goes_left = np.where(is_edge, np.isnan(start) != np.isnan(centre), abs(centre - start) > abs(end - centre))
        left, right = np.where(goes_left, left, middle), np.where(goes_left, middle, right)
    return left, right


def _features(points: Any, heights: Any) -> Any:
    rises = np.diff(heights)
    rises[abs(rises) <= 1e-11 * abs(heights[1:])] = np.nan  # rounding, on a flat stretch
    undefined = np.isnan(heights)
    is_tame = np.fmax(abs(heights[:-1]), abs(heights[1:])) < 1e100  # an overflow is no edge
    edges = points[1:][(undefined[:-1] != undefined[1:]) & is_tame & (abs(points[1:]) < 300)]
    return np.concatenate([_sign_changes(points, heights), _sign_changes(points[1:], rises), edges])


def _sign_changes(points: Any, values: Any) -> Any:
    kept = ~np.isnan(values) & (values != 0)
    return points[kept][1:][np.diff(np.sign(values[kept])) != 0]
