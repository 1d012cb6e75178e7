"""What the benchmark scripts share. Import it first: it holds every library to one thread."""

import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"):
    os.environ[variable] = "1"
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # NumPy then picks its best BLAS kernel
    os.environ.pop(variable, None)

import argparse  # noqa: E402
import time  # noqa: E402
from pathlib import Path  # noqa: E402

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402


def arguments(description, **options):
    """Parse the data folder, and an option for each keyword with that default."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public data that docs/benchmarks.md lists")
    for name, default in options.items():
        kind = {"action": "store_true"} if default is False else {"type": type(default), "default": default}
        parser.add_argument(f"--{name.replace('_', '-')}", **kind)
    return parser.parse_args()


def timed(work, repeats=1):
    """The least time that `work` takes, in seconds, and its result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def corpus(data):
    """The study's whole table, its features, and its target."""
    table = pd.read_csv(data / "meta_dataset.csv")
    return table, table.drop(columns=["Dataset", "Model", "MCC"]), table["MCC"].to_numpy()


def pmlb(data, name):
    """A PMLB set's features and target."""
    table = pd.read_csv(data / "pmlb" / f"{name}.tsv.gz", sep="\t")
    return table.drop(columns="target").astype(float), table["target"].to_numpy(float)


def operon_seconds(features, target):
    """The time of one pyoperon fit, at the settings of its published results."""
    from pyoperon.sklearn import SymbolicRegressor

    model = SymbolicRegressor(
        max_evaluations=500_000, optimizer_iterations=5, population_size=500, n_threads=1, random_state=0
    )
    return timed(lambda: model.fit(np.array(features, order="F"), np.array(target)))[0]
