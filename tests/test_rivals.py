"""How far a form can be believed: the verdict, its rivals, and bands beyond the data."""

import json
import pickle

import numpy as np
import pytest
from oracles import abc, names, noise

import termwise as tw

pytestmark = pytest.mark.filterwarnings("ignore:.*training range")


def diet(seed=0):
    """A decay that has not levelled off within the data."""
    days = np.linspace(0, 246, 52)
    return tw.fit({"days": days}, 81 + 103 * np.exp(-days / 205) + noise(0.9, 52, seed), time=False)


@pytest.mark.parametrize("seed", range(3))
def test_a_special_function_is_an_approximation(seed):
    table = {"a": np.random.default_rng(seed).uniform(1, 4, 60)}
    result = tw.fit(table, tw.parse_term("gamma(a)").evaluate(table) + noise(0.03, 60, seed))
    assert not result.is_law and len(result.rivals) > 1 and "not a law" in str(result)


def test_a_flat_topped_peak_of_few_rows_is_an_approximation():
    x = np.linspace(-2.2, 2.2, 25)
    peak = tw.parse_term("erf(2*(x + 1.5)) - erf(2*(x - 1.5))").evaluate({"x": x})
    assert not tw.fit({"x": x}, peak + noise(0.04, 25)).is_law


@pytest.mark.parametrize("seed", range(3))
def test_the_band_spans_the_forms_that_fit_as_well(seed):
    result, later = diet(seed), {"days": np.array([120.0, 490])}
    low, high = result.confidence_band(later)
    assert not result.is_law and low[1] < 81 + 103 * np.exp(-490 / 205) < high[1]
    assert high[0] - low[0] < 1.5 and high[1] - low[1] > 4
    for rival in result.rivals:
        assert rival.probability < 0.1 or low[1] <= rival.equation.predict(later)[1] <= high[1]
    assert any("exp" in str(rival.equation) for rival in result.rivals)
    near, far = np.diff(result.predict_interval(later), axis=0)[0]
    assert far > 1.3 * near


def test_rivals_are_distinct_and_shown_with_a_measurement_that_tells_them_apart():
    result = diet()
    assert result.rivals[0].equation is result.equation
    assert sum(rival.probability for rival in result.rivals) == pytest.approx(1)
    assert len({str(rival.equation) for rival in result.rivals}) == len(result.rivals) > 1
    at, moved, predictions = result.best_measurement
    assert moved == "days" and at["days"] > 300 and f"days = {at['days']:g}" in str(result)
    assert predictions == pytest.approx([rival.equation.predict({"days": [at["days"]]})[0] for rival in result.rivals])
    document = json.loads(json.dumps(result.to_dict()))
    assert [tw.Equation.from_dict(rival["model"]) for rival in document["rivals"]] == [
        r.equation for r in result.rivals
    ]
    assert pickle.loads(pickle.dumps(result)).rivals == result.rivals


def test_a_smooth_table_of_few_rows_is_no_law():
    height = np.arange(58.0, 73)
    assert not tw.fit(
        {"height": height}, (137 + 3.3 * (height - 65) + 0.08 * (height - 65) ** 2 + 0.004 * (height - 65) ** 3).round()
    ).is_law


def test_a_proportion_stays_within_its_limits():
    age = np.linspace(9, 17.5, 25)
    share = np.random.default_rng(0).binomial(100, 1 / (1 + np.exp(-1.6 * (age - 13)))) / 100
    result, ages = tw.fit({"age": age}, share), {"age": np.linspace(5, 25, 200)}
    assert result.predict(ages).min() >= 0 and result.predict(ages).max() <= 1


@pytest.mark.parametrize("seed", range(5))
def test_few_noisy_rows_are_no_law(seed):
    rng = np.random.default_rng(seed)
    table = dict(zip("abc", rng.uniform(1, 5, (3, 14))))
    assert not tw.fit(table, table["a"] + rng.normal(0, 1.5, 14)).is_law


def test_a_form_that_the_data_single_out_is_a_law_whatever_the_noise():
    rng = np.random.default_rng(0)
    table = {"girth": rng.uniform(8, 21, 300), "height": rng.uniform(60, 90, 300)}
    result = tw.fit(table, 0.0021 * table["girth"] ** 2 * table["height"] * (1 + noise(0.08, 300)))
    assert (names(result.equation), result.is_law) == (["girth^2*height"], True)


def test_an_exact_law_has_no_rival():
    result = tw.fit(*abc())
    assert result.rivals == (tw.Rival(result.equation, 1.0),) and result.best_measurement is None


def test_a_band_needs_only_the_columns_of_the_chosen_equation():
    table, _ = abc(40)
    table["twin"] = table["a"] + noise(0.05, 40, 5)
    result = tw.fit(table, 2 * table["a"] + noise(0.5, 40))
    low, high = result.confidence_band({name: [3.0] for name in result.equation.features})
    assert low[0] < 6 < high[0]


@pytest.mark.parametrize("seed", range(2))
def test_a_law_of_a_logarithm_comes_back_in_its_usual_form(seed):
    rng = np.random.default_rng(seed)
    table = {"v": 10 ** rng.uniform(9, 15, 100), "T": rng.uniform(100, 6000, 100)}
    law = tw.parse_term("-114 + 3*log(v) - log(exp(4.8e-11*v/T) - 1)")
    result, beyond = tw.fit(table, law.evaluate(table) + noise(0.1, 100, seed)), {"v": [1e8, 3e15], "T": [5000, 5000]}
    np.testing.assert_allclose(result.predict(beyond), law.evaluate(beyond), atol=0.3)
    assert result.equation.formula.size <= law.size + 4


@pytest.mark.parametrize("seed", range(3))
def test_a_curve_that_rises_and_decays_is_right_or_no_law(seed):
    table, later = {"t": np.linspace(-20, 80, 100)}, {"t": np.linspace(80, 130, 20)}
    law = tw.parse_term("1/(0.8*exp(0.04*t) + exp(-0.25*t))")
    result = tw.fit(table, law.evaluate(table) + noise(0.01, 100, seed))
    assert not result.is_law or np.abs(result.predict(later) - law.evaluate(later)).max() < 0.04


def test_the_best_measurement_does_not_depend_on_the_type_of_a_column():
    days = np.arange(20, 250, 5)
    weight = 81 + 103 * np.exp(-days / 205) + noise(0.9, len(days))
    small, plain = (tw.fit({"days": days.astype(kind)}, weight, time=False) for kind in (np.uint8, float))
    assert small.best_measurement == plain.best_measurement is not None


def test_the_band_of_a_rate_with_a_ceiling_is_proportional_to_the_exposure():
    random = np.random.default_rng(1)
    x, hours = random.uniform(0, 8, 120), random.uniform(20, 200, 120)
    result = tw.fit({"x": x, "hours": hours}, random.poisson(hours * np.minimum(1 + x, 4)), exposure="hours", cv=2)
    assert result.equation.bounds[1] < np.inf
    points = np.linspace(0, 12, 25)
    unit = np.array(result.confidence_band({"x": points, "hours": np.ones(25)}))
    for own in (0, 0.01, 50):
        np.testing.assert_allclose(result.confidence_band({"x": points, "hours": np.full(25, own)}), own * unit)


def test_one_curve_from_two_origins_counts_once():
    year = np.arange(1990.0, 2021)
    result = tw.fit({"year": year}, 3 * np.exp(0.1 * (year - 1990)) * (1 + noise(0.01, 31)))
    later = [rival.equation.predict({"year": [2035]})[0] for rival in result.rivals]
    assert all(abs(value / later[0] - 1) > 0.002 for value in later[1:]) and result.rivals[0].probability > 0.8
