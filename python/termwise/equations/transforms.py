"""Transforms of the target: an equation is linear in `forward(y)`, and is written as a formula for `y`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..support.arrays import Floats
from ..terms.tree import Term, apply, constant


@dataclass(frozen=True)
class Transform:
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

    def slope_of_inverse(self, u: Floats) -> Floats:
        """How fast the target changes with the transformed target `u`, in size."""
        return np.abs(u) ** (1 / self.exponent - 1) / abs(self.exponent) if self.exponent else np.exp(u)

    def amplification(self, y: ArrayLike) -> float:
        """The most that inverting magnifies a small error on these targets, both errors in standard deviations."""
        values = np.abs(np.asarray(y, dtype=np.float64))
        if self.exponent == 1:
            return 1.0
        with np.errstate(all="ignore"):
            slope = np.max(values ** (1 - self.exponent)) / (abs(self.exponent) or 1)
            ratio = slope * self.forward(values).std() / values.std()
        return float(np.fmin(ratio, np.finfo(np.float64).max))


class _Logit(Transform):
    """The logarithm of the odds of a probability."""

    def forward(self, y: ArrayLike) -> Floats:
        values = np.asarray(y, dtype=np.float64)
        with np.errstate(all="ignore"):
            return np.log(values / (1 - values))

    def invert(self, term: Term) -> Term:
        return Term("add", (constant(1), apply("exp", -term))) ** -1

    def slope_of_inverse(self, u: Floats) -> Floats:
        return np.square(0.5 / np.cosh(u / 2))

    def amplification(self, y: ArrayLike) -> float:
        return 1.0


TRANSFORMS: dict[str, Transform] = {
    name: Transform(name, exponent)
    for name, exponent in {"identity": 1, "log": 0, "inverse": -1, "square": 2, "inverse_square": -2}.items()
}
"""Those under which a target can be fitted by least squares."""

EQUATION_TRANSFORMS: dict[str, Transform] = {**TRANSFORMS, "logit": _Logit("logit", 0)}
