"""A `FitResult` from what the core found."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import replace

import numpy as np

from .. import _core
from ..equations.equation import Equation
from ..scoring.scores import CrossValidation, Entries, HeldOut
from ..subsets.pruning import spans
from ..tables.dataset import Dataset
from ..terms.core import Layout
from ..terms.tree import Term
from ..terms.values import term_values
from .finishing import EquationsByLength, Finisher
from .result import FitResult
from .rivals import Ensemble
from .settings import MAX_LENGTH, FitSettings
from .translation import FoldForms, Translator
from .units import Units


def assemble(
    rows: Dataset, found: _core.Fit, layout: Layout, settings: FitSettings, units: Units | None, fold_scheme: str
) -> FitResult:
    """The result of a fit on these rows."""
    translate = Translator(layout, [*settings.include, *settings.extra_terms])
    by_length, length = found.equations, len(found.equation.terms)
    if length < len(settings.include):
        raise ValueError("an included term cannot be fitted: it is constant, undefined, or goes against monotone")
    ensemble = found.ensemble
    rivals = [form.equation for at, form in enumerate(ensemble) if 0 < at == form.rival]
    read = {
        name for equation in (*by_length, *rivals) for term in equation.terms for name in translate(term)[1].features
    }
    rows = rows.with_features(read)
    sample = rows if len(found.drawn) == len(rows.target) else rows.take(found.drawn)
    ordinary = ~np.isin(found.sample, found.outliers)
    kept = replace(rows.take(found.sample[ordinary]), weights=found.sample_weights[ordinary])
    n_observations = len(found.sample) * len(rows.target) // len(found.drawn)
    required = tuple(translate(term)[1] for term in found.equation.terms[: len(settings.include)])
    is_constrained = bool(settings.monotone or settings.domain)
    finisher = Finisher(
        kept,
        n_observations,
        translate,
        found.loss.name,
        units,
        required,
        is_constrained,
        settings.one_term_per_combination,
        found.stopped_early,
    )
    lengths = (
        range(length, length + 1) if settings.n_terms else range(max(settings.max_terms or MAX_LENGTH, length) + 1)
    )
    equation = finisher.finished(finisher.translated(found.equation), lengths, settings.intercept)
    equations = EquationsByLength(
        equation, {len(other.terms): finisher.translated(other) for other in by_length}, finisher
    )

    held_out = _held_out(rows, found.held_out)

    def scored(score: _core.Score) -> CrossValidation:
        predictions = score.predictions if len(score.predictions) else np.full(1, np.nan)
        forms = FoldForms(score, translate)
        return CrossValidation(held_out, predictions, forms, score.explained, score.r2_search_error)

    validation = scored(found.score)
    scores = {len(other.terms): score for other, score in zip(by_length, found.curve)}
    return FitResult(
        equation=equation,
        equations=equations,
        validation=validation,
        curve={size: validation if size == equation.n_terms else scored(scores[size]) for size in equations},
        linear_validation=scored(found.linear),
        fold_scheme=fold_scheme,
        cv_score=found.score.explained,
        cv_score_error=found.score.explained_error,
        linear_cv_score=found.linear.explained,
        outliers=rows.positions[found.outliers],
        is_law=found.is_law,
        is_exact=found.is_exact,
        description_length=found.description_length,
        folds_reuse_form=found.folds_reuse_form,
        constants=translate.named_constants(found.equation.terms),
        free_terms=tuple(translate.layout.to_term(term, keep_free=True) for term in found.equation.terms),
        sample=sample,
        penalty=found.penalty,
        effects=_effects(equation, kept),
        stability=_stability(equation, [translate(term)[1] for term in found.equation.terms], validation),
        n_rows=len(rows.target),
        left_out_columns=rows.left_out_columns,
        left_out_rows=rows.left_out_rows,
        stopped_early=found.stopped_early,
        _ensemble=Ensemble(equation, ensemble, finisher),
    )


def _held_out(rows: Dataset, held: _core.HeldOut) -> HeldOut:
    if len(held.rows) == 0:
        return HeldOut.without_folds(rows)
    return HeldOut(rows, Entries(held.rows, held.folds, held.weights, held.lowest, held.highest))


def _effects(equation: Equation, rows: Dataset) -> tuple[float, ...]:
    values = term_values(equation.terms, rows.columns, len(rows.target)) * equation.weights
    middle = spans(values, rows.weights)
    return tuple(np.where(middle > 0, middle, np.ptp(values, axis=0)).tolist())


def _stability(equation: Equation, found: Collection[Term], validation: CrossValidation) -> tuple[float, ...]:
    """A term that rewriting made is as stable as the least stable of the `found` terms that it may come from."""
    folds = [set(map(_shape, form)) for form in validation.fold_terms]
    shapes = {term: _shape(term) for term in found}
    shares = {term: sum(shapes[term] in fold for fold in folds) / max(len(folds), 1) for term in found}

    def share(term: Term) -> float:
        shape = _shape(term)
        same = [shares[other] for other in found if shapes[other] == shape]
        return min(same or [shares[other] for other in found if other.features & term.features], default=0.0)

    return tuple(map(share, equation.terms))


def _shape(term: Term) -> Hashable:
    """Any term of a column's labels alone says the same thing: that they matter."""
    return term.features if term.op in ("indicator", "match", "lookup") else term.shape
