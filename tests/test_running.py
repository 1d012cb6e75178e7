"""Threads, processes, instruction sets and interruption."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from oracles import abc, noise

import termwise as tw

PRELUDE = """
import os, pickle, signal, sys, threading
import numpy as np
import termwise as tw
from oracles import abc, noise
table, target = abc(400)
target += np.sin(3 * table["c"]) + noise(0.3, 400)
"""


def run(script, stdin=b"", **environment):
    """What a fresh interpreter prints."""
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + script],
        input=stdin,
        capture_output=True,
        timeout=120,
        cwd=Path(__file__).parent,
        env=os.environ | environment,
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip()


def problem():
    table, target = abc(400)
    return table, target + (np.sin(3 * table["c"]) + noise(0.3, 400))


def test_threads_processes_and_hash_seeds_give_one_equation():
    state = pickle.dumps(np.random.get_state())  # noqa: NPY002
    one, two = tw.fit(*problem()), tw.fit(*problem(), n_jobs=2)
    assert (one.equations, one.cv_r2) == (two.equations, two.cv_r2)
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002
    for seed in "12":
        assert run("print(tw.fit(table, target).equation.to_dict())", PYTHONHASHSEED=seed) == str(
            one.equation.to_dict()
        )


@pytest.mark.parametrize("name", tw.instruction_sets())
def test_every_instruction_set_finds_the_same_terms(name):
    printed = run("print(tw.instruction_set(), tw.fit(table, target).equation.terms)", TERMWISE_ISA=name)
    assert printed == f"{name} {tw.fit(*problem()).equation.terms}"


def test_an_unknown_instruction_set_is_named():
    with pytest.raises(AssertionError, match="TERMWISE_ISA.*sse9"):
        run("tw.instruction_set()", TERMWISE_ISA="sse9")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows has no fork")
def test_a_forked_child_can_fit_with_threads():
    script = """
expected = tw.fit(table, target, n_jobs=2).equation
if os.fork() == 0:
    os._exit(7 if tw.fit(table, target, n_jobs=2).equation == expected else 1)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert run(script) == "7"


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    "call",
    [
        "tw.fit(x, y, cv='loo', effort=1000, n_jobs={})",
        "tw.cross_validate_search(x, y, cv='loo', max_terms=60, beam_width=200, n_jobs={})",
        "tw.Selector(np.tile(x, 200) + np.random.normal(size=(5000, 2000)), y, 1).search(range(2000), 300, beam_width=60, n_jobs={})",  # noqa: E501
    ],
)
def test_ctrl_c_ends_a_call_that_would_run_for_minutes(call, n_jobs):
    script = f"""
x, y = np.random.uniform(2, 5, (5000, 10)), np.random.normal(size=5000) + 9
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.6, signal.raise_signal, [signal.SIGINT]).start()
try:
    {call.format(n_jobs)}
except KeyboardInterrupt:
    print(tw.fit(*abc()).equation)
"""
    assert run(script) == "y = 2 + 3*a/b"


def test_a_pickled_result_predicts_the_same_in_a_new_process():
    result = tw.fit(*problem())
    printed = run("print(pickle.load(sys.stdin.buffer).predict(table).tolist())", pickle.dumps(result))
    assert printed == str(result.predict(problem()[0]).tolist())


def test_import_loads_nothing_heavier_than_numpy():
    heavy = {"scipy", "sklearn", "pandas", "sympy", "matplotlib", "joblib", "pint", "clevercsv"}
    assert not heavy & set(run("tw.fit(table, target); print(*sys.modules)").split())


def test_the_first_fit_does_not_import_the_reader_of_resources():
    code = "import sys, termwise as tw; tw.fit({'x': [*range(20)]}, [*range(20)]); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "termwise.discovery.named" in modules and "importlib.resources" not in modules
