"""The forms that fit about as well as the chosen one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from ..equations.equation import Equation
from ..support.arrays import Floats
from .doubt import FormDoubt, quiet_values
from .finishing import Finisher
from .settings import MAX_LENGTH

_MOST_RIVALS = 5
_LEAST_PROBABILITY = 0.02  # a less probable form is not worth reading


@dataclass(frozen=True)
class Rival:
    """A form that the data leave probable.

    Attributes:
        equation: The form, fitted.
        probability: That of this form, or of another that stays close to it beyond the data.
    """

    equation: Equation
    probability: float


class Measurement(NamedTuple):
    """Where one more row would best tell the rivals apart, and what each of them predicts there."""

    at: dict[str, Any]
    moved: str
    predictions: tuple[float, ...]


class Ensemble:
    """Every distinct form that the core found probable. Their equations are worked out when they are first needed."""

    def __init__(self, chosen: Equation, forms: Sequence[_core.ProbableForm], finisher: Finisher) -> None:
        self._chosen, self._forms, self._finisher = chosen, forms, finisher
        self._shares = np.array([form.probability for form in forms])
        self._losses = [form.loss.name for form in forms]
        self._rival_of = np.array([form.rival for form in forms])

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "equations": self.equations, "_forms": ()}

    def relabelled(self, chosen: Equation) -> Ensemble:
        """The same forms, with the `classes` of this copy of the chosen equation. Not for one that was unpickled."""
        sample = replace(self._finisher.sample, classes=chosen.classes)
        return Ensemble(chosen, self._forms, replace(self._finisher, sample=sample))

    @cached_property
    def equations(self) -> list[Equation]:
        others = zip(self._forms[1:], self._losses[1:])
        return [self._chosen, *(replace(self._finisher, loss=loss).translated(form.equation) for form, loss in others)]

    @cached_property
    def rivals(self) -> tuple[Rival, ...]:
        totals = np.bincount(self._rival_of, self._shares)
        shown = [0, *(at for at in np.argsort(-totals, kind="stable") if at and totals[at] >= _LEAST_PROBABILITY)]
        shown = shown[:_MOST_RIVALS]
        return tuple(Rival(self._finished(at), float(totals[at] / totals[shown].sum())) for at in shown)

    def _finished(self, at: int) -> Equation:
        equation = self.equations[at]
        finisher = replace(self._finisher, loss=self._losses[at])
        return equation if at == 0 else finisher.finished(equation, range(MAX_LENGTH + 1), equation.intercept != 0)

    @cached_property
    def doubt(self) -> FormDoubt:
        target = self._finisher.sample.target
        totals = np.bincount(self._rival_of, self._shares, len(self._shares)).astype(np.float64)
        return FormDoubt(self.equations, self._shares, totals, float(target.mean()), float(np.ptp(target)))

    @cached_property
    def best_measurement(self) -> Measurement | None:
        """Among rows with one column moved, up to half its range beyond the data, and the others as on a middle row."""
        if len(self.rivals) < 2:
            return None
        sample = self._finisher.sample
        read = sorted({name for rival in self.rivals for name in rival.equation.features})
        middle = np.argsort(sample.target, kind="stable")[len(sample.target) // 2]
        best, widest = None, 0.0
        for name in (name for name in read if name in sample.numeric):
            points = _reach(sample.numeric[name], name == sample.time_name)
            columns = {other: column[np.full(len(points), middle)] for other, column in sample.columns.items()}
            columns |= {name: points} | ({sample.exposure_name: np.ones(len(points))} if sample.exposure_name else {})
            values = np.array([quiet_values(rival.equation, columns, len(points)) for rival in self.rivals])
            gaps = np.nan_to_num(np.array([rival.probability for rival in self.rivals]) @ np.abs(values - values[0]))
            if gaps.max() > widest:
                at, widest = int(gaps.argmax()), gaps.max()
                row = {other: float(columns[other][at]) for other in read if other in sample.numeric}
                best = Measurement(row, name, tuple(values[:, at].tolist()))
        return best


def _reach(values: Floats, is_time: bool) -> Floats:
    """Round values over a column's range and half of it again, as far as the column keeps its sign."""
    values = values.astype(np.float64)  # A column has its own dtype, in which a sum or a product may overflow.
    low, high = np.nanmin(values), np.nanmax(values)
    if len(np.unique(values[~np.isnan(values)])) <= 2:
        return np.array([low, high])
    margin = (high - low) / 2
    points = np.linspace(low - margin * (not is_time), high + margin, 41).round(1 - math.floor(math.log10(margin)))
    return np.asarray(
        points[points * (low + high) >= min(abs(low), abs(high)) * abs(low + high) / 2] if low * high >= 0 else points
    )
