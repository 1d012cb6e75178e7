"""Dropping the terms of an equation that do nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from ..equations.equation import Equation
from ..equations.fitting import refit, rows_for
from ..equations.measures import measured
from ..support.arrays import Floats
from ..terms.simplify import simplify
from ..terms.tree import Term, split_coefficient
from ..terms.values import defined_values

MIN_CONTRIBUTION = 0.002
_STRONG = 25  # a term that moves a few rows by this many thresholds is no idle one
_NEGLIGIBLE_PIVOT = 1e-7


def selected_terms(equation: Equation) -> list[Term]:
    """The equation's terms, strongest first."""
    return [term for term, _ in equation.ranked_terms()]


def prune(
    equation: Equation,
    table: Any,
    target: Any,
    penalty: float = 10.0,
    min_contribution: float = MIN_CONTRIBUTION,
    sample_weight: Any = None,
) -> Equation:
    """The equation without its idle terms, with the others simplified and refitted.

    A term is idle when weight times value spans less than `min_contribution` standard deviations of the target
    between its 1st and 99th percentiles, unless it acts strongly on the rows beyond those. Terms that simplify to a
    constant, or depend linearly on stronger ones, go too.
    """
    if not min_contribution >= 0:
        raise ValueError(f"min_contribution must not be negative, not {min_contribution}")
    rows, columns = rows_for(equation, table, target, sample_weight)
    values = defined_values(equation.terms, columns, len(rows.target))
    spread = measured(equation, columns, rows.target, rows.weights).scale or 0.0
    kept = active_terms(values * equation.weights, min_contribution * spread, rows.weights)
    return refit(equation, table, target, penalty, sample_weight, tidy([equation.terms[j] for j in kept]))


def tidy(terms: Sequence[Term]) -> list[Term]:
    """The terms simplified, without constant factors, constants and repeats."""
    simplified = (split_coefficient(simplify(term))[1] for term in terms)
    return list(dict.fromkeys(term for term in simplified if term.features))


def spans(contributions: Floats, weights: Floats | None) -> Floats:
    """The span of each column between its 1st and 99th percentiles, a weight of 2 counting as two rows."""
    if weights is None:
        weights = np.ones(len(contributions))
    order = np.argsort(contributions, axis=0)
    shares = np.cumsum(weights[order], axis=0) / weights.sum()
    columns = np.arange(contributions.shape[1])
    low, high = (contributions[order[(shares < q - 1e-12).sum(axis=0), columns], columns] for q in (0.01, 0.99))
    return np.asarray(high - low)


def active_terms(contributions: Floats, threshold: float, weights: Floats | None) -> list[int]:
    """The columns that are neither idle nor dependent on stronger ones, in order."""
    whole = np.ptp(contributions, axis=0)
    acting = ((spans(contributions, weights) >= threshold) | (whole >= _STRONG * threshold)) & (whole > 0)
    kept = sorted(np.flatnonzero(acting).tolist(), key=lambda j: -whole[j])
    centred = contributions - contributions.mean(axis=0)
    while True:
        triangle = _core.triangle(centred[:, kept])
        dependent = np.abs(triangle.diagonal()) <= _NEGLIGIBLE_PIVOT * np.linalg.norm(triangle, axis=0)
        if not dependent.any():
            return sorted(kept)
        del kept[dependent.argmax()]
