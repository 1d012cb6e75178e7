"""What each step of the search for approximations earns: the scores with it switched off.

benchmarks/laws.py does the same for the moves of the search for laws.
"""

import time
import warnings

import common  # isort: skip
import numpy as np
import pandas as pd
import real_tables
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split

from termwise.discovery.fit import fit_rows
from termwise.discovery.settings import FitSettings
from termwise.tables.dataset import prepare

STEPS = "curves products waves shapes steps lookups dense ceilings outliers origins laws"


def measure(tables, sets, ablate):
    def predicted(train, known, test):
        rows = prepare(train, known, keep_gaps=True, classes=True)
        values = fit_rows(rows, FitSettings(validate=False, ablate=ablate)).predict(test)
        return np.where(np.isfinite(values), values, known.mean())

    start = time.process_time()
    scores = [(kind, real_tables.score(kind, *table, predicted)) for kind, table in tables]
    scores += [
        (kind, max(r2_score(truth, predicted(train, known, test)), 0)) for kind, train, test, known, truth in sets
    ]
    means = pd.DataFrame(scores, columns=["kind", "score"]).groupby("kind", sort=False).score.mean()
    return {**means, "seconds": time.process_time() - start}


def main():
    warnings.simplefilter("ignore")
    options = common.arguments(__doc__, steps=STEPS)
    tables = [(entry.kind, real_tables.load(entry)) for entry in real_tables.listing(options.data).itertuples()]
    sets = [
        (
            entry.kind,
            *(part[:10_000] for part in train_test_split(*common.pmlb(options.data, entry.dataset), random_state=0)),
        )
        for entry in pd.read_csv(options.data / "pmlb" / "published.csv").itertuples()
    ]
    whole = pd.Series(measure(tables, sets, []))
    changes = {f"without {step}": pd.Series(measure(tables, sets, [step])) - whole for step in options.steps.split()}
    print(pd.DataFrame({"with every step": whole, **changes}).T.round(4).to_string())


if __name__ == "__main__":
    main()
