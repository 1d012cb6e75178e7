"""A table as trajectories: its rows gathered into runs, with their times, states and inputs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..support.arrays import Floats, Indices
from ..tables.cells import Cells
from ..tables.columns import Table, as_cells, as_numbers, require_finite, resolve, row_name
from ..tables.dates import is_date
from ..tables.features import interpret
from ..tables.roles import read_time


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of one run after those of another, in the order in which the runs first appear.

    Attributes:
        time: The name of the time column.
        times: Its values; for dates, days since 1970.
        columns: The observed states, with NaN for missing values, and the inputs, with those filled in.
        labels: Each run's label; None if there is no column of runs.
        starts: The position of each run's first row.
        positions: Each row's position in the table.
        left_out: Sentences about the rows and columns that are not used.
    """

    time: str
    times: Floats
    is_dated: bool
    columns: Mapping[str, Floats]
    labels: tuple[Any, ...]
    starts: Indices
    positions: Indices
    left_out: tuple[str, ...]

    @property
    def origin(self) -> int | None:
        """For dates, the first day."""
        return int(np.floor(self.times.min())) if self.is_dated else None

    def runs(self) -> list[slice]:
        """The rows of each run."""
        return list(map(slice, self.starts.tolist(), [*self.starts[1:].tolist(), len(self.times)]))


def read_rows(table: Table, time: str, runs: str | None) -> Rows:
    """The runs and their times, without columns as yet."""
    times = read_time(time, table, None)
    column = resolve(time, table, "the time")[0]
    is_dated = column.share(is_date) >= 0.5 if isinstance(column, Cells) else column.dtype.kind == "M"
    codes, levels = np.zeros(len(times), np.int32), (None,)
    if runs is not None:
        codes, levels = as_cells(*resolve(runs, table, "runs")).levels(typed=True)  # type: ignore[assignment]
    positions = np.flatnonzero(~np.isnan(times) & (codes >= 0))
    if len(positions) == 0:
        raise ValueError(f"no row has both a time and a value in column {runs!r}")
    starts = np.zeros(1, np.int64)
    if runs is not None:
        _, firsts, run_of = np.unique(codes[positions], return_index=True, return_inverse=True)
        positions = positions[np.argsort(firsts[run_of], kind="stable")]
        starts = np.flatnonzero(np.diff(codes[positions], prepend=-1))
    labels = tuple(_plain(levels[code]) for code in codes[positions[starts]].tolist())
    lost = len(times) - len(positions)
    left_out = (f"rows without a time{'' if runs is None else ' or a run'}: {lost:,}",) if lost else ()
    rows = Rows(time, times[positions], is_dated, {}, labels, starts, positions, left_out)
    _require_rising(rows, runs)
    return rows


def _plain(level: Any) -> Any:
    return int(level) if isinstance(level, float) and level.is_integer() else level


def _require_rising(rows: Rows, runs: str | None) -> None:
    steps = np.diff(rows.times)
    steps[rows.starts[1:] - 1] = 1
    for before in np.flatnonzero(steps <= 0)[:1].tolist():
        fault = "repeats" if steps[before] == 0 else "runs backward"
        where = f"from {row_name(before, rows.positions)} to {row_name(before + 1, rows.positions)}"
        if runs is None:
            advice = "sort the rows by time, or if the table holds several runs, name their column with runs"
        else:
            where += f", in run {rows.labels[int(np.searchsorted(rows.starts, before, 'right')) - 1]!r}"
            advice = "within a run, each time must be later than the one before"
        raise ValueError(f"the time in column {rows.time!r} {fault} {where}; {advice}")


def default_states(table: Table, rows: Rows, taken: Iterable[str | None]) -> tuple[list[str], Rows]:
    """The other columns that measure something, and the rows with a note of those that do not."""
    states, notes = [], []
    for name in (name for name in table.names() if name not in set(taken)):
        feature = interpret(name, resolve(name, table, name)[0], None, typed=True)
        if isinstance(feature, str) or feature.levels is not None or feature.is_date:
            notes.append(f"column {name!r}: it holds labels or dates")
        elif feature.doubt or name in table.index_columns():
            notes.append(f"column {name!r}: it numbers the rows")
        elif feature.missing().all():
            notes.append(f"column {name!r}: it is empty")
        else:
            states.append(name)
    if not states:
        raise ValueError(
            f"the table has no other column of numbers than the time{''.join(f'; {note}' for note in notes[:5])}"
        )
    return states, replace(rows, left_out=(*rows.left_out, *notes))


def read_numbers(table: Table, name: str, rows: Rows) -> Floats:
    """A column's values on the rows, with NaN for missing ones."""
    column, what = resolve(name, table, name)
    values = np.asarray(as_numbers(column, what), np.float64)
    require_finite(values, what, allow_missing=True)
    return values[rows.positions]


def with_columns(table: Table, rows: Rows, states: Sequence[str], inputs: Sequence[str]) -> Rows:
    """The rows with these columns."""
    columns = {name: read_numbers(table, name, rows) for name in (*states, *inputs)}
    for name in inputs:
        columns[name] = filled(name, columns[name], rows.times, rows.runs())
    return replace(rows, columns=columns)


def with_first_time(rows: Rows, time: float, inputs: Sequence[str]) -> Rows:
    """The rows with one more, in which no state is observed, before each run that starts after this time."""
    if (earliest := rows.times[rows.starts].min()) < time:
        raise ValueError(f"initial_time must not be after a run's first time, which is {earliest:g}")
    is_late = rows.times[rows.starts] > time
    late = rows.starts[is_late]
    return replace(
        rows,
        times=np.insert(rows.times, late, time),
        columns={
            name: np.insert(values, late, values[late] if name in inputs else np.nan)
            for name, values in rows.columns.items()
        },
        starts=rows.starts + np.cumsum(is_late) - is_late,
        positions=np.insert(rows.positions, late, rows.positions[late]),
    )


def is_stepped(values: Floats) -> bool:
    """Whether an input is a setting that is switched now and then, so that most rows repeat the one before."""
    return bool(2 * np.count_nonzero(values[1:] == values[:-1]) >= len(values) - 1)


def filled(name: str, values: Floats, times: Floats, runs: Iterable[slice]) -> Floats:
    """An input without missing values: one that is stepped keeps its last value, and others are interpolated."""
    is_known = ~np.isnan(values)
    if is_known.all():
        return values
    holds, values = is_stepped(values[is_known]), values.copy()
    for run in runs:
        known = np.flatnonzero(is_known[run])
        if len(known) == 0:
            raise ValueError(f"the input {name!r} has no value in one of the runs")
        if holds:
            values[run] = values[run][known[np.maximum(np.cumsum(is_known[run]) - 1, 0)]]
        else:
            values[run] = np.interp(times[run], times[run][known], values[run][known])
    return values
