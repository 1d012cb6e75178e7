"""Time and memory of the default fit on tall and on wide tables, each in a process of its own. Needs no data."""

from common import timed  # isort: skip

import multiprocessing
import resource

import numpy as np

import termwise as tw


def table(rows, features, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 5, (rows, features))
    y = x[:, 0] * x[:, 1] / x[:, 2] + 2 * np.sin(x[:, 3]) + np.maximum(x[:, 4] - 3, 0) + 0.5 * x[:, 5]
    return x, y + rng.normal(0, 1, rows)


def peak_mib():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(rows, features, with_peer):
    x, y = table(rows, features, 0)
    fresh, truth = table(5000, features, 1)
    with open("/proc/self/statm") as status:
        before = int(status.read().split()[1]) * resource.getpagesize() / 2**20
    seconds, result = timed(lambda: tw.fit(x, y))
    line = f"{rows:,} x {features:,}: {seconds:.2f} s, {peak_mib() - before:.0f} MiB beyond the input"
    line += (
        f", {result.equation.n_terms} terms, fresh R² {1 - np.var(truth - result.predict(fresh)) / np.var(truth):.4f}"
    )
    if with_peer:
        from sklearn.ensemble import HistGradientBoostingRegressor

        peer_seconds, peer = timed(lambda: HistGradientBoostingRegressor(random_state=0).fit(x, y))
        line += f"; boosting takes {peer_seconds / seconds:.1f}x as long, R² {peer.score(fresh, truth):.4f}"
    print(line, flush=True)


if __name__ == "__main__":
    for case in ((1_000_000, 20, True), (10_000_000, 20, False), (500, 200, False), (500, 2000, False)):
        process = multiprocessing.get_context("spawn").Process(target=measure, args=case)
        process.start()
        process.join()
