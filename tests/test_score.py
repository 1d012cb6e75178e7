"""The score is true of the equation returned, and the equation holds on new rows."""

import numpy as np
import pytest
from oracles import abc, names, noise
from sklearn.metrics import r2_score

import termwise as tw


def rows_of(table, rows):
    return {name: values[rows] for name, values in table.items()}


@pytest.mark.parametrize("seed", range(3))
def test_the_score_is_that_of_calling_fit_in_each_fold(seed):
    rng = np.random.default_rng(seed)
    table = dict(zip("abcd", rng.lognormal(0, 0.8, (4, 60))))
    target = table["a"] * np.sqrt(table["b"]) + rng.standard_t(4, 60)
    folds = [(np.arange(60) % 3 != f, np.arange(60) % 3 == f) for f in range(3)]
    predicted = np.empty(60)
    for train, test in folds:
        predicted[test] = tw.fit(rows_of(table, train), target[train], cv=2).predict(rows_of(table, test))
    assert tw.fit(table, target, cv=folds).cv_r2 == pytest.approx(r2_score(target, predicted), abs=0.01)


def test_no_fold_sees_its_own_targets():
    table, target = abc(150)
    target, fold = target + noise(1, 150), np.arange(150) % 3
    folds = [(fold != f, fold == f) for f in range(3)]
    first, second = (
        tw.fit(table, values, cv=folds).validation.predictions[fold == 0]
        for values in (target, np.where(fold == 0, 30 - target, target))
    )
    np.testing.assert_allclose(first, second, rtol=1e-6)


def test_the_score_has_its_uncertainty():
    results = [tw.fit(abc(80, seed)[0], abc(80, seed)[1] + noise(2, 80, seed + 99), cv=3) for seed in range(20)]
    spread = np.std([result.cv_r2 for result in results])
    assert 0.6 * spread < np.mean([result.cv_r2_error for result in results]) < 2 * spread
    assert results[0].cv_score_error == pytest.approx(results[0].cv_r2_error)


@pytest.mark.parametrize("slip", ["a", "y"])
def test_one_wild_row_of_a_large_table_is_named_and_scored(slip):
    table = abc(100_000)[0]
    table["y"] = 2 * table["a"] + noise(0.1, 100_000)
    table[slip][54_321] = -9999 if slip == "a" else 999_999
    result = tw.fit(table, "y")
    assert (names(result.equation), result.outliers.tolist(), result.loss) == (["a"], [54_321], "robust")
    assert result.cv_r2 == pytest.approx(r2_score(table["y"], result.predict(table)), rel=0.05, abs=0.01)
    low, high = result.predict_interval(table)
    assert result.cv_score > 0.99 and 0.88 < np.mean((low <= table["y"]) & (table["y"] <= high)) < 0.92


def test_a_rare_level_of_a_large_table_is_found_and_scored():
    table = {"a": abc(300_000)[0]["a"], "kind": np.tile(np.array(["u", "v"], object), 150_000)}
    table["kind"][5::15_000] = "rare"
    target = 2 * table["a"] + 1000 * (table["kind"] == "rare") + noise(0.1, 300_000)
    result = tw.fit(table, target)
    assert r2_score(target, result.predict(table)) > 0.999 and result.cv_r2 > 0.999


def test_copies_stay_in_one_fold():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(30, 5)), rng.normal(size=30)
    result = tw.fit(np.tile(x, (3, 1)), np.tile(y, 3))
    assert result.equation.n_terms == 0 and result.cv_r2 == pytest.approx(tw.fit(x, y).cv_r2)


def test_rows_that_repeat_by_chance_are_no_copies():
    rng = np.random.default_rng(0)
    table = {"site": rng.choice(["u", "v"], 400), "shift": rng.choice(["day", "night"], 400)}
    target = (20 + 0.3 * (table["site"] == "u") + rng.normal(0, 0.5, 400)).round(1)
    assert tw.fit(table, target).equation.features == ("site",)


def test_copies_with_a_rounded_target_stay_copies():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(60, 5)), rng.normal(20, 0.5, 60).round(1)
    assert tw.fit(np.tile(x, (3, 1)), np.tile(y, 3)).cv_r2 == pytest.approx(tw.fit(x, y).cv_r2)


def test_weights_of_a_discrete_target_count_observations():
    table = {"sex": np.repeat(["f", "m"], 4), "deck": np.tile(["upper", "upper", "lower", "lower"], 2)}
    survived, counts = np.tile([1, 0], 4), np.array([140, 10, 100, 100, 60, 120, 90, 420])
    weighted = tw.fit(table, survived, sample_weight=counts)
    rows = np.repeat(np.arange(8), counts)
    written_out = tw.fit(rows_of(table, rows), survived[rows])
    np.testing.assert_allclose(weighted.predict(table), written_out.predict(table), atol=0.005)
    assert weighted.equation.n_terms >= 2 and weighted.cv_score == pytest.approx(written_out.cv_score)


@pytest.mark.parametrize("scale", [1000, 1e-200])
def test_the_scale_of_the_weights_changes_nothing(scale):
    table, target = abc(60)
    target = target + noise(3, 60)
    plain, scaled = tw.fit(table, target), tw.fit(table, target, sample_weight=np.full(60, scale))
    assert plain.equation.terms == scaled.equation.terms and plain.cv_r2 == pytest.approx(scaled.cv_r2)


@pytest.mark.parametrize("formula", ["2*log(1 + a) + sqrt(b)", "a*log(b)", "a + 2*tanh(b - 1)"])
@pytest.mark.parametrize("share", [0.13, 0.3])
def test_units_change_no_form(formula, share):
    rng = np.random.default_rng(0)
    table = dict(zip("ab", rng.lognormal(0, 0.8, (2, 200))))
    truth = tw.parse_term(formula).evaluate(table)
    target = truth + rng.normal(0, share * truth.std(), 200)
    other = {"a": 1000 * table["a"], "b": table["b"] / 7}
    first, second = tw.fit(table, target, cv=2), tw.fit(other, target / 30, cv=2)
    np.testing.assert_allclose(30 * second.predict(other), first.predict(table), atol=share * truth.std())
    assert sorted(term.shape for term in first.equation.terms) == sorted(term.shape for term in second.equation.terms)


def test_a_forecast_of_growth_has_no_ceiling():
    years = 2000 + np.arange(100) / 4
    sales = np.exp(0.2 * (years - 2000) + 0.2 * np.sin(2 * np.pi * years) + noise(0.15, 100))
    forecast = tw.fit({"time": years[:72]}, sales[:72]).predict({"time": years[-4:]})
    assert forecast.mean() == pytest.approx(sales[-4:].mean(), rel=0.3)


@pytest.mark.filterwarnings("ignore:.*training range")
def test_a_curve_that_would_run_away_in_a_long_tail_is_held():
    rng = np.random.default_rng(3)
    x = rng.standard_t(3, (100, 2))
    y = x[:, 0] + 0.5 * np.exp(0.5 * x[:, 1]) + rng.normal(0, 1, 100)
    assert abs(tw.fit(x, y, cv=2).predict(np.array([[0.0, 40.0]]))[0]) < 3 * np.ptp(y)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.filterwarnings("ignore:.*training range")
def test_heavy_tails_get_a_form_that_stays_tame(seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_t(3, (5060, 2))
    y = x[:, 0] + 2 * np.tanh(x[:, 1]) + rng.normal(0, 0.3, 5060)
    assert r2_score(y[60:], tw.fit(x[:60], y[:60], cv=2).predict(x[60:])) > 0.5


@pytest.mark.parametrize("seed", range(6))
def test_few_noisy_rows_give_terms_defined_on_their_whole_box(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 5, (15, 4))
    result = tw.fit(x, x[:, 0] * x[:, 1] / x[:, 2] + rng.normal(0, 0.5, 15), cv=2)
    assert np.isfinite(result.predict(rng.uniform(x.min(axis=0), x.max(axis=0), (2000, 4)))).all()


def test_intervals_follow_the_noise():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, (6000, 2))
    y = 3 * x[:, 1] - 15 + rng.normal(0, 0.1 + 0.4 * x[:, 0]) + x[:, 0]
    low, high = tw.fit(x[:1000], y[:1000]).predict_interval(x[1000:])
    covered = (low <= y[1000:]) & (y[1000:] <= high)
    assert covered[x[1000:, 0] > 8].mean() > 0.84 and covered[x[1000:, 0] < 2].mean() < 0.97


def test_many_folds_share_searches_and_still_test_every_row():
    table, target = abc(100)
    result = tw.fit(table, target + noise(0.5, 100), cv="loo")
    assert result.validation.n_folds == 100 and np.isfinite(result.validation.predictions).all()
    assert result.validation.rmse == pytest.approx(0.5, rel=0.2)


def test_leave_one_out_leaves_out_single_rows_of_a_time_series():
    year = np.arange(1960, 2021)
    result = tw.fit({"year": year}, 0.02 * (year - 1960) + noise(0.1, 61), cv="loo")
    assert result.sample.time_name == "year" and (result.validation.n_folds, result.fold_scheme) == (61, "shuffled")
    assert "each held out in turn" in " ".join(str(result).split())


@pytest.mark.parametrize("options", [{}, {"vocabulary": "classic"}, {"cv": "loo"}])
def test_a_search_cut_short_scores_what_it_returns(options):
    table, target = abc(600)
    target = target + np.sin(3 * table["c"]) + noise(0.3, 600)
    result = tw.fit(table, target, time_limit=0, **options)
    assert result.stopped_early and result.equation.n_terms >= 1
    scored = np.isfinite(result.validation.predictions)
    error = np.sqrt(np.mean((result.predict(table) - target)[scored] ** 2))
    assert result.validation.rmse == pytest.approx(error, rel=0.2)


def test_a_random_state_of_the_old_kind_seeds_the_folds():
    table, target = abc(60)
    first, second = (tw.fit(table, target + noise(1, 60), random_state=np.random.RandomState(0)) for _ in range(2))
    assert first.cv_r2 == second.cv_r2


def test_five_points_of_a_plain_curve_score_near_one():
    result = tw.fit({"x": np.arange(1.0, 6)}, [3.01, 1.49, 1, 0.76, 0.6])
    assert names(result.equation) == ["1/x"] and result.cv_r2 > 0.99


def test_a_few_points_that_rise_and_fall_come_back_as_a_curve():
    hours = np.array([0, 0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24])
    curve = 11 * (np.exp(-0.09 * hours) - np.exp(-1.5 * hours))
    fits = [tw.fit({"hours": hours}, curve + noise(0.5, 11, seed), cv=2) for seed in range(6)]
    assert sum(r2_score(curve, result.predict({"hours": hours})) > 0.8 for result in fits) >= 5


def test_the_label_of_one_row_does_not_take_that_rows_error():
    table, target = abc(400)
    table["kind"] = np.tile(np.array(["u", "v", "w", "x"], object), 100)
    table["kind"][7] = "lone"
    target = target + noise(1, 400) - 12 * (np.arange(400) == 7)
    result = tw.fit(table, target, loss="squared")
    assert result.predict(table)[7] == pytest.approx(abc(400)[1][7], abs=1.5)


def test_columns_that_describe_a_few_groups_do_not_fit_their_errors():
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(15), 20)
    table = {f"trait{j}": rng.lognormal(0, 1.5, 15)[group] for j in range(8)} | {"dose": rng.uniform(1, 5, 300)}
    result = tw.fit(table, 2 * table["dose"] + rng.normal(0, 1, 15)[group] + noise(0.5, 300), groups=group)
    assert result.equation.features == ("dose",) and result.cv_r2 > 0.7
