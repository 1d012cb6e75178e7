"""An equation as Python source."""

from ...terms.layout import decimal
from ...terms.operators import Operator
from ...terms.rendering import ATOM, POWER, Piece
from ..equation import Equation
from .code import Procedure

_HEAD = '''\
def predict(columns):
    """Predictions for a mapping of names to columns; NaN where the equation is undefined."""
    import numpy as np

    def finite(values):
        values = np.asarray(values, dtype=float)
        return np.where(np.isinf(values), np.nan, values)
'''
_MATCHES = """\
    def matches(cells, level):
        def match(cell):
            if isinstance(cell, str):
                return float(cell == level)
            if cell is None or str(cell) in ("nan", "<NA>", "NaT"):
                return np.nan
            return float(str(cell).removesuffix(".0") == level)

        return np.vectorize(match, otypes=[float])(cells)
"""


class _Python(Procedure):
    language = "Python"
    line_break = "\n           "

    def indicator(self, name: str, level: str | float) -> str:
        variable = self.column(name)
        if isinstance(level, str):
            return f"matches(np.asarray(columns[{name!a}], dtype=object), {level!a})"
        return f"np.where(np.isnan({variable}), np.nan, {variable} == {level!r})"

    def root(self, inner: str) -> Piece:
        return f"np.sqrt({inner})", ATOM

    def power(self, base: Piece, exponent: float) -> Piece:
        return f"{self.bound(base, ATOM)}**{decimal(exponent)}", POWER

    def call(self, operator: Operator, argument: str) -> str:
        return operator.python.format(self.guarded(argument) if operator.absorbs_infinity else argument)

    def extreme(self, name: str, inner: str, limit: str) -> str:
        return f"np.{name}imum({inner}, {limit})"


def to_python(equation: Equation) -> str:
    notation = _Python(equation.features)
    value = notation.render(equation.formula)
    if not equation.features:
        value = f"np.full(np.size(columns[next(iter(columns))]), {value})"
    lines = [_HEAD, _MATCHES] if equation.text_features else [_HEAD]
    lines += [f"    {notation.column(name)} = finite(columns[{name!a}])" for name in equation.numeric_features]
    lines += ['    with np.errstate(all="ignore"):', "        return finite(", f"            {value}", "        )", ""]
    return "\n".join(lines)
