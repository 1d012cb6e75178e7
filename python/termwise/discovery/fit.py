"""The one call: from a table to a validated equation."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..equations.equation import Equation
from ..equations.fitting import Target
from ..scoring.folds import Folds, quick_folds
from ..scoring.scores import CrossValidation, HeldOut
from ..subsets.pruning import spans
from ..support.control import Progress, control
from ..tables.columns import column_names
from ..tables.dataset import Dataset, prepare
from ..tables.sampling import sample_positions, with_extremes
from ..terms.tree import Term
from ..terms.values import defined_values
from .choice import Choice, Judge
from .finishing import equations_for, pruned
from .growth import Growth
from .hazards import hazardous_rows
from .leaves import given_leaves, plain_leaves, require_usable_scales
from .result import FitResult
from .settings import FitSettings, checked_settings
from .units import Units

_SHRINKAGES = (0.0, 0.03, 0.2)  # ridge penalties for each unit of row weight
_VALIDATION_SHARE = 0.8  # of a time limit


def fit(
    table: Any,
    target: Any,
    groups: Any = None,
    sample_weight: Any = None,
    n_terms: int | None = None,
    n_jobs: int | None = 1,
    random_state: int | None = 0,
    *,
    ignore: Iterable[str] = (),
    cv: Any = None,
    max_terms: int | None = None,
    penalty: float | None = None,
    vocabulary: str = "grown",
    operators: Iterable[str] | None = None,
    max_term_size: int | None = None,
    extra_terms: Iterable[Term | str] = (),
    include: Iterable[Term | str] = (),
    transform: str = "auto",
    units: Mapping[str, str] | None = None,
    one_term_per_combination: bool = True,
    time_limit: float | None = None,
    progress: Progress | None = None,
) -> FitResult:
    """Find a short equation for `target`, and measure how well it predicts by repeating the search in every fold.

    Args:
        table: A pandas or Polars frame, a mapping of names to columns, or a 2-D array (columns x0, x1, ...).
        target: A column name or one number per row.
        groups: A column name or one label per row; folds never split a group. A list of two holds out both at once.
        sample_weight: A column name or one weight per row; 2 acts as a repeated row, 0 as no row.
        n_terms: Fix the length. By default it is the shortest that is not clearly worse than the best.
        n_jobs: Threads; -1 for every processor. The result does not depend on it.
        random_state: The seed for the folds, and for the sample of a large table.
        ignore: Columns to keep out of the equation.
        cv: A number of folds, "loo", a scikit-learn splitter, or (train, test) pairs.
        max_terms: The longest equation to try: by default 20 terms, and up to 100 where many columns matter.
        penalty: The ridge penalty on standardised weights. By default validation chooses it, zero included.
        vocabulary: "grown" builds terms against the residual; "classic" picks from a fixed library.
        operators: Those of "product", "power", "log", "exp", "hinge", "sin" and "tanh" that growth may use.
        max_term_size: The most nodes in one term; 30 by default.
        extra_terms: Terms of your own to consider, such as "a/(b + c)".
        include: Terms that every equation must hold.
        transform: "auto", "identity", "log", "inverse", "square" or "inverse_square": what the sum of terms fits.
        units: The physical unit of each column and of the target, as Pint reads them.
        one_term_per_combination: Whether an equation uses each set of two or more features in one term at most.
        time_limit: Seconds, after which the search stops with what it has.
        progress: Called with the steps done and their total.
    """
    settings = checked_settings(
        *(n_terms, max_terms, penalty, vocabulary, operators, max_term_size, extra_terms, include, transform, units),
        one_term_per_combination,
    )
    run = _Run(n_jobs, time_limit, progress)
    rows = prepare(table, target, groups, sample_weight, ignore)
    parsed_units = Units(settings.units, column_names(table), rows.target_name) if settings.units else None
    random = np.random.default_rng(random_state)
    positions = sample_positions(rows, random)
    sample = rows if positions is None else rows.take(positions)
    final_rows = rows if positions is None else rows.take(with_extremes(rows, positions))
    require_usable_scales(final_rows)
    folds = quick_folds(sample, cv, random)
    held_out = HeldOut(sample, folds)

    shrinkages = _SHRINKAGES if penalty is None else (penalty / rows.total_weight(),)
    plain, given = plain_leaves(sample), given_leaves(final_rows, settings)
    growth = Growth(rows, plain, given, settings, parsed_units, shrinkages)
    guarded = np.empty(0, np.int64)
    while True:
        judge = Judge(held_out, growth.validate(sample, folds, run.validation(len(folds))), n_terms)
        choice = judge.choose()
        grown = growth.grow(final_rows, choice.ladder, run.rest())
        curve = [
            CrossValidation(held_out, predicted[choice.shrinkage].copy(), forms)
            for predicted, forms in zip(choice.ladder.predicted, growth.fold_forms(choice.ladder))
        ]
        # Where the folds all but found it, an exact fit on all rows is taken whole.
        length = len(grown.forms) - 1 if grown.exact and curve[choice.length].r2 > 0.99 else choice.length
        form = grown.forms[min(length, len(grown.forms) - 1)]
        sign = 1 if grown.transform == "identity" else growth.sign
        goal = Target(rows.target, rows.weights, rows.target_name, grown.transform, sign, rows.levels)
        if len(rows.target) <= min(growth.max_rows, len(sample.target)):
            break
        # If rows that growth never saw break the form, validation is repeated too, so that its score still applies.
        hazards = hazardous_rows(form, rows, goal)
        if np.isin(hazards, guarded).all():
            break
        guarded = np.union1d(guarded, hazards)
        growth.guard(rows.take(guarded))

    validation = curve[min(length, len(curve) - 1)]
    if n_terms is None:
        form = pruned(
            form, final_rows, goal, math.sqrt(max(1 - validation.r2, 0)) * (not grown.exact), settings.include
        )
    if penalty is None:
        penalty = 0.0 if grown.exact else shrinkages[choice.shrinkage] * sample.total_weight()
    *others, equation = equations_for([*grown.forms, form], rows, goal, penalty, parsed_units)
    equations = dict(sorted({e.n_terms: e for e in [*reversed(others), equation]}.items()))

    if given or n_terms is not None or max_terms is not None or transform not in ("auto", "identity"):
        linear = _best_linear(sample, plain, settings, folds, held_out, run)
    else:
        linear = judge.best_linear()
    run.finish()
    return FitResult(
        equation=equation,
        equations=equations,
        validation=validation,
        curve={
            size: validation if e is equation else curve[min(size, len(curve) - 1)] for size, e in equations.items()
        },
        linear_cv_r2=CrossValidation(held_out, linear.ladder.predicted[linear.length, linear.shrinkage]).r2,
        penalty=float(penalty),
        effects=_effects(equation, sample),
        stability=_stability(equation, validation),
        n_rows=len(rows.target),
        n_searched_rows=len(sample.target),
        left_out_columns=rows.left_out_columns,
        left_out_rows=rows.left_out_rows,
        stopped_early=grown.stopped_early,
    )


class _Run:
    """Shares one call's threads, time limit and progress between validation and the final search."""

    def __init__(self, n_jobs: int | None, time_limit: float | None, progress: Progress | None) -> None:
        self._n_jobs, self._progress, self._steps = n_jobs, progress, 1
        self._limit = math.inf if time_limit is None else time_limit
        self._end = time.monotonic() + self._limit

    def validation(self, n_folds: int) -> Any:
        before, progress = self._steps - 1, self._progress
        self._steps += n_folds
        report = None if progress is None else lambda done, _: progress(before + done, self._steps)
        left = self._limit if before == 0 else self._left()
        return control(self._n_jobs, _VALIDATION_SHARE * left, report)

    def rest(self) -> Any:
        return control(self._n_jobs, self._left())

    def _left(self) -> float:
        return max(self._end - time.monotonic(), 0)

    def finish(self) -> None:
        if self._progress:
            self._progress(self._steps, self._steps)


def _best_linear(
    rows: Dataset, plain: Sequence[Term], settings: FitSettings, folds: Folds, held_out: HeldOut, run: _Run
) -> Choice:
    """The linear model to compare with, where the user's settings kept the main search from finding it."""
    free = replace(settings, n_terms=None, max_terms=None, vocabulary="classic", include=(), transform="identity")
    growth = Growth(rows, plain, (), free, None, _SHRINKAGES)
    return Judge(held_out, growth.validate(rows, folds, run.rest()), None).best_linear()


def _effects(equation: Equation, rows: Dataset) -> tuple[float, ...]:
    values = defined_values(equation.terms, rows.columns, len(rows.target)) * equation.weights
    middle = spans(values, rows.weights)
    return tuple(np.where(middle > 0, middle, np.ptp(values, axis=0)).tolist())


def _stability(equation: Equation, validation: CrossValidation) -> tuple[float, ...]:
    shapes = [{term.shape for term in form} for form in validation.fold_terms]
    return tuple(sum(term.shape in fold for fold in shapes) / len(shapes) for term in equation.terms)
