"""The one call: from a table to a validated equation."""

from __future__ import annotations

import time as clock
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from .. import _core
from ..equations.core import observations_of
from ..equations.fitting import with_classes
from ..scoring.folds import fold_scheme, search_folds
from ..support.control import Progress, control
from ..tables.dataset import Dataset
from ..terms.constants import free_constants
from ..terms.core import Layout
from ..terms.tree import Term
from .assembly import assemble
from .forms.observed import check_noise, observed
from .functions import calls_on, read_functions, with_functions
from .options import core_options
from .reading import Reader
from .result import FitResult
from .settings import FitSettings
from .units import Units

if TYPE_CHECKING:
    from .guided.result import GuidedResult

_LARGEST = 1e110  # beyond this, or below its inverse, the squares of products overflow or vanish


@overload
def fit(table: Any, target: list[str], *roles: Any, **settings: Any) -> Any: ...
@overload
def fit(table: Any, target: Any, *roles: Any, by: None = None, template: None = None, **settings: Any) -> FitResult: ...
@overload
def fit(table: Any, target: Any, *roles: Any, **settings: Any) -> GuidedResult: ...
def fit(  # type: ignore[misc]
    table: Any,
    target: Any,
    groups: Any = None,
    sample_weight: Any = None,
    n_terms: int | None = None,
    n_jobs: int | None = None,
    random_state: int | None = 0,
    *,
    by: str | None = None,
    template: str | None = None,
    functions: Mapping[str, str] | None = None,
    sigma: Any = None,
    trials: Any = None,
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
    loss: str = "auto",
    exposure: str | None = None,
    time: Any = None,
    categorical: Iterable[str] = (),
    intercept: bool = True,
    monotone: Mapping[str, int] | None = None,
    domain: Mapping[str, Sequence[Any]] | None = None,
    effort: float = 1,
    time_limit: float | None = None,
    progress: Progress | None = None,
) -> Any:
    """Find a short equation for `target`, and measure how well it predicts by repeating the search in every fold.

    Args:
        table: A pandas or Polars frame, a mapping of names to columns, or a 2-D array (columns x0, x1, ...).
        target: A column name or one value per row: numbers, or two labels such as "yes" and "no". Or a list of
            column names, each of which gets an equation of its own, and none of which is a feature.
        groups: A column name or one label per row; folds never split a group. A list of two holds out both at once.
        sample_weight: A column name or one weight per row; 2 acts as a repeated row, 0 as no row.
        n_terms: Fix the length. By default terms are added while they pay for themselves.
        n_jobs: Threads; -1 for every processor. By default one, or for a list of targets all. The result does not
            depend on it.
        random_state: The seed for the folds, and for the sample of a large table.
        by: A column of labels. One form is found for all its levels, with the constants that need to differ.
        template: A form in which each `?(a, b)` is an unknown function of those columns, such as "?(a)*exp(-{k}*t)".
        functions: Functions of your own for the searches and for your terms, such as {"soft(u)": "log(1 + exp(u))"}.
        sigma: The standard deviation of each target value: a column name, one value per row, or one number.
        trials: How many trials each target counts the successes of, given as `sigma` is. `predict` gives probabilities.
        ignore: Columns to keep out of the equation.
        cv: A number of folds, "loo", a scikit-learn splitter, or (train, test) pairs.
        max_terms: The longest equation to try: by default 20 terms, and up to 100 where many columns matter.
        penalty: The ridge penalty on standardised weights. By default it suits the evidence, and is 0 for a law.
        vocabulary: "grown" builds terms against the residual; "classic" picks from a fixed library.
        operators: Those of "product", "power", "log", "exp", "hinge", "sin" and "tanh" that growth may use.
        max_term_size: The most nodes in one term; 30 by default.
        extra_terms: Terms of your own to consider, such as "a/(b + c)".
        include: Terms that every equation must hold. Here and in `extra_terms`, a name in braces is a constant to fit.
        transform: "auto", "identity", "log", "inverse", "square" or "inverse_square": what the sum of terms fits.
        units: The physical unit of each column and of the target, as Pint reads them.
        one_term_per_combination: Whether an equation uses each set of two or more features in one term at most.
        loss: "auto", "squared", "relative", "robust", "logistic" or "poisson": the kind of noise to assume.
        exposure: A column to which the expected count is proportional.
        time: A column that orders the rows; folds then train on the past. By default the only date column, if any.
        categorical: Columns whose values are labels, whatever they look like.
        intercept: Whether the equation may have a constant term.
        monotone: For a column, 1 if the prediction must never fall as it rises, and -1 if it must never rise.
        domain: For a column, (low, high) beyond its data, where terms must be defined and `monotone` must hold too.
        effort: How many times the usual search for a law to make.
        time_limit: Seconds, after which the search stops with what it has.
        progress: Called with the steps done and their total.

    Returns:
        A `FitResult`, or with `by` or `template` a `GuidedResult`. For a list of targets, a dict of these by target.
    """
    started = clock.monotonic()
    check_noise(loss, sigma, trials, exposure)
    if loss == "auto" and not (sigma is trials is None):
        loss = "squared" if trials is None else "logistic"
    defined = read_functions(functions)
    settings = FitSettings(
        n_terms=n_terms,
        max_terms=max_terms,
        penalty=penalty,
        vocabulary=vocabulary,
        operators=operators,
        max_term_size=max_term_size,
        extra_terms=with_functions(extra_terms, defined),
        include=with_functions(include, defined),
        functions=tuple(defined.values()),
        intercept=intercept,
        transform=transform,
        loss=loss,
        units=dict(units or {}),
        monotone=dict(monotone or {}),
        domain=dict(domain or {}),
        one_term_per_combination=one_term_per_combination,
        effort=effort,
        cv=cv,
        random_state=random_state,
        n_jobs=n_jobs,
        time_limit=time_limit,
        progress=progress,
    )
    reader = Reader(table, groups, sample_weight, ignore, categorical, time, exposure, sigma, trials, settings)
    search: Any = partial(fit_rows, cache=_OptionsCache())
    if by is not None or template is not None:
        from .guided.fit import guided_search

        reader, search = guided_search(reader, template, by)
    if (names := reader.target_names(target)) is not None:
        from .targets import fit_targets

        return fit_targets(reader, names, search, started)
    rows = reader.rows(target)
    return search(rows, settings, reader.units(rows), started)


def fit_rows(
    rows: Dataset,
    settings: FitSettings,
    units: Units | None = None,
    started: float | None = None,
    cache: _OptionsCache | None = None,
) -> FitResult:
    """`fit`, on rows that are prepared. The time limit counts from the monotonic time `started`, or from now.

    Calls that differ only in the target may pass one `cache`, and then build their candidate terms once.
    """
    started = clock.monotonic() if started is None else started
    rows = _with_suitable_target(rows, settings)
    require_usable_scales(rows)
    settings = _with_calls(rows, settings)
    options, layout = _options(rows, settings, units) if cache is None or units else cache.get(rows, settings)
    folds = search_folds(rows, settings.cv) if settings.validate else 0
    if folds is None or isinstance(folds, int):
        options.folds, core_folds = folds, None
    else:
        core_folds = folds.for_core()
    limit = settings.time_limit
    if limit is not None and limit > 0:
        limit = max(limit - (clock.monotonic() - started), 0)
    run = control(settings.n_jobs, limit, settings.progress)
    found = _core.fit(observations_of(rows), options, core_folds, run)
    return assemble(rows, found, layout, settings, units, fold_scheme(rows, settings.cv))


class _OptionsCache:
    """The core's options for each set of features, made once however many threads ask."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._made: list[tuple[object, _core.FitOptions, Layout]] = []

    def get(self, rows: Dataset, settings: FitSettings) -> tuple[_core.FitOptions, Layout]:
        with self._lock:
            if not any(features is rows.numeric for features, _, _ in self._made):
                self._made.append((rows.numeric, *_options(rows, settings, None)))
        options, layout = next(made[1:] for made in self._made if made[0] is rows.numeric)
        return options, Layout(layout.sources, layout.constants)  # A layout numbers the constants that it meets.


def _options(rows: Dataset, settings: FitSettings, units: Units | None) -> tuple[_core.FitOptions, Layout]:
    options, layout = core_options(rows, settings, units)
    bodies = [function.body for function in settings.functions if len(function.parameters) == 1]
    options.functions = [Layout.for_terms([body]).to_core(body) for body in bodies]
    return options, layout


def _with_calls(rows: Dataset, settings: FitSettings) -> FitSettings:
    """The core takes a function of one argument as an operator. Any other reaches it as candidate terms."""
    functions = [one for one in settings.functions if len(one.parameters) > 1 or settings.vocabulary == "classic"]
    if not functions:
        return settings
    taken = [constant.name for constant in free_constants([*settings.include, *settings.extra_terms])]
    return replace(settings, extra_terms=[*settings.extra_terms, *calls_on(functions, rows, taken)])


def _with_suitable_target(rows: Dataset, settings: FitSettings) -> Dataset:
    target = rows.target
    if rows.exposure is not None and rows.exposure_name is None:
        raise ValueError("exposure must be the name of a column, so that predict can read it too")
    if (
        settings.transform not in ("auto", "identity")
        and settings.loss != "poisson"
        and target.min() <= 0 <= target.max()
    ):
        raise ValueError(f"the transform {settings.transform!r} needs a target that keeps to one side of zero")
    return with_classes(rows) if settings.loss == "logistic" and observed(rows).trials is None else rows


def require_usable_scales(rows: Dataset) -> None:
    """Raise an error that names a column whose values are too large or too small to fit."""
    for name, values in {**rows.numeric, rows.target_name: rows.target}.items():
        # A scatter of the rows shows a column's unit, at no cost on a long table.
        scatter = values[:: len(values) // 4096 + 1].astype(float)
        size = float(np.fmax.reduce(np.abs(scatter)))
        if size > _LARGEST or 0 < size < 1 / _LARGEST:
            raise ValueError(f"column {name!r} has values of about {size:.0e}; rescale it to between 1e-100 and 1e100")
