"""Workbooks and Parquet files, whose cells have types of their own."""

from __future__ import annotations

import datetime
import re
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO, Any
from zipfile import ZipFile, is_zipfile

from ...support.extras import require
from ..columns import list_names
from ..frames import as_in_pandas, index_columns, pandas_types
from .header import is_filled
from .parts import Part, Record, Source

_BATCH_ROWS = 100_000
# calamine takes 32 bytes for every cell out to the furthest one, so a sheet that is mostly gaps is streamed instead.
_DENSE_CELLS = 1_000_000
_SCANNED_BYTES = 1 << 22
_NANOSECONDS = 10**9
# A formula that is saved with no value, or with the 0 that some libraries write in its place. One whose value is
# empty text has the type "str".
_NO_VALUE = rb'<c (?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v>%s</v>)?</c>'


class Workbook(Source):
    """The named sheet of a workbook, or else the visible one with the most filled cells.

    An error value such as #DIV/0! is an empty cell, since calamine cannot tell the two apart.
    """

    def __init__(self, file: IO[bytes], sheet: str | None) -> None:
        sparse = _is_sparse(file)
        file.seek(0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Both libraries remark on features that hold no data.
            sheets = (_streamed_sheets if sparse else _dense_sheets)(file)
            if sheet is not None and sheet not in sheets:
                raise ValueError(f"it has no sheet {sheet!r}; its sheets are {list_names(list(sheets))}")
            names = [sheet] if sheet else [name for name, (visible, _) in sheets.items() if visible] or list(sheets)
            pages = ((name, sheets[name][1]()) for name in names)
            self.sheet, self._rows = max(pages, key=lambda page: sum(len(row) - row.count("") for row in page[1]))
            if _may_lack_values(file):
                self.uncalculated = _uncalculated(file, self.sheet, self._rows)
        while self._rows and not is_filled(self._rows[-1]):
            self._rows.pop()
        if len(names) > 1:
            self.notes = [f"read sheet {self.sheet!r}, the fullest of {list_names(names)}; --sheet picks another"]

    def parts(self, marks: Sequence[str | None] = (), holding: str = "") -> Iterator[Part]:
        yield Part(0, lambda: [(row, "") for row in self._rows])


def _is_sparse(file: IO[bytes]) -> bool:
    """Whether a sheet of an xlsx file spans more cells than it has bytes."""
    if not is_zipfile(file):
        return False
    archive = ZipFile(file)
    for member in archive.infolist():
        if corner := re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', archive.open(member).read(2000)):
            width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(corner[1])))
            if width * int(corner[2]) > max(_DENSE_CELLS, member.file_size):
                return True
    return False


def _may_lack_values(file: IO[bytes]) -> bool:
    """A quick look through an xlsx file for a formula that was never calculated."""
    if not is_zipfile(file) or "xl/workbook.xml" not in (archive := ZipFile(file)).namelist():
        return False
    pattern = _NO_VALUE % (b"0?" if b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml") else b"")
    for name in archive.namelist():
        member, text = archive.open(name), b""
        while name.startswith("xl/worksheets/") and (piece := member.read(_SCANNED_BYTES)):
            text = text[text.rfind(b"<c ") :][-_SCANNED_BYTES:] + piece
            if b"<f" in text and re.search(pattern, text):
                return True
    return False


def _uncalculated(file: IO[bytes], sheet: str, rows: list[Record]) -> list[tuple[int, int]]:
    """The places of a sheet's formulas that have no value; of all, if none has a value but 0."""
    page = require("openpyxl", "excel").load_workbook(file, read_only=True)[sheet]
    page.reset_dimensions()
    formulas = [(cell.row - 1, cell.column - 1) for row in page.rows for cell in row if cell.data_type == "f"]
    values = [rows[row][column] if row < len(rows) and column < len(rows[row]) else "" for row, column in formulas]
    return [place for place, value in zip(formulas, values) if value == ""] if any(values) else formulas


def _dense_sheets(file: IO[bytes]) -> dict[str, tuple[bool, Any]]:
    """Whether each sheet is visible, and a function that reads its rows."""
    calamine = require("python_calamine", "excel")
    book = calamine.CalamineWorkbook.from_filelike(file)

    def rows(name: str) -> Any:
        return book.get_sheet_by_name(name).to_python(skip_empty_area=False)

    visible = calamine.SheetVisibleEnum.Visible
    return {page.name: (page.visible == visible, partial(rows, page.name)) for page in book.sheets_metadata}


def _streamed_sheets(file: IO[bytes]) -> dict[str, tuple[bool, Any]]:
    def value(cell: Any) -> Any:
        return "" if cell.value is None or cell.data_type == "e" else cell.value

    def rows(page: Any) -> list[Record]:
        page.reset_dimensions()
        return [list(map(value, row)) if row else () for row in page.rows]

    book = require("openpyxl", "excel").load_workbook(file, read_only=True, data_only=True)
    return {page.title: (page.sheet_state == "visible", partial(rows, page)) for page in book.worksheets}


class Parquet(Source):
    """A Parquet file. Its column names count as record 0."""

    def __init__(self, file: IO[bytes]) -> None:
        from pyarrow.parquet import ParquetFile

        try:
            self._file = ParquetFile(file)
        except (ValueError, OSError) as error:
            raise ValueError(f"it starts as a Parquet file, but is cut short or damaged ({error})") from None
        self.names = self._file.schema_arrow.names
        self.row_labels = index_columns(self._file.schema_arrow)

    def parts(self, marks: Sequence[str | None] = (), holding: str = "") -> Iterator[Part]:
        yield Part(0, lambda: [(self.names or (), "")])
        start = 1
        types = pandas_types(self._file.schema_arrow)
        for batch in self._file.iter_batches(_BATCH_ROWS):
            named = zip(batch.schema.names, batch.columns)
            columns = [as_in_pandas(column, types[name]) if name in types else column for name, column in named]
            yield Part(start, partial(_records, columns), columns)
            start += batch.num_rows


def _records(columns: list[Any]) -> list[tuple[Record, str]]:
    return [(row, "") for row in zip(*map(_cells, columns))]


def _cells(column: Any) -> Any:
    """An Arrow column as Python's values, or as text where those cannot hold its nanoseconds."""
    if getattr(column.type, "unit", "") != "ns":
        return column.to_pylist()
    if not str(column.type).startswith("duration"):
        return column.cast("string").to_pylist()
    return [None if count is None else _duration(count) for count in column.cast("int64").to_pylist()]


def _duration(nanoseconds: int) -> str:
    seconds, rest = divmod(nanoseconds, _NANOSECONDS)
    return str(datetime.timedelta(seconds=seconds)) + f".{rest:09d}".rstrip("0").rstrip(".")
