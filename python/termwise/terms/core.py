"""Terms to and from the core's products, which speak of columns, levels and constants by number."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count
from typing import NamedTuple

from . import tree
from .constants import free_constants
from .factors import Addend, Factor, Product
from .layout import as_product
from .leaves import Free, Level
from .operators import OPERATORS
from .tree import Term

_DEFAULT_START = 1.0
_NO_CODE = -1


class Coded(NamedTuple):
    """A categorical column as the position of each cell in `levels`: NaN for a gap, and any other number if absent."""

    column: str
    levels: tuple[Level, ...]

    @property
    def is_text(self) -> bool:
        return not self.levels or isinstance(self.levels[0], str)


Source = Term | Coded


class Layout:
    """What each of the core's columns holds, and which free constant each of its names stands for.

    Attributes:
        sources: For each column, the term whose values it holds, or the categorical whose codes it holds.
        constants: For each value of `Factor.name`, the constant. One that varies by level crosses as a lookup that
            has this name.
    """

    def __init__(self, sources: Iterable[Source], constants: Iterable[Free] = ()) -> None:
        self.sources, self.constants = tuple(sources), tuple(constants)
        self._products: dict[Term, Product] = {}
        self._coded: dict[tuple[str, bool], tuple[int, dict[Level, int]]] = {}
        self._cells: dict[str, int] = {}  # A column that is NaN just where the named one has a gap.
        for index, source in enumerate(self.sources):
            if isinstance(source, Coded):
                self._coded[source.column, source.is_text] = index, dict(zip(source.levels, count()))
            else:
                self._products.setdefault(source, (Factor(index),))
            if isinstance(source, Coded) or source.op in ("column", "days"):
                self._cells.setdefault(column_of(source), index)
        self._names = {constant.name: index for index, constant in enumerate(self.constants)}
        self._n_unnamed = 0

    @classmethod
    def for_terms(cls, terms: Iterable[Term], levels: Mapping[str, Iterable[Level]] | None = None) -> Layout:
        """The columns that the terms read. `levels` names the categorical ones, with levels to code besides."""
        terms = list(terms)
        leaves = dict.fromkeys(node for term in terms for node in tree.nodes(term) if not node.args)
        sources: dict[Source, None] = {}
        listed: defaultdict[tuple[str, bool], set[Level]] = defaultdict(set)
        known = {name: Coded(name, tuple(seen)) for name, seen in (levels or {}).items()}
        for leaf in leaves:
            op, value = leaf.op, leaf.value
            if op in ("column", "days"):
                sources[leaf if op == "column" else tree.days(value[0])] = None
            elif op in ("indicator", "match") and (isinstance(value[1], str) or value[0] in known):
                listed[value[0], isinstance(value[1], str)].add(value[1])
            elif op in ("indicator", "match"):
                sources[tree.column(value[0])] = None
            elif op == "lookup":
                listed[value.column, value.is_text].update(value.values)
            elif op in ("free", "missing") and (coded := known.get(value.by if op == "free" else value[0])):
                listed.setdefault((coded.column, coded.is_text), set())
        for coded in known.values():
            if (coded.column, coded.is_text) in listed:
                listed[coded.column, coded.is_text].update(coded.levels)
        sources.update((Coded(name, tuple(sorted(seen))), None) for (name, _), seen in listed.items())
        read = set(map(column_of, sources))
        sources.update((leaf, None) for leaf in leaves if leaf.op == "missing" and leaf.value[0] not in read)
        return cls(sources, free_constants(leaves))

    def to_core(self, term: Term) -> Product:
        """The term as a product. Only its free constants are marked free."""
        product = self._products.get(term)
        if product is None:
            product = self._products[term] = self._product(term)
        return product

    def _product(self, term: Term) -> Product:
        op, args, value = term.op, term.args, term.value
        if op == "mul":
            return tuple([factor for arg in args for factor in self.to_core(arg)])
        if op == "pow":
            base = self.to_core(args[0])
            plain = base[0] if len(base) == 1 and base[0].power == 1 else self._call("identity", args[0])
            return (plain._replace(power=value),)
        if op in ("add", "series", "constant"):
            return (self._call("identity", term),)
        if op == "clip":
            product = self.to_core(args[0])
            for function, limit in zip(("maximum", "minimum"), value):
                if math.isfinite(limit):
                    product = (_of(function, product, second=(Factor(offset=limit),)),)
            return product
        if args:
            return (self._call(op, args[0])._replace(second=self.to_core(args[1]) if args[1:] else ()),)
        return (self._leaf(term),)

    def _call(self, function: str, argument: Term) -> Factor:
        offset, addends = 0.0, []
        for part in argument.args if argument.op in ("add", "series") else (argument,):
            coefficient, factors = as_product(part)
            if not factors:
                offset += coefficient
            elif part in self._products and len(self._products[part]) == 1:
                addends.append(Addend(1.0, self._products[part]))
            else:
                addends.append(Addend(coefficient, tuple([f for factor in factors for f in self.to_core(factor)])))
        return Factor(function=function, offset=offset, addends=tuple(addends))

    def _leaf(self, term: Term) -> Factor:
        op, value = term.op, term.value
        if op == "days" and value[1]:
            return _of("identity", self.to_core(tree.days(value[0])), offset=-value[1])
        if op == "match":
            return _of("fill", self.to_core(tree.indicator(*value)), second=(Factor(offset=0.0),))
        if op == "indicator":
            name, level = value
            if not isinstance(level, str) and (tree.column(name) in self._products or (name, False) not in self._coded):
                return _of("is_zero", self.to_core(tree.column(name)), offset=-level)
            index, codes = self._codes(name, isinstance(level, str))
            return _of("is_zero", (Factor(index),), offset=-codes.get(level, _NO_CODE))
        if op == "missing" and value[0] in self._cells:
            return _of("is_missing", (Factor(self._cells[value[0]]),))
        if op == "lookup":
            (index, codes), values = self._codes(value.column, value.is_text), value.values
            by_code = tuple([values.get(level, value.other) for level in codes])
            return _of("lookup", (Factor(index),))._replace(levels=(by_code, value.other, value.missing))
        if op == "free" and value.name in self._names:
            return self._free(self._names[value.name])
        raise ValueError(f"{term} is not among the columns and constants given")

    def _free(self, name: int) -> Factor:
        _, given, by = self.constants[name]
        start = _DEFAULT_START if given is None else given
        if by is None:
            return Factor(offset=start, free_offset=True, name=name)
        index, codes = self._codes(by, (by, True) in self._coded)
        return _of("lookup", (Factor(index),))._replace(name=name, levels=((start,) * len(codes), start, None))

    def _codes(self, name: str, is_text: bool) -> tuple[int, dict[Level, int]]:
        if (name, is_text) not in self._coded:
            raise ValueError(f"column {name!r} is not a categorical of {'text' if is_text else 'numbers'}")
        return self._coded[name, is_text]

    def to_term(self, product: Product, keep_free: bool = False) -> Term:
        """The term for a product. Its free constants take their values, or with `keep_free` start from them.

        A free constant that has no name then gets a new one: c1, c2 and so on.
        """
        return tree.product([self._factor(Factor(*factor), keep_free) for factor in product])

    def _factor(self, factor: Factor, keep_free: bool) -> Term:
        base = self._term_at(factor.column) if factor.column >= 0 else self._applied(factor, keep_free)
        return tree.power(base, self._number(factor.power, keep_free and factor.free_power))

    def _term_at(self, index: int) -> Term:
        source = self.sources[index]
        if isinstance(source, Coded):
            raise ValueError(f"the codes of column {source.column!r} cannot be used as numbers")
        return source

    def _number(self, value: float, is_free: bool, name: int = -1) -> Term:
        if not is_free:
            return tree.constant(value)
        return tree.free(self.constants[name].name if name >= 0 else self._new_name(), value)

    def _new_name(self) -> str:
        self._n_unnamed += 1
        return self._new_name() if (name := f"c{self._n_unnamed}") in self._names else name

    def _applied(self, factor: Factor, keep_free: bool) -> Term:
        if factor.function in ("is_zero", "is_missing", "lookup"):
            return self._of_cells(factor, keep_free)
        addends = [self._number(factor.offset, keep_free and factor.free_offset, factor.name)]
        for coefficient, product, is_free in factor.addends:
            addends.append(self._number(coefficient, keep_free and is_free) * self.to_term(product, keep_free))
        argument = tree.total(addends)
        if factor.function == "identity":
            return argument
        if OPERATORS[factor.function].arity == 1:
            return tree.apply(factor.function, argument)
        second = self.to_term(factor.second, keep_free)
        if factor.function == "fill" and argument.op == "indicator" and second == tree.constant(0):
            return tree.match(*argument.value)
        return tree.apply(factor.function, argument, second)

    def _of_cells(self, factor: Factor, keep_free: bool) -> Term:
        """A function that asks what a column's cell is."""
        ((coefficient, (inner,), _),) = factor.addends
        index = Factor(*inner).column
        source = self.sources[index] if index >= 0 else self.to_term((inner,))
        if factor.function == "is_missing":
            return tree.missing(column_of(source))
        if factor.function == "is_zero":
            return _equality(source, -factor.offset / coefficient)
        assert factor.levels is not None
        if keep_free and factor.name >= 0:
            return tree.free(*self.constants[factor.name])
        by_code, other, gap = factor.levels
        if isinstance(source, Coded):
            return tree.lookup(source.column, dict(zip(source.levels, by_code)), other, gap)
        # Whole numbers are their own codes, and many of them may never occur.
        values = {code: value for code, value in enumerate(by_code) if value != other}
        return tree.lookup(column_of(source), values or {0: other}, other, gap)


def _of(function: str, product: Product, offset: float = 0.0, second: Product = ()) -> Factor:
    return Factor(function=function, offset=offset, addends=(Addend(1.0, product),), second=second)


def column_of(source: Source) -> str:
    """The name of the one column that a source reads."""
    if isinstance(source, Coded):
        return source.column
    (name,) = source.features
    return name


def _equality(source: Source, value: float) -> Term:
    """1 where a column of the core holds `value`."""
    if isinstance(source, Coded):
        return tree.constant(0) if value == _NO_CODE else tree.indicator(source.column, source.levels[int(value)])
    if source.op == "column":
        return tree.indicator(source.value, value)
    if source.op == "fill" and [arg.op for arg in source.args] == ["column", "constant"]:
        name, filler = (arg.value for arg in source.args)
        return tree.match(name, value) + float(filler == value) * tree.missing(name)
    if source.op in ("indicator", "match", "missing") and value in (0, 1):
        return source if value else 1 - source
    raise ValueError(f"no term says where {source} equals a number")
