"""Write pumps.csv, a made-up pump test log whose law is known.

    power = 0.4 + 0.0036 * flow * head + 2.5 * (speed / 3000)^3 + 0.9 * [seal = packing] + noise

That is hydraulic power, friction that grows with the cube of the speed, and the drag of one kind of seal.
The air temperature has no effect.
"""

import csv
from pathlib import Path

import numpy as np

N_ROWS = 240


def main() -> None:
    random = np.random.default_rng(7)
    flow = random.uniform(5, 60, N_ROWS).round(1)
    head = random.uniform(8, 55, N_ROWS).round(2)
    speed = random.integers(900, 3600, N_ROWS)
    seal = random.choice(["lip", "mechanical", "packing"], N_ROWS)
    air_temp = random.normal(18, 6, N_ROWS).round(1)
    power = 0.4 + 0.0036 * flow * head + 2.5 * (speed / 3000) ** 3 + 0.9 * (seal == "packing")
    power = (power + random.normal(0, 0.15, N_ROWS)).round(3)

    with Path(__file__).with_name("pumps.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["flow", "head", "speed", "seal", "air_temp", "power"])
        writer.writerows(zip(flow, head, speed, seal, air_temp, power))


if __name__ == "__main__":
    main()
