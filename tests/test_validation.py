import numpy as np
import pytest
from oracles import abc, noise, ridge
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit

import termwise as tw
from termwise.discovery.fit import fit_rows
from termwise.discovery.settings import FitSettings
from termwise.tables.dataset import prepare

ROWS = np.arange(60)
SITE, BATCH = ROWS // 10, ROWS % 4
PROTOCOLS = {
    "k-fold": ({"cv": KFold(4)}, list(KFold(4).split(ROWS))),
    "time series": ({"cv": TimeSeriesSplit(3)}, list(TimeSeriesSplit(3).split(ROWS))),
    "leave one out": ({"cv": "loo"}, [(row != ROWS, row == ROWS) for row in ROWS]),
    "one group": ({"groups": "site"}, [(s != SITE, s == SITE) for s in range(6)]),
    "group splitter": ({"groups": "site", "cv": GroupKFold(3)}, list(GroupKFold(3).split(ROWS, groups=SITE))),
    "two groups": (
        {"groups": ["site", "batch"]},
        [((s != SITE) & (b != BATCH), (s == SITE) & (b == BATCH)) for s in range(6) for b in range(4)],
    ),
}


def problem(huge=False):
    table, target = abc(60)
    if huge:
        table["c"][SITE == 2] *= 1e12
    return table | {"site": SITE, "batch": BATCH}, target + noise(0.5, 60)


def assert_same(scores, expected, target, weights):
    tested = ~np.isnan(expected)
    np.testing.assert_allclose(scores.predictions, expected, rtol=1e-8, atol=1e-8)
    errors, weights = (target - expected)[tested], weights[tested]
    variance = np.cov(target[tested], aweights=weights, ddof=0)
    assert scores.r2 == pytest.approx(1 - np.average(errors**2, weights=weights) / variance)
    assert scores.mae == pytest.approx(np.average(np.abs(errors), weights=weights))


@pytest.mark.parametrize("huge", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("protocol", PROTOCOLS)
class TestEqualsANaiveRefit:
    def weights(self, weighted):
        return np.random.default_rng(3).uniform(0.2, 3, 60) if weighted else np.ones(60)

    def test_fixed_form(self, protocol, weighted, huge):
        (table, target), (settings, splits), weights = problem(huge), PROTOCOLS[protocol], self.weights(weighted)
        equations = [tw.fit_terms(terms, table, target) for terms in (["c"], ["a/b", "c"], ["a", "log(b)", "c"])]
        curve = tw.cross_validate_fixed_form(
            equations, table, target, penalty=0.3, sample_weight=weights if weighted else None, **settings
        )
        for equation in equations:
            values, expected = tw.Library(equation.terms, table).matrix, np.full(60, np.nan)
            for train, test in splits:
                expected[test] = ridge(values[train], target[train], 0.3, weights[train])[2](values[test])
            assert_same(curve[equation.n_terms], expected, target, weights)

    @pytest.mark.parametrize("strategy", ["classic", "thorough"])
    def test_search(self, protocol, weighted, huge, strategy):
        (table, target), (settings, splits), weights = problem(huge), PROTOCOLS[protocol], self.weights(weighted)
        library = tw.Library(["a", "c", "log(b)", "a*b", "a/b^2", "b*c", "sin(a)"], table)
        search = {"strategy": strategy, "max_terms": 4, "penalty": 0.3, "pool_size": 6}
        curve = tw.cross_validate_search(
            table, target, n_jobs=2, library=library, sample_weight=weights if weighted else None, **settings, **search
        )
        expected = {size: np.full(60, np.nan) for size in range(1, 5)}
        for train, test in splits:
            seen, unseen = ({name: values[rows] for name, values in table.items()} for rows in (train, test))
            found = tw.search(tw.Library(library.terms, seen), target[train], sample_weight=weights[train], **search)
            for size in expected:
                expected[size][test] = found.best(size).predict(unseen)
        for size in expected:
            assert_same(curve[size], expected[size], target, weights)


def test_held_out_targets_do_not_reach_their_fold():
    table, target = problem()
    changed = np.where(SITE == 0, np.random.default_rng(5).uniform(1, 50, 60), target)
    for validate in (
        lambda y: tw.cross_validate_search(table, y, "site", max_terms=3)[3],
        lambda y: tw.fit(table, y, "site", n_terms=2, penalty=0, vocabulary="classic").validation,
    ):
        before, after = validate(target), validate(changed)
        assert before.fold_terms[0] == after.fold_terms[0]
        np.testing.assert_allclose(before.predictions[:10], after.predictions[:10], rtol=1e-13)


def test_clip_frequencies_and_fold_scores():
    table, target = problem(huge=True)
    scores = tw.cross_validate_search(table, target, "site", clip=True, max_terms=3, include=["c"])[3]
    for site in range(6):
        seen, predicted = target[site != SITE], scores.predictions[site == SITE]
        assert seen.min() <= predicted.min() and predicted.max() <= seen.max()
        assert scores.fold_rmse[site] == pytest.approx(np.sqrt(np.mean((predicted - target[site == SITE]) ** 2)))
    assert scores.term_frequency[tw.parse_term("c")] == 1
    assert sum(scores.term_frequency.values()) == pytest.approx(3)
    assert (scores.worst_fold_r2, scores.median_fold_r2) == (scores.fold_r2.min(), np.median(scores.fold_r2))


def test_a_fold_in_which_a_term_is_undefined_counts_against_the_form():
    table, target = problem()
    equation = tw.fit_terms(["a/b", "log(c)"], table, target)
    sound = tw.cross_validate_fixed_form(equation, table, target, "site")[2]
    table["c"][SITE == 1] = -1
    broken = tw.cross_validate_fixed_form(equation, table, target, "site")[2]
    assert (broken.n_folds, broken.n_undefined) == (6, 10)
    assert -np.inf < broken.r2 < sound.r2 - 0.5


def test_generators_text_labels_and_a_group_of_one_row():
    table, target = problem()
    equation = tw.fit_terms(["a/b"], table, target)
    splits = list(ShuffleSplit(4, test_size=0.3, random_state=0).split(ROWS))
    codes = np.where(ROWS == 0, 9, SITE)
    for one, other in (
        ({"cv": iter(splits)}, {"cv": splits}),
        ({"groups": [f"s{c}" for c in codes]}, {"groups": codes}),
    ):
        first, second = (tw.cross_validate_fixed_form(equation, table, target, **s)[1] for s in (one, other))
        assert first.r2 == second.r2 and np.isfinite(first.fold_r2).all()
    assert tw.fit(table, target, cv=iter(splits)).cv_r2 == tw.fit(table, target, cv=splits).cv_r2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cv": 61}, "need at least 61 rows, but the table has 60"),
        ({"cv": 7, "groups": "site"}, "need at least 7 groups, but the table has 6"),
        ({"groups": np.zeros(60)}, "at least 2 groups"),
        ({"cv": [(ROWS, ROWS[:5])]}, "trains on a row that it tests"),
        ({"cv": list(KFold(4).split(ROWS)), "groups": "site"}, "group on both sides"),
    ],
)
@pytest.mark.parametrize("validate", [tw.fit, tw.cross_validate_search])
def test_impossible_folds_say_what_is_needed(validate, settings, message):
    with pytest.raises(ValueError, match=message):
        validate(*problem(), **settings)


def test_scores_are_undefined_when_no_fold_ran():
    table, target = abc(60)
    scores = fit_rows(prepare(table, target), FitSettings(validate=False, max_terms=2, effort=0.01)).validation
    assert np.isnan([scores.r2, scores.r2_error, scores.rmse, scores.median_fold_r2]).all()
