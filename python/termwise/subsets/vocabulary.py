"""The classic vocabulary: which terms are listed over a table's columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from math import comb

import numpy as np

from ..support.arrays import Floats
from ..tables.columns import Column
from ..terms.tree import Term, apply, column, indicator

DIVISOR_RANGE = 20.0


class Vocabulary:
    """The terms of up to `max_arity` features, simplest first.

    With `raw_pairs`, products and ratios of the plain features are listed beside those of their logarithms.
    """

    def __init__(
        self,
        numeric: Mapping[str, Column],
        levels: Mapping[str, Sequence[str]],
        max_arity: int,
        raw_pairs: bool = False,
    ) -> None:
        if max_arity not in (1, 2, 3, 4):
            raise ValueError(f"max_arity must be 1, 2, 3 or 4, not {max_arity!r}")
        self._arity, self._raw_pairs, self._levels = max_arity, raw_pairs, levels
        self._names = sorted(numeric)
        self._positive = {name for name in self._names if numeric[name].min() > 0}
        self._operand: dict[str, Term] = {}
        self._values: dict[str, Floats] = {}
        self._divisor: dict[str, Term] = {}
        self._raw_divisors = set()
        for name in self._names:
            raw = np.asarray(numeric[name], np.float64)
            positive = name in self._positive
            self._operand[name] = apply("log", column(name)) if positive else column(name)
            self._values[name] = np.log(raw) if positive else raw
            if _can_divide(raw):
                self._raw_divisors.add(name)
                self._divisor[name] = column(name)
            if _can_divide(self._values[name]):
                self._divisor[name] = self._operand[name]

    def upper_bound(self) -> int:
        """At least as many as the terms, without listing them."""
        count = len(self._names)
        by_arity = [
            2 * count + 3 * len(self._positive) + sum(map(len, self._levels.values())),
            (comb(count, 2) + len(self._divisor) * max(count - 1, 0)) * (1 + self._raw_pairs),
            len(self._divisor) * comb(max(count - 1, 0), 2),
            6 * comb(count, 4),
        ]
        return sum(by_arity[: self._arity])

    def __iter__(self) -> Iterator[Term]:
        for name in self._names:
            plain = column(name)
            yield plain
            if name in self._positive:
                yield from (self._operand[name], plain**0.5, 1 / plain)
            yield plain**2
        for name in sorted(self._levels):
            yield from (indicator(name, level) for level in self._levels[name])
        if self._arity >= 2:
            yield from self._pairs()
        if self._arity >= 3:
            yield from self._sums()

    def _pairs(self) -> Iterator[Term]:
        for pair in combinations(self._names, 2):
            orders = (pair, pair[::-1])
            if self._raw_pairs:
                yield column(pair[0]) * column(pair[1])
                yield from (column(a) / column(b) for a, b in orders if b in self._raw_divisors)
            yield self._operand[pair[0]] * self._operand[pair[1]]
            yield from (self._operand[a] / self._divisor[b] for a, b in orders if b in self._divisor)

    def _sums(self) -> Iterator[Term]:
        sums = {(a, b): self._operand[a] + self._operand[b] for a, b in combinations(self._names, 2)}
        reciprocals = {name: 1 / divisor for name, divisor in self._divisor.items()}
        for pair, above in sums.items():
            yield from (above * below for name, below in reciprocals.items() if name not in pair)
        if self._arity >= 4:
            usable = {(c, d): 1 / sums[c, d] for c, d in sums if _can_divide(self._values[c] + self._values[d])}
            for (a, b), above in sums.items():
                yield from (above * below for pair, below in usable.items() if a not in pair and b not in pair)


def _can_divide(values: Floats) -> bool:
    """Whether the values keep to one side of zero, within a modest range."""
    low, high = values.min(), values.max()
    return bool(0 < high <= DIVISOR_RANGE * low or DIVISOR_RANGE * high <= low < 0)
