"""A file's own rows again, with more columns."""

from __future__ import annotations

import codecs
import io
import math
import os
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ...support.arrays import Floats
from ..cells import read_number, spelling
from .header import is_filled
from .parts import Comment
from .table import Block, TableFile

_NOT_TEXT = (".xlsx", ".xls", ".xlsb", ".ods", ".parquet", ".gz", ".bz2", ".xz", ".zip")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# Between these sizes, Arrow spells a number with a fraction as Python does.
_PLAIN_SIZES = (1e-4, 1e9)


def with_columns(
    file: TableFile, names: Sequence[str], values: Iterable[tuple[Block, Floats]], output: str
) -> Iterator[bytes]:
    """Every record of `file` with its values appended, as a text table in the file's own conventions, block by block.

    A block's values have a column for each of `names`. Records that are no data, and values that are NaN, get an empty
    cell. The name of the `output` can ask for tabs or commas.
    """
    extension = os.path.splitext(output)[1].lower()
    if extension in _NOT_TEXT:
        raise ValueError(f"predictions are written as text, not as {extension}; name the output .csv or .tsv")
    separator = "\t" if extension == ".tsv" else file.source.separator or ","
    if extension == ".csv" and separator in "\t ":
        separator = ","
    while not set(names).isdisjoint(file.names):
        names = [f"{name}_new" for name in names]
    pieces = (_in_bulk(file, *pair, separator) or _by_record(file, *pair, separator, names) for pair in values)
    if file.source.encoding == "utf-8":
        return pieces
    return codecs.iterencode(map(bytes.decode, pieces), file.source.encoding, "replace")


def _in_bulk(file: TableFile, block: Block, values: Floats, separator: str) -> bytes | None:
    """The block's text with the values, if each line is a row of data and all end alike."""
    lines = block.part.lines
    ending = b"\r\n" if b"\r" in lines else b"\n"
    if separator != file.source.separator or separator in (file.decimal, "%") or not lines.endswith(ending):
        return None
    template = lines.replace(b"%", b"%%")
    length = len(template)
    slots = f"{separator}%b".encode() * values.shape[1]
    template = template.replace(ending, slots + ending)
    alike = ending == b"\n" or lines.count(b"\r") == lines.count(b"\n") == len(values)
    if not alike or len(template) - length != len(values) * len(slots):
        return None
    values = values.ravel()

    import pyarrow as arrow
    from pyarrow import csv

    array = arrow.Array.from_buffers(arrow.float64(), len(values), [None, arrow.py_buffer(np.array(values, "f8"))])
    written = io.BytesIO()
    csv.write_csv(arrow.Table.from_arrays([array], [""]), written, csv.WriteOptions(include_header=False))
    cells = written.getvalue().replace(b".", file.decimal.encode()).split()
    plain = (abs(values) >= _PLAIN_SIZES[0]) & (abs(values) < _PLAIN_SIZES[1]) & (values != np.floor(values))
    for row, value in zip(np.flatnonzero(~plain).tolist(), values[~plain].tolist()):
        cells[row] = _spelled(value, file.decimal).encode()
    return template % tuple(cells)


def _by_record(file: TableFile, block: Block, values: Floats, separator: str, names: Sequence[str]) -> bytes:
    spelled = ([_spelled(value, file.decimal) for value in row] for row in values.tolist())
    added = {**dict(zip(block.records.tolist(), spelled)), file.header.index: list(names)}
    width = len(file.names)
    lines = []
    for index, (record, original) in enumerate(block.part.records(), block.part.start):
        text = original.rstrip("\r\n")
        ending = original[len(text) :] or "\n"
        is_row = index >= file.header.index and is_filled(record)
        if index == file.header.index and separator == file.source.separator and file.header.is_comment(record):
            headings = (_quoted(name, separator) for name in names)
            lines.append(separator.join([text.rstrip(" " + separator), *headings]) + ending)
            continue
        if index == file.header.index and file.header.is_comment(record):
            record = file.names
        elif isinstance(record, Comment) or (is_row and index not in added and file.header.is_comment(record)):
            lines.append(text + ending)
            continue
        extra = [*[""] * (width - len(record)), *added.get(index, [""] * len(names))] if is_row else []
        if separator != file.source.separator or (is_row and len(record) > width):
            cells = record if file.source.separator else [_inert(cell, file.decimal) for cell in record]
            text = separator.join(_quoted(cell, separator) for cell in (cells[:width] if is_row else cells))
        lines.append(separator.join([text, *(_quoted(cell, separator) for cell in extra)]) + ending)
    return "".join(lines).encode()


def _spelled(value: float, decimal: str) -> str:
    return "" if math.isnan(value) else repr(value).replace(".", decimal)


def _quoted(cell: str, separator: str) -> str:
    plain = not any(special in cell for special in (separator, '"', "\r", "\n"))
    return cell if plain else '"' + cell.replace('"', '""') + '"'


def _inert(cell: object, decimal: str) -> str:
    """A typed cell as text, marked so that a spreadsheet does not take it for a formula when it opens the CSV file."""
    text = spelling(cell)
    if isinstance(cell, float):
        return text.replace(".", decimal)
    return "'" + text if text.startswith(_FORMULA_STARTS) and read_number(text, decimal) is None else text
