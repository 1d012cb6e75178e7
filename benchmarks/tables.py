"""Accuracy, length and speed of the default fit on the real tables of tables.csv, beside a linear model and boosting.

On shuffle 0 the peers' scores are those in the file, unless `--peers` names some to run, such as "linear ebm xgboost".
`--half held_out` takes that half of more_tables.csv instead, which has no peers' scores. Peers take long, so
`--every 4` takes only every fourth table.
"""

import common  # isort: skip
import numpy as np
import pandas as pd
import peers
import real_tables

import termwise as tw


def measure(entry, shuffle, rivals):
    features, target = real_tables.load(entry, shuffle)
    lengths, seconds = [], []

    def ours(train, known, test):
        took, result = common.timed(lambda: tw.fit(train, known))
        lengths.append(result.equation.n_terms)
        seconds.append(took)
        return result.predict(test)

    row = {"kind": entry.kind, "termwise": real_tables.score(entry.kind, features, target, ours)}
    row |= {"terms": np.median(lengths), "seconds": sum(seconds)}
    if shuffle == 0 and hasattr(entry, "linear"):
        row |= {name: max(getattr(entry, name), 0) for name in ("linear", "ebm", "xgboost")}
    for name in rivals:

        def theirs(*split, name=name):
            return getattr(peers, name)(entry.kind, *split)

        row[f"{name} seconds"], row[name] = common.timed(
            lambda: real_tables.score(entry.kind, features, target, theirs)
        )
    return row


def main():
    options = common.arguments(__doc__, shuffle=0, peers="", every=1, half="")
    listing = real_tables.listing(options.data, options.half)[:: options.every]
    rows = {
        f"{entry.item}/{entry.target}": measure(entry, options.shuffle, options.peers.split())
        for entry in listing.itertuples()
    }
    table = pd.DataFrame.from_dict(rows, orient="index")
    print(table.round(3).to_string())
    kinds = table.groupby("kind", sort=False)
    scores = [name for name in ("termwise", "linear", "ebm", "xgboost") if name in table]
    print(kinds[scores].mean().round(4).join(kinds["terms"].median()).to_string())
    if "linear" in table:
        print("over 0.02 below the linear model:", list(table.index[table.termwise < table.linear - 0.02]))
    if "ebm seconds" in table:
        print(f"times as fast as EBM: {common.geometric_mean(table['ebm seconds'] / table.seconds):.0f}")


if __name__ == "__main__":
    main()
