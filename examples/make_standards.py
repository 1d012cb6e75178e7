"""Write standards.csv, a made-up immunoassay: eight concentrations in duplicate.

The truth is signal = 0.05 + 2.35*conc^1.2/(40^1.2 + conc^1.2), with noise of 4% of the signal.
"""

from pathlib import Path

import numpy as np

conc = np.repeat([0, 2, 5, 10, 25, 60, 150, 400], 2)
signal = (0.05 + 2.35 * conc**1.2 / (40**1.2 + conc**1.2)) * np.random.default_rng(0).normal(1, 0.04, len(conc))
lines = ["conc,signal", *(f"{one},{other:.3f}" for one, other in zip(conc, signal))]
Path(__file__).with_name("standards.csv").write_text("\n".join(lines) + "\n")
