"""The values of terms on a table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..support.arrays import Floats
from ..tables.columns import Column
from .evaluation import Plan, Range, evaluate_terms
from .parsing import as_term
from .tree import Term


class UndefinedTerm(ValueError):
    """A term has no finite value on some row."""

    def __init__(self, term: Term) -> None:
        super().__init__(term)
        self.term = term

    def __str__(self) -> str:
        return f"the term {self.term} is undefined or not finite on some rows of the table"


def as_terms(terms: Iterable[Term | str] | Term | str) -> list[Term]:
    """Terms from any mix of terms and text; one alone stands for a list of one."""
    return [as_term(term) for term in ([terms] if isinstance(terms, (Term, str)) else terms)]


def columns_for(terms: Iterable[Term], table: Any) -> tuple[dict[str, Column], int]:
    """The columns of `table` that the terms read, and its number of rows."""
    return Plan(terms).read(table)


def levels_of(columns: Mapping[str, Column]) -> dict[str, tuple[str, ...]]:
    """The sorted levels of each text column."""
    return {name: tuple(sorted(set(values) - {None})) for name, values in columns.items() if values.dtype == object}


def ranges_of(columns: Mapping[str, Column]) -> dict[str, Range]:
    """The lowest and highest value of each column of numbers that has any, as `Equation.ranges` holds them."""
    ends = {
        name: (float(np.fmin.reduce(values)), float(np.fmax.reduce(values)))
        for name, values in columns.items()
        if values.dtype != object and len(values)
    }
    return {name: (low, high) for name, (low, high) in ends.items() if np.isfinite([low, high]).all()}


def term_values(terms: Sequence[Term], columns: Mapping[str, Column], n_rows: int) -> Floats:
    """`evaluate_terms`, also where the terms read no column."""
    return evaluate_terms(terms, columns or {"": np.empty(n_rows)})


def defined_values(terms: Sequence[Term], columns: Mapping[str, Column], n_rows: int) -> Floats:
    """The terms' values, or an error that names a term which is undefined on some row."""
    values = term_values(terms, columns, n_rows)
    for j in np.flatnonzero(np.isnan(values).any(axis=0))[:1]:
        raise UndefinedTerm(terms[j])
    return values
