"""Weights for given terms: `fit_terms` and `Equation.refit`."""

import numpy as np
import pytest

import termwise as tw

_rng = np.random.default_rng(0)
TABLE = {"a": _rng.uniform(1, 5, 200), "b": _rng.uniform(1, 5, 200), "hours": _rng.uniform(1, 9, 200)}
DESIGN = np.column_stack([np.ones(200), TABLE["a"], np.log(TABLE["b"])])


def test_refit_leaves_out_rows_with_gaps_that_it_has_no_stand_in_for():
    table = {name: cells.copy() for name, cells in TABLE.items()}
    y = 1 + 2 * table["a"] + 3 * table["b"]
    table["a"][:10] = table["hours"][50:] = y[10:15] = np.nan
    table["b"][20:40], y[20:40] = np.nan, 10 + 2 * table["a"][20:40]
    with pytest.warns(UserWarning, match="5 for no target value, 10 for a missing value in 'a'$"):
        equation = tw.Equation(0, ["a", "fill(b, 3)"], [1, 1]).refit(table, y)
    np.testing.assert_allclose([equation.intercept, *equation.weights], [1, 2, 3])
    assert equation.ranges["a"] == (np.nanmin(table["a"][15:]), np.nanmax(table["a"][15:]))


def test_a_term_that_is_undefined_on_a_complete_row_is_an_error():
    with pytest.raises(ValueError, match=r"log\(a - 2\) is undefined"):
        tw.fit_terms(["log(a - 2)"], TABLE, "b")


def test_weights_act_as_repeated_rows():
    counts, form = np.arange(200) % 3, tw.Equation(0, ["a"], [1])
    repeated = {name: np.repeat(cells, counts) for name, cells in TABLE.items()}
    np.testing.assert_allclose(form.refit(TABLE, "b", sample_weight=counts).weights, form.refit(repeated, "b").weights)


def test_logistic_weights_solve_the_likelihood_equations_and_refit_keeps_the_loss():
    outcome = np.random.default_rng(1).random(200) < 1 / (1 + np.exp(3 - TABLE["a"]))
    labels = np.where(outcome, "yes", "no")
    equation = tw.fit_terms(["a", "log(b)"], TABLE, labels, loss="logistic")
    np.testing.assert_allclose(DESIGN.T @ (outcome - equation.predict(TABLE)), 0, atol=1e-6)
    assert (equation.transform, equation.classes) == ("logit", ("no", "yes"))
    assert equation.refit(TABLE, labels) == equation
    assert tw.prune(equation, TABLE, labels, penalty=0).loss == "logistic"


def test_poisson_weights_solve_the_likelihood_equations_with_an_exposure():
    counts = np.random.default_rng(1).poisson(TABLE["hours"] * np.exp(0.3 * TABLE["a"] - 2))
    equation = tw.fit_terms(["a", "log(b)"], TABLE, counts, exposure="hours")
    np.testing.assert_allclose(DESIGN.T @ (counts - equation.predict(TABLE)), 0, atol=1e-5)
    assert (equation.transform, equation.loss) == ("log", "poisson")
    held_out = tw.cross_validate_fixed_form(equation, TABLE, counts, penalty=0)[2].predictions
    assert np.corrcoef(held_out, equation.predict(TABLE))[0, 1] > 0.98
