"""The fitted equation."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..support.arrays import Floats
from ..tables.columns import list_names, select_columns
from ..terms.evaluation import Plan
from ..terms.parsing import as_term
from ..terms.rendering import TEXT
from ..terms.tree import Term, evaluate_terms
from .formula import exact_formula, readable_formula
from .transforms import TRANSFORMS


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Equation:
    """`name = sign * invert(intercept + sum of weight * term)`, in the units of the table. Immutable.

    Attributes:
        intercept: The constant addend.
        terms: The terms, in the order in which they are printed.
        weights: One weight for each term.
        standardized_weights: The weights of the standardised terms, if known.
        name: The left-hand side in renderings.
        transform: The key in `TRANSFORMS` that gives `invert`.
        sign: 1, or -1 for a negative target whose magnitude was transformed.
        bounds: The lowest and highest prediction, if any. One of them may be infinite.
        levels: For each text column, the levels seen in training; `predict` warns of any other.
        units: The units of the intercept and of each weight, shown in text and LaTeX. An empty one is not shown.
        scale: The standard deviation of the transformed target.
        magnitudes: Each term's largest absolute value in training. With `scale`, it sets how many digits are
            printed; without either, all are.
        amplification: `Transform.amplification` of the training targets. Without it, an equation with a transform
            prints at least eight digits.
    """

    intercept: float
    terms: tuple[Term, ...]
    weights: Floats
    standardized_weights: Floats | None
    name: str
    transform: str
    sign: int
    bounds: tuple[float, float] | None
    levels: Mapping[str, tuple[str, ...]] | None
    units: tuple[str, ...] | None
    scale: float | None
    magnitudes: tuple[float, ...] | None
    amplification: float | None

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
        levels: Mapping[str, Iterable[str]] | None = None,
        units: Iterable[str] | None = None,
        scale: float | None = None,
        magnitudes: ArrayLike | None = None,
        amplification: float | None = None,
    ) -> None:
        if isinstance(terms, str):
            raise TypeError("terms must be a list of terms, not one string")
        parsed = tuple(map(as_term, terms))
        count = len(parsed)
        if not math.isfinite(intercept):
            raise ValueError(f"the intercept must be finite, not {intercept}")
        if not isinstance(name, str):
            raise TypeError(f"name must be a string, not {type(name).__name__}")
        if transform not in TRANSFORMS:
            raise ValueError(f"unknown transform {transform!r}; the transforms are {', '.join(TRANSFORMS)}")
        if sign not in (1, -1):
            raise ValueError(f"sign must be 1 or -1, not {sign!r}")
        if units is not None and len(units := _strings("units", units)) != count + 1:
            raise ValueError(f"units needs {count + 1} entries, one for the intercept and one for each weight")
        if standardized_weights is not None:
            standardized_weights = _per_term("standardized_weights", standardized_weights, count)
        if magnitudes is not None:
            magnitudes = tuple(np.abs(_per_term("magnitudes", magnitudes, count)).tolist())
        if levels is not None:
            levels = MappingProxyType({key: _strings("levels", seen) for key, seen in levels.items()})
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
        )

    def _with_fit(
        self,
        terms: tuple[Term, ...],
        intercept: float,
        weights: Floats,
        standardized: Floats,
        magnitudes: tuple[float, ...],
        levels: dict[str, tuple[str, ...]],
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

    @cached_property
    def formula(self) -> Term:
        """The whole right-hand side as one tree, at full precision."""
        return exact_formula(self)

    @cached_property
    def _plan(self) -> Plan:
        return Plan((self.formula,))

    def ranked_terms(self) -> list[tuple[Term, float]]:
        """Each term with its weight, strongest first by standardised weight; in order if those are not known."""
        pairs = list(zip(self.terms, self.weights.tolist()))
        if self.standardized_weights is None:
            return pairs
        return [pairs[i] for i in np.argsort(-np.abs(self.standardized_weights), kind="stable")]

    def predict(self, table: Any) -> Floats:
        """The equation's value on each row of a frame, a mapping of columns or a 2-D array.

        A row on which the equation is undefined gets NaN, and one warning names the terms and counts the rows.
        """
        plan = self._plan
        columns, n_rows = select_columns(table, plan.numeric, plan.text)
        values, undefined = plan.run(columns, n_rows)
        predictions = values[:, 0]
        problems = self._unseen_levels(columns)
        if undefined:
            problems.insert(0, self._undefined_rows(columns, np.isnan(predictions)))
        if problems:
            warnings.warn("; ".join(problems), UserWarning, stacklevel=2)
        return predictions

    def _undefined_rows(self, columns: Mapping[str, Any], rows: Any) -> str:
        gaps = np.isnan(evaluate_terms(self.terms, {name: cells[rows] for name, cells in columns.items()}))
        causes = [f"{term} is undefined on {count}" for term, count in zip(self.terms, gaps.sum(axis=0)) if count]
        if others := rows.sum() - gaps.any(axis=1).sum():
            causes.append(f"the formula for {TEXT.column(self.name)} is undefined or overflows on {others}")
        return f"{rows.sum()} of {rows.size} predictions are NaN: {', '.join(causes)}"

    def _unseen_levels(self, columns: Mapping[str, Any]) -> list[str]:
        problems = []
        for name in self._plan.text:
            if self.levels and name in self.levels:
                unseen = sorted(set(columns[name].tolist()).difference(self.levels[name], (None,)))
                if unseen:
                    shown = list_names(unseen, limit=5)
                    problems.append(f"column {name!r} has levels unseen in training, which match no indicator: {shown}")
        return problems

    def refit(self, table: Any, target: Any, penalty: float = 0) -> Equation:
        """The same terms with weights fitted to another table."""
        from .fitting import refit

        return refit(self, table, target, penalty)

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
        from .model_file import read

        try:
            return cls.from_dict(read(path))
        except ValueError as error:
            raise ValueError(f"cannot load the model {os.fspath(path)!r}: {error}") from None

    def to_sympy(self) -> Any:
        """The SymPy expression for the target, over symbols named exactly as the columns."""
        from .exports.symbolic import to_sympy

        return to_sympy(self.formula)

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

    def to_excel(self, cells: Mapping[str, str] | Sequence[str] | None = None) -> str:
        """A spreadsheet formula, which gives an error value where the equation is undefined.

        Args:
            cells: The cell of each feature, such as `{"a": "C2"}`, or the sheet's header from column A on, with the
                data in row 2. By default the header is `features`.
        """
        from .exports.excel import to_excel

        return to_excel(self, self.features if cells is None else cells)

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.to_latex(terms_per_line=3, unicode=True)}$"

    def __str__(self) -> str:
        return f"{TEXT.column(self.name)} = {readable_formula(self, with_units=True)}"

    def __repr__(self) -> str:
        return f"Equation({str(self)!r})"

    def _state(self) -> dict[str, Any]:
        """The constructor's arguments, in order, with arrays as tuples."""
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        state["levels"] = None if self.levels is None else dict(self.levels)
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


def _size(label: str, value: float | None) -> float | None:
    if value is not None and not 0 <= value < math.inf:
        raise ValueError(f"{label} must be finite and not negative, not {value}")
    return None if value is None else float(value)


def _bounds(bounds: Sequence[float]) -> tuple[float, float] | None:
    if len(bounds) != 2 or not bounds[0] <= bounds[1] or math.inf in (bounds[0], -bounds[1]):
        raise ValueError(f"bounds must be (low, high) with low <= high, not {bounds!r}")
    return (float(bounds[0]), float(bounds[1])) if any(map(math.isfinite, bounds)) else None
