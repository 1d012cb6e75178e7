"""A file's bytes as records: lists of cells, as they are written."""

from __future__ import annotations

import csv
import io
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import islice, tee
from typing import Any

from ...support.extras import require
from ..cells import spelling
from ..columns import list_names

Record = list[str]

_COMPRESSION = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\xfd7zXZ": "lzma"}
_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_SEPARATORS = [",", ";", "\t", "|"]
# Other one-byte encodings cannot be told from these in a file that is mostly digits.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 20_000


@dataclass(frozen=True)
class ReadOptions:
    """What the user states about a file. Whatever is None is detected.

    Attributes:
        header_row: The row of the column names, counted from 1; 0 if there is none.
    """

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Source:
    """An opened file.

    Attributes:
        records: Starts a pass over the records.
        separator: The separator of a text file; None for other kinds.
        encoding: The encoding of a text file.
        originals: Starts a pass over a text file's records, each with the text that it came from.
        typed: The Arrow table of a Parquet file, whose columns need no interpreting.
        notes: Choices that the user should hear of.
    """

    records: Callable[[], Iterator[Record]]
    separator: str | None = None
    encoding: str = "utf-8"
    originals: Callable[[], Iterator[tuple[Record, str]]] | None = None
    typed: Any = None
    notes: tuple[str, ...] = ()


def open_source(path: str, options: ReadOptions) -> Source:
    """Open a text table, a workbook or a Parquet file, compressed or not. The path "-" is standard input."""
    if path == "-":
        data = sys.stdin.buffer.read()
    else:
        with open(path, "rb") as file:
            data = file.read()
    try:
        data = _unpack(data)
        if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
            return _parquet(data)
        if data.startswith((_ZIP, _OLD_EXCEL)):
            return _workbook(data, options.sheet)
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # Each library has its own exception types for a damaged file.
        raise ValueError(f"cannot read {path!r}: {error}") from None
    return _text(data, options)


def _unpack(data: bytes) -> bytes:
    for magic, module in _COMPRESSION.items():
        if data.startswith(magic):
            return bytes(import_module(module).decompress(data))
    if data.startswith(_ZIP):
        from zipfile import ZipFile

        archive = ZipFile(io.BytesIO(data))
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(names) == 1:
            return archive.read(names[0])
        if not {"[Content_Types].xml", "mimetype"}.intersection(names):
            raise ValueError(f"the archive must hold one table, but holds {list_names(names)}")
    return data


def _parquet(data: bytes) -> Source:
    table = require("pyarrow.parquet", "parquet").ParquetFile(io.BytesIO(data)).read()

    def records() -> Iterator[Record]:
        yield list(table.column_names)
        for batch in table.to_batches(10_000):
            yield from map(list, zip(*(map(spelling, column.to_pylist()) for column in batch.columns)))

    return Source(records, typed=table)


def _workbook(data: bytes, sheet: str | None) -> Source:
    book = require("python_calamine", "excel").CalamineWorkbook.from_filelike(io.BytesIO(data))
    names = book.sheet_names
    notes: tuple[str, ...] = ()
    if sheet is not None and sheet not in names:
        raise ValueError(f"it has no sheet {sheet!r}; its sheets are {list_names(names)}")
    chosen = max(map(book.get_sheet_by_name, [sheet] if sheet else names), key=lambda page: page.height * page.width)
    if not sheet and len(names) > 1:
        notes = (f"read sheet {chosen.name!r}, the largest of {list_names(names)}; --sheet picks another",)
    rows = chosen.to_python(skip_empty_area=False)
    return Source(lambda: (list(map(spelling, row)) for row in rows), notes=notes)


def _text(data: bytes, options: ReadOptions) -> Source:
    import chardet
    import clevercsv

    encoding = options.encoding or (
        "utf-8"
        if data.isascii()
        else chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise ValueError("the file is not a text table, a workbook or Parquet; if it is text, give its --encoding")

    parse = partial(csv.reader, skipinitialspace=True, strict=True)

    def lines() -> Iterator[str]:
        try:
            for line in io.TextIOWrapper(io.BytesIO(data), encoding, newline=""):
                yield line.replace("\0", "")
        except (UnicodeError, LookupError) as error:
            raise ValueError(f"cannot read the file as {encoding} text ({error}); give its --encoding") from None

    separator = options.separator
    if separator is None:
        sample = _sample(lines())
        # Names and labels contain spaces too, so these separate cells only where most lines have nothing else.
        spaced = 2 * sum(" " in line and set(line).isdisjoint(_SEPARATORS) for line in sample) > len(sample)
        dialect = clevercsv.Detector().detect("\n".join(sample), _SEPARATORS + [" "] * spaced)
        separator = (dialect and dialect.delimiter) or ","

    def records() -> Iterator[Record]:
        reader = parse(lines(), delimiter=separator)
        last_good = 0
        try:
            for record in reader:
                last_good = reader.line_num
                yield record
        except csv.Error as error:
            raise ValueError(f"line {last_good + 1} has a misplaced or unclosed quote ({error})") from None

    def originals() -> Iterator[tuple[Record, str]]:
        parsed, kept = tee(lines())
        reader, done = parse(parsed, delimiter=separator), 0
        for record in reader:
            yield record, "".join(islice(kept, reader.line_num - done))
            done = reader.line_num

    return Source(records, separator, encoding, originals)


def _sample(lines: Iterator[str]) -> list[str]:
    sample, size = [], 0
    for line in lines:
        sample.append(line.rstrip("\r\n"))
        size += len(line)
        if len(sample) == _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and len(sample) >= 8):
            break
    return sample
