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

class Subset:
    indices: list[int]
    weights: list[float]
    rss: float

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

class ColumnKind:
    number: ClassVar[ColumnKind]
    indicator: ClassVar[ColumnKind]
    given: ClassVar[ColumnKind]

class ColumnInfo:
    def __init__(
        self, kind: ColumnKind, features: list[int], size: int, required: bool, dimension: list[float]
    ) -> None: ...

class GrowthOptions:
    vocabularies: int
    max_terms: int
    max_linear_terms: int
    max_rows: int
    min_terms: int
    max_term_size: int
    products: bool
    powers: bool
    logs: bool
    exponentials: bool
    hinges: bool
    waves: bool
    tanh: bool
    one_term_per_combination: bool
    columns: list[ColumnInfo]
    row_groups: list[int]
    target_dimension: list[float]
    transforms: list[Transform]
    shrinkages: list[float]
    guard_points: list[list[float]]

class Path:
    transform: Transform
    terms: list[tuple[Any, ...]]
    forms: list[list[int]]
    costs: list[float]
    exact: bool
    stopped_early: bool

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
def validate_growth(
    data: Data, options: GrowthOptions, folds: Folds, control: Control, /
) -> tuple[list[Floats], list[list[Path]]]: ...
def grow(data: Data, options: GrowthOptions, vocabulary: int, seeds: Sequence[Path], control: Control, /) -> Path: ...
