"""Whether the score is true, whether equations hold on new rows, and whether units or gross errors change them."""

import warnings

import common  # isort: skip
import numpy as np
import pandas as pd
import real_tables
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split

import termwise as tw

SMALL_TABLE = 700


def against_nested_fits(data):
    gaps = []
    for entry in real_tables.listing(data).query(f"rows <= {SMALL_TABLE}").itertuples():
        for shuffle in (1, 2):
            features, target = real_tables.load(entry, shuffle)
            folds, predicted = real_tables.splits(len(target)), np.empty(len(target))
            for train, test in folds:
                values = tw.fit(features.iloc[train], target[train]).predict(features.iloc[test])
                predicted[test] = np.where(np.isfinite(values), values, target[train].mean())
            gaps.append(max(tw.fit(features, target, cv=folds).cv_r2, 0) - max(r2_score(target, predicted), 0))
    gaps = np.array(gaps)
    print(
        f"cv_r2 less the R² of calling fit in each fold, {len(gaps)} cases: mean {gaps.mean():+.4f}, "
        f"over 0.05 in {np.mean(gaps > 0.05):.0%}, from {gaps.min():+.3f} to {gaps.max():+.3f}"
    )


def low_noise_problem(rng, kind):
    """A table, its target, the arguments of `fit` that hold rows out, and the folds that those make."""
    formulas = "gamma(x + 0.3); erf(x); 3*x/(0.8 + x); exp(-1.2*x); x^1.7; log(1 + 2*x); tanh(x); x*exp(-x); sin(2*x)"
    table = {"x": np.sort(rng.uniform(0.1, 3, 120))}
    target = tw.parse_term(rng.choice(formulas.split(";"))).evaluate(table) * (1 + rng.normal(0, 0.01, 120))
    rows = np.arange(120)
    if kind == "few groups":
        count = int(rng.choice([4, 6, 8]))
        labels = rows % count
        table |= {f"z{j}": rng.uniform(1, 5, count)[labels] for j in range(3)}
        target *= table["z0"] if rng.random() < 0.5 else rng.uniform(1, 5, count)[labels]
        return table, target, {"groups": labels}, [(rows[labels != g], rows[labels == g]) for g in range(count)]
    if kind == "time order":
        return table, target, {"time": "x"}, [(rows[:end], rows[end : end + 20]) for end in (60, 80, 100)]
    return table, target, {}, [(rows[:80], rows[80:])]


def against_nested_fits_at_low_noise(first_seed, count=40):
    for kind in ("few groups", "time order", "extrapolating"):
        gaps = []
        for rng in map(np.random.default_rng, range(first_seed, first_seed + count)):
            table, target, options, folds = low_noise_problem(rng, kind)
            frame, predicted = pd.DataFrame(table), []
            for train, test in folds:
                own = {name: value[train] if name == "groups" else value for name, value in options.items()}
                values = tw.fit(frame.iloc[train], target[train], **own).predict(frame.iloc[test])
                predicted.append(np.where(np.isfinite(values), values, target[train].mean()))
            nested = r2_score(np.concatenate([target[test] for _, test in folds]), np.concatenate(predicted))
            gaps.append(max(tw.fit(frame, target, cv=folds, **options).cv_r2, 0) - max(nested, 0))
        gaps = np.array(gaps)
        print(
            f"  the same at 1% noise, {kind}, {count} cases: mean {gaps.mean():+.4f}, "
            f"over 0.05 in {np.sum(gaps > 0.05)}, under -0.05 in {np.sum(gaps < -0.05)}"
        )


def awkward_problem(rng, rows):
    """Heavy-tailed, lognormal or plain columns, with noise that is uneven half of the time."""
    kind = rng.integers(3)
    x = [rng.standard_t(3, (rows, 4)), rng.lognormal(0, 1, (rows, 4)), rng.uniform(1, 5, (rows, 4))][kind]
    a, b, c = x.T[:3]
    centred = b - np.median(b)
    shapes = [a + 2 * np.tanh(centred), np.sqrt(abs(a)) + np.log1p(abs(b)), a + 0.5 * b - c, a * np.tanh(centred) + c]
    truth = [*shapes, np.minimum(a, np.median(a)) + b, a * b][rng.integers(6)]
    uneven = 0.3 + abs(a - np.median(a)) / a.std() if kind == 2 or rng.random() < 0.5 else 1
    return x, truth + rng.normal(size=rows) * uneven * rng.uniform(0.1, 0.5) * truth.std()


def on_fresh_rows(first_seed, count=400):
    useful = broken = 0
    for rng in map(np.random.default_rng, range(first_seed, first_seed + count)):
        rows = int(rng.integers(20, 101))
        x, y = awkward_problem(rng, rows + 1000)
        result = tw.fit(x[:rows], y[:rows])
        predicted = result.predict(x[rows:])
        fresh = r2_score(y[rows:], predicted) if np.isfinite(predicted).all() else -np.inf
        useful += result.cv_r2 > 0.5
        broken += result.cv_r2 > 0.5 and fresh < 0
    print(f"{count} small awkward problems: {useful} have cv_r2 above 0.5; {broken} of those fail on fresh rows")


def error_bars(first_seed, count=300):
    covered = []
    for rng in map(np.random.default_rng, range(first_seed, first_seed + count)):
        rows = int(rng.integers(25, 151))
        x = rng.uniform(1, 5, (rows + 3000, 5))
        a, b, c, d = x.T[:4]
        truth = [a / b, a + 0.7 * b - 0.5 * c + 0.3 * d, 3 * np.log(a) + np.sin(b) + 0.2 * c * d][rng.integers(3)]
        y = truth + rng.normal(0, rng.uniform(0.3, 1) * truth.std(), len(truth))
        result = tw.fit(x[:rows], y[:rows])
        covered.append(abs(result.cv_r2 - r2_score(y[rows:], result.predict(x[rows:]))) < 2 * result.cv_r2_error)
    print(f"cv_r2 is within two standard errors of the R² on fresh rows in {np.mean(covered):.1%} of {count} problems")


def coverage():
    everywhere, noisiest = [], []
    for rng in map(np.random.default_rng, range(20)):
        rows = [100, 300, 1000][len(noisiest) % 3]
        x = rng.uniform(0, 10, (rows + 4000, 3))
        y = 2 * x[:, 0] + 3 * np.sqrt(x[:, 1]) + rng.normal(0, 0.1 + 0.3 * x[:, 0])
        low, high = tw.fit(x[:rows], y[:rows]).predict_interval(x[rows:])
        covered = (low <= y[rows:]) & (y[rows:] <= high)
        everywhere.append(covered.mean())
        noisiest.append(covered[x[rows:, 0] > 8].mean())
    print(f"90% intervals cover {np.mean(everywhere):.1%}, and {np.mean(noisiest):.1%} of the noisiest fifth")


def pure_noise():
    fits = [tw.fit(rng.normal(size=(70, 14)), rng.normal(size=70)) for rng in map(np.random.default_rng, range(50))]
    empty = sum(result.equation.n_terms == 0 for result in fits)
    print(f"pure noise: mean cv_r2 {np.mean([result.cv_r2 for result in fits]):.3f}; {empty} of 50 have no terms")


def units(first_seed, count=100):
    same = np.zeros(3, int)
    for rng in map(np.random.default_rng, range(first_seed, first_seed + count)):
        x, y = awkward_problem(rng, 150)
        weights = rng.uniform(0.5, 2, 150)

        def form(x, y, weights):
            return sorted(term.shape for term in tw.fit(x, y, sample_weight=weights, cv=2).equation.terms)

        usual = form(x, y, weights)
        others = form(x * [1000, 1 / 7, 1, 3.3], y, weights), form(x, y / 30, weights), form(x, y, 1000 * weights)
        same += [other == usual for other in others]
    print(f"of {count} forms, the same in other units of the columns, the target and the weights: {same.tolist()}")


def gross_errors(data):
    published = pd.read_csv(data / "pmlb" / "published.csv", index_col="dataset")
    losses = []
    for name in published.index[published.kind == "friedman"]:
        train, test, known, truth = train_test_split(*common.pmlb(data, name), test_size=0.25, random_state=0)
        rng = np.random.default_rng(0)
        wrong = rng.choice(len(known), round(0.02 * len(known)), replace=False)
        spoilt = known.copy()
        spoilt[wrong] += rng.choice([-1, 1], len(wrong)) * rng.uniform(3, 30, len(wrong)) * known.std()
        clean, dirty = (r2_score(truth, tw.fit(train, y, cv=2).predict(test)) for y in (known, spoilt))
        losses.append(clean - dirty)
    print(f"gross errors in 2% of the Friedman targets cost {np.mean(losses):.4f} of R², and at most {max(losses):.4f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    options = common.arguments(__doc__, first_seed=1000)
    against_nested_fits(options.data)
    against_nested_fits_at_low_noise(options.first_seed)
    on_fresh_rows(options.first_seed)
    error_bars(options.first_seed)
    coverage()
    pure_noise()
    units(options.first_seed)
    gross_errors(options.data)
