"""The discovered terms as features for another scikit-learn model."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from .estimators import EquationClassifier, EquationRegressor, _EquationEstimator
from .support.arrays import Column, Floats
from .support.extras import require
from .tables.columns import list_names
from .terms.evaluation import Plan
from .terms.tree import constant

if not TYPE_CHECKING:
    require("sklearn", "sklearn")

from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted


class EquationTransformer(TransformerMixin, _EquationEstimator):  # type: ignore[misc]
    """Finds an equation for `y`, and gives its terms as features. The parameters are those of `EquationRegressor`.

    If `y` holds labels and not numbers, the terms are those of `EquationClassifier`'s equations.

    Attributes:
        terms_: The term behind each feature. If the equation has none, they are the constant 1 alone.
        estimator_: The fitted regressor or classifier.
    """

    __init__ = EquationRegressor.__init__

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> EquationTransformer:
        """Find the terms. With `groups`, the folds that choose them never split a group."""
        has_labels = any(isinstance(cell, str) for cell in np.asarray(y).astype(object).flat)
        self.estimator_ = self._classifier() if has_labels else EquationRegressor(**self.get_params(deep=False))
        self.estimator_.fit(X, y, sample_weight, groups)
        self._table(X, reset=True)
        fitted: Any = self.estimator_
        found = list(fitted.equations_.values()) if has_labels else fitted.equation_
        equations = found if isinstance(found, list) else [found]
        self.terms_ = tuple(dict.fromkeys(term for one in equations for term in one.terms)) or (constant(1),)
        self._levels = {name: seen for one in equations for name, seen in (one.levels or {}).items()}
        return self

    def _classifier(self) -> EquationClassifier:
        classifier, settings = EquationClassifier(), self.get_params(deep=False)
        shared, defaults = classifier.get_params(), EquationRegressor().get_params()
        for name, value in settings.items():
            if name not in shared and value != defaults[name] and (name, value) != ("loss", "logistic"):
                raise ValueError(f"{name} applies only to a target of numbers, but y holds labels")
        classifier.set_params(**{name: settings[name] for name in shared})
        return classifier

    def transform(self, X: Any) -> Floats:
        """A column for each of `terms_`; NaN, with a warning, where a term is undefined."""
        check_is_fitted(self, "terms_")
        plan = Plan(self.terms_, self._levels)
        values, undefined, _ = plan.run(*plan.read(self._table(X, reset=False)))
        if undefined:
            gaps = np.isnan(values)
            names = list_names([str(term) for term, bad in zip(self.terms_, gaps.T) if bad.any()])
            warnings.warn(f"{gaps.any(axis=1).sum()} of {len(gaps)} rows get NaN for {names}", stacklevel=2)
        return values

    def get_feature_names_out(self, input_features: Any = None) -> Column:
        """Each term's text. It names the columns as `fit` saw them, or as x0, x1 and so on."""
        check_is_fitted(self, "terms_")
        if input_features is not None:
            if not np.array_equal(input_features, getattr(self, "feature_names_in_", input_features)):
                raise ValueError("input_features is not equal to feature_names_in_")
            if len(input_features) != self.n_features_in_:
                raise ValueError(f"input_features should have length equal to the {self.n_features_in_} columns of X")
        return np.array([str(term) for term in self.terms_], dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
