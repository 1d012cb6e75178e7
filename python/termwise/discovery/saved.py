"""What a model file holds of a result's errors, so that intervals can be given without the rows that were fitted."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..equations import model_file
from ..equations.equation import Equation
from ..scoring.intervals import ErrorScale, SizeCurve, bounds_around
from ..support.arrays import Floats
from ..terms import tree
from ..terms.constants import bind
from ..terms.evaluation import Plan
from ..terms.parsing import parse_terms
from .forms.bands import CurveErrors, confidence_band
from .forms.given import Form, NumberedForm

if TYPE_CHECKING:
    from .base import Result

Bounds = Callable[[Any, Floats], tuple[Floats, Floats]]
"""From a table and its predictions to the lower and upper end for each row."""

_LEVELS = (*(percent / 100 for percent in range(50, 100)), 0.975, 0.995, 0.999)
_MOST_CONSTANTS = 200  # their covariance then takes about a megabyte


def save(result: Result, path: str | os.PathLike[str]) -> None:
    """Write the result's equation with the field `inference`."""
    equation, short = result.equation, result.rounded_equation
    inference = {"band": _band_fields(result._errors.sum_errors), "new_rows": _new_rows_fields(result)}
    if short is not equation:
        fields = short.to_dict()
        inference["rounded"] = {key: fields[key] for key in ("intercept", "terms", "weights")}
    model_file.write(path, {**equation.to_dict(), model_file.INFERENCE: inference})


def _band_fields(errors: CurveErrors) -> dict[str, Any] | None:
    numbered = errors.numbered
    if len(errors.constants) > _MOST_CONSTANTS or not np.isfinite(errors.root).all() or not errors.freedom >= 1:
        return None
    # A form without text numbers its constants in the order of their names.
    names = {free.name: tree.free(f"c{place:03}", by=free.by) for place, free in enumerate(numbered.form.constants)}
    return {
        "form": str(bind(numbered.form.term, names)),
        "levels": {name: list(levels) for name, levels in numbered.levels.items()},
        "constants": list(errors.constants),
        "covariance_root": errors.root.tolist(),
        "freedom": errors.freedom if errors.freedom < math.inf else None,
    }


def _new_rows_fields(result: Result) -> dict[str, Any] | None:
    if result.loss == "logistic" or not math.isfinite(result.cv_r2):
        return None
    intervals = result._intervals
    margins = {str(level): intervals.margin(level) for level in sorted(_LEVELS)}
    return {
        "floor": intervals.scale.floor,
        "sizes": [
            {"column": name, "knots": curve.knots.tolist(), "factors": curve.factors.tolist()}
            for name, curve in intervals.curves.items()
        ],
        "margins": {level: margin for level, margin in margins.items() if math.isfinite(margin)},
    }


class SavedResult:
    """A model file's equation, and what its field `inference` gives."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        with model_file.loading(path) as document:
            self.equation = Equation.from_dict(document)
        self._path, self._inference = os.fspath(path), document.get(model_file.INFERENCE) or {}

    @property
    def rounded_equation(self) -> Equation:
        """As `Result.rounded_equation`."""
        with self._reading():
            short = self._inference.get("rounded")
            return self.equation if short is None else Equation.from_dict({**self._plain_fields(), **short})

    def _plain_fields(self) -> dict[str, Any]:
        """Without those that have an entry for each term, since rounding may merge terms."""
        return replace(self.equation, standardized_weights=None, magnitudes=None, units=None).to_dict()

    def confidence_band(self, level: float) -> Bounds:
        """As `Result.confidence_band`, with the equation's form taken as given."""
        fields = self._fields("band", "confidence band", f"it has over {_MOST_CONSTANTS} constants, or no errors")
        with self._reading():
            (term,) = parse_terms([fields["form"]], model_file.MAX_TERM_CHARACTERS)
            numbered = NumberedForm(Form(term, ""), fields["levels"])
            constants, root = (
                [float(value) for value in fields["constants"]],
                np.array(fields["covariance_root"], float),
            )
            if len(constants) != len(numbered.labels) or root.size % len(constants) or len(constants) > _MOST_CONSTANTS:
                raise ValueError("the band's constants do not match its form")
            errors = CurveErrors(numbered, constants, root, float(fields["freedom"] or math.inf))
        return lambda table, _: confidence_band(self.equation, errors, table, level)

    def prediction_interval(self, level: float) -> Bounds:
        """As `Result.predict_interval`."""
        reason = "a yes-or-no target has only a band" if self.equation.loss == "logistic" else "it was not validated"
        fields = self._fields("new_rows", "prediction interval", reason)
        with self._reading():
            scale = ErrorScale(self.equation.loss, np.empty(0), np.empty(0))
            scale.floor, margin = float(fields["floor"]), fields["margins"].get(str(level))
            curves = {
                own["column"]: SizeCurve(np.array(own["knots"], float), np.array(own["factors"], float))
                for own in fields["sizes"]
            }
            if any(curve.knots.shape != curve.factors.shape or len(curve.knots) < 2 for curve in curves.values()):
                raise ValueError("the sizes of the errors need a factor for each of two or more knots")
            dates = self.equation.date_features
            drivers = {name: tree.days(name) if name in dates else tree.column(name) for name in curves if name}
            if margin is not None:
                return partial(_new_row_bounds, scale, curves, float(margin), drivers)
        raise ValueError(
            f"a saved prediction interval has the levels 0.5, 0.51, ... 0.99, 0.975, 0.995 and 0.999, not {level}"
        )

    def _fields(self, key: str, what: str, reason: str) -> Any:
        with self._reading():
            fields = self._inference.get(key)
        if fields is None:
            why = reason if self._inference else "save it with termwise fit --save, or with the result's own save"
            raise ValueError(f"the model {self._path!r} holds no {what}: {why}")
        return fields

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, KeyError, AttributeError, ZeroDivisionError) as error:
            raise ValueError(
                f'cannot load the model {self._path!r}: its field "inference" is faulty ({error})'
            ) from None


def _new_row_bounds(
    scale: ErrorScale,
    curves: dict[str | None, SizeCurve],
    margin: float,
    drivers: dict[str, tree.Term],
    table: Any,
    predicted: Floats,
) -> tuple[Floats, Floats]:
    plan = Plan(drivers.values())
    values = plan.run(*plan.read(table)).values.T if drivers else ()
    return bounds_around(predicted, dict(zip(drivers, values)), scale, curves, margin)
