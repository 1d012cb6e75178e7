"""Counting a column that lies far from zero, such as a year or a date, from a round value near its data."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np

from .evaluation import Range
from .layout import DAYS_PER_YEAR, as_power, as_product, as_ratio
from .leaves import date_text, day_number
from .sums import Sum, addends_of, exchanged, least_phase, split_exponential
from .tree import Term, apply, column, constant, days, nodes, product, rebuilt, split_coefficient, total

_FAR = 3  # widths of a range, from it to zero or to the root of a bracket
_HIGHEST_DEGREE = 4
_DAYS_PER_MONTH = DAYS_PER_YEAR / 12


def from_round_origins(whole: Sum, ranges: Mapping[str, Range]) -> Iterator[Sum]:
    """For each column that is far from zero, the sum with that column counted from a round value."""
    leaves = dict.fromkeys(node for term in whole for node in nodes(term) if node.op in ("column", "days"))
    for name, (low, high) in ranges.items():
        with suppress(ValueError, OverflowError):  # A constant or a date has left the range that can be written.
            if days(name) in leaves:
                origin = _round_day(low, high - low)
                yield _Shift(days(name), days(name, origin), origin, (low, high)).of_sum(whole)
            elif column(name) in leaves and low > _FAR * (high - low) > 0:
                digits = -math.floor(math.log10(high - low))
                start = round(math.floor(low * 10.0**digits) / 10.0**digits, digits)
                yield _Shift(column(name), column(name) - start, start, (low, high)).of_sum(whole)


def _round_day(first: float, span: float) -> int:
    """The start of the first year, or of the first month or day where the span is short."""
    text = date_text(math.floor(first))
    if span > DAYS_PER_YEAR / 2:
        return day_number(text[:4] + "-01-01")
    return day_number(text[:7] + "-01" if span > _DAYS_PER_MONTH / 2 else text)


class _Shift:
    """Writes `old` as `new + origin`."""

    def __init__(self, old: Term, new: Term, origin: float, span: Range) -> None:
        self._old, self._new, self._origin, self._span = old, new, origin, span

    def of_sum(self, whole: Sum) -> Sum:
        return exchanged(whole, {term: self._of_term(term) for term in whole if self._old.features <= term.features})

    def _of_term(self, term: Term) -> list[tuple[Term, float]]:
        """The term as a polynomial in `new` times its other factors."""
        roots, others = [], []
        for factor in as_product(term)[1]:
            base, exponent = as_power(factor)
            root = self._root(base)
            if root is not None and exponent in range(1, _HIGHEST_DEGREE + 1) and self._is_far(root):
                roots += [root - self._origin] * int(exponent)
            else:
                others.append(self._within(factor))
        coefficients = np.atleast_1d(np.poly(roots))[::-1].tolist()
        return [(product([self._new**degree, *others]), weight) for degree, weight in enumerate(coefficients)]

    def _root(self, term: Term) -> float | None:
        """`r`, if the term is `old - r`."""
        first, *rest = addends_of(term)
        if first != self._old or any(part.op != "constant" for part in rest):
            return None
        return -sum(float(part.value) for part in rest)

    def _is_far(self, root: float) -> bool:
        low, high = self._span
        return root == 0 or max(low - root, root - high) > _FAR * (high - low)

    def _within(self, term: Term) -> Term:
        """The term with `new` in the arguments of exponentials and waves, and for a date in every sum."""
        if term.op in ("exp", "sin", "cos"):
            shifted = apply(term.op, total(map(self._addend, addends_of(term.args[0]))))
            return term if shifted == term else least_phase(split_exponential(shifted))
        if self._old.op == "days" and term.op == "add":
            return total(map(self._addend, term.args))
        return rebuilt(term, list(map(self._within, term.args)))

    def _addend(self, term: Term) -> Term:
        slope, rest = split_coefficient(term)
        if rest != self._old:
            return self._within(term)
        if (ratio := as_ratio(abs(slope))) and ratio.pi:  # A season is exact from any origin.
            return term
        return Term("add", (slope * self._new, constant(slope * self._origin)))
