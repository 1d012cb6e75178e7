"""An equation as plain text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..terms.layout import decimal
from ..terms.rendering import TEXT, Notation
from .formula import bounds_clause, readable_formula
from .lookups import ShownTable, shown_tables

if TYPE_CHECKING:
    from .equation import Equation

_LONGEST_LINE = 100


def one_line(equation: Equation) -> str:
    """The formula alone, however long."""
    return _statement(equation, "")


def _statement(equation: Equation, line_break: str) -> str:
    notation = Notation()
    notation.line_break = line_break
    clause = bounds_clause(equation, notation)
    text = f"{notation.column(equation.name)} = {notation.render(readable_formula(equation))}"
    return f"{text},{line_break} {clause}" if clause else text


def full_text(equation: Equation) -> str:
    """The formula, with a term on each line if it is long, and beneath it the values of its lookups."""
    text = one_line(equation)
    if len(text) > _LONGEST_LINE and equation.n_terms > 1:
        text = _statement(equation, "\n ")
    return "\n\n".join([text, *map(_table, shown_tables(equation.tables))])


def _table(table: ShownTable) -> str:
    """The values come first, so that long lists of levels need no padding."""
    rows = [[*table.letters, TEXT.column(table.column)]]
    rows += [[*("" if value is None else decimal(value) for value in values), levels] for levels, values in table.rows]
    widths = [max(map(len, cells)) for cells in zip(*rows)]
    return "\n".join("  ".join(["", *map(str.rjust, row[:-1], widths), row[-1]]) for row in rows)
