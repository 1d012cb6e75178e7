"""Inputs on which a search is tempted by a wrong model, or a wrong score."""

import numpy as np
import pytest
from oracles import abc, names, noise
from sklearn.metrics import r2_score

import termwise as tw
from termwise.discovery.fit import fit_rows
from termwise.discovery.settings import FitSettings
from termwise.tables.dataset import prepare

pytestmark = pytest.mark.filterwarnings("ignore:.*training range")


def rows_of(table, rows):
    return {name: values[rows] for name, values in table.items()}


def nested_r2(table, target, folds, groups=None, **options):
    """The score of calling `fit` in each fold."""
    predicted, actual = [], []
    for train, test in folds:
        labels = None if groups is None else groups[train]
        result = tw.fit(rows_of(table, train), target[train], labels, **options)
        predicted.append(result.predict(rows_of(table, test)))
        actual.append(target[test])
    return r2_score(np.concatenate(actual), np.concatenate(predicted))


def operators(equation):
    return {node.op for term in equation.terms for node in tw.terms.tree.nodes(term)}


@pytest.mark.parametrize(("seed", "n_groups"), [(0, 4), (1, 4), (2, 6)])
def test_columns_that_describe_few_groups_do_not_explain_their_slopes(seed, n_groups):
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(n_groups), 25)
    table = {"x": rng.uniform(1, 5, len(group))} | {f"z{j}": rng.uniform(1, 5, n_groups)[group] for j in range(5)}
    target = rng.uniform(1, 5, n_groups)[group] * table["x"] * (1 + noise(0.01, len(group)))
    result = tw.fit(table, target, groups=group)
    folds = [(group != g, group == g) for g in range(n_groups)]
    assert set(result.equation.features) <= {"x"} and not result.folds_reuse_form
    # A fit in a fold also tries the forms of its own folds, which moves a score on so few groups a little.
    assert result.cv_r2 == pytest.approx(nested_r2(table, target, folds, group), abs=0.05)


def test_a_law_in_a_column_that_describes_the_groups_is_still_found():
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(8), 20)
    table = {"x": rng.uniform(1, 5, 160)} | {f"z{j}": rng.uniform(1, 5, 8)[group] for j in range(3)}
    result = tw.fit(table, 2 * table["x"] * table["z1"] * (1 + noise(0.01, 160)), groups=group)
    assert names(result.equation) == ["x*z1"] and result.cv_r2 > 0.999


@pytest.mark.parametrize("formula", ["gamma(x + 0.3)", "erf(x)"])
def test_no_form_reaches_a_fold_that_extrapolates(formula):
    table = {"x": np.linspace(0.1, 3, 120)}
    target = tw.parse_term(formula).evaluate(table) * (1 + noise(0.01, 120))
    folds = [(np.arange(80), np.arange(80, 120))]
    result = tw.fit(table, target, cv=folds)
    assert "each fold repeats the search" in str(result)
    expected = tw.fit(rows_of(table, folds[0][0]), target[:80]).predict(rows_of(table, folds[0][1]))
    np.testing.assert_allclose(result.validation.predictions[80:], expected, atol=0.03 * np.ptp(target))


def test_the_summary_says_when_folds_reuse_the_form():
    table, target = abc()
    result = tw.fit(table, target + noise(0.01))
    assert result.folds_reuse_form and "each fold fits the constants again" in str(result)


@pytest.mark.parametrize(("seed", "n_others"), [(0, 10), (1, 10), (2, 27), (3, 27)])
def test_a_long_tailed_law_is_found_among_many_columns(seed, n_others):
    rng = np.random.default_rng(seed)
    table = {f"z{j}": rng.uniform(1, 5, 300) for j in range(n_others)}
    table |= dict(zip("abc", rng.uniform(-50, 50, (3, 300))))
    result = tw.fit(table, 0.23 + 4.73 * (table["a"] + table["b"]) / table["c"])
    assert (result.equation.features, result.is_exact, len(result.outliers)) == (("a", "b", "c"), True, 0)


def test_with_exposure_the_headline_is_beyond_a_constant_rate():
    table, rng = abc(400)[0], np.random.default_rng(5)
    table["holders"] = rng.integers(3, 4000, 400).astype(float)
    result = tw.fit(table, rng.poisson(table["holders"] * np.exp(-3 + 0.02 * table["a"])), exposure="holders")
    assert result.cv_score < 0.3 and f"beyond a constant rate: {result.cv_score:.4f}" in str(result).split("\n\n")[1]
    assert "R²" not in str(result).split("\n\n")[1]


def test_a_time_limit_that_is_not_reached_changes_nothing():
    table = {"x": np.linspace(0.1, 6, 100)}
    target = tw.parse_term("gamma(x + 0.3)/exp(x)").evaluate(table)
    free, limited = (tw.fit(table, target, effort=0.2, time_limit=limit) for limit in (None, 600))
    assert (limited.equation, limited.cv_r2, limited.stopped_early) == (free.equation, free.cv_r2, False)


@pytest.mark.parametrize("error", [0, 0.02])
def test_an_included_term_keeps_its_constant(error):
    table = dict(zip("uv", np.random.default_rng(0).uniform(0.2, 8, (2, 200))))
    target = 5 * table["u"] / (1.7 + table["u"]) + 0.3 * table["v"] ** 2 + noise(error)
    result = tw.fit(table, target, include=["u/({K} + u)"])
    assert result.equation.n_terms == 2 and result.constants["K"] == pytest.approx(1.7, abs=1e-6 + 3 * error)


def test_a_heavy_tailed_target_of_both_signs_gets_at_least_the_line():
    rng = np.random.default_rng(0)
    table = {"income": rng.lognormal(3.5, 0.55, 3000), "age": rng.uniform(25, 64, 3000)}
    target = 0.01 * table["income"] * table["age"] * rng.lognormal(0, 1.1, 3000) - rng.exponential(9, 3000)
    target[rng.random(3000) < 0.1] *= 1e-3
    result = tw.fit(table, target)
    assert result.cv_r2 > result.linear_cv_r2 - 0.01 > 0.05


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_regime_gets_a_threshold(seed):
    table = dict(zip("ab", np.random.default_rng(seed).uniform(0, 1, (2, 500))))
    truth = 2 * table["a"] + 20 * (table["b"] > 0.98)
    result = tw.fit(table, truth + noise(0.1, 500))
    assert len(result.outliers) == 0 and np.abs(result.predict(table) - truth).max() < 0.2


@pytest.mark.parametrize(("seed", "rows"), [(0, 200), (1, 1000), (2, 1000)])
def test_large_claims_that_recur_belong_to_the_mean(seed, rows):
    table, rng = abc(rows, seed)[0], np.random.default_rng(seed + 10)
    target = 50 + 10 * table["a"] + noise(3, rows) + (rng.random(rows) < 0.03) * rng.lognormal(7, 0.6, rows)
    assert tw.fit(table, target).predict(table).mean() == pytest.approx(target.mean(), rel=0.05)


def test_rows_of_low_weight_are_judged_with_it():
    table, target = abc()
    sigma = np.where(np.arange(200) % 25 == 0, 10, 0.1)
    assert len(tw.fit(table, target + sigma * noise(1), sample_weight=sigma**-2).outliers) == 0


def quarterly(seed):
    time = 1960 + np.arange(84) / 4
    season = 0.15 * np.array([0.2, 0.6, 1, -1.8])[np.arange(84) % 4]
    return time, np.exp(0.16 * (time - 1960) + season + noise(0.1, 84, seed))


@pytest.mark.parametrize("seed", range(3))
def test_a_quarterly_forecast_has_no_ceiling_and_no_alias(seed):
    time, earnings = quarterly(seed)
    equation = tw.fit({"time": time[:72]}, earnings[:72]).equation
    assert equation.bounds is None or equation.bounds[1] == np.inf
    # Between the quarters, a wave above half the sampling rate would show.
    fine = np.log(equation.predict({"time": 1970 + np.arange(64) / 64}))
    spectrum = np.abs(np.fft.rfft(fine - np.linspace(fine[0], np.log(equation.predict({"time": [1971]})[0]), 65)[:64]))
    assert spectrum[3:].max() < 0.05 * spectrum[1:3].max()


@pytest.mark.parametrize("seed", range(5))
def test_a_parabola_far_from_zero_is_no_cosine(seed):
    rng = np.random.default_rng(seed)
    table = {"born": rng.uniform(1940, 2000, 200), "x": rng.uniform(0, 10, 200)}
    target = 100 - ((table["born"] - 1970) / 4) ** 2 + table["x"] + rng.normal(0, 2, 200)
    assert operators(tw.fit(table, target, cv=2).equation) <= {"column", "constant", "add", "mul", "pow"}


@pytest.mark.parametrize("seed", range(5))
def test_a_decay_is_found_at_any_origin(seed):
    time, later = np.linspace(0, 3000, 30), np.array([4000.0, 6000])
    result = tw.fit({"t": 1.7e9 + time}, 21 + 60 * np.exp(-time / 900) + noise(0.2, 30, seed), time=False)
    np.testing.assert_allclose(result.predict({"t": 1.7e9 + later}), 21 + 60 * np.exp(-later / 900), atol=0.5)


@pytest.mark.parametrize("law", ["a^2*b/c", "b*sqrt(a) + c", "c*exp(-a/b)", "b*log(a)", "b/a"])
def test_a_law_is_exact_in_kelvin_too(law):
    table, fresh = abc(300)[0], abc(50, 1)[0]
    result = tw.fit(table | {"a": table["a"] + 273.15}, tw.parse_term(law).evaluate(table))
    predicted = result.predict(fresh | {"a": fresh["a"] + 273.15})
    np.testing.assert_allclose(predicted, tw.parse_term(law).evaluate(fresh), rtol=1e-6, atol=1e-7)
    assert result.equation.formula.size <= tw.parse_term(law).size + 6


def test_nothing_explains_less_than_the_last_digit():
    a, b = (values.ravel().astype(float) for values in np.meshgrid(range(4), range(3)))
    result = tw.fit({"a": a, "b": b}, (35 + 4.375 * (a + 1) * (b + 2)).round(2))
    assert not operators(result.equation) & {"sin", "cos"} and not result.is_exact
    assert result.predict({"a": [7], "b": [5]})[0] == pytest.approx(35 + 4.375 * 8 * 7, rel=1e-3)


def test_a_series_that_only_comes_close_is_not_exact():
    rng = np.random.default_rng(0)
    table = {"t": rng.uniform(0, 10, 300), "v": rng.uniform(-1, 1, 300), "x": rng.uniform(-0.2, 0.2, 300)}
    law = tw.parse_term("0.3*sin(t) - 0.5*v^3 - x*v - 5*x*exp(0.5*x)")
    result, wider = tw.fit(table, law.evaluate(table)), table | {"x": 10 * table["x"]}
    assert result.is_exact and result.is_law
    np.testing.assert_allclose(result.predict(wider), law.evaluate(wider), atol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_where_a_plain_form_fits_as_well_it_is_chosen(seed):
    rng = np.random.default_rng(seed)
    table = {"year": rng.integers(2003, 2010, 60) * 1.0, "u": rng.normal(18, 2, 60), "v": rng.lognormal(1, 0.3, 60)}
    target = 1.5 * table["year"] + table["u"] - 4 * table["v"] + rng.normal(0, 2.5, 60)
    assert names(tw.fit(table, target, cv=2).equation) == ["u", "v", "year"]


@pytest.mark.parametrize("digits", [5, np.float32])
def test_a_law_is_found_in_rounded_data(digits):
    table = abc(300)[0]
    target = tw.parse_term("c*exp(-0.4*a/b) + 2*sin(a)").evaluate(table)
    kept = target.astype(digits) if digits is np.float32 else np.array([float(f"{value:.5g}") for value in target])
    result = tw.fit(table, kept)
    assert (names(result.equation), result.is_law) == (["c*exp(-0.4*a/b)", "sin(a)"], True)


def test_an_unknown_step_cannot_be_left_out():
    with pytest.raises(ValueError, match="ablate names no step of the search: 'wavs'"):
        fit_rows(prepare(*abc()), FitSettings(ablate=["wavs"]))


def test_gross_errors_of_both_signs_need_not_balance():
    table, truth = abc(400)
    truth = truth + 100  # A lone negative value would be read as a code for a missing one.
    target = truth + noise(0.3, 400)
    target[:8] += truth.std() * np.array([-18, 4, 8, 11, 14, 23, 26, 26])
    result = tw.fit(table, target)
    assert sorted(result.outliers) == list(range(8))
    assert r2_score(truth, result.predict(table)) > 0.99
