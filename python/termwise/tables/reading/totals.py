"""Rows that sum up other rows. Taken for data, one of them would dominate a fit."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ...support.arrays import Column, Floats, Mask
from ..cells import Cells

_SUMS = (
    "sum",
    "summe",
    "suma",
    "somme",
    "gesamt",
    "gesamtsumme",
    "gesamtergebnis",
    "zwischensumme",
    "итого",
    "всего",
    "合计",
    "合計",
)
_MEANS = ("mean", "average", "avg", "mittelwert", "moyenne")
_LABEL = rf"(?i)\b(sub)?tota(l|ls|le|les|al|ux)\b|^\s*({'|'.join(_SUMS + _MEANS)})\W*$"
# A total of rounded values is off by up to this share.
_ROUNDING = 5e-3
_FEWEST_ROWS = 5


class Totals:
    """Finds totals, subtotals and averages in a table whose rows are shown to it in order, a block at a time."""

    def __init__(self, width: int) -> None:
        self._rows = 0
        self._sum, self._section, self._largest, self._count = np.zeros((4, width))

    def find(self, numbers: Sequence[Floats], columns: Sequence[Column | Cells], last: bool) -> list[int]:
        """The positions of the labelled rows, and of the `last` block's last row, that do add up the rows above."""
        n_rows = len(columns[0])
        labels = _labels(columns)
        found, done = [], 0
        with np.errstate(all="ignore"):
            for row in sorted({*labels, *([n_rows - 1] if last else [])}) if numbers else ():
                self._add([column[done:row] for column in numbers])
                is_total = self._sums_up(np.nan_to_num([column[row] for column in numbers]), labels.get(row))
                if is_total:
                    found.append(row)
                    self._section = self._sum.copy()
                done = row + is_total
            self._add([column[done:] for column in numbers])
        # Where other rows with the same label add up to nothing, it is a category, and a match is chance.
        categories = {labels[row] for row in labels.keys() - set(found)}
        return [row for row in found if labels.get(row) not in categories]

    def _add(self, columns: Sequence[Floats]) -> None:
        if columns and len(columns[0]):
            self._rows += len(columns[0])
            for number, column in enumerate(columns):
                present = column[~np.isnan(column)] if np.isnan(total := column.sum()) else column
                self._sum[number] += total if present is column else present.sum()
                self._count[number] += len(present)
                self._largest[number] = max(self._largest[number], present.max(initial=0), -present.min(initial=0))

    def _sums_up(self, value: Floats, label: str | None) -> bool:
        filled = np.count_nonzero(value)
        if label is None:
            # In a doubling series each value is nearly the sum of those before it, but only twice the largest.
            size = abs(value) / self._largest
            matches = (_close(value, self._sum, 1e-9) & (size > 1)) | (_close(value, self._sum) & (size > 2.5))
            return bool(self._rows >= _FEWEST_ROWS and matches.sum() >= max(min(2, filled), filled / 2, 1))
        if label.strip().lower().startswith(_MEANS) and "tota" not in label.lower():
            return bool(self._rows >= _FEWEST_ROWS and _close(value, self._sum / self._count).sum() == filled > 0)
        matches = _close(value, self._sum) | _close(value, self._sum - self._section)
        return bool(self._rows > 1 and 2 * matches.sum() >= filled > 0)


def _labels(columns: Sequence[Column | Cells]) -> dict[int, str]:
    """The rows in which some cell speaks of a total or an average."""
    labels = {}
    for cells in columns:
        joined = "".join(cells.spellings).lower() if isinstance(cells, Cells) else ""
        if isinstance(cells, Cells) and any(word in joined for word in ("tota", *_SUMS, *_MEANS)):
            codes = [code for code, text in enumerate(cells.spellings) if re.search(_LABEL, text)]
            for row in np.flatnonzero(np.isin(cells.codes, codes)).tolist():
                labels[row] = cells.spellings[cells.codes[row]]
    return labels


def _close(value: Floats, total: Floats, tolerance: float = _ROUNDING) -> Mask:
    return np.less(abs(value - total), tolerance * abs(value))
