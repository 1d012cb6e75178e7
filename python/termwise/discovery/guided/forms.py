"""Candidate forms: terms with free constants, their starts, and their prior."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ... import _core
from ...support.arrays import Floats
from ...terms import tree
from ...terms.constants import bind
from ...terms.core import Layout
from ...terms.layout import as_product
from ...terms.sums import addends_of
from ...terms.tree import Term

_SCALED_INSIDE = ("exp", "sin", "cos", "tanh", "atan", "asin", "erf")
_NUDGE = 1 + 1e-9
_ADDEND_PRICE = 1.0  # nats


@dataclass(frozen=True, eq=False)
class Candidate:
    """A form for one unknown function, or for the whole template.

    Attributes:
        starts: For each free constant, its value in each of one or more sets, from which the levels choose.
        prior: Minus the logarithm of the form's prior probability.
        positive: The constants that are never negative.
        shared: The constants that may not vary by level.
        curve: The named curve that it is, if any.
    """

    term: Term
    starts: Mapping[str, Floats]
    prior: float
    positive: frozenset[str] = frozenset()
    shared: frozenset[str] = frozenset()
    curve: str | None = None
    is_provisional: bool = field(default=False, kw_only=True)

    def started(self, values: Mapping[str, Floats]) -> Candidate:
        """The same form, from these values of its constants."""
        return replace(self, starts={name: values[name] for name in self.starts})

    def holding(self, values: Mapping[str, float]) -> Candidate:
        """With those of its constants that are among `values` fixed, and without any that this makes idle."""
        held = {name: value for name, value in values.items() if name in self.starts}
        if not held:
            return self
        term = bind(self.term, held)
        left = {node.value.name for node in tree.nodes(term) if node.op == "free"}
        return replace(self, term=term, starts={name: start for name, start in self.starts.items() if name in left})

    def plus(self, name: str, factor: Term) -> Candidate:
        """With one more addend: a new constant, from 0, times the factor."""
        addend = tree.free(name) * factor
        starts = {**self.starts, name: np.zeros(1)}
        prior = self.prior + prior_of(factor, {}, 1) + _ADDEND_PRICE
        return replace(self, term=self.term + addend, starts=starts, prior=prior, curve=None)

    @property
    def typical(self) -> dict[str, float]:
        """The last set of starts, which after a fit holds the typical constants."""
        return {name: float(values[-1]) for name, values in self.starts.items()}


def prior_of(term: Term, values: Mapping[str, float], n_columns: int) -> float:
    """Minus the logarithm of a form's prior probability, as `fit` counts it, given how many columns it could read."""
    # A constant that has a simple value is not known to have it.
    numeric = bind(term, {name: value * _NUDGE for name, value in values.items()})
    layout = Layout.for_terms([numeric])
    return _core.form_prior(layout.to_core(numeric), max(n_columns, len(layout.sources)))


def stacked(starts: Iterable[Mapping[str, Floats]]) -> dict[str, Floats]:
    """The starts of several forms as those of one. A constant with fewer sets than another repeats its last."""
    merged = {name: values for own in starts for name, values in own.items()}
    sets = max(map(len, merged.values()), default=1)
    return {name: values if len(values) == sets else np.full(sets, values[-1]) for name, values in merged.items()}


def freed(term: Term, prefix: str, widely: bool) -> tuple[Term, dict[str, float]]:
    """The term with a free constant for each of its numbers, and their values. Equal numbers share a constant.

    A 1 and a simple exponent stay as they are, unless `widely`. Constants come in the order in which they had best
    stay free, should some prove redundant.
    """
    found: dict[str, float] = {}
    units: dict[str, float] = {}

    def free(value: float, is_own: bool = False) -> Term:
        size, names = abs(value), units if abs(value) == 1 else found
        is_tied = not is_own and not (2 * size).is_integer()
        name = next((name for name, known in found.items() if known == size and is_tied), None)
        name = name or f"{prefix}{len(found) + len(units)}"
        names[name] = size
        return math.copysign(1, value) * tree.free(name)

    def weighted(addend: Term, always: bool) -> Term:
        coefficient, factors = as_product(addend)
        is_free = always or abs(coefficient) != 1
        return (free(coefficient) if is_free else coefficient) * tree.product(map(inner, factors))

    def summed(node: Term, always: bool) -> Term:
        return tree.total([weighted(addend, always) for addend in addends_of(node)])

    def inner(node: Term) -> Term:
        if node.op == "fill" or not node.args:
            return free(node.value) if node.op == "constant" and node.value else node
        if node.op == "pow":
            is_simple = (2 * node.value).is_integer() and not (widely and node.args[0].op == "column")
            base = inner(node.args[0])
            if is_simple:
                return tree.power(base, node.value)
            return base ** free(node.value) if node.value > 0 else 1 / base ** free(-node.value)
        if node.op in ("add", "mul"):
            return summed(node, widely and node.op == "add")
        return tree.rebuilt(node, [summed(arg, widely and node.op in _SCALED_INSIDE) for arg in node.args])

    outer = [(free(coefficient, True), factors) for coefficient, factors in map(as_product, addends_of(term))]
    found, units = found | units, {}
    result = tree.total([weight * tree.product(map(inner, factors)) for weight, factors in outer])
    return result, found | units
