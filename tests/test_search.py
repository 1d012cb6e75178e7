import numpy as np
import pytest
from oracles import abc, names, noise, ridge

import termwise as tw


def test_the_classic_vocabulary():
    table, _ = abc()
    table = {"b": table["b"] + 1, "a": table["a"] - 3}
    library = tw.build_library(table, 2)
    assert library.names == ["a", "a^2", "b", "log(b)", "sqrt(b)", "1/b", "b^2", "a*log(b)", "a/log(b)"]
    assert library.feature_groups.tolist() == [-1] * 7 + [0, 0]
    np.testing.assert_allclose(library.matrix[:, -1], table["a"] / np.log(table["b"]))


def test_arities_add_sums_and_an_outlier_never_costs_a_plain_column():
    table = dict(zip("abcd", np.random.default_rng(0).uniform(2, 5, (4, 200))))
    assert "(log(a) + log(b))/log(c)" in tw.build_library(table, 3).names
    assert "(log(a) + log(b))/(log(c) + log(d))" in tw.build_library(table, 4).names
    table["a"][0] = 1e4
    assert {"a", "a^2"} & set(tw.build_library(table, 1).names) == {"a"}


def test_a_library_past_the_limit_is_refused_before_it_is_built():
    with pytest.raises(ValueError, match="limit.*lower max_arity"):
        tw.build_library(np.random.default_rng(0).uniform(2, 5, (50, 400)), 4)


@pytest.mark.parametrize("strategy", ["classic", "thorough"])
def test_equations_are_in_raw_units_and_have_the_reported_error(strategy):
    table, target = abc()
    target = target + noise(0.3)
    result = tw.search(tw.build_library(table), target, strategy, 5, 0.3, name="z")
    assert list(result.equations) == [1, 2, 3, 4, 5]
    assert (result.best(3).n_terms, result.best().name) == (3, "z")
    for size, equation in result.equations.items():
        values = tw.Library(equation.terms, table).matrix
        weights, rss, predict = ridge(values, target, 0.3)
        np.testing.assert_allclose(equation.standardized_weights, weights)
        np.testing.assert_allclose(equation.predict(table), predict(values))
        assert result.rss[size] == pytest.approx(rss)


def test_terms_can_be_required_and_features_kept_out():
    table, target = abc()
    library = tw.build_library(table)
    result = tw.search(library, target, max_terms=3, include=["c^2"], exclude=["b"], runners_up=1)
    for equation in [*result.equations.values(), result.runners_up[3][0][0]]:
        assert "c^2" in names(equation) and "b" not in equation.features
    with pytest.raises(ValueError, match="no column 'q'"):
        tw.search(library, target, exclude=["q"])


def test_signs_hold_in_the_equations_and_in_every_fold():
    table, _ = abc()
    target = 3 * table["a"] - 2 * table["b"] + table["c"] + noise(0.1)
    library = tw.Library(["c", "a", "b", "1/b"], table)
    settings = {"penalty": 0, "max_correlation": 1}
    assert names(tw.search(library, target, max_terms=2, **settings).best()) == ["a", "b"]
    assert names(tw.search(library, target, signs={"b": 1}, exclude=["c"], **settings).best()) == ["1/b", "a"]
    positive = tw.search(library, target, signs=1, **settings).best()
    assert names(positive) == ["1/b", "a", "c"] and min(positive.weights) > 0
    curve = tw.cross_validate_search(table, target, library=library, signs=1, **settings)
    assert max(curve) == 3 and 0.9 < curve[3].r2 < 0.99
    with pytest.raises(ValueError, match="term q, which is not in the library"):
        tw.search(library, target, signs={"q": 1})
    with pytest.raises(ValueError, match="no subset.*signs"):
        tw.search(library, target, signs={"a": -1}, include=["a"])


def test_dependent_terms_never_stand_together():
    table, _ = abc()
    library = tw.Library(["a/c", "b/c", "(a + b)/c", "a"], table)
    result = tw.search(library, library.matrix[:, 2], penalty=0, max_correlation=1)
    assert max(result.equations) == 3 and "a" in names(result.best())


def test_pruning_drops_idle_terms_simplifies_and_keeps_a_rare_flag():
    table, target = abc(1000)
    table["flag"] = np.arange(1000) < 5
    target = 1e-9 * (target + 5 * table["flag"] + noise(1e-4, 1000))
    equation = tw.fit_terms(["c", "(a/b)*c/c", "flag", "2*a/b"], table, target)
    pruned = tw.prune(equation, table, target, penalty=0)
    assert list(map(str, tw.selected_terms(pruned))) == ["a/b", "flag"]
    np.testing.assert_allclose(pruned.predict(table), target, rtol=1e-3)
    empty = tw.prune(tw.fit_terms(["c"], table, target), table, target, min_contribution=10)
    assert (empty.n_terms, empty.intercept) == (0, pytest.approx(target.mean()))


def test_fit_terms_over_many_blocks_with_weights():
    table, target = abc(20_000)
    weights = np.random.default_rng(2).uniform(0, 2, 20_000)
    equation = tw.fit_terms(["a", "log(b)"], table, target, 50, weights)
    values = np.column_stack([table["a"], np.log(table["b"])])
    np.testing.assert_allclose(equation.predict(table), ridge(values, target, 50, weights)[2](values), rtol=1e-9)
    with pytest.raises(ValueError, match=r"log\(a - 3\) is undefined"):
        tw.fit_terms(["log(a - 3)"], table, target)
