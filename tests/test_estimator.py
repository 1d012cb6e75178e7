import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from oracles import abc, names, noise
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import termwise as tw


@parametrize_with_checks([tw.EquationRegressor(), tw.EquationClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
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


def test_the_regressor_has_every_setting_of_fit():
    settings = set(inspect.signature(tw.fit).parameters) - {"table", "target", "groups", "sample_weight"}
    assert set(tw.EquationRegressor().get_params()) == settings - {"ignore", "progress", "transform", "trials"} | {
        "transform_target"
    }


def test_a_column_given_as_weights_or_groups_stays_a_feature():
    frame = pd.DataFrame(abc()[0]).round(1)
    for role in "sample_weight", "groups":
        model = tw.EquationRegressor().fit(frame, 2 * frame.a + 3 * frame.b, **{role: frame.b})
        np.testing.assert_allclose(model.predict(frame), 2 * frame.a + 3 * frame.b)


def test_rows_are_paired_by_position_and_a_target_may_bear_a_features_name():
    frame = pd.DataFrame(abc()[0])
    target = (3 * frame.a).set_axis(frame.index[::-1])
    np.testing.assert_allclose(tw.EquationRegressor().fit(frame, target).predict(frame), target)
    assert tw.EquationRegressor().fit(frame, target.rename("price")).equation_.name == "price"


def test_masks_and_text_survive_in_tables_without_names():
    table, target = abc()
    hidden = np.arange(200) % 9 == 0
    masked = np.ma.array(np.column_stack([np.where(hidden, 1e6, table["a"]), table["b"]]))
    masked[hidden, 0] = np.ma.masked
    assert tw.EquationRegressor().fit(masked, target).equation_ == tw.fit(masked, target).equation
    mixed = pd.DataFrame({0: table["a"], 1: ["u", "v"] * 100})
    target = table["a"] + np.arange(200) % 2
    for features in mixed, mixed.to_numpy(), mixed.to_numpy().tolist():
        np.testing.assert_allclose(tw.EquationRegressor().fit(features, target).predict(features), target)


def test_the_regressor_takes_two_valued_targets_as_numbers():
    frame = pd.DataFrame(abc()[0])
    yes = frame.a + noise(0.5) > 3
    for target in yes.astype(int), yes + 1:
        model = tw.EquationRegressor().fit(frame, target)
        low, high = model.predict_interval(frame)
        assert model.score(frame, target) > 0.5 and ((low <= target) & (target <= high)).mean() > 0.85
    with pytest.raises(ValueError, match="EquationClassifier"):
        tw.EquationRegressor().fit(frame, np.where(yes, "yes", "no"))


def test_two_classes_have_the_equation_that_fit_finds():
    frame = pd.DataFrame(abc()[0])
    labels = pd.Series(np.where(frame.a + noise(0.5) > 3, "sick", "well"), name="state")
    model, result = tw.EquationClassifier().fit(frame, labels), tw.fit(frame, labels)
    assert model.equation_ == model.equations_["well"] == result.equation
    np.testing.assert_array_equal(model.predict_proba(frame)[:, 1], result.predict(frame))


def test_the_rivals_of_a_classifier_have_its_labels():
    x = np.linspace(0.5, 8, 200)
    labels = np.where(np.random.default_rng(0).random(200) < x**2 / (9 + x**2), "sick", "well")
    model = tw.EquationClassifier().fit(x[:, None], labels)
    first, *others = (rival.equation for rival in model.result_.rivals)
    assert first is model.equation_ and {other.classes for other in others} == {("sick", "well")}


def test_more_classes_have_an_equation_each():
    frame = pd.DataFrame(abc()[0])
    labels = frame.idxmax(axis=1)
    splits = (pair for pair in KFold(3).split(frame))
    model = tw.EquationClassifier(cv=splits).fit(frame, labels)
    assert [equation.classes[1] for equation in model.equations_.values()] == ["a", "b", "c"]
    assert model.score(frame, labels) > 0.9 and not hasattr(model, "equation_")
    np.testing.assert_allclose(model.predict_proba(frame).sum(axis=1), 1)
    with pytest.warns(UserWarning, match="NaN"):
        assert model.predict(frame[:1] * np.nan)[0] == labels.mode()[0]


def test_a_two_dimensional_y_has_an_equation_for_each_column():
    frame = pd.DataFrame(abc()[0])
    targets = pd.DataFrame({"ratio": frame.a / frame.b, "c": 2 * frame.c + noise(0.01)})
    for y, expected in (targets, ["ratio", "c_"]), (targets.to_numpy(), ["y0", "y1"]):
        model = tw.EquationRegressor().fit(frame, y)
        assert [equation.name for equation in model.equation_] == expected and min(model.cv_r2_) > 0.999
        np.testing.assert_allclose(model.predict(frame), targets, atol=0.05)
        assert [bound.shape for bound in model.predict_interval(frame)] == [(200, 2)] * 2


def test_both_estimators_take_a_template():
    frame = pd.DataFrame(abc()[0])
    model = tw.EquationRegressor(template="{k}*a/b", cv=2).fit(frame, 3 * frame.a / frame.b)
    assert model.result_.constants["k"] == pytest.approx(3) and model.equations_[1] == model.equation_
    labels = np.where(frame.a + noise(0.5) > 3, "yes", "no")
    classifier = tw.EquationClassifier(template="1/(1 + exp({c} - {k}*a))", cv=2).fit(frame, labels)
    assert classifier.equation_.classes == ("no", "yes") and classifier.score(frame, labels) > 0.8
