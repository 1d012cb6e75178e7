"""Transforms of the target: an equation is linear in `forward(y)`, and is written as a formula for `y`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..support.arrays import Floats
from ..terms.tree import Term, apply


class Transform(NamedTuple):
    """The target raised to `exponent`, with 0 standing for its logarithm."""

    name: str
    exponent: int

    def forward(self, y: ArrayLike) -> Floats:
        """The transformed target. It is not finite where the transform is undefined."""
        values = np.asarray(y, dtype=np.float64)
        with np.errstate(all="ignore"):
            return values**self.exponent if self.exponent else np.log(values)

    def invert(self, term: Term) -> Term:
        """The target, given a term for the transformed target."""
        return term ** (1 / self.exponent) if self.exponent else apply("exp", term)

    def amplification(self, y: ArrayLike) -> float:
        """The most that inverting magnifies a small error on these targets, both errors in standard deviations."""
        values = np.abs(np.asarray(y, dtype=np.float64))
        if self.exponent == 1:
            return 1.0
        with np.errstate(all="ignore"):
            slope = np.max(values ** (1 - self.exponent)) / (abs(self.exponent) or 1)
            ratio = slope * self.forward(values).std() / values.std()
        return float(np.fmin(ratio, np.finfo(np.float64).max))


TRANSFORMS: dict[str, Transform] = {
    name: Transform(name, exponent)
    for name, exponent in {"identity": 1, "log": 0, "inverse": -1, "square": 2, "inverse_square": -2}.items()
}
