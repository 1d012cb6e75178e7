"""Inference from the command line, the intervals of a saved model, and the plots of constants by level."""

import io
import json
import re
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest

import termwise as tw
from termwise.cli import main
from termwise.discovery import saved
from termwise.reporting.profiles import Profiler

matplotlib.use("Agg")
FORM = "{V:batch}*x/({K} + x)"


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    x, batch = random.uniform(0.5, 10, 120), random.integers(1, 4, 120)
    y = 10 * batch * x / (3 + x) + 0.03 * x**2 * random.normal(size=120)
    table = pd.DataFrame({"x": x, "batch": batch, "y": y, "dead": random.binomial(9, x / (3 + x)), "tested": 9})
    table.round(4).to_csv("t.csv", index=False)
    return table.round(4)


@pytest.fixture
def run(capsys, table):
    def run(*arguments, status=0):
        assert main(arguments) == status
        return capsys.readouterr()[status]

    return run


def test_the_answers_are_those_of_the_library(run, table):
    options = [
        "fit",
        "t.csv",
        "-t",
        "y",
        "--form",
        FORM,
        "--derive",
        "{V[2]}/{K}",
        "--invert",
        "9",
        "99",
        "--at",
        "batch=2",
    ]
    options += ["--ratios", "batch=3", "--compare", "{V}*x/({K} + x)", "--level", "0.9"]
    result, found = tw.fit_form(FORM, table, "y"), json.loads(run(*options, "--json"))
    assert found["derived"][0]["high"] == pytest.approx(result.derive("{V[2]}/{K}", 0.9).high)
    assert found["inverted"][0]["low"] == pytest.approx(result.invert(9, "x", 0.9, at={"batch": 2}).low)
    assert "beyond the curve" in found["inverted"][1]["problem"]
    assert found["ratios"][0] == pytest.approx(next(iter(result.ratios({"batch": 3}, 0.9)))._asdict())
    assert (found["comparison"]["test"], found["aic"]) == ("F", pytest.approx(result.aic))
    text = run(*options)
    assert all(part in text for part in ("90% interval", "y = 99 is beyond", "batch: 1 against 3", "F(2, 116)"))
    assert "--at has no use without --invert" in run(*options[:6], "--at", "batch=2", status=1)


def test_trials_and_errors_in_a_column_have_options(run, table):
    for target, options, settings in [
        ("dead", ["--trials", "tested"], {"trials": 9}),
        ("y", ["--sigma", "2", "--x-sigma", "x=0.1"], {"sigma": 2, "x_sigma": {"x": 0.1}}),
    ]:
        form = FORM if target == "y" else "x/({K} + x)"
        found = json.loads(run("fit", "t.csv", "-t", target, "--form", form, "--json", *options))
        assert found["standard_errors"] == pytest.approx(tw.fit_form(form, table, target, **settings).standard_errors)


@pytest.mark.parametrize("form", [FORM, None])
def test_predict_adds_the_intervals_of_a_saved_result(run, table, form):
    result = tw.fit_form(form, table, "y") if form else tw.fit(table[["x", "batch", "y"]], "y", max_terms=2)
    result.save("model.json")
    assert tw.Equation.load("model.json") == result.equation
    written = pd.read_csv(io.StringIO(run("predict", "model.json", "t.csv", "--interval", "0.9", "--band", "0.95")))
    np.testing.assert_allclose(written[["low_y", "high_y"]].T, result.predict_interval(table, 0.9), rtol=1e-9)
    np.testing.assert_allclose(
        written[["band_low_y", "band_high_y"]].T,
        result.confidence_band(table, 0.95),
        rtol=1e-9,
    )
    assert run("export", "model.json", "-f", "latex").strip() == result.equation.to_latex()
    assert "has the levels" in run("predict", "model.json", "t.csv", "--interval", "0.912", status=1)


def logarithm():
    x = np.linspace(0, 5, 40)
    return tw.fit({"x": x}, np.log1p(x) + 0.05 * np.random.default_rng(0).normal(size=40))


def twins():
    """Rivals read a column that the equation does not."""
    random = np.random.default_rng(0)
    x, kind = random.uniform(0, 5, 40), random.choice(["a", "b"], 40)
    table = {"x": x, "twin": x + 0.01 * random.normal(size=40), "kind": kind}
    result = tw.fit(table, np.log1p(x) + (kind == "a") + 0.1 * random.normal(size=40))
    assert any(set(form.features) - set(result.equation.features) for form in result._doubt.equations)
    return result


def rates():
    random = np.random.default_rng(1)
    x, hours = random.uniform(0, 8, 120), random.uniform(20, 200, 120)
    return tw.fit({"x": x, "hours": hours}, random.poisson(hours * np.minimum(1 + x, 4)), exposure="hours", cv=2)


@pytest.mark.filterwarnings("ignore:.*training range")
@pytest.mark.parametrize("make", [logarithm, twins, rates])
def test_saved_intervals_are_the_results_beyond_the_data(run, make):
    result = make()
    result.save("model.json")
    whole = pd.DataFrame({"x": [2, 7, 20], "twin": [2.5, 6, 25], "kind": ["a", "b", "a"], "hours": [1, 30, 500]})
    for new in (whole, whole[list(result.equation.features)]):
        new.to_csv("new.csv", index=False)
        written = pd.read_csv(io.StringIO(run("predict", "model.json", "new.csv", "--interval", ".9", "--band", ".95")))
        expected = [*result.predict_interval(new, 0.9), *result.confidence_band(new, 0.95)]
        np.testing.assert_allclose(written.iloc[:, -4:].T, expected, rtol=1e-9)
    if make is logarithm:
        assert written.low_y[2] < np.log(21) < written.high_y[2]


@pytest.mark.parametrize("limit", ["_MOST_CONSTANTS", "_MOST_FORM_BYTES"])
def test_a_model_without_a_band_gives_no_interval_beyond_the_data(table, capsys, monkeypatch, limit):
    monkeypatch.setattr(saved, limit, 0)
    logarithm().save("model.json")
    Path("new.csv").write_text("x\n2\n5.5\n")
    assert main(["predict", "model.json", "new.csv", "--interval", "0.9"]) == 0
    output, messages = capsys.readouterr()
    assert pd.read_csv(io.StringIO(output)).high_y.isna().tolist() == [False, True] and "get no interval" in messages


@pytest.mark.parametrize("change", [{"shares": [1]}, {"forms": [{}]}, {"forms": 3}, {"target_mean": None}])
def test_faulty_saved_forms_are_explained(run, change):
    logarithm().save("model.json")
    document = json.loads(Path("model.json").read_text())
    document["inference"]["doubt"] |= change
    Path("model.json").write_text(json.dumps(document))
    assert '"inference" is faulty' in run("predict", "model.json", "t.csv", "--interval", "0.9", status=1)


def test_a_model_without_intervals_or_with_faulty_ones_is_explained(run, table):
    result = tw.fit_form("x/({K} + x)", table, "dead", trials=9)
    result.equation.save("plain.json")
    assert "save it with termwise fit --save" in run("predict", "plain.json", "t.csv", "--band", "0.9", status=1)
    result.save("model.json")
    assert "has only a band" in run("predict", "model.json", "t.csv", "--interval", "0.9", status=1)
    text = Path("model.json").read_text()
    Path("model.json").write_text(re.sub(r'"constants": \[', '"constants": [1,', text))
    assert '"inference" is faulty' in run("predict", "model.json", "t.csv", "--band", "0.9", status=1)


@pytest.mark.parametrize("n_subjects, n_panels", [(9, 9), (35, 30)])
def test_each_of_many_subjects_has_a_panel_with_its_own_rows(n_subjects, n_panels):
    subject, t = np.divmod(np.arange(6 * n_subjects), 6)
    table = {"subject": subject, "t": t, "dose": 1 + subject % 4}
    y = table["dose"] * np.exp(-(0.2 + 0.02 * subject) * t) + 0.01 * np.random.default_rng(0).normal(size=len(t))
    result = tw.fit_form("dose*exp(-{k:subject}*t)", table, y)
    for own, trace in enumerate(Profiler(result).profile("t").traces):
        np.testing.assert_allclose(trace.points.y, y[subject == own])
    if n_subjects == n_panels:
        figure = result.plot("fit")
        assert [ax.get_title() for ax in figure.axes] == [f"subject: {own}" for own in range(n_panels)]
        matplotlib.pyplot.close(figure)
    assert own == n_panels - 1


def test_pooled_outcomes_stay_near_a_calibrated_curve_where_the_columns_go_together():
    random = np.random.default_rng(1)
    severity = np.where(random.random(700) < 0.35, 7, 1.5)
    table = {name: np.clip(random.normal(severity, 1.8), 1, 10).round() for name in "abcd"}
    y = random.random(700) < 1 / (1 + np.exp(8 - 0.5 * sum(table.values())))
    result = tw.fit_form("1/(1 + exp({k} - {p}*a - {q}*b - {r}*c - {s}*d))", table, y, loss="logistic")
    for name in table:
        (trace,) = Profiler(result).profile(name).traces
        assert np.abs(trace.points.y - np.interp(trace.points.x, trace.x, trace.y)).max() < 0.25


def test_rival_forms_are_listed_and_drawn():
    x = np.linspace(0, 250, 50)
    result = tw.fit({"x": x}, 80 + 100 * np.exp(-x / 200) + np.random.default_rng(0).normal(size=50))
    (trace,) = Profiler(result).profile("x").traces
    assert len(trace.rivals) == len(result.rivals) - 1 > 0
    np.testing.assert_allclose(trace.rivals[0], result.rivals[1].equation.predict({"x": trace.x}))
    assert "Rival forms" in str(result)
