"""Write the made-up tables of docs/recipes.md. Each function's docstring gives the truth behind its table."""

import csv
from pathlib import Path

import numpy as np

Table = dict[str, np.ndarray]


def significant(values: np.ndarray, digits: int) -> np.ndarray:
    return np.array([float(f"{value:.{digits}g}") for value in values])


def strings(random: np.random.Generator) -> Table:
    """frequency = sqrt(tension/density)/(2*length), measured to 1%. The humidity has no effect."""
    length, tension, density = (
        significant(np.exp(random.uniform(np.log(low), np.log(high), 60)), 3)
        for low, high in ((0.1, 2), (10, 900), (4e-4, 0.05))
    )
    frequency = np.sqrt(tension / density) / (2 * length) * np.exp(random.normal(0, 0.01, 60))
    return {
        "length": length,
        "tension": tension,
        "density": density,
        "humidity": random.integers(30, 70, 60),
        "frequency": significant(frequency, 4),
    }


def doses(random: np.random.Generator) -> Table:
    """response = 100*dose^1.3/(EC50^1.3 + dose^1.3), with an EC50 of 2 for drug A and 15 for drug B."""
    dose = np.tile(significant(np.geomspace(0.1, 300, 12), 2), 2)
    drug = np.repeat(["A", "B"], 12)
    response = 100 * dose**1.3 / (np.where(drug == "A", 2, 15) ** 1.3 + dose**1.3)
    error = (1.5 + 0.025 * response).round(1)
    return {"drug": drug, "dose": dose, "response": random.normal(response, error).round(1), "error": error}


def bearings(random: np.random.Generator) -> Table:
    """The log odds of failure are -4 + 0.0005*load*speed + 1.5*[lubricant = grease]. The age has no effect."""
    load, speed = random.uniform(1, 10, 800).round(1), random.integers(20, 200, 800) * 10
    lubricant = random.choice(["grease", "oil"], 800)
    chance = 1 / (1 + np.exp(4 - 0.0005 * load * speed - 1.5 * (lubricant == "grease")))
    return {
        "load": load,
        "speed": speed,
        "lubricant": lubricant,
        "age": random.integers(1, 60, 800),
        "failed": np.where(random.uniform(size=800) < chance, "yes", "no"),
    }


def pipes(random: np.random.Generator) -> Table:
    """A main has 0.2*exp(0.03*age) leaks for each kilometre, and twice as many if it is of iron."""
    age, km = random.integers(1, 80, 400), random.uniform(0.5, 20, 400).round(1)
    material = random.choice(["iron", "plastic", "steel"], 400)
    rate = 0.2 * np.exp(0.03 * age) * np.where(material == "iron", 2, 1)
    return {"age": age, "material": material, "km": km, "leaks": random.poisson(rate * km)}


def shops(random: np.random.Generator) -> Table:
    """sales = 200 + 0.04 a day + a yearly season of 30 - 2.5*rain + one of three values for the shop.

    A tenth of the rain cells are gaps, some sales are unknown, and one has a slipped decimal point.
    """
    day = np.sort(random.integers(0, 5 * 365, 600))
    shop, rain = random.integers(0, 12, 600), random.gamma(2, 3, 600).round(1)
    sales = 200 + 0.04 * day + 30 * np.sin(2 * np.pi * day / 365.25) - 2.5 * rain + np.array([-40, 0, 60])[shop % 3]
    sales = random.normal(sales, 6).round(1)
    sales[123] = round(10 * sales[123])
    return {
        "receipt_id": 70001 + np.arange(600),
        "date": np.datetime64("2020-01-01") + day,
        "shop": np.array(list("ABCDEFGHIJKL"))[shop],
        "rain": np.where(random.uniform(size=600) < 0.1, "n/a", rain.astype(str)),
        "sales": np.where(random.uniform(size=600) < 0.01, "", sales.astype(str)),
    }


def main() -> None:
    for seed, make in enumerate([strings, doses, bearings, pipes, shops], 1):
        table = make(np.random.default_rng(seed))
        with Path(__file__).with_name(f"{make.__name__}.csv").open("w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(table)
            writer.writerows(zip(*table.values()))


if __name__ == "__main__":
    main()
