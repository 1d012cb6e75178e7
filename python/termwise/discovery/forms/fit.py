"""From a form and a table to fitted constants."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from ...equations.equation import LOSSES
from ...scoring.folds import fold_scheme
from ...support.control import thread_count
from ...tables.columns import Table, is_name, list_names, row_name, select_columns
from ...tables.dataset import Dataset
from ...tables.roles import groupings, name_of
from ...terms import tree
from ...terms.constants import free_constants
from ...terms.tree import Term
from ...terms.values import term_values
from .catalogue import NamedCurve
from .fitted import FittedForm, Problem
from .given import Bounds, Form, NumberedForm, curve_in, read_form
from .observed import check_noise, with_sigma, with_trials, with_x_sigma
from .origins import near_its_data, require_no_overflow
from .result import FormResult, Validating, form_folds
from .rows import complete_rows, form_rows, unguarded


def fit_form(
    form: str | Term,
    table: Any,
    target: Any,
    groups: Any = None,
    sample_weight: Any = None,
    *,
    sigma: Any = None,
    x_sigma: Mapping[str, Any] | None = None,
    trials: Any = None,
    bounds: Bounds | None = None,
    start: Mapping[str, float] | None = None,
    loss: str | None = None,
    exposure: str | None = None,
    cv: Any = None,
    effort: float = 1,
    n_jobs: int | None = 1,
    random_state: int | None = 0,
) -> FormResult:
    """Fit the constants of a form that you give. It needs no starting values, and nothing is added to it.

    Args:
        form: The expected target, such as "{Vmax}*conc/({K} + conc)". `{K=0.1}` gives a start, and `{K:state}` is one
            constant for each level of the column `state`. Or a curve of `curves()`, such as "hill" or "hill(dose)".
        table: A pandas or Polars frame, a mapping of names to columns, or a 2-D array (columns x0, x1, ...).
        target: A column name or one value per row.
        groups: A column name or one label per row. Folds never split a group, and the standard errors allow for
            errors that its rows share.
        sample_weight: A column name or one weight per row; 2 pulls as a repeated row, 0 as no row.
        sigma: The standard deviation of each target value: a column name, one value per row, or one number.
        x_sigma: For columns that are measured with error, their standard deviations, each given as `sigma` is.
        trials: How many trials each target counts the successes of, given as `sigma` is. The form is the probability.
        bounds: (low, high) for some constants, with None for no bound. Equal bounds hold a constant fixed.
        start: Starting values, as an alternative to writing them in the form.
        loss: "squared", "relative", "robust", "logistic" (the form is a probability) or "poisson" (an expected count).
            By default "squared", or with `trials` "logistic".
        exposure: A column to which the expected target is proportional.
        cv: A number of folds, "loo", a scikit-learn splitter, or (train, test) pairs.
        effort: How many times the usual search to make for constants without a start.
        n_jobs: Threads for the folds; -1 for every processor. The result does not depend on it.
        random_state: The seed for the folds.
    """
    if not isinstance(form, (str, Term)):
        raise TypeError(f"the form must be text, such as '{{a}}*x^{{b}}', not a {type(form).__name__}")
    if loss is None:
        loss = "squared" if trials is None else "logistic"
    if loss not in LOSSES:
        raise ValueError(f"the loss of a form must be one of {', '.join(LOSSES)}, not {loss!r}")
    if not (isinstance(effort, (int, float, Real)) and 0 < effort < math.inf):
        raise ValueError(f"effort must be a positive number, not {effort!r}")
    if exposure is not None and not is_name(exposure):
        raise ValueError("exposure must be the name of a column, so that predict can read it too")
    check_noise(loss, sigma, trials, exposure)
    if x_sigma is not None and (sigma is None or loss != "squared"):
        raise ValueError("x_sigma needs sigma and the squared loss, to weigh errors in a column against the target's")
    if x_sigma is not None and not hasattr(x_sigma, "items"):
        raise TypeError(f"x_sigma must map columns to their errors, as in {{'x': 'dx'}}, not be {x_sigma!r:.60}")
    read = read_form(form)
    if isinstance(read, NamedCurve):
        errors = [sigma, trials, *(x_sigma or {}).values()]
        read = _in_only_column(read, table, [target, *errors, sample_weight, exposure, *groupings(groups)])
    if isinstance(target, str) and target in read.term.features:
        raise ValueError(f"the form reads the target, {target!r}; it should be only the right-hand side")

    rows = None
    if groups is sample_weight is exposure is None and loss != "logistic" and read.plain_columns is not None:
        rows = complete_rows(read.plain_columns, table, target)
    rows = rows or form_rows(
        read, table, target, groups, sample_weight, exposure, loss == "logistic" and trials is None
    )
    if sigma is not None:
        rows = with_sigma(rows, sigma, table)
    if x_sigma is not None:
        rows = with_x_sigma(rows, x_sigma, table)
    if trials is not None:
        rows = with_trials(rows, trials, table)
    read = near_its_data(read, rows) if read.curve else read
    numbered = NumberedForm(read, rows.levels) if rows.levels else read.numbered
    limits = (
        numbered.limits_with(start, bounds)
        if start is not None or bounds is not None or read.curve
        else numbered.limits
    )
    if len(limits) > len(rows.target):
        _require_enough_rows(sum(low < high for _, low, high in limits), len(rows.target))
    problem = Problem(numbered, rows, limits, loss, effort)
    threads = 1 if n_jobs == 1 else thread_count(n_jobs)
    # Folds of the user's own are checked at once, and may come from a generator.
    folds = None if cv is None else form_folds(rows, cv, random_state)
    validating = Validating(folds, fold_scheme(rows, cv), random_state, threads)

    outcome = problem.solve()
    if not outcome.converged or math.inf in outcome.standard_errors:
        require_no_overflow(problem, outcome)
    if not outcome.constants:
        raise ValueError(_why_undefined(read, rows, bool(bounds)))
    if not outcome.in_range:
        what = "a probability, from 0 to 1" if loss == "logistic" else "an expected count, never negative"
        raise ValueError(f"under the {loss} loss the form is {what}, and no constants were found that keep it so")
    return FormResult(FittedForm(problem, outcome), validating, rows.left_out_rows)


def _in_only_column(curve: NamedCurve, table: Any, roles: list[Any]) -> Form:
    """The curve in the table's one column of numbers that has no other role."""
    taken = {name_of(role) for role in roles if role is not None}
    names = [name for name in Table(table).names() if name not in taken]
    if len(names) > 1:
        names = [name for name in names if _holds_numbers(table, name)]
    if len(names) != 1:
        example = tree.column(names[0] if names else "x")
        choice = f"it could be {list_names(names)}" if names else "the table has no other column of numbers"
        raise ValueError(f"name the curve's variable, as in '{curve.name}({example})'; {choice}")
    return curve_in(curve, tree.column(names[0]))


def _holds_numbers(table: Any, name: str) -> bool:
    try:
        select_columns(table, [name])
    except ValueError:
        return False
    return True


def _require_enough_rows(constants: int, n_rows: int) -> None:
    if n_rows < constants:
        raise ValueError(f"too few rows: the form has {constants} constants to fit, and the table has {n_rows} rows")


def _why_undefined(form: Form, rows: Dataset, has_bounds: bool) -> str:
    """Blames the smallest part without constants that is undefined on some row, if there is one."""
    parts = [part for part in unguarded(form.term) if part.features and not free_constants([part])]
    for part in sorted(parts, key=lambda part: part.size):
        failing = np.flatnonzero(np.isnan(term_values([part], rows.columns, len(rows.target))[:, 0]))
        if failing.size:
            cells = ", ".join(f"{name} = {rows.columns[name][failing[0]]}" for name in sorted(part.features))
            return (
                f"the form is undefined on the data: {part} has no value on {failing.size} of {len(rows.target)} rows, "
                f"such as {row_name(int(failing[0]), rows.rows)}, where {cells}"
            )
    return (
        f"the form is undefined on the data: no values of its constants{' within their bounds' * has_bounds} were "
        f"found at which {form.text} is finite on every row"
    )
