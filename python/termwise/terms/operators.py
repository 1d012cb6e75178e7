"""The functions that a term can apply. One entry of `OPERATORS` defines a function everywhere."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Operator(NamedTuple):
    """A function of one argument. In every template, `{0}` stands for the argument.

    Attributes:
        evaluate: Fills its `out` array as a ufunc does: NaN for NaN, and NaN or an infinity outside the domain.
        text: The plain form, `name({0})` with optional leading arguments. The parser reads the same form.
        latex: The LaTeX form, with `#` for the argument.
        sympy: Builds the SymPy expression from the `sympy` module and the argument.
        python: The NumPy source.
        c: The C source. A template that repeats its argument becomes a helper function.
        sql: The SQL source, which gives NULL for NULL and never raises.
        excel: The spreadsheet formula.
        mathml: The MathML form, when it is not simply `text` typeset.
        absorbs_infinity: Whether an infinite argument can give a finite value, and so must be made NaN first.
        undoes: The operator `g` for which `f(g(u))` is `u` wherever it is defined.
        idempotent: Whether `f(f(u))` is `f(u)`.
        family: A name shared by operators that differ only by a shift of the argument.
    """

    evaluate: Callable[..., Any]
    text: str
    latex: str
    sympy: Callable[[Any, Any], Any]
    python: str
    c: str
    sql: str
    excel: str
    mathml: str | None = None
    absorbs_infinity: bool = False
    undoes: str | None = None
    idempotent: bool = False
    family: str | None = None

    @property
    def spelling(self) -> tuple[str, str]:
        """The name in plain text, and whatever precedes the argument inside the parentheses."""
        name, _, leading = self.text.partition("{0}")[0].partition("(")
        return name, leading


OPERATORS: dict[str, Operator] = {
    "log": Operator(
        np.log,
        text="log({0})",
        latex=r"\log\left(#\right)",
        sympy=lambda sympy, u: sympy.log(u),
        python="np.log({0})",
        c="log({0})",
        sql="CASE WHEN {0} > 0 THEN LN({0}) END",
        excel="LN({0})",
        undoes="exp",
    ),
    "exp": Operator(
        np.exp,
        text="exp({0})",
        latex=r"\exp\left(#\right)",
        sympy=lambda sympy, u: sympy.exp(u, evaluate=False),
        python="np.exp({0})",
        c="exp({0})",
        sql="CASE WHEN {0} <= 709.782712893384 THEN EXP({0}) END",
        excel="EXP({0})",
        absorbs_infinity=True,
        undoes="log",
    ),
    "sin": Operator(
        np.sin,
        text="sin({0})",
        latex=r"\sin\left(#\right)",
        sympy=lambda sympy, u: sympy.sin(u),
        python="np.sin({0})",
        c="sin({0})",
        sql="SIN({0})",
        excel="SIN({0})",
        undoes="asin",
        family="wave",
    ),
    "cos": Operator(
        np.cos,
        text="cos({0})",
        latex=r"\cos\left(#\right)",
        sympy=lambda sympy, u: sympy.cos(u),
        python="np.cos({0})",
        c="cos({0})",
        sql="COS({0})",
        excel="COS({0})",
        undoes="acos",
        family="wave",
    ),
    "tanh": Operator(
        np.tanh,
        text="tanh({0})",
        latex=r"\tanh\left(#\right)",
        sympy=lambda sympy, u: sympy.tanh(u),
        python="np.tanh({0})",
        c="tanh({0})",
        sql="TANH({0})",
        excel="TANH({0})",
        absorbs_infinity=True,
    ),
    "asin": Operator(
        np.arcsin,
        text="asin({0})",
        latex=r"\arcsin\left(#\right)",
        sympy=lambda sympy, u: sympy.asin(u),
        python="np.arcsin({0})",
        c="asin({0})",
        sql="CASE WHEN ABS({0}) <= 1 THEN ASIN({0}) END",
        excel="ASIN({0})",
    ),
    "acos": Operator(
        np.arccos,
        text="acos({0})",
        latex=r"\arccos\left(#\right)",
        sympy=lambda sympy, u: sympy.acos(u),
        python="np.arccos({0})",
        c="acos({0})",
        sql="CASE WHEN ABS({0}) <= 1 THEN ACOS({0}) END",
        excel="ACOS({0})",
    ),
    "abs": Operator(
        np.abs,
        text="abs({0})",
        latex=r"\left|#\right|",
        sympy=lambda sympy, u: sympy.Abs(u, evaluate=False),
        python="np.abs({0})",
        c="fabs({0})",
        sql="ABS({0})",
        excel="ABS({0})",
        mathml="<mrow><mo>|</mo>{0}<mo>|</mo></mrow>",
        idempotent=True,
    ),
    "hinge": Operator(
        lambda u, out: np.maximum(u, 0.0, out=out),
        text="max(0, {0})",
        latex=r"\max\left(0, #\right)",
        sympy=lambda sympy, u: sympy.Max(0, u, evaluate=False),
        python="np.maximum(0.0, {0})",
        c="{0} < 0.0 ? 0.0 : {0}",
        sql="CASE WHEN {0} < 0 THEN 0e0 ELSE {0} END",
        excel="MAX(0,{0})",
        absorbs_infinity=True,
        idempotent=True,
        family="hinge",
    ),
}
