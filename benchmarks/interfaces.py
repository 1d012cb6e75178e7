"""The same work through Python, the estimator, the command line and an embedding program. Needs CMake, and no data."""

from common import timed  # isort: skip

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


def fits(folder, rows):
    rng = np.random.default_rng(0)
    table = (
        pd.DataFrame(rng.gamma(4, 1, (rows, 12)).round(4)).add_prefix("c").assign(kind=rng.choice(list("uvw"), rows))
    )
    table["y"] = table.c0 * np.sqrt(table.c1) + 3 * np.tanh(table.c2 - 4) + 2 * (table.kind == "u")
    table["y"] += rng.normal(size=rows)
    table.to_csv(folder / "table.csv", index=False)
    command = partial(output, sys.executable, "-m", "termwise")
    calls = {
        "Python": lambda: tw.fit(table, "y"),
        "estimator": lambda: tw.EquationRegressor().fit(table.drop(columns="y"), table.y),
        "command": lambda: command("fit", folder / "table.csv", "-t", "y", "--save", folder / "model.json"),
        "command's predict": lambda: command("predict", folder / "model.json", folder / "table.csv"),
    }
    print(f"fit, {rows:,} rows:", ", ".join(f"{name} {timed(call, 3)[0]:.2f} s" for name, call in calls.items()))


def searches(folder, rows, columns):
    values = np.random.default_rng(0).normal(size=(columns + 1, rows))
    values[-1] += values[:10].sum(axis=0)
    values.tofile(folder / "values")
    embedded = min(float(output(folder / "embedded", folder / "values", rows, columns)) for _ in range(3))
    wheel, _ = timed(lambda: tw.Selector(values[:-1].T, values[-1], 10).search(np.arange(columns), 12), 60)
    print(f"search, {rows} x {columns}: C++ {embedded * 1e3:.2f} ms, Python {wheel * 1e3:.2f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for size in (300, 3000, 300_000):
            fits(Path(name), size)
        output("cmake", "-S", Path(__file__).with_name("embedded"), "-B", name)
        output("cmake", "--build", name, "--parallel", 2)
        for shape in ((300, 300), (2000, 3000)):
            searches(Path(name), *shape)
