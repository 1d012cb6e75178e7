"""Short, readable equations from tables, with an honest figure for how well they predict."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._core import instruction_set, instruction_sets
from .discovery import fit
from .equation import Equation
from .fitting import fit_terms
from .library import Library, build_library
from .parsing import parse_term
from .pruning import prune, selected_terms
from .result import FitResult
from .scores import CrossValidation
from .screening import guided_screen, transform_gap
from .searching import SearchResult, search
from .selector import Selector, Subset
from .simplify import is_trivial, simplify
from .sweeping import sweep
from .terms import Term
from .validation import cross_validate_fixed_form, cross_validate_search

if TYPE_CHECKING:
    from .estimator import EquationRegressor as EquationRegressor

__version__ = "0.1.0"
__all__ = [
    "CrossValidation", "Equation", "FitResult", "Library", "SearchResult", "Selector", "Subset", "Term",
    "build_library", "cross_validate_fixed_form", "cross_validate_search", "fit", "fit_terms", "guided_screen",
    "instruction_set", "instruction_sets", "is_trivial", "parse_term", "prune", "search", "selected_terms",
    "simplify", "sweep", "transform_gap",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """Import the estimator on first use, since scikit-learn is optional and slow to load."""
    if name == "EquationRegressor":
        return import_module(".estimator", __name__).EquationRegressor
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
