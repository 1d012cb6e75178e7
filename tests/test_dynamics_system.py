"""Simulating, saving, exporting and reporting a system of differential equations, and the command for it."""

import json

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.linalg import expm

import termwise as tw
from termwise.cli import main

TIMES = np.linspace(0, 10, 41)


@given(st.integers(0, 10**6), st.integers(1, 5), st.floats(0, 7))
def test_linear_systems_follow_the_matrix_exponential_however_stiff(seed, size, decades):
    rng = np.random.default_rng(seed)
    basis = np.linalg.qr(rng.normal(size=(size, size)))[0]
    spin = rng.normal(size=(size, size))
    matrix = basis @ np.diag(-np.logspace(-1, decades, size)) @ basis.T + spin - spin.T
    rates = {f"x{i}": " + ".join(f"({a!r})*x{j}" for j, a in enumerate(row)) for i, row in enumerate(matrix.tolist())}
    start = rng.normal(size=size)
    path = np.column_stack(list(tw.System.of(rates).simulate(dict(zip(rates, start)), TIMES).values()))
    np.testing.assert_allclose(path, [expm(matrix * t) @ start for t in TIMES], atol=1e-5)


def test_a_stiff_oscillator_and_a_stiff_driven_state():
    times = np.linspace(0, 3000, 50)
    path = tw.System.of({"x": "1000*(1 - x^2)*x_dot - x"}, order=2).simulate({"x": 2}, times)
    plain = solve_ivp(
        lambda _, s: [s[1], 1000 * (1 - s[0] ** 2) * s[1] - s[0]],
        (0, 3000),
        [2, 0],
        "LSODA",
        times,
        rtol=1e-10,
        atol=1e-12,
    )
    np.testing.assert_allclose(path["x"], plain.y[0], atol=1e-4)
    follower = tw.System.of({"x": "-1e8*(x - cos(t)) - sin(t)"}).simulate({"x": 1}, TIMES)
    np.testing.assert_allclose(follower["x"], np.cos(TIMES), atol=1e-6)


@pytest.mark.parametrize(
    "rate", ["tanh(x)", "abs(x - 2)^1.3/(1 + x^2)", "min(x, 1.2)*exp(-t)", "x^(t/20)/sqrt(x)^3", "log(x) + 1"]
)
def test_rates_equal_those_of_the_evaluator(rate):
    term = tw.parse_term(rate)
    plain = solve_ivp(
        lambda t, x: term.evaluate({"t": [t], "x": x}), (0, 10), [0.7], t_eval=TIMES, rtol=1e-9, atol=1e-9
    )
    np.testing.assert_allclose(tw.System.of({"x": rate}).simulate({"x": 0.7}, TIMES)["x"], plain.y[0], rtol=1e-5)


@pytest.mark.parametrize(
    ("rates", "message", "end"),
    [
        ({"x": "-x", "y": "y^2/4.1"}, "ran away at t = 4.1, where 'y'", 4.1),
        ({"x": "-1/3.1", "y": "sqrt(x)"}, "ends at t = 3.1.*'y'", 3.1),
    ],
)
def test_a_failure_is_placed(rates, message, end):
    with pytest.warns(RuntimeWarning, match=message):
        path = tw.System.of(rates).simulate({"x": 1, "y": 1}, TIMES)
    np.testing.assert_array_equal(np.isnan(path["y"]), end < TIMES)


def test_inputs_as_numbers_values_and_functions():
    system = tw.System.of({"x": "u"}, inputs=["u"])
    cases = [
        (2, 2 * TIMES),
        (np.cos(TIMES), np.sin(TIMES)),
        (np.cos, np.sin(TIMES)),
        (TIMES >= 4, np.maximum(TIMES - 4, 0)),
    ]
    for given_input, integral in cases:
        np.testing.assert_allclose(system.simulate({"x": 0}, TIMES, {"u": given_input})["x"], integral, atol=5e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({}, TIMES, {"u": 1}), "needs a value for 'x'"),
        (({"x": 1, "z": 1}, TIMES, {"u": 1}), "'z', which is no state"),
        (({"x": np.nan}, TIMES, {"u": 1}), "must be finite"),
        (({"x": 1}, TIMES[::-1], {"u": 1}), "later than the one before"),
        (({"x": 1}, TIMES), "inputs needs 'u'"),
        (({"x": 1}, TIMES, {"u": [1, 2]}), "the input 'u'"),
    ],
)
def test_bad_arguments_of_simulate(arguments, message):
    with pytest.raises(ValueError, match=message):
        tw.System.of({"x": "u"}, inputs=["u"]).simulate(*arguments)


@pytest.fixture(scope="module")
def driven():
    """With names that are no identifiers."""
    rates = {"a'\n#": "`lambda u` - sin(`a'\n#`)/(2 + cos(t)) - 0.3*`a'\n#_dot`"}
    return tw.System.of(rates, inputs=["lambda u"], order=2)


def test_the_python_export_solves_alike(driven):
    scope = {}
    exec(driven.to_python(), scope)
    plain = solve_ivp(scope["rates"], (0, 10), [1, 0], t_eval=TIMES, args=(np.sin,), rtol=1e-9, atol=1e-9)
    path = driven.simulate({driven.variables.states[0]: 1}, TIMES, {"lambda u": np.sin})
    np.testing.assert_allclose(list(path.values()), plain.y, atol=1e-6)


def test_sympy_and_latex():
    system, t = tw.System.of({"x": "-4*x - 0.5*x_dot"}, order=2), sympy.Symbol("t")
    x = sympy.Function("x")(t)
    assert system.to_sympy() == [sympy.Eq(x.diff(t, 2), -4 * x - x.diff(t) / 2)]
    assert r"\frac{d^{2} x}{d {t}^{2}} &= " in system.to_latex()
    assert r"\%" in tw.System.of({"50%": "-`50%`"}).to_latex()


def test_a_saved_system_is_the_same(driven, tmp_path):
    driven.save(tmp_path / "system.json")
    loaded = tw.System.load(tmp_path / "system.json")
    assert (loaded.equations, loaded.variables, loaded.defaults) == (
        driven.equations,
        driven.variables,
        driven.defaults,
    )


@pytest.mark.parametrize(
    "change", [{"format": "termwise"}, {"version": 2}, {"order": 3}, {"inputs": []}, {"inputs": [1]}, {"time": None},
               {"defaults": {"z": 1.0}}, {"equations": {}}, {"equations": {"x": 1}}],
)  # fmt: skip
def test_a_faulty_file_is_refused(driven, tmp_path, change):
    driven.save(path := tmp_path / "system.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match="cannot load the system"):
        tw.System.load(path)


@pytest.fixture(scope="module")
def table():
    noise = np.random.default_rng(0).normal(0, 0.01, (2, len(TIMES)))
    return pd.DataFrame({"t": TIMES, "<x>": np.cos(TIMES) + noise[0], "$y$": np.sin(TIMES) + noise[1]})


def test_plots_and_the_report(table, tmp_path):
    from matplotlib.figure import Figure

    system = tw.fit_dynamics(table)
    phase = system.plot("phase", Figure().subplots()).axes[0]
    np.testing.assert_allclose(np.hypot(*phase.lines[0].get_data()), 1, atol=0.03)
    series = system.plot("<x>", Figure().subplots()).axes[0]
    np.testing.assert_allclose(series.lines[0].get_ydata(), np.cos(series.lines[0].get_xdata()), atol=0.03)
    assert len(series.collections[0].get_offsets()) == len(table)
    with pytest.raises(ValueError, match="unknown plot"):
        system.plot("z")
    system.save_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<img" in page and "&lt;x&gt;" in page and "<x>" not in page


def test_the_command(table, tmp_path, capsys):
    table.set_axis(["time", "x", "y"], axis=1).to_csv(data := str(tmp_path / "data.csv"))
    saved = str(tmp_path / "system.json")
    assert main(["dynamics", data, "--time", "time", "--polynomial", "--save", saved, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["cv_r2"] > 0.99
    assert tw.System.load(saved).simulate({"x": 1, "y": 0}, [0, np.pi])["x"][1] == pytest.approx(-1, abs=0.02)

    forms = ["--forms", "x=-{w}*v", "v={w}*x", "--initial", "v=0", "--start", "w=0.8"]
    assert main(["dynamics", data, "--time", "time", *forms, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["constants"] == pytest.approx({"w": 1}, abs=0.01)
    assert main(["dynamics", data, "--time", "time", *forms, "--format", "python"]) == 0
    assert capsys.readouterr().out.startswith("def rates(t, y):")
    assert main(["dynamics", data, "--time", "x"]) == 1
    assert "runs backward" in capsys.readouterr().err
