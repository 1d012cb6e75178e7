"""A user's own system, read and checked."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from ..support.arrays import Floats
from ..tables.columns import Table, list_names, unknown_column
from ..terms import tree
from ..terms.constants import bind, free_constants
from ..terms.leaves import Free
from ..terms.parsing import as_term
from ..terms.tree import Term
from .rows import Rows, read_numbers
from .simulation import initial_value
from .variables import Variables

_KEPT_FORMS = 256
_parsed = lru_cache(maxsize=_KEPT_FORMS)(as_term)


def read_forms(forms: Mapping[str, str | Term], rows: Rows) -> dict[str, Term]:
    """Each state's rate. If the times are dates, the time's name stands for the days since the first."""
    if not hasattr(forms, "items") or not forms:
        raise TypeError("forms must map the name of each state to its rate, such as {'x': '-{k}*x'}")
    terms = {str(state): _parsed(form if isinstance(form, (str, Term)) else str(form)) for state, form in forms.items()}
    if rows.origin is None:
        return terms
    time, days = tree.column(rows.time), tree.days(rows.time, rows.origin)
    return {state: tree.rewritten(term, lambda node: days if node == time else node) for state, term in terms.items()}


def inputs_of(terms: Mapping[str, Term], known: tuple[str, ...], table: Table) -> tuple[str, ...]:
    """The other columns that the forms read."""
    names = sorted({name for term in terms.values() for name in term.features} - set(known))
    for name in names:
        if name not in table.names():
            raise unknown_column(name, list(dict.fromkeys([*known, *table.names()])))
    return tuple(names)


def with_starts(
    forms: Mapping[str, str | Term], terms: Mapping[str, Term], start: Mapping[str, float] | None
) -> tuple[list[Term], list[Free]]:
    """The terms with these starting values, and their constants in the order in which the forms name them."""
    constants = {free.name: free for free in free_constants(terms.values())}
    for free in constants.values():
        if free.by is not None:
            raise ValueError(
                f"the constant {free.name!r} varies by {free.by!r}; a system's constants hold for all runs"
            )
    for name, value in (start or {}).items():
        if name not in constants:
            raise ValueError(f"start names {name!r}, which is no constant; those are {list_names(list(constants))}")
        constants[name] = tree.free(name, value).value
    starts = {name: tree.free(name, constants[name].start) for name in start or ()}
    text = " ".join(map(str, forms.values()))

    def place(free: Free) -> float:
        found = re.search(rf"\{{\s*`?{re.escape(free.name)}(?!\w)", text)
        return found.start() if found else math.inf

    return [bind(term, starts) if starts else term for term in terms.values()], sorted(constants.values(), key=place)


def initial_values(initial: Mapping[str, Any] | None, variables: Variables, table: Table, rows: Rows) -> Floats:
    """A row for each run, with NaN where a state's value is to be fitted. A column's name gives its first value."""
    values = np.full((len(rows.starts), len(variables.solved)), np.nan)
    if initial is None:
        return values
    if not hasattr(initial, "items"):
        raise TypeError(f"initial must map the names of states to values, not be a {type(initial).__name__}")
    variables.require_solved(initial.keys(), "initial")
    for state, value in initial.items():
        given = read_numbers(table, value, rows)[rows.starts] if isinstance(value, str) else initial_value(state, value)
        values[:, variables.solved.index(state)] = given
    return values
