import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import abc, names, noise
from sklearn.metrics import r2_score

import termwise as tw


def friedman(rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, (rows, 8))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    return x, y + rng.normal(size=rows)


def nodes(term):
    return [term, *(node for arg in term.args for node in nodes(arg))]


def operators(equation):
    return {node.op for term in equation.terms for node in nodes(term)}


def test_the_score_and_the_intervals_hold_on_fresh_rows():
    result, (x, y) = tw.fit(*friedman(800, 0)), friedman(5000, 1)
    low, high = result.predict_interval(x, 0.9)
    assert r2_score(y, result.predict(x)) == pytest.approx(result.cv_r2, abs=0.015)
    assert result.cv_r2 > 0.94 > 0.8 > result.linear_cv_r2
    assert 0.86 < np.mean((low <= y) & (y <= high)) < 0.95
    assert result.equation.features == ("x0", "x1", "x2", "x3", "x4")
    assert list(result.curve) == list(result.equations)
    assert all(size == equation.n_terms for size, equation in result.equations.items())
    assert result.equations[result.equation.n_terms] is result.equation
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_knots_and_levels_read_as_such():
    table, _ = abc(500)
    table["kind"] = np.random.default_rng(4).choice(["red", "green", "blue"], 500)
    target = 4 * np.maximum(table["a"] - 3.2, 0) + 2 * table["b"] * (table["kind"] == "red") + noise(0.05, 500)
    result = tw.fit(table, target)
    assert names(result.equation) == ['b*[kind = "red"]', "max(0, a - 3.2)"]
    assert result.stability == (1, 1)


@pytest.mark.parametrize("seed", range(4))
def test_a_plain_noisy_table_gets_no_sines_and_stays_defined_a_little_outside(seed):
    table, _ = abc(400, seed)
    target = 30 + 8 * np.sqrt(table["a"]) * table["b"] + 5 * np.log(table["c"]) + noise(6, 400, seed)
    equation = tw.fit(table, target).equation
    outside = dict(zip("abc", np.random.default_rng(9).uniform(0.8, 5.4, (3, 5000))))
    assert not operators(equation) & {"sin", "cos"}
    assert equation.predict(outside).min() > 0 and equation.predict(outside).max() < 200


def test_settings_shape_the_equation():
    x, y = friedman(400, 0)
    for length in (0, 1, 9):
        assert tw.fit(x, y, n_terms=length).equation.n_terms == length
    assert max(tw.fit(x, y, max_terms=2).equations) == 2
    assert operators(tw.fit(x, y, operators=["product"]).equation) <= {"column", "constant", "add", "mul", "pow"}
    assert operators(tw.fit(x, y, operators=[]).equation) <= {"column", "constant", "add", "mul"}
    assert max(term.size for term in tw.fit(x, y, max_term_size=4).equation.terms) <= 4
    assert "x7^2" in names(tw.fit(x, y, include=["x7^2"]).equation)
    assert "sin(pi*x0*x1)" in names(tw.fit(x, y, extra_terms=["sin(pi*x0*x1)"], operators=["power"]).equation)
    assert not {"x0", "x3"} & set(tw.fit(x, y, ignore=["x0", "x3"]).equation.features)
    shrunk = tw.fit(x, y, penalty=400)
    assert shrunk.penalty == 400 and shrunk.predict(x).std() < 0.7 * y.std()


@pytest.mark.parametrize("length", [2, 3, 6])
def test_a_fixed_length_keeps_an_exact_law(length):
    result = tw.fit(*abc(), n_terms=length)
    assert list(result.equations) == list(range(length + 1)) and "a/b" in names(result.equation)


def test_many_linear_columns_leave_room_for_a_product():
    x = np.random.default_rng(0).normal(size=(500, 25))
    equation = tw.fit(x, x.sum(axis=1) + 3 * x[:, 0] * x[:, 1] + noise(0.5, 500)).equation
    assert len(equation.features) == 25 and operators(equation) <= {"column", "constant", "add", "mul"}


def test_more_included_terms_than_the_usual_length():
    x = np.random.default_rng(0).uniform(1, 2, (300, 25))
    result = tw.fit(x, x.sum(axis=1) + 9 * x[:, 0] * x[:, 1] + noise(0.1, 300), include=[f"x{j}" for j in range(25)])
    assert result.equation.n_terms == 26 and result.cv_r2 > 0.999


def test_a_step_and_two_seasons():
    day = np.arange(730.0)
    assert operators(tw.fit({"day": day}, 3.0 * (day > 300) + noise(0.1, 730)).equation) >= {"step"}
    result = tw.fit({"day": day}, 5 * np.sin(2 * np.pi * day / 365) + np.cos(2 * np.pi * day / 7) + noise(0.3, 730))
    assert result.equation.n_terms == 2 and result.cv_r2 > 0.99


def test_one_term_per_combination_is_the_default():
    table, _ = abc()
    target = table["a"] * table["b"] + 9 * table["a"] ** 2 / table["b"] ** 2
    sets = [term.features for term in tw.fit(table, target).equation.terms if len(term.features) > 1]
    assert len(sets) == len(set(sets))
    assert tw.fit(table, target, one_term_per_combination=False).cv_r2 > 1 - 1e-12


def test_the_classic_vocabulary_also_has_raw_ratios():
    assert str(tw.fit(*abc(), vocabulary="classic").equation) == "y = 2 + 3*a/b"


def test_frames_give_what_a_mapping_gives():
    table, target = abc()
    table |= {"kind": ["u", "v"] * 100, "y": target + np.arange(200) % 2 + noise(0.1)}
    assert tw.fit(pd.DataFrame(table), "y").equation == tw.fit(pl.DataFrame(table), "y").equation
    assert tw.fit(pd.DataFrame(table), "y").equation == tw.fit(table, "y").equation


def test_groups_stay_whole():
    site = np.arange(300) // 10
    offsets = np.random.default_rng(0).normal(size=(2, 30))
    table, target = {"code": offsets[0][site]}, offsets[1][site] + noise(0.1, 300)
    assert tw.fit(table, target, groups=site).cv_r2 < 0.1 < 0.4 < tw.fit(table, target).cv_r2
    assert tw.fit(table, target, groups=[site, np.arange(300) % 10]).validation.n_folds == 25


def test_a_large_table_is_searched_on_a_sample_and_weighted_by_every_row():
    table, target = abc(60_000)
    table["c"][12_345] = -1
    target += np.log(np.abs(table["c"])) + noise(0.5, 60_000)
    result = tw.fit(table, target, penalty=0)
    assert 20_000 <= result.n_searched_rows < 21_000 and result.n_rows == 60_000
    assert np.std(result.predict(table) - result.equation.refit(table, target).predict(table)) < 0.005
    assert np.isfinite(result.predict(table)).all() and "sample of 20," in str(result)


@pytest.mark.parametrize("gap", [0, 1e-3])
def test_an_unsampled_row_at_a_pole_does_not_cost_the_equation_its_score(gap):
    table = abc(60_000)[0]
    table["a"] += table["b"]
    target = 3 / (table["a"] - table["b"]) + table["c"] + noise(0.01, 60_000)
    table["a"][12_345], table["b"][12_345] = 2.9 + gap, 2.9
    steps = []
    result = tw.fit(table, target, progress=lambda done, total: steps.append(done))
    kept = np.delete(np.arange(60_000), result.outliers)
    explained = r2_score(target[kept], result.predict({name: values[kept] for name, values in table.items()}))
    assert explained > 0.98 and abs(result.cv_score - explained) < 0.02 and set(result.outliers) <= {12_345}
    assert steps == sorted(steps)


def test_progress_and_the_time_limit():
    steps = []
    assert not tw.fit(*friedman(300, 0), progress=lambda *step: steps.append(step)).stopped_early
    assert steps == [(done, 6) for done in range(1, 7)]
    cut = tw.fit(*friedman(300, 0), time_limit=0)
    assert cut.stopped_early and cut.equation.n_terms >= 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_terms": -1}, "n_terms must be at least 0"),
        ({"n_terms": 10**6}, "past the limit"),
        ({"penalty": -1}, "penalty"),
        ({"operators": ["tan"]}, "one of product.*not 'tan'"),
        ({"vocabulary": "huge"}, "vocabulary"),
        ({"transform": "cube"}, "transform"),
        ({"extra_terms": ["a*q"]}, "no column 'q'"),
        ({"extra_terms": ["y^2"]}, "it is the target"),
        ({"extra_terms": ["log(a - 3)"]}, "undefined"),
        ({"include": ["a", "2*a"]}, "depends linearly"),
        ({"time_limit": -1}, "time_limit"),
    ],
)
def test_bad_settings_are_named(options, message):
    table, target = abc()
    with pytest.raises(ValueError, match=message):
        tw.fit(table | {"y": target}, "y", **options)


@settings(max_examples=80)
@given(st.integers(0, 10**6), st.sampled_from([3, 4, 7, 12, 40, 130]), st.booleans())
def test_any_table_gives_a_finite_equation_that_reads_back(seed, rows, weighted):
    rng = np.random.default_rng(seed)
    kinds = [
        rng.normal(size=rows),
        rng.lognormal(0, 4, rows),
        rng.integers(0, 3, rows),
        1.7e9 + rng.uniform(0, 1e3, rows),
        -rng.uniform(0, 1, rows) * 1e-30,
        np.arange(rows) == 1,
        rng.uniform(1, 2, rows) * 1e40,
    ]
    table = {f"c{j}": kinds[j] for j in {0, *rng.choice(7, 3)}}
    target = np.prod([kinds[j] for j in rng.choice(7, 2)], axis=0) + kinds[rng.integers(7)]
    result = tw.fit(table, target, sample_weight=rng.uniform(0.01, 5, rows) if weighted else None)
    assert result.cv_r2 <= 1 and np.isfinite(result.cv_r2)
    assert np.isfinite(result.predict(table)).all()
    assert tw.Equation.from_dict(result.to_dict()["model"]) == result.equation
