"""The same work through Python, the estimator, the command line and an embedding program. Needs no data."""

from common import timed  # isort: skip

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import termwise as tw


def output(*command):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def cases(rows):
    """For each feature: a table with the target y, and the settings of its fit."""
    rng = np.random.default_rng(0)
    plain = pd.DataFrame(rng.gamma(4, 1, (rows, 12)).round(4)).add_prefix("c")
    signal, noise = plain.c0 * np.sqrt(plain.c1) + 3 * np.tanh(plain.c2 - 4), rng.normal(size=rows)
    towns, days = rng.integers(0, 40, rows), np.sort(rng.integers(0, 1500, rows))
    years = rng.uniform(0.5, 2, rows).round(2)
    gappy = plain.mask(rng.random(plain.shape) < 0.1)
    with_towns = plain.assign(town=[f"town {town}" for town in towns])
    dated = plain.assign(day=np.datetime64("2020-01-01") + days)
    return {
        "squared": (plain.assign(y=signal + noise), {"loss": "squared"}),
        "auto": (plain.assign(y=signal + noise), {}),
        "logistic": (plain.assign(y=np.where(signal + 2 * rng.logistic(size=rows) > 8, "yes", "no")), {}),
        "poisson": (plain.assign(years=years, y=rng.poisson(years * np.exp(signal / 10))), {"exposure": "years"}),
        "gaps": (gappy.assign(y=signal + noise), {}),
        "categories": (with_towns.assign(y=signal + towns % 5 + noise), {}),
        "dates": (dated.assign(y=signal + 3 * np.sin(2 * np.pi * days / 365.25) + noise), {}),
        "by": (with_towns.assign(y=(1 + towns / 40) * plain.c0 * np.sqrt(plain.c1) + noise), {"by": "town"}),
        "template": (plain.assign(y=signal + noise), {"template": "c0*?(c1) + ?(c2)"}),
        "form": (plain.assign(y=signal + noise), {"form": "{k}*c0*c1^{p} + {h}*tanh(c2 - {m})"}),
    }


def fit_times(folder, table, settings, repeats):
    """The seconds of a fit through each interface that has it, and of the command's predict. All use one thread."""
    data, model = folder / "table.csv", folder / "model.json"
    table.to_csv(data, index=False)
    command = partial(output, sys.executable, "-m", "termwise")
    options = [f"--{name}={value}" for name, value in settings.items()]
    if "form" in settings:
        calls = [partial(tw.fit_form, settings["form"], table, "y"), None]
    else:
        estimator = tw.EquationRegressor if pd.api.types.is_numeric_dtype(table.y) else tw.EquationClassifier
        features = table.drop(columns="y")
        calls = [partial(tw.fit, table, "y", **settings), partial(estimator(**settings).fit, features, table.y)]
        options.append("--n-jobs=1")
    calls += [
        partial(command, "fit", data, "-t", "y", "--save", model, *options),
        partial(command, "predict", model, data),
    ]
    return [call and timed(call, repeats)[0] for call in calls]


def fits(folder, rows, repeats):
    print(f"{f'{rows:,} rows':<14}", *(f"{name:>10}" for name in ("Python", "estimator", "command", "predict")))
    for name, (table, settings) in cases(rows).items():
        times = fit_times(folder, table, settings, repeats)
        print(f"{name:<14}", *(f"{'':>10}" if time is None else f"{time:8.3f} s" for time in times), flush=True)


def embedded_seconds(folder, *arguments):
    return map(float, output(folder / "embedded", folder / "values", *arguments).split())


def searches(folder, rows, columns):
    values = np.random.default_rng(0).normal(size=(columns + 1, rows))
    values[-1] += values[:10].sum(axis=0)
    values.tofile(folder / "values")
    cpp, c = embedded_seconds(folder, rows, columns, "search")
    wheel, _ = timed(lambda: tw.Selector(values[:-1].T, values[-1], 10).search(np.arange(columns), 12), 60)
    print(f"search, {rows} x {columns}: C++ {cpp * 1e3:.2f} ms, C {c * 1e3:.2f} ms, Python {wheel * 1e3:.2f} ms")


def embedded_fits(folder, rows):
    """The cases that need no settings, so that C++ and Python make the same call."""
    tables = {name: table for name, (table, _) in cases(rows).items() if name in ("auto", "logistic", "gaps")}
    tables["logistic"]["y"] = tables["logistic"].y == "yes"
    for name, table in tables.items():
        table.to_numpy(float).T.tofile(folder / "values")
        cpp, c = embedded_seconds(folder, rows, table.shape[1] - 1, "fit")
        wheel, _ = timed(partial(tw.fit, table, "y"), 2)
        print(f"fit, {name}, {rows:,} rows: C++ {cpp:.3f} s, C {c:.3f} s, Python {wheel:.3f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[300, 100_000])
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument(
        "--embedded", action="store_true", help="also build a C and C++ program with CMake, and time it"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        for rows in arguments.rows:
            fits(Path(name), rows, arguments.repeats)
        if arguments.embedded:
            output("cmake", "-S", Path(__file__).with_name("embedded"), "-B", name, "-DTERMWISE_NATIVE=ON")
            output("cmake", "--build", name, "--parallel", 2)
            for shape in ((300, 300), (2000, 3000)):
                searches(Path(name), *shape)
            for rows in arguments.rows:
                embedded_fits(Path(name), rows)


if __name__ == "__main__":
    main()
