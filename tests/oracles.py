"""Slow, plain NumPy versions of what the core computes, and data to try them on."""

from itertools import combinations

import numpy as np


def standardise(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def ridge(values, target, penalty, weights=None):
    """Standardised weights, the rss at them, and a function that predicts other rows."""
    weights = np.ones(len(target)) if weights is None else np.asarray(weights, float)
    mean, level = np.average(values, axis=0, weights=weights), np.average(target, weights=weights)
    spread = np.sqrt(np.average((values - mean) ** 2, axis=0, weights=weights))
    spread = np.where(spread > 1e-13 * np.abs(mean), spread, np.inf)
    roots, size = np.sqrt(weights), values.shape[1]
    system = np.vstack([(values - mean) / spread * roots[:, None], np.sqrt(penalty) * np.eye(size)])
    solution = np.linalg.lstsq(system, np.append((target - level) * roots, np.zeros(size)), rcond=1e-10)[0]

    def predict(rows):
        return level + (rows - mean) / spread @ solution

    return solution, weights @ (target - predict(values)) ** 2, predict


def obeys_masks(design, groups, subset):
    return all(
        abs(np.corrcoef(design[:, a], design[:, b])[0, 1]) <= 0.95 + 1e-9 and not 0 <= groups[a] == groups[b]
        for a, b in combinations(subset, 2)
    )


def collinear_problem(seed, rows=60, terms=30):
    """Correlated columns with near-copies, an exact sum of two others, and groups."""
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(rows, 4)) @ rng.normal(size=(4, terms)) + 0.8 * rng.normal(size=(rows, terms))
    design[:, 1] = design[:, 0] + 0.05 * rng.normal(size=rows)
    design[:, 4] = design[:, 2] - design[:, 3]
    target = design[:, :8] @ rng.normal(size=8) + rng.normal(size=rows)
    return standardise(design), target, rng.integers(-1, terms // 2, terms)


def abc(rows=200, seed=0):
    """a, b and c uniform on [1, 5], and 2 + 3a/b."""
    table = dict(zip("abc", np.random.default_rng(seed).uniform(1, 5, (3, rows))))
    return table, 2 + 3 * table["a"] / table["b"]


def noise(scale, rows=200, seed=1):
    return np.random.default_rng(seed).normal(0, scale, rows)


def names(equation):
    return sorted(map(str, equation.terms))
