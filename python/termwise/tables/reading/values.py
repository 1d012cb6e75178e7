"""A file's cells as the values of columns."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from ...support.arrays import Column, Floats
from ..cells import Cells, is_missing, read_number
from ..columns import as_cells
from .header import clean

# A code such as 007 is more than its number.
_PADDED = r"0\d+$"


def with_numbers(column: Column | Cells, mark: str) -> tuple[Floats, Column | Cells]:
    """A column's numbers, and the column itself: those numbers, or `Cells` if there are words among them."""
    if not isinstance(column, Cells):
        return column, column
    numbers, words = column.value_numbers(mark)
    if not words:
        return (found := numbers[column.codes]), found
    pairs = zip(column.values, numbers.tolist(), column.spellings)
    values = [value if math.isnan(number) or re.match(_PADDED, text) else number for value, number, text in pairs]
    for code in words:
        # What follows reads text with a decimal point, so a number with the wrong mark must stay a word.
        if isinstance(values[code], str) and read_number(values[code]) is not None:
            values[code] += " (among decimal commas)"
    return numbers[column.codes], replace(column, values=values)


def cleaned(column: Column | Cells) -> Column | Cells:
    """A column without spaces around its text."""
    if not isinstance(column, Cells):
        return column
    texts = column.spellings
    if "".join(texts).isascii() and list(map(str.strip, texts)) == texts:
        return column
    values = [clean(value) if isinstance(value, str) else value for value in column.values]
    return column if values == column.values else Cells.joined([Cells(values, column.codes)])


def joined(pieces: list[Any], name: str) -> Column | Cells:
    """One column from its piece in each block."""
    if not any(isinstance(piece, Cells) for piece in pieces):
        return np.concatenate(pieces)
    declared = any(isinstance(piece, Cells) and piece.declared for piece in pieces)
    return replace(Cells.joined([as_cells(piece, name) for piece in pieces]), declared=declared)


def numbers_as_labels(cells: Cells, mark: str) -> Cells:
    """Labels as numbers if that loses nothing, so that exports match them in a column of numbers."""
    numbers, words = cells.value_numbers(mark)
    present = numbers[~np.isnan(numbers)]
    spelled = any(re.match(r"0\d|[^-\d]", text) and not is_missing(text) for text in cells.spellings)
    if words or spelled or not 0 < len(present) == len(np.unique(present)) or abs(present).max() >= 2**53:
        return cells
    return Cells(numbers.tolist(), cells.codes)
