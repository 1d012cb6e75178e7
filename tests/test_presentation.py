"""Equations as a person would write them, and rounded to the digits that the data support."""

import dataclasses
import math
import random
import re

import numpy as np
import pytest
from samples import quiet_predict

import termwise as tw
from termwise.equations.equation import Equation
from termwise.equations.measures import measured
from termwise.equations.rounding import in_decimals, rounded
from termwise.equations.textbook import as_written
from termwise.terms.parsing import parse_term
from termwise.terms.values import levels_of, ranges_of

_rng = np.random.default_rng(0)
N = 300
TABLE = {
    "a": _rng.uniform(1, 5, N),
    "b": _rng.uniform(1, 5, N),
    "x": _rng.uniform(-20, 20, N),
    "z": _rng.uniform(0, 48, N),
    "year": _rng.uniform(1949, 1961, N),
    "d": _rng.uniform(18_300, 19_500, N),
    "diet": _rng.choice(np.array(["D1", "D2", "D3"], dtype=object), N),
}


def equation_of(intercept, weighted, **fields):
    return Equation(
        intercept, weighted, list(weighted.values()), levels=levels_of(TABLE), ranges=ranges_of(TABLE), **fields
    )


def finished(equation):
    written = as_written(equation, TABLE)
    np.testing.assert_allclose(written.predict(TABLE), equation.predict(TABLE), rtol=1e-7)
    return rounded(written, TABLE, 0.02 * equation.predict(TABLE).std())


@pytest.mark.parametrize(
    ("equation", "text"),
    [
        (equation_of(3.0398, {"log(a)": 0.626}, transform="log"), "20.9*a^0.626"),
        (equation_of(0, {"log(a)": 2, "b": -0.5}, transform="log"), "a^2*exp(-0.5*b)"),
        (equation_of(-10, {"exp(-z/350) + 0.5": 70}), "25 + 70*exp(-z/350)"),
        (equation_of(2.25, {"1/(z + 4)": -8.999}), "2.25*z/(z + 4)"),
        (equation_of(0.5, {"1/z": 2}, transform="inverse"), "2*z/(z + 4)"),
        (equation_of(1, {"1/(3/a + 2)": 5}), "1 + 2.5*a/(a + 1.5)"),
        (equation_of(0, {"x*(z - 28)": -1.0001}), "28*x - x*z"),
        (equation_of(3_763_700, {"year*(year - 3880)": 1}), "100 + (year - 1940)^2"),
        (equation_of(-5000, {"year": 2.6}), "44 + 2.6*(year - 1940)"),
        (equation_of(0, {"exp(0.2*year)": 3 * math.exp(-388)}), "3*exp(0.2*(year - 1940))"),
        (equation_of(-1820.2, {"days(d)": 0.1}), '6 + 0.1*days(d, "2020-01-01")'),
        (
            equation_of(0, {"sin(2*pi*days(d)/365.25)": 3, "cos(2*pi*days(d)/365.25)": 4}),
            "5*sin(2*pi*days(d)/365.25 + 0.927)",
        ),
        (equation_of(0, {"sqrt(a)/sqrt(b)": 2 * math.pi}), "2*pi*sqrt(a/b)"),
        (equation_of(1, {"max(0, 2*a - 6)": 4}), "1 + 8*max(0, a - 3)"),
        (equation_of(0, {"b*(a + abs(a - 2.5) + 2.5)": 0.5}), "b*max(a, 2.5)"),
        (equation_of(0, {"x*(a + b - abs(a - b))": 1.5}), "3*x*min(a, b)"),
        (equation_of(0, {"1/(exp(-1.2*a) + 0.008)": 0.08}), "10/(125*exp(-1.2*a) + 1)"),
    ],
)
def test_is_written_as_a_person_would(equation, text):
    assert str(finished(equation)) == f"y = {text}"


@pytest.mark.parametrize(
    "weighted",
    [{"(a - 3)^2": 20}, {"(a - 3)*(b - 2)": 1.5}, {'[diet = "D1"]': 2, "a/b": 3}, {"1/(a + 4)": 1}, {"a": 2, "b": 1}],
)
def test_what_is_simple_stays(weighted):
    equation = equation_of(5, weighted)
    assert as_written(equation, TABLE) is equation


def test_slopes_by_level_become_one_lookup():
    equation = equation_of(40, {'a*([diet = "D1"] - 4)*([diet = "D2"] - 8)': 0.5, "a": 1})
    written = finished(equation)
    assert repr(written) == "Equation('y = 40 + A[diet]*a')"
    assert written.tables["A"].values == {"D1": 13, "D2": 15, "D3": 17}


def test_new_terms_are_measured_afresh():
    equation = equation_of(0, {"x*(z - 28)": -2})
    written = as_written(measured(equation, TABLE, equation.predict(TABLE), None), TABLE)
    values = np.column_stack([TABLE["x"], TABLE["x"] * TABLE["z"]])
    np.testing.assert_allclose(written.standardized_weights, values.std(axis=0) * [56, -2])
    np.testing.assert_allclose(written.magnitudes, np.abs(values).max(axis=0))


def test_kept_terms_and_the_limit_on_terms_hold():
    equation = equation_of(0, {"x*(z - 28)": -2})
    assert as_written(equation, TABLE).n_terms == 2
    assert as_written(equation, TABLE, max_terms=1) is as_written(equation, TABLE, keep=equation.terms) is equation


# Each # becomes a random number.
FACTORS = [
    *("a", "b", "x", "year", "days(d)", "(a - #)", "(#*b + #)", "(year - 3000*#)", "(year - 1955)^2", "1/(z + #)"),
    *("1/(#/b + #)", "a^#", "log(b)", "sqrt(a)", "1/sqrt(b)", "exp(#*log(a) - #)", "exp(-0.1*#*z)", "tanh(#*a - #)"),
    *("exp(0.05*#*year)", "sin(#*year + #)", "cos(#*a + 9*#)", "max(0, days(d) - 18400 - 100*#)", "max(0, #*x - #)"),
    *("1/(exp(-#*a) + #)", "(a - abs(a - 3*#))", "(a + #*b + abs(b - a))"),
    *("min(a, #*b)", '[diet = "D1"]', '([diet is "D2"] - #)', 'lookup(diet, "D1": #, "D3": #, missing: #, other: #)'),
]


def random_equation(seed):
    """With terms of about one size, as a fit gives."""
    rng = random.Random(seed)
    texts = ["*".join(rng.sample(FACTORS, rng.randint(1, 3))) for _ in range(rng.randint(1, 5))]
    terms = [parse_term(re.sub("#", lambda _: str(rng.uniform(0.2, 2)), text)) for text in texts]
    weighted = {term: rng.uniform(-1, 1) / (np.abs(term.evaluate(TABLE)).max() or 1) for term in terms}
    return equation_of(rng.uniform(-1, 1), weighted, transform=rng.choice(["identity", "identity", "log", "logit"]))


@pytest.mark.parametrize("seed", range(120))
def test_rewriting_keeps_values_and_rounding_costs_under_half_a_per_cent(seed):
    equation = random_equation(seed)
    rng = np.random.default_rng(seed)
    fresh = {name: rng.permutation(cells) for name, cells in TABLE.items()}
    fresh["diet"][:2] = "unseen", None
    written = as_written(equation, TABLE)
    before, after = quiet_predict(equation, fresh), quiet_predict(written, fresh)
    np.testing.assert_allclose(after[~np.isnan(before)], before[~np.isnan(before)], rtol=1e-9, atol=1e-9)

    exact = written.predict(TABLE)
    noise = exact.std() * 10 ** rng.uniform(-5, 0)
    short = rounded(written, TABLE, noise)
    assert math.hypot(noise, np.sqrt(np.mean((short.predict(TABLE) - exact) ** 2))) < 1.005 * noise
    assert not re.search(r"[1-9][0-9]{12}", repr(short))


def test_an_exact_law_keeps_its_digits():
    equation = equation_of(1.0000000000000002, {"a/b^2": 6.67430123e-3, "exp(-1.23456789012*a)": 2.9999999999999996})
    assert str(rounded(equation, TABLE, 0)) == "y = 1 + 0.00667430123*a/b^2 + 3*exp(-1.23456789012*a)"


def test_an_exact_rate_that_is_one_over_a_short_number_is_written_so():
    assert str(rounded(equation_of(25, {"exp(-0.0028571428571*z)": 70}), TABLE, 0)) == "y = 25 + 70*exp(-z/350)"


def test_noisy_data_get_about_three_digits_and_many_rows_more():
    equation = equation_of(1.23456789, {"a^1.4567891": 2.3456789, "sin(3.1234567*b)": 0.76543219})
    assert max(map(len, re.findall(r"[1-9][0-9.]*", str(rounded(equation, TABLE, 0.5))))) <= 5
    assert len(str(rounded(equation, TABLE, 0.5, n_rows=1e8))) > len(str(rounded(equation, TABLE, 0.5))) + 5


def test_rounding_moves_no_edge_into_the_training_range():
    equation = dataclasses.replace(equation_of(0, {"log(a - 0.99961234)": 1e-3}), ranges={"a": (1, 5)})
    assert np.isfinite(rounded(equation, TABLE, 1).predict({"a": [1.0]})).all()


def test_a_constant_is_a_fraction_only_on_exact_data():
    rng = np.random.default_rng(10)
    x = rng.uniform(0.2, 8, (2, 40))[0]
    y = 10 * x / (10 / 3 + x)
    assert "sin(2*x/3)" in str(tw.fit({"x": x}, np.sin(2 * x / 3), cv=2).equation)
    noisy = tw.fit({"x": x}, y + 0.05 * y.std() * rng.normal(size=40), cv=2)
    assert "(x + 3.33)" in str(noisy.equation)


def test_decimals_spare_exponents_scales_pi_and_given_numbers():
    spared = {"a^(1/3)": 2, "exp(-z/350)": 3, "sin(2*pi*a/3)": 4, "log(b + 2/3)": 5, "b": 1 / 3}
    equation = equation_of(1 / 3, {**spared, "1/(a + 1/3)": 25 / 6})
    short = rounded(in_decimals(equation, [parse_term("log(b + 2/3)")]), TABLE, 1)
    assert short.terms[:-1] == equation.terms[:-1] and short.weights[-2] == 1 / 3
    assert re.match(r"y = 0\.3\d* \+ .* 4\.1\d*/\(a \+ 0\.333\)$", " ".join(str(short).split()))
