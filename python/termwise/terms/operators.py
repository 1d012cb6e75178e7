"""The identities and spellings of the functions that a term can apply.

Each key is a name in the core's operator table, which has the function's values, derivatives and ranges.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple


class Operator(NamedTuple):
    """A function of one or two arguments. In every template, `{0}` and `{1}` stand for them.

    Attributes:
        text: The plain form. The parser reads it if it is a name with the arguments in parentheses.
        latex: The LaTeX form, with `#0` and `#1` for the arguments.
        sympy: Builds the SymPy expression from the `sympy` module and the arguments; None if SymPy lacks the means.
        python: The NumPy source. A template that repeats an argument becomes a helper function.
        c: The C source, likewise.
        sql: The SQL source, which gives NULL for NULL and never raises; None if databases lack the function.
        excel: The spreadsheet formula.
        mathml: The MathML form, when it is not simply `text` typeset.
        absorbs_infinity: Whether an infinite argument can give a finite value, and so must be made NaN first.
        asymptote: For an odd function that levels off, its limit at infinity.
        undoes: The operator `g` for which `f(g(u))` is `u` wherever it is defined.
        idempotent: Whether `f(f(u))` is `f(u)`.
        homogeneous: Whether a positive factor of all the arguments is a factor of the value, as a unit is.
        symmetric: Whether `f(u, v)` is `f(v, u)`.
        family: A name shared by operators that differ only by a shift of the argument.
    """

    text: str
    latex: str
    sympy: Callable[..., Any] | None
    python: str
    c: str
    sql: str | None
    excel: str
    mathml: str | None = None
    absorbs_infinity: bool = False
    asymptote: float | None = None
    undoes: str | None = None
    idempotent: bool = False
    homogeneous: bool = False
    symmetric: bool = False
    family: str | None = None

    @property
    def arity(self) -> int:
        return 2 if "{1}" in self.text else 1

    @property
    def spelling(self) -> tuple[str, str]:
        """The name in plain text, and whatever precedes the arguments inside the parentheses."""
        name, _, leading = self.text.partition("{0}")[0].partition("(")
        return name, leading


OPERATORS: dict[str, Operator] = {
    "log": Operator(
        text="log({0})",
        latex=r"\log\left(#0\right)",
        sympy=lambda sympy, u: sympy.log(u),
        python="np.log({0})",
        c="log({0})",
        sql="CASE WHEN {0} > 0 THEN LN({0}) END",
        excel="LN({0})",
        undoes="exp",
    ),
    "exp": Operator(
        text="exp({0})",
        latex=r"\exp\left(#0\right)",
        sympy=lambda sympy, u: sympy.exp(u, evaluate=False),
        python="np.exp({0})",
        c="exp({0})",
        # PostgreSQL raises on underflow. Giving 0 a little early leaves room for the factors beside this one.
        sql="CASE WHEN {0} < -650 THEN 0e0 WHEN {0} <= 709.782712893384 THEN EXP({0}) END",
        excel="EXP({0})",
        absorbs_infinity=True,
        undoes="log",
    ),
    "sin": Operator(
        text="sin({0})",
        latex=r"\sin\left(#0\right)",
        sympy=lambda sympy, u: sympy.sin(u),
        python="np.sin({0})",
        c="sin({0})",
        sql="SIN({0})",
        excel="SIN({0})",
        undoes="asin",
        family="wave",
    ),
    "cos": Operator(
        text="cos({0})",
        latex=r"\cos\left(#0\right)",
        sympy=lambda sympy, u: sympy.cos(u),
        python="np.cos({0})",
        c="cos({0})",
        sql="COS({0})",
        excel="COS({0})",
        undoes="acos",
        family="wave",
    ),
    "tanh": Operator(
        text="tanh({0})",
        latex=r"\tanh\left(#0\right)",
        sympy=lambda sympy, u: sympy.tanh(u),
        python="np.tanh({0})",
        c="tanh({0})",
        sql="TANH({0})",
        excel="TANH({0})",
        absorbs_infinity=True,
        asymptote=1.0,
    ),
    "asin": Operator(
        text="asin({0})",
        latex=r"\arcsin\left(#0\right)",
        sympy=lambda sympy, u: sympy.asin(u),
        python="np.arcsin({0})",
        c="asin({0})",
        sql="CASE WHEN ABS({0}) <= 1 THEN ASIN({0}) END",
        excel="ASIN({0})",
    ),
    "acos": Operator(
        text="acos({0})",
        latex=r"\arccos\left(#0\right)",
        sympy=lambda sympy, u: sympy.acos(u),
        python="np.arccos({0})",
        c="acos({0})",
        sql="CASE WHEN ABS({0}) <= 1 THEN ACOS({0}) END",
        excel="ACOS({0})",
    ),
    "atan": Operator(
        text="atan({0})",
        latex=r"\arctan\left(#0\right)",
        sympy=lambda sympy, u: sympy.atan(u),
        python="np.arctan({0})",
        c="atan({0})",
        sql="ATAN({0})",
        excel="ATAN({0})",
        absorbs_infinity=True,
        asymptote=math.pi / 2,
    ),
    "erf": Operator(
        text="erf({0})",
        latex=r"\operatorname{erf}\left(#0\right)",
        sympy=lambda sympy, u: sympy.erf(u),
        python="np.vectorize(math.erf, otypes=[float])({0})",
        c="erf({0})",
        sql=None,
        excel="ERF({0})",
        absorbs_infinity=True,
        asymptote=1.0,
    ),
    "gamma": Operator(
        text="gamma({0})",
        latex=r"\Gamma\left(#0\right)",
        sympy=lambda sympy, u: sympy.gamma(u),
        # `math.gamma` raises at a pole and on overflow.
        python=(
            "np.vectorize(math.gamma, otypes=[float])(np.where("
            "({0} < 171.62437695630272) & (np.abs({0}) > 5.6e-309) & (({0} > 0) | ({0} % 1 > 0)), {0}, np.nan))"
        ),
        c="tgamma({0})",
        sql=None,
        # GAMMA is known only as _xlfn.GAMMA where a program writes the formula into a workbook.
        excel="IF({0}>0,EXP(GAMMALN({0})),IF({0}=INT({0}),NA(),PI()/SIN(PI()*({0}))*EXP(-GAMMALN(1-({0})))))",
        mathml='<mi mathvariant="normal">&#915;</mi><mrow><mo>(</mo>{0}<mo>)</mo></mrow>',
    ),
    "step": Operator(
        text="step({0})",
        latex=r"\operatorname{step}\left(#0\right)",
        # `lambdify` cannot write a Heaviside of a Piecewise that asks about levels.
        sympy=lambda sympy, u: sympy.sign(sympy.sign(u) + 1) if u.has(sympy.Piecewise) else sympy.Heaviside(u, 1),
        python="np.heaviside({0}, 1.0)",
        c="isnan({0}) ? NAN : {0} >= 0.0",
        sql="CAST(CASE {0} >= 0 WHEN TRUE THEN 1e0 WHEN FALSE THEN 0e0 END AS DOUBLE PRECISION)",
        excel="IF({0}>=0,1,0)",
        absorbs_infinity=True,
    ),
    "sign": Operator(
        text="sign({0})",
        latex=r"\operatorname{sgn}\left(#0\right)",
        sympy=lambda sympy, u: sympy.sign(u),
        python="np.sign({0})",
        c="isnan({0}) ? NAN : ({0} > 0.0) - ({0} < 0.0)",
        sql="CAST(SIGN({0}) AS DOUBLE PRECISION)",
        excel="SIGN({0})",
        absorbs_infinity=True,
        idempotent=True,
    ),
    "abs": Operator(
        text="abs({0})",
        latex=r"\left|#0\right|",
        sympy=lambda sympy, u: sympy.Abs(u, evaluate=False),
        python="np.abs({0})",
        c="fabs({0})",
        sql="ABS({0})",
        excel="ABS({0})",
        mathml="<mrow><mo>|</mo>{0}<mo>|</mo></mrow>",
        idempotent=True,
        homogeneous=True,
    ),
    "hinge": Operator(
        text="max(0, {0})",
        latex=r"\max\left(0, #0\right)",
        sympy=lambda sympy, u: sympy.Max(0, u, evaluate=False),
        python="np.maximum(0.0, {0})",
        c="{0} < 0.0 ? 0.0 : {0}",
        sql="CASE WHEN {0} < 0 THEN 0e0 ELSE {0} END",
        excel="MAX(0,{0})",
        absorbs_infinity=True,
        idempotent=True,
        homogeneous=True,
        family="hinge",
    ),
    "minimum": Operator(
        text="min({0}, {1})",
        latex=r"\min\left(#0, #1\right)",
        sympy=lambda sympy, u, v: sympy.Min(u, v, evaluate=False),
        python="np.minimum({0}, {1})",
        c="isunordered({0}, {1}) ? NAN : fmin({0}, {1})",
        sql="CASE {0} < {1} WHEN TRUE THEN {0} WHEN FALSE THEN {1} END",
        excel="MIN({0},{1})",
        absorbs_infinity=True,
        homogeneous=True,
        symmetric=True,
    ),
    "maximum": Operator(
        text="max({0}, {1})",
        latex=r"\max\left(#0, #1\right)",
        sympy=lambda sympy, u, v: sympy.Max(u, v, evaluate=False),
        python="np.maximum({0}, {1})",
        c="isunordered({0}, {1}) ? NAN : fmax({0}, {1})",
        sql="CASE {0} > {1} WHEN TRUE THEN {0} WHEN FALSE THEN {1} END",
        excel="MAX({0},{1})",
        absorbs_infinity=True,
        homogeneous=True,
        symmetric=True,
    ),
    "power": Operator(
        text="{0}^{1}",
        latex="#0^{#1}",
        sympy=lambda sympy, u, v: sympy.Pow(u, v),
        python="np.where(np.isnan({0}) | np.isnan({1}), np.nan, np.power({0}, {1}))",
        c="isunordered({0}, {1}) ? NAN : pow({0}, {1})",
        sql=(
            "CASE WHEN {0} = 0 THEN CASE WHEN {1} > 0 THEN 0e0 WHEN {1} = 0 THEN 1e0 END"
            " WHEN {0} < 0 AND {1} <> FLOOR({1}) THEN NULL"
            " WHEN ({1}) * LN(ABS({0})) < -650 THEN 0e0"
            " WHEN ({1}) * LN(ABS({0})) <= 709.78 THEN POWER({0}, {1}) END"
        ),
        excel=(
            "IF({1}=0,1+0*({0}),IF(AND({0}<0,{1}<>INT({1})),NA(),IF(({1})*LN(ABS({0})+1E-307)<-700,0,POWER({0},{1}))))"
        ),
        mathml="<msup><mrow>{0}</mrow><mrow>{1}</mrow></msup>",
        absorbs_infinity=True,
    ),
    "fill": Operator(
        text="fill({0}, {1})",
        latex=r"\operatorname{fill}\left(#0, #1\right)",
        sympy=None,
        python="np.where(np.isnan({0}), {1}, {0})",
        c="isnan({0}) ? {1} : {0}",
        sql="COALESCE({0}, {1})",
        excel="IFERROR({0},{1})",
        absorbs_infinity=True,
        homogeneous=True,
    ),
}
