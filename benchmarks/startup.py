"""How long the package and the command take to start, beside the imports that they cannot avoid.

Every time is the best of several runs in new processes, taken in turns so that a busy moment hits all alike.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import termwise

N_ROWS = 1000
LIMIT = 2.0


def python(*arguments: str) -> Callable[[], object]:
    return partial(subprocess.run, [sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)


def best_times(jobs: dict[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=15)
    repeats = parser.parse_args().repeats

    random = np.random.default_rng(0)
    table = dict(zip("abcde", random.uniform(1, 5, (5, N_ROWS)).round(4)))
    table["y"] = (2 + 3 * table["a"] / table["b"] + random.normal(0, 0.1, N_ROWS)).round(4)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        np.savetxt(path, np.column_stack(list(table.values())), "%.4f", ",", header=",".join(table), comments="")
        jobs = {
            "import numpy": python("-c", "import numpy"),
            "import termwise": python("-c", "import termwise"),
            "termwise --help": python("-m", "termwise", "--help"),
            "termwise fit": python("-m", "termwise", "fit", str(path), "--target", "y", "--n-jobs", "1"),
            "the fit alone": partial(termwise.fit, table, "y"),
        }
        times = best_times(jobs, repeats)
    times["termwise fit, beyond the fit"] = times["termwise fit"] - times["the fit alone"]

    for name, reference in (
        ("import termwise", "import numpy"),
        ("termwise --help", "import numpy"),
        ("termwise fit, beyond the fit", "import numpy"),
    ):
        ratio = times[name] / times[reference]
        print(
            f"{name:<29}{times[name] * 1e3:5.0f} ms  {ratio:.2f}x {reference} ({times[reference] * 1e3:.0f} ms)"
            f"  {'within' if ratio <= LIMIT else 'OVER'} the limit of {LIMIT:g}x"
        )
    print(f"{'the fit alone':<29}{times['the fit alone'] * 1e3:5.0f} ms")


if __name__ == "__main__":
    main()
