"""Odds ratios and relativities: the factor by which each column changes the odds or the mean, with its interval."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...support.arrays import Column, Floats
from ...tables.columns import list_names
from ...terms.evaluation import Plan
from ...terms.leaves import date_text
from ...terms.rendering import level_text
from .fitted import FittedForm

_CHECKED_ROWS = 200  # on which a ratio must be the same to hold for every row
_SAME_RATIO = 1e-6  # in its logarithm
_ROUNDING = 1e-9  # derivatives that differ by less are equal, and the constant has no part in the ratio
_CERTAIN = 1e-7  # A probability closer than this to 0 or 1 has too few digits for its odds.


class Ratio(NamedTuple):
    """The factor for a change of one column from `base` to `to`; for a step of a number, `base` is None.

    If `is_constant` is False, it depends on the other columns, and is given at their typical values.
    """

    column: str
    base: Any
    to: Any
    value: float
    low: float
    high: float
    is_constant: bool


@dataclass(frozen=True, repr=False)
class Ratios:
    """A table of ratios, to print or to iterate over: `pandas.DataFrame(list(ratios))`.

    Attributes:
        kind: "odds ratio" or "relativity".
    """

    kind: str
    level: float
    rows: tuple[Ratio, ...]

    def __iter__(self) -> Iterator[Ratio]:
        return iter(self.rows)

    def __repr__(self) -> str:
        from ...reporting.tables import aligned, ratios_section

        return "\n".join(aligned(ratios_section(self)))


def ratios(
    fitted: FittedForm, by_level: FittedForm, base: Mapping[str, Any], per: Mapping[str, float], level: float
) -> Ratios:
    """As `Result.ratios`. `by_level` is the same curve with a constant for every level."""
    rows, read = fitted.problem.rows, fitted.problem.numbered.form.term.features
    for setting, given, known in (("base", base, rows.levels.keys()), ("per", per, rows.numeric.keys() | rows.dates)):
        for name in given.keys() - (read & known):
            kind = "categorical columns" if setting == "base" else "columns of numbers"
            raise ValueError(
                f"{setting} names {name!r}; the equation's {kind} are {list_names(sorted(read & known)) or 'none'}"
            )
    contrasts, found = _Contrasts(fitted, by_level, level), []
    for name in sorted(read):
        if name in rows.levels:
            levels = [rows.levels[name][code] for code in np.unique(rows.codes[name]) if code >= 0]
            first = _level_named(name, levels, base[name]) if name in base else levels[0]
            found += [contrasts.between(name, first, other) for other in levels if other != first]
        else:
            ratio = contrasts.along(name, per.get(name))
            if name in rows.dates and ratio.base is not None:
                ratio = ratio._replace(base=date_text(math.floor(ratio.base)), to=date_text(math.floor(ratio.to)))
            found.append(ratio)
    return Ratios("odds ratio" if fitted.problem.loss == "logistic" else "relativity", level, tuple(found))


def _level_named(column: str, levels: list[Any], wanted: Any) -> Any:
    """A number may be given as text, as the command line gives it."""
    for level in levels:
        if wanted == level or (not isinstance(level, str) and wanted == level_text(level)):
            return level
    raise ValueError(f"{wanted!r} is no level of {column!r}; those are {list_names(list(map(str, levels)))}")


class _Contrasts:
    """Differences in the log odds, or in the logarithm of the mean. Their errors are by the delta method."""

    def __init__(self, fitted: FittedForm, by_level: FittedForm, level: float) -> None:
        self._fits, self._level, self._plan = (by_level, fitted), level, Plan([fitted.formula])
        self._is_odds, rows = fitted.problem.loss == "logistic", fitted.problem.rows
        self._columns = {name: rows.columns[name] for name in fitted.problem.numbered.form.term.features}
        step = len(rows.target) // _CHECKED_ROWS + 1
        # The first row is the typical one.
        self._rows: dict[str, Column] = {}
        for name, cells in self._columns.items():
            if name in rows.codes:
                typical = cells[rows.codes[name] == np.bincount(rows.codes[name] + 1)[1:].argmax()][:1]
            else:
                typical = np.nanquantile(cells.astype(float), [0.5], method="nearest")
            self._rows[name] = np.concatenate([typical, cells[::step]])

    def between(self, name: str, base: Any, other: Any) -> Ratio:
        like = self._rows[name]
        return Ratio(name, base, other, *self._ratio(name, np.full_like(like, base), np.full_like(like, other)))

    def along(self, name: str, step: float | None) -> Ratio:
        """For a step of a number if that has one ratio everywhere, and otherwise between its quartiles."""
        if step is not None and not (math.isfinite(step) and step):
            raise ValueError(f"the step of {name!r} must be finite and not 0, not {step}")
        cells, known = self._rows[name], self._columns[name][np.isfinite(self._columns[name])].astype(float)
        if step is not None or len(np.unique(known)) > 2:
            ratio = Ratio(name, None, step or 1, *self._ratio(name, cells, cells + (step or 1)))
            if ratio.is_constant or step is not None:
                return ratio
        low, high = np.quantile(known, [0.25, 0.75], method="nearest").tolist()
        return self.between(name, *((low, high) if low < high else (float(known.min()), float(known.max()))))

    def _ratio(self, name: str, before: Column, after: Column) -> tuple[float, float, float, bool]:
        tables = [{**self._rows, name: cells} for cells in (before, after)]
        means = np.array([self._plan.run(table, len(before)).values[:, 0] for table in tables])
        with np.errstate(all="ignore"):
            odds = means / (1 - means) if self._is_odds else means
            logs = np.log(odds[1] / odds[0])
            slopes: Floats = 1 / (means * (1 - means) if self._is_odds else means)[:, 0]
        if not math.isfinite(logs[0]):
            return math.nan, math.nan, math.nan, False
        is_known = np.isfinite(logs) & (not self._is_odds or (np.minimum(means, 1 - means) > _CERTAIN).all(axis=0))
        is_known &= before == before  # A step does not move a missing cell.
        typical = {column: np.concatenate([table[column][:1] for table in tables]) for column in self._rows}
        for fitted in self._fits:  # Offsets for two columns, of which one lies within the other, cannot be told apart.
            first, second = slopes[:, None] * fitted.curve_errors().jacobian(typical, 2)
            gradient = np.where(np.isclose(first, second, _ROUNDING, 0), 0, second - first)
            error, margin = fitted.error_along(gradient, self._level)
            if error < math.inf:
                break
        with np.errstate(over="ignore"):
            value, low, high = np.exp(logs[0] + np.array([0, -margin, margin])).tolist()
        return value, low, high, bool(np.abs(logs[is_known] - logs[0]).max(initial=0) < _SAME_RATIO)
