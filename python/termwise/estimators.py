"""`fit` as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from .discovery.fit import fit
from .support.arrays import Floats
from .support.extras import require
from .tables.columns import column_names
from .terms.tree import Term

if not TYPE_CHECKING:
    require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data


class EquationRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A short equation as a regressor. The parameters are those of `termwise.fit`.

    Attributes:
        equation_: The chosen `Equation`.
        equations_: The best equation of each length.
        cv_r2_: The out-of-fold R², with the terms searched again in every fold.
        result_: All that `termwise.fit` returned.
    """

    feature_names_in_: Any

    def __init__(
        self,
        n_terms: int | None = None,
        *,
        max_terms: int | None = None,
        penalty: float | None = None,
        vocabulary: str = "grown",
        operators: Iterable[str] | None = None,
        max_term_size: int | None = None,
        extra_terms: Iterable[Term | str] = (),
        include: Iterable[Term | str] = (),
        transform_target: str = "auto",
        units: Mapping[str, str] | None = None,
        one_term_per_combination: bool = True,
        cv: Any = None,
        time_limit: float | None = None,
        n_jobs: int | None = 1,
        random_state: int | None = 0,
    ) -> None:
        self.n_terms = n_terms
        self.max_terms = max_terms
        self.penalty = penalty
        self.vocabulary = vocabulary
        self.operators = operators
        self.max_term_size = max_term_size
        self.extra_terms = extra_terms
        self.include = include
        self.transform_target = transform_target  # An attribute named transform would make it a transformer.
        self.units = units
        self.one_term_per_combination = one_term_per_combination
        self.cv = cv
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> EquationRegressor:
        """Find the equation. With `groups`, the folds that choose it never split a group."""
        if y is None:
            raise ValueError("EquationRegressor requires y to be passed, but the target y is None")
        table = self._table(X, reset=True)
        target = y if getattr(y, "ndim", 0) == 1 else column_or_1d(y, warn=True)
        settings = self.get_params(deep=False)
        settings["transform"] = settings.pop("transform_target")
        self.result_ = fit(table, target, groups, sample_weight, **settings)
        self.equation_, self.equations_ = self.result_.equation, self.result_.equations
        self.cv_r2_ = self.result_.cv_r2
        return self

    def predict(self, X: Any) -> Floats:
        """The equation's value on each row; NaN, with a warning, where it is undefined."""
        check_is_fitted(self, "equation_")
        return self.equation_.predict(self._table(X, reset=False))

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """Lower and upper bounds that hold a new row's target with probability about `level`."""
        check_is_fitted(self, "equation_")
        return self.result_.predict_interval(self._table(X, reset=False), level)

    def _table(self, X: Any, reset: bool) -> Any:
        """A frame as it is, so that its text and its names survive; anything else as a checked array."""
        named = hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns)
        has_names = not reset and hasattr(self, "feature_names_in_")
        if named and has_names and sorted(column_names(X)) == sorted(self.feature_names_in_):
            return X  # The equation reads columns by name, so their order does not matter.
        if named and reset:
            self.feature_names_in_ = np.array(column_names(X), object)
            self.n_features_in_ = len(self.feature_names_in_)
            return X
        if named and has_names:
            return validate_data(self, X, reset=False, skip_check_array=True)
        is_plain = not reset and type(X) is np.ndarray and X.dtype == np.float64
        if not (is_plain and X.shape[1:] == (self.n_features_in_,) and len(X)):
            X = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")
        return dict(zip(self.feature_names_in_, X.T)) if hasattr(self, "feature_names_in_") else X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
