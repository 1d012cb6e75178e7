"""Each kind of noise gets its own loss."""

import numpy as np
import pytest
import statsmodels.api as sm
from oracles import abc, names, noise
from sklearn.metrics import log_loss, r2_score, roc_auc_score

import termwise as tw


def outcomes(rows=600, seed=0):
    table = abc(rows, seed)[0]
    chance = 1 / (1 + np.exp(-(3 * np.log(table["a"]) - table["b"])))
    return table, chance, np.random.default_rng(seed + 1).random(rows) < chance


def claims(rows=500):
    table, rng = abc(rows)[0], np.random.default_rng(5)
    table["holders"] = rng.integers(3, 400, rows).astype(float)
    return table, rng.poisson(table["holders"] * np.exp(-3 + 0.4 * table["a"]))


@pytest.mark.parametrize("seed", range(4))
def test_relative_noise_over_decades_gives_the_power_law(seed):
    rng = np.random.default_rng(seed)
    x = 10 ** rng.uniform(-3, 3, 200)
    result = tw.fit({"x": x}, 2 * x**1.5 * np.exp(0.3 * rng.normal(size=200)))
    assert (result.loss, result.penalty, result.equation.n_terms, result.equation.intercept) == ("relative", 0, 1, 0)
    np.testing.assert_allclose(result.predict({"x": x}), 2.09 * x**1.5, rtol=0.12)
    low, high = result.predict_interval({"x": [2e-3, 5e2]})
    np.testing.assert_allclose(high / low, np.exp(2 * 1.645 * 0.3), rtol=0.25)


def test_the_relative_loss_takes_either_sign_and_zeros():
    rng = np.random.default_rng(0)
    a, b = 10 ** rng.uniform(-2, 2, (2, 300))
    a *= rng.choice([-1, 0, 1], 300, p=[0.48, 0.04, 0.48])
    result = tw.fit({"a": a, "b": b}, 3 * a * b * (1 + noise(0.02, 300)))
    assert (names(result.equation), result.loss) == (["a*b"], "relative")
    np.testing.assert_allclose(result.predict({"a": a, "b": b}), 3 * a * b, rtol=0.01)


def test_a_steep_curve_is_right_in_relative_terms_throughout():
    kelvin = np.arange(273.0, 640, 20)
    pressure = np.exp(18.3 - 7300 / kelvin) * (1 + noise(0.01, len(kelvin)))
    np.testing.assert_allclose(tw.fit({"t": kelvin - 273}, pressure).predict({"t": kelvin - 273}), pressure, rtol=0.1)


@pytest.mark.parametrize(("code", "n_coded"), [(-999, 20), (9999, 40), (-999, 2)])
def test_a_code_for_a_missing_target_is_discounted(code, n_coded):
    table, target = abc(300)
    target = target + noise(0.1, 300)
    target[:n_coded] = code
    result = tw.fit(table, target)
    assert (names(result.equation), result.outliers.tolist()) == (["a/b"], list(range(n_coded)))


def test_a_slipped_decimal_is_named_and_changes_nothing_else():
    table = abc(31)[0]
    clean = 2 * table["a"] ** 2 + 3 * table["b"] + noise(1, 31)
    slipped = np.where(np.arange(31) == 10, 10 * clean, clean)
    result = tw.fit(table, slipped)
    assert result.outliers.tolist() == [10] and r2_score(clean, result.predict(table)) > 0.98
    assert result.cv_r2 < 0.5 < 0.95 < result.cv_score
    assert len(tw.fit(table, slipped, loss="squared").outliers) == 0


def test_a_skewed_target_keeps_its_tail_and_its_mean():
    table = abc(3000)[0]
    target = table["a"] * np.random.default_rng(3).lognormal(0, 1, 3000) - 1
    result = tw.fit(table, target)
    assert len(result.outliers) <= 1 and result.predict(table).mean() == pytest.approx(target.mean(), rel=0.04)


def test_the_robust_loss_sees_through_many_wild_rows():
    table, clean = abc(300)
    result = tw.fit(table, clean + noise(0.1, 300) + 8 * (np.arange(300) % 6 == 0), loss="robust")
    assert result.loss == "robust" and np.abs(result.predict(table) - clean).mean() < 0.1


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("No", "Yes")])
def test_two_values_get_a_logistic_equation(labels):
    table, chance, happened = outcomes()
    result = tw.fit(table, np.array(labels)[happened.astype(int)], cv=3)
    assert (result.loss, result.equation.classes) == ("logistic", labels)
    assert np.abs(result.predict(table) - chance).mean() < 0.05
    scores, predicted = result.validation.classification, result.validation.predictions
    assert scores == pytest.approx(
        (log_loss(happened, predicted), roc_auc_score(happened, predicted), np.mean((predicted > 0.5) == happened))
    )
    assert result.cv_score == pytest.approx(
        1 - scores.log_loss / log_loss(happened, [happened.mean()] * 600), abs=0.005
    )


def test_classes_that_separate_get_finite_weights():
    table = abc()[0]
    above = table["a"] > table["b"]
    assert np.mean((tw.fit(table, above).predict(table) > 0.5) == above) > 0.98


def test_counts_are_proportional_to_exposure():
    table, counts = claims()
    result = tw.fit(table, counts, exposure="holders")
    assert (result.loss, names(result.equation)) == ("poisson", ["a"])
    assert result.equation.weights[0] == pytest.approx(0.4, abs=0.02)
    np.testing.assert_allclose(result.predict(table | {"holders": 2 * table["holders"]}), 2 * result.predict(table))


def test_overdispersion_buys_no_terms():
    table, rng = abc(800)[0], np.random.default_rng(2)
    result = tw.fit(table, rng.poisson(np.exp(0.6 * table["a"]) * rng.gamma(1, 1, 800)))
    assert (result.loss, result.equation.features) == ("poisson", ("a",))


def test_the_weights_of_a_given_form_equal_those_of_statsmodels():
    form = ["log(a)", "b"]
    table, _, happened = outcomes()
    design = sm.add_constant(tw.Library(form, table).matrix)
    found = tw.fit(table, happened, include=form, n_terms=2).equation
    weights = dict(zip(map(str, found.terms), found.weights))
    expected = sm.Logit(happened, design).fit(disp=0).params
    np.testing.assert_allclose([found.intercept, *map(weights.get, form)], expected, rtol=1e-6)

    table, counts = claims()
    found = tw.fit(table, counts, include=["a"], n_terms=1, exposure="holders").equation
    expected = (
        sm.GLM(counts, sm.add_constant(table["a"]), sm.families.Poisson(), exposure=table["holders"]).fit().params
    )
    np.testing.assert_allclose([found.intercept, *found.weights], expected, rtol=1e-6)


def test_a_target_that_is_never_negative_gets_no_negative_prediction():
    table = abc(400)[0]
    target = np.maximum(3 * table["a"] + 2 * table["b"] - 12 + noise(3, 400), 0) + 0.01
    bounded = tw.fit(table, target, operators=[])
    assert bounded.predict(table).min() == 0 and "but at least 0" in str(bounded.equation)
    assert tw.fit(table, target, operators=[], loss="squared").predict(table).min() < 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "hinge"}, "loss must be one of"),
        ({"loss": "logistic"}, "between 0 and 1"),
        ({"loss": "poisson"}, "none negative"),
        ({"exposure": np.ones(200)}, "name of a column"),
    ],
)
def test_a_loss_that_does_not_suit_is_named(options, message):
    table, target = abc()
    with pytest.raises(ValueError, match=message):
        tw.fit(table, target - 5, **options)
