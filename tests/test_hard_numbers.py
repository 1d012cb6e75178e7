"""Numbers and names that break tools of this kind."""

import numpy as np
import pytest
from oracles import abc, names, noise
from samples import HOSTILE

import termwise as tw


@pytest.mark.parametrize(("y", "a", "b"), [(1, 1, 1), (1e-12, 1, 1), (1, 1e-9, 1), (1, 1, 1e9), (1e-12, 1e-9, 1e9)])
def test_any_scale_gives_the_same_term(y, a, b):
    table, target = abc()
    equation = tw.fit(table | {"a": table["a"] * a, "b": table["b"] * b}, target * y).equation
    assert names(equation) == ["a/b"]
    np.testing.assert_allclose([equation.intercept, *equation.weights], [2 * y, 3 * y * b / a], rtol=1e-9)
    assert float(str(equation).rpartition(" ")[2].partition("*")[0]) == pytest.approx(3 * y * b / a, rel=1e-4, abs=0)


def test_a_large_offset_leaves_the_errors_true():
    table, target = abc()
    target = target + 1e8 + noise(1e-4)
    result = tw.fit(table, target)
    assert names(result.equation) == ["a/b"]
    assert result.validation.rmse == pytest.approx(np.std(result.predict(table) - target), rel=0.05)
    found = tw.search(tw.Library(["a/b", "c"], table), target, penalty=0)
    assert found.rss[1] == pytest.approx(np.sum((found.best(1).predict(table) - target) ** 2), rel=1e-3)


@pytest.mark.parametrize(("start", "span"), [(1990, 30), (1.7e9, 1e5)])
def test_weights_that_nearly_cancel_are_right_as_printed(start, span):
    table = {"t": start + np.random.default_rng(0).uniform(0, span, 200)}
    target = 5 * ((table["t"] - start) / span - 0.4) ** 2 + noise(0.01)
    for equation in (tw.fit(table, target).equation, tw.fit_terms(["t", "t^2"], table, target)):
        printed, source = tw.parse_term(str(equation).partition(" = ")[2]).evaluate(table), {}
        exec(equation.to_python(), source)
        assert np.std(equation.predict(table) - target) < 0.012
        np.testing.assert_allclose(printed, equation.predict(table), rtol=0, atol=1e-4 * target.std())
        np.testing.assert_allclose(source["predict"](table), equation.predict(table), rtol=0, atol=1e-5)


def test_dtypes_and_layouts_do_not_matter_and_arrays_stay_unchanged():
    rng = np.random.default_rng(0)
    table = {"n": rng.integers(80_000, 99_000, 400, np.int32)[::2], "f": rng.uniform(1, 5, 200).astype(np.float32)}
    table["b"] = rng.random(200) < 0.5
    matrix = np.column_stack(list(table.values())).astype(float)
    target = (matrix[:, 0] / 1e4) ** 2 * matrix[:, 1] + 30 * matrix[:, 2] + noise(1)
    for values in (*table.values(), matrix, target):
        values.flags.writeable = False
    assert tw.fit(table, target).equation == tw.fit(dict(zip(table, matrix.T)), target).equation
    assert tw.fit(np.asfortranarray(matrix), target).equation == tw.fit(matrix, target).equation


def test_constant_and_copied_columns_change_nothing():
    table, target = abc()
    for extra in ({"k": np.full(200, 7.0)}, {"once": np.arange(200) == 3}, {"a2": table["a"].copy()}):
        assert str(tw.fit(table | extra, target).equation) == "y = 2 + 3*a/b"


@pytest.mark.parametrize("level", [0, 0.1, -3e9])
def test_a_constant_target_gives_the_intercept_alone(level):
    equation = tw.fit(abc()[0], np.full(200, level)).equation
    assert (equation.n_terms, equation.intercept) == (0, level)


@pytest.mark.parametrize("vocabulary", ["grown", "classic"])
def test_a_sum_of_ratios_has_no_dependent_terms(vocabulary):
    table, _ = abc()
    target = (table["a"] + table["b"]) / table["c"]
    result = tw.fit(table, target, penalty=0, vocabulary=vocabulary)
    np.testing.assert_allclose(result.predict(table), target)
    assert np.linalg.matrix_rank(tw.Library(result.equation.terms, table).matrix) == result.equation.n_terms <= 2


@pytest.mark.filterwarnings("error")
def test_a_square_across_zero():
    x = np.linspace(-2, 2, 201)
    assert str(tw.fit({"x": x}, x**2).equation) == "y = x^2"


@pytest.mark.parametrize(
    ("table", "target", "message"),
    [
        ({"a": [1, 2]}, [1, 2], "too few rows"),
        ({"a": []}, [], "no rows"),
        ({"a": [1, 2, 3]}, [1e-200, 0, 0], "'y' has values of about 1e-200; rescale"),
        ({"a": [1, 1, 1, 1]}, [1, 2, 3, 4], "no usable feature.*'a': constant"),
        ({"a": [1, 2, np.inf, 4]}, [1, 2, 3, 4], "'a' has an infinite value"),
    ],
)
def test_unusable_tables_name_the_cause(table, target, message):
    with pytest.raises(ValueError, match=message):
        tw.fit(table, target)


def test_more_features_than_rows_give_a_short_equation():
    x = np.random.default_rng(0).normal(size=(30, 300))
    assert names(tw.fit(x, 3 * x[:, 7] + noise(0.3, 30)).equation) == ["x7"]


def test_noise_explains_nothing():
    results = [tw.fit(rng.normal(size=(40, 20)), rng.normal(size=40)) for rng in map(np.random.default_rng, range(12))]
    assert np.mean([result.cv_r2 for result in results]) < 0.02
    assert sum(result.equation.n_terms == 0 for result in results) >= 9


@pytest.mark.parametrize("rows", [200, 400, 2000])
def test_a_rare_flag_is_found(rows):
    table, _ = abc(rows)
    table["flag"] = np.arange(rows) % 200 == 17
    assert names(tw.fit(table, 5 * table["flag"] + noise(0.01, rows)).equation) == ["flag"]


def test_whole_weights_are_repeated_rows_and_zero_is_no_row():
    table, target = abc()
    target, weights, fold = target + np.sin(table["c"]) + noise(0.3), np.arange(200) % 3, np.arange(200) % 4
    rows = np.repeat(np.arange(200), weights)
    repeated = tw.fit(
        {name: values[rows] for name, values in table.items()},
        target[rows],
        cv=[(fold[rows] != f, fold[rows] == f) for f in range(4)],
    )
    table["b"][weights == 0], target[weights == 0] = -1e300, 1e300
    weighted = tw.fit(table, target, sample_weight=weights, cv=[(fold != f, fold == f) for f in range(4)])
    assert weighted.equation.terms == repeated.equation.terms
    np.testing.assert_allclose(weighted.equation.weights, repeated.equation.weights, rtol=1e-9)
    assert weighted.cv_r2 == pytest.approx(repeated.cv_r2, rel=1e-9)


@pytest.mark.parametrize("pair", list(zip(HOSTILE[::6], HOSTILE[3::6])))
def test_awkward_names_survive_a_fit(pair):
    table, target = abc()
    table = dict(zip(pair, table.values()))
    text = str(tw.fit(table, target).equation)
    np.testing.assert_allclose(tw.parse_term(text.partition(" = ")[2]).evaluate(table), target)


def test_column_order_does_not_matter():
    table, target = abc()
    turned, target = dict(reversed(table.items())), target + noise(0.5)
    equation = tw.fit(table, target).equation
    assert tw.fit(turned, target).equation == equation
    np.testing.assert_array_equal(equation.predict(turned | {"extra": ["x"] * 200}), equation.predict(table))
    with pytest.raises(ValueError, match="no column 'b'"):
        equation.predict({"a": table["a"]})


def test_text_identifiers_and_gaps():
    table, target = abc()
    table |= {"kind": ["u", "v"] * 100, "serial": [f"S{row}" for row in range(200)]}
    table["gappy"] = np.where(np.arange(200) < 120, np.nan, table["c"] ** 2)
    result = tw.fit(table, target + 4 * (np.arange(200) % 2))
    assert (list(result.left_out_columns), result.n_rows) == (["serial"], 200)
    with pytest.warns(UserWarning, match=r"a/b is undefined on 1.*unseen.*'w'") as caught:
        predicted = result.predict({"a": [1, 1, 1], "b": [1, 0, 1], "kind": ["v", "u", "w"]})
    assert len(caught) == 1 and predicted[0] == pytest.approx(9) and np.isnan(predicted).tolist() == [0, 1, 0]
