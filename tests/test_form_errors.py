"""The standard errors of a form under every loss, against statsmodels, plain formulas and simulation."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, stats

import termwise as tw

LOG_LINEAR, LOGISTIC, LINE = "exp({a} + {b}*x)", "1/(1 + exp(-{a} - {b}*x))", "{a} + {b}*x"
FAMILIES = {
    "poisson": (LOG_LINEAR, sm.families.Poisson()),
    "logistic": (LOGISTIC, sm.families.Binomial()),
    "relative": (LOG_LINEAR, sm.families.Gamma(sm.families.links.Log())),
    "squared": (LOG_LINEAR, sm.families.Gaussian(sm.families.links.Log())),
}


def numbers(by_name):
    return np.array(list(by_name.values()))


def assert_like(result, reference, rtol=1e-4):
    np.testing.assert_allclose(numbers(result.constants), reference.params, rtol=rtol)
    np.testing.assert_allclose(numbers(result.standard_errors), reference.bse, rtol=rtol)


def coverage(draw, truth, draws=600):
    """The share of intervals that hold each true constant."""
    random, held = np.random.default_rng(0), []
    for _ in range(draws):
        low, high = numbers(draw(random).confidence_intervals()).T
        held.append((low <= truth) & (truth <= high))
    return np.mean(held, axis=0)


def leverage_corrected(design, residual, groups):
    """The CR2 covariance of least squares, from its definition."""
    bread, meat = np.linalg.inv(design.T @ design), 0
    for group in np.unique(groups):
        own = design[groups == group]
        values, vectors = np.linalg.eigh(np.eye(len(own)) - own @ bread @ own.T)
        score = own.T @ (vectors / np.sqrt(values)) @ vectors.T @ residual[groups == group]
        meat += np.outer(score, score)
    return bread @ meat @ bread


@pytest.mark.parametrize("loss", FAMILIES)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("exposed", [False, True])
def test_every_loss_is_its_generalised_linear_model(loss, weighted, exposed):
    random, (form, family) = np.random.default_rng(1), FAMILIES[loss]
    x, weights = random.uniform(0, 3, 150), random.integers(1, 5, 150) if weighted else np.ones(150)
    time = random.uniform(1, 4, 150) if exposed and loss != "logistic" else None
    mean = np.exp(-1 + 0.8 * x) * (1 if time is None else time)
    y = {
        "poisson": random.poisson(mean),
        "logistic": random.random(150) < mean / (1 + mean),
        "relative": mean * random.gamma(4, 0.25, 150),
        "squared": mean + 0.05 * random.normal(size=150),
    }[loss].astype(float)
    table = {"x": x, "y": y} | ({} if time is None else {"time": time})
    result = tw.fit_form(form, table, "y", sample_weight=weights, loss=loss, exposure=None if time is None else "time")
    are_repeats = loss in ("poisson", "logistic")
    settings = {"freq_weights" if are_repeats else "var_weights": weights, "exposure": time}
    reference = sm.GLM(y, sm.add_constant(x), family, **settings).fit(tol=1e-13)
    assert_like(result, reference)
    np.testing.assert_allclose(result.covariance, reference.cov_params(), rtol=1e-4)
    if are_repeats:
        assert (result.log_likelihood, result.aic) == pytest.approx((reference.llf, reference.aic))


def test_the_relative_loss_gives_the_mean():
    x = np.linspace(1, 10, 60)
    form, truth = "{V}*x/({K} + x)", [20, 2]

    def draw(random):
        return tw.fit_form(form, {"x": x}, 20 * x / (2 + x) * random.gamma(4, 0.25, len(x)), loss="relative")

    random = np.random.default_rng(2)
    assert np.mean([draw(random).predict({"x": [5]}) for _ in range(200)]) == pytest.approx(100 / 7, rel=0.015)
    assert coverage(draw, truth, 300) == pytest.approx(0.95, abs=0.035)


def test_deaths_over_time_at_risk_are_not_overdispersed():
    random = np.random.default_rng(3)
    x = np.arange(600) % 2
    lives = random.exponential(np.exp(0.4 * x)) * np.where(random.random(600) < 0.4, 1000, 1)  # Some are cured.
    table = {"x": x, "time": np.minimum(lives, 3), "died": (lives < 3).astype(float)}
    reference = sm.GLM(table["died"], sm.add_constant(x), sm.families.Poisson(), exposure=table["time"]).fit()
    assert reference.pearson_chi2 / reference.df_resid > 3
    result = tw.fit_form(LOG_LINEAR, table, "died", loss="poisson", exposure="time")
    assert_like(result, reference)
    assert "Poisson variance" in str(result)


@pytest.mark.parametrize("tested", [10, 1000])
def test_proportions_have_binomial_errors(tested):
    x, shares = np.arange(1.0, 5), np.array([0.1, 0.3, 0.7, 0.9])
    counts = np.round(shares * tested)
    reference = sm.GLM(np.column_stack([counts, tested - counts]), sm.add_constant(x), sm.families.Binomial()).fit()
    single = np.concatenate([np.arange(tested) < count for count in counts])
    weighted = tw.fit_form(LOGISTIC, {"x": x}, shares, sample_weight=np.full(4, tested), loss="logistic")
    counted = tw.fit_form(LOGISTIC, {"x": x, "dead": counts, "tested": [tested] * 4}, "dead", trials="tested")
    for result in (weighted, counted, tw.fit_form(LOGISTIC, {"x": x.repeat(tested)}, single, loss="logistic")):
        assert_like(result, reference)
    assert (weighted.log_likelihood, counted.log_likelihood) == pytest.approx((reference.llf,) * 2)
    np.testing.assert_allclose(counted.predict({"x": x}), reference.fittedvalues, rtol=1e-6)


def test_two_distinct_counts_of_trials_are_no_classes_and_rows_without_trials_are_left_out():
    table = {"x": [1, 2, 3, 4, 5, 6], "dead": [0, 1, 0, 1, 1, 0], "tested": [9, 9, 4, 4, 2, 0]}
    result = tw.fit_form("{p}", table, "dead", trials="tested")
    assert (result.constants["p"], result.left_out_rows) == (pytest.approx(3 / 28), {"no trials": 1})


@pytest.mark.parametrize("loss", ["poisson", "logistic"])
def test_overdispersed_counts_get_a_sandwich_that_is_never_narrower(loss):
    x, (form, family) = np.linspace(0, 4, 40), FAMILIES[loss]
    mean = np.exp(x - 1)

    def counts(random):
        if loss == "poisson":
            return random.poisson(mean * random.gamma(3, 1 / 3, 40))
        return random.binomial(30, random.beta(8 * mean / (1 + mean), 8 / (1 + mean)))

    def fit(y):
        return tw.fit_form(form, {"x": x}, y, loss=loss, trials=30 if loss == "logistic" else None)

    assert coverage(lambda random: fit(counts(random)), [-1, 1]) == pytest.approx(0.95, abs=0.035)
    for seed in range(10):
        y = counts(np.random.default_rng(seed))
        plain = sm.GLM(y if loss == "poisson" else np.column_stack([y, 30 - y]), sm.add_constant(x), family).fit()
        assert np.linalg.eigvalsh(fit(y).covariance - plain.cov_params()).min() > -1e-6
    assert "overdispersed" in str(fit(y))


def test_the_robust_loss_has_a_true_sandwich():
    x = np.linspace(0, 1, 100) ** 3

    def draw(random):
        return tw.fit_form(LINE, {"x": x}, 1 + 2 * x + (0.3 + 2 * x) * random.standard_t(5, 100), loss="robust")

    assert coverage(draw, [1, 2]) == pytest.approx(0.95, abs=0.035)


@pytest.mark.parametrize("n_groups", [3, 4, 12])
def test_few_groups_with_their_own_offsets_are_covered(n_groups):
    groups = np.repeat(np.arange(n_groups), 15)

    def draw(random):
        x = random.uniform(0, 5, len(groups))
        y = 1 + 2 * x + random.normal(size=n_groups)[groups] + 0.3 * random.normal(size=len(x))
        return tw.fit_form(LINE, {"x": x}, y, groups=groups)

    assert coverage(draw, [1, 2]) == pytest.approx(0.95, abs=0.035)


@pytest.mark.parametrize("seed", range(5))
def test_grouped_errors_are_those_of_the_definition(seed):
    random = np.random.default_rng(seed)
    groups, x, weights = random.integers(0, 3 + 4 * seed, 80), random.normal(size=80), random.uniform(1, 3, 80)
    y = x + random.normal(size=20)[groups] + random.normal(size=80)
    result = tw.fit_form(LINE, {"x": x}, y, groups=groups, sample_weight=weights)
    design, residual = sm.add_constant(x) * np.sqrt(weights)[:, None], (y - result.predict({"x": x})) * np.sqrt(weights)
    np.testing.assert_allclose(result.covariance, leverage_corrected(design, residual, groups), rtol=1e-5)


def test_groups_within_levels_give_welchs_interval():
    random = np.random.default_rng(4)
    groups = np.repeat(np.arange(8), 5)
    y, arm = random.normal(size=8)[groups] + random.normal(size=40), np.where(groups < 3, "a", "b")
    result, means = tw.fit_form("{m:arm}", {"arm": arm}, y, groups=groups), y.reshape(8, 5).mean(axis=1)
    assert result.confidence_intervals()["m[a]"] == pytest.approx(
        [*stats.ttest_1samp(means[:3], 0).confidence_interval()]
    )
    difference, welch = result.derive("{m[a]} - {m[b]}"), stats.ttest_ind(means[:3], means[3:], equal_var=False)
    assert (difference.low, difference.high) == pytest.approx([*welch.confidence_interval()], rel=0.15)


def test_a_constant_that_one_group_sets_keeps_an_error():
    random = np.random.default_rng(5)
    table = {"g": np.repeat(list("abcd"), 20), "x": np.tile(np.linspace(-1, 1, 20), 4), "y": random.normal(size=80)}
    plain, grouped = (tw.fit_form("{a:g} + {b}*x", table, "y", groups=groups) for groups in (None, "g"))
    assert grouped.confidence_intervals()["a[c]"] == pytest.approx(plain.confidence_intervals()["a[c]"], rel=1e-3)


def test_survey_weights_on_outcomes_get_a_sandwich():
    random = np.random.default_rng(6)
    x, weights = random.normal(size=2000), random.lognormal(size=2000)
    y = (random.random(2000) < 1 / (1 + np.exp(-x))).astype(float)
    reference = sm.GLM(y, sm.add_constant(x), sm.families.Binomial(), var_weights=weights).fit(cov_type="HC0")
    assert_like(tw.fit_form(LOGISTIC, {"x": x}, y, sample_weight=weights / 7, loss="logistic"), reference, 0.02)


@pytest.mark.parametrize(
    "form, curve", [(LINE, lambda x, a, b: a + b * x), (LOG_LINEAR, lambda x, a, b: np.exp(a + b * x))]
)
def test_errors_in_a_column_give_orthogonal_distance_regression(form, curve):
    random = np.random.default_rng(7)
    true, dx, dy = np.linspace(0, 3, 30), np.append(0, random.uniform(0.05, 0.2, 29)), random.uniform(0.1, 0.3, 30)
    x, y = true + dx * random.normal(size=30), curve(true, 0.5, 0.9) + dy * random.normal(size=30)
    result = tw.fit_form(form, {"x": x, "y": y, "dx": dx, "dy": dy}, "y", sigma="dy", x_sigma={"x": "dx"})

    def distances(unknown):
        return np.concatenate([(y - curve(x + dx * unknown[2:], *unknown[:2])) / dy, unknown[2:]])

    best = optimize.least_squares(distances, np.r_[0.5, 0.9, np.zeros(30)], "3-point", ftol=1e-14, xtol=1e-14)
    np.testing.assert_allclose(numbers(result.constants), best.x[:2], rtol=1e-5)
    np.testing.assert_allclose(result.covariance, np.linalg.inv(best.jac.T @ best.jac)[:2, :2], rtol=1e-4)
    assert result.chi_squared == pytest.approx(2 * best.cost)
    assert result.converged and result.cv_r2 > 0.8


def test_errors_in_a_column_no_longer_flatten_a_slope():
    random = np.random.default_rng(8)
    true = random.normal(size=2000)
    table = {"x": true + 0.6 * random.normal(size=2000), "y": 2 * true + 0.2 * random.normal(size=2000)}
    assert tw.fit_form(LINE, table, "y").constants["b"] == pytest.approx(1.47, abs=0.06)
    assert tw.fit_form(LINE, table, "y", sigma=0.2, x_sigma={"x": 0.6}).constants["b"] == pytest.approx(2, abs=0.08)


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"trials": 3}, "but data row 4 has 4 of 3"),
        ({"trials": [9, 9, 9.5, 9, 9]}, "trials must be a whole number"),
        ({"trials": 9, "loss": "poisson"}, "trials goes with the logistic loss"),
        ({"trials": 9, "sigma": 1}, "trials cannot go with sigma"),
        ({"x_sigma": {"x": 1}}, "x_sigma needs sigma"),
        ({"x_sigma": {"z": 1}, "sigma": 1}, "'z', which the form does not read"),
        ({"x_sigma": {"x": [1, 1, -1, 1, 1]}, "sigma": 1}, "must not be negative, but data row 3"),
    ],
)
def test_contradictory_noise_is_explained(settings, message):
    with pytest.raises(ValueError, match=message):
        tw.fit_form(LOGISTIC, {"x": [1, 2, 3, 4, 5], "y": [0, 1, 3, 4, 5]}, "y", **settings)
