"""Chooses among the forms of one value. Its callers check the form that is chosen."""

from collections.abc import Callable, Iterator
from functools import partial

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction
from sympy.simplify.fu import TR8, TR9

from dinah.features.maths.engine.time_limit import attempt

_Rewriting = Callable[[sp.Expr], sp.Expr]
_LARGEST_SEARCHED = 400
_CLEARLY_SHORTER = 0.8
_WAVES = (TrigonometricFunction, HyperbolicFunction)
_INVERSES = {TrigonometricFunction: (sp.asin, sp.acos, sp.atan), HyperbolicFunction: (sp.log,)}


def size(value: sp.Expr) -> float:
    """About the number of things to read. A root under a fraction's bar counts extra, as it does in class."""
    if value.is_Rational:
        return len(str(abs(value.p))) // 4 + (1 if value.q == 1 else 2) + (0.25 if value.p < 0 else 0)
    if value.is_Mul and value.args[0] == -1:
        return 0.25 + size(-value)
    is_divisor = value.is_Pow and value.exp.is_negative
    if is_divisor and value.is_number and value.base.is_Add and any(map(_is_root, value.base.atoms(sp.Pow))):
        return 12 + size(value.base)
    if value.is_Pow and value.exp in (-1, sp.S.Half):
        return 1 + size(value.base)
    if value.is_Pow and value.exp.is_Integer:
        return (1.25 if value.exp > 0 else 2) + size(value.base)
    if isinstance(value, sp.log) and value.args[0].is_Pow:  # ln(t³) is 3 ln t
        return 3 + size(value.args[0])
    if any(isinstance(value, kind) and value.has(*inverses) for kind, inverses in _INVERSES.items()):
        return 12 + size(value.args[0])  # sin(2 acos x) is wanted with neither
    return (0.5 if value.is_Mul else 1) + sum(map(size, value.args))


def simplest(value: sp.Expr, share: float = 0.1) -> sp.Expr:
    """The shortest form found. Each try gets that share of the time."""
    best = attempt(partial(_in_lowest_terms, value), share) or value
    for _ in range(2):
        start = best
        for rewrite in _rewritings(start) if size(start) < _LARGEST_SEARCHED else [sp.simplify]:
            found = attempt(partial(rewrite, start), share)
            if found is not None and size(found) < size(best) and _adds_nothing_harder(found, value):
                best = found
        if best == start or size(best) < 6:
            break
    return min(best, _with_sign_inside(best), key=size)


def if_clearly_simpler(value: sp.Expr, rewrite: _Rewriting = simplest) -> sp.Expr:
    """A derivative stays as the rules give it, which a student can follow, unless much of it cancels."""
    found = rewrite(value)
    return found if size(found) <= _CLEARLY_SHORTER * size(value) else value


def may_cancel(value: sp.Expr) -> bool:
    """A quick look that spares most results the search: waves in products or powers, or a sum with a root."""
    if any(sum(isinstance(factor, _WAVES) for factor in each.args) > 1 for each in value.atoms(sp.Mul)):
        return True
    powers = [each for each in value.atoms(sp.Pow) if each.base.free_symbols]
    return size(value) > 8 and any(_is_root(each) or each.base.has(*_WAVES) for each in powers)


def _in_lowest_terms(value: sp.Expr) -> sp.Expr:
    """((x + h)³ - x³)/h is no simpler for being short."""
    if value.is_Add or not value.free_symbols or value.has(sp.Float) or not value.is_rational_function():
        return value
    top, bottom = value.as_numer_denom()
    return sp.cancel(value) if bottom.free_symbols and sp.gcd(top, bottom).free_symbols else value


def _rewritings_of_waves(value: sp.Expr) -> Iterator[_Rewriting]:
    if value.has(TrigonometricFunction):
        yield lambda each: sp.trigsimp(sp.factor(sp.expand_trig(in_sines(each))))
        yield sp.expand_trig
        yield lambda each: with_reciprocals(each) if each.is_Pow else each
        yield lambda each: sp.trigsimp(sp.cancel(as_sum_of_waves(sp.numer(each)) / as_sum_of_waves(sp.denom(each))))
        yield lambda each: sp.trigsimp(sp.factor(TR9(sp.numer(each))) / sp.factor(TR9(sp.denom(each))))
    if value.has(HyperbolicFunction):
        yield lambda each: sp.cancel(each.rewrite(sp.exp))
        yield lambda each: sp.expand(sp.Add(*map(sp.radsimp, sp.Add.make_args(sp.expand(each.rewrite(sp.exp))))))


def _rewritings(value: sp.Expr) -> Iterator[_Rewriting]:
    if value.is_Atom:
        return
    yield sp.factor
    if not any(each.exp.is_Integer and abs(each.exp) > 8 for each in value.atoms(sp.Pow)):
        yield sp.expand
    if value.is_rational_function() and not any(map(_is_root, value.atoms(sp.Pow))) and not value.has(sp.Function):
        yield sp.cancel
        yield lambda each: sp.expand(sp.numer(each)) / sp.denom(each)
        return
    if value.is_number and all(_is_plain(each) for each in value.atoms(sp.Function, sp.Pow)):
        yield lambda each: sp.logcombine(each) if each.has(sp.log) else each
        return
    yield sp.simplify
    if any(map(_is_root, value.atoms(sp.Pow))):
        yield lambda each: sp.expand(sp.radsimp(sp.sqrtdenest(each)))
        yield _with_roots_as_letters
    if value.has(sp.log):
        yield lambda each: sp.logcombine(each, force=not each.is_number)
        yield lambda each: sp.expand_log(each, factor=True)
    yield from _rewritings_of_waves(value)
    if value.is_number and not value.is_Pow:
        yield _recognised
    if value.has(sp.factorial, sp.binomial):
        yield lambda each: sp.Add(*(sp.combsimp(sp.factor(part)) for part in each.as_coeff_Add()))
    if any(each.exp.free_symbols for each in value.atoms(sp.Pow)):
        yield lambda each: sp.powsimp(each, deep=True)


def with_logarithm_of_secant(value: sp.Expr) -> sp.Expr:
    """ln(1 + sin u) - ln(1 - sin u) is 2 ln|sec u + tan u|, as the tables have it, and likewise for a cosine."""
    for wave in value.atoms(sp.sin, sp.cos):
        u, rest = wave.args[0], sp.Dummy()
        whole = sp.log(
            sp.Abs(sp.sec(u) + sp.tan(u) if isinstance(wave, sp.sin) else sp.csc(u) + sp.cot(u), evaluate=False)
        )
        halves = {
            sp.log(form): rest + sign * whole
            for sign in (1, -1)
            for form in (1 + sign * wave, wave + sign, sp.Abs(wave + sign))
        }
        if value.has(*halves) and not (found := sp.expand_mul(value.xreplace(halves))).has(rest):
            value = found
    return value


def as_sum_of_waves(product: sp.Expr) -> sp.Expr:
    """With no product or power of sines and cosines."""
    while (spread := sp.expand(TR8(product))) != product:
        product = spread
    return product


def _recognised(number: sp.Expr) -> sp.Expr:
    """A fraction, a surd or a part of π that the digits suggest, if algebra can show the number to be that."""
    is_angle = number.has(sp.asin, sp.acos, sp.atan)
    guess = sp.nsimplify((number / sp.pi if is_angle else number).evalf(40), rational=is_angle, tolerance=1e-30)
    guess *= sp.pi if is_angle else 1
    if size(guess) >= size(number):
        return number
    gap, x = sp.expand_trig(sp.sin(number)) - sp.sin(guess) if is_angle else number - guess, sp.Dummy()
    return guess if sp.minimal_polynomial(gap, x) == x else number


def _with_sign_inside(value: sp.Expr) -> sp.Expr:
    """1/(1 - x), and not -1/(x - 1)."""
    factor, rest = value.as_coeff_Mul()
    factors = list(sp.Mul.make_args(rest))
    for at, (base, power) in enumerate(each.as_base_exp() for each in factors):
        if factor < 0 and base.is_Add and power.is_odd and any(each.could_extract_minus_sign() for each in base.args):
            flipped = sp.Mul(*factors[:at], (-base) ** power, *factors[at + 1 :])
            return sp.Mul(-factor, flipped, evaluate=False) if flipped.is_Add and factor != -1 else -factor * flipped
    return value


def _adds_nothing_harder(found: sp.Expr, value: sp.Expr) -> bool:
    """However short, a form that brings in complex numbers, cases or the gamma function is no simpler."""
    return not any(found.has(each) and not value.has(each) for each in (sp.I, sp.Piecewise, sp.gamma, sp.nan, sp.zoo))


def _is_plain(part: sp.Expr) -> bool:
    """No identity is worth the search in a number that is made of such as sin 3, e², ln 5 and √2."""
    is_known = part.is_Pow or isinstance(part, sp.exp | sp.log | sp.sin | sp.cos)
    return bool(is_known and all(each.is_Rational for each in part.args))


def _is_root(power: sp.Expr) -> bool:
    return bool(power.exp.is_Rational and not power.exp.is_Integer)


def _with_roots_as_letters(value: sp.Expr) -> sp.Expr:
    """(x - 1)/(√x - 1) cancels once √x is a letter."""
    roots = [each for each in value.atoms(sp.Pow) if _is_root(each) and each.base.is_Symbol]
    degree = sp.ilcm(1, 1, *(each.exp.q for each in roots))
    letters = {each.base: sp.Dummy(positive=True) for each in roots}
    found = sp.factor(value.xreplace({name: letter**degree for name, letter in letters.items()}))
    return found.xreplace({letter: sp.root(name, degree) for name, letter in letters.items()})


def in_sines(value: sp.Expr) -> sp.Expr:
    value = value.replace(sp.sec, lambda u: 1 / sp.cos(u)).replace(sp.csc, lambda u: 1 / sp.sin(u))
    return value.replace(sp.tan, lambda u: sp.sin(u) / sp.cos(u)).replace(sp.cot, lambda u: sp.cos(u) / sp.sin(u))


def with_reciprocals(value: sp.Expr) -> sp.Expr:
    """sec x for 1/cos x, and tan x for sin x sec x."""
    names = {sp.cos: sp.sec, sp.sin: sp.csc, sp.tan: sp.cot}
    value = value.replace(
        lambda each: each.is_Pow and each.exp.is_negative and each.base.func in names,
        lambda each: names[each.base.func](*each.base.args) ** -each.exp,
    )
    for (u,) in {each.args for each in value.atoms(sp.sec, sp.csc)}:
        value = value.subs(sp.sin(u) * sp.sec(u), sp.tan(u)).subs(sp.cos(u) * sp.csc(u), sp.cot(u))
    return value
