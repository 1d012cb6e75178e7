"""An equation as a SymPy expression."""

import math
from typing import Any

from ...support.extras import require
from ...terms.layout import as_ratio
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


def to_sympy(term: Term) -> Any:
    op, args = term.op, [to_sympy(arg) for arg in term.args]
    if op == "column":
        return sympy.Symbol(term.value)
    if op == "constant":
        return _number(term.value)
    if op == "indicator":
        name, level = term.value
        other = Level(level) if isinstance(level, str) else _number(level)
        return sympy.Piecewise((1, sympy.Eq(sympy.Symbol(name), other, evaluate=False)), (0, True))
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
    return OPERATORS[op].sympy(sympy, args[0])


def _number(value: float) -> Any:
    """Integers, halves, small fractions and multiples of pi exactly; any other number with all its digits."""
    if (ratio := as_ratio(abs(value))) is not None:
        return sympy.Rational(ratio.above if value > 0 else -ratio.above, ratio.below) * sympy.pi**ratio.pi
    if abs(value) < 1e9 and (2 * value).is_integer():
        return sympy.Rational(value)
    return sympy.Float(repr(value))
