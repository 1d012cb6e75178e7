"""A candidate form fitted to some rows by the core's mixed model."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ... import _core
from ...equations.core import observations_of, sources_of
from ...support.arrays import Floats, Indices
from ...support.control import control
from ...tables.dataset import Dataset
from ...terms.core import Layout, Source
from ...terms.leaves import Free
from .forms import Candidate, stacked

_ONE_THREAD = control(1)
# Under the robust loss a row's weighted square levels off at 5 dispersions. It passes this at an error of 8 scales.
_GROSS = 4.7
# In nats. Least squares predicts the mean best where the form is only close, so another loss must be clearly likelier.
_OTHER_LOSS = 4


@dataclass(frozen=True, eq=False)
class LevelRows:
    """Rows that have no gaps, and the level of each.

    Attributes:
        codes: Each row's level, from 0, with none skipped; None if no constant may vary.
        known_noise: Whether the weights are one over the variances.
    """

    rows: Dataset
    codes: Indices | None = None
    known_noise: bool = False

    @cached_property
    def n_levels(self) -> int:
        return 1 if self.codes is None else int(self.codes.max()) + 1

    def take(self, positions: Indices) -> LevelRows:
        """Some of the rows. Their levels are numbered again, in the same order."""
        codes = None if self.codes is None else np.unique(self.codes[positions], return_inverse=True)[1]
        return replace(self, rows=self.rows.take(positions), codes=codes)

    def fit(self, candidate: Candidate, loss: str = "squared", thorough: bool = False) -> Fitted | None:
        """The nearest best constants; None if the form has none, or is undefined at its starts."""
        starts = stacked([candidate.starts])
        if not starts:
            return None
        outcome = _core.fit_mixed(
            Layout(self._sources, map(Free, starts)).to_core(candidate.term),
            self._observations,
            [(self.codes is not None and name not in candidate.shared, name in candidate.positive) for name in starts],
            np.column_stack(list(starts.values())).ravel().tolist(),
            self._codes,
            self.n_levels,
            _core.Loss.__members__[loss],
            self.known_noise,
            thorough,
            _ONE_THREAD,
        )
        if not math.isfinite(outcome.description_length):
            return None
        values = outcome.constants.reshape(-1, len(starts))[0 if self.codes is not None else -1 :]
        return Fitted(candidate.started(dict(zip(starts, values.T))), loss, outcome)

    @cached_property
    def _sources(self) -> list[Source]:
        return sources_of(self.rows)

    @cached_property
    def _observations(self) -> _core.Observations:
        return observations_of(self.rows)

    @cached_property
    def _codes(self) -> Floats | None:
        return None if self.codes is None else self.codes.astype(float)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A candidate whose starts are its fitted constants: those of each level, and last the typical ones."""

    candidate: Candidate
    loss: str
    outcome: _core.MixedFit

    @property
    def length(self) -> float:
        """The description length, in nats."""
        return self.outcome.description_length + self.candidate.prior + _OTHER_LOSS * (self.loss != "squared")

    @property
    def spreads(self) -> dict[str, float]:
        """The standard deviation across the levels of each constant that varies."""
        return {name: spread for name, spread in zip(self.candidate.starts, self.outcome.spreads.tolist()) if spread}

    @property
    def redundant(self) -> list[str]:
        """The constants for which earlier ones can make up exactly."""
        return [name for index, name in enumerate(self.candidate.starts) if index in self.outcome.redundant]

    @property
    def gross_rows(self) -> Indices:
        """The rows that the robust loss all but ignores."""
        outcome = self.outcome
        squares = outcome.weights * outcome.residuals**2
        return np.flatnonzero((squares > _GROSS * outcome.dispersion) & (self.loss == "robust"))

    @cached_property
    def roots(self) -> tuple[Floats, Floats]:
        """The shared and the own root of the covariance, by level (the typical last), constant and direction."""
        size = len(self.outcome.spreads)
        shared, own = (flat.reshape(-1, size, size) for flat in (self.outcome.shared_roots, self.outcome.own_roots))
        return shared.transpose(0, 2, 1), own.transpose(0, 2, 1)

    @property
    def errors(self) -> dict[str, float]:
        """The standard error of each typical constant."""
        return dict(zip(self.candidate.starts, np.linalg.norm(self.roots[0][-1], axis=1).tolist()))
