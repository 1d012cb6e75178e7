"""Equations for given forms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..support.arrays import Floats
from ..tables.columns import Column, numeric_vector
from ..tables.dataset import Dataset, prepare
from ..terms.leaves import Level
from ..terms.tree import Term
from ..terms.values import as_terms, columns_for, defined_values, levels_of, ranges_of
from .equation import Equation
from .least_squares import Block, LeastSquares, Solution
from .transforms import TRANSFORMS

_BLOCK_ROWS = 8192
_CALIBRATION_ROWS = 100_000


@dataclass(frozen=True)
class Target:
    """The values to explain, and the scale on which an equation is linear."""

    values: Floats
    weights: Floats | None = None
    name: str = "y"
    transform: str = "identity"
    sign: int = 1
    levels: Mapping[str, Sequence[Level]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.transform != "identity" and not (self.sign * self.values > 0).all():
            raise ValueError(f"the transform {self.transform!r} needs a target that keeps to one side of zero")

    def linearised(self) -> tuple[Floats, Floats | None]:
        """The transformed target, and row weights under which its errors count as they would on the original scale.

        The logarithm keeps the plain weights, since it suits errors that grow with the target.
        """
        transform, values = TRANSFORMS[self.transform], self.sign * self.values
        if transform.exponent in (0, 1):
            return transform.forward(values), self.weights
        plain = 1.0 if self.weights is None else self.weights
        weights = plain * (values / values.max()) ** (2 - 2 * transform.exponent)
        return transform.forward(values), weights * (np.mean(plain) / weights.mean())


class FormFitter:
    """Fits any forms over `terms` to one target, after a single pass over the rows."""

    def __init__(self, terms: Sequence[Term], source: Mapping[str, Column] | Floats, target: Target) -> None:
        """`source` is the columns that the terms read, or else the terms' values."""
        self._terms, self._source, self._target = terms, source, target
        self.system = LeastSquares(self._blocks())
        self._amplification = TRANSFORMS[target.transform].amplification(target.values)

    def _values(self, rows: slice) -> Floats:
        if isinstance(self._source, np.ndarray):
            return self._source[rows]
        columns = {name: values[rows] for name, values in self._source.items()}
        return defined_values(self._terms, columns, len(self._target.values[rows]))

    def _blocks(self) -> Iterator[Block]:
        response, weights = self._target.linearised()
        for first in range(0, len(response), _BLOCK_ROWS):
            rows = slice(first, first + _BLOCK_ROWS)
            yield self._values(rows), response[rows], None if weights is None else weights[rows]

    def equations(self, forms: Sequence[Sequence[int]], penalty: float) -> list[Equation]:
        """The ridge fit of each form, which lists positions in `terms`."""
        return self.build(forms, self.system.solve(forms, penalty))

    def build(self, forms: Sequence[Sequence[int]], solutions: Sequence[Solution]) -> list[Equation]:
        """The equations that these solutions stand for."""
        if self._target.transform == "log":
            solutions = self._calibrated(forms, solutions)
        target, magnitudes, scale = self._target, self.system.magnitudes.tolist(), float(self.system.spreads[-1])
        if not np.isfinite(np.concatenate([[s.intercept for s in solutions], *(s.weights for s in solutions)])).all():
            raise ValueError("a weight is too large for a number; rescale the target or the columns")
        # What the equations share is checked once.
        empty = Equation(
            0,
            (),
            (),
            name=target.name,
            transform=target.transform,
            sign=target.sign,
            scale=scale,
            amplification=self._amplification,
        )
        read = {name for term in self._terms for name in term.features} - target.levels.keys()
        columns = {} if isinstance(self._source, np.ndarray) else self._source
        ranges = ranges_of({name: values for name, values in columns.items() if name in read})
        equations = []
        for form, solution in zip(forms, solutions):
            terms = tuple([self._terms[j] for j in form])
            names = sorted({name for term in terms for name in term.features}) if ranges or target.levels else []
            levels = {name: tuple(target.levels[name]) for name in names if name in target.levels}
            own_ranges = {name: ranges[name] for name in names if name in ranges}
            sizes = tuple([magnitudes[j] for j in form])
            equations.append(empty._with_fit(terms, *solution[:3], sizes, levels, own_ranges))
        return equations

    def _calibrated(self, forms: Sequence[Sequence[int]], solutions: Sequence[Solution]) -> list[Solution]:
        """A fit of log y gives the median; the factor that makes the predictions' sum right gives the mean."""
        target = self._target
        rows = slice(None, None, -(-len(target.values) // _CALIBRATION_ROWS))
        values, weights = self._values(rows), None if target.weights is None else target.weights[rows]
        mean = np.average(target.sign * target.values[rows], weights=weights)
        calibrated = []
        for form, solution in zip(forms, solutions):
            fitted = np.exp(solution.intercept + values[:, list(form)] @ solution.weights)
            shift = float(np.log(mean / np.average(fitted, weights=weights)))
            calibrated.append(
                solution._replace(
                    intercept=solution.intercept + shift * (abs(shift) > 1e-13 and solution.intercept != 0)
                )
            )
        return calibrated


def labelled_rows(table: Any, target: Any, groups: Any = None, sample_weight: Any = None) -> Dataset:
    """The target, weights and groups of the rows of positive weight. Every one of those must have a target."""
    rows = prepare(table, target, groups, sample_weight, features=False)
    for reason in set(rows.left_out_rows) - {"weight 0"}:
        raise ValueError(f"{rows.left_out_rows[reason]} rows have {reason}: it is missing or not finite")
    return rows


def used_columns(terms: Iterable[Term], table: Any, rows: Dataset) -> dict[str, Column]:
    """The columns that the terms read, on the rows that `rows` kept."""
    columns = columns_for(terms, table)[0]
    return columns if rows.rows is None else {name: values[rows.rows] for name, values in columns.items()}


def fit_terms(
    terms: Iterable[Term | str],
    table: Any,
    target: Any,
    penalty: float = 0,
    sample_weight: Any = None,
    *,
    transform: str = "identity",
    name: str | None = None,
) -> Equation:
    """The equation with exactly these terms, and ridge weights fitted to `target`.

    Linearly dependent terms at penalty 0 get the weights of least norm.
    """
    if transform not in TRANSFORMS:
        raise ValueError(f"transform must be one of {', '.join(TRANSFORMS)}, not {transform!r}")
    parsed = as_terms(terms)
    rows = labelled_rows(table, target, None, sample_weight)
    columns = used_columns(parsed, table, rows)
    sign = -1 if transform != "identity" and rows.target[0] < 0 else 1
    goal = Target(rows.target, rows.weights, name or rows.target_name, transform, sign, levels_of(columns))
    return FormFitter(parsed, columns, goal).equations([range(len(parsed))], penalty)[0]


def refit(
    equation: Equation,
    table: Any,
    target: Any,
    penalty: float = 0,
    sample_weight: Any = None,
    terms: Iterable[Term] | None = None,
) -> Equation:
    """`equation` with new weights, and with other `terms` if those are given."""
    form = equation.terms if terms is None else terms
    fitted = fit_terms(form, table, target, penalty, sample_weight, transform=equation.transform, name=equation.name)
    return replace(fitted, bounds=equation.bounds, units=equation.units if fitted.terms == equation.terms else None)


def weight_vector(sample_weight: Any, table: Any) -> Floats | None:
    """Sample weights as an array, if there are any."""
    return None if sample_weight is None else numeric_vector(sample_weight, table, "sample_weight")
