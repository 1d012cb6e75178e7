"""What an equation records of its training rows, for ranking its terms, printing it and warning of extrapolation."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..support.arrays import Floats
from ..tables.columns import Column
from ..terms.values import ranges_of, term_values
from .equation import Equation
from .transforms import EQUATION_TRANSFORMS

_MOST_ROWS = 100_000  # An even scatter of so many shows any spread to three digits.


def measured(equation: Equation, columns: Mapping[str, Column], target: Floats, weights: Floats | None) -> Equation:
    """The equation with its `ranges`, `standardized_weights`, `scale`, `magnitudes` and `amplification` filled in."""
    read = sorted({name for term in equation.terms for name in term.features})
    rows = slice(None, None, -(-len(target) // _MOST_ROWS))
    response, weights = equation.sign * target[rows], None if weights is None else weights[rows]
    values = term_values(equation.terms, {name: columns[name][rows] for name in read}, len(response))
    scale = amplification = 1.0  # Log odds and the logarithms of rates have a natural scale, and no finite target.
    if equation.transform == "identity" or equation.loss not in ("logistic", "poisson"):
        transform = EQUATION_TRANSFORMS[equation.transform]
        scale = float(spreads(transform.forward(response)[:, None], weights)[0])
        amplification = transform.amplification(response)
    return replace(
        equation,
        standardized_weights=equation.weights * spreads(values, weights),
        scale=scale,
        magnitudes=tuple(np.abs(values).max(axis=0)),
        amplification=amplification,
        ranges=ranges_of({name: columns[name] for name in read if name not in (equation.levels or ())}) or None,
    )


def spreads(values: Floats, weights: Floats | None = None) -> Floats:
    """The standard deviation of each column, whatever its size."""
    shares = np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
    centred = values - shares @ values
    sizes = np.abs(centred).max(axis=0) + np.finfo(float).tiny
    return np.asarray(sizes * np.sqrt(shares @ (centred / sizes) ** 2))
