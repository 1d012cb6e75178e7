"""A file's own rows again, with one more column."""

from __future__ import annotations

import math
import os

from ...support.arrays import Floats
from ..cells import read_number
from .table import Body, TableFile

_NOT_TEXT = (".xlsx", ".xls", ".xlsb", ".ods", ".parquet", ".gz", ".bz2", ".xz", ".zip")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def with_column(file: TableFile, body: Body, name: str, values: Floats, destination: str = "") -> bytes:
    """Every record of `file` with its value appended, as a text table in the file's own conventions.

    Records that are no data, and rows whose value is NaN, get an empty cell. The name of the `destination` can ask
    for tabs or commas.
    """
    extension = os.path.splitext(destination)[1].lower()
    if extension in _NOT_TEXT:
        raise ValueError(f"predictions are written as text, not as {extension}; name the output .csv or .tsv")
    source = file.source
    separator = "\t" if extension == ".tsv" else source.separator or ","
    if extension == ".csv" and separator in "\t ":
        separator = ","
    while name in file.names:
        name += "_new"

    added = {
        index: repr(value).replace(".", body.decimal)
        for index, value in zip(body.records.tolist(), values.tolist())
        if not math.isnan(value)
    }
    added[file.header.index] = name
    width = len(file.names)
    lines = []
    pairs = source.originals() if source.originals else ((list(map(_inert, row)), "") for row in source.records())
    for index, (record, original) in enumerate(pairs):
        text = original.rstrip("\r\n")
        ending = original[len(text) :] or "\n"
        is_row = index >= file.header.index and any(map(str.strip, record))
        extra = [*[""] * (width - len(record)), added.get(index, "")] if is_row else []
        if separator != source.separator or (is_row and len(record) > width):
            text = separator.join(_quoted(cell, separator) for cell in (record[:width] if is_row else record))
        lines.append(separator.join([text, *(_quoted(cell, separator) for cell in extra)]) + ending)
    return "".join(lines).encode(source.encoding, "replace")


def _quoted(cell: str, separator: str) -> str:
    plain = not any(special in cell for special in (separator, '"', "\r", "\n"))
    return cell if plain else '"' + cell.replace('"', '""') + '"'


def _inert(cell: str) -> str:
    """A workbook's text, marked so that a spreadsheet does not take it for a formula when it opens the CSV file."""
    return "'" + cell if cell.startswith(_FORMULA_STARTS) and read_number(cell) is None else cell
