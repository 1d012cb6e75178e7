"""From the core's equations to those that a user reads."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import _core
from ..equations.equation import Equation
from ..equations.measures import measured, spreads
from ..tables.dataset import Dataset
from ..terms.values import term_values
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
        standardized = weights * spreads(term_values(terms, rows.columns, len(rows.target)), rows.weights)
        strengths = np.abs(standardized) / (np.abs(standardized).max(initial=0) or 1)
        order = np.argsort(-strengths.round(_TIE_DIGITS), kind="stable")
        terms = [terms[j] for j in order]

        features = sorted({name for term in terms for name in term.features})
        equation = Equation(
            found.intercept,
            terms,
            weights[order],
            name=rows.target_name,
            transform=found.transform.name,
            sign=found.sign,
            bounds=(found.lowest, found.highest),
            levels={name: rows.levels[name] for name in features if name in rows.levels} or None,
            units=self.units.of_weights(terms, found.transform.name) if self.units else None,
            classes=rows.classes if self.loss == "logistic" else None,
            exposure=rows.exposure_name,
            loss=self.loss,
        )
        return measured(equation, rows.columns, rows.target, rows.weights)
