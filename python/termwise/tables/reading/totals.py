"""Rows that summarise other rows. Taken for data, one of them would dominate a fit."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from ...support.arrays import Floats, Mask

_LABEL = (
    r"(?i)(.*\b(sub)?tota(l|ls|le|les|al|ux)\b.*|sum|summe|suma|somme|gesamt\w*|zwischensumme|итого|всего|合计|合計"
    r"|mean|average|avg|median|mittelwert|moyenne)\W*"
)
_TAIL = 5
_LONG_TABLE = 20


def is_summary_label(text: str) -> bool:
    """Whether a cell names a total or an average."""
    return len(text) < 60 and re.fullmatch(_LABEL, text) is not None


def find_totals(columns: Iterable[Floats], labelled: dict[int, str], n_rows: int) -> list[int]:
    """The positions of totals and subtotals, given the numeric columns and the rows that have a summary label.

    "Total" can be a real category, so a label alone is enough only at the foot of a long table, and only once. Other
    labelled rows, and an unlabelled last row, must add up the rows above them.
    """
    columns = list(columns)
    if n_rows < 3 or not columns:
        return []
    candidates = sorted({*labelled, n_rows - 1})
    repeats = Counter(labelled.values())
    totals: list[int] = []
    with np.errstate(all="ignore"):
        values = np.nan_to_num(np.array([column[candidates] for column in columns]).T)
        above = np.array([np.nancumsum(column)[candidates] for column in columns]).T - values
        counted = section = np.zeros(len(columns))
        for row, value, total in zip(candidates, values, above):
            if row in labelled:
                adds_up = _close(value, total - counted) | _close(value, total - section)
                alone_at_foot = row >= n_rows - _TAIL and repeats[labelled[row]] == 1
                found = row > 1 and (_mostly(adds_up, value) or (alone_at_foot and n_rows > _LONG_TABLE))
            else:
                # In a doubling series each value is nearly the sum of those before it, but only twice the largest.
                largest = np.array([np.fmax.reduce(np.abs(column[:row])) for column in columns])
                exact = _close(value, total, 1e-9) & (abs(value) > largest)
                adds_up = exact | (_close(value, total - counted) & (abs(value) > 2.5 * largest))
                found = row >= _TAIL and _mostly(adds_up, value) and adds_up.sum() >= min(2, np.count_nonzero(value))
            if found:
                totals.append(row)
                counted, section = counted + value, total + value
    return totals


def _close(value: Floats, total: Floats, tolerance: float = 5e-3) -> Mask:
    return np.less(abs(value - total), tolerance * abs(value))


def _mostly(adds_up: Mask, value: Floats) -> bool:
    return bool(2 * adds_up.sum() >= np.count_nonzero(value) > 0)
