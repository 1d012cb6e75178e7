"""The scale of an axis: plain, or logarithmic where the values span decades."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..support.arrays import Floats

_DECADES = 30.0  # the ratio of large values to small ones; evenly spread values reach 19
_CROWDED = 0.25  # a median below this share of the large values leaves half the data in a corner


@dataclass(frozen=True)
class Scale:
    """`name` is Matplotlib's: "linear", "log", or "symlog", which is plain within `threshold` of zero."""

    name: str = "linear"
    threshold: float = 1.0

    @classmethod
    def of(cls, values: Floats, signed: bool = False) -> Scale:
        """The scale that suits the values. Negative ones rule out logarithms, unless `signed`."""
        values = values[np.isfinite(values)]
        sizes = np.abs(values[values != 0])
        if not len(sizes) or (values.min() < 0 and not signed):
            return cls()
        small, median, large = np.quantile(sizes, [0.05, 0.5, 0.95])
        if large < _DECADES * small or median > _CROWDED * large:
            return cls()
        return cls("log") if values.min() > 0 else cls("symlog", float(10 ** np.floor(np.log10(small))))

    @classmethod
    def of_target(cls, values: Floats, loss: str) -> Scale:
        """The scale for a target's values. Where errors are relative, logarithms suit any wide range."""
        if loss == "relative" and 0 < _DECADES * np.nanmin(values, initial=np.inf) < np.nanmax(values, initial=0):
            return cls("log")
        return cls() if loss == "logistic" else cls.of(values, signed=loss == "relative")

    def forward(self, values: ArrayLike) -> Floats:
        """Values as distances along the axis, near enough."""
        values = np.asarray(values, np.float64)
        if self.name == "linear":
            return values
        with np.errstate(all="ignore"):
            return np.asarray(np.log(values) if self.name == "log" else np.arcsinh(values / self.threshold))

    def inverse(self, places: Floats) -> Floats:
        if self.name == "linear":
            return places
        return np.exp(places) if self.name == "log" else np.sinh(places) * self.threshold

    def span(self, values: Floats, margin: float) -> tuple[float, float]:
        """The range of the values that the axis can show, with that share of it added at each end."""
        places = self.forward(values)
        places = places[np.isfinite(places)]
        low, high = (places.min(), places.max()) if len(places) else (0.0, 1.0)
        extra = margin * (high - low or abs(high) or 1.0)
        low, high = self.inverse(np.array([low - extra, high + extra])).tolist()
        return low, high

    def spaced(self, low: float, high: float, number: int) -> Floats:
        """Values at even distances along the axis."""
        start, stop = self.forward([low, high])
        return self.inverse(np.linspace(start, stop, number))
