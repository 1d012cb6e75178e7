"""Cross-validation of given forms, and of a search."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from ..equations.equation import Equation
from ..equations.fitting import labelled_rows, used_columns, with_weights
from ..equations.measures import with_terms
from ..scoring.folds import Folds, make_folds
from ..scoring.scores import CrossValidation, HeldOut
from ..support.arrays import Floats
from ..support.control import Progress, control
from ..tables.dataset import Dataset, prepare
from ..terms.tree import Term, column
from ..terms.values import as_terms, term_values
from .library import Library, classic_library
from .searching import SearchProblem, SearchResult, SearchSettings
from .selector import core_data

Curve = dict[int, CrossValidation]


def cross_validate_fixed_form(
    equations: Equation | SearchResult | Mapping[int, Equation] | Iterable[Equation],
    table: Any,
    target: Any,
    groups: Any = None,
    cv: Any = None,
    penalty: float = 10.0,
    clip: bool = False,
    *,
    sample_weight: Any = None,
    n_jobs: int | None = 1,
    random_state: int | None = 0,
) -> Curve:
    """Score forms whose terms stay fixed while each fold refits the weights.

    This tests a form that you bring. For one that was searched on these same rows it flatters: use
    `cross_validate_search` or `fit` for the accuracy to expect.

    Args:
        equations: One or more, each of another length. A mapping's keys become the result's.
        groups: One column for leave-one-group-out; a list of two for doubly held out.
        cv: A number of folds, "loo", a scikit-learn splitter, or (train, test) pairs. The default is five shuffled
            folds, or with groups one fold for each.
        clip: Bound each fold's predictions by the range of its training targets.
    """
    by_key = _by_length(equations)
    rows = labelled_rows(list(by_key.values()), table, target, groups, sample_weight)
    folds = make_folds(rows, cv, random_state)
    position = {term: j for j, term in enumerate(dict.fromkeys(t for e in by_key.values() for t in e.terms))}
    terms = list(position)
    values = term_values(terms, used_columns(terms, table, rows), len(rows.target))
    undefined = np.isnan(values.sum(axis=0)).tolist()

    forms = {key: list(dict.fromkeys(position[term] for term in e.terms)) for key, e in by_key.items()}
    plain = [
        key
        for key, e in by_key.items()
        if (e.transform, e.loss) == ("identity", "squared") and not any(undefined[j] for j in forms[key])
    ]
    data = core_data(np.nan_to_num(values) if any(undefined) else values, rows.target, rows.weights)
    predicted = dict(
        zip(
            plain, _core.validate_forms(data, [forms[key] for key in plain], folds.for_core(), penalty, control(n_jobs))
        )
    )
    held_out = HeldOut(rows, folds)
    curve = {}
    for key, equation in by_key.items():
        if key not in predicted:
            predicted[key] = _refit_each_fold(
                equation, values[:, [position[t] for t in equation.terms]], rows, folds, penalty
            )
        bounded = predicted[key] if equation.bounds is None else np.clip(predicted[key], *equation.bounds)
        curve[key] = _validation(held_out, bounded, [equation.terms] * len(folds), clip)
    return curve


def cross_validate_search(
    table: Any,
    target: Any,
    groups: Any = None,
    cv: Any = None,
    n_jobs: int | None = 1,
    *,
    sample_weight: Any = None,
    ignore: Iterable[str] = (),
    clip: bool = False,
    random_state: int | None = 0,
    progress: Progress | None = None,
    max_arity: int = 3,
    max_abs_zscore: float = 8.0,
    library: Library | None = None,
    **search_settings: Any,
) -> Curve:
    """Score a search at every length, with screening and selection repeated in each fold.

    The terms are those of `build_library`, which never sees the target, or of `library`. `groups`, `cv` and `clip`
    are as for `cross_validate_fixed_form`, and `search_settings` as for `search`.
    """
    search_settings.pop("name", None)
    settings = SearchSettings(**search_settings)
    rows = prepare(table, target, groups, sample_weight, ignore)
    if library is None:
        library = classic_library(
            rows.columns, len(rows.target), max_arity, max_abs_zscore, given=as_terms(settings.include)
        )
    elif isinstance(target, str) and any(target in term.features for term in library.terms):
        raise ValueError(f"the library has terms that read the target, {target!r}")
    elif rows.rows is not None:
        library = Library(library.terms, used_columns(library.terms, table, rows))
    curve = validate_problem(
        SearchProblem(library, settings),
        rows,
        make_folds(rows, cv, random_state),
        control(n_jobs, None, progress),
        clip,
    )
    del curve[0]
    return curve


def validate_problem(problem: SearchProblem, rows: Dataset, folds: Folds, run: _core.Control, clip: bool) -> Curve:
    """The validation of length 0, and of each length that some fold's search reached."""
    predicted, found = _core.validate_search(
        problem.data(rows.target, rows.weights), problem.plan, folds.for_core(), run
    )
    held_out = HeldOut(rows, folds)
    chosen = [{len(form): [problem.terms[j] for j in form] for form in forms} for forms in found]
    curve = {0: _validation(held_out, predicted[0], [[]] * len(folds), clip)}
    for size in sorted({size for forms in chosen for size in forms}):
        nearest = [_nearest(forms, size) for forms in chosen]
        curve[size] = _validation(held_out, predicted[size], nearest, clip)
    return curve


def _nearest(forms: Mapping[int, list[Term]], size: int) -> list[Term]:
    """The longest form of at most this size, or else the shortest."""
    return forms.get(max((length for length in forms if length <= size), default=min(forms, default=0)), [])


def _validation(held_out: HeldOut, predicted: Floats, forms: Sequence[Sequence[Term]], clip: bool) -> CrossValidation:
    return CrossValidation(held_out, np.clip(predicted, *held_out.training_range) if clip else predicted, forms)


def _by_length(equations: Any) -> dict[int, Equation]:
    equations = getattr(equations, "equations", equations)
    if isinstance(equations, Mapping):
        by_key = dict(equations)
    else:
        listed = [equations] if isinstance(equations, Equation) else list(equations)
        by_key = {getattr(equation, "n_terms", 0): equation for equation in listed}
        if len(by_key) < len(listed):
            raise ValueError("two equations have the same length; give them as a mapping with keys of your own")
    if not by_key or not all(isinstance(equation, Equation) for equation in by_key.values()):
        raise ValueError("equations must hold one Equation or more; fit_terms makes one from terms")
    return by_key


def _refit_each_fold(equation: Equation, values: Floats, rows: Dataset, folds: Folds, penalty: float) -> Floats:
    """For another transform or loss, or a term that is undefined on some rows, which then take no part in training."""
    defined = ~np.isnan(values.sum(axis=1))
    names = [f"x{j}" for j in range(values.shape[1])]
    form = replace(with_terms(equation, list(map(column, names))), exposure=None, bounds=None)
    predicted = np.full(len(folds.entry_rows), np.nan)
    for fold in range(len(folds)):
        train = folds.training(fold, len(values))
        if len(train := train[defined[train]]):
            fitted = with_weights(form, dict(zip(names, values[train].T)), rows.take(train), penalty)
            test = folds.block(folds.table[fold, 0])
            columns = dict(zip(names, values[test].T))
            predicted[folds.entry_folds == fold] = term_values([fitted.formula], columns, len(test))[:, 0]
    return predicted if rows.exposure is None else predicted * rows.exposure[folds.entry_rows]
