"""Generated descriptor problems, as in materials science: a target that follows one or two short ratios of the columns.

The error on fresh rows is given over that of the true formula: the RMSE for numbers, and for yes or no the excess share
of wrong classes. `--sisso` runs TorchSISSO in place of termwise, and needs that package.
"""

import contextlib
import io
import time
import warnings

import common  # isort: skip
import numpy as np
import pandas as pd

DESCRIPTORS = """a*b/c; (a + b)/c; a/(b + c); (a - b)/(c*d); a*log(b/c); sqrt(a/b)*c; a/b - c/d; (a + b)/(c + d);
    a**2/(b*c); a*exp(-b/c); log(a + b)/c; a*b/(c + d); (a/b)/log(1 + a/b)*c; abs(a - b)/c; a/sqrt(b + c);
    (a - b)**2/c"""
FUNCTIONS = {name: getattr(np, name) for name in ("exp", "log", "sqrt", "abs")}
FRESH_ROWS = 2000


def problems(count, seed):
    """The formula, whether the target is yes or no, and the table, target and noise-free value of all the rows."""
    descriptors = [text.strip() for text in DESCRIPTORS.split(";")]
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        rows, columns = int(rng.choice([100, 200, 500])), int(rng.integers(5, 11))
        table = pd.DataFrame(rng.uniform(0.5, 4, (rows + FRESH_ROWS, columns))).add_prefix("x")
        chosen = [descriptors[number // 2 % len(descriptors)], *rng.choice(descriptors, rng.integers(2))]
        parts = [eval(text, FUNCTIONS, dict(zip("abcd", rng.permutation(table.to_numpy().T)))) for text in chosen]
        truth = sum(part / part.std() * rng.uniform(0.6, 1) for part in parts)
        is_binary, noise = number % 2 == 1, rng.choice([0.05, 0.2]) * truth.std()
        target = truth + rng.normal(0, noise, len(truth))
        if is_binary:
            target, truth = (target > np.median(truth)).astype(float), truth > np.median(truth)
        yield " + ".join(chosen), is_binary, table, target, truth


def by_termwise(train, known, test):
    import termwise as tw

    result = tw.fit(train, known)
    return result.predict(test), result.equation.n_terms, result.equation


def by_sisso(train, known, test):
    from TorchSisso import SissoModel

    operators = ["+", "-", "*", "/", "exp", "ln", "pow(2)", "pow(1/2)"]
    with contextlib.redirect_stdout(io.StringIO()):
        model = SissoModel(train.assign(y=known)[["y", *train]], operators=operators, n_expansion=3, n_term=3, k=20)
        equation = model.fit()[1]
    names = FUNCTIONS | {"ln": np.log} | dict(test.items())
    return eval(equation.replace("**1/2", "**0.5"), names), 3, equation


def main():
    warnings.simplefilter("ignore")
    options = common.arguments(__doc__, count=64, seed=0, kind="", sisso=False, verbose=False)
    rows = []
    for formula, is_binary, table, target, truth in problems(options.count, options.seed):
        if options.kind == ("numbers" if is_binary else "classes"):
            continue
        size, start = len(table) - FRESH_ROWS, time.process_time()
        predicted, terms, equation = (by_sisso if options.sisso else by_termwise)(
            table[:size], target[:size], table[size:]
        )
        seconds, actual = time.process_time() - start, target[size:]
        predicted = np.where(np.isfinite(predicted), predicted, target[:size].mean())
        if is_binary:
            error = np.mean((predicted > 0.5) != actual) - np.mean(truth[size:] != actual)
        else:
            error = np.sqrt(np.mean((predicted - actual) ** 2) / np.mean((truth[size:] - actual) ** 2))
        rows.append(("classes" if is_binary else "numbers", error, terms, terms <= 4, seconds))
        if options.verbose:
            print(f"{size} {formula}: {error:.3f} in {seconds:.2f} s: {' '.join(str(equation).split())[:150]}")
    results = pd.DataFrame(rows, columns=["kind", "error", "terms", "short", "seconds"]).groupby("kind")
    print(results.agg({"error": ["mean", "median"], "terms": "median", "short": "mean", "seconds": "median"}).round(3))


if __name__ == "__main__":
    main()
