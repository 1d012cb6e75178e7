"""Short, readable equations from tables, with an honest figure for how well they predict."""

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
from .terms import Term
from .validation import cross_validate_fixed_form, cross_validate_search

__version__ = "0.1.0"
