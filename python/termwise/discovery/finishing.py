"""From the core's equations to those that a user reads."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import _core
from ..equations.equation import Equation
from ..equations.transforms import EQUATION_TRANSFORMS
from ..support.arrays import Floats
from ..tables.dataset import Dataset
from ..terms.values import ranges_of, term_values
from .translation import Translator
from .units import Units

_TIE_DIGITS = 9  # terms whose strengths agree to so many digits keep the core's order


@dataclass(frozen=True)
class Finisher:
    """What the equations of one fit share. `sample` is the rows that were searched, without the outliers."""

    sample: Dataset
    translate: Translator
    loss: str
    units: Units | None

    def __call__(self, found: _core.Equation) -> Equation:
        """The equation with simplified terms, strongest first, and all that its renderings need."""
        rows = self.sample
        pairs = list(map(self.translate, found.terms))
        terms = [term for _, term in pairs]
        weights = np.array([number for number, _ in pairs]) * found.weights
        if not np.isfinite([found.intercept, *weights]).all():
            raise ValueError("a weight is too large for a number; rescale the target or the columns")
        values = term_values(terms, rows.columns, len(rows.target))
        standardized = weights * _spread(values, rows.weights)
        strengths = np.abs(standardized) / (np.abs(standardized).max(initial=0) or 1)
        order = np.argsort(-strengths.round(_TIE_DIGITS), kind="stable")
        terms = [terms[j] for j in order]

        transform = EQUATION_TRANSFORMS[found.transform.name]
        is_of_chance = self.loss in ("logistic", "poisson")
        response = found.sign * rows.target
        features = sorted({name for term in terms for name in term.features})
        return Equation(
            found.intercept,
            terms,
            weights[order],
            standardized[order],
            name=rows.target_name,
            transform=transform.name,
            sign=found.sign,
            bounds=(found.lowest, found.highest),
            levels={name: rows.levels[name] for name in features if name in rows.levels} or None,
            units=self.units.of_weights(terms, transform.name) if self.units else None,
            scale=1.0 if is_of_chance else float(_spread(transform.forward(response)[:, None], rows.weights)[0]),
            magnitudes=np.abs(values).max(axis=0)[order],
            amplification=1.0 if is_of_chance else transform.amplification(response),
            classes=rows.classes if self.loss == "logistic" else None,
            exposure=rows.exposure_name,
            loss=self.loss,
            ranges=ranges_of({name: rows.columns[name] for name in features if name not in rows.levels}) or None,
        )


def _spread(values: Floats, weights: Floats | None) -> Floats:
    """The standard deviation of each column."""
    shares = np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
    centred = values - shares @ values
    sizes = np.abs(centred).max(axis=0) + np.finfo(float).tiny
    return np.asarray(sizes * np.sqrt(shares @ (centred / sizes) ** 2))
