"""Functions of the user's own, lists of targets, `sigma` and `trials` in `fit`."""

import numpy as np
import pandas as pd
import pytest
from oracles import abc, noise

import termwise as tw


def test_a_function_is_found_as_one_operator_and_is_written_out(tmp_path):
    table, _ = abc()
    exact = tw.parse_term("c*(sin(2*a - 3)/(1 + (2*a - 3)^2) + tanh(2*a - 3)^3)").evaluate(table)
    functions = {"odd(u)": "damped(u) + tanh(u)^3", "damped(v)": "sin(v)/(1 + v^2)"}
    result = tw.fit(table, exact, functions=functions, cv=2)
    wider = {name: 2 * values for name, values in table.items()}
    expected = tw.parse_term("c*(sin(2*a - 3)/(1 + (2*a - 3)^2) + tanh(2*a - 3)^3)").evaluate(wider)
    result.equation.save(tmp_path / "model.json")
    np.testing.assert_allclose(tw.Equation.load(tmp_path / "model.json").formula.evaluate(wider), expected, atol=1e-5)
    assert "tanh" in result.equation.to_c()


def test_functions_of_several_arguments_serve_in_terms_and_as_candidates():
    table, _ = abc()
    functions = {"hill(s, K, n)": "s^n/(K^n + s^n)"}
    target = 5 * table["b"] ** 3.3 / (2.5**3.3 + table["b"] ** 3.3) + noise(0.01)
    known = tw.fit(table, target, functions=functions, include=["hill(b, {half}, {n})"], cv=2)
    assert known.constants["half"] == pytest.approx(2.5, abs=0.02)
    assert tw.fit(table, target, functions=functions, template="{top}*hill(b, 2.5, {n})").cv_r2 > 0.999
    assert tw.fit(table, target, functions=functions, vocabulary="classic", max_terms=1, cv=2).cv_r2 > 0.9995


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        ({"f(u)": "1 + f(u)"}, "calls itself"),
        ({"f(u)": "g(u)", "g(u)": "2*f(u)"}, "f -> g -> f"),
        ({"f(u)": "u*a"}, "not among its arguments"),
        ({"f(u)": "u + {k}"}, r"f\(u, k\)"),
        ({"f(u, v)": "u"}, "does not use"),
        ({"f": "u"}, "as in 'soft"),
        ({"f(u, u)": "u"}, "distinct"),
        ({"exp(u)": "u"}, "built-in"),
        ({"f(u)": "u +"}, "in the function 'f'"),
        ({"f(u)": "u", "g(u)": "f(u, u)"}, r"f takes \(u\)"),
        ({"f0(u)": "u + sin(u)", **{f"f{n + 1}(u)": f"f{n}(f{n}(u))" for n in range(20)}}, "limit|too long|deeply"),
    ],
)
def test_a_faulty_function_is_named(functions, message):
    with pytest.raises(ValueError, match=message):
        tw.fit(*abc(), functions=functions)


@pytest.mark.parametrize("vocabulary", ["grown", "classic"])
def test_each_of_several_targets_gets_the_result_that_it_gets_alone(vocabulary):
    table, ratio = abc()
    names = ["p", "q", "gappy", "copy"]
    table |= {"p": ratio + noise(0.3), "q": table["c"] + noise(0.3), "w": np.arange(200) % 4}
    table |= {"gappy": np.where(np.arange(200) % 7 == 0, np.nan, table["p"]), "copy": table["p"]}
    settings = {"sample_weight": "w", "vocabulary": vocabulary, "cv": 2}
    results = tw.fit(table, names, **settings)
    assert list(results) == names
    for name in names[1:3]:
        alone = tw.fit(table, name, ignore=names, **settings)
        assert (results[name].equation, results[name].cv_r2) == (alone.equation, alone.cv_r2)
    assert results["copy"].equation.features == ("a", "b")


def test_a_list_of_labels_is_one_target_and_a_faulty_list_is_named():
    table, _ = abc()
    assert tw.fit(table, ["a" if value > 3 else "b" for value in table["c"]], cv=2).equation.classes == ("a", "b")
    for targets, message in (["a", "bb"], "bb"), (["a", "a"], "twice"):
        with pytest.raises(ValueError, match=message):
            tw.fit(table, targets)


def test_sigma_gives_the_errors_of_weighted_least_squares():
    random = np.random.default_rng(0)
    x, sigma = random.uniform(0, 10, 80), random.choice([0.05, 2.0], 80)
    result = tw.fit({"x": x, "dy": sigma, "y": 4 + 2 * x + random.normal(0, sigma)}, "y", sigma="dy")
    design = np.column_stack([np.ones(80), x]) / sigma[:, None]
    assert list(map(str, result.equation.terms)) == ["x"] and result.equation.weights[0] == pytest.approx(2, abs=0.01)
    np.testing.assert_allclose(result.weight_errors, np.sqrt(np.diag(np.linalg.inv(design.T @ design))), rtol=0.02)


@pytest.mark.parametrize("settings", [{}, {"template": "1/(1 + exp(-?(dose)))"}])
def test_trials_make_the_prediction_a_probability(settings):
    random = np.random.default_rng(0)
    dose, tested = np.linspace(0, 6, 14), random.integers(40, 200, 14)
    chance = 1 / (1 + np.exp(3 - 1.1 * dose))
    table = {"dose": dose, "tested": tested, "dead": random.binomial(tested, chance)}
    result = tw.fit(table, "dead", trials="tested", cv=2, **settings)
    assert result.loss == "logistic" and result.equation.features == ("dose",)
    np.testing.assert_allclose(result.predict(table), chance, atol=0.05)


def test_a_column_of_sigmas_with_an_integer_label_is_no_feature():
    random = np.random.default_rng(0)
    x, sigma = random.uniform(1, 2, (2, 40))
    result = tw.fit(pd.DataFrame({0: x, 1: sigma, 2: random.normal(100 * sigma, sigma)}), 2, sigma=1)
    np.testing.assert_array_equal(result.sigma, sigma)
    assert "1" not in result.equation.features
