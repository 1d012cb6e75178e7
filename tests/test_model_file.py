import json
import math
import os
from pathlib import Path

import pytest
from samples import hostile_case

from termwise.cli import main
from termwise.equations.equation import Equation
from termwise.equations.model_file import MAX_BYTES
from termwise.support.files import write_atomically
from termwise.terms.tree import column, lookup

SAVED = Path(__file__).parent / "data" / "every_operator_v1.json"

SAVED_2 = SAVED.with_name("every_construct_v2.json")
FITTED_2 = SAVED.with_name("fitted_v2.json")  # as release 0.2 saved its fit to examples/pipes.csv
MANY_LEVELS = Equation(0, [lookup("city", {f"city {j}": j / 7 for j in range(5000)})], [1])


def changed(**fields):
    return json.dumps({**json.loads(SAVED.read_text()), **fields}).encode()


def test_a_version_1_file_opens_and_means_the_same():
    a, b, n, odd = 1.5, 2.5, 3, 0.25
    values = [
        *(
            math.log(a),
            math.exp(-0.5 * a**2 / b**2),
            math.sin(1.2 * (a - 3) * (b + 1) + 0.4),
            math.cos(2 * math.pi * a),
        ),
        *(math.tanh(a - b), math.asin(a / (a + b)), math.acos(a / (a + b)), abs(a - b), 3 - a, math.sqrt(a)),
        *(a**1.5 / b ** (1 / 3), a / (b / n), 1, 1, odd),
    ]
    expected = -math.exp(0.5 + sum((-1) ** i * (i + 1) / 100 * value for i, value in enumerate(values)))
    equation = Equation.load(SAVED)
    row = {"a": [a], "b": [b], "n": [n], "colour": ["red"], "ΔT %\n`x`": [odd]}
    assert equation.predict(row)[0] == pytest.approx(expected, rel=1e-14)
    assert (equation.name, equation.bounds, equation.units[0]) == ("flow rate", (-100, math.inf), "m")
    assert equation.levels == {"colour": ("blue", "red")}


def test_a_version_2_file_opens_and_means_the_same():
    a, b, days = 1.5, 2.5, 18_627.5
    values = [a**b, a, b, 3.2, 1, 1, 0, -2 * a, 0.75, days - 18_262, math.sin(2 * math.pi * days / 365.25 + 0.4)]
    values.append(math.atan(a))
    odds = 0.5 + sum((-1) ** i * (i + 1) / 1000 * value for i, value in enumerate(values))
    equation = Equation.load(SAVED_2)
    row = {"a": [a], "b": [b], "gappy": [None], "colour": [None], "diet": ["c"], "batch": [7], "hours": [4]}
    row["when"] = ["2020-12-31 12:00"]
    assert equation.predict(row)[0] == pytest.approx(4 / (1 + math.exp(-odds)), rel=1e-14)
    assert (equation.classes, equation.loss, equation.ranges["a"]) == (("no", "yes"), "logistic", (1, 5))
    assert equation.levels["batch"] == (2, 7)


def test_a_fit_that_was_saved_in_version_2_predicts_as_it_did():
    predicted = Equation.load(FITTED_2).predict({"age": [10, 55], "material": ["iron", "steel"], "km": [2, 0.5]})
    assert predicted == pytest.approx([1.1075464690421, 0.5103557841215968], rel=1e-14)


@pytest.mark.parametrize("path, version", [(SAVED, 1), (SAVED_2, 2), (FITTED_2, 2)])
def test_an_earlier_file_opens_whole_and_is_written_as_version_3(path, version):
    fields, written = json.loads(path.read_text()), Equation.load(path).to_dict()
    assert (fields.pop("version"), written["version"]) == (version, 3)
    assert {key: written[key] for key in fields} == fields


@pytest.mark.parametrize(
    "equation",
    [
        Equation.load(SAVED),
        Equation.load(SAVED_2),
        MANY_LEVELS,
        hostile_case()[0],
        Equation(0.1, [], [], name="[" * 50),
    ],
)
def test_saving_keeps_everything(equation, tmp_path):
    equation.save(tmp_path / "model.json")
    assert Equation.load(tmp_path / "model.json") == equation
    assert json.loads((tmp_path / "model.json").read_text()) == equation.to_dict()


FAULTS = {
    "truncated": SAVED.read_bytes()[:300],
    "not JSON": b"\x80\x04pickle",
    "nested more than": b"[" * 100_000,
    "larger than the limit": b" " * (MAX_BYTES + 1),
    "not a termwise model": b"[1]",
    "version 4 is newer": changed(version=4, novelty=1),
    '"version" must be': changed(version="1"),
    "unknown field 'bound'": changed(bound=[0, 1]),
    '"terms" must be': changed(terms=None),
    '"intercept" must be a finite number': changed(intercept=10**400),
    '"weights" must be': changed(weights=[math.nan] * 15),
    '"levels" must be': changed(levels={"colour": [1, "red"]}),
    '"ranges" must be': changed(ranges={"a": [1]}),
    "has no value": changed(terms=["{K}"] * 15),
    "one number for each": changed(weights=[1]),
    "unknown function '__import__'": changed(terms=["__import__('os').getcwd()"]),
    "characters in all": changed(terms=["a" * 5000] * 41),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_file_gets_a_clear_error(message, tmp_path):
    (tmp_path / "model.json").write_bytes(FAULTS[message])
    with pytest.raises(ValueError, match=f"model.json.*{message}"):
        Equation.load(tmp_path / "model.json")


def test_a_model_that_could_not_be_loaded_is_not_saved(tmp_path):
    with pytest.raises(ValueError, match="cannot save the model.*limit"):
        Equation(0, [column("x" * 20_000)], [1]).save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_failed_save_leaves_the_earlier_file(step, tmp_path, monkeypatch):
    def fail(*args):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.json"
    path.write_text("earlier")
    monkeypatch.setattr(os, step, fail)
    with pytest.raises(OSError, match="No space.*model.json"):
        Equation(1, [], []).save(path)
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_writing_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write_atomically(link, "größe")
    assert link.is_symlink() and real.read_bytes() == "größe".encode()
    assert real.stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="a pipe has no name here")
def test_the_command_reads_a_model_from_a_pipe(capsys):
    reader, writer = os.pipe()
    with open(writer, "w") as file:
        json.dump(Equation(1, ["x"], [2]).to_dict(), file)
    with open(reader):
        assert main(["export", f"/dev/fd/{reader}"]) == 0
    assert capsys.readouterr().out.strip() == "y = 1 + 2*x"
