"""The time of a whole fit: against another build, on large and awkward inputs, by loss, and on two threads.

`--against FOLDER` is where that build is installed, as by `pip install --no-deps --target FOLDER CHECKOUT`.
"""

import json
import os
import subprocess
import sys
import warnings

import common  # isort: skip
import law_cases
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

import termwise as tw


def generated(rows, features):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, (rows, features))
    return x, x[:, 0] * x[:, 1] / x[:, 2] + 2 * np.sin(x[:, 3]) + x[:, 4:] @ rng.normal(0, 0.5, features - 4), rng


def shared_cases(data):
    """The seconds of each fit that any build can make."""
    seconds = {}
    for name in pd.read_csv(data / "pmlb" / "published.csv").dataset:
        train, _, known, _ = train_test_split(*common.pmlb(data, name), test_size=0.25, random_state=0)
        seconds[name] = common.timed(lambda train=train, known=known: tw.fit(train[:10_000], known[:10_000]))[0]
    for shape, options in (
        ((300, 10), {"n_terms": 200}),
        ((3000, 250), {"max_terms": 200}),
        ((200, 10), {"cv": "loo"}),
    ):
        x, truth, rng = generated(*shape)
        y = truth + rng.normal(size=len(x))
        seconds[f"{options} on {shape}"] = common.timed(lambda x=x, y=y, options=options: tw.fit(x, y, **options))[0]
    return pd.Series(seconds)


def against(data, folder):
    ours = shared_cases(data)
    on_pmlb = ~ours.index.str.contains(" on ")
    print(f"PMLB: median {ours[on_pmlb].median():.3f} s, slowest {ours[on_pmlb].max():.2f} s")
    if folder:
        command = [sys.executable, __file__, data, "--seconds-only"]
        printed = subprocess.run(command, env=os.environ | {"PYTHONPATH": folder}, capture_output=True, check=True)
        ratios = pd.Series(json.loads(printed.stdout)) / ours
        print(f"  times as fast as the other build: {common.geometric_mean(ratios[on_pmlb]):.2f}")
    for name, seconds in ours[~on_pmlb].items():
        print(f"{name}: {seconds:.2f} s" + (f", {ratios[name]:.1f} times as fast" if folder else ""))


def by_loss():
    for rows in (300, 3000):
        x, truth, rng = generated(rows, 10)
        level = (truth - truth.mean()) / truth.std()
        targets = {
            "squared": level + rng.normal(0, 0.7, rows),
            "logistic": level + rng.logistic(0, 0.4, rows) > 0,
            "poisson": rng.poisson(np.exp(1 + 0.5 * np.minimum(level, 3))),
        }
        seconds = {
            loss: common.timed(lambda x=x, y=y, loss=loss: tw.fit(x, y, loss=loss), 3)[0] for loss, y in targets.items()
        }
        print(f"{rows} rows:", ", ".join(f"{loss} {took:.3f} s" for loss, took in seconds.items()))


def by_precision(data):
    """On every other Feynman law."""
    roundings = (lambda values: values, np.vectorize(lambda value: float(f"{value:.5g}")), np.float32)
    seconds = []
    for law in law_cases.read_suite(data / "feynman.json")[::2]:
        case = law_cases.form_case(law["formula"], law["ranges"], 0, 0)
        versions = [(pd.DataFrame(case.table).apply(cut), cut(case.target)) for cut in roundings]
        seconds.append([common.timed(lambda version=version: tw.fit(*version))[0] for version in versions])
    _, five, single = np.median(seconds / np.array(seconds)[:, :1], axis=0)
    print(f"over the time in full precision, in the median: five digits {five:.2f}, float32 {single:.2f}")


def threads():
    for rows in (300, 1500, 20_000):
        x, truth, rng = generated(rows, 12)
        y = truth + rng.normal(size=rows)
        one, two = (common.timed(lambda x=x, y=y, n=n: tw.fit(x, y, n_jobs=n), 5)[0] for n in (1, 2))
        print(f"{rows} rows: two threads are {one / two:.2f} times as fast")


def time_limits():
    x, truth, rng = generated(1000, 10)
    labels = {f"t{j}": "x" + rng.integers(0, 100, 20_000).astype(str).astype(object) for j in range(50)}
    cases = {
        "cv='loo'": (x, truth + rng.normal(size=1000), {"cv": "loo"}),
        "50 text columns": (labels, rng.normal(size=20_000), {}),
        "the classic vocabulary": (generated(3000, 25)[0], rng.normal(size=3000), {"vocabulary": "classic"}),
        "effort=1000": (x, np.sin(truth * x[:, 5]), {"effort": 1000}),
        "n_terms=200": (x, truth + rng.normal(size=1000), {"n_terms": 200}),
        "10,000 columns": (rng.normal(size=(500, 10_000)), rng.normal(size=500), {}),
    }
    for name, (table, y, options) in cases.items():
        seconds = common.timed(lambda table=table, y=y, options=options: tw.fit(table, y, time_limit=1, **options))[0]
        print(f"time_limit=1 with {name}: {seconds:.2f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    arguments = common.arguments(__doc__, against="", seconds_only=False)
    if arguments.seconds_only:
        print(shared_cases(arguments.data).to_json())
    else:
        against(arguments.data, arguments.against)
        by_loss()
        by_precision(arguments.data)
        threads()
        time_limits()
