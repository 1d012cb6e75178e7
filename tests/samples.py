"""Terms, names and rows shared by the tests of terms, equations and exports, and a plain oracle."""

import math
import warnings
from datetime import datetime, timedelta

import numpy as np
from hypothesis import strategies as st

from termwise.equations.equation import Equation
from termwise.terms.operators import OPERATORS
from termwise.terms.tree import apply, column, constant, days, fill, indicator, lookup, match, missing, product, total

# At a = 0 and b = 1.
LIMITS_AT_ZERO = {
    "1/(1 + (2/a)^1.3)": 0,
    "1/(1 + (2/a)^b)": 0,
    "1/(1 + (2/a)^(-b))": 1,
    "3 + b/(1 + a^(-b))": 3,
    "1/(1 + 2/a)": 0,
    "1/(1/a)": 0,
    "1/(1/a + 1/b)": 0,
    "1/log(a)": 0,
    "1/(1 + exp(-2*(log(a) - 1)))": 0,
    "1/(1 + 10^((0.5 - log10(a))*b))": 0,
    "exp(-exp(b*log(a/3)))": 1,
    "exp(-1/a^2)": 0,
    "exp(-abs(b/a))": 0,
    "erf(0.3 + log(a)/b)": -1,
    "atan(log(2/a))": math.pi / 2,
    "sin(1 + tanh(1/sqrt(a)))": math.sin(2),
}
NO_LIMIT_AT_ZERO = [
    *("1/a", "log(a)", "a*b/a", "a*log(a)", "exp(-1/a)", "tanh(1/a)", "2^(-1/a)", "sin(1/a^2)", "1/sqrt(log(a))"),
    *("1/(1/a^2 + log(a))", "1/(1 + a/sin(a))", "1/(log(a) + sqrt(-b))", "max(0, log(a))", "(1 + a)^(1/a^2)"),
]

EVERY_KIND_OF_TERM = [
    *(
        str(apply(function, *[(column("a") - 0.25) / column("b"), column("a") + 1][: operator.arity]))
        for function, operator in OPERATORS.items()
    ),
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
    *("a^b", "b^(-a)", "2^a", "(a - 0.5)^(b - 2)", "min(a, 0.8)", "max(1/a, b)", "3*exp(-0.5*n^2)", "exp(-700*a)^2*b"),
    *("fill(a, 3.2)", "log(fill(b, -1))*a", "fill(sqrt(a), b)", "flag", "max(0, flag)*a", "[flag = 1]"),
    *("[a is missing]", "[colour is missing]", "[when is missing]", '[colour is "red"]', "[b is 2]"),
    *('lookup(colour, "red" | "x": 1.5, "r*": -2, other: 0.25)', 'a*lookup(colour, "blue": 2, missing: -1, other: 0)'),
    *("lookup(b, -4 | 2: 3, 1.5: -1, missing: 7, other: 1)", "lookup(flag, 0: 2, 1: -3, other: 0)"),
    *("step(a)", "sign(a - 0.5)*b", "gamma(a)", "gamma(200*b)"),
    *LIMITS_AT_ZERO,
    *NO_LIMIT_AT_ZERO,
    *("days(when)", 'days(when, "2020-01-01")^2', "sin(2*pi*days(when)/365.25 + 1)", "fill(days(when), 18000)"),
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
        "flag": np.array([1, 0, 0, 1, 1, 0, 1, 0, 1, 1, 0], dtype=bool),
        "when": np.array(
            ["2020-02-29", "2020-03-01T06:00", "1969-12-31T23:59:30", "NaT", "2100-03-01", "1900-12-31"]
            + ["2021-01-01T12:30:15.25", "2000-02-28", "2019-12-31", "2024-07-04", "1970-01-01"],
            dtype="datetime64[us]",
        ),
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


_FUNCTIONS = {"abs": abs, "hinge": lambda u: max(0.0, u), "minimum": min, "maximum": max, "power": math.pow}
_FUNCTIONS |= {"step": lambda u: float(u >= 0), "sign": lambda u: float(np.sign(u))}


class TwoSided(float):
    """The infinity of 1/x at 0, whose sign depends on the side."""


def oracle(term, row):
    """A term's value on one row, node by node, with the standard library."""
    return finite(extended(term, row))


def finite(value):
    return value if math.isfinite(value) else math.nan


def at_pole(term, args):
    """The value of a node that has an infinite argument, or is infinite itself."""
    op, u, two_sided = term.op, args[0], isinstance(args[-1], TwoSided)
    with np.errstate(all="ignore"):
        if op in ("add", "mul"):
            value, two_sided = (sum if op == "add" else math.prod)(args), TwoSided in map(type, args)
        elif op == "pow":
            value = np.float64(u) ** term.value if u >= 0 or term.value.is_integer() else math.nan
            two_sided = (two_sided or u == 0) and term.value % 2 == 1
        elif op in ("log", "abs"):
            value, two_sided = getattr(np, op)(u), False
        elif op == "power" and not two_sided:
            value = np.exp(args[1] * np.log(u))
        else:
            value = getattr(math, op)(u) if op in ("exp", "tanh", "atan", "erf") and not two_sided else math.nan
    return TwoSided(value) if two_sided and math.isinf(value) else float(value)


def extended(term, row):
    """The same, but infinite at a pole."""
    args = [extended(arg, row) for arg in term.args]
    if term.op == "fill":
        return finite(args[0] if math.isfinite(args[0]) else args[1])
    if any(map(math.isnan, args)):
        return math.nan
    exponent = term.value if term.op == "pow" else args[1] if term.op == "power" else -(term.op == "log")
    if any(map(math.isinf, args)) or (exponent < 0 and args[0] == 0):
        return at_pole(term, args)
    if term.op in ("indicator", "match", "missing", "lookup", "days"):
        cell = row[term.value[0]]
        is_gap = cell is None or cell != cell
    try:
        if term.op == "column":
            value = float(row[term.value])
        elif term.op == "constant":
            value = term.value
        elif term.op in ("indicator", "match"):
            value = math.nan if is_gap and term.op == "indicator" else float(cell == term.value[1])
        elif term.op == "missing":
            value = float(is_gap)
        elif term.op == "lookup":
            gap = math.nan if term.value.missing is None else term.value.missing
            value = gap if is_gap else term.value.values.get(cell, term.value.other)
        elif term.op == "days":
            value = math.nan if is_gap else (cell.item() - datetime(1970, 1, 1)) / timedelta(1) - term.value[1]
        elif term.op == "add":
            value = sum(args)
        elif term.op == "mul":
            value = math.prod(args)
        elif term.op == "pow":
            value = math.pow(args[0], term.value)
        else:
            value = (_FUNCTIONS.get(term.op) or getattr(math, term.op))(*args)
    except (ValueError, OverflowError):
        return math.nan
    return finite(value)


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
            _built(apply, st.sampled_from([name for name in OPERATORS if OPERATORS[name].arity == 1]), inner),
            _built(apply, st.sampled_from([name for name in OPERATORS if OPERATORS[name].arity == 2]), inner, inner),
        )

    return st.recursive(leaves, extend, max_leaves=8)


LEAVES = [
    *(column("a"), column("b"), column("a"), constant(2), constant(-0.5), fill(column("a"), 0.3), missing("b")),
    *(indicator("colour", "red"), match("colour", "blue"), lookup("colour", {"red": 1.5, "blue": -0.7}, 0.2, 3)),
]
plain_terms = terms_over(st.sampled_from(LEAVES))


def random_term(rng, depth):
    """A term over `awkward_rows`, with every construct and every type of column."""
    while True:
        try:
            return _random_term(rng, depth)
        except ValueError:  # It folds to an undefined constant.
            continue


def _random_term(rng, depth):
    if depth == 0:
        leaves = [*LEAVES, column("flag"), days("when", 18262) / 9000, missing("colour"), missing("when")]
        return rng.choice([*leaves, column("n") / 7, match("n", 3), lookup("b", {2: 0.3, 1.5: -1.1, 1: 0.3}, 0.9)])
    u, v = _random_term(rng, depth - 1), _random_term(rng, rng.randrange(depth))
    step = rng.choice(["sum", "product", "ratio", "pow", "function", "function"])
    if step == "function":
        name = rng.choice(list(OPERATORS))
        return apply(name, *[u * 0.37 + 0.11, v][: OPERATORS[name].arity])
    if step == "pow":
        return u ** rng.choice([-2, -0.5, 0.5, 0.7, 2, 3])
    return u - 1.3 * v if step == "sum" else u * v if step == "product" else u / v
