import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from oracles import abc, names, noise
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import termwise as tw


@parametrize_with_checks([tw.EquationRegressor()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_names_and_text(frame):
    table, target = abc()
    table["kind"] = ["u", "v"] * 100
    target = target + np.arange(200) % 2
    model = pickle.loads(pickle.dumps(tw.EquationRegressor().fit(frame(table), target)))
    assert list(model.feature_names_in_) == list(table)
    assert model.equation_.features == ("a", "b", "kind") and model.equations_[2] == model.equation_
    np.testing.assert_allclose(model.predict(frame(dict(reversed(table.items())))), target)


def test_it_is_fit_with_weights_and_groups():
    table, target = abc()
    extras = {"sample_weight": np.arange(200) % 3, "groups": np.arange(200) // 25}
    model = tw.EquationRegressor(max_terms=3).fit(pd.DataFrame(table), target + noise(1), **extras)
    result = tw.fit(table, target + noise(1), max_terms=3, **extras)
    assert (model.equation_, model.cv_r2_) == (result.equation, result.cv_r2)


def test_pipeline_and_grid_search():
    table, target = abc()
    pipeline = make_pipeline(MinMaxScaler((1, 5)), tw.EquationRegressor()).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"equationregressor__n_terms": [0, 1]}, cv=3)
    search.fit(pd.DataFrame(table), target + noise(0.2))
    assert names(search.best_estimator_[-1].equation_) == ["a/b"]
