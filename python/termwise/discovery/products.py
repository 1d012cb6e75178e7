"""Terms from the core's products, which speak of columns by number."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from .. import _core
from ..terms.simplify import simplify
from ..terms.tree import Term, apply, indicator, product, split_coefficient, total

Product = tuple[Any, ...]
"""Factors, each (column, power, function, offset, ((coefficient, product), ...))."""

_FUNCTIONS = ("identity", "log", "exp", "sin", "cos", "hinge", "tanh", "is_zero")


class Translator:
    """Turns products into simplified terms, given the term that each of the core's columns holds."""

    def __init__(self, leaves: Sequence[Term]) -> None:
        self._leaves = leaves
        self._known: dict[Product, Term] = {}

    def __call__(self, factors: Product) -> Term:
        if factors not in self._known:
            term = self._product(factors)
            is_leaf = len(factors) == 1 and factors[0][0] >= 0 and factors[0][1] == 1
            self._known[factors] = term if is_leaf else split_coefficient(simplify(term))[1]
        return self._known[factors]

    def _product(self, factors: Product) -> Term:
        powers = [
            (self._base(column, *rest), power, column >= 0 and abs(power) == 0.5) for column, power, *rest in factors
        ]
        roots = [base ** (2 * power) for base, power, is_root in powers if is_root]
        if len(roots) < 2 or all(root.op == "pow" for root in roots):
            return product(base**power for base, power, _ in powers)
        # Roots of columns share one sign, as in sqrt(length/g).
        return product([product(roots) ** 0.5, *(base**power for base, power, is_root in powers if not is_root)])

    def _base(self, column: int, function: int, offset: float, addends: Product) -> Term:
        if column >= 0:
            return self._leaves[column]
        name = _FUNCTIONS[function]
        if name == "is_zero":
            return indicator(self._product(addends[0][1]).value, -offset)
        argument = total([offset, *(coefficient * self._product(inner) for coefficient, inner in addends)])
        return argument if name == "identity" else apply(name, argument)


def forms_of(path: _core.Path) -> list[list[Product]]:
    """The path's form at each length from 0."""
    products = path.terms
    return [[products[j] for j in form] for form in path.forms]


class FoldForms:
    """Each fold's terms, translated only when they are asked for."""

    def __init__(self, forms: Sequence[Sequence[Product]], translate: Translator) -> None:
        self._forms, self._translate = forms, translate

    def __iter__(self) -> Iterator[list[Term]]:
        return ([self._translate(factors) for factors in form] for form in self._forms)
