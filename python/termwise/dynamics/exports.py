"""A system in other notations."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..equations.equation import Equation
from ..equations.formula import readable_formula
from ..support.extras import require
from ..terms.layout import as_ratio
from ..terms.rendering import TEXT
from ..terms.tree import Term, column, constant, power, rewritten
from .variables import velocity_of

if TYPE_CHECKING:
    from .system import System


_SHOWN_DIGITS = 6  # Of a constant whose effect was not measured.
_COARSER = 100  # A rate is known less well than a measured target, so its weights are rounded more.


def _shorter(value: float, digits: int) -> float:
    return value if value.is_integer() or as_ratio(abs(value)) else float(f"{value:.{digits}g}")


def rounded(term: Term, digits: int) -> Term:
    """The term with its constants to so many digits. Whole numbers, such as an origin of time, stay as they are."""

    def change(node: Term) -> Term:
        if node.op == "pow":
            return power(node.args[0], _shorter(node.value, digits))
        return constant(_shorter(node.value, digits)) if node.op == "constant" else node

    return rewritten(term, change)


def for_reading(equation: Equation, name: str = "y") -> Equation:
    """The equation under this name, with few enough digits to read."""
    terms = tuple(rounded(term, _SHOWN_DIGITS) for term in equation.terms)
    if equation.scale is not None:
        return replace(equation, name=name, terms=terms, scale=_COARSER * equation.scale)
    intercept, *weights = (_shorter(value, _SHOWN_DIGITS) for value in (equation.intercept, *equation.weights.tolist()))
    return Equation(intercept, terms, weights, name=name)


def to_text(system: System) -> str:
    primes = "'" * system.variables.order
    return "\n".join(
        f"{TEXT.column(state)}{primes} = {readable_formula(for_reading(equation))}"
        for state, equation in system.equations.items()
    )


def to_latex(system: System, unicode: bool) -> str:
    def right_side(equation: Equation) -> str:
        return for_reading(equation).to_latex(unicode=unicode).removeprefix("y = ")

    def symbol(name: str) -> str:
        return right_side(Equation(0, [column(name)], [1]))

    square, time = "^{2}" * (system.variables.order == 2), symbol(system.variables.time)
    lines = [
        rf"\frac{{d{square} {symbol(state)}}}{{d {{{time}}}{square}}} &= {right_side(equation)}"
        for state, equation in system.equations.items()
    ]
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def to_sympy(system: System) -> list[Any]:
    sympy, variables = require("sympy", "sympy"), system.variables
    time = sympy.Symbol(variables.time)
    functions = {name: sympy.Function(name)(time) for name in (*variables.states, *variables.inputs)}
    if variables.order == 2:
        functions |= {velocity_of(state): functions[state].diff(time) for state in variables.states}
    exchanges = {sympy.Symbol(name): function for name, function in functions.items()}
    return [
        sympy.Eq(functions[state].diff(time, variables.order), equation.to_sympy().xreplace(exchanges))
        for state, equation in system.equations.items()
    ]


def to_python(system: System) -> str:
    from ..equations.exports.limits import with_limits
    from ..equations.exports.python import PythonNotation

    variables = system.variables
    notation = PythonNotation(Equation(0, map(column, variables.names), [1] * len(variables.names)))
    notation.helpers.clear()  # Those that read tables.
    notation.line_break = ""
    formulas = variables.first_order(equation.formula for equation in system.equations.values())
    rates = [notation.render(with_limits(formula)) for formula in formulas]
    functions = {name: f"input{notation.column(name)[1:]}" for name in variables.inputs}
    lines = [
        f"def rates({', '.join(['t', 'y', *functions.values()])}):",
        f"    # y holds {list(variables.solved)!a}" + "; t is in days since 1970" * variables.is_dated,
        "    import numpy as np",
        "",
    ]
    if any(f"{notation.finite}(" in source for source in (*rates, *notation.helpers.values())):
        notation.helper(notation.finite, ["u"], "np.where(np.isinf(u), np.nan, u)")
    lines += notation.helpers.values()
    lines.append(f"    [{', '.join(map(notation.column, variables.solved))}] = np.asarray(y, dtype=float)")
    lines += [f"    {notation.column(name)} = np.float64({function}(t))" for name, function in functions.items()]
    if any(variables.time in formula.features for formula in formulas):
        lines.append(f"    {notation.column(variables.time)} = np.float64(t)")
    return "\n".join([*lines, "    return [", *(f"        {rate}," for rate in rates), "    ]", ""])
