"""An equation as C source."""

import re

from ...terms.operators import Operator
from ...terms.rendering import ATOM, Piece
from ..equation import Equation
from .code import Procedure


class _C(Procedure):
    language = "C"

    def __init__(self, features: tuple[str, ...], function: str) -> None:
        super().__init__(features)
        self._function = function
        self.helpers: dict[str, str] = {}
        self.finite = self._helper("finite", "double u", "isfinite(u) ? u : NAN")

    def _helper(self, suffix: str, parameters: str, value: str) -> str:
        name = f"{self._function}_{suffix}"
        self.helpers[name] = f"static double {name}({parameters}) {{ return {value}; }}"
        return name

    def indicator(self, name: str, level: str | float) -> str:
        if isinstance(level, str):
            helper = self._helper("matches", "const char *u, const char *v", "u ? strcmp(u, v) == 0 : NAN")
            return f"{helper}({self.column(name)}, {_literal(self.without_nul(level))})"
        helper = self._helper("equals", "double u, double v", "isnan(u) ? NAN : u == v")
        return f"{helper}({self.column(name)}, {level!r})"

    def power(self, base: Piece, exponent: float) -> Piece:
        return f"pow({base[0]}, {exponent!r})", ATOM

    def call(self, operator: Operator, argument: str) -> str:
        if operator.absorbs_infinity:
            argument = self.guarded(argument)
        if operator.c.count("{0}") == 1:
            return operator.c.format(argument)
        return f"{self._helper(operator.spelling[0], 'double u', operator.c.format('u'))}({argument})"

    def extreme(self, name: str, inner: str, limit: str) -> str:
        helper = self._helper(f"{name}imum", "double u, double v", f"isnan(u) ? u : f{name}(u, v)")
        return f"{helper}({inner}, {limit})"


def to_c(equation: Equation, function: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", function):
        raise ValueError(f"{function!r} is not a valid name for a C function")
    text = equation.text_features
    if both := set(text).intersection(equation.numeric_features):
        raise ValueError(f"column {min(both)!r} is used both as text and as a number, which C cannot do")
    notation = _C(equation.features, function)
    value = notation.render(equation.formula)
    variables = notation.variables
    parameters = [f"const char *{x}" if name in text else f"double {x}" for name, x in variables.items()]
    return "\n".join(
        [
            "#include <math.h>",
            *(["#include <string.h>"] if text else []),
            "",
            *notation.helpers.values(),
            "",
            f"/* Predicts {_literal(equation.name)}, or NAN where undefined. A missing cell is NAN, or NULL for text.",
            *(f" *   {variable}: {_literal(name)}" for name, variable in variables.items()),
            " */",
            f"double {function}({', '.join(parameters) or 'void'}) {{",
            *(f"    {variables[name]} = {notation.finite}({variables[name]});" for name in equation.numeric_features),
            f"    return {notation.finite}(",
            f"        {value});",
            "}",
            "",
        ]
    )


def _literal(text: str) -> str:
    """A UTF-8 string literal that is also safe inside a comment and holds no trigraph."""
    encoded = text.encode("utf-8", "surrogatepass")
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\?*' else f"\\{b:03o}" for b in encoded) + '"'
