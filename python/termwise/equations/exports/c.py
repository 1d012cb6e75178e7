"""An equation as C source."""

import re
from collections.abc import Iterable

from ...terms.leaves import Level, Lookup
from ...terms.operators import OPERATORS
from ...terms.rendering import ATOM, Piece
from ..equation import Equation
from .code import Procedure, gap_spellings

_IS_GAP = """
    static const char *const spellings[] = {%s};
    size_t i, length;
    if (!u) return 1.0;
    u += strspn(u, " ");
    for (length = strlen(u); length && u[length - 1] == ' ';) --length;
    for (i = 0; i < sizeof spellings / sizeof *spellings; ++i)
        if (strlen(spellings[i]) == length && !strncmp(u, spellings[i], length)) return 1.0;
    return 0.0;
"""


class _C(Procedure):
    language = "C"

    def __init__(self, equation: Equation, function: str) -> None:
        super().__init__(equation.features)
        self._equation, self._function, self._text = equation, function, equation.text_features
        self._lookups: dict[Lookup, str] = {}
        self.helpers: dict[str, str] = {}
        self.finite = self.helper("finite", "u", "isfinite(u) ? u : NAN")

    def template(self, function: str) -> str:
        return OPERATORS[function].c

    def helper(self, name: str, parameters: Iterable[str], value: str) -> str:
        return self._define(name, ", ".join(f"double {parameter}" for parameter in parameters), f" return {value}; ")

    def _define(self, suffix: str, parameters: str, body: str) -> str:
        name = f"{self._function}_{suffix}"
        self.helpers[name] = f"static double {name}({parameters}) {{{body}}}"
        return name

    def _is_gap(self, variable: str, name: str) -> str:
        if name not in self._text:
            return f"isnan({variable})"
        spellings = ", ".join(map(_literal, gap_spellings(self._equation, name)))
        return f"{self._define(f'gap_{self.column(name)}', 'const char *u', _IS_GAP % spellings)}({variable})"

    def _equals(self, level: Level) -> str:
        return f"!strcmp(u, {_literal(self.without_nul(level))})" if isinstance(level, str) else f"u == {level!r}"

    def when(self, subject: str, relation: str, result: str) -> str:
        return f"({self.comparison(subject, relation)} ? {result} : NAN)"

    def missing(self, name: str) -> str:
        return f"({self._is_gap(self.column(name), name)} ? 1.0 : 0.0)"

    def lookup(self, table: Lookup) -> str:
        if table not in self._lookups:
            lines = [
                f"if ({self._is_gap('u', table.column)}) return {'NAN' if table.missing is None else table.missing};",
                *(f"if ({self._equals(level)}) return {value!r};" for level, value in table.values.items()),
                f"return {table.other!r};",
            ]
            parameter = "const char *u" if table.is_text else "double u"
            body = "".join(f"\n    {line}" for line in lines) + "\n"
            self._lookups[table] = self._define(f"level{len(self._lookups) + 1}", parameter, body)
        return f"{self._lookups[table]}({self.column(table.column)})"

    def power(self, base: Piece, exponent: float) -> Piece:
        return f"pow({base[0]}, {exponent!r})", ATOM


def to_c(equation: Equation, function: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", function):
        raise ValueError(f"{function!r} is not a valid name for a C function")
    text = equation.text_features
    if both := set(text).intersection(equation.numeric_features + equation.date_features):
        raise ValueError(f"column {min(both)!r} is used both as text and as a number, which C cannot do")
    notation = _C(equation, function)
    value = notation.source(equation)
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
            *(
                f" *   {variable}: {_literal(name)}{', in days since 1970-01-01' * (name in equation.date_features)}"
                for name, variable in variables.items()
            ),
            " */",
            f"double {function}({', '.join(parameters) or 'void'}) {{",
            *(f"    {x} = {notation.finite}({x});" for name, x in variables.items() if name not in text),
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
