"""EquationTransformer, and the recipes of docs/bridges.md."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
import sympy
from oracles import abc, noise
from pyomo.core.expr.calculus.derivatives import differentiate
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import termwise as tw

PAGE = (Path(__file__).parents[1] / "docs" / "bridges.md").read_text(encoding="utf-8")
# These need a solver or JAX, so the page marks them "py", which tests/test_docs.py leaves alone.
SOLVING, DIFFERENTIATING = re.findall(r"(?ms)^```py\n(.*?)^```", PAGE)


@estimator_checks.parametrize_with_checks([tw.EquationTransformer(max_terms=2, operators=["product"], effort=0.1)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ["transformer_get_feature_names_out_pandas", "set_output_transform_pandas"])
def test_scikit_learn_checks_of_names(name):
    getattr(estimator_checks, f"check_{name}")("EquationTransformer", tw.EquationTransformer(max_terms=2, effort=0.1))


def test_the_features_are_the_terms():
    table, target = abc()
    frame, kind = pd.DataFrame(table).assign(kind=["u", "v"] * 100), np.arange(200) % 2
    transformer = tw.EquationTransformer().set_output(transform="pandas")
    features = transformer.fit_transform(frame, target + kind)
    assert list(features) == list(map(str, transformer.estimator_.equation_.terms))
    np.testing.assert_allclose(features["a/b"], frame.a / frame.b)
    assert LinearRegression().fit(features, target + kind).score(features, target + kind) == pytest.approx(1)
    with pytest.warns(UserWarning, match="1 of 2 rows get NaN for 'a/b'"):
        assert transformer.transform(frame[:2].assign(b=[0, 1]))["a/b"].isna().tolist() == [True, False]


def test_noise_gives_one_constant_feature():
    transformer = tw.EquationTransformer(n_terms=0)
    np.testing.assert_array_equal(transformer.fit_transform(pd.DataFrame(abc()[0]), noise(1)), np.ones((200, 1)))


def test_labels_give_the_terms_of_every_class():
    table = pd.DataFrame(abc()[0])
    labels = np.where(table.c > 4, "high", np.where(np.abs(table.a - 3) < 1, "inside", "outside"))
    pipeline = make_pipeline(tw.EquationTransformer(max_terms=4, cv=2), LogisticRegression(C=100, max_iter=1000))
    assert cross_val_score(pipeline, table, labels, cv=2).mean() > 0.85
    with pytest.raises(ValueError, match="exposure applies only to a target of numbers"):
        tw.EquationTransformer(exposure="b").fit(table, labels)


@pytest.fixture(scope="module")
def page():
    scope = {}
    for block in re.findall(r"(?ms)^```python\n(.*?)^```", PAGE):
        exec(block, scope)
    return scope


def true_slopes(heat, time):
    return np.transpose([2 * heat - 12 / (time * heat**2), 2 - 12 / (heat * time**2)])


def test_pyomo_has_the_value_and_the_slopes(page):
    model = page["model"]
    assert pyo.value(model.cost) == pytest.approx(page["equation"].predict({"heat": [3], "time": [3]})[0])
    slopes = differentiate(model.cost.expr, wrt_list=[model.x["heat"], model.x["time"]])
    np.testing.assert_allclose(slopes, true_slopes(3, 3), rtol=0.02)


def test_pyomo_finds_the_optimum(page, capsys):
    if not pyo.SolverFactory("ipopt").available(exception_flag=False):
        pytest.skip("Ipopt is not installed")
    exec(SOLVING, {**page, "model": page["model"].clone()})
    assert capsys.readouterr().out.strip() == SOLVING.split("# ")[-1].strip()


def test_pyomo_takes_the_smooth_functions_and_a_level():
    terms = [
        "log(a)*sqrt(b)",
        "exp(-a/b)",
        "tanh(a)*sin(b)",
        '[seal = "packing"]*a^1.5',
        'lookup(seal, "lip": 2, other: 1)',
    ]
    equation = tw.Equation(1, terms, [1, 2, 3, 4, 5], transform="inverse")
    function = sympy.lambdify(["a", "b"], equation.to_sympy().subs("seal", sympy.core.symbol.Str("packing")), [pyo])
    model = pyo.ConcreteModel()
    model.a, model.b = pyo.Var(initialize=2), pyo.Var(initialize=3)
    expected = equation.predict({"a": [2], "b": [3], "seal": ["packing"]})[0]
    assert pyo.value(function(model.a, model.b)) == pytest.approx(expected)


def test_jax_has_the_gradients(page):
    jax = pytest.importorskip("jax")
    exec(DIFFERENTIATING, scope := dict(page))
    np.testing.assert_allclose(scope["slopes"], true_slopes(page["runs"].heat, page["runs"].time), atol=0.1)
    hinged = tw.Equation(1, ["max(0, a - 2)^2"], [3], bounds=(0, 20))
    slope = jax.jit(jax.vmap(jax.grad(sympy.lambdify(["a"], hinged.to_sympy(), "jax"))))
    np.testing.assert_allclose(slope(np.array([1.0, 3, 9])), [0, 6, 0])
