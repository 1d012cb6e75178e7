"""The thorough search against exhaustive enumeration, and its time as the problem grows. Needs no data."""

from common import timed  # isort: skip

from itertools import combinations

import numpy as np

import termwise as tw

PENALTY, TERMS, ROWS = 0.3, 40, 100
SUBSETS = {size: np.array(list(combinations(range(TERMS), size))) for size in range(1, 6)}


def collinear(rng, rows, terms):
    """Mixes of a few hidden factors, and a target made from six of the columns."""
    design = rng.normal(size=(rows, 6)) @ rng.normal(size=(6, terms)) + 0.7 * rng.normal(size=(rows, terms))
    design = (design - design.mean(axis=0)) / design.std(axis=0)
    target = design[:, rng.choice(terms, 6, replace=False)] @ rng.normal(size=6) + rng.normal(size=rows)
    return design, target - target.mean()


def least_rss(design, target, subsets, signs):
    gram, moments = design.T @ design, design.T @ target
    masked = np.abs(gram - np.diag(gram.diagonal())) > 0.95 * len(target)
    subsets = subsets[~masked[subsets[:, :, None], subsets[:, None, :]].any(axis=(1, 2))]
    blocks = gram[subsets[:, :, None], subsets[:, None, :]] + PENALTY * np.eye(subsets.shape[1])
    weights = np.linalg.solve(blocks, moments[subsets][:, :, None])[:, :, 0]
    rss = target @ target - (weights * (moments[subsets] + PENALTY * weights)).sum(axis=1)
    return [rss.min(), rss[(signs[subsets] * weights >= 0).all(axis=1)].min()]


def main():
    optimal = []  # by problem, size, and whether the weights have signs
    for seed in range(200):
        design, target = collinear(np.random.default_rng(seed), ROWS, TERMS)
        signs = np.random.default_rng([seed, 1]).integers(-1, 2, TERMS)
        found = [tw.Selector(design, target, PENALTY).search(range(TERMS), 5, signs=s) for s in (None, signs)]
        least = [least_rss(design, target, subsets, signs) for subsets in SUBSETS.values()]
        optimal.append(
            np.array([[best[size].rss for best in found] for size in SUBSETS]) <= np.array(least) * (1 + 1e-9)
        )
    for label, hits in zip(("free weights", "random signs"), np.moveaxis(optimal, 2, 0)):
        print(f"{label}: optimal at every size in {hits.all(axis=1).sum()} of 200; by size {hits.mean(axis=0)}")

    for shapes in ([(rows, 1000) for rows in (500, 5000, 50_000)], [(500, terms) for terms in (1000, 10_000, 100_000)]):
        seconds = []
        for rows, terms in shapes:
            design, target = collinear(np.random.default_rng(0), rows, terms)
            design = np.asfortranarray(design)
            seconds.append(timed(lambda: tw.Selector(design, target, PENALTY).search(range(terms), 20), 3)[0])  # noqa: B023
            print(f"{rows:6} rows x {terms:6} terms: {seconds[-1] * 1e3:8.1f} ms")
        print(f"  time grows as size^{np.log(seconds[-1] / seconds[0]) / np.log(100):.2f}")

    design, target = collinear(np.random.default_rng(0), 3000, 500)
    for longest in (20, 60, 200):
        seconds, _ = timed(lambda: tw.Selector(design, target, 0).search(range(500), longest, beam_width=2), 3)  # noqa: B023
        print(f"  3000 rows x    500 terms, beam 2, up to {longest:3} of them: {seconds * 1e3:8.1f} ms")


if __name__ == "__main__":
    main()
