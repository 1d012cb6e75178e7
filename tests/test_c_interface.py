"""termwise.h through ctypes: it agrees with Python, its model files open there, and bad arguments get a status."""

import ctypes
import json
import re
import threading
from ctypes import byref, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import pytest

import termwise as tw
from termwise import _core

HEADER = Path(__file__).parents[1] / "cpp" / "include" / "termwise" / "termwise.h"
INVALID_ARGUMENT, OUT_OF_RANGE, SYSTEM_ERROR, INTERRUPTED = 1, 2, 4, 5
ROW_MAJOR, COLUMN_MAJOR = 0, 1
CALLBACK = ctypes.CFUNCTYPE(c_int, c_void_p, c_int, c_int)


def load():
    """The library beside the extension, with each function's types as the header declares them."""
    (path,) = (
        p for p in Path(_core.__file__).parent.iterdir() if re.fullmatch(r"(lib)?termwise\.(so|dylib|dll)", p.name)
    )
    library, functions = ctypes.CDLL(str(path)), {}
    plain = {"size_t": c_size_t, "double": c_double, "int": c_int, "termwise_layout": c_int}
    returned = {"termwise_status": c_int, "const char*": c_char_p, "void": None}
    for result, name, parameters in re.findall(
        r"(?m)^TERMWISE_C_API (.+) termwise_(\w+)\(([^)]*)\)", HEADER.read_text()
    ):
        types = [parameter.rsplit(" ", 1)[0].strip() for parameter in parameters.split(",") if parameter != "void"]
        functions[name] = getattr(library, f"termwise_{name}")
        functions[name].argtypes, functions[name].restype = [plain.get(t, c_void_p) for t in types], returned[result]
    return functions


C = load()


class Failure(Exception):
    pass


def call(name, *arguments):
    def converted(value):
        if isinstance(value, list):
            return (c_char_p * len(value))(*map(converted, value))
        return value.ctypes if isinstance(value, np.ndarray) else value.encode() if isinstance(value, str) else value

    if status := C[name](*map(converted, arguments)):
        raise Failure(status, C["last_error"]().decode())


class Handle(c_void_p):
    def __del__(self):
        C[self.release](self)


def make(kind, name, *arguments, after=()):
    handle = Handle()
    handle.release = f"{kind}_free"
    call(name, *arguments, byref(handle), *after)
    return handle


def data_of(x, y):
    return make("data", "data_create", x, *x.shape, ROW_MAJOR if x.flags.c_contiguous else COLUMN_MAJOR, y)


def options_of(**settings):
    options = make("options", "options_create")
    for name, value in settings.items():
        call("options_set_text" if isinstance(value, str) else "options_set_number", options, name, value)
    return options


def fit(data, **settings):
    result = make("result", "fit", data, options_of(**settings))
    return result, make("equation", "result_equation", result)


def number(result, name):
    call("result_number", result, name, byref(value := c_double()))
    return value.value


def text(name, *arguments):
    string = make("string", name, *arguments)
    return ctypes.string_at(string).decode()


def predict(equation, x, exposure=None):
    call("equation_predict", equation, x, *x.shape, ROW_MAJOR, exposure, out := np.empty(len(x)))
    return out


def subsets_of(handle):
    call("subsets_count", handle, byref(count := c_size_t()), None)
    size, columns, rss = c_size_t(), ctypes.POINTER(c_int)(), c_double()
    for index in range(count.value):
        call("subsets_get", handle, index, byref(size), byref(columns), None, byref(rss))
        yield tuple(columns[: size.value]), rss.value


def ints(*values):
    return np.array(values, np.intc)


RNG = np.random.default_rng(0)
X = RNG.uniform(1, 5, (120, 4))
NOISE = RNG.normal(size=120)
Y = 2 + 3 * X[:, 0] / X[:, 1] + 0.05 * NOISE
FOLDS = ints(*np.arange(120) % 4)


@pytest.fixture(scope="module")
def fitted():
    return fit(data_of(X, Y))


def test_a_fit_finds_the_planted_term(fitted):
    result, equation = fitted
    assert C["version"]().decode() == tw.__version__
    assert text("equation_text", equation, 1) == "y = 2 + 3*x0/x1"
    assert text("equation_term", equation, 0, 0) == "x0/x1"
    assert number(result, "linear_r2") < 0.95 < 0.999 < number(result, "cv_r2") < 1
    intercept, weights, count = c_double(), ctypes.POINTER(c_double)(), c_size_t()
    call("equation_weights", equation, byref(intercept), byref(weights), byref(count))
    assert count.value == 1
    np.testing.assert_allclose(predict(equation, X), intercept.value + weights[0] * X[:, 0] / X[:, 1])
    assert number(result, "lengths") >= 2
    constant = make("equation", "result_equation_at", result, 0, after=[byref(score := c_double())])
    assert np.ptp(predict(constant, X)) == 0 >= score.value
    assert text("equation_json", fit(data_of(np.asfortranarray(X), Y), threads=2)[1]) == text("equation_json", equation)


def test_folds_split_no_group():
    groups = ints(*np.arange(120) // 20)
    x, y = np.column_stack([X[:, 0], groups]), np.array([3.0, -4, 9, 0, 7, -6])[groups] + 0.1 * NOISE
    data = data_of(x, y)
    call("data_set_levels", data, 1, list("abcdef"), 6)
    assert number(fit(data)[0], "cv_r2") > 0.99
    call("data_set_groups", data, groups, 120)
    assert number(fit(data)[0], "cv_r2") < 0.2


def test_outliers_and_no_validation():
    result, _ = fit(data_of(X, Y + 100 * (np.arange(120) == 17)), folds=0)
    call("result_outliers", result, byref(rows := ctypes.POINTER(c_int)()), byref(count := c_size_t()))
    assert rows[: count.value] == [17]
    assert np.isnan(number(result, "cv_r2"))


@pytest.mark.parametrize("kind", ["squared", "log", "negative", "logistic", "poisson"])
def test_python_predicts_the_same_from_the_file_and_from_the_text(kind, tmp_path):
    rng = np.random.default_rng(1)
    x, hours = rng.uniform(1, 5, (400, 4)), rng.uniform(1, 3, 400)
    x[:, 2], x[:, 3] = rng.integers(0, 6, 400), rng.integers(0, 2, 400)
    level = x[:, 0] / x[:, 1] + np.array([0, 1, -1, 2, 0.5, -2])[x[:, 2].astype(int)] + 2 * x[:, 3] - 2
    x[::9, 0] = x[::13, 2] = np.nan
    y, settings = {
        "squared": (level + rng.normal(0, 0.1, 400), {}),
        "log": (np.exp(level + rng.normal(0, 0.1, 400)), {"transform": "log"}),
        "negative": (-np.exp(level + rng.normal(0, 0.1, 400)), {"transform": "log"}),
        "logistic": (1.0 * (level + rng.logistic(0, 0.3, 400) > 0), {"loss": "logistic"}),
        "poisson": (1.0 * rng.poisson(hours * np.exp(level / 2 + 1)), {"loss": "poisson"}),
    }[kind]
    names = ["pi", 'a `b` "c"\\\n', "größe", "is"]
    labels = [["1", "a b", 'say "x"', "\\", "é\t", "other"], ["no", "yes"]]
    data, exposure = data_of(x, y), hours if kind == "poisson" else None
    call("data_set_names", data, names, 4, "the target")
    table = {**dict(zip(names, x.T)), "hours": hours}
    for column, own in enumerate(labels, 2):
        call("data_set_levels", data, column, own, len(own))
        table[names[column]] = [None if np.isnan(code) else own[int(code)] for code in x[:, column]]
    if exposure is not None:
        call("data_set_exposure", data, hours, 400, "hours")
    _, equation = fit(data, folds=0, **settings)
    call("equation_save", equation, str(tmp_path / "modèle.json"))

    loaded, expected = tw.Equation.load(tmp_path / "modèle.json"), predict(equation, x, exposure)
    assert (loaded.name, set(loaded.features) >= set(names[2:])) == ("the target", True)
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(loaded.predict(table), expected, rtol=1e-10, atol=1e-12)
    left, formula = text("equation_text", equation, 0).split(" = ", 1)
    assert left == "`the target`"
    np.testing.assert_allclose(tw.Equation(0, [formula], [1]).predict(table), expected, rtol=1e-10, atol=1e-12)


def test_a_failed_save_leaves_nothing_behind(fitted, tmp_path):
    for path in (tmp_path / "absent" / "model.json", tmp_path):
        with pytest.raises(Failure, match=rf"\({SYSTEM_ERROR}, .*{tmp_path.name}"):
            call("equation_save", fitted[1], str(path))
    for _ in range(2):
        call("equation_save", fitted[1], str(tmp_path / "model.json"))
    assert [json.loads(path.read_text())["terms"] for path in tmp_path.iterdir()] == [["x0/x1"]]


@pytest.mark.parametrize("strategy", ["classic", "thorough"])
def test_the_selector_agrees_with_python(strategy):
    data, options = data_of(X, Y), options_of(penalty=0.5, max_terms=3, strategy=strategy)
    selector, theirs = make("selector", "selector_create", data, options), tw.Selector(X, Y, 0.5)
    expected = [(fit.indices, pytest.approx(fit.rss)) for fit in theirs.search(range(4), 3, strategy).values()]
    assert list(subsets_of(make("subsets", "selector_search", selector, None, 0, options))) == expected
    assert list(subsets_of(make("subsets", "search", data, options))) == expected
    call("selector_evaluate", selector, ints(3, 0), 2, weights := np.empty(2), None)
    np.testing.assert_allclose(weights[::-1], theirs.evaluate([0, 3]).weights)

    call("options_set_required", options, ints(3), 1)
    call("data_set_exclusions", data, ints(0, 0, -1, -1), 4)
    found = [columns for columns, _ in subsets_of(make("subsets", "search", data, options))]
    assert len(found) == 3
    assert all(3 in columns and not {0, 1} <= set(columns) for columns in found)


def test_both_cross_validations_agree_with_least_squares():
    folds, weights = ints(*np.where(np.arange(120) < 10, -1, FOLDS * 7)), 1.0 + np.arange(120) % 3
    design, expected = np.column_stack([np.ones(120), X[:, :2]]), np.full(120, np.nan)
    for fold in range(0, 28, 7):
        roots = np.sqrt(weights * (folds != fold))
        expected[folds == fold] = design[folds == fold] @ np.linalg.lstsq(design * roots[:, None], Y * roots)[0]
    data, options = data_of(X, Y), options_of(penalty=0)
    call("data_set_folds", data, folds, 120)
    call("data_set_weights", data, weights, 120)
    call("validate_form", data, ints(0, 1), 2, options, fixed := np.empty(120))
    call("validate_search", data, 3, options, searched := np.empty((3, 120)))
    np.testing.assert_allclose(fixed, expected)
    np.testing.assert_allclose(searched[1], expected)


def test_a_callback_interrupts():
    calls, options = [], options_of(threads=2)
    callback = CALLBACK(lambda context, done, total: calls.append((context, threading.get_ident())) or 1)
    call("options_set_callback", options, callback, 42)
    with pytest.raises(Failure, match=rf"\({INTERRUPTED}, "):
        make("result", "fit", data_of(X, Y), options)
    assert set(calls) == {(42, threading.get_ident())}


def with_setting(name, *arguments):
    call(name, data := data_of(X, Y), *arguments)
    return data


BAD = {
    "values is NULL": lambda: make("data", "data_create", None, 3, 1, ROW_MAJOR, Y),
    "no rows": lambda: make("data", "data_create", X, 0, 4, ROW_MAJOR, Y),
    "too large": lambda: make("data", "data_create", X, -1, 4, ROW_MAJOR, Y),
    "layout": lambda: make("data", "data_create", X, 120, 4, 2, Y),
    "weights has length 7": lambda: with_setting("data_set_weights", Y, 7),
    'two columns are named "a"': lambda: with_setting("data_set_names", ["a", "b", "a", "c"], 4, "y"),
    "not valid UTF-8": lambda: with_setting("data_set_names", ["a", "b", b"\xe9t\xe9", "c"], 4, "y"),
    "a name or a label is NULL": lambda: with_setting("data_set_names", ["a", None, "b", "c"], 4, "y"),
    "column 4 is out of range": lambda: with_setting("data_set_levels", 4, ["a"], 1),
    "row 0 of column 1 is not the code": lambda: with_setting("data_set_levels", 1, ["a"], 1),
    "direction": lambda: with_setting("data_set_monotone", 0, 2),
    "a fold must be": lambda: with_setting("data_set_folds", FOLDS - 2, 120),
    "group id is out of range": lambda: fit(with_setting("data_set_groups", FOLDS - 1, 120)),
    "weight": lambda: fit(with_setting("data_set_weights", -Y, 120)),
    "target": lambda: fit(data_of(X, Y * np.nan)),
    "named 'speed'": lambda: options_of(speed=1),
    "max_terms must be a whole number": lambda: options_of(max_terms=np.nan),
    "loss must be one of squared": lambda: options_of(loss="hinge"),
    "threads must be at least 1": lambda: fit(data_of(X, Y), threads=0),
    "not 'cosh'": lambda: fit(data_of(X, Y), operators="log cosh"),
    "only termwise_fit": lambda: make("subsets", "search", with_setting("data_set_exposure", Y, 120, "t"), None),
    "there are no folds": lambda: call("validate_form", data_of(X, Y), ints(0), 1, None, np.empty(120)),
    "index 9 is out of range": lambda: call(
        "validate_form", with_setting("data_set_folds", FOLDS, 120), ints(9), 1, None, np.empty(120)
    ),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_argument_is_named(message):
    with pytest.raises(Failure) as caught:
        BAD[message]()
    assert caught.value.args[0] == (OUT_OF_RANGE if re.search(r"\d is out of range", message) else INVALID_ARGUMENT)
    assert message in caught.value.args[1]


def test_bad_arguments_to_an_equation(fitted):
    result, equation = fitted
    with pytest.raises(Failure, match="3 columns, but the fit had 4"):
        predict(equation, np.ones((2, 3)))
    with pytest.raises(Failure, match="no exposure"):
        predict(equation, X, Y)
    with pytest.raises(Failure, match="digits"):
        text("equation_text", equation, 99)
    with pytest.raises(Failure, match="no number named 'luck'"):
        number(result, "luck")
    assert C["equation_term"](equation, 1, 0, byref(out := c_void_p(1))) == OUT_OF_RANGE
    assert out.value is None


@pytest.mark.parametrize("name", [name for name, function in C.items() if function.restype is c_int])
def test_every_function_refuses_null(name):
    assert C[name](*(None if kind is c_void_p else 1 for kind in C[name].argtypes)) == INVALID_ARGUMENT
    assert C["last_error"]().endswith(b"is NULL")


def test_each_thread_has_its_own_message():
    C["options_create"](None)
    seen = []
    (thread := threading.Thread(target=lambda: seen.append(C["last_error"]()))).start()
    thread.join()
    assert (seen, C["last_error"]()) == ([b""], b"the output is NULL")
