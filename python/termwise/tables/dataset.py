"""From a user's table to the rows and columns that a fit works on."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..support.arrays import Codes, Column, Floats, Indices, Mask
from . import roles
from .cells import Levels, decode
from .columns import Table, is_name, list_names
from .features import Feature, determines, find_copies, find_gaps, interpret, is_constant, too_gappy
from .identifiers import is_calendar
from .roles import MIN_ROWS as MIN_ROWS
from .roles import take

_SOURCE_OF_TARGET = "the target is a function of it and has its name; to keep it, give the target another name"


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows and columns that a fit uses. The arrays may share memory with the caller's: do not write to them.

    Features are in sorted name order. They have missing values only if `prepare` was asked to keep gaps.

    Attributes:
        numeric: Numeric features, each in its own dtype, with NaN for a missing value and nothing infinite.
        codes: For each categorical feature, each row's position in its `levels`, or -1 for a missing value.
        levels: The sorted distinct values of each categorical feature: all str, or all float.
        target: The target's values.
        target_name: The target's name; "y" for an unnamed array.
        weights: Positive sample weights, or None.
        groups: Codes from 0 for each of up to two groupings.
        rows: The positions of the kept rows in the input; None when all are kept.
        n_input_rows: How many rows the input has.
        left_out_columns: The reason for each column that could not be used.
        left_out_rows: How many rows were not used, by reason.
        dates: Date features, as days since 1970-01-01, with NaN for a missing value.
        time: What puts the rows in order, or None. NaN marks a row whose time is unknown.
        time_name: The column that `time` comes from, if any.
        exposure: Positive exposures, or None.
        exposure_name: The column that `exposure` comes from, if any.
        classes: The labels behind a target of 0 and 1, or None if the target is a quantity.
    """

    numeric: dict[str, Column]
    codes: dict[str, Codes]
    levels: dict[str, Levels]
    target: Floats
    target_name: str
    weights: Floats | None
    groups: tuple[Indices, ...]
    rows: Indices | None
    n_input_rows: int
    left_out_columns: dict[str, str]
    left_out_rows: dict[str, int]
    dates: dict[str, Floats] = field(default_factory=dict)
    time: Floats | None = None
    time_name: str | None = None
    exposure: Floats | None = None
    exposure_name: str | None = None
    classes: tuple[Any, Any] | None = None

    @cached_property
    def categorical(self) -> dict[str, Column]:
        """Each categorical feature's values: objects with None for a missing value, or floats with NaN."""
        return {name: decode(codes, self.levels[name]) for name, codes in self.codes.items()}

    @property
    def text(self) -> dict[str, Column]:
        """The categorical features whose levels are text."""
        return {name: values for name, values in self.categorical.items() if values.dtype == object}

    @property
    def columns(self) -> dict[str, Column]:
        """Every feature as terms read it, which is as `select_columns` gives it."""
        return {**self.numeric, **self.categorical, **self.dates}

    @property
    def columns_with_exposure(self) -> dict[str, Column]:
        """What an equation's whole formula reads."""
        return self.columns if self.exposure is None else {**self.columns, str(self.exposure_name): self.exposure}

    @property
    def positions(self) -> Indices:
        """Each kept row's position in the input."""
        return np.arange(len(self.target)) if self.rows is None else self.rows

    def has_whole_weights(self) -> bool:
        return self.weights is not None and bool((self.weights == self.weights.round()).all())

    def on_input_rows(self, values: Column, fill: float) -> Column:
        """One value per kept row, spread over the input's rows with `fill` on the others."""
        if self.rows is None:
            return values
        spread = np.full(self.n_input_rows, fill, values.dtype)
        spread[self.rows] = values
        return spread

    def with_features(self, names: Collection[str]) -> Dataset:
        """The same rows, with these features alone."""
        return replace(
            self,
            numeric={name: values for name, values in self.numeric.items() if name in names},
            codes={name: codes for name, codes in self.codes.items() if name in names},
            levels={name: levels for name, levels in self.levels.items() if name in names},
            dates={name: days for name, days in self.dates.items() if name in names},
        )

    def take(self, positions: Indices) -> Dataset:
        """Some of the kept rows. The levels stay, whether or not they occur in them."""
        return replace(
            self,
            numeric={name: values[positions] for name, values in self.numeric.items()},
            codes={name: codes[positions] for name, codes in self.codes.items()},
            dates={name: days[positions] for name, days in self.dates.items()},
            target=self.target[positions],
            weights=_take_any(self.weights, positions),
            time=_take_any(self.time, positions),
            exposure=_take_any(self.exposure, positions),
            groups=tuple(_codes(codes[positions]) for codes in self.groups),
            rows=positions if self.rows is None else self.rows[positions],
        )


def prepare(
    table: Any,
    target: Any,
    groups: Any = None,
    sample_weight: Any = None,
    ignore: Iterable[str] | str = (),
    features: bool = True,
    *,
    keep_gaps: bool = False,
    categorical: Iterable[str] | str = (),
    time: Any = None,
    exposure: Any = None,
    classes: bool = False,
    keep: Iterable[str] = (),
) -> Dataset:
    """Choose the rows and columns of `table` that a fit can use, and say why the others are left out.

    Args:
        table: A data frame, a mapping of names to columns, or a 2-D array.
        target: A column name or an array, as are `sample_weight`, `exposure` and `time`.
        groups: A name, an array, or a list of two of these.
        ignore: Columns that are no features. Nor is the target's own column, or one named as weights, groups or
            exposure.
        features: Whether any column is a feature.
        keep_gaps: Keep rows with missing cells, dates, and levels that are numbers. Without it, the rows are
            complete, dates are left out and levels are text.
        categorical: Columns whose values are labels, whatever they look like.
        time: What puts the rows in order. By default the only feature that dates them, if there is just one;
            False for nothing.
        classes: Take a target of two values that are 0 and 1, booleans or text as classes.
        keep: Columns that the user's own terms or settings name. No guess leaves them out or turns their numbers into
            labels. A name that is no column is passed over.
    """
    view = Table(table)
    sources = view.sources()
    n_input = view.n_rows()
    if n_input == 0 or not sources:
        raise ValueError("the table has no rows" if sources else "the table has no columns")
    groupings = roles.groupings(groups)
    labelled = roles.known_names(categorical, view)
    ignored = roles.known_names(ignore, view)
    wanted = {*keep, *labelled, *([str(time)] if is_name(time) and time is not False else [])}

    weights, rows = roles.positive_weights(sample_weight, view)
    n_rows = n_input if rows is None else len(rows)
    left_out_rows = {"weight 0": n_input - n_rows} if rows is not None else {}
    response, labels = roles.read_target(target, view, rows, classes)
    group_codes = [roles.read_groups(grouping, view, rows) for grouping in groupings]
    exposures = None if exposure is None else roles.read_exposure(exposure, view, rows, response)
    times = None if time is None or time is False else roles.read_time(time, view, rows)
    usable = np.ones(n_rows, bool)
    _exclude(usable, np.isnan(response), "no target value", left_out_rows)
    for codes in group_codes:
        _exclude(usable, np.isnan(codes), "no group", left_out_rows)
    if exposures is not None:
        _exclude(usable, np.isnan(exposures), "no exposure value", left_out_rows)
        _exclude(usable, exposures == 0, "an exposure of 0", left_out_rows)

    own, exposure_name = _own_name(target, view), _own_name(exposure, view)
    reserved = ignored | {str(role) for role in (own, sample_weight, exposure_name, *groupings) if is_name(role)}
    found: dict[str, Feature] = {}
    left_out: dict[str, str] = {}
    for name, source in sources.items():
        if features and name not in reserved:
            column = take(view.read(source, f"column {name!r}", n_input), rows)
            feature = interpret(name, column, rows, keep_gaps, name in labelled, guess=name not in wanted)
            if isinstance(feature, str):
                left_out[name] = feature
            else:
                found[name] = feature
    doubts = {name: feature.doubt for name, feature in found.items() if feature.doubt}
    doubts |= {name: "the saved index" for name in view.index_columns() if name in found and name not in wanted}
    if own is None:
        doubts |= _sources_of_target(target, response, view, {name: found[name] for name in found.keys() - wanted})
    if any(name not in doubts and not is_constant(feature.values) for name, feature in found.items()):
        _drop(found, doubts, left_out)

    gaps = find_gaps(found, n_rows, rows)
    _drop(found, {name: "empty" for name, mask in gaps.items() if mask.all()}, left_out)
    if keep_gaps:
        _drop(found, _nearly_empty({name: gaps[name] for name in found if name in gaps}, usable), left_out)
    else:
        _keep_complete_rows(found, gaps, usable, left_out, left_out_rows)
    kept = None if usable.all() else np.flatnonzero(usable)
    _require_rows(n_rows if kept is None else len(kept), left_out_rows)
    if kept is not None:
        rows = kept if rows is None else rows[kept]
        found = {name: feature.take(kept) for name, feature in found.items()}
    _drop(found, {name: "constant" for name, feature in found.items() if is_constant(feature.values)}, left_out)
    copies = find_copies(found)
    _drop(found, {name: f"a copy of {first!r}" for name, first in copies.items() if name not in wanted}, left_out)
    left_out = {name: left_out[name] for name in sources if name in left_out}
    if features:
        _require_features(found, left_out, [name for name in sources if name in reserved])

    found = dict(sorted(found.items()))
    levels = {name: feature.levels for name, feature in found.items() if feature.levels is not None}
    dates = {name: feature.values for name, feature in found.items() if feature.is_date}
    times, time_name = _take_any(times, kept), None if times is None else roles.name_of(time)
    numeric = {name: feature.values for name, feature in found.items() if name not in levels and name not in dates}
    calendars = dates or {name: values for name, values in numeric.items() if is_calendar(name, values)}
    if time is None and len(calendars) == 1:
        [(time_name, times)] = calendars.items()
    return Dataset(
        numeric=numeric,
        codes={name: found[name].values for name in levels},
        levels=levels,
        target=take(response, kept),
        target_name=roles.name_of(target) or "y",
        weights=_take_any(weights, kept),
        groups=tuple(_codes(take(codes, kept)) for codes in group_codes),
        rows=rows,
        n_input_rows=n_input,
        left_out_columns=left_out,
        left_out_rows=left_out_rows,
        dates=dates,
        time=times,
        time_name=time_name,
        exposure=_take_any(exposures, kept),
        exposure_name=exposure_name,
        classes=labels,
    )


def _take_any(values: Floats | None, rows: Indices | None) -> Floats | None:
    return None if values is None else take(values, rows)


def _own_name(role: Any, table: Table) -> str | None:
    """The column that an argument names, or that it is: a series with that column's name and values."""
    name = None if role is None else roles.name_of(role)
    if name is None or is_name(role):
        return name
    return name if name in table.names() and roles.holds(table, name, role) else None


def _sources_of_target(target: Any, response: Floats, table: Table, features: dict[str, Feature]) -> dict[str, str]:
    """The columns that a target given as values seems to come from, as in `log(frame.y)` or `frame.y.to_numpy()`."""
    name = roles.name_of(target)
    if name is not None:
        derived = name in features and determines(features[name], response)
        return {name: _SOURCE_OF_TARGET} if derived else {}
    numeric = [name for name, feature in features.items() if table.is_frame and feature.levels is None]
    return {name: "a copy of the target" for name in numeric if roles.same_numbers(features[name].values, response)}


def _codes(labels: Column) -> Indices:
    return np.unique(labels, return_inverse=True)[1].astype(np.int64, copy=False)


def _exclude(usable: Mask, missing: Mask, reason: str, left_out_rows: dict[str, int]) -> None:
    count = int(np.count_nonzero(usable & missing))
    if count:
        left_out_rows[reason] = left_out_rows.get(reason, 0) + count
        usable &= ~missing


def _drop(features: dict[str, Feature], reasons: dict[str, str], left_out: dict[str, str]) -> None:
    left_out.update(reasons)
    for name in reasons:
        del features[name]


def _nearly_empty(gaps: dict[str, Mask], usable: Mask) -> dict[str, str]:
    """The features with too few values for any fit."""
    counts = {name: np.count_nonzero(usable & ~mask) for name, mask in gaps.items() if (usable & mask).any()}
    return {name: "nearly empty" if count else "empty" for name, count in counts.items() if count < MIN_ROWS}


def _keep_complete_rows(
    features: dict[str, Feature],
    gaps: dict[str, Mask],
    usable: Mask,
    left_out: dict[str, str],
    left_out_rows: dict[str, int],
) -> None:
    """Drop the features that are constant or not worth the rows they would cost, then the rows with gaps."""
    constant = {
        name: "constant where it has a value" if name in gaps else "constant"
        for name, feature in features.items()
        if is_constant(feature.values[~gaps[name]] if name in gaps else feature.values)
    }
    _drop(features, constant, left_out)
    gaps = {name: mask for name, mask in gaps.items() if name in features and (mask & usable).any()}
    _drop(features, too_gappy(gaps, len(features), usable), left_out)
    gaps = {name: mask for name, mask in gaps.items() if name in features}
    if gaps:
        reason = f"a missing value in {list_names(sorted(gaps), 5)}"
        _exclude(usable, np.logical_or.reduce(list(gaps.values())), reason, left_out_rows)


def _require_rows(n_rows: int, left_out_rows: dict[str, int]) -> None:
    if n_rows < MIN_ROWS:
        losses = "".join(f"; {count} left out for {reason}" for reason, count in left_out_rows.items())
        raise ValueError(f"too few rows: a fit needs at least {MIN_ROWS} and has n_samples={n_rows}{losses}")


def _require_features(columns: dict[str, Feature], left_out: dict[str, str], reserved: list[str]) -> None:
    if not columns:
        reasons = "; ".join(f"{name!r}: {reason}" for name, reason in list(left_out.items())[:12])
        raise ValueError(f"no usable feature column ({reasons or f'the table has only {list_names(reserved)}'})")
