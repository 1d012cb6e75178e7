"""The limits that `predict` gives at a pole, written out for languages in which an infinity is undefined.

`with_limits` turns `1/(1 + K/x)` into `fill(1/(1 + K/x), 0 where x = 0)`. It follows the rules in the core's
`expression/limits.hpp`. Its trees have one new node: a "when" is its second argument where its first stands to zero in
the relation that is its value, and is undefined elsewhere.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from ...terms.operators import OPERATORS
from ...terms.tree import Term, constant

_ZERO, _ONE = constant(0), constant(1)


class _Extended(NamedTuple):
    """A term that may be infinite. A sign is 1 or -1 where it is so, undefined elsewhere, and None if it never is.

    Attributes:
        value: Its value where that is finite, limits included.
        sign: The sign of an infinity. A zero divisor counts as positive.
        one_sided: The same, but undefined where the sign differs on the two sides of the pole.
    """

    value: Term
    sign: Term | None = None
    one_sided: Term | None = None


def with_limits(formula: Term) -> Term:
    """The formula with a value wherever it has a limit; the formula itself if no part of it can take one."""
    return _extended(formula).value


def _extended(term: Term) -> _Extended:
    if not term.args:
        return _Extended(term)
    parts = list(map(_extended, term.args))
    value = Term(term.op, tuple(part.value for part in parts), term.value)
    values, first = value.args, parts[0]
    if term.op in ("add", "series", "mul"):
        joined = _sign_of_product if term.op == "mul" else _sign_of_sum
        signs = joined(values, [part.sign for part in parts]), joined(values, [part.one_sided for part in parts])
        return _Extended(value, *signs)
    if term.op == "pow":
        return _raised(value, first)
    if term.op == "log":
        return _logarithm(first)
    if term.op == "abs":
        size = first.sign and Term("abs", (first.sign,))
        return _Extended(value, size, size)
    if term.op == "exp":
        return _exponential(value, first.one_sided)
    if term.op == "power":
        logarithm, exponent = _logarithm(first), parts[1]
        sign = _sign_of_product([logarithm.value, exponent.value], [logarithm.sign, exponent.one_sided])
        return _exponential(value, sign)
    if term.op in OPERATORS and (asymptote := OPERATORS[term.op].asymptote) and first.one_sided:
        return _Extended(_first_defined(value, Term("mul", (constant(asymptote), first.one_sided))))
    return _Extended(value)


def _raised(power: Term, base: _Extended) -> _Extended:
    exponent: float = power.value
    is_odd = abs(exponent) % 2 == 1

    def raised(sign: Term | None) -> Term | None:
        if sign is None or is_odd:
            return sign
        return Term("abs", (sign,)) if exponent.is_integer() else _when(sign, ">", _ONE)

    size = raised(base.sign)
    if exponent > 0:
        return _Extended(power, size, raised(base.one_sided) if is_odd else size)
    pole = _when(base.value, "=", _ONE)
    value = power if size is None else _first_defined(power, Term("mul", (_ZERO, size)))
    return _Extended(value, pole, None if is_odd else pole)


def _logarithm(argument: _Extended) -> _Extended:
    signs = [] if argument.value.op == "constant" and argument.value.value else [_when(argument.value, "=", -_ONE)]
    signs += [_when(argument.sign, ">", _ONE)] if argument.sign else []
    sign = _first_defined(*signs) if signs else None
    return _Extended(Term("log", (argument.value,)), sign, sign)


def _exponential(value: Term, sign_of_exponent: Term | None) -> _Extended:
    if sign_of_exponent is None:
        return _Extended(value)
    sign = _when(sign_of_exponent, ">", _ONE)
    return _Extended(_first_defined(value, _when(sign_of_exponent, "<", _ZERO)), sign, sign)


def _sign_of_sum(values: Sequence[Term], signs: Sequence[Term | None]) -> Term | None:
    """Every addend must be finite or infinite, and the infinite ones of one sign."""
    infinite = [_first_defined(sign, Term("mul", (_ZERO, value))) for value, sign in zip(values, signs) if sign]
    if not infinite:
        return None
    if len(infinite) == 1:
        sign = next(filter(None, signs))
    else:
        highest, lowest = (reduce(lambda u, v: Term(op, (u, v)), infinite) for op in ("maximum", "minimum"))
        sign = _nonzero(Term("add", (highest, lowest)), Term("sign", (Term("add", tuple(infinite)),)))
    finite = tuple(value for value, sign in zip(values, signs) if not sign and value.op != "constant")
    return Term("add", (sign, Term("mul", (_ZERO, Term("add", finite))))) if finite else sign


def _sign_of_product(values: Sequence[Term], signs: Sequence[Term | None]) -> Term | None:
    """Some factor must be infinite, and every other finite and not zero."""
    possible = list(filter(None, signs))
    if not possible:
        return None
    factors = []
    for value, sign in zip(values, signs):
        finite = _sign_of_finite(value)
        factors.append(finite if sign is None else sign if len(possible) == 1 else _first_defined(sign, finite))
    factors = sorted((factor for factor in factors if factor != _ONE), key=lambda factor: factor.op != "constant")
    product = Term("mul", tuple(factors)) if len(factors) > 1 else factors[0]
    return product if len(possible) == 1 else _nonzero(_first_defined(*possible), product)


def _sign_of_finite(term: Term) -> Term:
    """Undefined at zero, whose product with an infinity has no limit."""
    if term.op == "constant" and term.value:
        return _ONE if term.value > 0 else -_ONE
    return _nonzero(term, Term("sign", (term,)))


def _when(subject: Term, relation: str, result: Term) -> Term:
    return Term("when", (subject, result), relation)


def _nonzero(subject: Term, result: Term) -> Term:
    return _when(Term("abs", (subject,)), ">", result)


def _first_defined(*terms: Term) -> Term:
    return reduce(lambda earlier, later: Term("fill", (earlier, later)), terms)
