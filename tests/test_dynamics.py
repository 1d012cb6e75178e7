"""Discovering systems of differential equations, and fitting given ones, against SciPy's integrators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares

import termwise as tw

PREDATION = {"x": {"x": 1.1, "x*y": -0.4}, "y": {"x*y": 0.1, "y": -0.4}}
ABSORPTION = {"gut": "-{ka}*gut", "conc": "{ka}*gut - {ke}*conc"}


def predation(_, s):
    return [1.1 * s[0] - 0.4 * s[0] * s[1], 0.1 * s[0] * s[1] - 0.4 * s[1]]


def lorenz(_, s):
    return [10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]]


def solved(rates, start, times, **options):
    return solve_ivp(rates, times[[0, -1]], start, "LSODA", times, rtol=1e-10, atol=1e-12, **options).y


def observed(rates, start, times, names, noise, seed=0, **options):
    """A table of the states that are not named _, with noise as a share of each one's standard deviation."""
    rng, path = np.random.default_rng(seed), solved(rates, start, times, **options)
    return {"t": times} | {name: rng.normal(x, noise * x.std()) for name, x in zip(names, path) if name != "_"}


def assert_weights(system, expected, rel):
    for state, weights in expected.items():
        equation = system.equations[state]
        found = dict(zip(map(str, equation.terms), equation.weights))
        assert found | ({"1": equation.intercept} if equation.intercept else {}) == pytest.approx(weights, rel=rel)


def absorbed(times, dose=10.0):
    return dose * 1.5 / 1.4 * (np.exp(-0.1 * times) - np.exp(-1.5 * times))


@pytest.mark.parametrize(("n_rows", "noise", "rel"), [(200, 0.05, 0.03), (200, 0, 1e-6), (20, 0.02, 0.05)])
def test_predation_is_found(n_rows, noise, rel):
    system = tw.fit_dynamics(observed(predation, [10, 2], np.linspace(0, 25, n_rows), "xy", noise), cv=0)
    assert_weights(system, PREDATION, rel)


def test_a_chaotic_system_is_found_and_forecast():
    table = observed(lorenz, [-8, 7, 27], np.arange(1500) / 100, "xyz", 0.03)
    system = tw.fit_dynamics(table)
    truth = {"x": {"x": -10, "y": 10}, "y": {"x": 28, "y": -1, "x*z": -1}, "z": {"x*y": 1, "z": -8 / 3}}
    assert_weights(system, truth, 0.05)
    assert system.cv_r2 > 0.8 and 0.3 < system.horizon < 3


def test_a_long_record_is_searched_on_a_sample_and_fitted_whole():
    system = tw.fit_dynamics(observed(predation, [10, 2], np.linspace(0, 300, 20_000), "xy", 0.05), cv=0)
    assert_weights(system, PREDATION, 0.005)
    assert not np.isnan(system.fitted["x"]).any()


def test_uneven_times_and_missing_cells():
    rng = np.random.default_rng(1)
    table = observed(predation, [10, 2], np.sort(rng.uniform(0, 40, 300)), "xy", 0.03)
    for name in "txy":
        table[name] = np.where(rng.random(300) < 0.15, np.nan, table[name])
    system = tw.fit_dynamics(table)
    assert_weights(system, PREDATION, 0.03)
    assert system.cv_r2 > 0.95 and "rows without a time" in str(system)


def test_readings_that_all_but_repeat_a_time():
    times = np.sort(np.r_[np.arange(40.0), np.arange(40) + 1e-9])
    values = np.random.default_rng(0).normal(1, 0.02, 80) * np.exp(-times / 10)
    assert_weights(tw.fit_dynamics({"t": times, "x": values}, cv=0), {"x": {"x": -0.1}}, 0.01)


def test_units_and_the_origin_of_time_do_not_matter():
    table = observed(predation, [10, 2], np.linspace(0, 25, 200), "xy", 0.02)
    system = tw.fit_dynamics({"t": 1.7e9 + 1e4 * table["t"], "x": 1e-7 * table["x"], "y": 1e9 * table["y"]}, cv=0)
    assert_weights(system, {"x": {"x": 1.1e-4, "x*y": -4e-14}, "y": {"x*y": 100, "y": -4e-5}}, 0.03)


def test_dates_give_rates_per_day_and_other_columns_are_left_out():
    days = np.arange(60.0)
    table = pd.DataFrame(observed(lambda _, s: -0.05 * s, [80], days, ["level"], 0.01))
    dates = pd.Timestamp("2024-03-01") + pd.to_timedelta(table.pop("t"), unit="D")
    system = tw.fit_dynamics(table.assign(day=dates, site="A", id=np.arange(60)), time="day")
    assert_weights(system, {"level": {"level": -0.05}}, 0.02)
    assert list(system.equations) == ["level"] and "days ahead" in str(system)
    later = system.simulate({"level": 50}, ["2025-01-01", "2025-01-11"])["level"]
    assert later[1] == pytest.approx(50 * np.exp(-0.5), rel=0.02)


def test_interleaved_runs_are_held_out_whole():
    times = np.linspace(0, 8, 40)
    runs = [
        pd.DataFrame(observed(predation, [3 + 2 * i, 1 + i], times, "xy", 0.02, i)).assign(plot=c)
        for i, c in enumerate("dcba")
    ]
    table = pd.concat(runs).sort_values("t", kind="stable")
    system = tw.fit_dynamics(table, runs="plot")
    assert_weights(system, PREDATION, 0.03)
    assert system.forecasts.by_run and system.cv_r2 > 0.9
    assert list(system.initial_values) == list("dcba")
    assert system.initial_values["b"] == pytest.approx({"x": 7, "y": 3}, rel=0.05)
    threaded = tw.fit_dynamics(table, runs="plot", n_jobs=3)
    assert (threaded.equations, threaded.cv_r2) == (system.equations, system.cv_r2)


def test_a_stepped_input_and_a_root():
    times, inflow = np.arange(200) / 10, np.repeat([1.5, 0.3, 1.9, 0.6, 0.2, 1.2, 2.0, 0.4, 1.0, 0.1], 20)

    def tank(t, s):
        return inflow[min(int(t * 10 + 1e-9), 199)] - 0.7 * np.sqrt(s)

    table = observed(tank, [3], times, "h", 0.01, max_step=0.05) | {"u": inflow}
    assert_weights(tw.fit_dynamics(table, inputs=["u"], cv=0), {"h": {"u": 1, "sqrt(h)": -0.7}}, 0.03)


def test_the_interpolation_of_an_input_is_not_explained_by_extra_terms():
    times = np.linspace(0, 30, 300)
    table = observed(lambda t, s: [s[1], np.sin(2.3 * t) - 2 * s[0] - 0.3 * s[1]], [1, 0], times, "xv", 0)
    system = tw.fit_dynamics(table | {"u": np.sin(2.3 * times)}, inputs="u", cv=0)
    assert_weights(system, {"x": {"v": 1}, "v": {"u": 1, "x": -2, "v": -0.3}}, 1e-3)


def test_a_pendulum_from_its_angle_alone():
    table = observed(lambda _, s: [s[1], -9.81 * np.sin(s[0]) - 0.2 * s[1]], [2.5, 0], np.arange(400) / 20, "x_", 0.02)
    system = tw.fit_dynamics(table, order=2, cv=0)
    assert_weights(system, {"x": {"sin(x)": -9.81, "x_dot": -0.2}}, 0.03)
    assert system.simulate({"x": 1.0}, [0, 0.01])["x_dot"] == pytest.approx([0, -0.0981 * np.sin(1)], rel=0.02)


@pytest.mark.parametrize(
    ("rate", "start", "noise"),
    [
        (lambda t, x: -1.5 * x / (2 + x), 10, 0.005),
        (lambda t, x: 0.4 * x * np.log(50 / x), 1, 0.005),
        (lambda t, x: -0.1 * x**1.7, 10, 0),
        (lambda t, x: 2 * np.sin(1.3 * t) - 0.5 * x, 5, 0.02),
    ],
)
def test_rates_that_are_no_polynomials(rate, start, noise):
    table = observed(rate, [start], np.linspace(0, 15, 150), "x", noise)
    equation = tw.fit_dynamics(table, cv=0).equations["x"]
    states = solved(rate, [start], table["t"])[0]
    truth = rate(table["t"], states)
    assert equation.n_terms <= 2
    np.testing.assert_allclose(equation.predict(table | {"x": states}), truth, atol=0.02 * np.abs(truth).max())


def test_polynomial_and_max_degree_limit_the_terms():
    table = observed(lambda _, x: -1.5 * x / (2 + x), [10], np.linspace(0, 15, 100), "x", 0.005)
    equation = tw.fit_dynamics(table, polynomial=True, max_degree=2, cv=0).equations["x"]
    assert set(map(str, equation.terms)) == {"x", "x^2"}


@pytest.mark.parametrize("walks", [False, True])
def test_noise_gets_no_dynamics(walks):
    values = np.random.default_rng(3).normal(size=(2, 200))
    system = tw.fit_dynamics({"t": np.arange(200), **dict(zip("ab", values.cumsum(axis=1) if walks else values))})
    assert not any(equation.terms for equation in system.equations.values())
    assert system.cv_r2 < (np.mean(list(system.forecasts.persistence_r2.values())) + 0.1 if walks else 0.05)


def test_a_short_noisy_curve_is_not_taken_for_a_random_walk():
    times = np.linspace(0, 40, 20)
    for seed in range(5):
        counts = np.random.default_rng(seed).poisson(200 / (1 + 99 * np.exp(-times / 4)))
        assert_weights(tw.fit_dynamics({"t": times, "n": counts}, cv=0), {"n": {"n": 0.25, "n^2": -0.25 / 200}}, 0.3)


def test_a_disturbed_cycle_of_few_rows_keeps_its_interaction():
    """Each step is disturbed, and the noise is in proportion to the counts, as in a real census."""
    rng, states = np.random.default_rng(0), [np.array([6.0, 1.5])]
    for _ in range(23):
        states.append(solved(predation, states[-1], np.array([0, 1.0]))[:, 1] * rng.lognormal(0, 0.04, 2))
    system = tw.fit_dynamics(
        {"t": np.arange(24), **dict(zip("xy", np.transpose(states) * rng.lognormal(0, 0.06, (2, 24))))}, cv=0
    )
    assert_weights(system, PREDATION, 0.25)


def test_the_score_comes_from_runs_that_the_search_did_not_see():
    """The rate differs by run, which three constant columns could explain in the runs that were seen."""
    rng, times = np.random.default_rng(0), np.linspace(0, 3, 40)
    runs = [
        pd.DataFrame(observed(lambda _, x, k=k: k * x, [1], times, "x", 0.01)).assign(
            run=run, u=rng.normal(), w=rng.normal()
        )
        for run, k in enumerate([-1.5, 0.5, -0.3])
    ]
    system = tw.fit_dynamics(pd.concat(runs), runs="run", inputs=["u", "w"], polynomial=True)
    assert system.noise["x"] < 0.05 and system.cv_r2 < 0.8


def test_constants_and_errors_equal_those_of_plain_least_squares():
    times = np.arange(50.0)

    def epidemic(values):
        beta, gamma, infected = values
        return solved(lambda _, s: [-beta * s[0] * s[1], beta * s[0] * s[1] - gamma * s[1]], [995, infected], times)[1]

    cases = np.random.default_rng(0).normal(epidemic([5e-4, 0.12, 5]), 8)
    plain = least_squares(lambda v: epidemic(v) - cases, [5e-4, 0.12, 5], "3-point", x_scale="jac", diff_step=1e-4)
    errors = np.sqrt(np.diag(np.linalg.inv(plain.jac.T @ plain.jac)) * 2 * plain.cost / 47)
    forms = {"S": "-{beta}*S*I", "I": "{beta}*S*I - {gamma}*I"}
    known = tw.fit_dynamics({"t": times, "I": cases}, forms=forms, initial={"S": 995})
    assert np.abs(([*known.constants.values(), known.initial["I"]] - plain.x) / errors).max() < 0.02
    assert [*known.standard_errors.values(), known.initial_errors[None]["I"]] == pytest.approx(errors, rel=0.01)
    assert known.converged and known.freedom == 47 and known.cv_r2 > 0.9
    assert pickle.loads(pickle.dumps(known)).constants == known.constants


@pytest.mark.parametrize("is_proportional", [False, True])
def test_intervals_cover(is_proportional):
    rng, times = np.random.default_rng(0), np.linspace(0, 24, 49)
    truth, covered = absorbed(times), []
    for _ in range(200):
        conc = rng.normal(truth, 0.05 * truth if is_proportional else 0.2)
        known = tw.fit_dynamics({"t": times, "conc": conc}, forms=ABSORPTION, initial={"conc": 0})
        intervals = known.confidence_intervals()
        covered += [intervals[name][0] <= value <= intervals[name][1] for name, value in (("ka", 1.5), ("ke", 0.1))]
    assert 0.9 <= np.mean(covered) <= 0.985


def test_a_solution_that_fits_as_well_is_listed_and_a_start_selects_it():
    table = {"t": (times := np.linspace(0, 24, 25)), "conc": absorbed(times).round(3)}
    known = tw.fit_dynamics(table, forms=ABSORPTION, initial={"conc": 0})
    assert known.constants == pytest.approx({"ka": 1.5, "ke": 0.1}, rel=0.01)
    assert known.other_solutions[0] == pytest.approx({"ka": 0.1, "ke": 1.5}, rel=0.01)
    started = tw.fit_dynamics(table, forms=ABSORPTION, initial={"conc": 0}, start={"ka": 0.12, "ke": 1.2})
    assert started.constants == pytest.approx({"ka": 0.1, "ke": 1.5}, rel=0.01)
    np.testing.assert_allclose(known.simulate({"conc": 0}, times)["conc"], table["conc"], atol=2e-3)


def test_initial_values_by_run_at_a_time_before_the_first_row():
    times, doses = np.array([0.5, 1, 2, 4, 8, 16]), np.repeat([5.0, 20.0], 6)
    table = {"t": np.tile(times, 2), "dose": doses, "conc": absorbed(np.tile(times, 2), doses)}
    known = tw.fit_dynamics(table, runs="dose", forms=ABSORPTION, initial={"gut": "dose", "conc": 0}, initial_time=0)
    assert known.constants == pytest.approx({"ka": 1.5, "ke": 0.1}, rel=1e-5)
    assert known.initial_values[20] == {"gut": 20, "conc": 0}


def robertson(_, s):
    back, bound = 1e4 * s[1] * s[2], 3e7 * s[1] ** 2
    return [back - 0.04 * s[0], 0.04 * s[0] - back - bound, bound]


@pytest.mark.parametrize(
    ("rates", "start", "times", "names", "settings", "truth"),
    [
        (
            robertson, [1, 0, 0], np.r_[0, np.logspace(-4, 4, 40)], "abc",
            {"forms": {"a": "{k3}*b*c - {k1}*a", "b": "{k1}*a - {k3}*b*c - {k2}*b^2", "c": "{k2}*b^2"},
             "initial": {"a": 1, "b": 0, "c": 0}},
            {"k1": 0.04, "k2": 3e7, "k3": 1e4},
        ),
        (
            lorenz, [-8, 7, 27], np.arange(2000) / 100, "xyz",
            {"forms": {"x": "{s}*(y - x)", "y": "x*({r} - z) - y", "z": "x*y - {b}*z"}},
            {"s": 10, "r": 28, "b": 8 / 3},
        ),
        (
            lambda _, s: [3 * (s[0] - s[0] ** 3 / 3 + s[1]), -(s[0] - 0.2 + 0.7 * s[1]) / 3],
            [-1, 1], np.arange(200) / 7, "V_",
            {"forms": {"V": "{c}*(V - V^3/3 + R)", "R": "-(V - {a} + {b}*R)/{c}"}},
            {"a": 0.2, "b": 0.7, "c": 3},
        ),
        (
            lambda _, s: [s[1], -9 * s[0] - 0.2 * s[1]], [1, 0], np.arange(200) / 7, "x_",
            {"forms": {"x": "{a}*x + {b}*x_dot"}, "order": 2},
            {"a": -9, "b": -0.2},
        ),
    ],
    ids=["stiff", "chaotic", "hidden oscillator", "negative constants at order 2"],
)  # fmt: skip
def test_given_systems_need_no_starts(rates, start, times, names, settings, truth):
    known = tw.fit_dynamics(observed(rates, start, times, names, 0.01), **settings)
    assert known.constants == pytest.approx(truth, rel=0.04) and known.converged


def test_constants_that_only_matter_together_are_not_determined():
    table = observed(lambda _, x: -0.2 * x, [2], np.arange(30.0), "x", 0.02)
    known = tw.fit_dynamics(table, forms={"x": "-{a}*{b}*x"})
    assert known.standard_errors == {"a": np.inf, "b": np.inf} and "not determined" in str(known)
    assert known.constants["a"] * known.constants["b"] == pytest.approx(0.2, rel=0.03)


DECAY = {"t": np.arange(10.0), "x": np.exp(-np.arange(10) / 3)}


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({"t": [0, 1, 2, 2, 4, 5, 6, 7, 8, 9]}, {}, "repeats from data row 3 to data row 4"),
        ({"t": [0, 1, 2, 3, 4, 0, 1, 2, 3, 4]}, {}, "runs backward .* name their column with runs"),
        ({"t": [0, 1, 2, 3, 4, 0, 2, 1, 3, 4], "r": list("aaaaabbbbb")}, {"runs": "r"}, "backward .* in run 'b'"),
        ({}, {"time": "time"}, "'time'"),
        ({"x": [1, 2, np.inf, *range(7)]}, {}, "data row 3"),
        ({"x": 1e-200 * DECAY["x"]}, {}, "change its units"),
        ({"x": [1, 2, *[np.nan] * 8]}, {}, "too few rows"),
        ({"x": list("abababab") + ["a", "b"]}, {}, "no other column of numbers"),
        ({"u": np.full(10, np.nan)}, {"inputs": ["u"]}, "'u' has no value"),
        ({}, {"states": ["x"], "inputs": ["x"]}, "can only be one of"),
        ({}, {"order": 3}, "order must be 1 or 2"),
        ({}, {"cv": 1}, "cv must be 0, or from 2"),
        ({}, {"effort": 0}, "effort"),
        ({}, {"initial": {"x": 1}}, "no use without forms"),
        ({}, {"forms": {"y": "-{k}*y"}}, "no state in forms has values"),
        ({}, {"forms": {"x": "-{k}*xx"}}, "'xx'"),
        ({}, {"forms": {"x": "-{k}*x"}, "initial": {"X": 1}}, "did you mean 'x'"),
        ({}, {"forms": {"x": "-{k}*x"}, "start": {"c": 1}}, "no constant"),
        ({}, {"forms": {"x": "-{k}*x"}, "initial_time": 2}, "must not be after"),
        ({}, {"forms": {"x": "{k}*log(x)"}, "initial": {"x": -1}}, "could not be solved"),
        ({f"c{i}": np.arange(10.0) * i + 0.5 for i in range(40)}, {}, "30 states and inputs at most"),
    ],
)
def test_bad_input_is_named(changes, settings, message):
    with pytest.raises(ValueError, match=message):
        tw.fit_dynamics(DECAY | changes, **settings)


def test_a_form_takes_its_limit_in_a_run_at_dose_zero():
    times, doses = np.tile(np.arange(15.0), 4), np.repeat([0, 1, 3, 10.0], 15)
    table = {"t": times, "dose": doses, "x": np.exp(times * (0.1 - 0.4 * doses**1.5 / (2**1.5 + doses**1.5)))}
    known = tw.fit_dynamics(
        table, runs="dose", forms={"x": "x*({g} - {top}/(1 + ({half}/dose)^{n}))"}, initial={"x": 1}
    )
    assert known.constants == pytest.approx({"g": 0.1, "top": 0.4, "half": 2, "n": 1.5}, rel=1e-4)
    scope = {}
    exec(known.to_python(), scope)
    with np.errstate(all="ignore"):
        assert scope["rates"](0, [2], lambda _: 0) == pytest.approx([0.2], rel=1e-4)


def test_a_column_of_runs_that_is_labelled_0_is_no_state():
    times, size = np.tile(np.linspace(0, 3, 30), 2), np.repeat([1.5, 3.0], 30)
    table = pd.DataFrame({0: size, "t": times, "x": size * np.exp(-times)})
    assert list(tw.fit_dynamics(table, runs=0, cv=0).equations) == ["x"]
