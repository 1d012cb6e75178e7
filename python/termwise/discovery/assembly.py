"""A `FitResult` from what the core found."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from .. import _core
from ..equations.equation import Equation
from ..scoring.scores import CrossValidation, Entries, HeldOut
from ..subsets.pruning import spans
from ..tables.dataset import Dataset
from ..terms.values import term_values
from .finishing import Finisher
from .result import FitResult
from .translation import FoldForms, Translator
from .units import Units


def assemble(
    rows: Dataset, found: _core.Fit, translate: Translator, units: Units | None, fold_scheme: str
) -> FitResult:
    """The result of a fit on these rows."""
    ladder = found.equations
    read = {name for equation in ladder for term in equation.terms for name in translate(term)[1].features}
    rows = _with_features(rows, read)
    sample = rows if len(found.sample) == len(rows.target) else rows.take(found.sample)
    kept = rows.take(np.setdiff1d(found.sample, found.outliers)) if len(found.outliers) else sample
    finish = Finisher(kept, translate, found.loss.name, units)
    equation = finish(found.equation)
    equations = [equation if len(other.terms) == len(found.equation.terms) else finish(other) for other in ladder]

    held_out = _held_out(rows, found.held_out)

    def scored(score: _core.Score) -> CrossValidation:
        predictions = score.predictions if len(score.predictions) else np.full(1, np.nan)
        return CrossValidation(held_out, predictions, FoldForms(score.fold_terms, translate), score.explained)

    validation = scored(found.score)
    ranked = sorted(zip(equations, found.curve), key=lambda pair: (pair[0].n_terms, pair[0] is equation))
    return FitResult(
        equation=equation,
        equations={other.n_terms: other for other, _ in ranked},
        validation=validation,
        curve={other.n_terms: validation if other is equation else scored(score) for other, score in ranked},
        linear_validation=scored(found.linear),
        fold_scheme=fold_scheme,
        cv_score=found.score.explained,
        cv_score_error=found.score.explained_error,
        linear_cv_score=found.linear.explained,
        outliers=found.outliers.astype(np.int64) if rows.rows is None else rows.rows[found.outliers],
        is_law=found.is_law,
        is_exact=found.is_exact,
        constants=translate.named_constants(found.equation.terms),
        free_terms=tuple(translate.layout.to_term(term, keep_free=True) for term in found.equation.terms),
        sample=sample,
        penalty=found.penalty,
        effects=_effects(equation, kept),
        stability=_stability(equation, validation),
        n_rows=len(rows.target),
        left_out_columns=rows.left_out_columns,
        left_out_rows=rows.left_out_rows,
        stopped_early=found.stopped_early,
    )


def _with_features(rows: Dataset, names: Collection[str]) -> Dataset:
    return replace(
        rows,
        numeric={name: values for name, values in rows.numeric.items() if name in names},
        codes={name: codes for name, codes in rows.codes.items() if name in names},
        dates={name: days for name, days in rows.dates.items() if name in names},
    )


def _held_out(rows: Dataset, held: _core.HeldOut) -> HeldOut:
    if len(held.rows) == 0:  # No fold was run, so the only prediction is an undefined one.
        first, unknown = np.zeros(1, np.int64), np.full(1, np.nan)
        return HeldOut(rows, Entries(first, first, np.ones(1), unknown, unknown))
    return HeldOut(rows, Entries(held.rows, held.folds, held.weights, held.lowest, held.highest))


def _effects(equation: Equation, rows: Dataset) -> tuple[float, ...]:
    values = term_values(equation.terms, rows.columns, len(rows.target)) * equation.weights
    middle = spans(values, rows.weights)
    return tuple(np.where(middle > 0, middle, np.ptp(values, axis=0)).tolist())


def _stability(equation: Equation, validation: CrossValidation) -> tuple[float, ...]:
    shapes = [{term.shape for term in form} for form in validation.fold_terms]
    return tuple(sum(term.shape in fold for fold in shapes) / max(len(shapes), 1) for term in equation.terms)
