"""`fit(..., template=...)`."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import termwise as tw
from termwise.discovery.guided.forms import freed
from termwise.terms.constants import bind


def table_of(formula, noise=0.0, rows=200, seed=0):
    random = np.random.default_rng(seed)
    table = {name: random.uniform(0.5, 5, rows) for name in "abct"}
    exact = tw.parse_term(formula).evaluate(table)
    return {**table, "y": exact + random.normal(0, noise * exact.std(), rows)}, exact


def test_a_product_of_three_parts_is_exact_with_one_scale():
    table, exact = table_of("7*a/(1.3 + a)*exp(-0.6*(b - 2.2)^2)*(1 - exp(-0.8*c))")
    result = tw.fit(table, "y", template="?(a)*?(b)*?(c)", cv=2)
    assert (
        result.is_exact
        and result.is_law
        and result.cv_r2 > 1 - 1e-9
        and len(result.constants) == 5
        and not result.undetermined
    )
    assert [sorted(part.features) for part in result.parts.values()] == [["a"], ["b"], ["c"]]
    np.testing.assert_allclose(np.prod([part.evaluate(table) for part in result.parts.values()], axis=0), exact)


def test_parts_are_added_and_multiplied_beside_a_constant_of_the_users():
    table, exact = table_of("4*a/b*exp(-0.7*t) + 0.3*c^2", noise=0.005)
    result = tw.fit(table, "y", template="?(a, b)*exp(-{k}*t) + ?(c)", cv=2)
    assert abs(result.constants["k"] - 0.7) < 4 * result.standard_errors["k"] < 0.02
    assert np.std(result.predict(table) - exact) < 0.002 * exact.std() and len(result.constants) <= 4


def test_a_part_stands_inside_a_function_and_reads_a_ratio():
    table, exact = table_of("c/(1 + exp(2*log(a/b) - 0.5))", noise=0.005)
    result = tw.fit(table, "y", template="c/(1 + exp(?(a/b)))", cv=2)
    np.testing.assert_allclose(result.parts["?(a/b)"].evaluate(table), np.log(table["c"] / exact - 1), atol=0.1)


def test_a_part_may_read_labels():
    table, exact = table_of("a/(1 + a)")
    table["kind"] = np.array(["p", "q", "r", "s"] * 50)
    exact = exact * np.array([1, 2.5, 4, 1.7] * 50)
    table["y"] = exact + np.random.default_rng(1).normal(0, 0.01, 200)
    assert np.std(tw.fit(table, "y", template="?(kind)*?(a)", cv=2).predict(table) - exact) < 0.005


def test_pure_noise_scores_nothing():
    table, _ = table_of("a", rows=60)
    table["y"] = np.random.default_rng(3).normal(size=60)
    result = tw.fit(table, "y", template="?(a) + ?(b)", cv=2)
    assert result.cv_r2 < 0.05 and not result.is_law


def test_a_curve_that_has_barely_begun_to_bend_has_rivals():
    table, _ = table_of("1 - exp(-0.25*a)", noise=0.1, rows=20)
    result = tw.fit(table, "y", template="?(a)", cv=2)
    assert not result.is_law and len(result.rivals) > 1 and result.rivals[0].equation is result.equation
    assert sum(rival.probability for rival in result.rivals) == pytest.approx(1)
    assert np.std(result.rivals[1].equation.predict(table) - result.predict(table)) < 0.02


def test_a_time_limit_leaves_a_result_and_one_not_reached_changes_nothing():
    table, _ = table_of("exp(-0.4*a)", noise=0.01, rows=50)
    hurried = tw.fit(table, "y", template="?(a)", time_limit=1e-9)
    assert hurried.stopped_early and np.isfinite(hurried.predict(table)).all() and "not cross-validated" in str(hurried)
    steps = []
    free = tw.fit(table, "y", template="{b}*exp({k}*a)", progress=lambda *step: steps.append(step))
    assert tw.fit(table, "y", template="{b}*exp({k}*a)", time_limit=600).cv_r2 == free.cv_r2 and steps[-1] == (11, 11)


@pytest.mark.parametrize("widely", [False, True])
@pytest.mark.parametrize(
    "text", ["3 - 2*a/(1.5 + a)", "exp(-a)*sin(2*b + 1) - b^0.7/a^1.3", "1/sqrt(1 + 0.3*a^2)", "max(0, a - 2.5)*a^b"]
)
def test_freeing_a_terms_numbers_keeps_its_values(text, widely):
    table, exact = table_of(text)
    term, values = freed(tw.parse_term(text), "c", widely)
    np.testing.assert_allclose(bind(term, values).evaluate(table), exact)


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("?(a)*?(bb)", "bb"),
        ("?(a)*y", "the target"),
        ("?(a", "position"),
        ("?()*a", "reads columns"),
        ("?(?(a))", "another unknown"),
        ("?(a - {k})", "constant to fit"),
        ("a*b", "nothing to find"),
        ("{k:c}*?(a)", "by='c'"),
        ("log(a - 3)*?(b)", "undefined"),
        ("+".join(["?(a)"] * 9), "at most 8"),
    ],
)
def test_a_faulty_template_is_refused_before_any_search(template, message, monkeypatch):
    monkeypatch.setattr("termwise.discovery.guided.task.Search", None)
    with pytest.raises(ValueError, match=message):
        tw.fit(table_of("a + b")[0], "y", template=template)


def test_the_tables_of_the_manual_are_what_their_script_writes(tmp_path):
    examples = Path(__file__).parents[1] / "examples"
    runpy.run_path(shutil.copy(examples / "make_guided.py", tmp_path), run_name="__main__")
    for name in "patients.csv", "cultures.csv":
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name), pd.read_csv(examples / name), rtol=2e-3)
