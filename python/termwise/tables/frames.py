"""Data frames and series of pandas, Polars, Arrow and their like, through narwhals.

Callers pass only what is no array, list or mapping, so narwhals is imported when a frame or a series arrives.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .cells import Cells

if TYPE_CHECKING:
    import narwhals.stable.v2 as nw

_EPOCH_YEAR = 1970
# NumPy's unit for each frequency of a pandas period that it has, under the present name and the earlier one.
_PERIOD_UNITS: dict[str, Any] = {
    **dict(zip(("Y", "M", "D", "h", "min", "s", "ms", "us"), ("Y", "M", "D", "h", "m", "s", "ms", "us"))),
    **{"A": "Y", "H": "h", "T": "m", "S": "s"},
}


class Frame(Mapping[Any, Any]):
    """A data frame as a mapping to its own series."""

    def __init__(self, native: Any, names: list[Any], n_rows: int, is_arrow: bool = False) -> None:
        self._native, self._names, self.n_rows = native, names, n_rows
        self.row_labels = row_labels(native)
        self.index_columns = index_columns(native.schema) if is_arrow else []
        self._pandas_types = pandas_types(native.schema) if is_arrow else {}

    def __getitem__(self, key: Any) -> Any:
        column = self._native[key]
        return as_in_pandas(column, self._pandas_types[key]) if key in self._pandas_types else column

    def __iter__(self) -> Iterator[Any]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def as_frame(table: Any) -> Frame | None:
    """`table` as a frame, or None if it is none. A lazy frame is computed."""
    # The commonest frames need nothing of narwhals, which takes longer to wrap one than a small fit takes.
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if polars and type(table) is polars.DataFrame:
        return Frame(table, table.columns, len(table))
    if pandas and type(table) is pandas.DataFrame and table.columns.is_unique:
        return Frame(table, table.columns.tolist(), len(table))

    import narwhals.stable.v2 as nw
    from narwhals.exceptions import DuplicateError

    arrow = sys.modules.get("pyarrow")
    if arrow and isinstance(table, arrow.RecordBatch):
        table = arrow.table(table)
    try:
        frame = nw.from_native(table, pass_through=True)
    except DuplicateError as error:
        names = str(error).partition("got:")[2].replace("\n-", "").strip()
        raise ValueError(f"the table has more than one column named {names}; give each its own name") from None
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    return Frame(frame.to_native(), frame.columns, len(frame), frame.implementation.is_pyarrow())


def row_labels(values: Any) -> Any:
    """The index of a pandas frame or series; None for anything else."""
    pandas = sys.modules.get("pandas")
    return values.index if pandas and isinstance(values, (pandas.Series, pandas.DataFrame)) else None


def index_columns(schema: Any) -> list[str]:
    """The columns of an Arrow schema in which pandas saved a frame's index."""
    return [name for name in (schema.pandas_metadata or {}).get("index_columns", ()) if isinstance(name, str)]


def pandas_types(schema: Any) -> dict[str, str]:
    """The type of each column of an Arrow schema that pandas saved as plain integers, but that means something else."""
    types = {}
    for entry in (schema.pandas_metadata or {}).get("columns", ()):
        kind = "category" if entry.get("pandas_type") == "categorical" else str(entry.get("numpy_type"))
        if kind == "category" or kind.startswith("period["):
            types[entry.get("field_name")] = kind
    return types


def as_in_pandas(column: Any, kind: str) -> Any:
    """An Arrow column of one of those types as categories, or as its periods written out."""
    import pyarrow as arrow

    if kind == "category":
        return column if arrow.types.is_dictionary(column.type) else column.dictionary_encode()
    frequency = kind.removeprefix("period[").rstrip("]").lstrip("0123456789").partition("-")[0]

    def text(count: int) -> str:
        if frequency == "Q":
            return f"{_EPOCH_YEAR + count // 4}Q{count % 4 + 1}"
        if frequency not in _PERIOD_UNITS:
            return f"{kind} {count}"
        written = str(np.datetime64(count, _PERIOD_UNITS[frequency]))
        return written + ":00" * (frequency.lower() == "h")

    counts = column.cast(arrow.int64()).to_pylist()
    return arrow.array([None if count is None else text(count) for count in counts], arrow.string())


def in_order(values: Any, labels: Any, what: str) -> Any:
    """A pandas series or frame with its rows in the order of `labels`, if there are any."""
    if labels is None or values.index.equals(labels):
        return values
    if not values.index.is_unique or not labels.isin(values.index).all():
        raise ValueError(
            f"the row labels of {what} ({len(values)} values) do not match those of the table ({len(labels)} rows); "
            "give both the same index, or pass .to_numpy() to pair the rows by position"
        )
    return values.reindex(labels)


def _as_series(values: Any) -> nw.Series[Any] | None:
    """A series, or the only column of a frame."""
    import narwhals.stable.v2 as nw

    pandas, arrow = sys.modules.get("pandas"), sys.modules.get("pyarrow")
    if pandas and isinstance(values, (pandas.Index, pandas.api.extensions.ExtensionArray)):
        values = pandas.Series(values)
    elif arrow and isinstance(values, arrow.Array):
        values = arrow.chunked_array([values])
    found = nw.from_native(values, allow_series=True, pass_through=True)
    if isinstance(found, nw.DataFrame) and len(found.columns) == 1:
        return found.get_column(found.columns[0])
    return found if isinstance(found, nw.Series) else None


def series_name(values: Any) -> str | None:
    """The name that a series, or a frame of one column, carries."""
    series = None if isinstance(values, (np.ndarray, list, tuple, Cells)) else _as_series(values)
    return None if series is None or series.name in (None, "") else str(series.name)


def series_values(values: Any) -> Any:
    """A series as an array, or as `Cells` if it holds text or categories. Anything else is returned as it is."""
    if isinstance(getattr(values, "dtype", None), np.dtype) and values.dtype.kind in "fiub":
        return values.to_numpy() if row_labels(values) is not None else np.asarray(values)
    import narwhals.stable.v2 as nw

    series = _as_series(values)
    if series is None:
        return values
    dtype = series.dtype
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        return _cells(series, declared=dtype != nw.String)
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    elif dtype.is_decimal() or dtype in (nw.Int128, nw.UInt128) or (dtype == nw.Boolean and series.null_count()):
        series = series.cast(nw.Float64)
    return series.to_numpy()


def _dictionary_cells(array: Any) -> Cells:
    """Arrow cannot cast or merge dictionaries of every type, so each is read as it stands."""
    codes = array.indices.cast("int32").fill_null(len(array.dictionary)).to_numpy()
    return Cells([*array.dictionary.to_pylist(), None], codes)


def _cells(series: nw.Series[Any], declared: bool) -> Cells:
    import narwhals.stable.v2 as nw

    native = series.to_native()
    # narwhals has no call that numbers the distinct values, and each library's own is much the quickest way.
    if series.implementation.is_pandas_like():
        codes, distinct = native.factorize()
        values = distinct.tolist()
    elif series.implementation.is_pyarrow():
        encoded = native if declared and native.num_chunks else native.dictionary_encode()
        chunks = encoded.chunks if declared else [encoded.combine_chunks()]
        cells = Cells.joined([Cells([], np.empty(0, np.int32)), *map(_dictionary_cells, chunks)])
        return replace(cells[np.arange(len(cells))], declared=declared)
    else:
        text = series.cast(nw.String)
        values = text.unique().drop_nulls().to_list()
        codes = text.cast(nw.Enum(values)).to_native().to_physical().cast(int).fill_null(-1).to_numpy()
    if (codes < 0).any():
        codes, values = codes + 1, [None, *values]
    return Cells(values, codes.astype(np.int32), declared)
