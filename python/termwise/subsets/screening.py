"""Ranking terms by their correlation with the target."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from ..support.control import control, whole_number
from .library import Library
from .selector import core_data


def transform_gap(values: ArrayLike, target: ArrayLike, sample_weight: ArrayLike | None = None) -> Any:
    """|Spearman| - |Pearson| with the target: a float for one column, an array for a matrix.

    It is positive where the relationship is more monotone than it is straight.
    """
    array = np.asarray(values)
    matrix = array[:, None] if array.ndim == 1 else array
    pearson, spearman = _core.correlations(core_data(matrix, target, sample_weight), control())
    gaps = np.abs(spearman) - np.abs(pearson)
    return float(gaps[0]) if array.ndim == 1 else gaps


def guided_screen(
    library_or_matrix: Library | ArrayLike,
    target: ArrayLike,
    keep: int = 250,
    linear_gap: float = 0.05,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = 1,
) -> list[int]:
    """The indices of the `keep` strongest columns, strongest first, passing over near-duplicates."""
    matrix = library_or_matrix.matrix if isinstance(library_or_matrix, Library) else library_or_matrix
    data = core_data(matrix, target, sample_weight)
    return _core.screen(data, whole_number("keep", keep, 1), linear_gap, control(n_jobs))
