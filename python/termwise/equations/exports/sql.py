"""An equation as a standard SQL expression."""

import math
import warnings
from collections.abc import Mapping, Sequence

from ...terms.layout import as_power, as_product, decimal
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

# PostgreSQL raises where a product underflows. An exponential stops short of that by enough for a weight of this size.
_SMALLEST_SAFE_WEIGHT = 1e-15
_LOG_SMALLEST, _LOG_LARGEST = -700, 709.78


class _Sql(Code):
    language = "SQL"
    line_break = "\n"

    def __init__(self, equation: Equation, names: Mapping[str, str]) -> None:
        self._equation, self._names = equation, names
        self._pieces: dict[Term, Piece] = {}  # A guard writes the same part several times.

    def piece(self, term: Term) -> Piece:
        if term not in self._pieces:
            self._pieces[term] = self._without_underflow(term)
        return self._pieces[term]

    def _without_underflow(self, term: Term) -> Piece:
        piece = super().piece(term)
        if term.op not in ("mul", "pow") or not _may_underflow(term):
            return piece
        coefficient, factors = as_product(term)
        logarithms = [self.signed(math.log(abs(coefficient) or 1))[0]]
        for base, exponent in map(as_power, factors):
            size = f"ABS({self.render(base)})"
            size = f"NULLIF({size}, 0)" if exponent < 0 else f"{size} + 1e-307"
            logarithms.append(f"({self.signed(exponent)[0]}) * LN({size})")
        logarithm = " + ".join(logarithms)
        # The product of the signs is NULL where the term is undefined.
        zero = " * ".join(["0e0", *(self._factor_sign(*as_power(factor)) for factor in factors)])
        small, defined = f"{logarithm} < {_LOG_SMALLEST}", f"{logarithm} <= {_LOG_LARGEST}"
        return f"CASE WHEN {small} THEN {zero} WHEN {defined} THEN {piece[0]} END", ATOM

    def _factor_sign(self, base: Term, exponent: float) -> str:
        return "1e0" if exponent.is_integer() else f"CASE WHEN {self.render(base)} >= 0 THEN 1e0 END"

    def addend(self, term: Term) -> str:
        return self.plus + self.render(term) if _may_underflow(term) else super().addend(term)

    def _quoted(self, text: str, mark: str) -> str:
        return mark + self.without_nul(text).replace(mark, 2 * mark) + mark

    def _cast(self, name: str, kind: str) -> str:
        identifier = self._quoted(self._names[name], '"')
        return f"CAST({identifier} AS {kind})"

    def number(self, value: float) -> Piece:
        digits = decimal(value)
        return digits if "e" in digits else f"{digits}e0", ATOM  # Without an exponent it would be a DECIMAL.

    def column(self, name: str) -> str:
        if not may_be_boolean(self._equation, name):
            return self._cast(name, "DOUBLE PRECISION")
        text = self._cast(name, "VARCHAR")  # PostgreSQL has no cast from a boolean to a float.
        return f"CASE {text} WHEN 'true' THEN 1e0 WHEN 'false' THEN 0e0 ELSE CAST({text} AS DOUBLE PRECISION) END"

    def date(self, name: str) -> str:
        """By calendar arithmetic on the ISO text, since databases share no function for it. Other text gives NULL."""
        text = self._cast(name, "VARCHAR")

        def number(digits: str, sign: str = "") -> str:
            return f"CAST({sign}'0' || {digits} AS DOUBLE PRECISION)"

        places = (1, 4), (6, 2), (9, 2), (12, 2), (15, 2)
        year, month, day, hour, minute = (number(f"SUBSTR({text}, {start}, {length})") for start, length in places)
        rest = f"LTRIM(SUBSTR({text}, 17), ':')"  # any seconds, then any zone
        after = f"LTRIM({rest}, '0123456789.')"
        second = number(f"SUBSTR({rest}, 1, LENGTH({rest}) - LENGTH({after}))")
        zone = f"REPLACE(LTRIM({after}, ' ZUTCGM'), ':', '')"
        zone_hour, zone_minute = (number(f"SUBSTR({zone}, {at}, 2)", f"SUBSTR({zone}, 1, 1) || ") for at in (2, 4))
        is_iso = f"({text} LIKE '____-__-__' OR {text} LIKE '____-__-_____:__%') AND LTRIM({zone}, '+-0123456789') = ''"
        seconds = f"({hour} - {zone_hour}) * 3600 + ({minute} - {zone_minute}) * 60 + {second}"
        since_march = f"FLOOR({year} + ({month} - 2.5e0) / 12)"  # Years that start in March end on their leap day.
        return (
            f"CASE WHEN {is_iso} THEN 367 * {year} - FLOOR(7 * ({since_march} + 1) / 4)"
            f" - FLOOR(3 * (FLOOR({since_march} / 100) + 1) / 4)"
            f" + FLOOR(275 * {month} / 9) + {day} - 719559 + ({seconds}) / 86400 END"
        )

    def missing(self, name: str) -> str:
        return f"CASE WHEN {self._is_present(name)} THEN 0e0 ELSE 1e0 END"

    def _is_present(self, name: str) -> str:
        text = self._cast(name, "VARCHAR")
        if name in self._equation.numeric_features:
            return f"{text} IS NOT NULL"
        return f"TRIM({text}) NOT IN ({', '.join(map(self.level, gap_spellings(self._equation, name)))})"

    def level(self, level: Level) -> str:
        return self._quoted(level, "'") if isinstance(level, str) else self.signed(level)[0]

    def lookup(self, table: Lookup) -> str:
        cell = self._cast(table.column, "VARCHAR") if table.is_text else self.column(table.column)
        values = stored_values(self._equation, table)
        if by_time := values_by_time(self._equation, table):
            cell, values = f"FLOOR({self.date(table.column)} * {MILLISECONDS_PER_DAY} + 0.5e0)", dict(by_time.items())
        listed = " ".join(f"WHEN {self.level(key)} THEN {self.signed(value)[0]}" for key, value in values.items())
        other = self.signed(table.other)[0]
        if table.missing != table.other:
            gap = "" if table.missing is None else f" ELSE {self.signed(table.missing)[0]}"
            other = f"CASE WHEN {self._is_present(table.column)} THEN {other}{gap} END"
        return f"CAST(CASE {cell} {listed} ELSE {other} END AS DOUBLE PRECISION)"

    def divide(self, above: Piece, below: Piece) -> Piece:
        return super().divide(above, (f"NULLIF({below[0]}, 0)", ATOM))

    def root(self, inner: str) -> Piece:
        return f"CASE WHEN {inner} >= 0 THEN SQRT({inner}) END", ATOM

    def power(self, base: Piece, exponent: float) -> Piece:
        value = f"POWER({base[0]}, {self.number(exponent)[0]})"
        return value if exponent.is_integer() else f"CASE WHEN {base[0]} >= 0 THEN {value} END", ATOM

    def call(self, function: str, arguments: Sequence[str]) -> str:
        template = OPERATORS[function].sql
        if template is None:
            raise ValueError(f"standard SQL has no function {function}; to_python, to_c and to_excel can write it")
        return template.format(*arguments)

    def when(self, subject: str, relation: str, result: str) -> str:
        return f"CASE WHEN {subject} {relation} 0 THEN {result} END"

    def requiring_columns(self, value: str) -> str:
        """The value, or in SQLite an error if a column is absent, since it would read the quoted name as a string."""
        levels = self._equation.levels or {}
        absent = [
            f"{self._cast(feature, 'VARCHAR')} = {self.level(name)}"
            for feature, name in self._names.items()
            if name not in levels.get(feature, ()) and not _could_be_a_number(name)
        ]
        if not absent:
            return value
        return (
            f"CASE WHEN CAST(1 = 1 AS VARCHAR) = '1' AND ({' OR '.join(absent)})\n"
            "THEN ABS(-9223372036854775807 - 1) /* In SQLite, an integer overflow here means a missing column. */\n"
            f"ELSE {value} END"
        )


def _could_be_a_number(name: str) -> bool:
    """Whether a cell could be spelt as its column is named."""
    return name.lstrip("-").replace(".", "", 1).isdecimal()


def _may_underflow(term: Term) -> bool:
    """Whether a product has exponentials whose smallest values it would make smaller still."""
    coefficient, factors = as_product(term)
    order = sum(abs(exponent) for base, exponent in map(as_power, factors) if is_exponential(base))
    return order > 1 or (order > 0 and abs(coefficient) < _SMALLEST_SAFE_WEIGHT)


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
    notation = _Sql(equation, columns)
    return notation.requiring_columns(notation.source(equation))
