"""`fit_dynamics`: differential equations from trajectories."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..equations.equation import Equation
from ..equations.measures import measured
from ..support.arrays import Floats
from ..support.control import Progress, control, whole_number
from ..tables.columns import Table, is_name
from ..terms import tree
from ..terms.constants import bind
from ..terms.factors import Product
from ..terms.leaves import Free
from ..terms.simplify import simplify
from ..terms.tree import Term
from .exports import rounded
from .forms import initial_values, inputs_of, read_forms, with_starts
from .result import DynamicsResult, Forecasts
from .rows import Rows, default_states, read_rows, with_columns, with_first_time
from .simulation import read_times
from .system import equations_of
from .variables import Variables

MAX_DISCOVERED_VARIABLES = 30  # The products of two already number 465.
MAX_DEGREE = 8
MIN_DISCOVERY_VALUES = 6  # Of each state.
# A short record cannot spare a third of its rows, and more folds of it cost little.
_FOLDS, _FOLDS_OF_FEW_ROWS, _FEW_ROWS = 3, 6, 100
_DIGITS = 8  # Of a discovered constant: more than the fit resolves.
_MEASURED_ROWS = 2000  # These are enough to tell how many digits to print.


def fit_dynamics(
    table: Any,
    time: str = "t",
    states: Iterable[str] | None = None,
    inputs: Iterable[str] = (),
    runs: str | None = None,
    order: int = 1,
    *,
    forms: Mapping[str, str | Term] | None = None,
    initial: Mapping[str, float | str] | None = None,
    initial_time: Any = None,
    start: Mapping[str, float] | None = None,
    polynomial: bool = False,
    max_degree: int = 4,
    cv: int | None = None,
    effort: float = 1.0,
    n_jobs: int | None = 1,
    progress: Progress | None = None,
) -> DynamicsResult:
    """Find the differential equations behind noisy trajectories, or with `forms`, fit the constants of your own.

    Args:
        table: A data frame, a mapping of names to columns or a 2-D array, with a row for each time.
        time: The column of times or dates. Rates are per unit of it, and for dates per day.
        states: The columns that the equations describe; by default every other column of numbers.
        inputs: Columns that drive the system from outside. Name the time too if the rates are known to depend on it.
        runs: The column that tells separate runs of the same system apart.
        order: 1 for each state's rate; 2 for its second derivative, which may read the velocity of `x` as `x_dot`.
        forms: Each state's rate, with constants in braces. A state that has no column is hidden.
        initial: With `forms`, initial values that are known: a number, or the column that holds it on the first row of
            each run. The others are fitted, for each run.
        initial_time: With `forms`, the time of the initial values if that is before the first row.
        start: With `forms`, starting values of constants. None are needed.
        polynomial: Try only polynomial terms, which is quicker.
        max_degree: The highest degree of a polynomial term.
        cv: The number of folds, each of which repeats the search; 0 for none. By default 3, or 6 for few rows.
        effort: Search about this many times as long.
        n_jobs: Threads for the folds; -1 for every processor. The result does not depend on it.
        progress: Called with the steps done and their total.
    """
    view = Table(table)
    for role, name in (("time", time), ("runs", runs)):
        if not is_name(name) and (role, name is None) != ("runs", True):
            raise TypeError(f"{role} must be the name of a column, not a {type(name).__name__}")
    if whole_number("max_degree", max_degree, 0) > MAX_DEGREE:
        raise ValueError(f"max_degree must be at most {MAX_DEGREE}, not {max_degree}")
    runs = None if runs is None else str(runs)
    rows = read_rows(view, str(time), runs)
    cv = _folds(cv, rows)
    named = _names(inputs)
    drivers = tuple(name for name in named if name != rows.time)
    search = _Search(polynomial, max_degree, rows.time in named, effort, n_jobs)

    if forms is None:
        for setting, value in (("initial", initial), ("initial_time", initial_time), ("start", start)):
            if value is not None:
                raise ValueError(f"{setting} has no use without forms")
        if states is None:
            states, rows = default_states(view, rows, {rows.time, runs, *drivers})
        variables = Variables(_names(states), drivers, rows.time, order, rows.is_dated)
        return _discover(with_columns(view, rows, variables.states, drivers), variables, search, cv, progress)

    terms = read_forms(forms, rows)
    if states is not None and not set(_names(states)) <= terms.keys():
        raise ValueError("with forms, states lists those that are observed, so each must have a form")
    variables = Variables(tuple(terms), drivers, rows.time, order, rows.is_dated)
    variables = replace(variables, inputs=(*drivers, *inputs_of(terms, variables.names, view)))
    observed = [name for name in terms if name in view.names()] if states is None else _names(states)
    known = initial_values(initial, variables, view, rows)
    rows = with_columns(view, rows, observed, variables.inputs)
    if initial_time is not None:
        rows = with_first_time(rows, read_times([initial_time], rows.is_dated, "initial_time")[0], variables.inputs)
    return _fit_forms(rows, variables, *with_starts(forms, terms, start), known, search, cv)


def _folds(cv: int | None, rows: Rows) -> int:
    n_rows, n_runs = len(rows.times), len(rows.starts)
    if cv is None:
        folds = _FOLDS if n_rows > _FEW_ROWS else min(_FOLDS_OF_FEW_ROWS, n_rows)
        return min(folds, n_runs) if n_runs >= _FOLDS else folds
    if whole_number("cv", cv, 0) == 1 or cv > n_rows:
        raise ValueError(f"cv must be 0, or from 2 to the number of rows, which is {n_rows}; it is {cv}")
    return int(cv)


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (str(names),) if is_name(names) else tuple(map(str, names))


class _Found(NamedTuple):
    """The core's `DynamicsFit`."""

    rates: list[Product]
    path: Floats
    windows: list[int]
    noise: list[float]
    constants: list[float]
    covariance: list[float]
    initial_errors: list[float]
    others: list[list[float]]
    freedom: float
    converged: bool
    r2: list[float]
    persistence_r2: list[float]
    horizon: float
    by_run: bool


@dataclass(frozen=True)
class _Search:
    polynomial: bool
    max_degree: int
    driven: bool
    effort: float
    n_jobs: int | None
    rates: Sequence[Product] = ()
    started: Sequence[int] = ()
    initial: Sequence[float] = ()
    origin: float = 0.0  # Of the times that the core sees.

    def run(self, rows: Rows, variables: Variables, folds: int, progress: Progress | None = None) -> _Found:
        data = variables.trajectories(rows.columns, rows.times - self.origin, rows.starts.tolist(), self.initial)
        options = variables.order, self.polynomial, self.max_degree, self.driven, self.effort, folds
        return _Found(*data.fit(self.rates, self.started, *options, control(self.n_jobs, None, progress)))


def _n_values(rows: Rows, state: str) -> int:
    return int(np.count_nonzero(~np.isnan(rows.columns[state]))) if state in rows.columns else 0


def _discover(rows: Rows, variables: Variables, search: _Search, cv: int, progress: Progress | None) -> DynamicsResult:
    if (count := len(variables.names) - 1) > MAX_DISCOVERED_VARIABLES:
        raise ValueError(f"discovery takes {MAX_DISCOVERED_VARIABLES} states and inputs at most, not {count}")
    for state in variables.states:
        if (count := _n_values(rows, state)) < MIN_DISCOVERY_VALUES:
            raise ValueError(f"too few rows: the state {state!r} has {count} values, and needs {MIN_DISCOVERY_VALUES}")
    # Far from zero, a phase or a trend in time would be lost in rounding.
    first = math.floor(rows.times.min())
    origin = first if rows.is_dated or abs(first) > np.ptp(rows.times) + 1 else 0
    found = replace(search, origin=origin).run(rows, variables, cv, progress)
    if not found.rates:
        raise ValueError("no system could be fitted: the values are too large or too small to square")
    layout = variables.layout(time=tree.days(rows.time, origin) if rows.is_dated else tree.column(rows.time) - origin)
    rates = [simplify(layout.to_term(rate)) for rate in found.rates[-len(variables.states) :]]
    equations = _measured(equations_of(variables, [rounded(rate, _DIGITS) for rate in rates]), rows, variables, found)
    return _result(rows, variables, found, equations, [], partial(Forecasts._make, _forecasts(found, variables)))


def _fit_forms(
    rows: Rows, variables: Variables, terms: list[Term], free: list[Free], initial: Floats, search: _Search, cv: int
) -> DynamicsResult:
    n_values, n_unknown = sum(_n_values(rows, state) for state in variables.states), len(free) + np.isnan(initial).sum()
    if n_values == 0:
        raise ValueError("no state in forms has values in the table; a state is observed in the column of its name")
    if n_values < n_unknown:
        raise ValueError(f"too few rows: {n_values} values cannot fix {n_unknown} constants and initial values")
    started = [index for index, constant in enumerate(free) if constant.start is not None]
    search = replace(search, rates=variables.core_rates(terms, free), started=started, initial=initial.ravel().tolist())
    found = search.run(rows, variables, 0)
    if not found.rates:
        raise ValueError(
            "the forms could not be solved over the data with any constants that were tried: the solution runs away "
            "or is undefined; check the forms and the initial values, or give starting values"
        )
    names = [constant.name for constant in free]
    rates = [bind(term, dict(zip(names, found.constants))) for term in terms]
    return _result(
        rows, variables, found, equations_of(variables, rates), names, partial(_validate, search, rows, variables, cv)
    )


def _validate(search: _Search, rows: Rows, variables: Variables, cv: int) -> Forecasts:
    return _forecasts(search.run(rows, variables, cv), variables) if cv else Forecasts({}, {}, math.nan, False)


def _by_state(values: Sequence[float], variables: Variables) -> dict[str, float]:
    return {state: value for state, value in zip(variables.states, values) if not math.isnan(value)}


def _forecasts(found: _Found, variables: Variables) -> Forecasts:
    horizon = found.horizon if found.r2 else math.nan
    return Forecasts(_by_state(found.r2, variables), _by_state(found.persistence_r2, variables), horizon, found.by_run)


def _measured(
    equations: Mapping[str, Equation], rows: Rows, variables: Variables, found: _Found
) -> dict[str, Equation]:
    """The equations with what they need to rank their terms, print them and warn of extrapolation."""
    path = found.path.reshape(len(rows.times), -1)
    solved = np.flatnonzero(~np.isnan(path[:, 0]))
    sample = solved[:: len(solved) // _MEASURED_ROWS + 1]
    whole = {**rows.columns, **dict(zip(variables.solved, path.T)), rows.time: rows.times}
    columns = {name: values[sample] for name, values in whole.items()}
    return {
        state: measured(equation, columns, equation.formula.evaluate(columns), None) if equation.terms else equation
        for state, equation in equations.items()
    }


def _result(
    rows: Rows,
    variables: Variables,
    found: _Found,
    equations: dict[str, Equation],
    names: list[str],
    validate: Callable[[], Forecasts],
) -> DynamicsResult:
    path = found.path.reshape(len(rows.times), -1)
    fitted = dict(zip(variables.solved, path.T))

    def by_run(values: Floats) -> dict[Any, dict[str, float]]:
        return {label: dict(zip(variables.solved, row)) for label, row in zip(rows.labels, values.tolist())}

    hidden = {state: float(fitted[state][found.windows[0]]) for state in variables.states if state not in rows.columns}
    return DynamicsResult(
        equations=equations,
        variables=variables,
        defaults=hidden | variables.at_rest,
        rows=rows,
        fitted=fitted,
        windows=tuple(slice(first, last + 1) for first, last in zip(found.windows[::2], found.windows[1::2])),
        noise=_by_state(found.noise, variables),
        initial_values=by_run(path[rows.starts]),
        initial_errors=by_run(np.reshape(found.initial_errors, (-1, len(variables.solved)))),
        constants=dict(zip(names, found.constants)),
        covariance=np.reshape(found.covariance, (len(names), len(names))),
        other_solutions=tuple(dict(zip(names, values)) for values in found.others),
        freedom=found.freedom,
        converged=found.converged,
        _validate=validate,
    )
