"""The lookups of an equation: their short names, and the tables that are shown beneath it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from string import ascii_uppercase
from typing import NamedTuple

from ..terms.leaves import Level, Lookup
from ..terms.rendering import level_text
from ..terms.tree import Term, nodes

# What a reader can take in. `Equation.tables` has the rest.
_MOST_ROWS = 24
_WIDEST_LEVELS = 90


class ShownTable(NamedTuple):
    """All the lookups on one column: a row has some levels in words, and each lookup's value if it has one."""

    column: str
    letters: list[str]
    rows: list[tuple[str, tuple[float | None, ...]]]


def named_lookups(terms: Iterable[Term], taken: Collection[str]) -> dict[str, Lookup]:
    """Each distinct lookup under a capital letter that is not `taken`."""
    names = (f"{letter}{lap or ''}" for lap in count() for letter in ascii_uppercase)
    lookups = dict.fromkeys(node for term in terms for node in nodes(term) if node.op == "lookup")
    return dict(zip((name for name in names if name not in taken), (node.value for node in lookups)))


def shown_tables(lookups: Mapping[str, Lookup]) -> list[ShownTable]:
    """One table for each column, with a row for each set of levels that share all their values."""
    by_column: defaultdict[tuple[str, bool], dict[str, Lookup]] = defaultdict(dict)
    for letter, lookup in lookups.items():
        by_column[lookup.column, lookup.is_text][letter] = lookup
    return [ShownTable(name, list(own), _rows(list(own.values()))) for (name, _), own in by_column.items()]


def _rows(lookups: list[Lookup]) -> list[tuple[str, tuple[float | None, ...]]]:
    listed = [(lookup.values, lookup.other) for lookup in lookups]
    alike: defaultdict[tuple[float, ...], list[Level]] = defaultdict(list)
    for level in sorted({level for values, _ in listed for level in values}):
        alike[tuple(values.get(level, other) for values, other in listed)].append(level)
    rows: list[tuple[str, tuple[float | None, ...]]] = [(_listing(alike[row]), row) for row in sorted(alike)]
    if len(rows) > _MOST_ROWS:
        half = _MOST_ROWS // 2
        rows[half:-half] = [(f"... {len(rows) - 2 * half} more rows", (None,) * len(lookups))]
    gaps, others = tuple(lookup.missing for lookup in lookups), tuple(lookup.other for lookup in lookups)
    if gaps == others:
        return [*rows, ("missing, other", others)]
    if any(gap is not None for gap in gaps):
        rows.append(("missing", gaps))
    return [*rows, ("other", others)]


def _listing(levels: list[Level]) -> str:
    text = level_text(levels[0])
    for shown, level in enumerate(levels[1:], 1):
        if len(longer := f"{text}, {level_text(level)}") > _WIDEST_LEVELS:
            return f"{text} and {len(levels) - shown} more"
        text = longer
    return text
