"""What the user knows of the answer: part of the form, its direction, and where it must hold."""

import numpy as np
import pytest
from oracles import abc, names, noise

import termwise as tw


def test_a_known_law_gets_its_constant_and_fit_finds_the_rest():
    table = abc(300)[0]
    table["conc"] = np.random.default_rng(2).uniform(0.01, 0.5, 300)
    target = 200 * table["conc"] / (0.06 + table["conc"]) + 4 * table["b"] + noise(1, 300)
    result = tw.fit(table, target, include=["conc/({K} + conc)"])
    assert result.constants["K"] == pytest.approx(0.06, rel=0.03)
    assert (result.equation.n_terms, result.equation.features) == (2, ("b", "conc"))
    assert abs(result.constants["K"] - 0.06) < 4 * result.standard_errors["K"] < 0.004


def test_an_extra_term_with_a_free_constant_is_a_candidate():
    table = abc(300)[0]
    target = 5 * np.sin(7.3 * table["a"]) + table["b"] + noise(0.1, 300)
    result = tw.fit(table, target, extra_terms=["sin({w}*a)"], operators=[])
    assert abs(result.constants["w"]) == pytest.approx(7.3, abs=0.01)


def test_an_included_constant_may_vary_by_level():
    table = abc(300)[0]
    table["state"] = np.tile(["on", "off"], 150)
    target = 10 * np.exp(-np.tile([0.3, 0.8], 150) * table["a"]) + noise(0.02, 300)
    result = tw.fit(table, target, include=["exp(-{k:state}*a)"])
    assert result.constants == pytest.approx({"k[on]": 0.3, "k[off]": 0.8}, rel=0.03)


def test_no_intercept():
    table = abc()[0]
    assert str(tw.fit(table, 3 * table["a"] * table["b"], intercept=False).equation) == "y = 3*a*b"
    result = tw.fit(table, 5 + table["a"] + noise(0.3), intercept=False)
    assert all(equation.intercept == 0 for equation in result.equations.values()) and result.cv_r2 > 0.85


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.filterwarnings("ignore:.*training range")
def test_monotone_holds_on_the_whole_domain(seed, direction):
    rng = np.random.default_rng(seed)
    table = {"age": rng.uniform(5, 60, 150), "z": rng.normal(size=150)}
    hump = direction * (table["age"] - 0.011 * table["age"] ** 2)
    target = hump * (1 + 0.1 * table["z"]) + rng.normal(size=150)
    result = tw.fit(table, target, monotone={"age": direction}, domain={"age": (3, 80)})
    assert result.cv_r2 > 0.6
    for equation in result.equations.values():
        for z in np.linspace(table["z"].min(), table["z"].max(), 5):
            curve = equation.predict({"age": np.linspace(3, 80, 400), "z": np.full(400, z)})
            assert (direction * np.diff(curve) >= -1e-12).all()


def test_a_column_that_goes_the_other_way_is_left_out():
    table = abc()[0]
    assert names(tw.fit(table, table["b"] - table["a"] + noise(0.3), monotone={"a": 1}).equation) == ["b"]


@pytest.mark.filterwarnings("ignore:.*training range")
def test_terms_are_defined_on_the_domain():
    table = abc()[0]
    result = tw.fit(table, np.log(table["a"]) + noise(0.01), domain={"a": (-2, 8)})
    assert np.isfinite(result.predict(table | {"a": np.linspace(-2, 8, 200)})).all() and result.cv_r2 > 0.99


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"a": 2}}, "monotone must be 1"),
        ({"monotone": {"q": 1}}, "no column 'q'"),
        ({"domain": {"a": (3, 1)}}, "domain of 'a'"),
        ({"monotone": {"a": 1}, "include": ["sin(3*a)"]}, "rises and falls"),
        ({"monotone": {"b": 1}, "include": ["a/b"]}, "goes against monotone"),
        ({"domain": {"a": (-1, 5)}, "include": ["log(a)"]}, "undefined"),
        ({"include": ["a/({K=1} + a)", "b/({K=2} + b)"]}, "K"),
    ],
)
def test_constraints_that_cannot_be_met_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        tw.fit(*abc(), **options)
