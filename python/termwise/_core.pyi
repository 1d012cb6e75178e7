from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from .support.arrays import Floats, Indices

def instruction_set() -> str: ...
def instruction_sets() -> list[str]: ...

class Data:
    def __init__(self, values: Floats, target: Floats, weights: Floats | None = ..., groups: Any = ...) -> None: ...

class Control:
    def __init__(self, threads: int, time_limit: float, progress: Callable[[int, int], object] | None) -> None: ...

def functions() -> dict[str, int]: ...

class Evaluator:
    terms: list[tuple[Any, ...]]
    def __init__(self, terms: Sequence[tuple[Any, ...]], usual: Sequence[tuple[float, float]], /) -> None: ...
    def run(self, columns: list[Floats], rows: int, /) -> tuple[Floats, int, int]: ...

Subset = tuple[tuple[int, ...], Floats, float]  # indices, weights and rss

class SearchResult:
    best: list[Subset]
    runners_up: list[list[Subset]]
    stopped_early: bool

class Strategy:
    __members__: ClassVar[dict[str, Strategy]]

class SelectorOptions:
    def __init__(self, penalty: float, max_correlation: float, memory_bytes: int) -> None: ...

class SearchOptions:
    def __init__(
        self,
        strategy: Strategy,
        max_terms: int,
        beam_width: int,
        candidates: int,
        refine_rounds: int,
        runners_up: int,
        required: list[int],
        costs: list[float],
        signs: list[int],
    ) -> None: ...

class SearchPlan:
    def __init__(self, pool_size: int, selector: SelectorOptions, search: SearchOptions) -> None: ...

class Selector:
    def __init__(self, data: Data, options: SelectorOptions, /) -> None: ...
    def evaluate(self, indices: list[int], /) -> Subset: ...
    def search(self, pool: list[int], options: SearchOptions, control: Control, /) -> SearchResult: ...

class Folds:
    def __init__(self, rows: Indices, starts: Indices, folds: Indices) -> None: ...

class Transform:
    __members__: ClassVar[dict[str, Transform]]
    name: str

class Loss:
    __members__: ClassVar[dict[str, Loss]]
    name: str

class Observations:
    def __init__(
        self, columns: Sequence[Any], target: Floats, weights: Floats | None = None, exposure: Floats | None = None
    ) -> None: ...

class Equation:
    terms: list[tuple[Any, ...]]
    weights: list[float]
    intercept: float
    transform: Transform
    sign: int
    lowest: float
    highest: float

class ColumnInfo:
    def __init__(
        self,
        levels: int,
        periods: list[float],
        dimension: list[float],
        monotone: int,
        domain: list[float],
        is_time: bool = ...,
    ) -> None: ...

class NamedCurve:
    def __init__(self, form: tuple[Any, ...], is_positive: list[bool], /) -> None: ...

class FitOptions:
    columns: list[ColumnInfo]
    target_dimension: list[float]
    loss: Loss | None
    transform: Transform | None
    penalty: float | None
    terms: int | None
    max_terms: int | None
    intercept: bool
    include: list[tuple[Any, ...]]
    extra_terms: list[tuple[Any, ...]]
    functions: list[tuple[Any, ...]]
    curves: list[NamedCurve]
    started: list[int]
    grow: bool
    operators: list[str]
    max_term_size: int
    one_term_per_combination: bool
    effort: float
    row_groups: list[int]
    folds: int | None
    seed: int
    sample_rows: int
    ablate: list[str]

class Score:
    explained: float
    explained_error: float
    r2: float
    r2_search_error: float
    predictions: Floats
    fold_terms: list[list[tuple[Any, ...]]]

class HeldOut:
    rows: Indices
    folds: Indices
    weights: Floats
    lowest: Floats
    highest: Floats

class ProbableForm:
    equation: Equation
    loss: Loss
    probability: float
    rival: int

class Fit:
    equation: Equation
    equations: list[Equation]
    score: Score
    curve: list[Score]
    linear: Score
    held_out: HeldOut
    loss: Loss
    penalty: float
    outliers: Indices
    is_law: bool
    is_exact: bool
    ensemble: list[ProbableForm]
    description_length: float
    folds_reuse_form: bool
    sample: Indices
    sample_weights: Floats
    drawn: Indices
    stopped_early: bool

class Trajectories:
    def __init__(
        self,
        columns: Sequence[Floats | None],
        states: int,
        runs: Sequence[int],
        stepped_inputs: Sequence[int],
        initial: Sequence[float],
        /,
    ) -> None: ...
    def fit(
        self,
        rates: Sequence[tuple[Any, ...]],
        started: Sequence[int],
        order: int,
        polynomial: bool,
        max_degree: int,
        driven: bool,
        effort: float,
        folds: int,
        control: Control,
        /,
    ) -> tuple[Any, ...]: ...
    def simulate(self, rates: Sequence[tuple[Any, ...]], control: Control, /) -> tuple[Floats, int, float, int]: ...

class Form:
    def __init__(self, product: tuple[Any, ...], /) -> None: ...
    def fit(
        self,
        data: Observations,
        limits: Sequence[tuple[float | None, float, float]],
        loss: Loss,
        noise: tuple[Any, ...],
        effort: float,
        tune: bool,
        control: Control,
        /,
    ) -> tuple[Any, ...]: ...
    def validate(
        self,
        data: Observations,
        limits: Sequence[tuple[float | None, float, float]],
        loss: Loss,
        noise: tuple[Any, ...],
        effort: float,
        folds: Folds,
        control: Control,
        /,
    ) -> tuple[Floats, float]: ...
    def profile(
        self,
        data: Observations,
        limits: Sequence[tuple[float | None, float, float]],
        loss: Loss,
        noise: tuple[Any, ...],
        quantities: Sequence[tuple[tuple[Any, ...], float]],
        control: Control,
        /,
    ) -> list[tuple[float, float]]: ...
    def jacobian(self, data: Observations, constants: Sequence[float], /) -> Floats: ...
    def spread(self, data: Observations, constants: Sequence[float], root: Floats, /) -> Floats: ...

def fit(data: Observations, options: FitOptions, folds: Folds | None, control: Control, /) -> Fit: ...
def refit(
    data: Observations, equation: Equation, loss: Loss, penalty: float, intercept: bool, control: Control, /
) -> Equation: ...

class MixedFit:
    description_length: float
    constants: Floats
    spreads: Floats
    redundant: list[int]
    shared_roots: Floats
    own_roots: Floats
    residuals: Floats
    weights: Floats
    deviance: float
    dispersion: float
    freedom: float
    exact: bool

def fit_mixed(
    form: tuple[Any, ...],
    data: Observations,
    constants: Sequence[tuple[bool, bool]],
    starts: Sequence[float],
    codes: Floats | None,
    levels: int,
    loss: Loss,
    known_noise: bool,
    thorough: bool,
    control: Control,
    /,
) -> MixedFit: ...
def form_prior(form: tuple[Any, ...], columns: int, /) -> float: ...
def triangle(values: Floats, /) -> Floats: ...
def correlations(data: Data, control: Control, /) -> tuple[Floats, Floats]: ...
def screen(data: Data, keep: int, linear_gap: float, control: Control, /) -> list[int]: ...
def distinct_columns(values: Floats, control: Control, /) -> list[int]: ...
def fit_forms(values: Floats, forms: Sequence[Sequence[int]], penalty: float, /) -> list[Subset]: ...
def search(data: Data, plan: SearchPlan, control: Control, /) -> tuple[SearchResult, int]: ...
def validate_forms(data: Data, forms: list[list[int]], folds: Folds, penalty: float, control: Control, /) -> Floats: ...
def validate_search(
    data: Data, plan: SearchPlan, folds: Folds, control: Control, /
) -> tuple[Floats, list[list[list[int]]]]: ...
