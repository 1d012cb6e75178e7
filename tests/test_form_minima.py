"""Forms whose minimum is hard to reach or to tell: far origins, corners, steps, poles and twin solutions."""

import numpy as np
import pytest
from scipy import optimize

import termwise as tw
from termwise.discovery.forms.fitted import Problem

DECAY = np.array([8, 4.1, 2, 1.02, 0.5, 0.26])
ABSORPTION = "dose*{ka}/({V}*({ka} - {ke}))*(exp(-{ke}*t) - exp(-{ka}*t))"
TIMES = np.array([0, 0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24])


@pytest.mark.parametrize("first", [2000, 60000, 1.7e9, -5000])
def test_a_named_curve_takes_an_origin_near_its_data(first):
    near = tw.fit_form("exponential_decay", {"x": np.arange(6.0)}, DECAY)
    far = tw.fit_form("exponential_decay", {"x": first + np.arange(6.0)}, DECAY)
    assert near.constants["rate"] == pytest.approx(0.684, abs=1e-3)
    assert far.constants == pytest.approx(near.constants, rel=1e-6)
    assert far.predict({"x": [first + 2]}) == pytest.approx(near.predict({"x": [2]}), rel=1e-6)
    assert str(tw.parse_term(f"x - {first}")) in far.form and far.curve_name == "exponential_decay"


def test_data_that_start_a_little_late_keep_the_origin_at_zero():
    x = np.linspace(8, 10, 9)
    result = tw.fit_form("exponential_decay", {"x": x}, 50 * np.exp(-0.3 * x))
    assert result.constants == pytest.approx({"initial": 50, "rate": 0.3})


@pytest.mark.parametrize(
    "form, first, y",
    [
        ("{a}*exp(-{k}*x)", 60000, DECAY),
        ("{a}*exp({k}*x)", 2000, DECAY[::-1]),
        ("{c} + {a}*exp(-x/{tau})", 2000, 3 + DECAY),
        ("{a}*2^({k}*x)", 2000, DECAY[::-1]),
        ("{K}/(1 + {A}*exp(-{r}*x))", 2000, 1 / (1 + DECAY)),
    ],
)
def test_a_constant_that_would_overflow_is_refused(form, first, y):
    with pytest.raises(ValueError, match=rf"would overflow.*shift the column, by writing \(x - {first}\)"):
        tw.fit_form(form, {"x": first + np.arange(6.0)}, y)


def test_a_far_column_is_fine_where_nothing_overflows():
    x = 2000 + np.arange(6.0)
    assert tw.fit_form("exp({a} - {k}*x)", {"x": x}, DECAY).constants["k"] == pytest.approx(0.684, abs=1e-3)
    assert tw.fit_form("{a}*exp({k}*x)", {"x": x}, np.exp(0.03 * (x - 2000))).constants["k"] == pytest.approx(0.03)


def test_a_minimum_on_a_corner_is_converged():
    result = tw.fit_form("broken_line", {"x": np.arange(1.0, 8)}, np.array([1.1, 2, 3.1, 3.7, 7.1, 9.9, 13]))
    assert result.converged and not result.undetermined
    assert result.constants["knot"] == pytest.approx(4)
    assert all(0 < error < 1 for error in result.standard_errors.values())


@pytest.mark.parametrize(
    "form, loss",
    [
        ("broken_line", "squared"),
        ("min({a}*x, {b})", "squared"),
        ("linear_plateau", "poisson"),
        ("{a} + {b}*abs(x - {c})^{n}", "squared"),
    ],
)
def test_noisy_corners_end_where_a_search_without_derivatives_cannot_improve(form, loss):
    random, x = np.random.default_rng(0), np.arange(1.0, 13)
    for _ in range(25):
        mean = 10 + 6 * np.abs(x - 6) if "abs" in form else 10 * np.minimum(x, 6)
        y = random.poisson(mean) if loss == "poisson" else mean + 3 * random.normal(size=12)
        result = tw.fit_form(form, {"x": x}, y, loss=loss)
        assert result.converged
        source = result.form.translate({ord("{"): "", ord("}"): "", ord("^"): "**"})
        code = compile(source, "form", "eval")

        def deviance(values, y=y, code=code, names=tuple(result.constants)):
            mean = eval(code, {"x": x, "min": np.minimum, "max": np.maximum, **dict(zip(names, values))})
            return np.sum((y - mean) ** 2 if loss == "squared" else 2 * (mean - y + y * np.log(y / mean)))

        found = np.array(list(result.constants.values()))
        simplex = [found, *(found * (1 + 1e-4 * np.eye(len(found))))]
        near = optimize.minimize(
            deviance, found, method="Nelder-Mead", options={"initial_simplex": simplex, "maxfev": 60}
        )
        assert near.fun > deviance(found) * (1 - 1e-5)


def absorption_table(random, subjects):
    rates = random.uniform([0.8, 0.05, 0.3], [3, 0.12, 0.6], (subjects, 3))
    ka, ke, volume = rates.repeat(len(TIMES), axis=0).T
    t = np.tile(TIMES, subjects)
    conc = 4 * ka / (volume * (ka - ke)) * (np.exp(-ke * t) - np.exp(-ka * t)) + 0.1 * random.normal(size=len(t))
    return {
        "t": t,
        "dose": np.full(len(t), 4.0),
        "subject": np.arange(subjects).repeat(len(TIMES)),
        "conc": conc,
    }, rates


@pytest.mark.parametrize("seed", range(8))
def test_rates_that_can_change_places_follow_one_rule_and_the_other_solution_is_given(seed):
    table, (truth,) = absorption_table(np.random.default_rng(seed), 1)
    result = tw.fit_form(ABSORPTION, table, "conc")
    ka, volume, ke = result.constants.values()
    assert (ka, ke, volume) == pytest.approx(truth, rel=0.15)
    assert result.other_solutions == [pytest.approx({"ka": ke, "V": volume * ke / ka, "ke": ka}, rel=1e-6)]
    assert "Another solution fits as well: ka = 0." in str(result)


def test_the_rule_holds_for_every_level_and_gives_way_to_starts():
    table, truth = absorption_table(np.random.default_rng(0), 8)
    result = tw.fit_form(ABSORPTION.replace("}", ":subject}"), table, "conc")
    np.testing.assert_allclose(np.reshape(list(result.constants.values()), (3, 8)), truth.T[[0, 2, 1]], rtol=0.15)
    started = tw.fit_form(ABSORPTION, table, "conc", start={"ka": 0.1, "ke": 1})
    assert started.constants["ka"] < started.constants["ke"]
    assert not tw.fit_form(ABSORPTION, table, "conc", bounds={"ke": (0, 0.5)}).other_solutions
    assert not tw.fit_form("double_exponential(t)", table, "conc").other_solutions


@pytest.mark.parametrize("form", ["1/(1 + ({ED50}/dose)^{b})", "0.5 + 0.5*erf({b}*log(dose/{ED50}))"])
def test_a_control_at_dose_zero_takes_the_limit(form):
    table = {"dose": [0, 1, 2, 4, 8, 16], "dead": [0, 1, 4, 9, 15, 19]}
    with_control = tw.fit_form(form, table, "dead", trials=20)
    without = tw.fit_form(form, {name: cells[1:] for name, cells in table.items()}, "dead", trials=20)
    assert with_control.constants == pytest.approx(without.constants, rel=1e-5)
    assert with_control.standard_errors == pytest.approx(without.standard_errors, rel=1e-4)
    assert with_control.confidence_intervals()["ED50"] == pytest.approx(
        without.confidence_intervals()["ED50"], rel=1e-3
    )
    assert with_control.predict({"dose": [0]}) == 0 == with_control.confidence_band({"dose": [0]})[1]


@pytest.mark.parametrize("n_rows", [40, 5000])
def test_a_step_is_placed_in_the_best_gap_between_rows(n_rows):
    x = np.linspace(0.2, 3, n_rows)
    result = tw.fit_form("{a}*step(x - {k}) + {c} + {b}*x", {"x": x}, 1 + 2 * (x > 1.3) + x / 2)
    middle = (x[x < 1.3].max() + x[x > 1.3].min()) / 2
    assert result.constants == pytest.approx({"a": 2, "k": middle, "c": 1, "b": 0.5})
    assert np.isnan(result.standard_errors["k"]) and result.converged and not result.undetermined


def test_judging_many_weak_peaks_takes_no_new_search(monkeypatch):
    x, centres = np.linspace(0, 40, 120), np.linspace(4, 36, 6)
    y = sum(h * np.exp(-((x - c) ** 2)) for h, c in zip([3, 0.1, 2, 0.05, 0.1, 1], centres))
    form = " + ".join(f"{{h{i}}}*exp(-((x - {{c{i}={c}}})/{{w{i}=1}})^2)" for i, c in enumerate(centres))
    result = tw.fit_form(form, {"x": x}, y + 0.1 * np.random.default_rng(0).normal(size=len(x)))
    solve, efforts = Problem.solve, []
    monkeypatch.setattr(Problem, "solve", lambda problem: efforts.append(problem.effort) or solve(problem))
    assert any(result.standard_errors[name] > abs(value) / 4 for name, value in result.constants.items())
    assert "Constants" in str(result) and sum(efforts) < 1e-3
