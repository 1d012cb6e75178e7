import numpy as np
import pytest
from oracles import names, noise

import termwise as tw


def sample(formula, seed=0, rows=1000):
    table = dict(zip("abcdefghu", np.random.default_rng(seed).uniform(1, 5, (9, rows))))
    return table, tw.parse_term(formula).evaluate(table)


@pytest.mark.parametrize(
    "law",
    [
        "2.5*a*b^2*sqrt(c)*e^1.5*h/(d*f^2*g)",
        "-3*a*b*cos(c)",
        "0.5*a*log(b)/c",
        "2*a*b^2/c - 7*sqrt(d)/(a*e)",
        "1/sqrt(0.5*a^2 + 2*b/c)",
        "1/(3 + 2*a*b)",
        "4*a*exp(-0.5*b/c)",
        "1 + 2*a - 3*a^2 + 0.5*a^3",
    ],
)
def test_an_exact_law_comes_back_exactly(law):
    result, (table, target) = tw.fit(*sample(law)), sample(law, 1)
    np.testing.assert_allclose(result.predict(table), target, rtol=1e-8, atol=1e-8)
    assert result.equation.formula.size <= tw.parse_term(law).size + 3
    assert (result.equation.features, result.penalty) == (tuple(sorted(tw.parse_term(law).features)), 0)


@pytest.mark.parametrize("law", ["a*b/c^2", "a*b*sin(c)", "sqrt(a)*b/d"])
def test_a_noisy_law_has_one_term_and_no_intercept(law):
    table, target = sample(law)
    equation = tw.fit(table, 3 * target + noise(0.03 * target.std(), 1000)).equation
    assert (names(equation), equation.intercept) == ([law], 0)


@pytest.mark.parametrize("error", [0, 0.01])
@pytest.mark.parametrize(
    "terms",
    [
        ["c*(a - b)^1.5"],
        ["c*d/(a - b)^2"],
        ["c*log(a + b)"],
        ["c*d/log(a/b)"],
        ["c*log(d/e + 1)"],
        ["c*(1 - exp(-d/e))"],
        ["sqrt(a - b)", "c"],
        ["log(a - b)", "c"],
    ],
    ids=" + ".join,
)
def test_a_function_of_a_sum_or_ratio_comes_back_as_written(terms, error):
    table = sample("a")[0]
    table["a"] += table["b"]
    target = 3 * tw.parse_term(terms[0]).evaluate(table) + sum(table[name] for name in terms[1:])
    equation = tw.fit(table, target + noise(error * target.std(), 1000)).equation
    assert (names(equation), equation.intercept, equation.transform) == (sorted(terms), 0, "identity")


def test_a_root_near_its_edge_is_found():
    rng = np.random.default_rng(0)
    table = {"w": rng.uniform(4, 6, 2000), "c": rng.uniform(1, 2, 2000), "d": rng.uniform(2, 4, 2000)}
    table["w"][7], table["c"][7], table["d"][7] = 4.01, 1.99, 2.01
    target = np.sqrt(table["w"] ** 2 / table["c"] ** 2 - 12 / table["d"] ** 2)
    equation = tw.fit(table, target).equation
    np.testing.assert_allclose(equation.predict(table), target, rtol=1e-8)


def test_inner_constants_snap_to_simple_values():
    table, target = sample("5*sin(2*pi*a) + exp(-0.5*b)*c")
    assert names(tw.fit(table, target + noise(0.01, 1000)).equation) == ["c*exp(-0.5*b)", "sin(2*pi*a)"]


def test_keplers_third_law_from_eight_planets():
    distance = [0.387, 0.723, 1.000, 1.524, 5.203, 9.537, 19.19, 30.07]
    period = [0.241, 0.615, 1.000, 1.881, 11.86, 29.46, 84.01, 164.8]
    equation = tw.fit({"distance": distance, "period": period}, "period").equation
    assert (names(equation), equation.intercept, equation.transform) == (["distance^1.5"], 0, "identity")


@pytest.mark.parametrize("sign", [1, -1])
def test_a_named_transform_is_a_formula_for_the_target(sign, tmp_path):
    table, target = sample("exp(1 + 0.3*a - 0.2*b)")
    equation = tw.fit(table, sign * target, transform="log").equation
    equation.save(tmp_path / "model.json")
    assert str(equation) == f"y = {'-' * (sign < 0)}exp(1 + 0.3*a - 0.2*b)"
    np.testing.assert_allclose(tw.Equation.load(tmp_path / "model.json").predict(table), sign * target)
    with pytest.raises(ValueError, match="one side of zero"):
        tw.fit(table, target - 3, transform="log")


def test_units_label_the_weights_and_keep_dimensions_out_of_functions():
    units = {"a": "kg", "b": "m/s", "c": "radian", "y": "J"}
    equation = tw.fit(*sample("0.5*a*b^2*sin(c) + 3*b"), units=units).equation
    assert dict(zip(map(str, equation.terms), equation.units[1:])) == {"a*b^2*sin(c)": "J*s^2/kg/m^2", "b": "J*s/m"}
    assert "J*s/m" in str(equation)
    table, target = sample("c*log(b/a)")
    assert names(tw.fit(table, target + noise(0.03, 1000), units={"a": "l", "b": "l"}).equation) == ["c*log(b/a)"]
    assert "log(a)" in str(tw.fit(*sample("log(a)")).equation)
    assert not any(f in str(tw.fit(*sample("log(a)"), units=units).equation) for f in ("log", "exp", "sin", "cos"))
    with pytest.raises(ValueError, match="column 'b' has the unknown unit 'parsnip'"):
        tw.fit(*sample("a"), units={"b": "parsnip"})


def test_a_count_that_reaches_zero_has_its_usual_logarithm():
    counts = np.random.default_rng(0).geometric(0.08, 300) - 1.0
    equation = tw.fit({"n": counts}, 3 + 2 * np.log1p(counts) + noise(0.03, 300)).equation
    assert (counts.min(), names(equation)) == (0, ["log(n + 1)"])
