"""The decimal mark of each column of a file."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import filterfalse, islice

from ..cells import Cells, is_missing, read_number

_PLAIN = re.compile(r"[-+]?\d*(?:[.,]\d*)?(?:[eE][-+]?\d+)?")
_GROUPED = re.compile(r"[.,]\d{3}(?!\d)")
_WITNESSES = 5


def decimal_marks(
    samples: Iterable[Mapping[str, Cells]], needed: Collection[str], doubtful: str
) -> tuple[dict[str, str], str]:
    """The mark of each column whose own cells show it, and the mark of the others.

    `samples` are read until they show one mark. If they show none, a cell that reads both ways and has one of the
    `doubtful` marks is an error. If they show both, so is any cell that reads both ways.
    """
    marks: dict[str, str] = {}
    unclear: dict[tuple[str, str], str] = {}
    for sample in samples:
        for name, cells in sample.items():
            texts = [value for value in cells.values if isinstance(value, str) and ("," in value or "." in value)]
            if (mark := _shown_mark(texts)) and holds_numbers(cells):
                marks.setdefault(name, mark)
            for text in filter(_GROUPED.search, texts) if name in needed else ():
                key = name, "," if "," in text else "."
                if key not in unclear and _marks(text) == ".,":
                    unclear[key] = text if holds_numbers(cells) else ""
        if len(set(marks.values())) == 1:
            return marks, next(iter(marks.values()))
    for (name, mark), text in unclear.items():
        if text and (marks or mark in doubtful):
            raise ValueError(
                f"{text!r} in column {name!r} could have a decimal mark or a thousands separator; "
                "give --decimal point or --decimal comma"
            )
    return marks, "."


def is_number(text: str) -> bool:
    """Whether `text` is a number, or a missing one, with either decimal mark."""
    return read_number(text) is not None or read_number(text, ",") is not None


def _marks(text: str) -> str:
    """The decimal marks with which `text` is a number."""
    return "".join(mark for mark in ".," if read_number(text, mark) is not None)


def _shown_mark(texts: list[str]) -> str | None:
    """The mark that most of the first few texts which can be read in only one way have."""
    shown = Counter(islice((marks for marks in map(_marks, texts) if len(marks) == 1), _WITNESSES))
    return None if shown["."] == shown[","] else max(".,", key=shown.__getitem__)


def is_plain(cells: Cells) -> bool:
    """Whether each value is missing or is only digits, a decimal mark and an exponent, which Arrow reads itself."""
    return all(map(is_missing, filterfalse(_PLAIN.fullmatch, cells.spellings)))


def holds_numbers(cells: Cells) -> bool:
    """Whether at least half of the cells that have a value are numbers."""
    return is_plain(cells) or cells.share(is_number) >= 0.5
