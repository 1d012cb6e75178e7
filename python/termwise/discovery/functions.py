"""Functions of the user's own, written in term syntax."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, islice, permutations

import numpy as np

from ..tables.dataset import Dataset
from ..terms import tree
from ..terms.constants import free_constants
from ..terms.parsing import MAX_DEPTH, MAX_LENGTH, Macros, is_built_in, parse_with_macros
from ..terms.tree import Term

MAX_FUNCTIONS = 32
MAX_ARGUMENTS = 6
_MOST_CALLS = 200  # of one function of several arguments, each of which a search tunes before it begins


@dataclass(frozen=True)
class Function:
    """A term whose columns stand for the arguments. Calling it writes it out."""

    name: str
    parameters: tuple[str, ...]
    body: Term

    def __call__(self, arguments: Sequence[Term]) -> Term:
        if len(arguments) != len(self.parameters):
            raise ValueError(f"{self.name} takes ({', '.join(self.parameters)}), but is given {len(arguments)}")
        given = dict(zip(map(tree.column, self.parameters), arguments))
        if sum(given[node].size if node in given else 1 for node in tree.nodes(self.body)) > MAX_LENGTH:
            raise ValueError(f"written out, the call of {self.name} is past the limit of {MAX_LENGTH:,} symbols")
        term = substituted(self.body, given)
        if _depth(term) > 2 * MAX_DEPTH:
            raise ValueError(f"written out, the call of {self.name} nests too deeply")
        return term


def substituted(term: Term, stand_ins: Mapping[Term, Term]) -> Term:
    """The term with some of its leaves exchanged, all at once."""
    if not term.args:
        return stand_ins.get(term, term)
    return tree.rebuilt(term, [substituted(arg, stand_ins) for arg in term.args])


def read_functions(given: Mapping[str, str] | None) -> dict[str, Function]:
    """The functions by name, from a mapping such as {"soft(u)": "log(1 + exp(u))"}. One may call another."""
    if given is None:
        return {}
    if not hasattr(given, "items") or not all(isinstance(text, str) for pair in given.items() for text in pair):
        raise TypeError(
            f"functions must map text to text, as in {{'soft(u)': 'log(1 + exp(u))'}}, not be {given!r:.60}"
        )
    if len(given) > MAX_FUNCTIONS:
        raise ValueError(f"functions has {len(given)} entries, past the limit of {MAX_FUNCTIONS}")
    texts: dict[str, tuple[tuple[str, ...], str]] = {}
    for head, body in given.items():
        name, parameters = _read_head(head)
        if name in texts:
            raise ValueError(f"the function {name!r} is defined twice")
        texts[name] = parameters, body

    # The calls are listed before any is written out, so that a circle is named as one.
    calls = {name: _calls_in(name, body, texts) for name, (_, body) in texts.items()}
    read: dict[str, Function] = {}

    def define(name: str, callers: tuple[str, ...]) -> None:
        if name in callers:
            circle = " -> ".join([*callers[callers.index(name) :], name])
            raise ValueError(f"the function {name!r} calls itself ({circle}), so it cannot be written out")
        if name not in read:
            for other in calls[name]:
                define(other, (*callers, name))
            parameters, body = texts[name]
            read[name] = _checked(Function(name, parameters, _parsed_body(name, body, read)))

    for name in texts:
        define(name, ())
    return read


def with_functions(terms: Iterable[Term | str] | Term | str, functions: Macros) -> list[Term]:
    """As `as_terms`, with calls of these functions written out."""
    listed = [terms] if isinstance(terms, (Term, str)) else terms
    return [term if isinstance(term, Term) else parse_with_macros(term, functions) for term in listed]


def calls_on(functions: Iterable[Function], rows: Dataset, taken: Iterable[str]) -> list[Term]:
    """Calls whose first arguments are columns, and whose others are constants to fit, under names not `taken`."""
    known, calls = set(taken), []

    def constant(parameter: str) -> Term:
        name = next(name for lap in count(1) if (name := f"{parameter}{lap if lap > 1 else ''}") not in known)
        known.add(name)
        return tree.free(name)

    for function in functions:
        parameters = function.parameters
        choices = (names for used in range(len(parameters)) for names in permutations(rows.numeric, used + 1))
        for names in islice(choices, _MOST_CALLS):
            call = function([*map(tree.column, names), *map(constant, parameters[len(names) :])])
            if len(names) < len(parameters) or _is_defined(call, rows):
                calls.append(call)
    return calls


def _is_defined(term: Term, rows: Dataset) -> bool:
    """On every row that has the cells which it reads."""
    cells = {name: rows.numeric[name] for name in term.features}
    return bool(cells) and not (np.isnan(term.evaluate(cells)) > np.isnan(list(cells.values())).any(axis=0)).any()


def _read_head(head: str) -> tuple[str, tuple[str, ...]]:
    name, parameters = head.partition("(")[0].strip(), list[list[Term]]()

    def note(arguments: list[Term]) -> Term:
        parameters.append(arguments)
        return tree.column(head)

    try:
        is_call = name.isidentifier() and parse_with_macros(head, {name: note}) == tree.column(head)
    except ValueError:
        is_call = False
    if is_built_in(name):
        raise ValueError(f"{name!r} is a built-in function; give yours another name")
    names = (
        tuple(argument.value for argument in parameters[0] if argument.op == "column") if is_call and parameters else ()
    )
    if not names or len(set(names)) < len(parameters[0]) or len(parameters) > 1:
        raise ValueError(f"a function is named with its distinct arguments, as in 'soft(u)', not as {head!r:.60}")
    if len(names) > MAX_ARGUMENTS:
        raise ValueError(f"the function {name!r} has {len(names)} arguments, past the limit of {MAX_ARGUMENTS}")
    return name, names


def _calls_in(name: str, body: str, names: Iterable[str]) -> list[str]:
    called: list[str] = []

    def note(other: str, _: list[Term]) -> Term:
        called.append(other)
        return tree.column(other)

    _parsed_body(name, body, {other: partial(note, other) for other in names})
    return called


def _parsed_body(name: str, body: str, macros: Macros) -> Term:
    try:
        return parse_with_macros(body, macros)
    except ValueError as error:
        raise ValueError(f"in the function {name!r}: {error}") from None


def _checked(function: Function) -> Function:
    name, parameters, body = function.name, function.parameters, function.body
    for constant in free_constants([body]):
        raise ValueError(
            f"the function {name!r} has the constant {{{constant.name}}}; make it an argument, as in "
            f"'{name}({', '.join([*parameters, constant.name])})', and the search fits it"
        )
    for stranger in sorted(body.features - set(parameters)):
        raise ValueError(f"the function {name!r} reads {stranger!r}, which is not among its arguments")
    for idle in sorted(set(parameters) - body.features):
        raise ValueError(f"the function {name!r} does not use its argument {idle!r}")
    for leaf in tree.nodes(body):
        if leaf.features and not leaf.args and leaf.op != "column":
            raise ValueError(f"the arguments of the function {name!r} are numbers, so it cannot hold {leaf}")
    return function


def _depth(term: Term) -> int:
    return 1 + max(map(_depth, term.args), default=0)
