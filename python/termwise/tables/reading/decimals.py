"""The decimal mark of each column of a file."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from ..cells import Cells, is_missing, read_number, read_numbers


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
            texts = [value for value in cells.values if isinstance(value, str)]
            marked = [text for text in texts if "," in text or "." in text and not is_missing(text)]
            if not marked:
                continue
            point, comma = (set(read_numbers(marked, mark)[1]) for mark in ".,")
            if len(point) != len(comma) and cells.share(is_number) >= 0.5:
                marks.setdefault(name, "." if len(point) < len(comma) else ",")
            for index in set(range(len(marked))) - point - comma if name in needed else ():
                unclear.setdefault((name, "," if "," in marked[index] else "."), marked[index])
        if len(set(marks.values())) == 1:
            return marks, next(iter(marks.values()))
    for (name, mark), text in unclear.items():
        if marks or mark in doubtful:
            raise ValueError(
                f"{text!r} in column {name!r} could have a decimal mark or a thousands separator; "
                "give --decimal point or --decimal comma"
            )
    return marks, "."


def is_number(text: str) -> bool:
    """Whether `text` is a number, or a missing one, with either decimal mark."""
    return read_number(text) is not None or read_number(text, ",") is not None
