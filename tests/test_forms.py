"""`fit_form`, against SciPy and plain formulas, and the errors and names of discovered equations."""

import json
import pickle
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import termwise as tw
from termwise.discovery.forms.naming import curve_name
from termwise.scoring.distributions import chi_squared_tail, t_quantile

X = np.linspace(0.5, 10, 40)
NOISE = np.random.default_rng(0).normal(size=len(X))
SATURATION = "{Vmax}*x/({K} + x)"
TABLE = {"x": X, "y": 200 * X / (1.5 + X) + 3 * NOISE}


def saturation(x, top, half):
    return top * x / (half + x)


def planted(form, x, **values):
    return tw.parse_term(form.format(**{name: f"({value!r})" for name, value in values.items()})).evaluate({"x": x})


def numbers(by_name):
    return np.array(list(by_name.values()))


def linear_errors(design, residual):
    variance = residual @ residual / (len(design) - design.shape[1])
    return np.sqrt(variance * np.diag(np.linalg.inv(design.T @ design)))


@pytest.mark.parametrize("sigma", [None, np.linspace(1, 5, len(X))])
def test_constants_errors_and_band_match_scipy(sigma):
    values, covariance = optimize.curve_fit(saturation, X, TABLE["y"], (200, 1), sigma, sigma is not None, ftol=1e-14)
    result = tw.fit_form(SATURATION, TABLE, "y", sigma=sigma)
    assert list(result.constants) == ["Vmax", "K"]
    np.testing.assert_allclose(numbers(result.constants), values, rtol=1e-6)
    errors = np.sqrt(np.diag(covariance))
    np.testing.assert_allclose(numbers(result.standard_errors), errors, rtol=1e-5)
    reach = stats.t.ppf(0.95, 38) if sigma is None else stats.norm.ppf(0.95)
    np.testing.assert_allclose(
        numbers(result.confidence_intervals(0.9, "wald"))[:, 1], values + reach * errors, rtol=1e-6
    )
    slopes = np.array([X / (values[1] + X), -values[0] * X / (values[1] + X) ** 2])
    margin = reach * np.sqrt(np.sum(slopes * (covariance @ slopes), axis=0))
    curve = saturation(X, *values)
    np.testing.assert_allclose(result.confidence_band(TABLE, 0.9), [curve - margin, curve + margin], rtol=1e-6)
    if sigma is None:
        assert result.chi_squared is None
    else:
        assert result.chi_squared == pytest.approx(np.sum(((TABLE["y"] - curve) / sigma) ** 2))
        assert result.chi_squared_p == pytest.approx(stats.chi2.sf(result.chi_squared, 38))


HARD_FORMS = [
    ("{a}*exp(-{k}*x) + {b}*exp(-{m}*x)", {"a": 2, "k": 0.2, "b": -3, "m": 1.5}),
    ("{a}*exp(-((x - {c})/{w})^2) + {b}*exp(-((x - {d})/{v})^2)", {"a": 2, "c": 3, "w": 0.5, "b": 1, "d": 7, "v": 1}),
    ("({a} + {b}*x)/(1 + {c}*x + {d}*x^2)", {"a": 1, "b": 3, "c": -0.3, "d": 0.05}),
    ("{a}*sin({w}*x + {p}) + {c}", {"a": 2, "w": 9, "p": -2, "c": 5}),
    ("{a}*exp({b}/(x + {c}))", {"a": 0.01, "b": 60, "c": 8}),
    ("{K}/(1 + ({K} - {N})/{N}*exp(-{r}*x))", {"K": 500, "N": 3, "r": 1.1}),
    ("{a}*({c} - x)^{n}", {"a": 2, "c": 10.2, "n": 0.33}),
    ("{m}/sqrt(1 - (x/{c})^2)", {"m": 2, "c": 10.5}),
    ("min({a}*x, {b})", {"a": 3, "b": 17}),
]


@pytest.mark.parametrize("form, values", HARD_FORMS)
@pytest.mark.parametrize("x_unit, y_unit", [(1, 1), (1e-7, 1e9), (3e5, 1e-12)])
def test_no_start_is_needed_in_any_units(form, values, x_unit, y_unit):
    y = planted(form, X, **values)
    result = tw.fit_form(form, {"x": X * x_unit, "y": y * y_unit}, "y")
    np.testing.assert_allclose(result.predict({"x": X * x_unit}) / y_unit, y, atol=1e-8 * np.ptp(y))
    if x_unit == 1:  # Signs, phases and the order of like parts follow the conventions.
        assert result.constants == pytest.approx(values, rel=1e-6)


@pytest.mark.parametrize("curve", tw.curves().values(), ids=lambda curve: curve.name)
def test_every_named_curve_is_recovered(curve):
    names = tw.fit_form(curve.name, TABLE, "y").constants
    assert set(curve.positive) <= names.keys()
    y = planted(curve.form, X, **dict(zip(names, [1.3, 0.6, 2.1, 2.9, 0.4])))
    np.testing.assert_allclose(tw.fit_form(curve.name, {"x": X, "y": y}, "y").predict(TABLE), y, atol=1e-7 * np.ptp(y))


def test_a_named_curve_takes_a_variable():
    table = {"dose": X, "other": NOISE, "label": ["a", "b"] * 20, "y": TABLE["y"]}
    expected = tw.fit_form(SATURATION, TABLE, "y").constants
    result = tw.fit_form("Michaelis-Menten(dose)", table, "y")
    assert (result.form, result.curve_name) == ("{Vmax}*dose/({K} + dose)", "michaelis_menten")
    assert result.constants == pytest.approx(expected)
    assert tw.fit_form("michaelis_menten(2*dose)", table, "y").constants["K"] == pytest.approx(2 * expected["K"])
    with pytest.raises(ValueError, match=r"as in 'hill\(dose\)'; it could be 'dose', 'other'$"):
        tw.fit_form("hill", table, "y")


def test_a_start_chooses_the_minimum():
    table = {"x": X, "y": 3 * np.exp(-4 * (X - 2) ** 2) + np.exp(-4 * (X - 8) ** 2)}
    form = "{h}*exp(-4*(x - {c})^2)"
    assert tw.fit_form(form, table, "y").constants["c"] == pytest.approx(2)
    assert tw.fit_form(form.replace("{c}", "{c=7.7}"), table, "y").constants["c"] == pytest.approx(8)
    assert tw.fit_form(form, table, "y", start={"c": 7.7}).constants["c"] == pytest.approx(8)
    assert tw.fit_form(form, table, "y", bounds={"c": (5, None)}).constants["c"] == pytest.approx(8)
    assert tw.fit_form(form, table, "y", start={"c": 1e4}).constants["c"] == pytest.approx(2)  # It leads nowhere.


@pytest.mark.parametrize("seed", range(8))
def test_bounds_match_scipy(seed):
    random = np.random.default_rng(seed)
    y = 1 + 0.3 * X + 4 * np.exp(-0.6 * X) + 0.1 * NOISE
    low = np.array([1, 0.3, 4, 0.6]) * random.uniform(0.5, 1.2, 4)
    high = low * random.uniform(1.05, 1.6, 4)
    best = optimize.least_squares(
        lambda v: v[0] + v[1] * X + v[2] * np.exp(-v[3] * X) - y, (low + high) / 2, bounds=(low, high), ftol=1e-15
    )
    result = tw.fit_form("{a} + {b}*x + {c}*exp(-{d}*x)", {"x": X}, y, bounds=dict(zip("abcd", zip(low, high))))
    np.testing.assert_allclose(numbers(result.constants), best.x, rtol=1e-4)
    assert result.at_bounds == tuple(name for name, active in zip("abcd", best.active_mask) if active)


@pytest.mark.parametrize("unit", np.linspace(1, 2, 12))
def test_a_fit_at_the_edge_of_its_domain_predicts_every_row(unit):
    table = {"x": unit * X, "y": np.sqrt(np.maximum(1 - X / 8, 0))}
    result = tw.fit_form("{a}*sqrt(1 - x/{c})", table, "y")
    assert result.constants["c"] == pytest.approx(10 * unit, rel=1e-6)
    assert np.isfinite(result.predict(table)).all()


def test_equal_bounds_fix_a_constant():
    result = tw.fit_form(SATURATION, TABLE, "y", bounds={"K": (1.5, 1.5)})
    written = tw.fit_form("{Vmax}*x/(1.5 + x)", TABLE, "y")
    assert result.standard_errors == pytest.approx({**written.standard_errors, "K": 0})
    assert (result.fixed, result.degrees_of_freedom) == (("K",), 39)


def test_constants_by_level():
    random = np.random.default_rng(1)
    centres, codes, x = np.array([2.0, 8, 5]), np.arange(150) % 3, random.uniform(0, 10, 150)

    def peaks(_, height, *rest):
        return height * np.exp(-(((x - np.array(rest[:3])[codes]) / rest[3]) ** 2))

    y = peaks(x, 4, *centres, 0.6) + 0.05 * random.normal(size=150)
    table = pd.DataFrame({"x": x, "state": np.array(["a", "b", "c"])[codes], "batch": codes + 1, "y": y})
    values, covariance = optimize.curve_fit(peaks, x, y, (4, *centres, 0.6))
    result = tw.fit_form("{h}*exp(-((x - {c:state})/{w})^2)", table, "y")
    assert list(result.constants) == ["h", "c[a]", "c[b]", "c[c]", "w"]
    np.testing.assert_allclose(numbers(result.constants), values, rtol=1e-6)
    np.testing.assert_allclose(numbers(result.standard_errors), np.sqrt(np.diag(covariance)), rtol=1e-4)
    np.testing.assert_allclose(result.predict(table), peaks(x, *values), atol=1e-5)
    with pytest.warns(UserWarning, match="state"):
        assert np.isnan(result.confidence_band({"x": [5, 5], "state": ["c", "new"]})[0]).tolist() == [False, True]
    bounds = {"c[2]": (0, 7.9), "c": (0, 10)}
    assert tw.fit_form("{h}*exp(-((x - {c:batch})/{w})^2)", table, "y", bounds=bounds).at_bounds == ("c[2]",)


@pytest.mark.parametrize("loss", ["poisson", "logistic"])
def test_counts_and_outcomes_give_the_maximum_likelihood(loss):
    random = np.random.default_rng(2)
    x, years = random.uniform(0, 4, 300), random.uniform(1, 9, 300)
    design = np.column_stack([np.ones(300), x])

    def mean(values):
        return years * np.exp(design @ values) if loss == "poisson" else 1 / (1 + np.exp(-design @ values))

    truth = mean([-2, 0.9])
    y = random.poisson(truth) if loss == "poisson" else random.random(300) < truth
    values = optimize.root(lambda values: design.T @ (y - mean(values)), [-2, 0.9], tol=1e-13).x
    variance = mean(values) * (1 if loss == "poisson" else 1 - mean(values))
    errors = np.sqrt(np.diag(np.linalg.inv(design.T * variance @ design)))
    table = {"x": x, "years": years, "y": y if loss == "poisson" else np.where(y, "yes", "no")}
    if loss == "poisson":
        result = tw.fit_form("exp({a} + {b}*x)", table, "y", loss=loss, exposure="years")
        found = tw.fit(table, "y", exposure="years", include=["x"], n_terms=1, penalty=0)
    else:
        result = tw.fit_form("1/(1 + exp(-{a} - {b}*x))", table, "y", loss=loss)
        found = tw.fit(table, "y", include=["x"], n_terms=1, penalty=0)
    np.testing.assert_allclose(numbers(result.constants), values, rtol=1e-5)
    np.testing.assert_allclose(numbers(result.standard_errors), errors, rtol=1e-4)
    np.testing.assert_allclose(result.predict(table), mean(values), rtol=1e-4)
    np.testing.assert_allclose(found.weight_errors, errors, rtol=1e-2)
    np.testing.assert_allclose(found.confidence_band(table), result.confidence_band(table), rtol=0.1, atol=0.01)
    assert 0.1 < result.cv_score < 1


def test_the_robust_loss_names_wild_rows():
    y = 5 * np.exp(-0.5 * (X - 4) ** 2) + 0.05 * NOISE
    y[[0, 3, 35]] = np.nan, -80, 300
    result = tw.fit_form("gaussian", {"x": X}, y, loss="robust")
    assert result.constants == pytest.approx({"height": 5, "center": 4, "sigma": 1}, rel=0.02)
    assert result.outliers.tolist() == [3, 35]
    assert result.standard_errors["height"] < 0.05


def test_weights_pull_as_repeated_rows_and_their_unit_is_of_no_account():
    weights = np.arange(len(X)) % 4
    result = tw.fit_form(SATURATION, TABLE, "y", sample_weight=weights)
    repeated = tw.fit_form(SATURATION, {name: np.repeat(cells, weights) for name, cells in TABLE.items()}, "y")
    assert result.constants == pytest.approx(repeated.constants, rel=1e-6)
    scaled = tw.fit_form(SATURATION, TABLE, "y", sample_weight=1000 * weights)
    assert scaled.standard_errors == pytest.approx(result.standard_errors, rel=1e-6)


def test_groups_that_share_their_error_count_once():
    groups = np.repeat(np.arange(len(X)), 10)
    result = tw.fit_form("{level}", {"y": NOISE[groups]}, "y", groups=groups)
    assert result.standard_errors["level"] == pytest.approx(stats.sem(NOISE))
    assert (result.fold_scheme, result.cv_r2 < 0) == ("groups", True)


def test_intervals_cover():
    random, held = np.random.default_rng(4), []
    for _ in range(1500):
        y = saturation(X[::4], 200, 1.5) + 5 * random.normal(size=10)
        low, high = tw.fit_form(SATURATION, {"x": X[::4]}, y).confidence_intervals()["K"]
        held.append(low < 1.5 < high)
    assert 0.93 < np.mean(held) < 0.97


@pytest.mark.parametrize(
    "form, y, names",
    [
        ("{a}*{b}*x + {c}", 3 * X + NOISE, ("a", "b")),
        ("{a}*exp({b}*x + {c})", 9 * np.exp(0.2 * X) + NOISE, ("a", "c")),
        (SATURATION, 3 * X, ("Vmax", "K")),
        (SATURATION, saturation(X, 3000, 1000) + NOISE, ("Vmax", "K")),
        ("{a} + {b}*x", 3 * X + NOISE, ()),
        (SATURATION, TABLE["y"], ()),
    ],
)
def test_undetermined_constants_are_named(form, y, names):
    assert tw.fit_form(form, {"x": X}, y).undetermined == names


def test_each_fold_fits_the_constants_again():
    result = tw.fit_form(SATURATION, TABLE, "y", cv="loo", n_jobs=2)
    expected = [
        saturation(X[row], *optimize.curve_fit(saturation, np.delete(X, row), np.delete(TABLE["y"], row), (200, 1))[0])
        for row in range(len(X))
    ]
    np.testing.assert_allclose(result.validation.predictions, expected, rtol=1e-6)
    assert result.cv_r2 == pytest.approx(1 - np.mean((TABLE["y"] - expected) ** 2) / TABLE["y"].var(), rel=1e-6)


def test_later_changes_to_the_table_reach_no_score():
    for weights in (None, np.ones(len(X))):
        table = {name: cells.copy() for name, cells in TABLE.items()}
        result = tw.fit_form(SATURATION, table, "y", sample_weight=weights)
        table["x"][:], table["y"][:] = 1, 0
        assert result.cv_r2 == pytest.approx(tw.fit_form(SATURATION, TABLE, "y").cv_r2)


def test_only_gaps_that_the_form_needs_cost_rows():
    table = {**TABLE, "x": np.where(np.arange(len(X)) < 3, np.nan, X), "unused": np.full(len(X), np.nan)}
    result = tw.fit_form(SATURATION, table, "y")
    assert result.left_out_rows == {"a missing value in 'x'": 3}
    assert result.constants == pytest.approx(tw.fit_form(SATURATION, {"x": X[3:]}, TABLE["y"][3:]).constants)
    assert tw.fit_form("{a}*fill(x, {usual})", table, "y").n_rows == len(X)


def test_a_long_series_shows_its_short_period():
    x = np.random.default_rng(5).permutation(30_000).astype(float)
    result = tw.fit_form("sine", {"x": x}, np.sin(2 * np.pi * x / 7 + 1) + np.resize(NOISE, len(x)))
    assert result.constants["period"] == pytest.approx(7, rel=1e-5)


def test_a_search_for_too_many_constants_is_refused():
    form = " + ".join(f"exp(-{{k{index}}}*x)" for index in range(61))
    with pytest.raises(ValueError, match="at most 60 constants"):
        tw.fit_form(form, {"x": np.linspace(0, 1, 99)}, np.ones(99))


def test_a_constant_named_twice_is_rounded_alike():
    table = {"x": X, "g": ["a", "b"] * 20}
    for seed in range(10):
        y = 100 * X**1.38 / (np.tile([2, 5], 20) ** 1.38 + X**1.38) + np.random.default_rng(seed).normal(size=len(X))
        (term,) = tw.fit_form("{top}*x^{n}/({K:g}^{n} + x^{n})", table, y).rounded_equation.terms
        assert len(set(re.findall(r"\^([0-9.]+)", str(term)))) == 1


def test_a_result_is_saved_and_shown(tmp_path):
    result = tw.fit_form("{Vmax:g}*x/({K} + x)", {**TABLE, "g": ["a", "b"] * 20}, "y", sigma=3)
    copy = pickle.loads(pickle.dumps(result))
    assert json.loads(json.dumps(copy.to_dict(), allow_nan=False)) == result.to_dict()
    assert "Vmax[a]" in str(pickle.loads(pickle.dumps(result)))
    result.equation.save(tmp_path / "model.json")
    assert tw.Equation.load(tmp_path / "model.json") == result.equation
    assert len(str(result.rounded_equation)) < len(str(result.equation))


@pytest.mark.parametrize(
    "form, settings, message",
    [
        (
            "{a}*log(x - 2)",
            {},
            r"undefined on the data: log\(x - 2\) has no value on 7 of 40 rows.*row 1, where x = 0.5",
        ),
        ("{a}*log(-x - {b}^2)", {}, "undefined on the data: no values of its constants were found"),
        ("{a}*log(x - {b})", {"bounds": {"b": (3, 4)}}, "within their bounds"),
        ("{a=1}*x + {a=2}", {}, "'a' has two different starts"),
        ("{a=1}*x", {"start": {"a": 2}}, "'a' has two different starts"),
        ("{a=1}*x", {"bounds": {"a": (2, None)}}, "outside its bounds"),
        ("{a}*x", {"bounds": {"a": (2, 1)}}, "cannot be met"),
        ("{a}*x", {"bounds": {"a": 2}}, r"must be \(low, high\)"),
        ("{a}*x", {"bounds": {"b": (0, 1)}}, "'b', which is no constant of the form"),
        ("{a}*z", {}, "no column 'z'"),
        ("{a}*y", {}, "reads the target"),
        ("2*x", {}, "no constant to fit"),
        ("gompers", {}, "did you mean 'gompertz'"),
        ("{a}*x", {"sigma": NOISE}, "sigma must be positive, but data row 2"),
        ("{a}*x", {"sigma": 1, "loss": "poisson"}, "sigma goes with"),
        ("{a}*x", {"loss": "auto"}, "must be one of"),
        ("{a}*x", {"loss": "logistic"}, "between 0 and 1"),
        ("{a}*x", {"loss": "poisson", "bounds": {"a": (None, -1)}}, "never negative"),
        ("{a}*x", {"cv": 1}, "at least 2 folds"),
        ("{a}*x", {"effort": 0}, "effort"),
        ("{a:x} + {b}", {}, "41 constants to fit, and the table has 40 rows"),
    ],
)
def test_bad_input_is_explained(form, settings, message):
    with pytest.raises(ValueError, match=message):
        tw.fit_form(form, TABLE, "y", **settings)


@pytest.mark.parametrize("freedom", [1, 2, 3, 8, 55, 299, 300, 5000])
def test_the_distributions_match_scipy(freedom):
    for level in (0.5, 0.95, 0.999):
        assert t_quantile(level, freedom) == pytest.approx(stats.t.ppf((1 + level) / 2, freedom), rel=1e-7)
    for value in freedom * np.array([0, 0.2, 1, 1.1, 3]):
        assert chi_squared_tail(value, freedom) == pytest.approx(stats.chi2.sf(value, freedom), rel=1e-8, abs=1e-300)


def test_the_weights_of_a_discovered_equation_have_the_errors_of_least_squares():
    a, b = np.random.default_rng(6).uniform(1, 5, (2, len(X)))
    table = {"a": a, "b": b, "y": 2 + 3 * a / b + 0.1 * NOISE}
    result = tw.fit(table, "y", include=["a/b"], n_terms=1, penalty=0)
    expected = linear_errors(np.column_stack([np.ones(len(a)), a / b]), table["y"] - result.predict(table))
    assert result.standard_errors == pytest.approx(dict(zip(["intercept", "a/b"], expected)))


def test_inner_constants_of_a_discovered_equation_count():
    table = {"x": X, "y": 3 + 5 * np.exp(-0.35 * X) + 0.02 * NOISE}
    given = tw.fit_form("decay_to_plateau", table, "y")
    found = tw.fit(table, "y", include=["exp(-{rate}*x)"], n_terms=1)
    assert found.standard_errors["rate"] == pytest.approx(given.standard_errors["rate"], rel=0.01)
    np.testing.assert_allclose(found.weight_errors, numbers(given.standard_errors)[:2], rtol=0.01)
    np.testing.assert_allclose(found.confidence_band(table), given.confidence_band(table), rtol=1e-3)
    assert (found.curve_name, found.undetermined) == ("decay_to_plateau", ())


@pytest.mark.parametrize(
    "intercept, term, weight, name",
    [
        (0, "x/(x + 0.7)", 5, "michaelis_menten"),
        (5, "1/(x + 0.7)", -3.5, "michaelis_menten"),
        (0, "x^1.37", 2, "power_law"),
        (0, "exp(-0.3*x)", 2, "exponential_decay"),
        (0, "exp(0.3*x)", 2, "exponential_growth"),
        (2, "tanh(0.8*x - 4)", 2, "logistic"),
        (0, "exp(-0.4*(x - 3)^2)", 2, "gaussian"),
        (1, "sin(2.2*x + 0.3)", 2, "sine"),
        (1, "x^2", 2, None),
        (1, "log(x)/(x + 2)", 2, None),
        (0, "x/(x + z)", 2, None),
    ],
)
def test_an_equation_is_named_by_its_values(intercept, term, weight, name):
    equation = tw.Equation(intercept, [term], [weight], ranges={"x": (0.5, 10)})
    assert curve_name(equation) == name
    assert curve_name(replace(equation, ranges=None)) is None


@pytest.mark.parametrize("loss", ["squared", "relative"])
def test_a_target_of_zero_does_not_overflow_in_the_rounded_equation(loss):
    table = {"x": X, "y": np.where(X[3] == X, 0, TABLE["y"])}
    result = tw.fit_form(SATURATION, table, "y", loss=loss, start={"Vmax": 200, "K": 1.5})
    with np.errstate(over="raise"):
        short = result.rounded_equation
    assert len(str(short)) < len(str(result.equation))
    np.testing.assert_allclose(short.predict(table), result.predict(table), rtol=0.01)


@pytest.mark.parametrize("offset", [0, 1e-13, 1e-9])
def test_a_solution_next_to_zero_has_the_error_of_its_neighbours(offset):
    line = tw.fit_form("{a} + {b}*x", {"x": X - 5, "y": 7 + 2 * (X - 5) + 0.1 * NOISE}, "y")
    near, beside = (line.invert(line.constants["a"] + shift) for shift in (offset, 0.01))
    assert near.standard_error == pytest.approx(beside.standard_error, rel=1e-3)
