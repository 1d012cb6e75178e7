"""`fit(..., by=...)`, and the mixed model beneath it."""

import pickle

import numpy as np
import pytest

import termwise as tw
from termwise.discovery.guided import validation
from termwise.discovery.guided.forms import Candidate
from termwise.discovery.guided.mixed import LevelRows
from termwise.tables.dataset import prepare


def decays(sizes, seed=0):
    """Levels of these sizes, with an amplitude and a rate of their own, and one plateau."""
    random = np.random.default_rng(seed)
    codes = np.repeat(np.arange(len(sizes)), sizes)
    t = np.concatenate([np.linspace(0.2, 10, size) for size in sizes])
    amplitudes, rates = random.normal(8, 1.5, len(sizes)), random.lognormal(-0.7, 0.3, len(sizes))
    y = 2 + amplitudes[codes] * np.exp(-rates[codes] * t) + random.normal(0, 0.05, len(t))
    return {"t": t, "unit": np.array([f"u{code}" for code in codes]), "dose": 1.0 + codes % 3, "y": y}, rates


@pytest.fixture(scope="module")
def found():
    table, rates = decays([10] * 8 + [1])
    return table, rates, tw.fit(table, "y", by="unit", cv=2)


@pytest.mark.parametrize("seed", range(6))
def test_a_linear_mixed_model_has_the_constants_and_errors_of_the_dense_equations(seed):
    random = np.random.default_rng(seed)
    levels = 5 + 3 * seed
    codes = np.repeat(np.arange(levels), random.integers(1, 12, levels))
    x, z, weights = random.normal(size=len(codes)), random.normal(size=len(codes)), random.uniform(1, 3, len(codes))
    y = random.normal(3, 2, levels)[codes] + random.normal(1, 2, levels)[codes] * x + 2 * z
    y += random.normal(0, 0.2, len(x)) / np.sqrt(weights)
    starts = dict.fromkeys("abc", np.ones(1))
    rows = LevelRows(prepare({"x": x, "z": z}, y, sample_weight=weights), codes)
    fitted = rows.fit(Candidate(tw.parse_term("{a} + {b}*x + {c}*z"), starts, 0), thorough=True)
    assert list(fitted.spreads) == ["a", "b"]

    own = np.eye(levels)[codes]
    design = np.column_stack([np.ones(len(x)), x, z, own, own * x[:, None]])
    prior = np.repeat([0, *(fitted.spreads[name] ** -2 for name in "ab")], [3, levels, levels])
    covariance = np.linalg.inv(design.T * weights @ design / fitted.outcome.dispersion + np.diag(prior))
    solution = covariance @ (design.T @ (weights * y)) / fitted.outcome.dispersion
    slopes = np.eye(len(prior))[1] + np.eye(len(prior))[3 + levels :]
    shared, private = (root[:-1, 1] for root in fitted.roots)
    np.testing.assert_allclose(fitted.candidate.starts["b"][:-1], slopes @ solution, atol=0.01)
    np.testing.assert_allclose(
        shared @ shared.T + np.diag((private**2).sum(axis=1)), slopes @ covariance @ slopes.T, atol=1e-6, rtol=1e-3
    )


def test_one_form_is_found_with_the_constants_that_differ(found):
    _, rates, result = found
    assert result.curve_name == "decay_to_plateau" and result.spreads.keys() == {"excess", "rate"}
    assert result.constants["plateau"] == pytest.approx(2, abs=0.05) and result.cv_r2 > 0.8
    errors = [
        (result.constants[f"rate[u{at}]"] - rates[at]) / result.standard_errors[f"rate[u{at}]"] for at in range(9)
    ]
    assert np.abs(errors).max() < 3.5
    assert result.left_out_columns == {"dose": "constant within each level of 'unit'"}


def test_a_level_of_one_row_is_shrunk_and_a_new_level_is_typical(found):
    *_, result = found
    assert abs(result.constants["rate[u8]"] - result.typical["rate"]) < result.spreads["rate"]
    assert result.standard_errors["rate[u8]"] > 5 * result.standard_errors["rate[u0]"]
    with pytest.warns(UserWarning):
        value = result.predict({"t": [2.0], "unit": ["new"]})
    typical = result.typical
    assert value == pytest.approx(
        result.constants["plateau"] + typical["excess"] * np.exp(-2 * typical["rate"]), rel=0.01
    )


def test_the_errors_of_two_levels_are_mostly_their_own(found):
    *_, result = found
    difference, errors = result.derive("{rate[u0]} - {rate[u1]}"), result.standard_errors
    assert difference.standard_error == pytest.approx(np.hypot(errors["rate[u0]"], errors["rate[u1]"]), rel=0.2)
    assert np.diag(result.covariance) == pytest.approx(np.square(list(errors.values())))


def test_a_gross_error_is_discounted_and_relative_noise_gives_the_mean():
    table, _ = decays([10] * 6)
    table["y"][17] += 30
    result = tw.fit(table, "y", by="unit", template="{c} + {a}*exp(-{k}*t)", cv=2)
    assert result.outliers.tolist() == [17] and result.constants["c"] == pytest.approx(2, abs=0.05)
    table, _ = decays([200] * 10)
    table["y"] = 3 * table["t"] * np.random.default_rng(0).gamma(4, 1 / 4, 2000)
    result = tw.fit(table, "y", by="unit", template="{a}*t", cv=2)
    assert result.loss == "relative" and result.constants["a"] == pytest.approx(3, rel=0.04)


def test_the_result_is_saved_exported_and_pickled(found, tmp_path):
    table, _, result = found
    result.equation.save(tmp_path / "model.json")
    expected = result.predict(table)
    np.testing.assert_array_equal(tw.Equation.load(tmp_path / "model.json").predict(table), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(result)).predict(table), expected)
    low, high = result.confidence_band(table)
    assert (low < expected).all() and np.median(high - low) < 0.15 and "CASE" in result.equation.to_sql()


def test_each_fold_scores_what_fit_finds_on_its_rows_alone(monkeypatch):
    table, _ = decays([8] * 4, seed=1)
    train, test = np.flatnonzero(np.arange(32) % 3 != 1), np.flatnonzero(np.arange(32) % 3 == 1)
    result = tw.fit(table, "y", by="unit", cv=[(train, test)], n_jobs=2)
    monkeypatch.setattr("termwise.discovery.guided.fit.run_fold", lambda *_: None)
    alone = tw.fit({name: cells[train] for name, cells in table.items()}, "y", by="unit")
    expected = alone.equation.formula.evaluate({name: cells[test] for name, cells in table.items()})
    np.testing.assert_allclose(result.validation.predictions[test], expected, rtol=5e-3)


def test_folds_spread_each_level_and_keep_copies_together():
    table, _ = decays([10] * 7)
    rows = prepare({name: np.tile(cells, 2) for name, cells in table.items()}, "y", keep_gaps=True)
    folds = validation.guided_folds(rows, "unit", None, 0)
    for fold in range(5):
        block = folds.block(fold)
        assert np.bincount(rows.codes["unit"][block]).tolist() == [4] * 7 and len(set(block % 70)) == 14


def test_more_levels_than_a_given_form_may_have_and_held_out_levels():
    table, rates = decays([6] * 1100)
    template = "{c} + {a}*exp(-{k}*t)"
    result = tw.fit(table, "y", groups="unit", by="unit", template=template, cv=2)
    assert result.spreads.keys() == {"a", "k"} and result.fold_scheme == "groups" and result.cv_r2 < 0.96 < result.r2
    assert np.corrcoef([result.constants[f"k[u{at}]"] for at in range(1100)], rates)[0, 1] > 0.95


def test_levels_that_do_not_differ_share_every_constant():
    x = np.tile(np.linspace(1, 9, 8), 6)
    table = {"x": x, "batch": np.repeat(np.arange(6), 8), "y": 3 * x + np.random.default_rng(1).normal(0, 0.1, 48)}
    table["x"][5] = np.nan
    result = tw.fit(table, "y", by="batch", template="{a} + {b}*x")
    assert not result.spreads and result.equation.features == ("x",)
    assert result.left_out_rows == {"a missing value in 'x'": 1}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"by": "unt"}, "unt"),
        ({"by": "y"}, "the target"),
        ({"by": "unit", "ignore": ["t"]}, "change within a level"),
        ({"by": "unit", "ignore": ["unit"]}, "ignore leaves out"),
        ({"by": "unit", "monotone": {"t": -1}}, "monotone cannot go with by"),
    ],
)
def test_faulty_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        tw.fit(decays([5] * 3)[0], "y", **settings)


def test_columns_to_ignore_may_come_from_an_iterator():
    table, _ = decays([10] * 4)
    table["leak"] = 2 * table["y"]
    assert "leak" not in tw.fit(table, "y", by="unit", ignore=iter(["leak"]), cv=2).equation.features
