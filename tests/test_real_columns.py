"""Gaps, labels and dates in a fit."""

import numpy as np
import pytest
from oracles import abc, names, noise
from sklearn.metrics import r2_score

import termwise as tw


def test_gaps_in_other_columns_cost_no_rows():
    rng = np.random.default_rng(0)
    table = {name: np.where(rng.random(200) < 0.18, np.nan, rng.normal(size=200)) for name in "pqr"}
    table["a"] = abc()[0]["a"]
    result = tw.fit(table, 3 * table["a"])
    assert (str(result.equation), result.n_rows) == ("y = 3*a", 200)


@pytest.mark.filterwarnings("error")
def test_the_equation_says_what_stands_in_for_a_gap():
    table = abc(400)[0]
    gap = np.arange(400) % 5 == 0
    target = np.where(gap, 20, 2 * table["a"]) + table["b"] + noise(0.1, 400)
    table["a"][gap] = np.nan
    result = tw.fit(table, target)
    assert "fill(a, " in str(result.equation) and result.cv_r2 > 0.999
    np.testing.assert_allclose(result.predict({"a": [np.nan, 2], "b": [1, 1]}), [21, 5], atol=0.1)


@pytest.mark.filterwarnings("error")
def test_a_missing_label_is_a_level():
    table = abc(300)[0]
    table["garage"] = np.array(["attached", "detached", None], object)[np.arange(300) % 3]
    target = table["a"] + np.array([5, 2, -4])[np.arange(300) % 3] + noise(0.1, 300)
    result = tw.fit(table, target)
    assert result.n_rows == 300 and r2_score(target, result.predict(table)) > 0.999


def test_many_levels_are_one_shrunken_term():
    rng = np.random.default_rng(0)
    table, city, effects = abc(1200)[0], rng.integers(0, 60, 1200), rng.normal(0, 2, 60)
    table["city"] = np.char.add("c", city.astype(str))
    truth = 3 * table["a"] + effects[city]
    result = tw.fit(table, truth + noise(2, 1200))
    assert sorted(term.op for term in result.equation.terms) == ["column", "lookup"]
    assert np.std(result.predict(table) - truth) < 0.5
    with pytest.warns(UserWarning, match="unseen"):
        assert result.predict({"a": [2], "city": ["elsewhere"]})[0] == pytest.approx(6 + effects.mean(), abs=0.3)


def test_alike_levels_share_a_value():
    table, shop = abc(900)[0], np.arange(900) % 12
    table["shop"] = np.char.add("s", shop.astype(str))
    result = tw.fit(table, table["a"] + np.array([0, 4, 9])[shop % 3] + noise(1, 900))
    assert len(set(result.predict({"a": np.ones(12), "shop": table["shop"][:12]}))) == 3


def test_slopes_differ_by_level():
    table, level = abc(600)[0], np.arange(600) % 5
    table["g"] = np.array(list("ABCDE"))[level]
    result = tw.fit(table, np.array([1, 3, -2, 5, 0])[level] * table["a"] + table["b"] + noise(0.2, 600))
    assert result.cv_r2 > 0.998 and sorted(term.op for term in result.equation.terms) == ["column", "mul"]


@pytest.mark.parametrize("categorical", [(), ["k"]])
def test_numbers_that_label_things_get_a_table(categorical):
    rng = np.random.default_rng(0)
    codes, at = np.sort(rng.choice(np.arange(300, 380), 18, replace=False)), np.arange(180) // 10
    table = {"k": codes[at], "day": np.arange(180) % 10}
    result = tw.fit(table, 10 * table["day"] + rng.normal(0, 40, 18)[at] + noise(15, 180), categorical=categorical)
    assert sorted(term.op for term in result.equation.terms) == ["column", "lookup"]


def test_dates_give_a_trend_and_seasons_with_their_true_periods():
    days = np.arange(1400)
    truth = 0.01 * days + 5 * np.sin(2 * np.pi * days / 365.25 + 1) + 2 * np.cos(2 * np.pi * days / 7)
    table = {"when": np.datetime64("2019-03-01") + days}
    result = tw.fit({"when": table["when"][:1100]}, truth[:1100] + noise(1, 1100))
    assert result.equation.n_terms == 3 and "365.25" in str(result.equation)
    assert np.std(result.predict(table)[1100:] - truth[1100:]) < 0.3
    tested = np.isfinite(result.validation.predictions)
    assert not tested[:500].any() and tested[600:].all() and result.validation.rmse < 1.2


def test_folds_in_time_order_see_that_a_random_walk_cannot_be_forecast():
    table = {"t": np.arange(300.0)}
    walk = np.cumsum(noise(1, 300))
    assert tw.fit(table, walk, time="t").validation.rmse > 1.5 * tw.fit(table, walk).validation.rmse


def test_fractional_years_have_a_yearly_season():
    year = 1949 + np.arange(168) / 12
    truth = np.exp(0.12 * (year - 1949) + 0.15 * np.sin(2 * np.pi * year + 4) + 0.08 * np.sin(4 * np.pi * year))
    result = tw.fit({"year": year[:144]}, truth[:144] * (1 + noise(0.03, 144)), time="year")
    np.testing.assert_allclose(result.predict({"year": year[144:]}), truth[144:], rtol=0.1)


def test_a_term_of_the_users_may_handle_gaps_its_own_way():
    table = abc()[0]
    table["a"][::4] = np.nan
    result = tw.fit(table, 2 * np.nan_to_num(table["a"]) + table["b"], include=["fill(a, 0)"])
    assert names(result.equation) == ["b", "fill(a, 0)"]


def test_years_with_a_fraction_are_a_time_whose_drift_is_not_forecast():
    years = 1990 + np.arange(168) / 12
    drift = np.convolve(np.random.default_rng(3).normal(0, 0.1, 191), np.ones(24) / 5, "valid")
    sales = 20 + 2 * (years - 1990) + 3 * np.sin(2 * np.pi * years) + drift + noise(0.3, 168)
    result = tw.fit({"time": years[:120]}, sales[:120])
    assert result.fold_scheme == "time"
    assert np.abs(result.predict({"time": years[120:]}) - sales[120:]).max() < 1.5


def test_noise_gets_no_lookups_from_columns_of_many_levels():
    rng = np.random.default_rng(0)
    table = {f"t{j}": "x" + rng.integers(0, 80, 3000).astype(str).astype(object) for j in range(20)}
    assert tw.fit(table, rng.normal(size=3000), cv=2).equation.n_terms == 0
