"""Draw docs/fit.png, the picture in the README: the fit of pumps.csv. It needs Matplotlib and pandas."""

from pathlib import Path

import pandas as pd

import termwise as tw

HERE = Path(__file__).parent


def main() -> None:
    figure = tw.fit(pd.read_csv(HERE / "pumps.csv"), "power").plot("fit")
    figure.set_size_inches(10, 2.8)
    figure.savefig(HERE.parent / "docs" / "fit.png", dpi=110, metadata={"Software": None})


if __name__ == "__main__":
    main()
