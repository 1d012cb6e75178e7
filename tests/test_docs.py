"""The examples in the README and in docs/ run, print what they show, and find what their pages say they find."""

import contextlib
import functools
import io
import re
import runpy
import shlex
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from termwise.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a page's examples, once, and gives their variables, what they printed, and the folder they wrote to."""

    @functools.cache
    def run_page(page):
        folder, scope = tmp_path_factory.mktemp(page.stem), {}
        output = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True)
        shutil.copytree(ROOT / "examples", folder / "examples")
        with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(output):
            patch.chdir(folder)
            for language, block in blocks(page):
                if language == "python":
                    exec(block, scope)
                elif language == "sh":
                    for command in re.findall(r"(?:^|&& )termwise (.*)", block, re.MULTILINE):
                        assert main(shlex.split(command)) == 0
        return SimpleNamespace(**{**scope, "printed": output.buffer.getvalue().decode(), "folder": folder})

    return run_page


@pytest.fixture(scope="module")
def recipes(run):
    return run(ROOT / "docs" / "recipes.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page, run):
    printed = run(page).printed
    for language, block in blocks(page):
        assert language != "text" or block in printed
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists()


def test_the_tutorial_bears_out_its_text(run):
    tutorial = run(ROOT / "docs" / "tutorial.md")
    assert tutorial.shuffled.cv_r2 > tutorial.result.cv_r2 + 0.05
    assert tutorial.result.cv_r2 > max(tutorial.own.cv_r2, tutorial.result.linear_validation.r2)
    assert {"continent", "income"} <= set(tutorial.result.equation.features) and not tutorial.result.is_law


def test_the_tables_of_the_recipes_are_what_their_script_writes(tmp_path):
    runpy.run_path(shutil.copy(ROOT / "examples" / "make_recipes.py", tmp_path), run_name="__main__")
    written = list(tmp_path.glob("*.csv"))
    assert len(written) == 5
    for path in written:
        pd.testing.assert_frame_equal(pd.read_csv(path), pd.read_csv(ROOT / "examples" / path.name), rtol=1e-3)


def test_the_page_on_results_lists_every_json_key(recipes):
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "results.md").read_text(encoding="utf-8").split("## JSON")[1]))
    assert listed - {"null", "fit", "fit_form"} == recipes.pipes.to_dict().keys() | recipes.doses.to_dict().keys()


def test_every_recipe_writes_a_report(recipes):
    reports = list(recipes.folder.glob("*.html"))
    assert len(reports) == 6
    assert all('<img alt="' in path.read_text(encoding="utf-8") for path in reports)


def test_the_physical_law(recipes):
    result = recipes.strings
    assert (result.loss, result.is_law, result.equation.n_terms) == ("relative", True, 1)
    assert result.equation.features == ("density", "length", "tension")
    length, tension, density = np.array([[0.05, 3], [1500, 5], [2e-4, 0.08]])  # All are beyond the data.
    predicted = result.predict({"length": length, "tension": tension, "density": density})
    np.testing.assert_allclose(predicted, 0.5 * np.sqrt(tension / density) / length, rtol=0.02)


def test_the_dose_response_curve(recipes):
    intervals = recipes.doses.confidence_intervals()
    for name, truth in {"top": 100, "n": 1.3, "EC50[A]": 2, "EC50[B]": 15}.items():
        assert intervals[name][0] < truth < intervals[name][1]
    assert "the scatter is in keeping with sigma" in recipes.printed


def test_the_outcome(recipes):
    result = recipes.bearings
    assert (result.loss, result.equation.classes) == ("logistic", ("no", "yes"))
    assert "load*speed" in map(str, result.equation.terms)
    assert result.validation.classification.log_loss < result.linear_validation.classification.log_loss
    np.testing.assert_allclose(recipes.risk, 1 / (1 + np.exp([3.5, -3.5])), atol=0.05)


def test_the_counts(recipes):
    equation = recipes.pipes.equation
    assert (equation.loss, equation.exposure) == ("poisson", "km")
    weights = dict(zip(map(str, equation.terms), equation.weights))
    assert weights == pytest.approx({"age": 0.03, '[material = "iron"]': np.log(2)}, rel=0.05)
    np.testing.assert_allclose(recipes.expected, np.array([4, 2]) * np.exp(1.2), rtol=0.05)


def test_the_messy_table(recipes):
    result = recipes.shops
    assert (result.fold_scheme, result.outliers.tolist()) == ("time", [123])
    assert list(result.left_out_columns) == ["receipt_id"]
    assert list(result.left_out_rows) == ["no target value"]
    assert all(part in str(result.equation) for part in ("A[shop]", "fill(rain, ", "365.25"))
    assert result.equation.n_terms <= 5
    assert str(result.equation) in recipes.printed  # The command finds the same.
    day = 1917  # from the first day of 2020 to the forecast's
    truth = 200 + 0.04 * day + 30 * np.sin(2 * np.pi * day / 365.25) - 2.5 * 6 + 60
    assert truth - 30 < recipes.low[0] < truth < recipes.high[0] < truth + 30


@pytest.mark.parametrize("name, own, shared", [("prey", 1.1, -0.4), ("predators", -0.4, 0.1)])
def test_the_differential_equation(recipes, name, own, shared):
    equation = recipes.system.equations[name]
    assert sum(term.size for term in equation.terms) <= 5  # the two terms, or the same with a bracket
    state = {"prey": np.array([0.5, 4, 15]), "predators": np.array([0.3, 9, 1])}  # None is on the orbit.
    truth = own * state[name] + shared * state["prey"] * state["predators"]
    np.testing.assert_allclose(equation.predict(state), truth, rtol=0.03, atol=0.03)
