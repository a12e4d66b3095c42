"""Hierarchical log-linear models, in the notation of section 2 of Letac and Massam (2012)."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from frozendict import frozendict

from polyface import exact, limits
from polyface.errors import InputError, unknown_name
from polyface.exact import Point, Rational, bitsets
from polyface.geometry.polytope import Polytope
from polyface.junction import structure
from polyface.models import alignment, syntax
from polyface.models.coordinates import Coordinates
from polyface.models.marginal_polytope import ModelPolytope
from polyface.notation import latex, text
from polyface.tables.levels import (
    Cell,
    DeclaredLevels,
    Levels,
    SettledLevels,
    declared_labels,
    level_position,
    natural_order,
)
from polyface.tables.table import Table

if TYPE_CHECKING:
    from polyface.models.data_face import DataFace
    from polyface.models.design import DesignMatrix
    from polyface.models.locating import Method

Variables = tuple[str, ...]


@lru_cache(maxsize=4096)
def _positions(bits: int) -> tuple[int, ...]:
    return tuple(bitsets.members(bits))


def require_model(given: object) -> None:
    """Refuse what is easily passed in a model's place: its formula, or the table."""
    if not isinstance(given, Model):
        raise InputError(f'The model must be a Model, such as Model("[ab][bc]", levels); got a {type(given).__name__}.')


def as_model(given: Model | str, levels: DeclaredLevels | None = None) -> Model:
    """A model, or the one that a text such as ``"[ab][bc]"`` names; `levels`, such as a table's, serve the text."""
    if isinstance(given, str):
        return Model(given, levels)
    if not isinstance(given, Model):
        raise InputError(f'The model must be a Model or its text, such as "[ab][bc]"; got a {type(given).__name__}.')
    return given


def as_polytope(given: Polytope | Model | str) -> Polytope:
    """A polytope, or that of a model or of its text."""
    return given if isinstance(given, Polytope) else as_model(given).polytope


class PrimePart(NamedTuple):
    """A part that cannot be split further, and the variables that it shares with the parts before it."""

    model: Model
    separator: Variables


class Model:
    """A hierarchical model: variables with their levels, and the maximal sets of variables that interact.

    Parameters
    ----------
    terms
        Brackets (``"[ab][bc]"``), an R formula (``"a*b + b*c"``), or lists of variables.
    levels
        For each variable its labels, or their number; other variables are binary. Variables come in this order if
        all of them are here, and in natural order otherwise. A table's ``levels`` are closed: other names are errors.

    Attributes
    ----------
    levels
        The labels of each variable that has two or more.
    constants
        Variables with a single level, with its label. They do not change the polytope, and are no part of the model.
    generator_bits
        The `generators` as bitsets of positions in `variables`.

    Examples
    --------
    >>> model = Model("[ab][bc]", {"a": 3, "b": 3})
    >>> model.cell_count, model.dimension, model.is_decomposable
    (18, 11, True)
    >>> model.separators
    {('b',): 1}
    """

    levels: Levels
    constants: Mapping[str, str]
    variables: Variables
    generator_bits: tuple[int, ...]
    _has_dot = False

    def __init__(self, terms: str | Iterable[Iterable[object] | str], levels: DeclaredLevels | None = None) -> None:
        declared = {} if levels is None else levels
        if not isinstance(declared, Mapping):
            raise InputError("The levels must map each variable to its labels or their number, as table.levels does.")
        closed = isinstance(declared, SettledLevels)
        if not closed:  # names are strings, as in the terms; a graph's are often numbers
            declared = {str(variable): labels for variable, labels in declared.items()}
        if isinstance(terms, str):
            sets = syntax.parse_terms(terms, declared, closed=closed, summed=getattr(declared, "summed", ()))
            self.__dict__["_has_dot"] = "." in terms and syntax.uses_dot(terms)
        else:
            sets = syntax.listed_terms(terms)
        named = set().union(*sets)
        if not named:
            raise InputError("The model names no variable.")
        undeclared = natural_order(named - declared.keys()) if not named <= declared.keys() else []
        if undeclared and closed:
            raise unknown_name("variable", undeclared[0], declared)
        if closed and len(named) == len(declared):
            self._build(sets, cast(Levels, declared))
        else:
            order = natural_order(named) if undeclared else [variable for variable in declared if variable in named]
            self._build(sets, SettledLevels({name: declared_labels(name, declared.get(name, 2)) for name in order}))

    def _build(self, sets: Iterable[Iterable[str]], levels: Levels) -> None:
        # Models of one table share its levels, which matters when thousands are scored.
        constants = frozendict({name: labels[0] for name, labels in levels.items() if len(labels) == 1})
        if constants:
            levels = SettledLevels({name: labels for name, labels in levels.items() if name not in constants})
        bit = dict.fromkeys(constants, 0) | {variable: 1 << position for position, variable in enumerate(levels)}
        terms = [sum(map(bit.__getitem__, term)) for term in sets]
        generator_bits = tuple(sorted(bitsets.maximal(terms), key=_positions))
        self.__dict__.update(levels=levels, constants=constants, variables=tuple(levels), generator_bits=generator_bits)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A Model cannot be changed; make a new one.")

    @classmethod
    def from_graph(cls, graph: Any, levels: DeclaredLevels | None = None) -> Model:
        """The graphical model, whose generators are the cliques of a graph.

        The graph is igraph's, networkx's, a mapping from each variable to its neighbours, or a list of edges.

        >>> print(Model.from_graph([("a", "b"), ("b", "c"), ("a", "c"), ("c", "d")]))
        [abc][cd]
        """
        from polyface.models.graphs import cliques_of

        return cls(cliques_of(graph), levels)

    def restricted_to(self, variables: Iterable[str]) -> Model:
        """The model induced on some of the variables; on none, it has one cell."""
        kept = set(variables)
        for variable in kept - self.levels.keys():
            raise unknown_name("variable", variable, self.levels)
        model = object.__new__(Model)
        levels = SettledLevels({name: labels for name, labels in self.levels.items() if name in kept})
        model._build(map(kept.intersection, self.generators), levels)
        return model

    # Sizes and structure

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """Each variable's number of levels."""
        return tuple(map(len, self.levels.values()))

    @property
    def cell_count(self) -> int:
        """|I|, which is also the number of vertices."""
        return math.prod(self.shape)

    @cached_property
    def dimension(self) -> int:
        """n = |J|, the number of parameters without the intercept (2.16)."""
        if not self.is_decomposable:
            return self.coordinates.size
        return sum(self._cells_in(clique) - self._cells_in(separator) for clique, separator in self._prime_bits)

    @cached_property
    def generators(self) -> tuple[Variables, ...]:
        """The maximal sets of the model."""
        return tuple(map(self.variables_in, self.generator_bits))

    @property
    def is_saturated(self) -> bool:
        """Whether all the variables interact, so that the polytope is a simplex."""
        return len(self.generator_bits) == 1

    @property
    def is_decomposable(self) -> bool:
        """Whether the generators are the cliques of a chordal graph."""
        return self._running_order is not None

    @property
    def is_graphical(self) -> bool:
        """Whether the generators are the cliques of the interaction graph."""
        return self.is_decomposable or set(self.cliques) == set(self.generators)

    @cached_property
    def cliques(self) -> tuple[Variables, ...]:
        """The cliques of the interaction graph; a decomposable model's come in a perfect order."""
        if self._running_order is not None:
            return tuple(self.variables_in(clique) for clique, _ in self._running_order)
        edges = [pair for generator in self.generators for pair in itertools.combinations(generator, 2)]
        return Model.from_graph([*edges, *zip(self.variables, self.variables, strict=True)], self.levels).generators

    @property
    def separators(self) -> dict[Variables, int]:
        """The sets in which the prime parts meet, with their multiplicities; the empty set joins components."""
        return dict(Counter(self.variables_in(separator) for _, separator in self._prime_bits[1:]))

    @cached_property
    def prime_parts(self) -> tuple[PrimePart, ...]:
        """The parts left by cutting at every separator that belongs to the model, in a perfect order.

        >>> [(str(part.model), part.separator) for part in Model("[abe][bc][cd][ad]").prime_parts]
        [('[ab][ad][bc][cd]', ()), ('[abe]', ('a', 'b'))]
        """
        if len(self._prime_bits) == 1:
            return (PrimePart(self, ()),)
        return tuple(
            PrimePart(self.restricted_to(self.variables_in(part)), self.variables_in(separator))
            for part, separator in self._prime_bits
        )

    @cached_property
    def _running_order(self) -> list[tuple[int, int]] | None:
        return structure.running_order(self.generator_bits)

    @cached_property
    def _prime_bits(self) -> list[tuple[int, int]]:
        return self._running_order or structure.prime_parts(self.generator_bits)

    def variables_in(self, bits: int) -> Variables:
        """The variables in a bitset of positions."""
        return tuple(self.variables[position] for position in _positions(bits))

    def _cells_in(self, bits: int) -> int:
        return math.prod(self.shape[position] for position in _positions(bits))

    # Cells, parameters and vertices

    def cells(self) -> tuple[Cell, ...]:
        """I, with the first variable varying fastest, as in the paper."""
        return tuple(map(tuple, self.cell_array().tolist()))

    def cell_array(self) -> exact.IntMatrix:
        """The `cells` as the rows of a matrix."""
        limits.require("cells", self.cell_count, "Listing the cells")
        kind = np.min_scalar_type(-max(self.shape, default=1))
        return np.indices(self.shape[::-1], dtype=kind).reshape(len(self.shape), self.cell_count)[::-1].T

    def cell(self, labels: Mapping[str, object]) -> Cell:
        """The cell with these labels; variables left out are at their baseline."""
        given = {variable: level_position(self.levels, variable, label) for variable, label in labels.items()}
        return tuple(given.get(variable, 0) for variable in self.variables)

    def labels(self, cell: Sequence[int]) -> dict[str, str]:
        """A cell's level of each variable, by its label."""
        return {variable: labels[level] for (variable, labels), level in zip(self.levels.items(), cell, strict=True)}

    @cached_property
    def coordinates(self) -> Coordinates:
        """J, in the order of every vector and form."""
        return Coordinates(self.levels, self.generator_bits)

    def vertex(self, cell: Sequence[int]) -> tuple[int, ...]:
        """f_i (2.13): for each j in J, whether j ◁ i."""
        if len(cell) != len(self.shape) or not all(0 <= at < size for at, size in zip(cell, self.shape, strict=True)):
            raise InputError(f"{tuple(cell)} is not a cell of a table of shape {self.shape}.")
        return tuple(self.coordinates.design_rows(np.array([cell], dtype=np.int64))[0, 1:].tolist())

    def design_matrix(self) -> DesignMatrix:
        """X of Proposition 2.1: the row (1, f_i) for each cell."""
        from polyface.models.design import design_matrix

        return design_matrix(self)

    def moebius_inverse(self) -> DesignMatrix:
        """The inverse of X's rows for J ∪ {0}, which is the Möbius function (2.9)."""
        from polyface.models.design import moebius_inverse

        return moebius_inverse(self)

    @cached_property
    def polytope(self) -> ModelPolytope:
        """The convex hull of the f_i."""
        return ModelPolytope(self)

    # Data

    def aligned(self, data: Any) -> Table:
        """A table, DataFrame or array as a `Table` with just this model's variables and levels, in their order."""
        return alignment.aligned(self, data, has_dot=self._has_dot)

    def margins(self, data: Any) -> tuple[Rational, ...]:
        """t (2.18): for each j in J, the count of the margin cell that j names."""
        table = self.aligned(data)
        return self.coordinates.margins(table.cells, table.counts)

    def mean(self, data: Any = None) -> Point:
        """t/N, the point of the polytope that a table stands for; by default, that of the uniform table."""
        if data is None:
            return self.coordinates.centre()
        table = self.aligned(data)
        if not table.total:
            raise InputError("The table is empty: all its counts are 0.")
        return tuple(exact.rational(Fraction(margin, table.total)) for margin in self.margins(table))

    def face_of(
        self, data: Any, *, method: Method = "auto", structural_zeros: Iterable[Mapping[str, object]] = ()
    ) -> DataFace:
        """The face that holds a table's t/N in its relative interior; see `polyface.models.faces.locate_face`."""
        from polyface.models.locating import locate_face

        return locate_face(self, data, method=method, structural_zeros=structural_zeros)

    def face_at(
        self, point: Iterable[Any], *, method: Method = "auto", structural_zeros: Iterable[Mapping[str, object]] = ()
    ) -> DataFace:
        """The face that holds a rational point m in its relative interior."""
        from polyface.models.locating import locate_point

        return locate_point(self, point, method=method, structural_zeros=structural_zeros)

    # As a value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._value == other._value

    def __hash__(self) -> int:
        return hash(self._value)

    @cached_property
    def _value(self) -> tuple[object, ...]:
        return tuple(self.levels.items()), self.generator_bits

    def __getstate__(self) -> dict[str, object]:
        return {name: self.__dict__[name] for name in ("levels", "constants", "variables", "generator_bits")}

    def __str__(self) -> str:
        return "".join(f"[{bracket}]" for bracket in self._brackets(text.word))

    def _brackets(self, spelt: Callable[[str], str]) -> Iterator[str]:
        letters = "".join(self.variables)
        joined = len(letters) == len(self.variables) and letters.isalpha() and (letters.islower() or letters.isupper())
        return (("" if joined else ",").join(map(spelt, generator)) for generator in self.generators)

    def __repr__(self) -> str:
        numbered = {name: labels == tuple(map(str, range(len(labels)))) for name, labels in self.levels.items()}
        levels = {name: len(labels) if numbered[name] else labels for name, labels in self.levels.items()}
        plain = set(levels.values()) == {2} and list(levels) == natural_order(levels)
        return f"Model({str(self)!r})" if plain else f"Model({str(self)!r}, {levels})"

    def latex_pieces(self) -> list[str]:
        """The brackets for math mode; a line may break between them."""
        return [f"[{latex.label(bracket)}]" for bracket in self._brackets(str)]

    def _repr_latex_(self) -> str:
        return latex.display([self.latex_pieces()])
