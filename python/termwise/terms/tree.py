"""Terms: immutable expression trees over a table's columns, built in a canonical form.

The constructors flatten and sort operands, fold constants and gather integer powers. Apart from `0*u` and `u^0`,
which become constants, they keep the set of rows on which an expression is defined: `a*b/b` stays as it is, and
`simplify` makes it `a`.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

from ..support.arrays import Floats
from .factors import value_of
from .layout import as_power, as_product
from .leaves import Free, Level, Lookup, date_text
from .operators import OPERATORS
from .rendering import TEXT

_FUNCTION = "function"
# The order of a product's factors, and of a sum's addends.
_ORDER = ("constant", "free", "lookup", "column", "days", "mul", "add", _FUNCTION, "indicator", "match", "missing")
_RANKS = {op: rank for rank, op in enumerate(_ORDER)}
_COLUMN_READERS = ("indicator", "match", "missing", "days", "lookup")  # Their values start with the column's name.
_sort_key = attrgetter("_key")


class Term:
    """An expression over columns. Build one with this module's functions, Python's operators or `parse_term`.

    | `op` | `args` | `value` |
    |---|---|---|
    | "column" | | the name |
    | "constant" | | the number |
    | "indicator", "match" | | the column's name and the level |
    | "missing" | | the column's name, in a tuple |
    | "days" | | the column's name and the origin, in days since 1970 |
    | "lookup" | | a `Lookup` |
    | "free" | | a `Free` |
    | "add" | the addends | |
    | "mul" | the factors, any constant first | |
    | "pow" | the base | the exponent; a root or a divisor is a power |
    | a key of `OPERATORS` | the arguments | |

    Attributes:
        size: The number of nodes, an exponent not counting as one.
    """

    __slots__ = ("_args", "_features", "_hash", "_key", "_op", "_size", "_value")
    __array_ufunc__ = None  # NumPy scalars then defer to the reflected operators below.

    _key: tuple[int, str, tuple[Any, ...], tuple[Any, ...]]

    def __init__(self, op: str, args: tuple[Term, ...] = (), value: Any = None) -> None:
        """Make a node exactly as given, which need not be canonical."""
        self._op, self._args, self._value = op, args, value
        self._features: frozenset[str] | None = None
        size, code, keys = 1, hash((op, value)), []
        for arg in args:
            size += arg._size
            code = hash((code, arg._hash))
            keys.append(arg._key)
        self._size: int = size
        self._hash: int = code
        rank = _RANKS.get(op, _RANKS[_FUNCTION])
        if op == "pow":  # A power sorts where its base does.
            rank, name, inner, exponents = keys[0]
            self._key = (rank, name, inner, (*exponents, value))
        elif op == "column":
            self._key = (rank, value, (), ())
        elif op in _COLUMN_READERS or op == "free":
            is_text = op == "lookup" and value.is_text
            self._key = (rank, value[0], (is_text, *map(_comparable, value[1:])), ())
        else:
            self._key = (rank, op, tuple(keys), () if value is None else (value,))

    op: str = property(attrgetter("_op"))  # type: ignore[assignment]
    args: tuple[Term, ...] = property(attrgetter("_args"))  # type: ignore[assignment]
    value: Any = property(attrgetter("_value"))
    size: int = property(attrgetter("_size"))  # type: ignore[assignment]

    @property
    def features(self) -> frozenset[str]:
        """The names of the columns that the term reads."""
        if self._features is None:
            if self._op == "column":
                self._features = frozenset((self._value,))
            elif self._op in _COLUMN_READERS:
                self._features = frozenset(self._value[:1])
            elif self._op == "free" and self._value.by is not None:
                self._features = frozenset((self._value.by,))
            else:
                self._features = frozenset().union(*[arg.features for arg in self._args])
        return self._features

    @property
    def shape(self) -> str:
        """A key shared by terms that differ only in coefficients, shifts, knots and phases, or in sine for cosine."""
        op, args = self._op, self._args
        if op == "constant":
            return "#"
        if op in ("lookup", "days"):
            return f"{op}({self._value[0]!r})"
        if op == "fill":
            return args[0].shape
        if op in ("mul", "add"):
            return _joined_shape(op, _variable(args) if op == "mul" else args)
        if op in OPERATORS and (family := OPERATORS[op].family):  # A knot or a phase of zero is still a fitted one.
            return f"{family}({_joined_shape('add', _variable(args[0].args) if args[0].op == 'add' else args)})"
        return f"{op}({''.join(arg.shape for arg in args)};{self._value!r})"

    def evaluate(self, columns: Mapping[str, Any]) -> Floats:
        """The term's value on each row; NaN where it, or any part of it, is undefined or not finite."""
        from .evaluation import evaluate_terms

        return evaluate_terms((self,), columns)[:, 0]

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self._hash == other._hash and self._key == other._key

    def __lt__(self, other: Term) -> bool:
        """The canonical order, which is the same in every process."""
        return self._key < other._key

    def __reduce__(self) -> tuple[Any, ...]:
        return Term, (self._op, self._args, self._value)

    def __str__(self) -> str:
        return TEXT.render(self)

    def __repr__(self) -> str:
        return f"Term({str(self)!r})"

    def __add__(self, other: Term | float) -> Term:
        return total((self, other))

    __radd__ = __add__

    def __sub__(self, other: Term | float) -> Term:
        return total((self, -other))

    def __rsub__(self, other: float) -> Term:
        return total((other, -self))

    def __mul__(self, other: Term | float) -> Term:
        return product((self, other))

    __rmul__ = __mul__

    def __truediv__(self, other: Term | float) -> Term:
        return product((self,), (other,))

    def __rtruediv__(self, other: float) -> Term:
        return product((other,), (self,))

    def __neg__(self) -> Term:
        return product((-1.0, self))

    def __pow__(self, exponent: Term | float) -> Term:
        return power(self, exponent)

    def __rpow__(self, base: float) -> Term:
        return power(constant(base), self)


def column(name: str) -> Term:
    """The numeric column called `name`."""
    return Term("column", (), _name(name))


def constant(value: float) -> Term:
    """A finite number."""
    return Term("constant", (), _finite(value))


def indicator(name: str, level: Level) -> Term:
    """1 where the column equals `level`, 0 elsewhere, and undefined where its cell is missing."""
    return Term("indicator", (), (_name(name), _level(level)))


def match(name: str, level: Level) -> Term:
    """1 where the column equals `level`, and 0 elsewhere, also where its cell is missing."""
    return Term("match", (), (_name(name), _level(level)))


def missing(name: str) -> Term:
    """1 where the column's cell is missing, and 0 elsewhere. The column may hold numbers, dates or text."""
    return Term("missing", (), (_name(name),))


def days(name: str, origin: int = 0) -> Term:
    """The days from an origin, which is in whole days since 1970-01-01, to the date or time in a column."""
    date_text(origin)  # It must be a date that can be written.
    return Term("days", (), (_name(name), int(origin)))


def lookup(name: str, values: Mapping[Any, float], other: float = 0.0, missing: float | None = None) -> Term:
    """The value of the column's level: `other` for one that is not in `values`, and `missing` for a gap."""
    if len({isinstance(level, str) for level in values}) != 1:
        raise ValueError("a lookup needs at least one level, and its levels must be all text or all numbers")
    alike = defaultdict(list)
    for level, value in values.items():
        alike[_finite(value)].append(_level(level))
    groups = tuple((tuple(sorted(alike[value])), value) for value in sorted(alike))
    gap = None if missing is None else _finite(missing)
    return Term("lookup", (), Lookup(_name(name), groups, _finite(other), gap))


def free(name: str, start: float | None = None, by: str | None = None) -> Term:
    """A constant to be fitted; with `by`, one for each level of that column."""
    return Term("free", (), Free(name, None if start is None else _finite(start), None if by is None else _name(by)))


def fill(term: Term, value: Term | float) -> Term:
    """The term, and `value` wherever the term is undefined, as it is at a missing cell."""
    return apply("fill", term, value)


def apply(function: str, *arguments: Term | float) -> Term:
    """`function`, which is "sqrt" or a key of `OPERATORS`, applied to its arguments."""
    if function != "sqrt" and function not in OPERATORS:
        raise ValueError(f"unknown function {function!r}; the functions are sqrt, {', '.join(OPERATORS)}")
    args = list(map(_as_term, arguments))
    arity = 1 if function == "sqrt" else OPERATORS[function].arity
    if len(args) != arity:
        raise ValueError(f"{function} takes {'one argument' if arity == 1 else 'two arguments'}, not {len(args)}")
    if function == "sqrt":
        return power(args[0], 0.5)
    if function == "power":
        return power(*args)
    if OPERATORS[function].symmetric:
        args.sort(key=lambda arg: (arg._op == "constant", arg._key))
    if function == "maximum" and args[1] == constant(0):
        return apply("hinge", args[0])
    applied = Term(function, tuple(args))
    if all(arg._op == "constant" for arg in args):
        return _folded(applied, value_of(function, *(arg._value for arg in args)))
    return applied


def total(addends: Iterable[Term | float]) -> Term:
    """The sum of the addends."""
    offset = 0.0
    parts = []
    for addend in map(_as_term, addends):
        for part in addend._args if addend._op == "add" else (addend,):
            if part._op == "constant":
                offset += part._value
            else:
                parts.append(part)
    parts.sort(key=_addend_key)
    if offset or not parts:
        parts.append(constant(offset))
    if len(parts) == 1:
        return parts[0]
    leader = next((i for i, part in enumerate(parts) if as_product(part)[0] > 0), 0)  # 3 - x, not -x + 3
    parts.insert(0, parts.pop(leader))
    return Term("add", tuple(parts))


def product(factors: Iterable[Term | float], divisors: Iterable[Term | float] = ()) -> Term:
    """The product of the factors, over the product of the divisors."""
    above = below = 1.0
    parts: list[Term] = []
    for factor in factors:
        number, others = as_product(_as_term(factor))
        above *= number
        parts += others
    for divisor in divisors:
        number, others = as_product(_as_term(divisor))
        below *= number
        parts += _reciprocals(others)
    if below == 0:
        raise ValueError("a term divides by zero")
    coefficient = above / below
    if coefficient == 0 or not parts:
        return constant(coefficient)
    if len(parts) > 1:
        parts = _gather_powers(parts)
        parts.sort(key=_sort_key)
    if coefficient != 1:
        parts.insert(0, constant(coefficient))
    return parts[0] if len(parts) == 1 else Term("mul", tuple(parts))


def power(base: Term, exponent: Term | float) -> Term:
    """`base` raised to a constant or to a term. A negative base has only integer powers."""
    if isinstance(exponent, Term):
        return power(base, exponent._value) if exponent._op == "constant" else Term("power", (base, exponent))
    exponent = _finite(exponent)
    if exponent == 1:
        return base
    if exponent == 0:
        return constant(1.0)
    if base._op == "constant":
        return _folded(Term("pow", (base,), exponent), value_of("power", base._value, exponent))
    if exponent < 0:
        return product((), (power(base, -exponent),))
    if exponent.is_integer():
        if base._op == "mul":
            return product([power(factor, exponent) for factor in base._args])
        if base._op == "pow" and base._value.is_integer() == (base._value * exponent).is_integer():
            return power(base._args[0], base._value * exponent)
    return Term("pow", (base,), exponent)


def split_coefficient(term: Term) -> tuple[float, Term]:
    """The leading constant factor, and the rest: `-2*a/b` gives -2 and `a/b`. The rest of a constant is 1."""
    coefficient, factors = as_product(term)
    return (1.0, term) if coefficient == 1 else (coefficient, product(factors))


def nodes(term: Term) -> Iterator[Term]:
    """The term and every part of it, from left to right."""
    pending = [term]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node._args)


def rebuilt(term: Term, args: Sequence[Term]) -> Term:
    """The same operation on other arguments, in canonical form."""
    if term._op == "add":
        return total(args)
    if term._op == "mul":
        return product(args)
    if term._op == "pow":
        return power(args[0], term._value)
    return apply(term._op, *args) if args else term


def rewritten(term: Term, change: Callable[[Term], Term]) -> Term:
    """The term with `change` applied to every node, from the leaves up."""
    args = tuple([rewritten(arg, change) for arg in term._args])
    return change(term if args == term._args else rebuilt(term, args))


def _name(name: str) -> str:
    if not isinstance(name, str):
        raise TypeError(f"a column's name must be a string, not {name!r}")
    return str(name)


def _finite(value: float) -> float:
    if isinstance(value, (Term, str)):
        raise TypeError(f"expected a number, not {value!r}")
    if not math.isfinite(value):
        raise ValueError(f"a constant in a term must be finite, not {value}")
    return float(value) + 0.0  # Adding zero turns -0.0 into 0.0.


def _level(level: Level) -> Level:
    return str(level) if isinstance(level, str) else _finite(level)


def _comparable(field: Any) -> tuple[bool, bool, Any]:
    """A key that sorts None, text and anything else apart."""
    return field is not None, isinstance(field, str), field


def _as_term(operand: Term | float) -> Term:
    return operand if isinstance(operand, Term) else constant(operand)


def _folded(term: Term, value: float) -> Term:
    if math.isnan(value):
        raise ValueError(f"{term} is undefined or too large")
    return constant(value)


def _addend_key(term: Term) -> tuple[list[Any], float]:
    coefficient, factors = as_product(term)
    return [factor._key for factor in factors], coefficient


def _reciprocals(factors: tuple[Term, ...]) -> list[Term]:
    """The factors of one over a product. A fraction stays whole, so that it stays undefined at its poles."""
    powers = [as_power(factor) for factor in factors]
    if any(exponent < 0 for _, exponent in powers):
        return [Term("pow", (product(factors),), -1.0)]
    return [Term("pow", (base,), -exponent) for base, exponent in powers]


def _gather_powers(factors: list[Term]) -> list[Term]:
    """Merge integer powers of one base that lie on the same side of the fraction bar."""
    merged: dict[tuple[Term, bool], Term] = {}
    others = []
    for factor in factors:
        base, exponent = as_power(factor)
        if not exponent.is_integer() or base._op in ("mul", "pow"):
            others.append(factor)
            continue
        key = (base, exponent > 0)
        earlier = merged.get(key)
        merged[key] = factor if earlier is None else power(base, as_power(earlier)[1] + exponent)
    return [*others, *merged.values()]


def _variable(terms: Iterable[Term]) -> list[Term]:
    return [term for term in terms if term.op != "constant"]


def _joined_shape(op: str, args: Iterable[Term]) -> str:
    shapes = sorted(arg.shape for arg in args)
    return shapes[0] if len(shapes) == 1 else f"{op}({','.join(shapes)})"
