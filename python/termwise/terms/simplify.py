"""Simplification by exact identities."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from .layout import as_power, as_product
from .operators import OPERATORS
from .tree import Term, apply, power, product, rebuilt, split_coefficient, total


def simplify(term: Term) -> Term:
    """A term with the same value wherever `term` is defined. It may be defined on more rows: `a*b/b` gives `a`."""
    while True:
        try:
            simpler = _rewrite(term)
        except ValueError:  # A part such as 1/(a - a) folds to an undefined constant.
            return term
        if simpler == term:
            return term
        term = simpler


def is_trivial(term: Term) -> bool:
    """Whether the term simplifies to a constant."""
    return simplify(term).op == "constant"


def _rewrite(term: Term) -> Term:
    if not term.args:
        return term
    args = [_rewrite(arg) for arg in term.args]
    if term.op == "add":
        gathered, expanded = (_gather_addends(total(args), expand) for expand in (False, True))
        return expanded if expanded.size < gathered.size else gathered
    if term.op == "mul":
        return _cancel(product(args))
    if term.op == "pow":
        return _raise(args[0], term.value)
    operator, inner = OPERATORS[term.op], args[0]
    if operator.symmetric and inner == args[1]:  # The least or greatest of equals.
        return inner
    if inner.op == operator.undoes:
        return inner.args[0]
    return inner if operator.idempotent and inner.op == term.op else rebuilt(term, args)


def _gather_addends(term: Term, expand: bool) -> Term:
    """Add up the coefficients of like addends, if asked also those within a multiple of a sum."""

    def weighted(addend: Term, weight: float) -> Iterator[tuple[Term, float]]:
        coefficient, rest = split_coefficient(addend)
        if rest.op == "add" and (expand or coefficient == 1):
            for inner in rest.args:
                yield from weighted(inner, weight * coefficient)
        else:
            yield rest, weight * coefficient

    weights: defaultdict[Term, float] = defaultdict(float)
    for rest, weight in weighted(term, 1.0):
        weights[rest] += weight
    return total(weight * rest for rest, weight in weights.items())


def _cancel(term: Term) -> Term:
    """Add up the exponents of like factors. A sum and its negative are alike under an integer exponent."""
    coefficient, factors = as_product(term)
    exponents: defaultdict[Term, float] = defaultdict(float)
    for base, exponent in map(as_power, factors):
        if base.op == "add" and exponent.is_integer() and (opposite := total(-arg for arg in base.args)) in exponents:
            base, coefficient = opposite, -coefficient if exponent % 2 else coefficient
        exponents[base] += exponent
    return product([coefficient, *(_raise(base, exponent) for base, exponent in exponents.items())])


def _raise(base: Term, exponent: float) -> Term:
    if base.op == "pow":
        inner = base.args[0]
        hides_sign = base.value % 2 == 0 and not exponent.is_integer()
        return _raise(apply("abs", inner) if hides_sign else inner, base.value * exponent)
    if base.op == "mul" and exponent.is_integer():
        return product(_raise(factor, exponent) for factor in base.args)
    if base.op == "abs" and exponent % 2 == 0:
        return _raise(base.args[0], exponent)
    if base.op in ("indicator", "match", "missing") and exponent > 0:
        return base
    return power(base, exponent)
