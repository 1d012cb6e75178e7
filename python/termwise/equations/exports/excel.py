"""An equation as a spreadsheet formula."""

import re
from collections.abc import Mapping, Sequence

from ...terms.layout import decimal
from ...terms.leaves import Level, Lookup
from ...terms.operators import OPERATORS
from ...terms.rendering import ATOM, Piece
from ...terms.tree import Term
from ..equation import Equation
from .code import (
    MILLISECONDS_PER_DAY,
    Code,
    gap_spellings,
    is_exponential,
    may_be_boolean,
    stored_values,
    values_by_time,
)
from .limits import with_limits

_CELL = r"\$?[A-Za-z]{1,3}\$?[1-9][0-9]{0,6}"
_RANGE = rf"(?:(?:\w+|'[^'\x00-\x1f]+')!)?{_CELL}:{_CELL}"
_SMALLEST = 1e-300  # LibreOffice gives an error value for a power that underflows.
_SERIAL_OF_1970 = 25569


class _Excel(Code):
    language = "Excel"
    max_length = 8192
    plus, minus, times, over = "+", "-", "*", "/"

    def __init__(self, equation: Equation, cells: Mapping[str, str], ranges: Mapping[Lookup, str]) -> None:
        self._equation, self._cells, self._ranges = equation, cells, ranges
        self._needed: set[str] = set()

    def checked(self, term: Term) -> str:
        """The term, or an error value if a cell that it needs is empty, which a spreadsheet would take for zero."""
        outer, self._needed = self._needed, set()
        value = self.render(term)
        present = "*".join(map(self._is_present, sorted(self._needed)))
        self._needed = outer
        return f"IF({present},{value},NA())" if present else value

    def _is_present(self, name: str) -> str:
        cell, equation = self._cells[name], self._equation
        if name in equation.numeric_features and may_be_boolean(equation, name):
            return f"(ISNUMBER({cell})+ISLOGICAL({cell}))"
        if name in equation.numeric_features or name in equation.date_features:
            return f"ISNUMBER({cell})"
        return f"(SUMPRODUCT(1*EXACT(TRIM({cell}),{{{','.join(map(_literal, gap_spellings(equation, name)))}}}))=0)"

    def _cell(self, name: str, is_text: bool = False) -> str:
        cell = self._cells[name]
        return f"N({cell})" if not is_text and may_be_boolean(self._equation, name) else cell

    def number(self, value: float) -> Piece:
        return decimal(value).upper(), ATOM

    def column(self, name: str) -> str:
        self._needed.add(name)
        return self._cell(name)

    def date(self, name: str) -> str:
        self._needed.add(name)
        return f"({self._cells[name]}-{_SERIAL_OF_1970})"

    def missing(self, name: str) -> str:
        return f"IF({self._is_present(name)},0,1)"

    def level(self, level: Level) -> str:
        return _literal(self.without_nul(level)) if isinstance(level, str) else self.signed(level)[0]

    def lookup(self, table: Lookup) -> str:
        cell, other = self._cell(table.column, table.is_text), self.signed(table.other)[0]

        def equals(levels: str) -> str:
            return f"EXACT({cell},{levels})" if table.is_text else f"({cell}={levels})"

        stored = stored_values(self._equation, table)
        if (by_time := values_by_time(self._equation, table)) and table in self._ranges:
            cell = f'IF(ISNUMBER({cell}),SUBSTITUTE(TEXT({cell},"yyyy-mm-dd\\Thh:mm:ss"),"T00:00:00",""),{cell})'
        elif by_time:
            cell = f"IF(ISNUMBER({cell}),ROUND(({cell}-{_SERIAL_OF_1970})*{MILLISECONDS_PER_DAY},0),{cell})"
            stored = stored | {f"{time:.0f}": value for time, value in by_time.items()}
        entries = {self.level(key): self.signed(value)[0] for key, value in stored.items() if value != table.other}
        listed = {key: entry for key, entry in entries.items() if re.fullmatch(r'[^"(]*|"(?:[^"]|"")*"', key)}
        value = other
        if table in self._ranges:
            levels, values = (f"INDEX({self._ranges[table]},0,{column})" for column in (1, 2))
            value, entries = _sum_of_matches(equals(levels), values, other), {}
        elif len(listed) > 1:  # An array holds only literals.
            levels, values = (f"{{{','.join(part)}}}" for part in (listed, listed.values()))
            value = _sum_of_matches(equals(levels), values, other)
            entries = {key: entry for key, entry in entries.items() if key not in listed}
        for key, entry in entries.items():
            value = f"IF({equals(key)},{entry},{value})"
        if table.missing is None:
            self._needed.add(table.column)
        if table.missing is None or (table.is_text and table.missing == table.other):
            return f"({value})" if value == other else value
        return f"IF({self._is_present(table.column)},{value},{self.signed(table.missing)[0]})"

    def function(self, term: Term) -> Piece:
        if term.op == "fill":
            return self.call("fill", list(map(self.checked, term.args))), ATOM
        return super().function(term)

    def factor(self, base: Term, exponent: float) -> Piece:
        piece = super().factor(base, exponent)
        if exponent <= 1 or not is_exponential(base):
            return piece
        size, least = self.render(base), self.number(_SMALLEST ** (1 / exponent))[0]
        return f"IF(ABS({size})<{least},0,{piece[0]})", ATOM

    def root(self, inner: str) -> Piece:
        return f"SQRT({inner})", ATOM

    def power(self, base: Piece, exponent: float) -> Piece:
        # Not ^, which binds less tightly than a leading minus. Spreadsheets take odd roots of negative numbers.
        value = f"POWER({base[0]},{self.number(exponent)[0]})"
        return value if exponent.is_integer() else f"IF({base[0]}<0,NA(),{value})", ATOM

    def call(self, function: str, arguments: Sequence[str]) -> str:
        return OPERATORS[function].excel.format(*arguments)

    def when(self, subject: str, relation: str, result: str) -> str:
        return f"IF({subject}{relation}0,{result},NA())"

    def check_length(self, source: str) -> None:
        try:
            super().check_length(source)
        except ValueError as error:
            inline = [name for name, table in self._equation.tables.items() if table not in self._ranges]
            if not inline:
                raise
            raise ValueError(
                f"{error}; put equation.tables[{inline[0]!r}].values on a sheet, "
                f"and name its range: tables={{{inline[0]!r}: 'Levels!A1:B900'}}"
            ) from None


def _sum_of_matches(matches: str, values: str, other: str) -> str:
    found = f"SUMPRODUCT({matches}*{values})"
    return found if other == "0" else f"IF(SUMPRODUCT(1*{matches}),{found},{other})"


def to_excel(equation: Equation, cells: Mapping[str, str] | Sequence[str], tables: Mapping[str, str]) -> str:
    if not isinstance(cells, Mapping):
        cells = {name: f"{_letters(index)}2" for index, name in enumerate(cells)}
    for name in equation.features:
        if name not in cells:
            raise ValueError(f"no cell is given for column {name!r}")
        if not re.fullmatch(_CELL, cells[name]):
            raise ValueError(f"the cell for column {name!r} must be a reference such as B2, not {cells[name]!r}")
    for name, cell_range in tables.items():
        if name not in equation.tables:
            raise ValueError(f"the equation has no table {name!r}; it has {', '.join(equation.tables) or 'none'}")
        if not re.fullmatch(_RANGE, cell_range):
            raise ValueError(f"table {name!r} needs a range such as Levels!A1:B900, not {cell_range!r}")
    notation = _Excel(equation, cells, {equation.tables[name]: _fixed(place) for name, place in tables.items()})
    formula = f"={notation.checked(with_limits(equation.formula))}"
    notation.check_length(formula)
    return formula


def _fixed(cell_range: str) -> str:
    """A range that stays put when the formula is filled down."""
    sheet, mark, cells = cell_range.rpartition("!")
    return sheet + mark + re.sub(r"\$?([A-Za-z]+|[0-9]+)", r"$\1", cells)


def _letters(index: int) -> str:
    """A, B, ..., Z, AA, AB, ... for 0, 1, ..."""
    return (_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _literal(text: str) -> str:
    """Text on one line, in parts short enough for Excel's limit of 255 UTF-16 units in a literal."""
    parts = [
        f"CHAR({ord(control)})" if control else '"' + run.replace('"', '""') + '"'
        for control, run in re.findall(r"([\x00-\x1f])|([^\x00-\x1f]{1,127})", text)
    ]
    return "&".join(parts) or '""'
