"""Weights for given terms, under any loss."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from ..support.arrays import Floats, Indices
from ..support.control import control
from ..tables.columns import Column, list_names, numeric_vector
from ..tables.dataset import Dataset, prepare
from ..terms.core import Layout
from ..terms.evaluation import Plan, source_values
from ..terms.leaves import Level
from ..terms.tree import Term, missing
from ..terms.values import as_terms, defined_values, levels_of, term_values
from .core import core_form
from .equation import Equation
from .measures import measured, with_terms

_LINKS = {"logistic": "logit", "poisson": "log"}


def fit_terms(
    terms: Iterable[Term | str],
    table: Any,
    target: Any,
    penalty: float = 0,
    sample_weight: Any = None,
    *,
    transform: str | None = None,
    name: str | None = None,
    loss: str | None = None,
    exposure: str | None = None,
) -> Equation:
    """The equation with exactly these terms, and ridge weights fitted to `target`.

    Linearly dependent terms at penalty 0 get the weights of least norm. Rows that lack a target, or a cell for which
    the terms have no stand-in, are left out with a warning.

    Args:
        transform: What the sum of terms fits. By default "logit" for the logistic loss, "log" for the Poisson loss,
            and otherwise "identity".
        loss: By default "poisson" with an exposure, "logistic" for the logit, "relative" for the logarithm, and
            otherwise "squared".
        exposure: A column to which the prediction is proportional.
    """
    parsed = as_terms(terms)
    transform = transform or _LINKS.get(loss or ("poisson" if exposure else ""), "identity")
    form = Equation(0, parsed, np.zeros(len(parsed)), transform=transform, loss=loss, exposure=exposure)
    return _fitted(form, name, table, target, penalty, sample_weight)


def refit(
    equation: Equation,
    table: Any,
    target: Any,
    penalty: float = 0,
    sample_weight: Any = None,
    terms: Iterable[Term] | None = None,
) -> Equation:
    """`equation` with new weights, and with other `terms` if those are given."""
    if terms is not None and (others := tuple(terms)) != equation.terms:
        equation = with_terms(equation, others)
    return _fitted(equation, equation.name, table, target, penalty, sample_weight)


def with_weights(
    form: Equation, columns: Mapping[str, Column], rows: Dataset, penalty: float, intercept: bool = True
) -> Equation:
    """The equation with its weights fitted under its loss. Its terms must be defined on all of `columns`."""
    layout = Layout.for_terms(form.terms)
    inputs = [source_values(source, columns) for source in layout.sources]
    is_signed = form.transform != "identity" and form.loss not in _LINKS
    sign = -1 if is_signed and rows.target[0] < 0 else 1
    found = _core.refit(
        _core.Observations(inputs, rows.target, rows.weights, rows.exposure),
        core_form(layout, form.terms, form.transform, sign),
        _core.Loss.__members__[form.loss],
        penalty,
        intercept,
        control(1),
    )
    if not np.isfinite([found.intercept, *found.weights]).all():
        raise ValueError("a weight is too large for a number; rescale the target or the columns")
    return replace(form, intercept=found.intercept, weights=np.array(found.weights), sign=sign)


def _fitted(form: Equation, name: str | None, table: Any, target: Any, penalty: float, sample_weight: Any) -> Equation:
    rows, columns = rows_for(form, table, target, sample_weight)
    if lost := {reason: count for reason, count in rows.left_out_rows.items() if reason != "weight 0"}:
        reasons = ", ".join(f"{count} for {reason}" for reason, count in lost.items())
        warnings.warn(f"of {rows.n_input_rows} rows, some were left out: {reasons}", UserWarning, stacklevel=4)
    levels: dict[str, tuple[Level, ...]] = {**levels_of(columns)}
    for column in sorted((form.levels or {}).keys() & columns.keys() - levels.keys()):  # Its levels are numbers.
        cells = columns[column].astype(np.float64)
        levels[column] = tuple(np.unique(cells[np.isfinite(cells)]).tolist())
    fitted = with_weights(form, columns, rows, penalty)
    fitted = replace(fitted, name=name or rows.target_name, levels=levels or None, classes=rows.classes)
    return measured(fitted, columns, rows.target, rows.weights)


def rows_for(form: Equation, table: Any, target: Any, sample_weight: Any) -> tuple[Dataset, dict[str, Column]]:
    """The rows to which an equation can be fitted, and on them the columns that its terms read."""
    rows = _targets(form, table, target, None, sample_weight)
    columns = used_columns(form.terms, table, rows, form.levels)
    whole = Term("series", form.terms)
    undefined = np.flatnonzero(np.isnan(term_values([whole], columns, len(rows.target))[:, 0]))
    if not undefined.size:
        return rows, columns
    names = _columns_that_fail(form.terms, _take(columns, undefined), len(undefined))
    reason = f"a missing value in {list_names(names)}"
    kept = np.delete(np.arange(len(rows.target)), undefined)
    if not kept.size:
        raise ValueError(f"every row has {reason}")
    rows = replace(rows.take(kept), left_out_rows={**rows.left_out_rows, reason: len(undefined)})
    return rows, _take(columns, kept)


def _targets(form: Equation, table: Any, target: Any, groups: Any, sample_weight: Any) -> Dataset:
    is_logistic = form.loss == "logistic"
    rows = prepare(table, target, groups, sample_weight, features=False, exposure=form.exposure, classes=is_logistic)
    return with_classes(rows) if is_logistic else rows


def _columns_that_fail(terms: Sequence[Term], columns: Mapping[str, Column], n_rows: int) -> list[str]:
    """The columns whose gaps leave terms undefined. A term that is undefined where it reads no gap is an error."""
    names: set[str] = set()
    for term, values in zip(terms, term_values(terms, columns, n_rows).T):
        own, failing = sorted(term.features), np.flatnonzero(np.isnan(values))
        gaps = term_values(list(map(missing, own)), _take(columns, failing), len(failing))
        complete = failing[~gaps.any(axis=1)]
        defined_values([term], _take(columns, complete), len(complete))
        names.update(name for name, cells in zip(own, gaps.T) if cells.any())
    return sorted(names)


def _take(columns: Mapping[str, Column], rows: Indices) -> dict[str, Column]:
    return {name: values[rows] for name, values in columns.items()}


def with_classes(rows: Dataset) -> Dataset:
    """Rows for the logistic loss: a target of any two numbers stands for two classes."""
    if rows.classes is None and len(labels := np.unique(rows.target)) == 2:
        return replace(rows, target=(rows.target == labels[1]).astype(float), classes=tuple(labels.tolist()))
    return rows


def labelled_rows(forms: Sequence[Equation], table: Any, target: Any, groups: Any, sample_weight: Any) -> Dataset:
    """The target, weights and groups of the rows of positive weight. Every one of those must have a target."""
    if len({(form.loss == "logistic", form.exposure) for form in forms}) > 1:
        raise ValueError("the equations must have the same exposure, and be all logistic or none")
    rows = _targets(forms[0], table, target, groups, sample_weight)
    for reason in set(rows.left_out_rows) - {"weight 0"}:
        raise ValueError(f"{rows.left_out_rows[reason]} rows have {reason}: it is missing or not finite")
    return rows


def used_columns(
    terms: Iterable[Term], table: Any, rows: Dataset, levels: Mapping[str, Sequence[Level]] | None = None
) -> dict[str, Column]:
    """The columns that the terms read, on the rows that `rows` kept."""
    columns = Plan(terms, levels).read(table)[0]
    return columns if rows.rows is None else _take(columns, rows.rows)


def weight_vector(sample_weight: Any, table: Any) -> Floats | None:
    """Sample weights as an array, if there are any."""
    return None if sample_weight is None else numeric_vector(sample_weight, table, "sample_weight")
