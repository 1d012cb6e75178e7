"""A fit's settings in the core's form."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import _core
from ..equations.core import sources_of
from ..scoring.folds import time_blocks
from ..tables.dataset import Dataset
from ..tables.identifiers import counts_years
from ..terms.constants import free_constants
from ..terms.core import Coded, Layout, Source, column_of
from .given import checked_terms, classic_terms, require_feature
from .named import named_curves
from .settings import FitSettings
from .units import Units

_DAYS_IN_SEASONS = (365.25, 7.0, 1.0)
_SAMPLE_CELLS = 10_000_000  # a wide table's sample has fewer rows, to stay within these,
_FEWEST_SAMPLE_ROWS = 5_000  # but no fewer than this
_STRETCHES = 20  # of time, within each of which errors may be shared


def core_options(rows: Dataset, settings: FitSettings, units: Units | None) -> tuple[_core.FitOptions, Layout]:
    """The options, and what the core's columns and named constants stand for."""
    for setting, names in (("monotone", settings.monotone), ("domain", settings.domain)):
        for name in names:
            require_feature(rows, name, setting)
            if name in rows.codes:
                raise ValueError(f"{setting} needs numbers or dates, but column {name!r} holds labels")
    include, extra = checked_terms(rows, settings.include, True), checked_terms(rows, settings.extra_terms, False)
    if settings.vocabulary == "classic":
        classic = classic_terms(rows, settings.max_term_size, settings.time_limit)
        extra += [term for term in classic if term not in include]
    layout = Layout(sources_of(rows), free_constants([*include, *extra]))

    options = _core.FitOptions()
    options.columns = [_column_info(rows, source, settings, units) for source in layout.sources]
    options.target_dimension = units.target_dimension() if units else []
    options.loss = _core.Loss.__members__.get(settings.loss)
    options.transform = _core.Transform.__members__.get(settings.transform)
    options.penalty, options.terms, options.max_terms = settings.penalty, settings.n_terms, settings.max_terms
    options.intercept = bool(settings.intercept)
    options.include = list(map(layout.to_core, include))
    options.extra_terms = list(map(layout.to_core, dict.fromkeys(extra)))
    options.started = [name for name, constant in enumerate(layout.constants) if constant.start is not None]
    options.grow = settings.vocabulary == "grown"
    if settings.operators is not None:
        options.operators = list(settings.operators)
    if settings.max_term_size is not None:
        options.max_term_size = settings.max_term_size
    options.one_term_per_combination = bool(settings.one_term_per_combination)
    options.curves = named_curves()
    options.effort = settings.effort
    if rows.groups or rows.time is not None:
        options.row_groups = (rows.groups[0] if rows.groups else time_blocks(rows, _STRETCHES)).tolist()
    options.seed = _seed(settings.random_state)
    options.sample_rows = min(settings.sample_rows, max(_FEWEST_SAMPLE_ROWS, _SAMPLE_CELLS // len(layout.sources)))
    options.ablate = list(settings.ablate)
    return options, layout


def _seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return int(np.random.default_rng(random_state).integers(2**63))


def _column_info(rows: Dataset, source: Source, settings: FitSettings, units: Units | None) -> _core.ColumnInfo:
    name = column_of(source)
    if isinstance(source, Coded):
        return _core.ColumnInfo(len(source.levels), [], units.no_dimension() if units else [], 0, [])
    periods = _periods(rows, name)
    return _core.ColumnInfo(
        levels=0,
        periods=periods,
        dimension=units.dimension(source) if units else [],
        monotone=int(settings.monotone.get(name, 0)),
        domain=_domain(name, settings.domain[name], name in rows.dates) if name in settings.domain else [],
        is_time=name == rows.time_name or bool(periods),
    )


def _periods(rows: Dataset, name: str) -> list[float]:
    if name in rows.dates:
        return list(_DAYS_IN_SEASONS)
    values = rows.numeric[name]
    return [1.0] if counts_years(values) and (name == rows.time_name or bool((np.diff(values) > 0).all())) else []


def _domain(name: str, ends: Any, is_date: bool) -> list[float]:
    try:
        if is_date:
            ends = (np.array(ends, "datetime64[s]") - np.datetime64(0, "D")) / np.timedelta64(1, "D")
        low, high = map(float, ends)
    except (TypeError, ValueError):
        low = high = math.nan
    if not -math.inf < low <= high < math.inf:
        raise ValueError(f"the domain of {name!r} must be (low, high), both finite and in that order, not {ends!r}")
    return [low, high]
