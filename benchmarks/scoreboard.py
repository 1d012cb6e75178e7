"""A quick, fixed measure of the default fit: real tables, groups, failures on fresh rows, and processor time.

`--save FILE` keeps the score of each case, and `--against FILE` shows what has changed since. The folds of `fit` are
left out unless `--validate` is given, since they take most of its time and seldom change its equation. laws.py and
claims.py measure the laws.
"""

import json
import time
import warnings
from pathlib import Path

import common  # isort: skip
import groups
import honesty
import numpy as np
import pandas as pd
import real_tables
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold, train_test_split

from termwise.discovery.fit import fit_rows
from termwise.discovery.settings import FitSettings
from termwise.tables.dataset import prepare

AWKWARD_PROBLEMS = 400


class Runner:
    """Fits and predicts, and keeps the length and the time of each fit."""

    def __init__(self, options):
        self.settings = FitSettings(validate=options.validate, ablate=options.ablate.split())
        self.terms, self.seconds = [], 0.0

    def __call__(self, train, known, test, labels=None, time_column=None):
        start = time.process_time()
        rows = prepare(train, known, labels, keep_gaps=True, classes=True, time=time_column)
        result = fit_rows(rows, self.settings)
        self.seconds += time.process_time() - start
        self.terms.append(result.equation.n_terms)
        return result.predict(test)


def tables(options, half=""):
    for entry in real_tables.listing(options.data, half).itertuples():
        run = Runner(options)
        score = real_tables.score(entry.kind, *real_tables.load(entry, options.shuffle), run)
        yield entry.kind, f"{entry.item}/{entry.target}", score, run


def development(options):
    return tables(options, "development")


def held_out(options):
    return tables(options, "held_out")


def small(options):
    for entry in pd.read_csv(options.data / "small_tables.csv").itertuples():
        run = Runner(options)
        table = real_tables.load_small(entry)
        score = real_tables.score("regression", *table, lambda *split, run=run: run(*split, time_column=False), 5)
        yield "over ridge", entry.item, score - max(entry.linear, 0), run


def pmlb(options):
    for entry in pd.read_csv(options.data / "pmlb" / "published.csv").itertuples():
        run, scores, table = Runner(options), [], common.pmlb(options.data, entry.dataset)
        for seed in range(3 if entry.rows <= 1000 else 1):
            train, test, known, truth = train_test_split(*table, random_state=seed + 3 * options.shuffle)
            predicted = run(train[:10_000], known[:10_000], test)
            scores.append(r2_score(truth, np.where(np.isfinite(predicted), predicted, known.mean())))
        yield entry.kind, entry.dataset, max(np.median(scores), 0), run


def grouped(options):
    for name, features, target, labels in groups.problems(options.data):
        run, predicted = Runner(options), np.empty(len(target))
        for train, test in GroupKFold(min(len(set(labels)), groups.MOST_FOLDS)).split(features, target, labels):
            values = run(features.iloc[train], target[train], features.iloc[test], labels[train], False)
            predicted[test] = np.where(np.isfinite(values), values, target[train].mean())
        yield "groups", name, max(r2_score(target, predicted), 0), run


def awkward(options):
    for seed in range(AWKWARD_PROBLEMS):
        run, rng = Runner(options), np.random.default_rng([options.shuffle, seed])
        rows = int(rng.integers(20, 101))
        x, y = honesty.awkward_problem(rng, rows + 1000)
        predicted = run(x[:rows], y[:rows], x[rows:])
        yield "fresh rows", str(seed), max(r2_score(y[rows:], predicted), 0) if np.isfinite(predicted).all() else 0, run


def measure(options):
    rows = [
        (part, kind, name, score, np.median(run.terms), run.seconds)
        for part in options.parts.split()
        for kind, name, score, run in globals()[part](options)
    ]
    return pd.DataFrame(rows, columns=["part", "kind", "name", "score", "terms", "seconds"])


def summary(cases):
    by_kind = cases.groupby(["part", "kind"], sort=False)
    table = by_kind.agg({"score": "mean", "terms": "median", "seconds": "sum"})
    # A small table fails if it is over 0.05 below ridge regression, and any other if it explains nothing.
    failed = np.where(cases.part == "small", cases.score < -0.05, cases.score <= 0)
    return table.join(cases.assign(failed=failed).groupby(["part", "kind"]).failed.sum())


def main():
    warnings.simplefilter("ignore")
    parts = "tables development small pmlb grouped awkward"
    options = common.arguments(__doc__, parts=parts, shuffle=0, validate=False, ablate="", save="", against="")
    cases = measure(options)
    if options.save:
        Path(options.save).write_text(cases.to_json(orient="records"))
    if not options.against:
        print(summary(cases).round(4).to_string())
        return
    earlier = pd.DataFrame(json.loads(Path(options.against).read_text()))
    print(summary(cases).join(summary(earlier), rsuffix=" before").round(4).to_string())
    both = cases.merge(earlier, on=["part", "kind", "name"], suffixes=("", "_before")).query("part != 'awkward'")
    changes = (both.score - both.score_before).set_axis(both.name).sort_values()
    for title, ends in (("losses", changes[:12]), ("gains", changes[::-1][:8])):
        print(f"largest {title}:", ", ".join(f"{name} {change:+.3f}" for name, change in ends.items()))


if __name__ == "__main__":
    main()
