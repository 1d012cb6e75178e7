"""Terms, names and rows shared by the tests of terms, equations and exports, and a plain oracle."""

import math
import warnings

import numpy as np
from hypothesis import strategies as st

from termwise.equations.equation import Equation
from termwise.terms.operators import OPERATORS
from termwise.terms.tree import apply, column, constant, indicator, product, total

EVERY_KIND_OF_TERM = [
    *(str(apply(function, (column("a") - 0.25) / column("b"))) for function in OPERATORS),
    "a",
    "a - b - (a + n)",
    "-a^2",
    "a*b^2/(n*(a + 1))",
    "a/(b/n)",
    "n/b",
    "n^3",
    "sqrt(a)",
    "a^1.5",
    "a^(1/3)",
    "1/sqrt(1 - a^2/b^2)",
    "(a - 3)^5/b^7",
    "sin(1.2*(a - 3)*(b + 1) + 0.4)",
    "max(0, 3 - log(a))",
    "1/exp(400*a)",
    "a/(2*pi*b)",
    "1e-07*a",
    '[colour = "red"]',
    'a*[colour = "red"]/(1 + [n = 3])',
    "[a = -1]",
]

HOSTILE = [
    *(
        "N",
        "E",
        "I",
        "e",
        "lambda",
        "λ",
        "log",
        "pi",
        "π",
        "NAN",
        "np",
        "columns",
        "finite",
        "x1",
        "x_1",
        "2",
        "select",
    ),
    *("a b", "a_b", "a/b", "a  b", "a-b", "ΔT %", "größe", "温度", "a`b", "a\\", "\\n", "new\nline", "tab\t", "#{0}%s"),
    *('say "hi"', "it's", "*/ x /*", "??/", "<b>&amp;</b>", "$x^2_{~}$", "=1+1", "'); DROP TABLE t; --", "\\input{x}"),
]


def awkward_rows():
    """Ordinary rows, then zeros, negative values, an integer that overflows when cubed, and missing cells."""
    return {
        "a": np.array([0.5, 0.7, 1.25, 0.0, -1.0, 2.0, -0.3, np.nan, 0.9, 0.6, 0.25]),
        "b": np.array([2.0, 1.5, 3.0, 1.0, 2.0, 0.0, -4.0, 1.0, np.nan, 1.1, 0.5]),
        "n": np.array([3, 2, 90_000, 3, 0, 1, -2, 3, 3, 3, 7], dtype=np.int32),
        "colour": np.array(["red", "blue", "Red", "red", "r*", "red", "x", "red", "blue", None, "red"], dtype=object),
    }


def hostile_case(names=HOSTILE):
    """An equation with each name as a column and as a level, every one with a weight of its own, and its table."""
    rng = np.random.default_rng(0)
    table = {name: rng.uniform(1, 2, len(names)) for name in names}
    table["the 'level'"] = np.array(names, dtype=object)
    terms = [*map(column, names), *(indicator("the 'level'", name) for name in names)]
    return Equation(1, terms, rng.uniform(1, 2, len(terms)), name="*/ <y> & $z$\n"), table


def quiet_predict(equation, table):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        return equation.predict(table)


_FUNCTIONS = {"abs": abs, "hinge": lambda u: max(0.0, u)}


def oracle(term, row):
    """A term's value on one row, node by node, with the standard library."""
    args = [oracle(arg, row) for arg in term.args]
    if any(map(math.isnan, args)):
        return math.nan
    try:
        if term.op == "column":
            value = float(row[term.value])
        elif term.op == "constant":
            value = term.value
        elif term.op == "indicator":
            cell = row[term.value[0]]
            value = math.nan if cell is None or cell != cell else float(cell == term.value[1])
        elif term.op == "add":
            value = sum(args)
        elif term.op == "mul":
            value = math.prod(args)
        elif term.op == "pow":
            value = math.pow(args[0], term.value)
        else:
            value = (_FUNCTIONS.get(term.op) or getattr(math, term.op))(args[0])
    except (ValueError, OverflowError):
        return math.nan
    return value if math.isfinite(value) else math.nan


def _built(build, *parts):
    """A strategy for `build` of the parts, without the draws that fold to an undefined constant."""

    def attempt(args):
        try:
            return build(*args)
        except ValueError:
            return None

    return st.tuples(*parts).map(attempt).filter(lambda term: term is not None)


def terms_over(leaves):
    def extend(inner):
        return st.one_of(
            _built(total, st.lists(inner, min_size=2, max_size=3)),
            _built(product, st.lists(inner, max_size=3), st.lists(inner, max_size=2)),
            _built(lambda a, b: a - b, inner, inner),
            _built(pow, inner, st.sampled_from([-3, -2, -1, -0.5, 0.5, 1 / 3, 1.5, 2, 3])),
            _built(apply, st.sampled_from(list(OPERATORS)), inner),
        )

    return st.recursive(leaves, extend, max_leaves=8)


plain_terms = terms_over(
    st.sampled_from([column("a"), column("b"), column("a"), indicator("colour", "red"), constant(2), constant(-0.5)])
)
