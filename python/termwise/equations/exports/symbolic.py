"""An equation as a SymPy expression."""

import math
from typing import Any

from ...support.extras import require
from ...terms.layout import as_ratio
from ...terms.leaves import Lookup
from ...terms.operators import OPERATORS
from ...terms.rendering import quote
from ...terms.tree import Term
from .latex import upright

sympy = require("sympy", "sympy")


class Level(sympy.AtomicExpr):  # type: ignore[misc, name-defined]
    """A level of a text column. It compares with any `Str` by its text, and `lambdify` writes it as a string."""

    is_commutative = True
    is_number = False

    def __new__(cls, name: str) -> Any:
        level = super().__new__(cls)
        level.name = name
        return level

    def __getnewargs__(self) -> tuple[str]:
        return (self.name,)

    _hashable_content = __getnewargs__

    def _eval_Eq(self, other: Any) -> Any:
        return sympy.sympify(self.name == other.name) if isinstance(other, (Level, sympy.core.symbol.Str)) else None

    def _sympystr(self, printer: Any) -> str:
        return quote(self.name, '"')

    def _latex(self, printer: Any) -> str:
        return upright(str(self), unicode=True)

    def _pythoncode(self, printer: Any) -> str:
        return ascii(self.name)

    _numpycode = _mpmathcode = _lambdacode = _pythoncode


class Missing(sympy.logic.boolalg.Application, sympy.logic.boolalg.Boolean):  # type: ignore[misc, name-defined]
    """Whether a cell is NaN or, after `lambdify`, None."""

    @classmethod
    def eval(cls, value: Any) -> Any:
        if isinstance(value, sympy.core.symbol.Str):
            return sympy.false
        return sympy.sympify(value is sympy.nan) if value.is_number else None

    def _sympystr(self, printer: Any) -> str:
        return f"missing({printer._print(self.args[0])})"

    def _latex(self, printer: Any) -> str:
        return rf"{printer._print(self.args[0])} \text{{ is missing}}"

    def _pythoncode(self, printer: Any) -> str:
        return f"(lambda cell: (cell != cell) | (cell == None))({printer._print(self.args[0])})"

    _numpycode = _mpmathcode = _lambdacode = _pythoncode


class Fill(sympy.Function):  # type: ignore[misc, name-defined]
    """The first argument where that is finite, and elsewhere the second."""

    @classmethod
    def eval(cls, value: Any, stand_in: Any) -> Any:
        return (value if value.is_finite and value.is_real else stand_in) if value.is_number else None

    def _pythoncode(self, printer: Any) -> str:
        value, stand_in = map(printer._print, self.args)
        return f"(lambda value: value if value - value == 0 else {stand_in})({value})"

    def _numpycode(self, printer: Any) -> str:
        value, stand_in = map(printer._print, self.args)
        where, is_finite = map(printer._module_format, ("numpy.where", "numpy.isfinite"))
        return f"(lambda value: {where}({is_finite}(value), value, {stand_in}))({value})"

    _mpmathcode = _lambdacode = _pythoncode


def to_sympy(term: Term) -> Any:
    # SymPy makes one over a false condition a complex infinity, which `lambdify` cannot write.
    return _expression(term).xreplace({sympy.zoo: sympy.oo})


def _expression(term: Term, is_filled: bool = False) -> Any:
    """Only within a `fill` does it matter that an indicator or a lookup is undefined at a missing cell."""
    op, args = term.op, [_expression(arg, is_filled or term.op == "fill") for arg in term.args]
    if op == "column":
        return sympy.Symbol(term.value)
    if op == "constant":
        return _number(term.value)
    if op == "days":
        return sympy.Symbol(term.value[0]) - term.value[1]
    if op == "missing":
        return sympy.Piecewise((1, Missing(sympy.Symbol(term.value[0]))), (0, True))
    if op in ("indicator", "match"):
        return _piecewise(Lookup(term.value[0], ((term.value[1:], 1.0),), 0.0, None), is_filled and op == "indicator")
    if op == "lookup":
        return _piecewise(term.value, is_filled)
    if op in ("add", "series"):
        return sympy.Add(*args)
    if op == "mul":
        return sympy.Mul(*args)
    if op == "pow":
        return sympy.Pow(args[0], _number(term.value))
    if op == "clip":
        for extreme, limit in zip((sympy.Max, sympy.Min), term.value):
            if math.isfinite(limit):
                args[0] = extreme(args[0], _number(limit), evaluate=False)
        return args[0]
    if (build := OPERATORS[op].sympy) is not None:
        return build(sympy, *args)
    return Fill(*args)


def _piecewise(table: Lookup, marks_undefined: bool) -> Any:
    cell = sympy.Symbol(table.column)
    pieces = [
        (_number(value), sympy.Eq(cell, Level(level) if isinstance(level, str) else _number(level), evaluate=False))
        for level, value in table.values.items()
    ]
    if table.missing not in (None, table.other):
        pieces.append((_number(table.missing), Missing(cell)))
    elif table.missing is None and marks_undefined:
        pieces.append((sympy.nan, Missing(cell)))
    return sympy.Piecewise(*pieces, (_number(table.other), True), evaluate=False)


def _number(value: float) -> Any:
    """Integers, halves, small fractions and multiples of pi exactly; any other number with all its digits."""
    if (ratio := as_ratio(abs(value))) is not None:
        return (ratio.above if value > 0 else -ratio.above) / sympy.Rational(str(ratio.below)) * sympy.pi**ratio.pi
    if abs(value) < 1e9 and (2 * value).is_integer():
        return sympy.Rational(value)
    return sympy.Float(repr(value))
