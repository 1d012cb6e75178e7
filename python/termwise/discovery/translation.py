"""Simplified terms from the core's products."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from .. import _core
from ..terms.core import Layout
from ..terms.factors import Factor, Product
from ..terms.simplify import simplify
from ..terms.tree import Term, split_coefficient


class Translator:
    """Turns a product into a number and a term. A term that the user gave comes back as it was written."""

    def __init__(self, layout: Layout, given: Iterable[Term]) -> None:
        self.layout = layout
        self.given = frozenset(given)
        self._known: dict[Product, tuple[float, Term]] = {}

    def __call__(self, product: Product) -> tuple[float, Term]:
        if product not in self._known:
            term = self.layout.to_term(product)
            self._known[product] = (1.0, term) if term in self.given else split_coefficient(simplify(term))
        return self._known[product]

    def named_constants(self, products: Iterable[Product]) -> dict[str, float]:
        """The fitted value of each of the user's free constants in these products."""
        found = {}
        for factor in (Factor(*fields) for product in products for fields in product):
            if factor.name >= 0:
                found[self.layout.constants[factor.name].name] = factor.offset
            found |= self.named_constants([*(addend[1] for addend in factor.addends), factor.second])
        return found


class FoldForms:
    """Each fold's terms, translated only when they are asked for."""

    def __init__(self, score: _core.Score, translate: Translator) -> None:
        self._score, self._translate = score, translate

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __iter__(self) -> Iterator[list[Term]]:
        return ([self._translate(product)[1] for product in form] for form in self._score.fold_terms)
