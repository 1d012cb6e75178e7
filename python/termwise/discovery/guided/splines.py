"""The flexible forms with which a search begins."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from ...tables.dataset import Dataset
from ...terms import tree
from ...terms.tree import Term
from .forms import Candidate

LEVEL = "#"
"""The name of the constant term, after its prefix."""
_MOST_KNOTS = 6


def plane(rows: Dataset, prefix: str, slopes: bool) -> Term:
    """A constant, and if asked a slope in each standardised column."""
    lines = _standardised(rows) if slopes else {}
    return tree.total(
        [tree.free(prefix + LEVEL), *(tree.free(f"{prefix}/{name}") * line for name, line in lines.items())]
    )


def spline(rows: Dataset, prefix: str, starts: Mapping[str, float], size: int) -> Candidate:
    """A quadratic spline in each column, with the products of pairs, in about `size` terms; at 0, a constant.

    `starts` holds the constants of a `plane`. Only a spline's constant term may vary by level.
    """
    lines = _standardised(rows)
    distinct = {name: np.unique(line.evaluate(rows.columns)) for name, line in lines.items()}
    bends = [tree.indicator(name, level) for name in rows.codes for level in rows.levels[name][1:]]
    bends += [line**2 for name, line in lines.items() if len(distinct[name]) > 2]
    bends += [first * second for first, second in combinations(lines.values(), 2)]
    room = max(size - 1 - len(lines), 0)
    spare = room - len(bends)
    for name, line in lines.items():
        count = min(spare // len(lines), _MOST_KNOTS, len(distinct[name]) - 3)
        knots = np.quantile(distinct[name], np.linspace(0, 1, max(count, 0) + 2)[1:-1])
        bends += [tree.apply("hinge", line - knot) ** 2 for knot in knots]
    terms = {f"{prefix}/{name}": line for name, line in lines.items() if size}
    terms |= {f"{prefix}{LEVEL}{index}": term for index, term in enumerate(bends[:room])}
    shared = frozenset(terms or [prefix + LEVEL])
    terms[prefix + LEVEL] = tree.constant(1)
    term = tree.total([tree.free(name) * term for name, term in terms.items()])
    values = {name: np.array([starts.get(name, 0.0)]) for name in terms}
    return Candidate(term, values, 0, shared=shared, is_provisional=len(terms) > 1)


def _standardised(rows: Dataset) -> dict[str, Term]:
    """Each column of numbers or dates that varies, with a mean of 0 and a standard deviation of 1."""
    leaves = {name: tree.column(name) for name in rows.numeric} | {name: tree.days(name) for name in rows.dates}
    cells = {name: rows.columns[name].astype(float) for name in leaves}
    return {
        name: (leaf - cells[name].mean()) / cells[name].std() for name, leaf in leaves.items() if np.ptp(cells[name])
    }
