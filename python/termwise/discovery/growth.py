"""Running the core's growth of terms, in folds and on all rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import _core
from ..equations.transforms import TRANSFORMS
from ..scoring.folds import Folds
from ..subsets.selector import core_data
from ..support.arrays import Floats
from ..tables.dataset import Dataset
from ..terms.tree import Term
from ..terms.values import defined_values
from .products import FoldForms, Translator, forms_of
from .settings import FitSettings
from .units import Units

LINEAR, PLAIN, DEEP, PERIODIC, TRANSFORMED = range(5)
_SWITCHES = {"product": "products", "power": "powers", "log": "logs", "exp": "exponentials", "hinge": "hinges"}
_SWITCHES |= {"sin": "waves", "tanh": "tanh"}


@dataclass(frozen=True)
class Ladder:
    """What the folds found over one vocabulary. A fold that stopped short of a length uses its longest form.

    Attributes:
        vocabulary: LINEAR to TRANSFORMED.
        predicted: Out-of-fold predictions by length, shrinkage and test row.
        paths: Each fold's forms.
    """

    vocabulary: int
    predicted: Floats
    paths: Sequence[_core.Path]

    def costs(self) -> Floats:
        """How much it takes to state the folds' equations of each length, on average."""
        lengths = np.arange(len(self.predicted))
        return np.asarray(np.mean([np.take(path.costs, lengths, mode="clip") for path in self.paths], axis=0))


class Grown(NamedTuple):
    """The forms found on all rows, by length from 0. A length that has none repeats the form before it."""

    forms: list[list[Term]]
    transform: str
    exact: bool
    stopped_early: bool


class Growth:
    """A table's leaves and a fit's settings in the core's form.

    Attributes:
        sign: -1 if the core sees the target negated, as it does one that is negative throughout.
    """

    def __init__(
        self,
        rows: Dataset,
        plain: Sequence[Term],
        given: Sequence[Term],
        settings: FitSettings,
        units: Units | None,
        shrinkages: Sequence[float],
    ) -> None:
        self._leaves = list(dict.fromkeys([*plain, *given]))
        self._translate = Translator(self._leaves)
        self._n_shrinkages = len(shrinkages)
        self._transforms = _transforms(rows.target, settings, units)
        self.sign = -1 if self._transforms != ["identity"] and rows.target[0] < 0 else 1

        self._options = options = _core.GrowthOptions()
        features = {name: number for number, name in enumerate(rows.columns)}
        kinds = dict.fromkeys(given, _core.ColumnKind.given)
        kinds |= {
            leaf: _core.ColumnKind.number if leaf.op == "column" else _core.ColumnKind.indicator for leaf in plain
        }
        options.columns = [
            _core.ColumnInfo(
                kinds[leaf],
                sorted(features[name] for name in leaf.features),
                leaf.size,
                leaf in settings.include,
                units.dimension(leaf) if units else [],
            )
            for leaf in self._leaves
        ]
        options.target_dimension = units.target_dimension() if units else []
        options.shrinkages = list(shrinkages)
        options.one_term_per_combination = settings.one_term_per_combination
        options.min_terms = settings.n_terms or 0
        longest = settings.max_terms if settings.n_terms is None else settings.n_terms
        if longest is not None:
            options.max_terms = options.max_linear_terms = longest
        elif settings.vocabulary == "classic" and given:
            options.max_linear_terms = options.max_terms
        if settings.vocabulary == "classic":
            options.vocabularies = 1
        if settings.max_term_size is not None:
            options.max_term_size = settings.max_term_size
        for operator, switch in _SWITCHES.items():
            setattr(options, switch, operator in settings.operators)

    @property
    def max_rows(self) -> int:
        """How many rows one growth looks at."""
        return self._options.max_rows

    def guard(self, rows: Dataset) -> None:
        """From now on, keep every term defined and clear of its poles on these rows too."""
        self._options.guard_points = defined_values(self._leaves, rows.columns, len(rows.target)).tolist()

    def _data(self, rows: Dataset) -> _core.Data:
        self._options.row_groups = rows.groups[0].tolist() if rows.groups else []
        values = defined_values(self._leaves, rows.columns, len(rows.target))
        return core_data(values, self.sign * rows.target, rows.weights)

    def validate(self, rows: Dataset, folds: Folds, run: _core.Control) -> list[Ladder]:
        """Grow every vocabulary afresh in each fold."""
        self._options.transforms = [_core.Transform.__members__[name] for name in self._transforms]
        predicted, paths = _core.validate_growth(self._data(rows), self._options, folds.for_core(), run)
        shape = (-1, self._n_shrinkages, len(folds.entry_rows))
        return [Ladder(v, self.sign * predicted[v].reshape(shape), paths[v]) for v in range(len(paths))]

    def grow(self, rows: Dataset, ladder: Ladder, run: _core.Control) -> Grown:
        """Grow the ladder's vocabulary on all rows, under the transform that most folds chose."""
        transform = Counter(path.transform for path in ladder.paths).most_common(1)[0][0]
        self._options.transforms = [transform]
        path = _core.grow(self._data(rows), self._options, ladder.vocabulary, ladder.paths, run)
        forms = [list(dict.fromkeys(map(self._translate, form))) for form in forms_of(path)]
        stopped_early = path.stopped_early or any(fold.stopped_early for fold in ladder.paths)
        return Grown(forms, transform.name, path.exact, stopped_early)

    def fold_forms(self, ladder: Ladder) -> list[FoldForms]:
        """The folds' terms at each length."""
        folds = list(map(forms_of, ladder.paths))
        return [
            FoldForms([forms[min(length, len(forms) - 1)] for forms in folds], self._translate)
            for length in range(len(ladder.predicted))
        ]


def _transforms(target: Floats, settings: FitSettings, units: Units | None) -> list[str]:
    """The transform to grow under, and then those to try besides."""
    one_sided = target.min() > 0 or target.max() < 0
    if settings.transform not in ("auto", "identity") and not one_sided:
        raise ValueError(f"the transform {settings.transform!r} needs a target that keeps to one side of zero")
    if settings.transform != "auto":
        return [settings.transform]
    # A term that must be in the equation is meant to add to the target itself.
    if not one_sided or settings.include or settings.vocabulary == "classic":
        return ["identity"]
    has_logarithm = {"log", "exp"} <= settings.operators and not (units and any(units.target_dimension()))
    allowed = {1: True, 0: has_logarithm}
    return [name for name, to in TRANSFORMS.items() if allowed.get(to.exponent, "power" in settings.operators)]
