"""What `fit_dynamics` returns."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ..support.arrays import Floats
from .rows import Rows
from .system import System

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Forecasts(NamedTuple):
    """Scores of forecasts for rows that the search did not see. The mappings are empty if nothing was validated.

    Attributes:
        r2: For each observed state, the share of its variance about the training mean that they explain.
        persistence_r2: The same for repeating the last value seen.
        horizon: How far ahead they go, in the units of the time; for dates, in days.
        by_run: Whether whole runs were held out, or else stretches of each.
    """

    r2: Mapping[str, float]
    persistence_r2: Mapping[str, float]
    horizon: float
    by_run: bool


@dataclass(frozen=True, eq=False, repr=False)
class DynamicsResult(System):
    """A system that was fitted to trajectories, with its scores. Print it for a summary.

    Attributes:
        rows: The data.
        fitted: Each state's fitted value on those rows.
        windows: The stretches of rows that were each solved from a fitted start. They are whole runs unless the system
            is chaotic or follows the data only for a while.
        noise: For each observed state, the root mean square of the residuals.
        initial_values: For each run, by its label, the states on its first row.
        initial_errors: With `forms`, their standard errors; 0 for one that was given.
        constants: With `forms`, the value of each constant.
        covariance: Of those, in order. The variance of one that the data do not determine is infinite.
        other_solutions: Other values of the constants that fit equally well.
        freedom: With `forms`, the observed values less the fitted ones.
        converged: With `forms`, whether the fit ended at a minimum.
    """

    rows: Rows
    fitted: Mapping[str, Floats]
    windows: tuple[slice, ...]
    noise: Mapping[str, float]
    initial_values: Mapping[Any, Mapping[str, float]]
    initial_errors: Mapping[Any, Mapping[str, float]]
    constants: Mapping[str, float]
    covariance: Floats
    other_solutions: tuple[Mapping[str, float], ...]
    freedom: float
    converged: bool
    _validate: Callable[[], Forecasts]

    @cached_property
    def forecasts(self) -> Forecasts:
        """The cross-validation. With `forms`, it runs when it is first asked for."""
        return self._validate()

    @property
    def cv_r2(self) -> float:
        """The R² of forecasts up to `horizon` ahead for rows that the search did not see, averaged over the states."""
        return mean_score(self.forecasts.r2)

    @property
    def horizon(self) -> float:
        """How far ahead those forecasts go."""
        return self.forecasts.horizon

    @property
    def initial(self) -> Mapping[str, float]:
        """The states on the first row of the first run."""
        return next(iter(self.initial_values.values()))

    @property
    def standard_errors(self) -> dict[str, float]:
        """Of each of `constants`."""
        return dict(zip(self.constants, (self.covariance.diagonal() ** 0.5).tolist()))

    def confidence_intervals(self, level: float = 0.95) -> dict[str, tuple[float, float]]:
        """The lowest and highest value of each of `constants`, from its standard error and Student's t."""
        from ..scoring.distributions import t_quantile

        multiple = t_quantile(level, self.freedom)
        return {
            name: (value - multiple * error, value + multiple * error)
            for (name, value), error in zip(self.constants.items(), self.standard_errors.values())
        }

    def to_dict(self) -> dict[str, Any]:
        """The result as plain JSON types."""
        from ..reporting.dynamics import summary_dict

        return summary_dict(self)

    def plot(self, kind: str = "all", ax: Axes | None = None) -> Figure:
        """Draw "all" the plots, or on `ax` if given: "phase", or a state's name for its data and its simulation."""
        from ..reporting.dynamics_plots import plot

        return plot(self, kind, ax)

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page with the summary and the plots."""
        from ..reporting.dynamics import write_report

        write_report(self, path)

    def __str__(self) -> str:
        from ..reporting.dynamics import summary_text

        return summary_text(self)


def mean_score(scores: Mapping[str, float]) -> float:
    """The mean over the states; NaN if there are none."""
    return sum(scores.values()) / len(scores) if scores else math.nan
