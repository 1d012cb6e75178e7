"""`fit` as scikit-learn estimators. As everywhere in scikit-learn, rows are paired by position."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .discovery.base import Result
from .discovery.fit import fit
from .discovery.result import FitResult
from .equations.equation import Equation
from .support.arrays import Column, Floats
from .support.extras import require
from .tables import roles
from .tables.columns import Table, as_array, as_numbers, read_column
from .tables.frames import as_frame, row_labels
from .terms.tree import Term

if not TYPE_CHECKING:
    require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

# Of probabilities this close, the first class wins, so that rounding decides nothing.
_TIE = 1e-9


class _EquationEstimator(BaseEstimator):  # type: ignore[misc]
    """What the estimators share: from scikit-learn's arguments to those of `fit`."""

    equations_: Any
    feature_names_in_: Any
    n_features_in_: int

    def _table(self, X: Any, reset: bool) -> Any:
        """`X`, checked as scikit-learn checks it, as a table that keeps its names, text and gaps."""
        names = getattr(self, "feature_names_in_", None)
        is_plain = not reset and type(X) is np.ndarray and X.dtype == np.float64
        if is_plain and X.shape[1:] == (self.n_features_in_,) and len(X):
            return X if names is None else dict(zip(names, X.T))
        frame = None if isinstance(X, (np.ndarray, list, tuple)) else as_frame(X)
        if frame is None:
            X = as_array(X) if isinstance(X, (np.ma.MaskedArray, list)) else X
            has_text = isinstance(X, np.ndarray) and X.dtype.kind in "OU" and any(isinstance(x, str) for x in X.flat)
            dtype = None if has_text else "numeric"
            columns = validate_data(self, X, reset=reset, dtype=dtype, ensure_all_finite="allow-nan").T
        elif reset and all(isinstance(name, str) for name in frame):
            self.feature_names_in_, self.n_features_in_ = np.array(list(frame), object), len(frame)
            return X
        elif not reset and names is not None and set(frame) == set(names):
            return X  # The equation reads columns by name, so their order does not matter.
        else:
            validate_data(self, X, reset=reset, skip_check_array=True)
            columns = frame.values()
        names = getattr(self, "feature_names_in_", [f"x{number}" for number in range(self.n_features_in_)])
        return dict(zip(names, columns))

    def _target(self, y: Any) -> Any:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        return y if getattr(y, "ndim", 0) == 1 else column_or_1d(y, warn=True)

    def _fit(self, table: Any, y: Any, values: Column, sample_weight: Any, groups: Any, **settings: Any) -> Any:
        """Fit `values`, under the name that `y` carries."""
        columns, name = _columns(table), roles.name_of(y)
        if name is None or not _can_hold(columns, name, _unlabelled(y)):
            return _fit(table, columns, values, sample_weight, groups, settings)
        columns[name] = read_column(values, "y", Table(table).n_rows())
        return _fit(table, columns, name, sample_weight, groups, settings)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _columns(table: Any) -> dict[str, Any]:
    return {name: _unlabelled(source) for name, source in Table(table).sources().items()}


def _can_hold(columns: Mapping[str, Any], name: str, values: Any) -> bool:
    """Whether a target can take this name: it is new, or its column is the target itself."""
    return name not in columns or roles.holds(Table(columns), name, values)


def _fit(table: Any, columns: Any, target: Any, sample_weight: Any, groups: Any, settings: Mapping[str, Any]) -> Any:
    groupings = [_unlabelled(grouping) for grouping in roles.groupings(groups)]
    ignore = Table(table).index_columns()
    return fit(columns, target, groupings or None, _unlabelled(sample_weight), ignore=ignore, **settings)


def _numbers(y: Any, what: str) -> Column:
    return as_numbers(read_column(y, what), what, advice="; for classes, use EquationClassifier")


def _several_targets(y: Any) -> dict[Any, Any] | None:
    """The columns of a 2-D `y` that has more than one, by label or else by position."""
    if y is None or getattr(y, "ndim", 0) == 1:
        return None
    frame = None if isinstance(y, (np.ndarray, list, tuple)) else as_frame(y)
    cells = np.asarray(y if frame is None else ())
    targets: dict[Any, Any] = dict(enumerate(cells.T)) if cells.ndim == 2 else dict(frame or {})
    return targets if len(targets) > 1 else None


def _unlabelled(values: Any) -> Any:
    """A series without the row labels by which `fit` would match it to the table."""
    return values if row_labels(values) is None else values.reset_index(drop=True)


class EquationRegressor(RegressorMixin, _EquationEstimator):  # type: ignore[misc]
    """A short equation as a regressor. The parameters are those of `termwise.fit`.

    If `y` has several columns, each gets an equation, and each attribute is a list with an entry for each column.

    Attributes:
        equation_: The chosen `Equation`.
        equations_: The best equation of each length.
        cv_r2_: The out-of-fold R², with the terms searched again in every fold.
        result_: All that `termwise.fit` returned.
    """

    def __init__(
        self,
        n_terms: int | None = None,
        *,
        by: str | None = None,
        template: str | None = None,
        functions: Mapping[str, str] | None = None,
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
        loss: str = "auto",
        exposure: str | None = None,
        sigma: str | float | None = None,
        time: str | bool | None = None,
        categorical: Iterable[str] = (),
        intercept: bool = True,
        monotone: Mapping[str, int] | None = None,
        domain: Mapping[str, Sequence[Any]] | None = None,
        effort: float = 1,
        cv: Any = None,
        time_limit: float | None = None,
        n_jobs: int | None = 1,
        random_state: Any = 0,
    ) -> None:
        self.n_terms = n_terms
        self.by = by
        self.template = template
        self.functions = functions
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
        self.loss = loss
        self.exposure = exposure
        self.sigma = sigma
        self.time = time
        self.categorical = categorical
        self.intercept = intercept
        self.monotone = monotone
        self.domain = domain
        self.effort = effort
        self.cv = cv
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> EquationRegressor:
        """Find the equation. With `groups`, the folds that choose it never split a group."""
        settings, targets = self.get_params(deep=False), _several_targets(y)
        settings["transform"] = settings.pop("transform_target")
        if targets is None:
            target, table = self._target(y), self._table(X, reset=True)
            results = [self._fit(table, y, _numbers(target, "y"), sample_weight, groups, **settings)]
        else:
            table, names = self._table(X, reset=True), []
            columns = _columns(table)
            for label, values in targets.items():
                name = label if isinstance(label, str) else f"y{label}"
                while name in names or not _can_hold(columns, name, _unlabelled(values)):
                    name += "_"
                columns[name] = read_column(_numbers(values, f"column {label!r} of y"), "y", Table(table).n_rows())
                names.append(name)
            results = list(
                _fit(table, columns, names, sample_weight, groups, {**settings, "n_jobs": self.n_jobs or 1}).values()
            )
        self.result_, self.equation_, self.equations_, self.cv_r2_ = (
            values if targets else values[0]
            for values in map(list, zip(*((one, one.equation, one.equations, one.cv_r2) for one in results)))
        )
        return self

    def predict(self, X: Any) -> Floats:
        """The equation's value on each row; NaN, with a warning, where it is undefined."""
        check_is_fitted(self, "equation_")
        table = self._table(X, reset=False)
        if isinstance(self.equation_, list):
            return np.column_stack([equation.predict(table) for equation in self.equation_])
        values: Floats = self.equation_.predict(table)
        return values

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """Lower and upper bounds that hold a new row's target with probability about `level`.

        For a target of 0 and 1 they are 0 and 1, unless one of the two alone has that probability.
        """
        check_is_fitted(self, "equation_")
        table = self._table(X, reset=False)
        if not isinstance(self.result_, list):
            return _interval(self.result_, table, level)
        lows, highs = zip(*(_interval(result, table, level) for result in self.result_))
        return np.column_stack(lows), np.column_stack(highs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _interval(result: Result, table: Any, level: float) -> tuple[Floats, Floats]:
    if result.loss != "logistic":
        return result.predict_interval(table, level)
    if not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1, not {level!r}")
    chance, needed = result.predict(table), max(level, 0.5)
    return np.heaviside(chance - needed, 1), np.heaviside(chance - (1 - needed), 1)


class EquationClassifier(ClassifierMixin, _EquationEstimator):  # type: ignore[misc]
    """Short logistic equations as a classifier. The parameters are those of `termwise.fit`.

    Two classes have one equation, for the probability of the second. With more, each has an equation for itself
    against the rest, and their probabilities are scaled to add up to 1. They share the time limit.

    Attributes:
        classes_: The sorted labels.
        equations_: The `Equation` of each class that has one.
        results_: All that `termwise.fit` returned for each of those.
        equation_: With two classes, the only equation.
        result_: With two classes, the only result.
    """

    def __init__(
        self,
        n_terms: int | None = None,
        *,
        by: str | None = None,
        template: str | None = None,
        functions: Mapping[str, str] | None = None,
        max_terms: int | None = None,
        penalty: float | None = None,
        vocabulary: str = "grown",
        operators: Iterable[str] | None = None,
        max_term_size: int | None = None,
        extra_terms: Iterable[Term | str] = (),
        include: Iterable[Term | str] = (),
        units: Mapping[str, str] | None = None,
        one_term_per_combination: bool = True,
        time: str | bool | None = None,
        categorical: Iterable[str] = (),
        intercept: bool = True,
        monotone: Mapping[str, int] | None = None,
        domain: Mapping[str, Sequence[Any]] | None = None,
        effort: float = 1,
        cv: Any = None,
        time_limit: float | None = None,
        n_jobs: int | None = 1,
        random_state: Any = 0,
    ) -> None:
        self.n_terms = n_terms
        self.by = by
        self.template = template
        self.functions = functions
        self.max_terms = max_terms
        self.penalty = penalty
        self.vocabulary = vocabulary
        self.operators = operators
        self.max_term_size = max_term_size
        self.extra_terms = extra_terms
        self.include = include
        self.units = units
        self.one_term_per_combination = one_term_per_combination
        self.time = time
        self.categorical = categorical
        self.intercept = intercept
        self.monotone = monotone
        self.domain = domain
        self.effort = effort
        self.cv = cv
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> EquationClassifier:
        """Find the equations. With `groups`, the folds that choose them never split a group."""
        labels, table = column_or_1d(self._target(y)), self._table(X, reset=True)
        check_classification_targets(labels)
        read_column(labels, "y", Table(table).n_rows())
        weights, rows = roles.positive_weights(_unlabelled(sample_weight), Table({"y": labels}))
        self.classes_, codes = np.unique(roles.take(labels, rows), return_inverse=True)
        classes = self.classes_.tolist()
        if len(classes) < 2:
            raise ValueError(f"a classifier needs two classes or more, but y has {len(classes)} class")
        if len(classes) > 2 and self.monotone:
            raise ValueError("monotone needs two classes, since the probabilities of more cannot all rise together")
        self._commonest = int(np.bincount(codes, weights).argmax())

        fitted = classes[1:] if len(classes) == 2 else classes
        settings = {**self.get_params(deep=False), "loss": "logistic"}
        if isinstance(self.cv, Iterator):
            settings["cv"] = list(self.cv)
        if self.time_limit is not None:
            settings["time_limit"] = self.time_limit / len(fitted)
        self.results_: dict[Any, Result] = {}
        for label in fitted:
            result = self._fit(table, y, labels == label, sample_weight, groups, **settings)
            self.results_[label] = _with_classes(result, classes[0] if len(classes) == 2 else f"not {label}", label)
        self.equations_ = {label: result.equation for label, result in self.results_.items()}
        return self

    @property
    def result_(self) -> Result:
        if len(self.results_) > 1:
            raise AttributeError("each of more than two classes has its own equation: see equations_ and results_")
        return next(iter(self.results_.values()))

    @property
    def equation_(self) -> Equation:
        return self.result_.equation

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each of `classes_`; NaN, with a warning, where an equation is undefined."""
        check_is_fitted(self, "equations_")
        table = self._table(X, reset=False)
        chances = np.column_stack([equation.predict(table) for equation in self.equations_.values()])
        if len(self.classes_) == 2:
            return np.hstack([1 - chances, chances])
        chances = np.maximum(chances, np.finfo(float).tiny)
        shares: Floats = chances / chances.sum(axis=1, keepdims=True)
        return shares

    def predict(self, X: Any) -> Column:
        """Each row's likeliest class; the commonest in training, with a warning, where an equation is undefined."""
        chances = self.predict_proba(X)
        likeliest = (chances >= chances.max(axis=1, keepdims=True) - _TIE).argmax(axis=1)
        labels: Column = self.classes_[np.where(np.isnan(chances[:, 0]), self._commonest, likeliest)]
        return labels


def _with_classes(result: Result, no: Any, yes: Any) -> Result:
    """The result of a fit to false and true, under the labels that they stand for."""
    if not isinstance(result, FitResult):  # A guided result makes its equation when first asked, and keeps it.
        vars(result)["equation"] = replace(result.equation, classes=(no, yes))
        return result
    equations = {length: replace(equation, classes=(no, yes)) for length, equation in result.equations.items()}
    chosen = replace(result.equation, classes=(no, yes))
    return replace(result, equation=chosen, equations=equations, _ensemble=result._ensemble.relabelled(chosen))
