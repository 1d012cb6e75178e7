import math
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import (
    EVERY_KIND_OF_TERM,
    HOSTILE,
    LIMITS_AT_ZERO,
    NO_LIMIT_AT_ZERO,
    awkward_rows,
    oracle,
    plain_terms,
    terms_over,
)

from termwise import _core
from termwise.terms.constants import bind, free_constants
from termwise.terms.core import Coded, Layout
from termwise.terms.evaluation import evaluate_terms
from termwise.terms.factors import Addend, Factor
from termwise.terms.operators import OPERATORS
from termwise.terms.parsing import MAX_DEPTH, MAX_LENGTH, parse_term
from termwise.terms.simplify import is_trivial, simplify
from termwise.terms.tree import (
    apply,
    column,
    constant,
    days,
    free,
    indicator,
    lookup,
    match,
    product,
    split_coefficient,
    total,
)

pytestmark = pytest.mark.filterwarnings("ignore:Generating overly large repr")
quick = settings(derandomize=True, deadline=None, database=None, max_examples=150)
a, b, c = map(column, "abc")
GRID = {
    "a": np.array([0.37, 1.9, -0.61, -2.3, 0.0, 0.83, np.nan]),
    "b": np.array([0.71, -0.43, 1.3, -0.29, 0.53, 0.0, 1.1]),
    "colour": np.array(["red", "blue", "red", "red", "blue", None, "red"], dtype=object),
}


def by_oracle(term, table):
    return [oracle(term, dict(zip(table, cells))) for cells in zip(*table.values())]


@pytest.mark.parametrize(
    "text",
    [
        *("a/b", "(a + b)/c", "a*b^2/(c*d)", "x^2", "x^1.5", "sqrt(x)", "1/x", "a - 3", "-a^2", "-(a + b)", "a/(b/c)"),
        *("sin(1.2*(a - 3)*(b + 1) + 0.4)", "1/sqrt(1 - v^2/c^2)", "max(0, x - 3)", "max(0, 3 - x)", "log(V2/V1)"),
        *("exp(-0.5*a^2/b^2)", "pi", "2*pi", "pi/2", "1/(2*pi)", "1/3", "2*a/3", "a/(4*pi*r^2)", "x^(1/3)", "a*b/b"),
        *('[colour = "red"]', "[n = 3]", "[n = -0.5]", "`log`*`pi`", "log(`Model Capability`)", "1e-07*ΔT"),
        *("x^y", "p*(r + 1)^t", "2^(-x)", "(a^b)^c", "a^(b^c)", "min(a, b)", "max(a, 3)", "exp(-x/350)", "days*fill"),
        *("{V}*c/({K=0.1} + c)", "x^{n}", "{K:state}", "{`k 1`:`a b`=-2}", "fill(x, 3.2)", "[x is missing]"),
        *('[c is "red"]', "[n is 3]", "days(d)", 'days(d, "2020-01-01")', "sin(2*pi*days(d)/365.25 + 0.4)"),
        *('lookup(c, "z": -1, "a" | "b": 1.5, missing: 0.2, other: 0)*x', "lookup(n, -1 | 2.5: 1e-07, other: 3)"),
    ],
)
def test_prints_as_written(text):
    assert str(parse_term(text)) == text


@pytest.mark.parametrize("name", ["log10", "log2", "tan", "sinh", "cosh", "arcsin", "arccos"])
def test_other_common_functions_are_read(name):
    np.testing.assert_allclose(parse_term(f"{name}(a)").evaluate({"a": [0.3]}), getattr(np, name)(0.3))


def test_equal_expressions_are_equal():
    assert (a * b) * c == a * (c * b) == product([c, b, a])
    assert hash(a + (b + c)) == hash(total([c, a, b]))
    assert a * a / b / b == (a / b) ** 2 == parse_term("a**2 * b^-2")
    assert apply("sqrt", a) == a**0.5
    assert np.float64(2) * a == a * 2
    assert 3 - a == -a + 1 + 2
    assert a / (2 * math.pi) == parse_term("a/(2*pi)")
    assert len({a / b, b / a, a**-1, a**-2, indicator("a", "3"), indicator("a", 3), a}) == 7


def test_a_number_with_many_zeros_has_an_exponent():
    assert str(parse_term("275000000000*a + 1000000")) == "2.75e+11*a + 1000000"


def test_attributes():
    term = parse_term('-2*log(a)/b*[c = "x"]')
    assert (term.op, term.size, term.features) == ("mul", 7, {"a", "b", "c"})
    assert split_coefficient(term) == (-2, parse_term('log(a)/b*[c = "x"]'))
    assert split_coefficient(a + 1) == (1, a + 1)
    assert split_coefficient(constant(3)) == (3, constant(1))
    with pytest.raises(AttributeError):
        term.op = "add"


def test_shape_ignores_fitted_constants_only():
    alike = [
        ["sin(1.2*a + 0.4)", "cos(a)", "sin(3 - 2*a)"],
        ["(a - 3)*(b + 1)", "(2 - a)*(b - 7)"],
        ["max(0, a - 1)", "max(0, a)"],
        ["a^2"],
        ["a^3"],
        ["a*b"],
        ["sin(b)"],
        ["[a = 1]"],
        ["[a = 2]"],
    ]
    shapes = [{parse_term(text).shape for text in texts} for texts in alike]
    assert all(len(group) == 1 for group in shapes)
    assert len(set.union(*shapes)) == len(alike)


def test_pickles_across_hash_seeds():
    terms = [parse_term(text) for text in EVERY_KIND_OF_TERM]
    code = (
        "import pickle, sys; from termwise.terms.parsing import parse_term\n"
        "terms, texts = pickle.load(sys.stdin.buffer)\n"
        "assert set(terms) == set(map(parse_term, texts)) and texts == [str(parse_term(text)) for text in texts]"
    )
    payload = pickle.dumps((terms, [str(term) for term in terms]))
    subprocess.run([sys.executable, "-c", code], input=payload, env={**os.environ, "PYTHONHASHSEED": "7"}, check=True)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: constant(math.nan), "finite"),
        (lambda: a / 0, "divides by zero"),
        (lambda: a ** "2", "expected a number"),
        (lambda: apply("log", constant(-1)), r"log\(-1\) is undefined"),
        (lambda: apply("tan", a), "unknown function 'tan'"),
        (lambda: apply("minimum", a), "takes two arguments"),
        (lambda: lookup("c", {"a": 1, 2: 3}), "all text or all numbers"),
        (lambda: (a * free("K")).evaluate({"a": [1]}), "{K} has no value"),
        (lambda: free_constants([free("K", 1), free("K", 2)]), "two different starts"),
        (lambda: free_constants([free("K"), free("K", by="c")]), "same column"),
        (lambda: Layout([a]).to_core(a * b), "b is not among the columns"),
        (lambda: _core.Evaluator([(Factor(function="tan"),)], []), "no function named tan"),
        (lambda: _core.Evaluator([((0, 1.0),)], []), "not a tuple of 10"),
        (lambda: column(3), "must be a string"),
        (lambda: a.evaluate({"b": [1]}), "no column 'a'"),
        (lambda: (a + b).evaluate({"a": [1], "b": [1, 2]}), "column 'b' has shape"),
        (lambda: a.evaluate({"a": ["red"]}), "'a' is used as a number"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build()


def test_a_library_matches_the_oracle_over_several_blocks():
    terms, rows = [parse_term(text) for text in EVERY_KIND_OF_TERM], awkward_rows()
    expected = np.array([by_oracle(term, rows) for term in terms]).T
    values = evaluate_terms(terms, {name: np.tile(cells, 3100) for name, cells in rows.items()})
    assert values.flags.f_contiguous and values.dtype == np.float64
    np.testing.assert_allclose(values, np.tile(expected, (3100, 1)), rtol=1e-13)


@pytest.mark.parametrize("text", [*NO_LIMIT_AT_ZERO, "1/c", "[c = 1]", "1/(c + 1/b)", "1/log(1 + exp(800/b))"])
def test_an_undefined_part_makes_the_term_undefined(text):
    assert np.isnan(parse_term(text).evaluate({"a": [0], "b": [1], "c": [np.inf]})).all()


@pytest.mark.parametrize(("text", "limit"), LIMITS_AT_ZERO.items())
def test_a_term_takes_its_limit_at_a_pole(text, limit):
    at, near = parse_term(text).evaluate({"a": [0, 1e-150], "b": [1, 1]})
    assert at == pytest.approx(limit, abs=1e-15) and near == pytest.approx(limit, abs=0.003)


def test_columns_may_be_named_as_the_special_functions():
    assert str(parse_term("gamma*gamma(step) + sign")) == "gamma*gamma(step) + sign"


@pytest.mark.parametrize("dtype", [np.int32, np.uint8, np.float32, bool])
def test_any_numeric_dtype_evaluates_as_float64(dtype):
    cells = np.array([1, 0, 200, 0, 3, 0]).astype(dtype)[::2]
    cells.flags.writeable = False
    np.testing.assert_array_equal((1 - a**5).evaluate({"a": cells}), 1 - cells.astype(float) ** 5)


@quick
@given(st.lists(plain_terms, min_size=1, max_size=3))
def test_evaluation_matches_the_oracle(terms):
    expected = np.array([by_oracle(term, GRID) for term in terms]).T
    np.testing.assert_allclose(evaluate_terms(terms, GRID), expected, rtol=1e-7, atol=1e-9)


names = st.sampled_from(HOSTILE) | st.text(st.characters(), max_size=4)
numbers = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([math.pi, 2 / 3, -1 / (2 * math.pi), -1])


@quick
@given(
    plain_terms
    | terms_over(
        names.map(column)
        | numbers.map(constant)
        | st.builds(indicator, names, names | numbers)
        | st.builds(match, names, names | numbers)
        | st.builds(days, names, st.integers(-700_000, 2_000_000))
        | st.builds(free, names, st.none() | numbers, st.none() | names)
        | st.builds(
            lookup, names, st.dictionaries(names, numbers, min_size=1, max_size=3), numbers, st.none() | numbers
        )
    )
)
def test_printing_then_parsing_gives_the_same_term(term):
    assert parse_term(str(term)) == term
    assert str(term).isprintable()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "position 1: expected a number, a name or '\\(', found the end"),
        ("a b", "position 3: expected an operator"),
        ("log(a", "position 6: expected '\\)'"),
        ("a + cot(b)", "position 5: unknown function 'cot'"),
        pytest.param("tan(" * 30 + "a" + ")" * 30, "too long", id="doubling"),
        ("a*`b", "position 3: the quote ` is never closed"),
        ("max(a)", "position 6: expected ','"),
        ("{K=a}", "a starting value must be a number"),
        ('days(d, "yesterday")', "an origin must be a date"),
        ('lookup(c, "a": 1, "a": 2)', "lists 'a' twice"),
        ("lookup(c, other: 1)", "at least one level"),
        pytest.param("lookup" + "+a" * MAX_LENGTH, "apart from the entries of lookups", id="beside lookups"),
        ("[c = red]", "double quotes"),
        ("1e999*a", "position 1: a constant in a term must be finite"),
        ("9^9^9", "too large"),
        ("__import__('os')", "unknown function"),
        pytest.param("(" * 4000 + "a", f"more than {MAX_DEPTH} levels", id="parentheses"),
        pytest.param("a" + "^2" * 4000, f"more than {MAX_DEPTH} levels", id="powers"),
        pytest.param("a" * (MAX_LENGTH + 1), "the limit is 10,000", id="length"),
    ],
)
def test_parse_errors_name_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        parse_term(text)


def test_free_constants_are_listed_and_bound():
    term = parse_term("{V:state}*c^{n}/({K=0.1}^{n=2} + c) + {K}")
    assert sorted(free_constants([term])) == [("K", 0.1, None), ("V", None, "state"), ("n", 2, None)]
    assert term.features == {"c", "state"}
    bound = bind(term, {"K": 3, "n": 2, "V": {"on": 4, "off": 2}})
    assert bound == parse_term('lookup(state, "on": 4, "off": 2, other: 3)*c^2/(9 + c) + 3')
    assert free_constants([bind(term, {"K": 3, "n": 2})]) == [("V", None, "state")]


def through_the_core(layout, term, **options):
    (product,) = _core.Evaluator([layout.to_core(term)], []).terms
    return layout.to_term(product, **options)


@quick
@given(plain_terms)
def test_a_term_comes_back_from_the_core_unchanged(term):
    assert through_the_core(Layout.for_terms([term]), term) == term


def test_free_constants_cross_the_core_with_their_names():
    term = parse_term("{V:state}*c^{n=2}/({K=0.1} + c) + 3*{K=0.1}")
    layout = Layout.for_terms([term], {"state": ["off", "on"]})
    assert through_the_core(layout, term, keep_free=True) == term
    assert through_the_core(layout, term) == bind(term, {"V": {"off": 1, "on": 1}, "n": 2, "K": 0.1})


def test_the_cores_own_free_constants_are_bound_or_named():
    layout = Layout([a, Coded("c", ("x", "y"))])
    inner = Addend(0.5, (Factor(0, 1.5, free_power=True),), free=True)
    product = (Factor(function="sin", offset=2, free_offset=True, addends=(inner,)),)
    assert str(layout.to_term(product)) == "sin(0.5*a^1.5 + 2)"
    assert str(layout.to_term(product, keep_free=True)) == "sin({c1=2} + {c2=0.5}*a^{c3=1.5})"


def test_each_operator_is_one_of_the_cores():
    assert {name: operator.arity for name, operator in OPERATORS.items()}.items() <= _core.functions().items()


def test_the_deepest_term_is_usable():
    term = parse_term("sin(1 + b/" * MAX_DEPTH + "a" + ")" * MAX_DEPTH)
    assert pickle.loads(pickle.dumps(term)) == parse_term(str(term)) == simplify(term)
    assert term.shape.count("wave") == MAX_DEPTH
    np.testing.assert_allclose(term.evaluate(GRID)[4:], by_oracle(term, GRID)[4:])


@pytest.mark.parametrize(
    ("text", "simple"),
    [
        ("(a/b)*b", "a"),
        ("a/(b/c)", "a*c/b"),
        ("a*sqrt(a)", "a^1.5"),
        ("sqrt(a)^2", "a"),
        ("sqrt(a^2)", "abs(a)"),
        ("(a^4)^0.5", "a^2"),
        ("log(exp(a + b)) - b", "a"),
        ("a + a", "2*a"),
        ("a - 2*(b + c)", "a - 2*(b + c)"),
        ("min(a + a, 2*a)", "2*a"),
        ("abs(abs(a))", "abs(a)"),
        ("[a = 1]^2", "[a = 1]"),
        ("asin(sin(a))", "asin(sin(a))"),
        ("sqrt(a*b)", "sqrt(a*b)"),
        ("1/(a - a)", "1/(a - a)"),
    ],
)
def test_simplify(text, simple):
    assert str(simplify(parse_term(text))) == simple


def test_is_trivial():
    assert all(is_trivial(parse_term(text)) for text in ["2", "a/a", "(a + b) - (b + a)", "(a - b)/(b - a)"])
    assert not any(is_trivial(parse_term(text)) for text in ["a", "a/b", "sqrt(a^2)/a"])


@quick
@given(plain_terms, plain_terms, st.sampled_from([1, 2, 0.5, -1]))
def test_simplify_never_changes_a_value(u, v, exponent):
    for term in (u, (u * v * a) / a, ((u + b) ** 2) ** exponent - v + 2 * (v - a), (u - b) * (b - u) ** 3):
        before, after = evaluate_terms([term, simplify(term)], GRID).T
        defined = ~np.isnan(before)
        np.testing.assert_allclose(after[defined], before[defined], rtol=1e-6, atol=1e-6)
