"""From the arguments of `fit` to the rows that it searches."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..tables import roles
from ..tables.columns import Table, column_names, is_name
from ..tables.dataset import Dataset, prepare
from .forms.observed import names_column, weighted_by_sigma, with_sigma, with_trials
from .settings import FitSettings
from .units import Units


@dataclass(frozen=True)
class Reader:
    """A table and the roles of its columns, as `fit` documents them. `needed` columns are never guessed away."""

    table: Any
    groups: Any
    sample_weight: Any
    ignore: Iterable[str]
    categorical: Iterable[str]
    time: Any
    exposure: Any
    sigma: Any
    trials: Any
    settings: FitSettings
    needed: Collection[str] = ()

    def with_columns(self, names: set[str], by: str | None) -> Reader:
        """For a search that must read these columns, and the labels in `by`, even where those are the groups."""
        view, levels = Table(self.table), set() if by is None else {by}
        roles.known_names(sorted(names | levels), view)
        ignore = roles.known_names(self.ignore, view)
        for name in sorted(ignore & (names | levels)):
            raise ValueError(f"{'by' if name == by else 'the template'} reads {name!r}, which ignore leaves out")
        groups = [
            view.sources()[by] if by is not None and is_name(grouping) and str(grouping) == by else grouping
            for grouping in roles.groupings(self.groups)
        ]
        categorical = roles.known_names(self.categorical, view) | levels
        return replace(self, groups=groups or None, ignore=ignore, categorical=categorical, needed=names | levels)

    def target_names(self, target: Any) -> list[str] | None:
        """The names in a list of targets; None for one target, which may itself be a list of values or labels."""
        if not isinstance(target, (list, tuple)) or not target or not all(map(is_name, target)):
            return None
        view, names = Table(self.table), list(map(str, target))
        are_columns = len(set(names)) == len(names) and set(names) <= set(view.names())
        if not are_columns and (len(names) == view.n_rows() or not any(name in view.names() for name in names)):
            return None
        for name in (name for name in names if names.count(name) > 1):
            raise ValueError(f"the list of targets names {name!r} twice")
        roles.known_names(names, view)
        return names

    def rows(self, target: Any) -> Dataset:
        """For one target."""
        return self._with_noise(self._prepared(target, ()))

    def rows_of_each(self, names: Sequence[str]) -> list[Dataset]:
        """For targets that are columns. Those with the same gaps share one reading of the features."""
        view, read, each = Table(self.table), dict[bytes, Dataset](), []
        reader = replace(
            self, ignore=roles.known_names(self.ignore, view), categorical=roles.known_names(self.categorical, view)
        )
        weighted = roles.positive_weights(self.sample_weight, view)[1]
        for name in names:
            values, labels = roles.read_target(name, view, weighted, self._has_classes)
            if self.exposure is not None:
                roles.read_exposure(self.exposure, view, weighted, values)
            gaps = np.isnan(values).tobytes()
            rows = read[gaps] = read.get(gaps) or reader._prepared(name, names)
            kept = (
                rows.rows
                if weighted is None
                else np.searchsorted(weighted, rows.rows if rows.rows is not None else weighted)
            )
            each.append(
                self._with_noise(replace(rows, target=roles.take(values, kept), target_name=name, classes=labels))
            )
        return each

    def units(self, rows: Dataset) -> Units | None:
        """Those of the columns and of these rows' target, if any were given."""
        return Units(self.settings.units, column_names(self.table), rows.target_name) if self.settings.units else None

    @property
    def _has_classes(self) -> bool:
        return self.settings.loss in ("auto", "logistic") and self.trials is None

    def _prepared(self, target: Any, others: Iterable[str]) -> Dataset:
        ignored = self.ignore
        if others := [*others, *(str(role) for role in (self.sigma, self.trials) if names_column(role, self.table))]:
            ignored = [*roles.known_names(ignored, Table(self.table)), *others]
        for name in sorted({*self.needed, *self.settings.named_columns}.intersection(others)):
            raise ValueError(f"{name!r} cannot be read as a feature, since it is a target, sigma or trials")
        rows = prepare(
            self.table,
            target,
            self.groups,
            self.sample_weight,
            ignored,
            keep_gaps=True,
            categorical=self.categorical,
            time=self.time,
            exposure=self.exposure,
            classes=self._has_classes,
            keep={*self.settings.named_columns, *self.needed},
        )
        return replace(rows, time=None, time_name=None) if self.time is None and rows.groups else rows

    def _with_noise(self, rows: Dataset) -> Dataset:
        if self.sigma is not None:
            return weighted_by_sigma(with_sigma(rows, self.sigma, self.table))
        return rows if self.trials is None else with_trials(rows, self.trials, self.table)
