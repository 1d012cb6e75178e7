"""Solving a system at given times."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..support.arrays import Floats
from ..support.control import control
from ..tables.columns import Table, as_numbers, list_names, read_column, require_finite
from ..tables.dates import read_days
from ..terms.factors import Product
from .rows import filled
from .variables import Variables

_SAMPLES = 10_000  # An input that is a function is sampled at least so often.
# By the core's outcome.
_FAILURES = (
    "",
    "the solution ran away at {time}, where {state!r} or its rate grows without bound",
    "the solution ends at {time}, where the rate of {state!r} becomes undefined",
    "the solution was given up at {time}, after millions of steps; {state!r} changes too fast for these times",
)


def solve(
    variables: Variables, rates: Sequence[Product], initial: Mapping[str, float], times: Any, inputs: Any
) -> dict[str, Floats]:
    """Each state at the times, from its initial value at the first of them."""
    variables.require_solved(initial, "initial")
    if lacking := [name for name in variables.solved if name not in initial]:
        raise ValueError(f"initial needs a value for {list_names(lacking)}")
    start = [initial_value(name, initial[name]) for name in variables.solved]
    wanted = read_times(times, variables.is_dated, "times")
    if len(wanted) == 0 or (np.diff(wanted) <= 0).any():
        raise ValueError("times must start at the time of the initial values, and each be later than the one before")
    grid, columns = _sampled_inputs(variables, wanted, inputs)
    path, outcome, end, state = variables.trajectories(columns, grid, [0], start).simulate(rates, control())
    if outcome:
        shown = np.datetime64(round(end * 86400), "s") if variables.is_dated else f"{end:.6g}"
        failure = _FAILURES[outcome].format(time=f"{variables.time} = {shown}", state=variables.solved[state])
        warnings.warn(f"{failure}; later values are NaN", RuntimeWarning, stacklevel=3)
    return dict(zip(variables.solved, path.reshape(len(grid), -1)[np.searchsorted(grid, wanted)].T.copy()))


def initial_value(state: str, value: Any) -> float:
    """The value as a finite number."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise TypeError(f"the initial value of {state!r} must be a number, not {value!r:.60}") from None
    if not math.isfinite(number):
        raise ValueError(f"the initial value of {state!r} must be finite, not {number}")
    return number


def read_times(times: Any, is_dated: bool, what: str) -> Floats:
    """Times as numbers, and dates as days since 1970."""
    column = read_column(times, what)
    values = np.asarray(read_days(column, what) if is_dated else as_numbers(column, what), np.float64)
    require_finite(values, what)
    return values


def _sampled_inputs(variables: Variables, times: Floats, inputs: Any) -> tuple[Floats, dict[str, Floats]]:
    """The times at which the core is given the inputs, which include these, and the inputs there."""
    if not variables.inputs:
        return times, {}
    table = Table({} if inputs is None else inputs)
    if lacking := [name for name in variables.inputs if name not in table.names()]:
        raise ValueError(f"inputs needs {list_names(lacking)}: a number, a value for each time, or a function of time")
    given = {name: table.source(name) for name in variables.inputs}
    grid = times
    if any(map(callable, given.values())):
        shares = np.linspace(0, 1, _SAMPLES // len(times) + 1, endpoint=False)
        grid = np.union1d(times[:-1, None] + np.diff(times)[:, None] * shares, times)
    columns = {}
    for name, source in given.items():
        what, values = f"the input {name!r}", np.full(len(grid), np.nan)
        if callable(source):
            values[:] = list(map(source, grid.tolist()))
        else:
            values[np.searchsorted(grid, times)] = as_numbers(read_column(source, what, len(times)), what)
        require_finite(values, what, allow_missing=not callable(source))
        columns[name] = filled(name, values, grid, [slice(None)])
    return grid, columns
