"""How the doubt about an equation's form widens its intervals. A result and its model file share all of this."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..equations.equation import Equation
from ..scoring.distributions import t_quantile
from ..support.arrays import Floats, Mask
from ..tables.columns import column_names, select_columns
from ..terms.evaluation import Plan
from ..terms.tree import column, days

_SPANNED = 0.1  # a band holds the curve of every form that is this probable
_UNSEEN_FORMS = 1.4  # times the forms' spread: the search has not seen all that fit


class FormDoubt(NamedTuple):
    """The probable forms.

    Attributes:
        equations: The forms, with the chosen one first.
        shares: The probability of each.
        rival_shares: For a form that is a rival, that of all the forms that it stands for; 0 for any other.
        target_mean, target_range: Those of the rows that were searched.
    """

    equations: Sequence[Equation]
    shares: Floats
    rival_shares: Floats
    target_mean: float
    target_range: float

    def widened(self, table: Any, low: Floats, high: Floats, level: float) -> tuple[Floats, Floats]:
        """Bounds that take the form as given, widened by the spread of the forms that the table has the columns for."""
        names = set(column_names(table))
        usable = [at for at, equation in enumerate(self.equations) if at == 0 or names >= set(equation.features)]
        if len(usable) == 1:
            return low, high
        values = np.array([quiet_values(self.equations[at], table, len(low)) for at in usable])
        # A form that runs away says only that the curve may be anywhere.
        furthest = np.fmax(self.target_range, np.abs(values[0] - self.target_mean))
        gaps = np.clip(np.nan_to_num(values - values[0]), -furthest, furthest)
        spread = _UNSEEN_FORMS * t_quantile(level, math.inf) * np.sqrt(self.shares[usable] @ gaps**2)
        spanned = gaps[self.rival_shares[usable] >= max(_SPANNED, 1 - level)]
        below = np.fmax(np.hypot(values[0] - low, spread), -spanned.min(axis=0, initial=0))
        above = np.fmax(np.hypot(high - values[0], spread), spanned.max(axis=0, initial=0))
        # No bound goes past a limit that every form keeps to.
        name = self.equations[0].exposure
        exposure = 1 if name is None else select_columns(table, [name])[0][name]
        with np.errstate(invalid="ignore"):  # An open end times an exposure of 0 is NaN, and is passed over.
            least, most = (limit * np.asarray(exposure, np.float64) for limit in _limits(self.equations[0]))
        return (
            np.minimum(low, np.maximum(values[0] - below, np.fmin(least, np.nanmin(values, axis=0, initial=np.inf)))),
            np.maximum(high, np.minimum(values[0] + above, np.fmax(most, np.nanmax(values, axis=0, initial=-np.inf)))),
        )


def beyond_ranges(equation: Equation, table: Any) -> Mask:
    """Which rows have a cell outside the equation's training ranges. If it has none, a single False."""
    terms = {name: column(name) for name in equation.numeric_features}
    terms |= {name: days(name) for name in equation.date_features}
    ranges = {name: ends for name, ends in (equation.ranges or {}).items() if name in terms}
    if not ranges:
        return np.zeros(1, bool)
    plan = Plan([terms[name] for name in ranges])
    values, (lowest, highest) = plan.run(*plan.read(table)).values, np.transpose(list(ranges.values()))
    return np.asarray(((values < lowest) | (values > highest)).any(axis=1))


def with_band_beyond(
    equation: Equation, table: Any, low: Floats, high: Floats, band: Callable[[], tuple[Floats, Floats]]
) -> tuple[Floats, Floats]:
    """A prediction interval, with the confidence band added on the rows outside the training ranges."""
    is_beyond = beyond_ranges(equation, table)
    if not is_beyond.any():
        return low, high
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Those of `predict` have just been given.
        middle, (below, above) = equation.predict(table), band()
    return (
        np.where(is_beyond, np.fmin(low, middle - np.hypot(middle - low, middle - below)), low),
        np.where(is_beyond, np.fmax(high, middle + np.hypot(high - middle, above - middle)), high),
    )


def quiet_values(equation: Equation, table: Any | Mapping[str, Any], n_rows: int) -> Floats:
    """As `predict`, without its warnings."""
    plan = Plan([equation.formula])
    columns, found = plan.read(table)
    return np.asarray(plan.run(columns, found or n_rows).values[:, 0])


def _limits(equation: Equation) -> tuple[float, float]:
    """For each unit of exposure."""
    least, most = equation.bounds or (-math.inf, math.inf)
    if equation.transform == "logit":
        return 0, 1
    if equation.transform != "identity":
        return (0, most) if equation.sign > 0 else (least, 0)
    return least, most
