"""Accuracy, size and speed of the default fit on the PMLB sets, under SRBench-like splits."""

import warnings

import common  # isort: skip
import numpy as np
import pandas as pd
import sympy
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import termwise as tw


def splits(features, target, first_seed):
    for seed in range(first_seed, first_seed + (3 if len(target) <= 1000 else 1)):
        train, test, y_train, y_test = train_test_split(features, target, test_size=0.25, random_state=seed)
        yield train[:10_000], test, y_train[:10_000], y_test


def measure(train, test, y_train, y_test):
    seconds, result = common.timed(lambda: tw.fit(train, y_train))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        predicted = result.equation.predict(test)
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-4, 4, 17))).fit(train, y_train)
    return {
        "r2": r2_score(y_test, np.where(np.isfinite(predicted), predicted, y_train.mean())),
        "cv_r2": result.cv_r2,
        "ridge": ridge.score(test, y_test),
        "size": sum(1 for _ in sympy.preorder_traversal(result.equation.to_sympy())),
        "terms": result.equation.n_terms,
        "seconds": seconds,
    }


def main():
    options = common.arguments(__doc__, operon_sets=12, first_seed=0)
    published = pd.read_csv(options.data / "pmlb" / "published.csv", index_col="dataset")
    rows = {}
    for name in published.index:
        runs = [measure(*split) for split in splits(*common.pmlb(options.data, name), options.first_seed)]
        rows[name] = pd.DataFrame(runs).median()
    table = pd.DataFrame(rows).T.join(published[["kind", "rows", "features", "operon_r2", "xgboost_r2"]])
    table[["r2", "ridge"]] = table[["r2", "ridge"]].clip(lower=0)
    print(table.sort_values("kind").round(3).to_string())
    for kind, sets in table.groupby("kind"):
        print(f"{kind}: mean R² {sets.r2.mean():.4f}, median size {sets['size'].median():g}, {len(sets)} sets")
    gaps = table.r2 - table.ridge
    print(f"furthest below ridge: {gaps.min():.3f} ({gaps.idxmin()}); median fit {table.seconds.median():.3f} s")

    if options.operon_sets:
        ours, theirs = [], []
        small = table.index[table.rows <= 1000]  # pyoperon takes many minutes on the others
        for name in small[:: len(small) // options.operon_sets][: options.operon_sets]:
            train, _, y_train, _ = next(splits(*common.pmlb(options.data, name), 0))
            ours.append(table.seconds[name])
            theirs.append(common.operon_seconds(train, y_train))
        print(
            f"on {len(ours)} sets: median fit {np.median(ours):.3f} s, pyoperon {np.median(theirs):.1f} s, "
            f"ratio {np.median(theirs) / np.median(ours):.0f}; least ratio {np.min(np.divide(theirs, ours)):.0f}"
        )

    corpus = common.corpus(options.data)[0]
    result = tw.fit(corpus, "MCC", groups="Dataset", ignore=["Model"])
    print(
        f"corpus, leave-one-dataset-out: cv_r2 {result.cv_r2:.4f} with {result.equation.n_terms} terms (study 0.3804)"
    )


if __name__ == "__main__":
    main()
