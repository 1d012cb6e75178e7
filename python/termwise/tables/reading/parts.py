"""What every kind of file yields: runs of records."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...support.arrays import Column
from ..cells import Cells

Record = Sequence[Any]


class Comment(list[str]):
    """The cells of a line of text that starts with `#` and a space, as they stand after that mark."""


@dataclass(frozen=True)
class Part:
    """Consecutive records of a file.

    Attributes:
        start: The index of the first in the file.
        records: Gives each as its cells, with the text that it came from if there is one.
        columns: The same records by column, if all are rows of data and were read in bulk.
        lines: The UTF-8 text of records that were read in bulk.
    """

    start: int
    records: Callable[[], list[tuple[Record, str]]]
    columns: list[Column | Cells] | None = None
    lines: bytes = b""


class Source:
    """An opened file. Only text has a separator, and only Parquet has column names apart from its records."""

    separator: str | None = None
    encoding = "utf-8"
    names: list[str] | None = None
    row_labels: Sequence[str] = ()
    sheet: str | None = None
    notes: Sequence[str] = ()
    uncalculated: Sequence[tuple[int, int]] = ()  # the record and column of each formula that has no value

    def parts(self, marks: Sequence[str | None] = (), holding: str = "") -> Iterator[Part]:
        """A pass over the file.

        `marks` allows reading in bulk: it has the decimal mark of each column of plain numbers, and None for the
        others. With `holding`, parts in which no cell has any of its characters may be skipped.
        """
        raise NotImplementedError
