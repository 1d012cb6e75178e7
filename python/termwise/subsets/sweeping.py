"""Cross-validation of a search over many targets and settings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from itertools import product
from typing import Any

from ..scoring.folds import Folds, make_folds
from ..support.control import control
from ..support.extras import require
from ..tables.dataset import Dataset, prepare
from ..terms.values import as_terms
from .library import classic_library
from .searching import SearchProblem, SearchSettings
from .validation import validate_problem

_LIBRARY_DEFAULTS = {"max_arity": 3, "max_abs_zscore": 8.0}
_SCORES = ("r2", "rmse", "mae", "median_fold_r2", "worst_fold_r2")
Settings = dict[str, Any]


def sweep(
    table: Any,
    targets: str | Sequence[str],
    grid: Mapping[str, Iterable[Any]] | None = None,
    groups: Any = None,
    cv: Any = None,
    n_jobs: int | None = None,
    *,
    sample_weight: Any = None,
    ignore: Iterable[str] = (),
    clip: bool = False,
    random_state: int | None = 0,
    **fixed: Any,
) -> dict[str, list[Any]]:
    """`cross_validate_search` for each target and each combination of the settings in `grid`.

    The work goes through joblib, so `joblib.parallel_config(backend="dask")` spreads it over a cluster. A target's
    settings are all scored on the same folds, and no target serves as a feature of another.

    Args:
        grid: The values to try for any setting of `cross_validate_search`, such as `{"penalty": [0.3, 10]}`.
        n_jobs: Workers, as joblib counts them.
        **fixed: Settings that stay the same.

    Returns:
        Columns for a data frame, with a row for each target, combination and length.
    """
    joblib = require("joblib", "cluster")
    names = [targets] if isinstance(targets, str) else list(targets)
    axes = {name: [values] if isinstance(values, str) else list(values) for name, values in (grid or {}).items()}
    known = [*_LIBRARY_DEFAULTS, *(field.name for field in fields(SearchSettings))]
    for name in [*axes, *fixed]:
        if name not in known:
            raise ValueError(f"unknown setting {name!r}; the settings are {', '.join(known)}")
    combinations = [dict(zip(axes, values)) for values in product(*axes.values())]
    if not names or not combinations:
        raise ValueError("a sweep needs a target, and at least one value for each setting in the grid")
    if isinstance(cv, Iterable) and not isinstance(cv, str):
        cv = list(cv)

    # A task takes a run of combinations, so that one library serves many; there are a few tasks for each worker.
    step = -(-len(combinations) * len(names) // (4 * joblib.effective_n_jobs(n_jobs)))
    runs = [[{**fixed, **c} for c in combinations[first : first + step]] for first in range(0, len(combinations), step)]
    left_out = [*([ignore] if isinstance(ignore, str) else ignore), *names]
    prepared = (prepare(table, name, groups, sample_weight, left_out) for name in names)
    problems = [(rows, make_folds(rows, cv, random_state)) for rows in prepared]
    tasks = [joblib.delayed(_validate)(rows, folds, run, clip) for rows, folds in problems for run in runs]
    curves = (curve for done in joblib.Parallel(n_jobs, batch_size=1)(tasks) for curve in done)

    records = [
        (name, *combination.values(), *scores)
        for (name, combination), curve in zip(product(names, combinations), curves)
        for scores in curve
    ]
    return dict(zip(["target", *axes, "n_terms", *_SCORES], map(list, zip(*records))))


def _validate(rows: Dataset, folds: Folds, run: Sequence[Settings], clip: bool) -> list[list[tuple[float, ...]]]:
    """For each of the settings, the length and scores of each equation."""
    curves, built_for = [], None
    for settings in run:
        search = SearchSettings(**{name: value for name, value in settings.items() if name not in _LIBRARY_DEFAULTS})
        arity, zscore = (settings.get(name, default) for name, default in _LIBRARY_DEFAULTS.items())
        if built_for != (wanted := (arity, zscore, as_terms(search.include))):
            built_for, library = wanted, classic_library(rows.columns, len(rows.target), arity, zscore, given=wanted[2])
        curve = validate_problem(SearchProblem(library, search), rows, folds, control(), clip)
        curves.append([(size, *(getattr(cv, name) for name in _SCORES)) for size, cv in curve.items() if size])
    return curves
