"""Write the made-up tables of docs/guided.md. Each function's docstring gives the truth behind its table."""

from pathlib import Path

import numpy as np
import pandas as pd


def patients(random: np.random.Generator) -> pd.DataFrame:
    """conc = A*(exp(-ke*hours) - exp(-ka*hours)), measured to 3%. A and ke differ by patient, and ka is 1.4.

    Patient H left after two samples.
    """
    times = np.array([0.25, 0.5, 1, 2, 3, 5, 8, 12, 18, 24])
    codes, hours = np.repeat(np.arange(8), 10)[:72], np.tile(times, 8)[:72]
    sizes, rates = random.lognormal(np.log(10), 0.2, 8)[codes], random.lognormal(np.log(0.1), 0.3, 8)[codes]
    conc = sizes * (np.exp(-rates * hours) - np.exp(-1.4 * hours)) * random.lognormal(0, 0.03, 72)
    return pd.DataFrame({"patient": np.array(list("ABCDEFGH"))[codes], "hours": hours, "conc": conc})


def cultures(random: np.random.Generator) -> pd.DataFrame:
    """rate = 0.001*(temp - 4)^2 * exp(-0.5*((pH - 6.8)/0.9)^2) * sugar/(1.5 + sugar), measured to 2%."""
    temp, ph, sugar = (random.uniform(*ends, 200).round(2) for ends in ((8, 35), (5, 8.8), (0.2, 10)))
    rate = 0.001 * (temp - 4) ** 2 * np.exp(-0.5 * ((ph - 6.8) / 0.9) ** 2) * sugar / (1.5 + sugar)
    return pd.DataFrame({"temp": temp, "pH": ph, "sugar": sugar, "rate": rate * random.lognormal(0, 0.02, 200)})


if __name__ == "__main__":
    for make in patients, cultures:
        path = Path(__file__).with_name(f"{make.__name__}.csv")
        make(np.random.default_rng(0)).to_csv(path, index=False, float_format="%.4g")
