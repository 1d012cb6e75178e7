"""Scores of probabilities for a yes-or-no target."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..support.arrays import Floats

_LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


class Classification(NamedTuple):
    """The mean log loss, the area under the ROC curve, and the accuracy of saying yes above a half."""

    log_loss: float
    auc: float
    accuracy: float


def score_probabilities(actual: Floats, probabilities: Floats, shares: Floats) -> Classification:
    """`actual` is 0 or 1, and the rows' `shares` sum to 1."""
    held = np.clip(probabilities, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    log_loss = -np.dot(shares, actual * np.log(held) + (1 - actual) * np.log1p(-held))
    ranks = np.unique(probabilities, return_inverse=True)[1]
    yes, no = np.bincount(ranks, shares * actual), np.bincount(ranks, shares * (1 - actual))
    pairs = yes.sum() * no.sum()
    auc = np.dot(yes, np.cumsum(no) - no / 2) / pairs if pairs > 0 else np.nan
    return Classification(
        float(log_loss), float(auc), float(np.dot(shares, np.where(probabilities > 0.5, actual, 1 - actual)))
    )
