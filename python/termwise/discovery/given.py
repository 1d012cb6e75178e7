"""The terms that a fit is given: the user's, and the classic vocabulary if that is asked for."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..subsets.library import classic_library
from ..subsets.searching import require_independent
from ..subsets.vocabulary import Vocabulary
from ..tables.columns import unknown_column
from ..tables.dataset import Dataset
from ..terms.constants import bind, free_constants
from ..terms.tree import Term, free, match, total
from ..terms.values import defined_values
from .forms.given import label_of

_CLASSIC_ROWS = 20_000
_CLASSIC_TERMS_PER_SECOND = 4000  # of a time limit, since building them cannot be cut short
_CLASSIC_CELLS = 1 << 25  # 256 MiB of term values
_CLASSIC_ZSCORE = 8.0


def require_feature(rows: Dataset, name: str, reader: str) -> None:
    """Raise an error that says why a column which the user names is no feature."""
    if name in rows.numeric or name in rows.codes or name in rows.dates:
        return
    if reason := "the target" if name == rows.target_name else rows.left_out_columns.get(name):
        raise ValueError(f"{reader} reads {name!r}, which is not a feature: it is {reason}")
    raise unknown_column(name, list(rows.columns))


def checked_terms(rows: Dataset, terms: Sequence[Term], independent: bool) -> list[Term]:
    """The user's terms, with a constant that varies by level written out as one for each level."""
    for term in terms:
        for name in sorted(term.features):
            require_feature(rows, name, f"the term {term}")
    fixed = [term for term in terms if not free_constants([term])]
    if fixed:
        columns = {name: rows.columns[name] for term in fixed for name in term.features}
        complete = np.ones(len(rows.target), bool)
        for name, cells in columns.items():
            complete &= rows.codes[name] >= 0 if name in rows.codes else ~np.isnan(cells)
        values = defined_values(fixed, {name: cells[complete] for name, cells in columns.items()}, int(complete.sum()))
        if independent and complete.all():
            require_independent(fixed, values)
    by_level = {}
    for name, start, by in free_constants(terms):
        if by is not None and by not in rows.levels:
            raise ValueError(f"the constant {{{name}:{by}}} needs levels; pass categorical=[{by!r}]")
        if by is not None:
            by_level[name] = total(free(label_of(name, level), start) * match(by, level) for level in rows.levels[by])
    return [bind(term, by_level) for term in terms] if by_level else list(terms)


def classic_terms(rows: Dataset, max_size: int | None, seconds: float | None) -> list[Term]:
    """The classic vocabulary over the numeric columns, at the highest arity that fits in memory and in time."""
    if not rows.numeric:
        return []
    step = -(-len(rows.target) // _CLASSIC_ROWS)
    columns = {name: values[::step].astype(float) for name, values in rows.numeric.items()}
    columns = {name: np.nan_to_num(values, nan=np.nanmedian(rows.numeric[name])) for name, values in columns.items()}
    n_rows = len(rows.target[::step])
    sizes = {arity: Vocabulary(columns, {}, arity, True).upper_bound() for arity in (3, 2)}
    most = min(_CLASSIC_CELLS / n_rows, float("inf") if seconds is None else seconds * _CLASSIC_TERMS_PER_SECOND)
    arity = next((arity for arity, size in sizes.items() if size <= most), 1)
    listed = classic_library(columns, n_rows, arity, _CLASSIC_ZSCORE, True).terms
    return [term for term in listed if term.args and term.size <= (max_size or term.size)]
