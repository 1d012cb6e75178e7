"""The guided searches on the command line."""

import json

import numpy as np
import pandas as pd
import pytest

import termwise as tw
from termwise.cli import main


@pytest.fixture
def data(tmp_path):
    random = np.random.default_rng(0)
    x, plot = random.uniform(0, 4, 40), np.arange(40) % 4
    soft = (1 + plot) * np.log1p(np.exp(2 * x - 3)) + random.normal(0, 0.01, 40)
    pd.DataFrame({"x": x, "plot": plot, "y": soft, "z/2": 3 * x}).to_csv(tmp_path / "data.csv", index=False)
    return str(tmp_path / "data.csv")


def test_by_a_template_and_a_function(data, capsys):
    guide = ["--by", "plot", "--template", "{a}*soft({b}*x - 3)", "--functions", "soft(u) = log(1 + exp(u))"]
    assert main(["fit", data, "-t", "y", *guide, "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert list(document["spreads"]) == ["a"] and document["constants"]["a[3]"] == pytest.approx(4, abs=0.02)
    assert main(["fit", data, "-t", "y", *guide]) == 0
    summary = capsys.readouterr().out
    assert "a' differs between the 4 levels of plot" in summary and "each fold repeats the search" in summary


def test_several_targets_are_saved_apart(data, tmp_path, capsys):
    assert main(["fit", data, "-t", "y", "-t", "z/2", "--cv", "2", "--save", str(tmp_path / "m.json"), "--json"]) == 0
    assert list(json.loads(capsys.readouterr().out)) == ["y", "z/2"]
    assert tw.Equation.load(tmp_path / "m-z_2.json").features == ("x",) and (tmp_path / "m-y.json").exists()
