"""An equation as Python source."""

from collections.abc import Iterable

from ...terms.layout import decimal
from ...terms.leaves import Lookup
from ...terms.operators import OPERATORS
from ...terms.rendering import ATOM, POWER, Piece
from ..equation import Equation
from .code import MILLISECONDS_PER_DAY, Procedure, gap_spellings, values_by_time

_HEAD = '''\
def predict(columns):
    """Predictions for a mapping of names to columns; NaN where the equation is undefined."""
    import numpy as np

    def finite(values):
        values = np.asarray(values, dtype=float)
        return np.where(np.isinf(values), np.nan, values)
'''
_IS_GAP = """\
    def is_gap(cell, spellings=("",)):
        return cell.strip() in spellings if isinstance(cell, str) else str(cell) in ("None", "nan", "<NA>", "NaT")
"""
_MISSING = """\
    def missing(cells, gaps):
        return np.array([is_gap(cell, gaps) for cell in np.ravel(np.asarray(cells, dtype=object))], dtype=float)
"""
_LOOKUP = """\
    def lookup(cells, values, other, missing, gaps=()):
        def value(cell):
            if is_gap(cell, gaps):
                return missing
            spelt = isinstance(next(iter(values)), str) and not isinstance(cell, str)
            return values.get(str(cell).removesuffix(".0") if spelt else cell, other)

        return np.vectorize(value, otypes=[float])(np.asarray(cells, dtype=object))
"""
_NUMBERS = """\
    def numbers(cells):
        cells = np.asarray(cells)
        if cells.dtype == object:
            cells = [np.nan if is_gap(cell) else getattr(cell, "total_seconds", lambda: cell)() for cell in cells.flat]
        elif cells.dtype.kind == "m":
            cells = cells / np.timedelta64(1, "s")
        return finite(cells)
"""
_DAYS = """\
    def days(cells, gaps):
        import re

        def in_utc(cell):
            if isinstance(cell, str) and (zoned := re.fullmatch(r"(.*:[0-9.]+) ?(?:Z|([-+])(..):?(..)?)", cell)):
                time, sign, hours, minutes = zoned.groups("0")
                return np.datetime64(time) - np.timedelta64(60 * int(sign + hours) + int(sign + minutes), "m")
            cell = getattr(cell, "start_time", cell)  # of a pandas period
            return cell.replace(tzinfo=None) - cell.utcoffset() if getattr(cell, "tzinfo", None) else cell

        cells = np.asarray(cells)
        if cells.dtype.kind in "fiu":
            return finite(cells)
        if cells.dtype.kind != "M":
            cells = np.array([None if is_gap(cell, gaps) else in_utc(cell) for cell in cells], "datetime64[us]")
        return (cells - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
"""


class PythonNotation(Procedure):
    language = "Python"
    line_break = "\n           "

    def __init__(self, equation: Equation) -> None:
        super().__init__(equation.features)
        self._equation = equation
        self.readers = dict.fromkeys(equation.numeric_features, "numbers") | dict.fromkeys(
            equation.date_features, "days"
        )
        self.helpers = {"is_gap": _IS_GAP} if equation.features else {}
        self.helpers |= {reader: {"numbers": _NUMBERS, "days": _DAYS}[reader] for reader in self.readers.values()}

    def template(self, function: str) -> str:
        template = OPERATORS[function].python
        if "math." in template:
            self.helpers["math"] = "    import math\n"
        return template

    def helper(self, name: str, parameters: Iterable[str], value: str) -> str:
        self.helpers[name] = f"    def {name}({', '.join(parameters)}):\n        return {value}\n"
        return name

    def when(self, subject: str, relation: str, result: str) -> str:
        return f"np.where({self.comparison(subject, relation)}, {result}, np.nan)"

    def missing(self, name: str) -> str:
        if name in self.readers:
            return f"np.isnan({self.column(name)}).astype(float)"
        self.helpers["missing"] = _MISSING
        return f"missing({self.cells(name)})"

    def cells(self, name: str) -> str:
        """A column, and the texts that stand for a missing cell in it."""
        return f"columns[{name!a}], {gap_spellings(self._equation, name)!a}"

    def lookup(self, table: Lookup) -> str:
        self.helpers["lookup"] = _LOOKUP
        name, defaults = table.column, f"{table.other!r}, {'np.nan' if table.missing is None else repr(table.missing)}"
        if not table.is_text:
            return f"lookup({self.column(name)}, {table.values!a}, {defaults})"
        if by_time := values_by_time(self._equation, table):
            self.helpers["days"] = _DAYS
            return f"lookup(np.rint(days({self.cells(name)}) * {MILLISECONDS_PER_DAY}), {by_time!a}, {defaults})"
        return f"lookup(columns[{name!a}], {table.values!a}, {defaults}, {gap_spellings(self._equation, name)!a})"

    def root(self, inner: str) -> Piece:
        return f"np.sqrt({inner})", ATOM

    def power(self, base: Piece, exponent: float) -> Piece:
        return f"{self.bound(base, ATOM)}**{decimal(exponent)}", POWER


def to_python(equation: Equation) -> str:
    notation = PythonNotation(equation)
    value = notation.source(equation)
    if not equation.features:
        value = f"np.full(np.size(columns[next(iter(columns))]), {value})"
    lines = [_HEAD, *notation.helpers.values()]
    for name, reader in notation.readers.items():
        cells = notation.cells(name) if reader == "days" else f"columns[{name!a}]"
        lines.append(f"    {notation.column(name)} = {reader}({cells})")
    lines += ['    with np.errstate(all="ignore"):', "        return finite(", f"            {value}", "        )", ""]
    return "\n".join(lines)
