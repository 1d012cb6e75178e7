"""Profile intervals, `derive`, `invert`, `compare` and `ratios`, against plain computations and statsmodels."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, stats

import termwise as tw
from termwise.discovery.forms.likelihood import _gamma
from termwise.scoring.distributions import f_tail, t_quantile

X = np.linspace(0.5, 10, 20)
NOISE = np.random.default_rng(0).normal(size=len(X))
SATURATION, LINE, LOGISTIC = "{V}*x/({K} + x)", "{a} + {b}*x", "1/(1 + exp(-{a} - {b}*x))"
TABLE = {"x": X, "y": 20 * X / (6 + X) + 0.7 * NOISE}
STRAIGHT = {"x": X, "y": 1 + 2 * X + NOISE}


def ends(estimate):
    return estimate.low, estimate.high


def least_squares_at(shape, y):
    """The least sum of squares of a multiple of the shape."""
    return y @ y - (shape @ y) ** 2 / (shape @ shape)


def plain_profile(loss_at, estimate, rise, widest):
    """Where a loss, already minimised over the other constants, has risen by so much."""
    least = loss_at(estimate)
    return [optimize.brentq(lambda value: loss_at(value) - least - rise, estimate, far) for far in widest]


@pytest.mark.parametrize("seed", range(10))
def test_a_profile_is_where_the_least_loss_has_risen_by_t_squared(seed):
    random = np.random.default_rng(seed)
    y, level = 20 * X / (random.uniform(2, 12) + X) + 0.6 * random.normal(size=len(X)), random.uniform(0.6, 0.99)
    result = tw.fit_form(SATURATION, {"x": X}, y)

    def loss_at(half):
        return least_squares_at(X / (half + X), y)

    half = result.constants["K"]
    rise = stats.t.ppf((1 + level) / 2, 18) ** 2 * loss_at(half) / 18
    expected = np.array(plain_profile(loss_at, half, rise, (0, 1e4)))
    np.testing.assert_allclose(result.confidence_intervals(level)["K"], expected, rtol=1e-4)
    # A profile does not depend on how the constant is written.
    np.testing.assert_allclose(ends(result.derive("1/{K}^2", level)), expected[::-1] ** -2, rtol=3e-4)
    efficiency = tw.fit_form("{E}*{K}*x/({K} + x)", {"x": X}, y).confidence_intervals(level)["E"]
    np.testing.assert_allclose(ends(result.derive("{V}/{K}", level)), efficiency, rtol=1e-4)


def test_a_constant_beyond_the_data_has_a_lower_limit_and_no_upper_one():
    y = 200 * X / (100 + X) + 0.6 * NOISE
    result = tw.fit_form(SATURATION, {"x": X}, y)
    low, high = result.confidence_intervals()["K"]
    assert result.confidence_intervals(method="wald")["K"][0] < 0 < low < 100 and high == np.inf
    least = least_squares_at(X / (result.constants["K"] + X), y)
    assert least_squares_at(X / (low + X), y) == pytest.approx(least * (1 + stats.t.ppf(0.975, 18) ** 2 / 18), rel=1e-4)
    assert re.search(r"to inf +K \(not determined\)", str(result))
    assert result.derive("1/{K}").low == pytest.approx(0, abs=1e-4)


def test_a_constant_whose_best_value_is_infinite_has_a_lower_limit():
    y = 2 * X + 0.02 * X**2 + 0.6 * NOISE
    low, high = tw.fit_form("michaelis_menten", {"x": X}, y).confidence_intervals()["K"]
    rise = least_squares_at(X / (low + X), y) / least_squares_at(X, y) - 1
    assert high == np.inf and rise == pytest.approx(stats.t.ppf(0.975, 18) ** 2 / 18, rel=0.1)


def test_a_negative_branch_that_joins_the_positive_one_sets_no_upper_limit():
    result = tw.fit_form(SATURATION, {"x": X}, 2 * X + 0.003 * X**2 + 0.6 * NOISE, start={"K": -100})
    assert result.constants["K"] < 0 and result.confidence_intervals()["K"] == (-np.inf, np.inf)


def test_separated_outcomes_set_no_upper_limit_on_a_slope():
    result = tw.fit_form(LOGISTIC, {"x": X}, 1.0 * (X > 5.2), loss="logistic")
    assert result.confidence_intervals()["b"][1] == np.inf and result.undetermined == ("a", "b")


def test_a_profile_ends_at_a_bound():
    result = tw.fit_form(SATURATION, TABLE, "y", bounds={"K": (5.5, None)})
    free = tw.fit_form(SATURATION, TABLE, "y").confidence_intervals()["K"]
    assert free[0] < 5.5
    assert result.confidence_intervals()["K"] == pytest.approx((5.5, free[1]), rel=1e-4)
    assert result.derive("2*{K}").low == pytest.approx(11, rel=1e-4)


def test_the_profile_of_a_logistic_slope_is_that_of_the_deviance():
    x, dead = np.arange(5.0), np.array([0, 1, 3, 7, 8])
    result = tw.fit_form(LOGISTIC, {"x": x}, dead, trials=8)

    def deviance(slope):
        return (
            sm.GLM(np.column_stack([dead, 8 - dead]), np.ones(5), sm.families.Binomial(), offset=slope * x)
            .fit()
            .deviance
        )

    expected = plain_profile(deviance, result.constants["b"], stats.chi2.ppf(0.95, 1), (0, 6))
    np.testing.assert_allclose(result.confidence_intervals()["b"], expected, rtol=1e-4)


def test_the_error_of_a_derived_quantity_is_by_the_delta_method():
    result = tw.fit_form(SATURATION, TABLE, "y")
    (top, half), covariance = optimize.curve_fit(lambda x, v, k: v * x / (k + x), X, TABLE["y"], (20, 6), ftol=1e-14)
    np.testing.assert_allclose(result.covariance, covariance, rtol=1e-4)
    gradient = np.array([1 / half, -top / half**2])
    error, found = np.sqrt(gradient @ covariance @ gradient), result.derive("{V}/{K}", 0.9, "wald")
    assert (found.value, found.standard_error) == pytest.approx((top / half, error), rel=1e-4)
    assert found.high - found.value == pytest.approx(stats.t.ppf(0.95, 18) * error, rel=1e-4)
    assert re.fullmatch(r"[\d.]+ ± [\d.]+ \(90%: [\d.]+ to [\d.]+\)", str(found))


def test_a_ratio_between_levels_is_fiellers_whatever_their_names():
    table = {"g": np.repeat(["a}b", "x*[y]"], 10), "y": np.repeat([3.0, 6], 10) + NOISE}
    result = tw.fit_form("{m:g}", table, "y")
    (one, other), variance = (
        table["y"].reshape(2, 10).mean(axis=1),
        result.covariance[0, 0] * stats.t.ppf(0.975, 18) ** 2,
    )
    expected = np.sort(np.roots([one**2 - variance, -2 * one * other, other**2 - variance]))
    np.testing.assert_allclose(ends(result.derive("{m[x*[y]]}/{m[a}b]}")), expected, rtol=1e-4)


def test_only_what_the_data_determine_has_an_interval():
    result, plain = (tw.fit_form(form, STRAIGHT, "y") for form in ("{a} + {p}*{q}*x", LINE))
    assert ends(result.derive("{p}*{q}")) == pytest.approx(plain.confidence_intervals()["b"], rel=1e-4)
    assert ends(result.derive("{p} + {a}")) == (-np.inf, np.inf)
    assert np.isinf(np.diag(result.covariance)).tolist() == [False, True, True]


def test_an_exact_fit_and_a_fixed_constant_have_no_width():
    exact = tw.fit_form(SATURATION, {"x": X}, 20 * X / (6 + X)).derive("{V}/{K}")
    assert ends(exact) == pytest.approx((20 / 6, 20 / 6))
    assert ends(tw.fit_form(SATURATION, TABLE, "y", bounds={"K": (6, 6)}).derive("2*{K}")) == (12, 12)


@pytest.mark.parametrize(
    "formula, message",
    [
        ("{Km}", r"\{Km\} is no constant of the result; write one of 'V', 'K'"),
        ("V/{K}", r"reads the column 'V'; write \{V\}"),
        ("2", "must name constants"),
        ("log(-{K})", "undefined at the fitted constants, K = "),
    ],
)
def test_a_bad_formula_is_explained(formula, message):
    with pytest.raises(ValueError, match=message):
        tw.fit_form(SATURATION, TABLE, "y").derive(formula)


@pytest.mark.parametrize("replicates", [1, 3])
def test_inverting_a_line_gives_fiellers_interval(replicates):
    reference = sm.OLS(STRAIGHT["y"], sm.add_constant(X)).fit()
    (a, b), covariance, square = reference.params, reference.cov_params(), stats.t.ppf(0.975, 18) ** 2
    noise = reference.scale / replicates
    quadratic = [
        b**2 - square * covariance[1, 1],
        -2 * b * (12 - a) - 2 * square * covariance[0, 1],
        (12 - a) ** 2 - square * (covariance[0, 0] + noise),
    ]
    found = tw.fit_form(LINE, STRAIGHT, "y").invert(12, "x", replicates=replicates)
    np.testing.assert_allclose(ends(found), np.sort(np.roots(quadratic)), rtol=1e-8)
    at = np.array([1, (12 - a) / b])
    assert (found.value, found.standard_error) == pytest.approx((at[1], np.sqrt(noise + at @ covariance @ at) / b))


def test_inverting_a_probability_gives_the_dose_for_it():
    result = tw.fit_form(LOGISTIC, {"x": np.arange(6.0)}, np.array([1, 4, 9, 13, 18, 20]), trials=20)
    found, derived = result.invert(0.9), result.derive("(log(9) - {a})/{b}")
    assert (found.value, found.standard_error) == pytest.approx((derived.value, derived.standard_error))
    for end in ends(found):
        at = np.array([1, end])
        gap = at @ list(result.constants.values()) - np.log(9)
        assert abs(gap) == pytest.approx(1.959964 * np.sqrt(at @ result.covariance @ at))


def test_a_reading_beyond_the_curve_is_said_to_be_so():
    result = tw.fit_form(SATURATION, TABLE, "y")
    with pytest.raises(ValueError, match="y = 40 is beyond the curve: no x gives it"):
        result.invert(40)  # The branch past the pole has it.
    with pytest.warns(UserWarning, match="lies outside 0.5 to 10"):
        far = result.invert(0.95 * result.constants["V"])
    assert far.value == pytest.approx(19 * result.constants["K"]) and far.high == np.inf
    with pytest.warns(UserWarning, match="lies outside"):
        assert tw.fit_form("power_law", TABLE, "y").invert(0.2).low == 0


def test_a_reading_with_two_solutions_is_said_to_be_so():
    result = tw.fit_form("gaussian", {"x": X}, 10 * np.exp(-0.5 * (X - 5) ** 2) + 0.01 * NOISE)
    with pytest.raises(ValueError, match=r"two solutions, x = 3.82\d, 6.17\d; choose one with within"):
        result.invert(5)
    assert result.invert(5, within=(5, None)).value == pytest.approx(6.177, abs=0.01)


def test_other_columns_are_held_where_asked_and_the_noise_follows_the_rows():
    table = {"x": X, "g": ["a", "b"] * 10, "t": np.linspace(1, 2, 20), "s": X / 10}
    table["y"] = table["t"] * X * np.tile([1, 3], 10) + table["s"] * NOISE
    result = tw.fit_form("{k:g}*x", table, "y", exposure="t", sigma="s")
    found = result.invert(24, at={"g": "b", "t": 2})
    assert found.value == pytest.approx(12 / result.constants["k[b]"])
    assert found.standard_error == pytest.approx(
        result.invert(24, at={"g": "b", "t": 2}, sigma=found.value / 10).standard_error
    )
    with pytest.raises(ValueError, match="also reads 'g', 't'"):
        result.invert(24)
    with pytest.raises(ValueError, match="'c' is no level of 'g'"):
        result.invert(24, at={"g": "c", "t": 2})


def test_derived_and_inverted_intervals_cover():
    random, held = np.random.default_rng(1), []
    for _ in range(300):
        y = 20 * X[::2] / (6 + X[::2]) + 0.4 * random.normal(size=10)
        result = tw.fit_form(SATURATION, {"x": X[::2]}, y)
        derived, inverted = result.derive("9*{K}"), result.invert(8 + 0.4 * random.normal())
        held.append([derived.low < 54 < derived.high, inverted.low < 4 < inverted.high])
    assert np.mean(held, axis=0) == pytest.approx(0.95, abs=0.035)


@pytest.mark.parametrize("weights", [None, np.linspace(1, 3, len(X))])
def test_nested_forms_get_an_f_test(weights):
    small, large = (sm.WLS(TABLE["y"], np.vander(X, size), 1 if weights is None else weights).fit() for size in (2, 3))
    line, parabola = (tw.fit_form(form, TABLE, "y", sample_weight=weights) for form in ("line", "quadratic"))
    assert (line.log_likelihood, line.aic, line.n_parameters) == pytest.approx((small.llf, small.aic + 2, 3))
    found = tw.compare(line, parabola)
    assert (found.test, found.freedom) == ("F", (1, 17))
    assert (found.statistic, found.p_value) == pytest.approx(large.compare_f_test(small)[:2])
    assert found.aic_difference == pytest.approx(large.aic - small.aic)
    assert "The first is a special case of the second" in str(found)
    assert tw.compare(parabola, line).p_value == pytest.approx(found.p_value)


def test_the_cross_validated_errors_are_paired():
    first, second = (tw.fit_form(form, TABLE, "y") for form in (LINE, SATURATION))
    differences = np.diff([(TABLE["y"] - own.validation.predictions) ** 2 for own in (first, second)], axis=0)[0]
    found = tw.compare(first, second)
    assert (found.cv_difference, found.cv_difference_error) == pytest.approx(
        (differences.mean(), stats.sem(differences))
    )
    assert found.test is None and found.to_dict()["p_value"] is None


@pytest.mark.parametrize(
    "small, large, is_nested",
    [
        ("michaelis_menten(x)", "hill(x)", True),
        (SATURATION, "{V}*x/({K:g} + x)", True),
        ("exponential_saturation(x)", "weibull(x)", True),
        ("michaelis_menten(x)", "quadratic(x)", False),
        ("{V:g}*x/({K} + x)", "{V}*x^{n}/({K:g} + x^{n})", False),
    ],
)
def test_nesting_is_told_from_the_curves(small, large, is_nested):
    results = (tw.fit_form(form, {**TABLE, "g": ["a", "b"] * 10}, "y") for form in (small, large))
    assert (tw.compare(*results).test == "F") == is_nested


def test_counts_get_a_likelihood_ratio_test_and_groups_get_none():
    counts = np.random.default_rng(2).poisson(np.exp(1 + 0.1 * X))
    small, large = (sm.GLM(counts, np.vander(X, size), sm.families.Poisson()).fit() for size in (1, 2))
    forms = "exp({a})", "exp({a} + {b}*x)"
    found = tw.compare(*(tw.fit_form(form, {"x": X}, counts, loss="poisson") for form in forms))
    assert found.test == "likelihood ratio"
    assert found.p_value == pytest.approx(stats.chi2.sf(small.deviance - large.deviance, 1))
    grouped = tw.compare(*(tw.fit_form(form, {"x": X}, counts, np.arange(20) % 5, loss="poisson") for form in forms))
    assert grouped.test is None and "independent" in str(grouped)
    assert np.isnan(tw.compare(found.second, tw.fit_form(LINE, {"x": X}, counts)).aic_difference)


def test_the_gamma_likelihood_takes_any_ratio():
    y, weights = np.array([1e-30, 1, 2]), np.ones(3)
    assert -np.inf < _gamma(y, np.ones(3), weights) < np.inf
    mean = y * (1 + 1e-5 * np.array([1, -1, 0]))
    normal = stats.norm.logpdf(y, mean, mean * 1e-5 * np.sqrt(2 / 3)).sum()
    assert _gamma(y, mean, weights) == pytest.approx(normal, rel=1e-5)


def test_other_losses_have_the_likelihood_of_their_distribution():
    y = TABLE["y"]
    known, relative, robust = (
        tw.fit_form(SATURATION, TABLE, "y", **own) for own in ({"sigma": X}, {"loss": "relative"}, {"loss": "robust"})
    )
    assert known.aic == pytest.approx(4 - 2 * stats.norm.logpdf(y, known.predict(TABLE), X).sum())
    mean = relative.predict(TABLE)
    dispersion = 2 * np.mean(y / mean - 1 - np.log(y / mean))
    assert relative.log_likelihood == pytest.approx(stats.gamma.logpdf(y, 1 / dispersion, 0, mean * dispersion).sum())
    best = optimize.minimize_scalar(lambda s: -stats.t.logpdf(y, 4, robust.predict(TABLE), np.exp(s)).sum())
    assert robust.log_likelihood == pytest.approx(-best.fun)
    assert np.isnan(tw.fit_form(SATURATION, TABLE, "y", loss="poisson").aic)


@pytest.mark.parametrize(
    "table, settings, message",
    [
        ({"x": X[1:], "y": TABLE["y"][1:]}, {}, "one has 20 and the other 19"),
        ({"x": X, "y": np.log(TABLE["y"])}, {}, "targets differ"),
        (TABLE, {"sample_weight": X}, "weights or trials differ"),
    ],
)
def test_results_on_different_rows_are_refused(table, settings, message):
    with pytest.raises(ValueError, match=f"different rows.*{message}"):
        tw.compare(tw.fit_form(LINE, TABLE, "y"), tw.fit_form(LINE, table, "y", **settings))


@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_fit_of_a_sample_is_compared_on_the_rows_that_both_have(is_weighted):
    random = np.random.default_rng(0)
    x = random.lognormal(0, 0.7, 30_000)
    y = 1 + x**2 + random.normal(size=len(x))
    weights = random.uniform(0.5, 2, len(x)) if is_weighted else None
    found = tw.fit({"x": x}, y, sample_weight=weights, max_terms=1, cv=2)
    line = tw.fit_form(LINE, {"x": x}, y, sample_weight=weights, cv=2)
    compared = tw.compare(found, line)
    assert compared.n_shared_rows == found.n_searched_rows < len(x)
    assert compared.cv_errors == pytest.approx((1, line.validation.rmse**2), rel=0.1)
    assert tw.compare(line, found).cv_difference == pytest.approx(-compared.cv_difference)
    assert np.isnan(compared.aic_difference) and compared.test is compared.to_dict()["first"]["aic"] is None
    assert "same 30,000 rows" in str(compared) and f"a sample of {found.n_searched_rows:,} rows" in str(compared)
    with pytest.raises(ValueError, match="targets differ"):
        tw.compare(found, tw.fit_form(LINE, {"x": x}, y[::-1], sample_weight=weights))


def test_a_discovered_equation_answers_as_its_form_does():
    given = tw.fit_form(SATURATION, TABLE, "y")
    found = tw.fit(TABLE, "y", include=["x/({K} + x)"], n_terms=1, intercept=False, penalty=0, loss="squared")
    (half, weight), top = found.estimates, found.estimates[str(found.equation.terms[0])]
    assert (half, top) == ("K", pytest.approx(given.constants["V"], rel=0.02))
    np.testing.assert_allclose(found.covariance, given.covariance[::-1, ::-1], rtol=0.05)
    assert ends(found.derive(f"{{{weight}}}/{{K}}")) == pytest.approx(ends(given.derive("{V}/{K}")), rel=0.01)
    assert ends(found.invert(8)) == pytest.approx(ends(given.invert(8)), rel=0.01)
    assert found.aic == pytest.approx(given.aic, abs=0.1)
    assert tw.compare(found, tw.fit_form("hill", TABLE, "y")).test == "F"
    assert pickle.loads(pickle.dumps(found)).aic == found.aic


@pytest.fixture(scope="module")
def policies():
    random = np.random.default_rng(3)
    table = pd.DataFrame({"age": random.uniform(20, 70, 900), "area": random.choice(list("abc"), 900)})
    log_odds = -2 + 0.04 * table.age + (table.area == "b")
    return table.assign(y=1.0 * (random.random(900) < 1 / (1 + np.exp(-log_odds))))


@pytest.mark.parametrize(
    "loss, form, family",
    [
        ("logistic", "1/(1 + exp(-{a:area} - {b}*age))", sm.families.Binomial()),
        ("poisson", "{base}*exp({a:area} + {b}*age)", sm.families.Poisson()),
    ],
)
def test_ratios_are_those_of_a_generalised_linear_model(policies, loss, form, family):
    reference = smf.glm("y ~ C(area, Treatment('c')) + I(age/10)", policies, family=family).fit()
    expected = np.exp(np.column_stack([reference.params, reference.conf_int()]))[[3, 1, 2]]
    ratios = tw.fit_form(form, policies, "y", loss=loss).ratios({"area": "c"}, per={"age": 10})
    assert [ratio[:3] for ratio in ratios] == [("age", None, 10), ("area", "c", "a"), ("area", "c", "b")]
    np.testing.assert_allclose([ratio[3:6] for ratio in ratios], expected, rtol=1e-4)
    assert all(ratio.is_constant for ratio in ratios) and "area: b against c" in str(ratios)


def test_levels_that_an_equation_merged_still_have_an_interval(policies):
    result = tw.fit(policies, "y", include=["age", '[area = "b"]'], n_terms=2, penalty=0)
    reference = smf.glm("y ~ area + age", policies, family=sm.families.Binomial()).fit()
    _, other, merged = result.ratios()
    assert merged.value == 1 and other.value == pytest.approx(np.exp(result.estimates['[area = "b"]']))
    errors = [np.log(ratio.high / ratio.value) / 1.959964 for ratio in (other, merged)]
    np.testing.assert_allclose(errors, reference.bse.iloc[1:3], rtol=0.03)
    with pytest.raises(ValueError, match="'d' is no level of 'area'"):
        result.ratios({"area": "d"})


def test_a_ratio_that_varies_is_marked(policies):
    result = tw.fit_form("1/(1 + exp(-{a} - {b:area}*log(age)))", policies, "y", loss="logistic")
    age, area, _ = result.ratios()
    assert (age.base, age.to) == pytest.approx(policies.age.quantile([0.25, 0.75]), rel=0.01)
    assert not age.is_constant and not area.is_constant and "(at typical values)" in str(result.ratios())


def test_a_form_is_typeset_with_the_digits_that_the_data_support():
    equation = tw.fit_form(SATURATION, TABLE, "y").equation
    assert not re.search(r"\d{4}", equation.to_latex()) and not re.search(r"\.\d{4}", equation.to_mathml())
    assert re.search(r"\d{10}", equation.to_python())


@pytest.mark.parametrize("freedom", [1, 1.3, 2.5, 17.2, 299.5, 1e5])
def test_the_distributions_take_any_degrees_of_freedom(freedom):
    for level in (0.01, 0.95, 0.99999):
        assert t_quantile(level, freedom) == pytest.approx(stats.t.ppf((1 + level) / 2, freedom), rel=1e-7)
    for value, above in [(0, 1), (0.3, 1), (1.1, 40), (30, 3)]:
        assert f_tail(value, above, freedom) == pytest.approx(stats.f.sf(value, above, freedom), rel=1e-8)
