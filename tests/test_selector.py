import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import collinear_problem, obeys_masks, ridge, standardise
from scipy import stats

import termwise as tw

seeds = st.integers(0, 10**6)
penalties = st.sampled_from([0, 0.3, 10])
STRATEGIES = ["classic", "thorough"]


def indices(found):
    return {size: subset.indices for size, subset in found.items()}


@given(seeds, penalties, st.sets(st.integers(0, 29), min_size=1, max_size=8), st.booleans())
def test_evaluate_equals_the_literal_fit(seed, penalty, subset, weighted):
    design, target, _ = collinear_problem(seed)
    weights = np.random.default_rng(seed).uniform(0.1, 3, len(target)) if weighted else None
    found = tw.Selector(design, target, penalty, sample_weight=weights).evaluate(subset)
    expected, rss, _ = ridge(design[:, sorted(subset)], target, penalty, weights)
    np.testing.assert_allclose(found.weights, expected, rtol=1e-6, atol=1e-8)
    assert found.rss == pytest.approx(rss, rel=1e-8)


def test_a_singular_subset_gets_the_weights_of_least_norm():
    design, target, _ = collinear_problem(0)
    found = tw.Selector(design, target, 0).evaluate([2, 3, 4])
    np.testing.assert_allclose(found.weights, np.linalg.pinv(design[:, 2:5], 1e-10) @ (target - target.mean()))


@given(seeds, penalties, st.sampled_from(STRATEGIES))
def test_subsets_obey_the_masks_and_report_their_true_rss(seed, penalty, strategy):
    design, target, groups = collinear_problem(seed)
    for size, subset in tw.Selector(design, target, penalty, groups).search(range(30), 7, strategy).items():
        chosen = design[:, subset.indices]
        assert len(subset.indices) == size
        assert obeys_masks(design, groups, subset.indices)
        assert subset.rss == pytest.approx(ridge(chosen, target, penalty)[1], rel=1e-8)
        assert np.linalg.matrix_rank(chosen, 1e-6) == size or (strategy == "classic" and penalty > 0)


@pytest.mark.parametrize("seed", range(8))
def test_thorough_finds_the_optimum_and_ranks_its_runners_up(seed):
    design, target, groups = collinear_problem(seed, terms=12)
    found = tw.Selector(design, target, 0.3, groups).search(range(12), 3, runners_up=2)
    for size in (1, 2, 3):
        allowed = [s for s in combinations(range(12), size) if obeys_masks(design, groups, s) and s != (2, 3, 4)]
        least = min(ridge(design[:, s], target, 0.3)[1] for s in allowed)
        ranking = [found[size], *found.runners_up[size]]
        assert found[size].rss == pytest.approx(least)
        assert len({subset.indices for subset in ranking}) == 3
        assert np.all(np.diff([subset.rss for subset in ranking]) >= -1e-9)


def test_required_terms_stay_and_costs_settle_near_ties():
    design, _, _ = collinear_problem(0)
    selector = tw.Selector(design, design[:, 0] + np.random.default_rng(1).normal(size=60), 0)
    for strategy in STRATEGIES:
        assert all(
            {20, 21} <= set(s.indices) for s in selector.search(range(20), 5, strategy, required=[20, 21]).values()
        )
    for cheap in (0, 1):
        assert selector.search([0, 1], 1, costs=0.2 * (np.arange(30) != cheap))[1].indices == (cheap,)


def keeps_signs(weights, signs):
    return bool(np.all((signs == 0) | (signs * weights > 0)))


@pytest.mark.parametrize("penalty", [0, 3])
@pytest.mark.parametrize("seed", range(8))
def test_signs_give_the_optimum_among_subsets_that_keep_them(seed, penalty):
    design, target, groups = collinear_problem(seed, terms=11)
    signs = np.random.default_rng(seed).integers(-1, 2, 11)
    found = tw.Selector(design, target, penalty, groups).search(range(11), 4, signs=signs)
    for size in range(1, 5):
        subsets = [s for s in combinations(range(11), size) if not {2, 3, 4} <= set(s)]
        fits = {s: ridge(design[:, s], target, penalty) for s in subsets}
        ranked = sorted((rss, s) for s, (weights, rss, _) in fits.items() if keeps_signs(weights, signs[list(s)]))
        least = next((rss for rss, s in ranked if obeys_masks(design, groups, s)), None)
        assert size not in found if least is None else found[size].rss == pytest.approx(least)


@given(seeds, penalties, st.sampled_from(STRATEGIES))
def test_every_subset_and_runner_up_keeps_its_signs(seed, penalty, strategy):
    design, target, groups = collinear_problem(seed)
    signs = np.random.default_rng(seed).integers(-1, 2, 30)
    found = tw.Selector(design, target, penalty, groups).search(range(30), 9, strategy, signs=signs, runners_up=2)
    for subset in [*found.values(), *(other for others in found.runners_up.values() for other in others)]:
        assert keeps_signs(ridge(design[:, subset.indices], target, penalty)[0], signs[list(subset.indices)])


def test_a_required_term_may_need_company_to_get_its_sign():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(200, 6))
    design[:, 0] += design[:, 1] + design[:, 2]
    selector = tw.Selector(design, design[:, :3] @ [1, -5, -5] + 0.1 * rng.normal(size=200), 0)
    found = selector.search(range(6), 3, required=[0], signs=[1, 0, 0, 0, 0, 0])
    assert indices(found) == {3: (0, 1, 2)}
    with pytest.raises(ValueError, match="no subset.*signs"):
        selector.search(range(3), 3, required=[1], signs=1)


@pytest.mark.parametrize(("seed", "noise", "scale"), [(0, 1, 1), (1, 1e-6, 1), (2, 0.1, 1e120), (3, 0.1, 1e-120)])
def test_single_precision_finds_what_double_precision_finds(seed, noise, scale):
    design, _, groups = collinear_problem(seed, rows=100, terms=300)
    rng = np.random.default_rng(seed)
    target = scale * (design[:, :8] @ rng.normal(size=8) + noise * rng.normal(size=100))
    # Signs hold a search to double precision, and this one binds only a constant column.
    selector = tw.Selector(np.column_stack([design, np.ones(100)]), target, 0.3, [*groups, -1])
    settings = {"costs": rng.uniform(0, 0.02, 301), "runners_up": 2}
    found = selector.search(range(301), 8, **settings)
    expected = selector.search(range(301), 8, signs=[0] * 300 + [1], **settings)
    assert len(found) == 8 and indices(found) == indices(expected)
    for size, others in found.runners_up.items():
        assert [other.indices for other in others] == [other.indices for other in expected.runners_up[size]]
        assert found[size].rss == pytest.approx(expected[size].rss, rel=1e-9, abs=0)


@pytest.mark.parametrize("limit", [0.9 - 1e-9, 0.9 + 1e-9])
def test_masks_and_dependence_are_exact_in_single_precision(limit):
    rng = np.random.default_rng(0)
    design = np.linalg.qr(standardise(rng.normal(size=(250, 200))))[0]
    design[:, 1] = 0.9 * design[:, 0] + np.sqrt(0.19) * design[:, 1]
    design[:, 4] = design[:, 2] + design[:, 3]
    target = design[:, :5] @ [30, -30, 5, 4, 3] + 1e-3 * rng.normal(size=250)
    found = tw.Selector(design, target, 1, max_correlation=limit).search(range(200), 6)
    assert ({0, 1} <= set(found[6].indices)) == (limit > 0.9)
    assert not any({2, 3, 4} <= set(subset.indices) for subset in found.values())


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_pickled_selector_gives_the_same_bits(strategy):
    design, target, groups = collinear_problem(4, rows=61, terms=150)
    design[:, 7] = 3
    selector = tw.Selector(design, target, 0.3, groups, np.arange(61) % 3, max_correlation=0.8)
    design[:] = 0
    restored = pickle.loads(pickle.dumps(selector))
    expected, found = (s.search(range(150), 6, strategy) for s in (selector, restored))
    assert indices(pickle.loads(pickle.dumps(found))) == indices(expected)
    assert [subset.rss for subset in found.values()] == [subset.rss for subset in expected.values()]
    assert restored.evaluate([1, 7, 9]).weights.tolist() == selector.evaluate([1, 7, 9]).weights.tolist()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_threads_and_the_memory_bound_change_nothing(strategy):
    design, target, groups = collinear_problem(1, rows=200, terms=45_000)
    pool = range(45_000)
    expected = tw.Selector(design, target, 0.3, groups).search(pool, 9, strategy)
    found = tw.Selector(design, target, 0.3, groups, memory_bytes=1 << 21).search(pool, 9, strategy, n_jobs=2)
    assert indices(found) == indices(expected)
    assert [subset.rss for subset in found.values()] == [subset.rss for subset in expected.values()]


def test_one_selector_serves_several_threads():
    design, target, groups = collinear_problem(2, terms=400)
    shared = tw.Selector(design, target, 0.3, groups, memory_bytes=1 << 16)

    def work(selector, turn):
        return indices(selector.search(range(300 + 100 * (turn % 2)), 6)), selector.evaluate([turn, 50]).rss

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(work, [shared] * 24, range(24)))
    assert found == [work(tw.Selector(design, target, 0.3, groups), turn) for turn in range(24)]


def test_progress_completes_and_a_time_limit_returns_the_best_so_far():
    design, target, _ = collinear_problem(3)
    selector, steps = tw.Selector(design, target, 0.3), []
    whole = selector.search(range(30), 8, progress=lambda done, total: steps.append((done, total)))
    cut = selector.search(range(30), 8, time_limit=0)
    assert steps == sorted(steps) and steps[-1][0] == steps[-1][1]
    assert (whole.stopped_early, cut.stopped_early, list(cut)) == (False, True, [1])


@given(seeds)
def test_screening_equals_the_plain_walk(seed):
    design, target, _ = collinear_problem(seed)
    values = np.column_stack([np.exp(design[:, :10]), design[:, 10:].round(1), design[:, :2]])
    pearson = np.abs([stats.pearsonr(column, target)[0] for column in values.T])
    spearman = np.abs([stats.spearmanr(column, target)[0] for column in values.T])
    strength = np.maximum(pearson, spearman) - 0.02 * (spearman - pearson > 0.05)
    alike, kept = np.abs(standardise(values).T @ standardise(values)) > 0.995 * len(target), []
    for j in np.argsort(-strength.round(12), kind="stable"):
        if not alike[j, kept].any():
            kept.append(j)
    np.testing.assert_allclose(strength[tw.guided_screen(values, target, 12)], strength[kept[:12]])
    assert tw.transform_gap(values[:, 0], target) == pytest.approx(spearman[0] - pearson[0])


DESIGN, TARGET, _ = collinear_problem(0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tw.Selector(DESIGN, TARGET[1:], 1), "target has length 59"),
        (lambda: tw.Selector(DESIGN, TARGET, 1, [0]), "groups has length 1"),
        (lambda: tw.Selector(DESIGN, TARGET, -1), "penalty"),
        (lambda: tw.Selector(DESIGN, TARGET, 1, sample_weight=-np.ones(60)), "weight"),
        (lambda: tw.Selector(np.where(np.arange(30) == 7, np.nan, DESIGN), TARGET, 1), "column 7"),
        (lambda: tw.Selector(DESIGN, TARGET * np.inf, 1), "target.*finite"),
        (lambda: tw.Selector(DESIGN, TARGET, 1).evaluate([30]), "30 is out of range"),
        (lambda: tw.Selector(DESIGN, TARGET, 1).evaluate([2**40]), "out of range"),
        (lambda: tw.Selector(DESIGN, TARGET, 1).search([-1], 2), "-1 is out of range"),
        (lambda: tw.Selector(DESIGN, TARGET, 1).search([], 2), "pool is empty"),
        (lambda: tw.Selector(DESIGN, TARGET, 1).search([0], 2, "quick"), "strategy"),
        (lambda: tw.Selector(DESIGN, TARGET, 1).search([0], 2, signs=[1]), "signs has length 1"),
        (lambda: tw.Selector(DESIGN, TARGET, 1).search([0], 2, signs=2), "signs must be"),
        (lambda: tw.Selector(DESIGN, TARGET, 1).search([0], 2, signs="+"), "signs must be"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((ValueError, IndexError), match=message):
        call()
