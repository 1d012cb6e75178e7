"""What an equation records of its training rows, for ranking its terms, printing it and warning of extrapolation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..support.arrays import Floats
from ..tables.columns import Column
from ..terms.tree import Term
from ..terms.values import ranges_of, term_values
from .equation import Equation
from .transforms import EQUATION_TRANSFORMS

_MOST_ROWS = 100_000  # An even scatter of so many shows any spread to three digits.


def measured(equation: Equation, columns: Mapping[str, Column], target: Floats, weights: Floats | None) -> Equation:
    """The equation with its `ranges`, `standardized_weights`, `scale`, `magnitudes` and `amplification` filled in."""
    read = sorted({name for term in equation.terms for name in term.features})
    rows = _scatter(len(target))
    response, weights = equation.sign * target[rows], None if weights is None else weights[rows]
    scale = amplification = 1.0  # Log odds and the logarithms of rates have a natural scale, and no finite target.
    if equation.transform == "identity" or equation.loss not in ("logistic", "poisson"):
        transform = EQUATION_TRANSFORMS[equation.transform]
        scale = float(spreads(transform.forward(response)[:, None], weights)[0])
        amplification = transform.amplification(response)
    return replace(
        _with_term_sizes(equation, {name: columns[name][rows] for name in read}, len(response), weights),
        scale=scale,
        amplification=amplification,
        ranges=ranges_of({name: columns[name] for name in read if name not in (equation.levels or ())}) or None,
    )


def restated(equation: Equation, whole: Mapping[Term, float], columns: Mapping[str, Column]) -> Equation:
    """The equation with other weighted terms in place of its own, and so without units."""
    other = replace(with_terms(equation, list(whole)), weights=np.array(list(whole.values())))
    if equation.magnitudes is None and equation.standardized_weights is None:
        return other
    scatter = {name: cells[_scatter(len(cells))] for name, cells in columns.items()}
    return _with_term_sizes(other, scatter, len(next(iter(scatter.values()))), None)


def with_terms(equation: Equation, terms: Sequence[Term]) -> Equation:
    """An equation of the same kind over other terms, whose weights are yet to be found."""
    zeros = np.zeros(len(terms))
    return replace(equation, terms=tuple(terms), weights=zeros, standardized_weights=None, magnitudes=None, units=None)


def _scatter(n_rows: int) -> slice:
    return slice(None, None, -(-n_rows // _MOST_ROWS))


def _with_term_sizes(
    equation: Equation, columns: Mapping[str, Column], n_rows: int, weights: Floats | None
) -> Equation:
    values = term_values(equation.terms, columns, n_rows)
    standardized = equation.weights * spreads(values, weights)
    return replace(equation, standardized_weights=standardized, magnitudes=tuple(np.abs(values).max(axis=0)))


def spreads(values: Floats, weights: Floats | None = None) -> Floats:
    """The standard deviation of each column, whatever its size."""
    shares = np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
    centred = values - shares @ values
    sizes = np.abs(centred).max(axis=0) + np.finfo(float).tiny
    return np.asarray(sizes * np.sqrt(shares @ (centred / sizes) ** 2))
