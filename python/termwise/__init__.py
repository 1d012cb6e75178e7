"""Short, readable equations from tables, with an honest figure for how well they predict."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._core import instruction_set, instruction_sets
    from .discovery.fit import fit
    from .discovery.forms.catalogue import curves
    from .discovery.forms.comparison import Comparison, compare
    from .discovery.forms.derived import Estimate
    from .discovery.forms.fit import fit_form
    from .discovery.forms.result import FormResult
    from .discovery.guided.result import GuidedResult
    from .discovery.result import FitResult
    from .discovery.rivals import Rival
    from .dynamics.fit import fit_dynamics
    from .dynamics.result import DynamicsResult
    from .dynamics.system import System
    from .equations.equation import Equation
    from .equations.fitting import fit_terms
    from .estimators import EquationClassifier as EquationClassifier
    from .estimators import EquationRegressor as EquationRegressor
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
    from .transformer import EquationTransformer as EquationTransformer

__version__ = "0.3.0"
__all__ = [
    "Comparison", "CrossValidation", "DynamicsResult", "Equation", "Estimate", "FitResult", "FormResult",
    "GuidedResult", "Library", "Rival", "SearchResult", "Selector", "Subset", "System", "Term", "build_library",
    "compare", "cross_validate_fixed_form", "cross_validate_search", "curves", "fit", "fit_dynamics", "fit_form",
    "fit_terms", "guided_screen", "instruction_set", "instruction_sets", "is_trivial", "parse_term", "prune", "search",
    "selected_terms", "simplify", "sweep", "transform_gap",
]  # fmt: skip

# Each is imported on first use, so that a program waits only for what it calls, and scikit-learn stays optional.
_HOMES = {
    "._core": "instruction_set instruction_sets",
    ".discovery.fit": "fit",
    ".discovery.forms.catalogue": "curves",
    ".discovery.forms.comparison": "Comparison compare",
    ".discovery.forms.derived": "Estimate",
    ".discovery.forms.fit": "fit_form",
    ".discovery.forms.result": "FormResult",
    ".discovery.guided.result": "GuidedResult",
    ".discovery.result": "FitResult",
    ".dynamics.fit": "fit_dynamics",
    ".dynamics.result": "DynamicsResult",
    ".dynamics.system": "System",
    ".discovery.rivals": "Rival",
    ".equations.equation": "Equation",
    ".equations.fitting": "fit_terms",
    ".scoring.scores": "CrossValidation",
    ".subsets.library": "Library build_library",
    ".subsets.pruning": "prune selected_terms",
    ".subsets.screening": "guided_screen transform_gap",
    ".subsets.searching": "SearchResult search",
    ".subsets.selector": "Selector Subset",
    ".subsets.sweeping": "sweep",
    ".subsets.validation": "cross_validate_fixed_form cross_validate_search",
    ".terms.parsing": "parse_term",
    ".terms.simplify": "is_trivial simplify",
    ".terms.tree": "Term",
    ".estimators": "EquationClassifier EquationRegressor",
    ".transformer": "EquationTransformer",
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return globals().setdefault(name, getattr(import_module(module, __name__), name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
