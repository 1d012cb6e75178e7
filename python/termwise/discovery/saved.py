"""What a model file holds of a result's errors, so that intervals can be given without the rows that were fitted."""

from __future__ import annotations

import json
import math
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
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
from .doubt import FormDoubt, beyond_ranges, with_band_beyond
from .forms.bands import CurveErrors, confidence_band
from .forms.given import Form, NumberedForm

if TYPE_CHECKING:
    from .base import Result

Bounds = Callable[[Any, Floats], tuple[Floats, Floats]]
"""From a table and its predictions to the lower and upper end for each row."""

_LEVELS = (*(percent / 100 for percent in range(50, 100)), 0.975, 0.995, 0.999)
_MOST_CONSTANTS = 200  # their covariance then takes about a megabyte
_MOST_FORM_BYTES = model_file.MAX_BYTES // 4  # leaves room for their indentation and for the rest of the file
_FORM_FIELDS = ("intercept", "terms", "weights", "transform", "sign", "bounds", "exposure", "loss")  # set its values


def save(result: Result, path: str | os.PathLike[str]) -> None:
    """Write the result's equation with the field `inference`."""
    equation, short = result.equation, result.rounded_equation
    inference = {"band": _band_fields(result._errors.sum_errors), "new_rows": _new_rows_fields(result)}
    if (doubt := result._doubt) is not None:
        inference["doubt"] = _doubt_fields(doubt)
        if len(json.dumps(inference["doubt"])) > _MOST_FORM_BYTES:
            inference |= {"doubt": {}, "band": None}  # A band without the other forms would be too narrow.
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


def _doubt_fields(doubt: FormDoubt) -> dict[str, Any]:
    documents = [equation.to_dict() for equation in doubt.equations[1:]]
    return {
        "forms": [{key: document[key] for key in _FORM_FIELDS} for document in documents],
        "levels": {name: levels for document in documents for name, levels in (document["levels"] or {}).items()},
        "shares": doubt.shares.tolist(),
        "rival_shares": doubt.rival_shares.tolist(),
        "target_mean": doubt.target_mean,
        "target_range": doubt.target_range,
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

    @property
    def other_forms(self) -> Sequence[Equation]:
        """The probable forms besides the equation. Each widens the intervals of a table that has its columns."""
        return () if self._doubt is None else self._doubt.equations[1:]

    @cached_property
    def _doubt(self) -> FormDoubt | None:
        with self._reading():
            fields = self._inference.get("doubt")
            if not fields:
                return None
            shared = {"format": model_file.FORMAT, "version": model_file.VERSION, "levels": fields["levels"]}
            equations = [self.equation, *(Equation.from_dict({**shared, **form}) for form in fields["forms"])]
            shares = np.array([fields["shares"], fields["rival_shares"]], float)
            if shares.shape != (2, len(equations)) or not (shares >= 0).all():
                raise ValueError("each of the forms needs a probability")
            return FormDoubt(
                equations, shares[0], shares[1], float(fields["target_mean"]), float(fields["target_range"])
            )

    def confidence_band(self, level: float) -> Bounds:
        """As `Result.confidence_band`."""
        reason = f"it has over {_MOST_CONSTANTS} constants, very large rival forms, or no errors"
        fields, doubt = self._fields("band", "confidence band", reason), self._doubt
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

        def bounds(table: Any, _: Floats) -> tuple[Floats, Floats]:
            low, high = confidence_band(self.equation, errors, table, level)
            return (low, high) if doubt is None else doubt.widened(table, low, high, level)

        return bounds

    def prediction_interval(self, level: float) -> Bounds:
        """As `Result.predict_interval`. Where that adds a band which the file lacks, it is NaN, with a warning."""
        within = self._interval_within_data(level)
        if "doubt" not in self._inference:
            return within
        if self._inference.get("band") is None:
            return partial(_only_within_data, self.equation, within)
        band = self.confidence_band(level)
        return lambda table, predicted: with_band_beyond(
            self.equation, table, *within(table, predicted), partial(band, table, predicted)
        )

    def _interval_within_data(self, level: float) -> Bounds:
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


def _only_within_data(equation: Equation, within: Bounds, table: Any, predicted: Floats) -> tuple[Floats, Floats]:
    is_beyond = beyond_ranges(equation, table)
    if is_beyond.any():
        message = "rows outside the training ranges get no interval, since the model holds no confidence band"
        warnings.warn(message, UserWarning, stacklevel=2)
    low, high = within(table, predicted)
    return np.where(is_beyond, np.nan, low), np.where(is_beyond, np.nan, high)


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
