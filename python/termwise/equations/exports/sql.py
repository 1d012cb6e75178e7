"""An equation as a standard SQL expression."""

import warnings
from collections.abc import Mapping

from ...terms.layout import decimal
from ...terms.operators import Operator
from ...terms.rendering import ATOM, Piece
from ..equation import Equation
from .code import Code


class _Sql(Code):
    language = "SQL"
    line_break = "\n"

    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = names

    def _quoted(self, text: str, mark: str) -> str:
        return mark + self.without_nul(text).replace(mark, 2 * mark) + mark

    def _cast(self, name: str, kind: str) -> str:
        identifier = self._quoted(self._names[name], '"')
        return f"CAST({identifier} AS {kind})"

    def number(self, value: float) -> Piece:
        digits = decimal(value)
        return digits if "e" in digits else f"{digits}e0", ATOM  # Without an exponent it would be a DECIMAL.

    def column(self, name: str) -> str:
        return self._cast(name, "DOUBLE PRECISION")

    def indicator(self, name: str, level: str | float) -> str:
        if isinstance(level, str):
            cell, literal = self._cast(name, "VARCHAR"), self._quoted(level, "'")
        else:
            cell, literal = self.column(name), self.signed(level)[0]
        return f"CASE WHEN {cell} = {literal} THEN 1e0 WHEN {cell} IS NOT NULL THEN 0e0 END"

    def divide(self, above: Piece, below: Piece) -> Piece:
        return super().divide(above, (f"NULLIF({below[0]}, 0)", ATOM))

    def root(self, inner: str) -> Piece:
        return f"CASE WHEN {inner} >= 0 THEN SQRT({inner}) END", ATOM

    def power(self, base: Piece, exponent: float) -> Piece:
        value = f"POWER({base[0]}, {self.number(exponent)[0]})"
        return value if exponent.is_integer() else f"CASE WHEN {base[0]} >= 0 THEN {value} END", ATOM

    def call(self, operator: Operator, argument: str) -> str:
        return operator.sql.format(argument)

    def extreme(self, name: str, inner: str, limit: str) -> str:
        return f"CASE WHEN {inner} {'<' if name == 'max' else '>'} {limit} THEN {limit} ELSE {inner} END"


def to_sql(equation: Equation, names: Mapping[str, str]) -> str:
    columns = {feature: names.get(feature, feature) for feature in equation.features}
    seen: dict[str, str] = {}
    for name in columns.values():
        if (earlier := seen.setdefault(name.lower(), name)) != name:
            warnings.warn(
                f"SQLite and DuckDB cannot tell the columns {earlier!r} and {name!r} apart; "
                "for those, rename one and say so with to_sql(names=...)",
                stacklevel=3,
            )
    return _Sql(columns).render(equation.formula)
