"""The models that termwise is compared with on real tables. Each takes a kind, training rows, and rows to predict."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegressionCV, PoissonRegressor, RidgeCV
from sklearn.model_selection import GridSearchCV


def encoded(train, test):
    """Standardised numbers with their gaps filled, and an indicator for each level."""
    both = pd.get_dummies(pd.concat([train, test]), dummy_na=True).astype(float)
    known = both[: len(train)]
    scaled = (both.fillna(known.median()) - known.mean()) / known.std().where(known.std() > 0)
    values = scaled.fillna(0).to_numpy()
    return values[: len(train)], values[len(train) :]


def linear(kind, train, target, test):
    train, test = encoded(train, test)
    if kind == "binary":
        return LogisticRegressionCV(Cs=7, cv=3, scoring="neg_log_loss").fit(train, target).predict_proba(test)[:, 1]
    if kind == "count":
        return GridSearchCV(PoissonRegressor(), {"alpha": [0.01, 0.1, 1]}, cv=3).fit(train, target).predict(test)
    return RidgeCV(np.logspace(-2, 4, 13)).fit(train, target).predict(test)


def ebm(kind, train, target, test):
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    if kind == "binary":
        return ExplainableBoostingClassifier(outer_bags=4, n_jobs=1).fit(train, target).predict_proba(test)[:, 1]
    objective = "poisson_deviance" if kind == "count" else "rmse"
    return ExplainableBoostingRegressor(outer_bags=4, n_jobs=1, objective=objective).fit(train, target).predict(test)


def xgboost(kind, train, target, test):
    """At rate 0.05, with the depth and the rounds chosen by inner folds."""
    import xgboost as xgb

    train, test = encoded(train, test)
    data = xgb.DMatrix(train, target, nthread=1)
    objective = {"binary": "binary:logistic", "count": "count:poisson", "regression": "reg:squarederror"}[kind]
    trials = []
    for depth in (2, 4, 6):
        settings = {"objective": objective, "eta": 0.05, "max_depth": depth, "nthread": 1}
        losses = xgb.cv(settings, data, 1000, nfold=3, early_stopping_rounds=30).iloc[:, 2]
        trials.append((losses.min(), len(losses), settings))
    _, rounds, settings = min(trials, key=lambda trial: trial[0])
    return xgb.train(settings, data, rounds).predict(xgb.DMatrix(test, nthread=1))
