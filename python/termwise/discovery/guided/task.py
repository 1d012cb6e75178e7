"""A guided search from start to finish on one set of rows: a fold's, or all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...support.arrays import Indices
from ...tables.cells import Levels
from ...tables.dataset import Dataset
from ...terms.constants import bind
from ...terms.leaves import Level
from ...terms.tree import Term, lookup
from ..forms.observed import observed
from ..settings import FitSettings
from .mixed import LevelRows
from .model import Model, fit_model
from .search import Search
from .simplifying import simplified
from .template import Template

# A form is chosen on a sample of a large table, and fitted to all of it.
_SEARCHED_ROWS = 1_000
_SEARCHED_LEVELS = 30
_LEAST_SEARCHED_ROWS = 300  # for which more levels are drawn, if they are small
_CONTENDERS = 4
_HOPELESS = 12  # nats behind the best


class Found(NamedTuple):
    """The best models, best first, with the rows that they are fitted to and the levels that those have."""

    models: list[Model]
    rows: LevelRows
    levels: Levels
    leaves_pattern: bool
    stopped_early: bool


@dataclass(frozen=True)
class Task:
    """What every fold is asked. `deadline` is on the monotonic clock."""

    template: Template
    by: str | None
    settings: FitSettings
    seed: int
    deadline: float

    def search(self, rows: Dataset) -> Found:
        """The models for these rows, of which nothing else is known. There are none if the template is undefined."""
        whole, levels = self._level_rows(rows)
        drawn = self._drawn(whole)
        sample = whole if drawn is None else whole.take(drawn)
        search = Search(sample, self.template, self._losses(rows), self.settings, self.deadline)
        found, models = search.run(), list[Model]()
        for model in found:
            if len(models) == _CONTENDERS or (models and model.length > found[0].length + _HOPELESS):
                break
            fitted = (
                model
                if sample is whole
                else fit_model(whole, model.template, model.known, model.parts, model.fitted.loss, True)
            )
            if fitted:
                simple = simplified(fitted, whole)
                with suppress(ValueError):  # as where a power of two constants is too large to be written as one
                    self.formula(simple, levels)
                    models.append(simple)
        return Found(
            sorted(models, key=lambda model: model.length), whole, levels, search.leaves_pattern, search.stopped_early
        )

    def values(self, model: Model, levels: Sequence[Level]) -> dict[str, Term | float]:
        """Each constant as `bind` takes it. One that varies is a lookup, with the typical value for a new level."""
        candidate, spreads = model.fitted.candidate, model.fitted.spreads
        values: dict[str, Term | float] = {}
        for name, typical in candidate.typical.items():
            by_level: Mapping[Any, float] = dict(zip(levels, candidate.starts[name].tolist()))
            values[name] = lookup(str(self.by), by_level, typical) if name in spreads else typical
        return values

    def formula(self, model: Model, levels: Sequence[Level]) -> Term:
        """The prediction for each unit of exposure."""
        return bind(model.fitted.candidate.term, self.values(model, levels))

    def _level_rows(self, rows: Dataset) -> tuple[LevelRows, Levels]:
        given = observed(rows)
        if given.sigma is not None:
            rows = replace(rows, weights=(1 if given.sample_weights is None else given.sample_weights) / given.sigma**2)
        if self.by is None:
            return LevelRows(rows, None, given.sigma is not None), ()
        present, codes = np.unique(rows.codes[self.by], return_inverse=True)
        others = {name: cells for name, cells in rows.codes.items() if name != self.by or name in self.template.columns}
        levels: Any = tuple(rows.levels[self.by][code] for code in present.tolist())
        return LevelRows(replace(rows, codes=others), codes, given.sigma is not None), levels

    def _losses(self, rows: Dataset) -> list[str]:
        if self.settings.loss != "auto":
            return [self.settings.loss]
        if rows.classes is not None or rows.exposure is not None:
            return ["poisson" if rows.classes is None else "logistic"]
        target = rows.target
        are_counts = target.min() >= 0 and target.max() > 0 and (target == target.round()).all()
        return [
            "squared",
            *["relative"] * bool(target.min() > 0 or target.max() < 0),
            *["poisson"] * bool(are_counts),
            "robust",
        ]

    def _drawn(self, whole: LevelRows) -> Indices | None:
        """A sample of whole levels, or of rows, with the ends of every column, where a form is undefined first."""
        n_rows, random = len(whole.rows.target), np.random.default_rng(self.seed)
        drawn = np.arange(n_rows)
        if whole.codes is not None:
            wanted = max(_SEARCHED_LEVELS, _LEAST_SEARCHED_ROWS * whole.n_levels // n_rows)
            drawn = np.flatnonzero(random.permutation(whole.n_levels)[whole.codes] < wanted)
        drawn = random.permutation(drawn)[:_SEARCHED_ROWS]
        ends = [end(cells) for cells in whole.rows.numeric.values() for end in (np.argmin, np.argmax)]
        return None if len(drawn) == n_rows else np.union1d(drawn, np.array(ends, np.int64))
