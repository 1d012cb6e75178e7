"""Short, readable equations from tables, with an honest figure for how well they predict."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._core import instruction_set, instruction_sets
from .discovery.fit import fit
from .discovery.forms.catalogue import curves
from .discovery.forms.fit import fit_form
from .discovery.forms.result import FormResult
from .discovery.result import FitResult
from .equations.equation import Equation
from .equations.fitting import fit_terms
from .scoring.scores import CrossValidation
from .subsets.library import Library, build_library
from .subsets.pruning import prune, selected_terms
from .subsets.screening import guided_screen, transform_gap
from .subsets.searching import SearchResult, search
from .subsets.selector import Selector, Subset
from .subsets.sweeping import sweep
from .subsets.validation import cross_validate_fixed_form, cross_validate_search
from .terms.parsing import parse_term
from .terms.simplify import is_trivial, simplify
from .terms.tree import Term

if TYPE_CHECKING:
    from .estimators import EquationClassifier as EquationClassifier
    from .estimators import EquationRegressor as EquationRegressor

__version__ = "0.2.0"
__all__ = [
    "CrossValidation", "Equation", "FitResult", "FormResult", "Library", "SearchResult", "Selector", "Subset", "Term",
    "build_library", "cross_validate_fixed_form", "cross_validate_search", "curves", "fit", "fit_form", "fit_terms",
    "guided_screen", "instruction_set", "instruction_sets", "is_trivial", "parse_term", "prune", "search",
    "selected_terms", "simplify", "sweep", "transform_gap",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """Import the estimators on first use, since scikit-learn is optional and slow to load."""
    if name in ("EquationClassifier", "EquationRegressor"):
        return getattr(import_module(".estimators", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
