"""Candidate terms together with their values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .. import _core
from ..support.arrays import Floats, Indices
from ..support.control import control
from ..tables.columns import Column
from ..tables.features import finite_columns
from ..terms.evaluation import evaluate_terms
from ..terms.tree import Term
from ..terms.values import as_terms, columns_for, defined_values, levels_of
from .vocabulary import Vocabulary

MAX_TERMS = 1_000_000
MAX_BYTES = 4 << 30
_LEAST_SPREAD = 1e-9
_BATCH_CELLS = 1 << 18


class Library:
    """Terms, given as `Term` or text, and their values on a table.

    Attributes:
        terms: The terms.
        matrix: Their raw values, rows by terms.
        feature_groups: An id per term, shared by terms over the same two or more features; -1 for the others.
        levels: The levels of each text column.
    """

    def __init__(self, terms: Iterable[Term | str], table: Any) -> None:
        parsed = as_terms(terms)
        columns, n_rows = columns_for(parsed, table)
        _require_room(len(parsed), n_rows)
        self._set(parsed, defined_values(parsed, columns, n_rows), columns)

    def _set(self, terms: Sequence[Term], matrix: Floats, columns: Mapping[str, Column]) -> None:
        self.terms = tuple(terms)
        self.matrix = matrix
        self.levels = levels_of(columns)
        ids: dict[frozenset[str], int] = {}
        self.feature_groups: Indices = np.array(
            [ids.setdefault(term.features, len(ids)) if len(term.features) > 1 else -1 for term in terms], np.int64
        )

    @cached_property
    def names(self) -> list[str]:
        """The terms as text."""
        return [str(term) for term in self.terms]

    def __len__(self) -> int:
        return len(self.terms)

    def __repr__(self) -> str:
        return f"Library({len(self)} terms on {len(self.matrix)} rows)"


def build_library(table: Any, max_arity: int = 3, max_abs_zscore: float = 8.0) -> Library:
    """The classic vocabulary over every column of `table`, with an indicator for each level of a text column.

    A term is left out if it is undefined on some row, is constant, has a row more than `max_abs_zscore` standard
    deviations from its mean (plain columns and indicators excepted), or is the same as an earlier one.
    """
    return classic_library(*finite_columns(table), max_arity, max_abs_zscore)


def classic_library(
    columns: Mapping[str, Column],
    n_rows: int,
    max_arity: int,
    max_abs_zscore: float,
    raw_pairs: bool = False,
    given: Sequence[Term] = (),
) -> Library:
    """`build_library` on columns that are already checked. The `given` terms come first, and always stay."""
    if n_rows < 2:
        raise ValueError(f"a library needs at least 2 rows, but the table has {n_rows}")
    if not max_abs_zscore > 0:
        raise ValueError(f"max_abs_zscore must be positive, not {max_abs_zscore}")
    numeric = {name: values for name, values in columns.items() if values.dtype != object}
    vocabulary = Vocabulary(numeric, levels_of(columns), max_arity, raw_pairs)
    _require_room(vocabulary.upper_bound(), n_rows)
    candidates = [term for term in dict.fromkeys(vocabulary) if term not in given]

    terms = list(given)
    matrix = np.empty((n_rows, len(terms) + len(candidates)), order="F")
    matrix[:, : len(terms)] = defined_values(given, columns, n_rows)
    step = max(1, _BATCH_CELLS // n_rows)
    for first in range(0, len(candidates), step):
        batch = candidates[first : first + step]
        values = evaluate_terms(batch, columns)
        admitted = _admitted(values, np.array([not term.args for term in batch]), max_abs_zscore)
        matrix[:, len(terms) : len(terms) + len(admitted)] = values[:, admitted]
        terms += [batch[j] for j in admitted]
    if not terms:
        raise ValueError("no usable feature column: every column is constant, a date or an identifier")

    kept = sorted({*range(len(given)), *_core.distinct_columns(matrix[:, : len(terms)], control())})
    for position, j in enumerate(kept):
        if position != j:
            matrix[:, position] = matrix[:, j]
    library = Library.__new__(Library)
    library._set([terms[j] for j in kept], matrix[:, : len(kept)], columns)
    return library


def _admitted(values: Floats, plain: Any, max_abs_zscore: float) -> list[int]:
    with np.errstate(all="ignore"):
        mean, spread, low, high = values.mean(axis=0), values.std(axis=0), values.min(axis=0), values.max(axis=0)
        tame = (spread > _LEAST_SPREAD * np.abs(mean)) & (
            np.maximum(high - mean, mean - low) <= max_abs_zscore * spread
        )
    return list(np.flatnonzero(np.isfinite(spread) & (high > low) & (plain | tame)).tolist())


def _require_room(n_terms: int, n_rows: int) -> None:
    if n_terms > MAX_TERMS or 8 * n_terms * n_rows > MAX_BYTES:
        raise ValueError(
            f"a library of {n_terms:,} terms on {n_rows:,} rows is past the limit of {MAX_TERMS:,} terms and "
            f"{MAX_BYTES >> 30} GiB: lower max_arity, use fewer columns or rows, or let fit grow its terms"
        )
