"""Write the tables that docs/dynamics.md uses. Both are simulated, with noise."""

import csv
from pathlib import Path

import numpy as np
from scipy.integrate import solve_ivp


def census(rng: np.random.Generator) -> dict[str, np.ndarray]:
    """prey' = 1.1*prey - 0.4*prey*predators and predators' = 0.1*prey*predators - 0.4*predators, with 5% noise."""

    def rates(_: float, state: np.ndarray) -> list[float]:
        prey, predators = state
        return [1.1 * prey - 0.4 * prey * predators, 0.1 * prey * predators - 0.4 * predators]

    times = np.arange(120) / 4
    path = solve_ivp(rates, (0, 30), [10, 2], t_eval=times, rtol=1e-10, atol=1e-10).y
    prey, predators = (path * rng.normal(1, 0.05, path.shape)).round(2)
    return {"t": times, "prey": prey, "predators": predators}


def plasma(rng: np.random.Generator) -> dict[str, np.ndarray]:
    """A dose of 10 is absorbed at the rate 1.5 and eliminated at the rate 0.12."""
    times = np.array([0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 10, 12, 16, 24])
    conc = 10 * 1.5 / (1.5 - 0.12) * (np.exp(-0.12 * times) - np.exp(-1.5 * times))
    return {"hours": times, "conc": (conc + rng.normal(0, 0.12, len(times)) * (times > 0)).round(2)}


def main() -> None:
    for seed, make in enumerate([census, plasma], 1):
        table = make(np.random.default_rng(seed))
        with Path(__file__).with_name(f"{make.__name__}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([list(table), *zip(*table.values())])


if __name__ == "__main__":
    main()
