"""An equation as a spreadsheet formula."""

import re
from collections.abc import Mapping, Sequence

from ...terms.layout import decimal
from ...terms.operators import Operator
from ...terms.rendering import ATOM, Piece
from ..equation import Equation
from .code import Code

_CELL = r"\$?[A-Za-z]{1,3}\$?[1-9][0-9]{0,6}"


class _Excel(Code):
    language = "Excel"
    max_length = 8192
    plus, minus, times, over = "+", "-", "*", "/"

    def __init__(self, cells: Mapping[str, str]) -> None:
        self._cells = cells

    def number(self, value: float) -> Piece:
        return decimal(value).upper(), ATOM

    def column(self, name: str) -> str:
        return self._cells[name]

    def indicator(self, name: str, level: str | float) -> str:
        if isinstance(level, str):
            return f"IF(EXACT({self.column(name)},{_literal(self.without_nul(level))}),1,0)"
        return f"IF({self.column(name)}={self.signed(level)[0]},1,0)"

    def root(self, inner: str) -> Piece:
        return f"SQRT({inner})", ATOM

    def power(self, base: Piece, exponent: float) -> Piece:
        # Not ^, which binds less tightly than a leading minus. Spreadsheets take odd roots of negative numbers.
        value = f"POWER({base[0]},{self.number(exponent)[0]})"
        return value if exponent.is_integer() else f"IF({base[0]}<0,NA(),{value})", ATOM

    def call(self, operator: Operator, argument: str) -> str:
        return operator.excel.format(argument)

    def extreme(self, name: str, inner: str, limit: str) -> str:
        return f"{name.upper()}({inner},{limit})"


def to_excel(equation: Equation, cells: Mapping[str, str] | Sequence[str]) -> str:
    if not isinstance(cells, Mapping):
        cells = {name: f"{_letters(index)}2" for index, name in enumerate(cells)}
    for name in equation.features:
        if name not in cells:
            raise ValueError(f"no cell is given for column {name!r}")
        if not re.fullmatch(_CELL, cells[name]):
            raise ValueError(f"the cell for column {name!r} must be a reference such as B2, not {cells[name]!r}")
    notation = _Excel(cells)
    value = notation.render(equation.formula)
    # A spreadsheet would take an empty cell for zero.
    present = [f"ISNUMBER({cells[name]})" for name in equation.numeric_features]
    present += [f"NOT(ISBLANK({cells[name]}))" for name in equation.text_features]
    formula = f"=IF({'*'.join(present)},{value},NA())" if present else f"={value}"
    notation.check_length(formula)
    return formula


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
