"""Rows and equations to and from the core, which knows columns by number."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .. import _core
from ..support.arrays import Floats
from ..tables.dataset import Dataset
from ..terms.core import Coded, Layout, Source
from ..terms.tree import Term, column, days


def sources_of(rows: Dataset) -> list[Source]:
    """What the core's columns hold if it is given every feature."""
    return [
        *map(column, rows.numeric),
        *map(days, rows.dates),
        *(Coded(name, rows.levels[name]) for name in rows.codes),
    ]


def observations_of(rows: Dataset) -> _core.Observations:
    """The rows, with their features in the order of `sources_of`."""
    codes: list[Floats] = [np.where(codes < 0, np.nan, codes) for codes in rows.codes.values()]
    columns = [*rows.numeric.values(), *rows.dates.values(), *codes]
    return _core.Observations(columns, rows.target, rows.weights, rows.exposure)


def core_form(layout: Layout, terms: Sequence[Term], transform: str, sign: int) -> _core.Equation:
    """An equation whose weights are yet to be fitted."""
    equation = _core.Equation()
    equation.terms = list(map(layout.to_core, terms))
    equation.weights = [0.0] * len(terms)
    equation.transform, equation.sign = _core.Transform.__members__[transform], sign
    return equation
