"""Equations for many subsets of one library, by least squares."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..equations.equation import Equation
from ..support.arrays import Floats
from ..terms.leaves import Level
from ..terms.tree import Term
from .least_squares import Block, LeastSquares, Solutions

_BLOCK_ROWS = 8192


@dataclass(frozen=True)
class Target:
    """The values to explain, and the levels of the columns that the terms read."""

    values: Floats
    weights: Floats | None = None
    name: str = "y"
    levels: Mapping[str, Sequence[Level]] = field(default_factory=dict)


class FormFitter:
    """Fits any forms over `terms` to one target, after a single pass over the terms' values."""

    def __init__(self, terms: Sequence[Term], values: Floats, target: Target) -> None:
        self._terms, self._target = terms, target
        self.system = LeastSquares(self._blocks(values))

    def _blocks(self, values: Floats) -> Iterator[Block]:
        target = self._target
        for first in range(0, len(values), _BLOCK_ROWS):
            rows = slice(first, first + _BLOCK_ROWS)
            yield values[rows], target.values[rows], None if target.weights is None else target.weights[rows]

    def build(self, forms: Sequence[Sequence[int]], solutions: Solutions) -> list[Equation]:
        """The equations that these solutions stand for. A form lists positions in `terms`."""
        target, term, magnitude = self._target, self._terms.__getitem__, self.system.magnitudes.tolist().__getitem__
        # What the equations share is checked once.
        empty = Equation(0, (), (), name=target.name, scale=float(self.system.spreads[-1]), amplification=1)
        equations = []
        for form, intercept, weights, standardized in zip(forms, *solutions[:3]):
            terms = tuple(map(term, form))
            levels = self._levels_of(terms) if target.levels else {}
            equations.append(
                empty._with_fit(terms, intercept, weights, standardized, tuple(map(magnitude, form)), levels)
            )
        return equations

    def _levels_of(self, terms: Sequence[Term]) -> dict[str, tuple[Level, ...]]:
        read = set[str]().union(*(term.features for term in terms))
        return {name: tuple(seen) for name, seen in self._target.levels.items() if name in read}
