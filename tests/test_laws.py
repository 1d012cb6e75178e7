import re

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
        "10*sin(4*a/b) + 5*c",
        "sin(a/b)",
        "c*abs(a - b)",
        "c*min(a, b)",
        "exp(a + b) + log(a + b)",
        "a*(1 + b)^c",
        "3*c*(1 - exp(-d/e))",
        "(a + 2*b)/(1 + a*b/c)",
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
        ["c*tanh(d/e)"],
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


def assert_recovered(table, formula, fresh):
    law = tw.parse_term(formula)
    result = tw.fit(table, law.evaluate(table))
    np.testing.assert_allclose(result.predict(fresh), law.evaluate(fresh), rtol=1e-6, atol=1e-9)
    assert result.equation.formula.size <= law.size + 4
    assert result.is_law
    assert result.cv_r2 > 0.999999


@pytest.mark.parametrize(
    "formula, low, high, rows",
    [
        ("3*exp(-(x - 3)^2/0.8) + 2*exp(-(x - 7)^2/1.5)", 0, 10, 200),
        ("1 + 5/(1 + ((x - 12)/0.8)^2)", 5, 20, 200),
        ("1/x^14 - 1/x^7", 0.9, 2.5, 200),
        ("50*(x - 2.4)/(x + 0.5)", 1, 10, 10),
        ("300*exp(0.2*(x - 2016))", 2016, 2020, 5),
        ("300*exp(0.2*(x - 2016))", 2016, 2025, 10),
    ],
)
def test_a_curve_comes_back_and_holds_beyond_its_range(formula, low, high, rows):
    assert_recovered({"x": np.linspace(low, high, rows)}, formula, {"x": np.linspace(low, 2 * high - low, 50)})


def decades(seed, signed):
    rng = np.random.default_rng(seed)
    values = 10 ** rng.uniform(-1.5, 1.5, (4, 300))
    return dict(zip("abcd", values * rng.choice([-1, 1], values.shape) if signed else values))


@pytest.mark.parametrize("formula, signed", [("a*b*c/d", True), ("a*sqrt(b^2 + c^2 + d^2)", False)])
def test_a_law_over_decades(formula, signed):
    table = decades(0, signed)
    assert_recovered(table, formula, decades(1, signed))
    result = tw.fit(table, tw.parse_term(formula).evaluate(table) * (1 + noise(0.01, 300)))
    np.testing.assert_allclose(result.predict(table), tw.parse_term(formula).evaluate(table), rtol=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_a_power_law_under_large_relative_noise(seed):
    rng = np.random.default_rng(seed)
    x = 10 ** rng.uniform(-3, 3, 200)
    result = tw.fit({"x": x}, 2 * x**1.5 * np.exp(rng.normal(0, 0.3, 200)))
    np.testing.assert_allclose(result.predict({"x": x}), 2 * x**1.5, rtol=0.25)


@pytest.mark.parametrize("unit, target_unit", [(1e-7, 1), (3.7e5, 1e-20)])
def test_units_do_not_hide_a_law(unit, target_unit):
    table, target = sample("c*exp(-0.4*a/b) + 2*sin(1.3*a)", rows=300)
    result = tw.fit(table | {"a": table["a"] * unit}, target * target_unit)
    assert (result.is_exact, result.equation.n_terms) == (True, 2)


@pytest.mark.parametrize("seed", range(8))
def test_a_wave_under_some_noise_is_not_pieced_together(seed):
    table, target = sample("2 + 3*a/b + sin(3*c)", seed, 400)
    equation = tw.fit({name: table[name] for name in "abc"}, target + noise(0.3, 400, seed + 50), cv=2).equation
    assert [term.shape for term in equation.terms] == [tw.parse_term(text).shape for text in ("a/b", "sin(3*c)")]


def test_a_law_among_many_like_columns():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 1)) + 0.3 * rng.normal(size=(500, 60))
    x[:, 59] = 0.05 * rng.normal(size=500)
    result = tw.fit(x, 2 * x[:, 7] + 3 * x[:, 59])
    assert (names(result.equation), result.is_exact, result.cv_r2) == (["x59", "x7"], True, pytest.approx(1))


@pytest.mark.parametrize("error", [0, 0.02])
def test_a_law_does_not_hide_the_small_effect_of_a_label(error):
    table, target = sample("2*a*b/c")
    table = {name: table[name] for name in "abc"} | {"kind": np.random.default_rng(1).choice(["u", "v"], 1000)}
    result = tw.fit(table, target + 0.3 * (table["kind"] == "u") + noise(error, 1000))
    assert (result.equation.n_terms, result.equation.features) == (2, ("a", "b", "c", "kind"))


def test_gaps_do_not_hide_a_law():
    table, target = sample("2*a*exp(-b/c)")
    table = {name: table[name] for name in "abcd"}
    table["d"][-100:] = np.nan
    assert str(tw.fit(table, target).equation) == "y = 2*a*exp(-b/c)"
    table["a"][:50] = np.nan
    result = tw.fit(table, target)
    assert (result.equation.n_terms, result.is_law, result.is_exact, len(result.outliers)) == (1, True, False, 0)
    assert result.predict(table)[50:] == pytest.approx(target[50:], rel=0.02)


def test_a_small_term_above_the_noise_is_kept():
    table, target = sample("2*a*b/c + 0.1*sin(3*d)")
    assert names(tw.fit(table, target + noise(0.02, 1000)).equation) == ["a*b/c", "sin(3*d)"]


def test_a_law_does_not_hide_a_season():
    table, target = sample("2*a*b/c")
    table = {name: table[name] for name in "abc"} | {"day": np.datetime64("2020-01-01") + np.arange(1000)}
    season = 0.2 * np.sin(2 * np.pi * np.arange(1000) / 365.25)
    assert "day" in tw.fit(table, target + season + noise(0.02, 1000)).equation.features


@pytest.mark.parametrize("error", [0, 0.1])
def test_a_threshold_comes_back_as_a_step(error):
    table = {name: column for name, column in sample("a", rows=300)[0].items() if name in "abc"}
    result = tw.fit(table, 2 * table["a"] + 3 * (table["b"] > 3.3) + noise(error, 300), cv=2)
    assert result.equation.n_terms == 2 and re.search(r"step\(b - 3\.[23]\d*\)", str(result.equation))


def test_rounding_adds_no_terms():
    table, target = sample("a*exp(-b/c)", rows=300)
    result = tw.fit(table, target.round(4))
    assert (names(result.equation), result.equation.intercept, result.is_law) == (["a*exp(-b/c)"], 0, True)


def test_finite_differences_give_the_short_law():
    def rates(state):
        return np.array([state[1], 1.5 * (1 - state[0] ** 2) * state[1] - state[0]])

    step, path = 0.01, [np.array([0.5, 0.0])]
    for _ in range(1500):
        k1 = rates(path[-1])
        k2 = rates(path[-1] + step / 2 * k1)
        k3 = rates(path[-1] + step / 2 * k2)
        path.append(path[-1] + step / 6 * (k1 + 2 * k2 + 2 * k3 + rates(path[-1] + step * k3)))
    x, v = np.transpose(path)
    equation = tw.fit({"x": x, "v": v}, np.gradient(v, step, edge_order=2)).equation
    elsewhere = np.random.default_rng(0).uniform(-2, 2, (2, 100))
    np.testing.assert_allclose(equation.predict(dict(zip("xv", elsewhere))), rates(elsewhere)[1], atol=0.01)
    assert equation.formula.size <= tw.parse_term("1.5*v - 1.5*x^2*v - 1.01*x").size + 2


def test_a_formula_that_is_not_found_is_called_an_approximation():
    x = np.linspace(0.1, 6, 300)
    bessel = np.cos(np.outer(x, np.sin(np.linspace(0, np.pi, 200, endpoint=False)))).mean(axis=1)
    result = tw.fit({"x": x}, bessel, effort=0.1)
    assert result.cv_r2 > 0.999
    assert not result.is_law


def test_five_rows_give_a_reciprocal_and_its_score():
    result = tw.fit({"x": [1, 2, 3, 4, 5]}, [3.01, 1.49, 1, 0.76, 0.6])
    assert (names(result.equation), result.equation.intercept) == (["1/x"], 0)
    assert result.cv_r2 > 0.99


def test_a_few_rows_that_rise_and_fall_give_a_curve():
    time = np.array([0, 0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24])
    truth = 11 * (np.exp(-0.09 * time) - np.exp(-1.6 * time))
    result = tw.fit({"time": time}, (truth + noise(0.5, 11)).round(2))
    assert np.abs(result.predict({"time": time}) - truth).max() < 1.5


def test_noise_is_no_law():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        table = dict(zip("abcd", rng.uniform(1, 5, (4, 15))))
        assert not tw.fit(table, rng.normal(size=15)).is_law
        assert not tw.fit(table, table["a"] * table["b"] + rng.normal(0, 2, 15)).is_law


def test_operators_that_are_left_out_stay_out():
    table, target = sample("a*sin(b)", rows=200)
    equation = tw.fit(table, target, operators=["product", "power"], effort=0.05).equation
    assert not any(name in str(equation) for name in ("sin", "cos", "exp", "log", "tanh"))


def test_a_law_is_found_beside_a_required_term():
    table, target = sample("2*d + 3*a*exp(-b/c)", rows=300)
    assert names(tw.fit(table, target, include=["d"]).equation) == ["a*exp(-b/c)", "d"]


def test_threads_do_not_change_a_long_search():
    table, target = sample("sin(a*b + exp(c/2))*log(a + b*c)", rows=300)
    table = {name: table[name] for name in "abc"}
    assert len({str(tw.fit(table, target, effort=0.3, n_jobs=threads).equation) for threads in (1, 2)}) == 1


def test_threads_do_not_change_the_score_of_a_law_that_growth_missed():
    table, target = sample("c*sin(a^2/b)/(d + sqrt(a))", rows=400)
    one, two = tw.fit(table, target), tw.fit(table, target, n_jobs=2)
    assert one.is_exact and (one.cv_r2, one.validation.fold_terms) == (two.cv_r2, two.validation.fold_terms)


@pytest.mark.parametrize(
    "law",
    [
        "3*exp(-2*(x - 2)^2) + 2*exp(-0.8*(x - 5)^2) + 4*exp(-1.25*(x - 8)^2)",
        "5*exp(-0.2*x) + 3*exp(-1.1*x) + 4*exp(-4.5*x)",
        "2*x/(0.3 + x) + 3*x/(2 + x) + 4*x/(15 + x)",
    ],
)
def test_a_sum_of_three_like_parts_is_found(law):
    table, beyond = {"x": np.random.default_rng(0).uniform(0, 10, 500)}, {"x": np.linspace(0, 11, 50)}
    law = tw.parse_term(law)
    result = tw.fit(table, law.evaluate(table))
    assert result.is_exact and result.equation.n_terms <= 3
    np.testing.assert_allclose(result.predict(beyond), law.evaluate(beyond), atol=1e-6)


def test_a_threshold_on_a_slope_is_a_step():
    table = dict(zip("xz", np.random.default_rng(1).uniform(0, 10, (2, 200))))
    result = tw.fit(table, table["z"] * (table["x"] > 4) + noise(0.1, 200))
    assert names(result.equation) == ["z*step(x - 4)"]


@pytest.mark.parametrize("formula", ["(a - b)^2/c", "abs(a - b)/c"])
def test_a_slow_wave_gives_way_to_what_it_imitates(formula):
    table, truth = sample(formula, rows=500)
    result = tw.fit(table, truth + noise(0.2 * truth.std(), 500))
    assert result.equation.n_terms == 1 and not re.search("sin|cos", str(result.equation))
    assert np.std(result.predict(table) - truth) < 0.05 * truth.std()


def test_classes_that_follow_a_descriptor_get_a_short_equation():
    table, descriptor = sample("a*b/(c + d)", rows=3500)
    is_high = descriptor + noise(0.05, 3500) > np.median(descriptor)
    result = tw.fit({name: values[:500] for name, values in table.items()}, is_high[:500])
    assert set(result.equation.features) == set("abcd") and result.equation.n_terms <= 3
    best = np.mean((descriptor > np.median(descriptor)) != is_high)
    assert np.mean((result.predict(table) > 0.5) != is_high) < best + 0.01


@pytest.mark.parametrize("half", [10 / 3, np.e])
def test_rewriting_an_exact_law_leaves_no_intercept(half):
    x = np.linspace(0.5, 20, 40)
    equation = tw.fit({"x": x}, 10 * x / (half + x), cv=2).equation
    assert (equation.intercept, equation.n_terms) == (0, 1)
    np.testing.assert_allclose(equation.predict({"x": x}), 10 * x / (half + x), rtol=1e-9)
