"""The columns from which the core grows terms."""

from __future__ import annotations

from collections import Counter

from ..subsets.library import classic_library
from ..subsets.searching import require_independent
from ..subsets.vocabulary import Vocabulary
from ..tables.columns import unknown_column
from ..tables.dataset import Dataset
from ..terms.tree import Term, column, indicator
from ..terms.values import defined_values
from .settings import FitSettings

MAX_LEVELS = 200
_LARGEST = 1e110
_CLASSIC_CELLS = 1 << 25
_CLASSIC_ZSCORE = 8.0


def require_usable_scales(rows: Dataset) -> None:
    """Raise an error naming a column whose squares would overflow or vanish."""
    for name, values in {**rows.numeric, rows.target_name: rows.target}.items():
        size = max(abs(float(values.min())), abs(float(values.max())))
        if size and not 1 / _LARGEST <= size <= _LARGEST:
            raise ValueError(f"column {name!r} has values of about {size:.0e}; rescale it to between 1e-100 and 1e100")


def plain_leaves(rows: Dataset) -> list[Term]:
    """The numeric columns, and an indicator for each of a text column's most frequent levels."""
    leaves = list(map(column, rows.numeric))
    for name, labels in rows.text.items():
        counts = Counter(labels.tolist())
        frequent = sorted(counts, key=lambda level: (-counts[level], level))[:MAX_LEVELS]
        leaves += [indicator(name, level) for level in sorted(frequent)]
    return leaves


def given_leaves(rows: Dataset, settings: FitSettings) -> list[Term]:
    """The terms that are used only as they are: the user's, and the classic vocabulary if it is asked for."""
    given = [*settings.include, *settings.extra_terms]
    for term in given:
        for name in sorted(term.features - rows.columns.keys()):
            if reason := "the target" if name == rows.target_name else rows.left_out_columns.get(name):
                raise ValueError(f"the term {term} reads {name!r}, which is not a feature: it is {reason}")
            raise unknown_column(name, list(rows.columns))
    n_rows = len(rows.target)
    if settings.include:
        require_independent(settings.include, defined_values(settings.include, rows.columns, n_rows))
    if settings.vocabulary == "classic":
        sizes = {arity: Vocabulary(rows.numeric, {}, arity, True).upper_bound() for arity in (3, 2)}
        arity = next((arity for arity, size in sizes.items() if size * n_rows <= _CLASSIC_CELLS), 1)
        listed = classic_library(rows.numeric, n_rows, arity, _CLASSIC_ZSCORE, True).terms if rows.numeric else ()
        given += [term for term in listed if term.size <= (settings.max_term_size or term.size)]
    return given
