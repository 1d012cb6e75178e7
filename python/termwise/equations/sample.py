"""Some training rows, on which to judge other ways of writing an equation."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from ..support.arrays import Floats
from ..tables.columns import Column
from ..terms.tree import Term
from ..terms.values import term_values
from .equation import Equation

_MOST_ROWS = 400  # enough for a root mean square to within a few per cent


class Sample:
    """Evenly spaced rows, followed by two probes for each training range, which hold its ends.

    Attributes:
        rows: The positions of the real rows among those given.
        real: Which of a term's values belong to them, and not to probes.
    """

    def __init__(self, equation: Equation, columns: Mapping[str, Column]) -> None:
        n_rows = len(next(iter(columns.values()), [0]))
        self.rows = np.linspace(0, n_rows - 1, min(n_rows, _MOST_ROWS)).astype(np.intp)
        self.real = slice(len(self.rows))
        names = sorted({name for term in equation.terms for name in term.features})
        ranges = {name: ends for name, ends in (equation.ranges or {}).items() if name in names}
        positions = np.concatenate([self.rows, np.zeros(2 * len(ranges), np.intp)])
        self._columns = {name: np.asarray(columns[name])[positions] for name in names}
        for probe, (name, ends) in enumerate(ranges.items()):
            self._columns[name] = cells = self._columns[name].astype(np.float64)
            cells[len(self.rows) + 2 * probe :][:2] = ends
        self._length = len(positions)
        self._known: dict[Term, Floats] = {}
        self._sizes: dict[Term, float] = {}

    def values(self, terms: Iterable[Term]) -> Floats:
        """The (rows and probes, terms) values."""
        terms = list(terms)
        if new := [term for term in dict.fromkeys(terms) if term not in self._known]:
            self._known.update(zip(new, term_values(new, self._columns, self._length).T))
        return np.array([self._known[term] for term in terms]).reshape(len(terms), self._length).T

    def sizes(self, terms: Iterable[Term]) -> list[float]:
        """Each term's largest absolute value on the real rows."""
        terms = list(terms)
        if new := [term for term in terms if term not in self._sizes]:
            self._sizes.update(zip(new, np.fmax.reduce(np.abs(self.values(new)[self.real]), initial=0).tolist()))
        return [self._sizes[term] for term in terms]
