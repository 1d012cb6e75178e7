"""The fitted equation."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Real
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..support.arrays import Floats
from ..terms.constants import free_constants
from ..terms.evaluation import Plan, Range
from ..terms.leaves import Level, Lookup
from ..terms.parsing import as_term
from ..terms.tree import Term
from .cautions import undefined_rows, unusual_cells, usual_ranges
from .formula import exact_formula
from .lookups import named_lookups
from .text import full_text, one_line
from .transforms import EQUATION_TRANSFORMS

LOSSES = ("squared", "relative", "robust", "logistic", "poisson")
_USUAL_LOSSES = {"log": "relative", "logit": "logistic"}
Label = str | bool | int | float


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Equation:
    """`name = sign * invert(intercept + sum of weight * term)`, in the units of the table. Immutable.

    Attributes:
        intercept: The constant addend.
        terms: The terms, in the order in which they are printed.
        weights: One weight for each term.
        standardized_weights: The weights of the standardised terms, if known.
        name: The left-hand side in renderings.
        transform: The key in `EQUATION_TRANSFORMS` that gives `invert`.
        sign: 1, or -1 for a negative target whose magnitude was transformed.
        bounds: The lowest and highest prediction, if any, before any exposure. One of them may be infinite.
        levels: For each categorical column, the levels seen in training; `predict` warns of any other.
        units: The units of the intercept and of each weight, shown in text and LaTeX. An empty one is not shown.
        scale: The standard deviation of the transformed target.
        magnitudes: Each term's largest absolute value in training. With `scale`, it sets how many digits are
            printed; without either, all are.
        amplification: `Transform.amplification` of the training targets. Without it, an equation with a transform
            prints at least eight digits.
        classes: For a probability, the two labels of the target. The prediction is the probability of the second.
        exposure: The column by which the prediction is multiplied, if any.
        loss: The loss under which the weights were fitted, and under which `refit` fits them.
        ranges: The lowest and highest training value of numeric and date columns, dates in days since 1970.
            `predict` warns of rows far outside them.
    """

    intercept: float
    terms: tuple[Term, ...]
    weights: Floats
    standardized_weights: Floats | None
    name: str
    transform: str
    sign: int
    bounds: tuple[float, float] | None
    levels: Mapping[str, tuple[Level, ...]] | None
    units: tuple[str, ...] | None
    scale: float | None
    magnitudes: tuple[float, ...] | None
    amplification: float | None
    classes: tuple[Label, Label] | None
    exposure: str | None
    loss: str
    ranges: Mapping[str, Range] | None

    def __init__(
        self,
        intercept: float,
        terms: Iterable[Term | str],
        weights: ArrayLike,
        standardized_weights: ArrayLike | None = None,
        name: str = "y",
        transform: str = "identity",
        sign: int = 1,
        bounds: Sequence[float] | None = None,
        levels: Mapping[str, Iterable[Level]] | None = None,
        units: Iterable[str] | None = None,
        scale: float | None = None,
        magnitudes: ArrayLike | None = None,
        amplification: float | None = None,
        classes: Iterable[Any] | None = None,
        exposure: str | None = None,
        loss: str | None = None,
        ranges: Mapping[str, Sequence[float]] | None = None,
    ) -> None:
        if isinstance(terms, str):
            raise TypeError("terms must be a list of terms, not one string")
        parsed = tuple(map(as_term, terms))
        count = len(parsed)
        if not math.isfinite(intercept):
            raise ValueError(f"the intercept must be finite, not {intercept}")
        if not isinstance(name, str):
            raise TypeError(f"name must be a string, not {type(name).__name__}")
        if exposure is not None and not isinstance(exposure, str):
            raise TypeError(f"exposure must be a column's name, not {type(exposure).__name__}")
        for unbound in free_constants(parsed):
            raise ValueError(
                f"the terms hold the constant {{{unbound.name}}}, which has no value; fit_form can find one"
            )
        if transform not in EQUATION_TRANSFORMS:
            raise ValueError(f"unknown transform {transform!r}; the transforms are {', '.join(EQUATION_TRANSFORMS)}")
        if loss is None:
            loss = _USUAL_LOSSES.get(transform, "squared") if exposure is None or transform == "logit" else "poisson"
        if loss not in LOSSES:
            raise ValueError(f"unknown loss {loss!r}; the losses are {', '.join(LOSSES)}")
        if sign not in (1, -1):
            raise ValueError(f"sign must be 1 or -1, not {sign!r}")
        if units is not None and len(units := _strings("units", units)) != count + 1:
            raise ValueError(f"units needs {count + 1} entries, one for the intercept and one for each weight")
        if standardized_weights is not None:
            standardized_weights = _per_term("standardized_weights", standardized_weights, count)
        if magnitudes is not None:
            magnitudes = tuple(np.abs(_per_term("magnitudes", magnitudes, count)).tolist())
        if levels is not None:
            levels = MappingProxyType({key: _levels(seen) for key, seen in levels.items()})
        if ranges is not None:
            ranges = MappingProxyType({key: _range(key, ends) for key, ends in ranges.items()})
        vars(self).update(
            intercept=float(intercept),
            terms=parsed,
            weights=_per_term("weights", weights, count),
            standardized_weights=standardized_weights,
            name=name,
            transform=transform,
            sign=int(sign),
            bounds=None if bounds is None else _bounds(bounds),
            levels=levels,
            units=units,
            scale=_size("scale", scale),
            magnitudes=magnitudes,
            amplification=_size("amplification", amplification),
            classes=None if classes is None else _classes(classes),
            exposure=exposure,
            loss=loss,
            ranges=ranges,
        )

    def _with_fit(
        self,
        terms: tuple[Term, ...],
        intercept: float,
        weights: Floats,
        standardized: Floats,
        magnitudes: tuple[float, ...],
        levels: dict[str, tuple[Level, ...]],
    ) -> Equation:
        """A copy of a new, unused equation with a fit's outcome, which needs no checks. It takes the arrays over."""
        weights.flags.writeable = standardized.flags.writeable = False
        fitted = object.__new__(Equation)
        vars(fitted).update(
            vars(self),
            terms=terms,
            intercept=intercept,
            weights=weights,
            standardized_weights=standardized,
            magnitudes=magnitudes,
            levels=MappingProxyType(levels) if levels else None,
        )
        return fitted

    @property
    def n_terms(self) -> int:
        """The number of terms, the intercept aside."""
        return len(self.terms)

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the columns that the equation reads, sorted."""
        return tuple(self._plan.features)

    @property
    def numeric_features(self) -> tuple[str, ...]:
        """Those of `features` that are read as numbers."""
        return tuple(self._plan.numeric)

    @property
    def text_features(self) -> tuple[str, ...]:
        """Those of `features` that are read as text."""
        return tuple(self._plan.text)

    @property
    def date_features(self) -> tuple[str, ...]:
        """Those of `features` that are read as dates."""
        return tuple(self._plan.dates)

    @cached_property
    def tables(self) -> Mapping[str, Lookup]:
        """Each lookup among the terms, by the short name under which it is printed."""
        taken = {self.name, self.exposure or ""}.union(*(term.features for term in self.terms))
        return MappingProxyType(named_lookups(self.terms, taken))

    @cached_property
    def formula(self) -> Term:
        """The whole right-hand side as one tree, at full precision. Its text, bounds and all, is a term."""
        return exact_formula(self)

    @cached_property
    def _plan(self) -> Plan:
        return Plan((self.formula,), self.levels, usual_ranges(self.ranges or {}))

    def ranked_terms(self) -> list[tuple[Term, float]]:
        """Each term with its weight, strongest first by standardised weight; in order if those are not known."""
        pairs = list(zip(self.terms, self.weights.tolist()))
        if self.standardized_weights is None:
            return pairs
        return [pairs[i] for i in np.argsort(-np.abs(self.standardized_weights), kind="stable")]

    def predict(self, table: Any) -> Floats:
        """The equation's value on each row of a frame, a mapping of columns or a 2-D array.

        A row on which the equation is undefined gets NaN. One warning counts such rows and names the terms, and tells
        of levels unseen in training and of rows far outside the training ranges.
        """
        columns, n_rows = self._plan.read(table)
        values, undefined, unusual = self._plan.run(columns, n_rows)
        predictions = values[:, 0]
        if undefined or unusual:
            problems = [undefined_rows(self, columns, predictions)] if undefined else []
            problems += unusual_cells(self._plan, columns, n_rows) if unusual else []
            warnings.warn("; ".join(problems), UserWarning, stacklevel=2)
        return predictions

    def refit(self, table: Any, target: Any, penalty: float = 0, sample_weight: Any = None) -> Equation:
        """The same terms with weights fitted to another table, under the same loss.

        Rows that lack a target, or a cell for which the terms have no stand-in, are left out with a warning.
        """
        from .fitting import refit

        return refit(self, table, target, penalty, sample_weight)

    def to_dict(self) -> dict[str, Any]:
        """The content of the model file, as plain JSON types."""
        from .model_file import encode

        return encode(self._state())

    @classmethod
    def from_dict(cls, document: Any) -> Equation:
        """The equation that `to_dict` described."""
        from .model_file import decode

        return cls(**decode(document))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the equation as JSON. If that fails, an earlier file at `path` is left intact."""
        from .model_file import write

        write(path, self.to_dict())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Equation:
        """Read a saved equation. Nothing in the file is run, and a faulty file raises ValueError."""
        from .model_file import loading

        with loading(path) as document:
            return cls.from_dict(document)

    def to_sympy(self) -> Any:
        """The SymPy expression for the target, over symbols named exactly as the columns."""
        from .exports.symbolic import to_sympy

        return to_sympy(exact_formula(self, guarded=False))

    def to_latex(self, terms_per_line: int | None = None, unicode: bool = False) -> str:
        """LaTeX for math mode, with amsmath.

        Args:
            terms_per_line: Break a longer equation into the lines of an `aligned` environment.
            unicode: Keep characters that pdfLaTeX cannot set, for XeLaTeX or MathJax, instead of showing their codes.
        """
        from .exports.latex import to_latex

        return to_latex(self, terms_per_line, unicode)

    def to_mathml(self) -> str:
        """An HTML fragment with one `<math>` element for each addend, so that lines can wrap between them."""
        from .exports.mathml import to_mathml

        return to_mathml(self)

    def to_python(self) -> str:
        """Source that defines `predict(columns)` for a mapping of names to columns, and needs only NumPy."""
        from .exports.python import to_python

        return to_python(self)

    def to_c(self, function: str = "predict") -> str:
        """C99 source of a function that takes `features` in order, as `double` or, for text, `const char *`."""
        from .exports.c import to_c

        return to_c(self, function)

    def to_sql(self, names: Mapping[str, str] | None = None) -> str:
        """A SQL expression, NULL where the equation is undefined. `names` maps features to other column names."""
        from .exports.sql import to_sql

        return to_sql(self, names or {})

    def to_excel(
        self, cells: Mapping[str, str] | Sequence[str] | None = None, tables: Mapping[str, str] | None = None
    ) -> str:
        """A spreadsheet formula, which gives an error value where the equation is undefined.

        Args:
            cells: The cell of each feature, such as `{"a": "C2"}`, or the sheet's header from column A on, with the
                data in row 2. By default the header is `features`.
            tables: For lookups too large for a formula, the range that holds each one's levels and values in two
                columns, by its name in `tables`: `{"A": "Levels!A1:B3000"}`.
        """
        from .exports.excel import to_excel

        return to_excel(self, self.features if cells is None else cells, tables or {})

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.to_latex(terms_per_line=3, unicode=True)}$"

    def __str__(self) -> str:
        return full_text(self)

    def __repr__(self) -> str:
        return f"Equation({one_line(self)!r})"

    def _state(self) -> dict[str, Any]:
        """The constructor's arguments, in order, with arrays as tuples."""
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        state.update({key: dict(state[key]) for key in ("levels", "ranges") if state[key] is not None})
        return {key: tuple(value.tolist()) if isinstance(value, np.ndarray) else value for key, value in state.items()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Equation) and self._state() == other._state()

    def __hash__(self) -> int:
        return hash((self.intercept, self.terms, self.name))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self._state().values())


def _per_term(label: str, values: ArrayLike, count: int) -> Floats:
    array = np.array(values, dtype=np.float64)
    if array.shape != (count,):
        raise ValueError(f"{label} needs one number for each of the {count} terms, but has shape {array.shape}")
    if not all(map(math.isfinite, array.tolist())):
        raise ValueError(f"{label} must be finite")
    array.flags.writeable = False
    return array


def _strings(label: str, values: Iterable[str]) -> tuple[str, ...]:
    strings = tuple(values)
    if isinstance(values, str) or not all(isinstance(value, str) for value in strings):
        raise TypeError(f"{label} must be given as a list of strings")
    return tuple(map(str, strings))


def _levels(values: Iterable[Level]) -> tuple[Level, ...]:
    levels = tuple(values)
    if not isinstance(values, str) and levels and all(isinstance(level, Real) for level in levels):
        return tuple(_per_term("levels", np.array(levels), len(levels)).tolist())
    return _strings("levels", values if isinstance(values, str) else levels)  # type: ignore[arg-type]


def _classes(values: Iterable[Any]) -> tuple[Label, ...]:
    labels = tuple(label.item() if isinstance(label, np.generic) else label for label in values)
    if isinstance(values, str) or len(labels) != 2 or labels[0] == labels[1]:
        raise ValueError(f"classes must be two different labels, not {values!r:.80}")
    return tuple(label if isinstance(label, Label) else str(label) for label in labels)


def _range(name: str, ends: Sequence[float]) -> Range:
    if len(ends) != 2 or not -math.inf < ends[0] <= ends[1] < math.inf:
        raise ValueError(f"ranges needs a finite (low, high) for column {name!r}, not {ends!r}")
    return float(ends[0]), float(ends[1])


def _size(label: str, value: float | None) -> float | None:
    if value is not None and not 0 <= value < math.inf:
        raise ValueError(f"{label} must be finite and not negative, not {value}")
    return None if value is None else float(value)


def _bounds(bounds: Sequence[float]) -> tuple[float, float] | None:
    if len(bounds) != 2 or not bounds[0] <= bounds[1] or math.inf in (bounds[0], -bounds[1]):
        raise ValueError(f"bounds must be (low, high) with low <= high, not {bounds!r}")
    return (float(bounds[0]), float(bounds[1])) if any(map(math.isfinite, bounds)) else None
