"""The simplicial cones of Theorem 3.1's proof: the normal cone of each vertex, cut into cones of n facet normals."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, overload

import numpy as np

from polyface import exact, limits
from polyface.errors import InputError
from polyface.exact.forms import AffineForm
from polyface.geometry.polytope import Polytope
from polyface.geometry.pulling import Puller, Pulling
from polyface.notation import latex, names, text
from polyface.notation.names import Notation
from polyface.symbolic.factors import sparse
from polyface.symbolic.formulas import J, Script, as_sympy, sympy_sum

_CONES_AT_ONCE = 1024
_SHOWN_IN_JUPYTER = 60


def coordinate_symbols(polytope: Polytope, notation: Notation = "auto") -> tuple[Any, ...]:
    """A sympy symbol for each coordinate."""
    import sympy

    return tuple(sympy.Symbol(name.text) for name in polytope.coordinate_names(notation))


@dataclass(frozen=True)
class SimplicialCone:
    """The cone of the normals of n facets through a vertex. By Lemma 3.2 its term is `volume` / Π g_k(m).

    Attributes
    ----------
    vertex, facets
        Positions in the polytope's ``vertices()`` and ``facets()``.
    volume
        The absolute determinant of the facets' normals.
    """

    polytope: Polytope = field(repr=False)
    vertex: int
    facets: tuple[int, ...]
    volume: int

    @property
    def forms(self) -> tuple[AffineForm, ...]:
        """The facets' forms g_k."""
        facets = self.polytope.facets()
        return tuple(facets[position] for position in self.facets)

    def __call__(self, point: Sequence[Any]) -> Fraction:
        """The term's value."""
        if not (denominator := math.prod(form(point) for form in self.forms)):
            raise InputError("The point lies on one of this cone's facets, where its term is infinite.")
        return self.volume / Fraction(denominator)

    def as_expr(self, notation: Notation = "auto") -> Any:
        """The term as a sympy expression."""
        powers = [(sparse(form), -1) for form in self.forms]
        return self.volume * as_sympy(powers, coordinate_symbols(self.polytope, notation))

    def _denominator(self, notation: Notation, *, in_latex: bool) -> list[str]:
        script = Script(self.polytope.coordinate_names(notation), in_latex=in_latex)
        return script.product([(sparse(form), 1) for form in self.forms])

    def __str__(self) -> str:
        return f"{text.number(self.volume)} / ({' '.join(self._denominator('auto', in_latex=False))})"

    def latex(self, notation: Notation = "auto") -> str:
        """The term as a displayed formula."""
        return latex.display([_latex_term(self.volume, self._denominator(notation, in_latex=True))])

    def _repr_latex_(self) -> str:
        return self.latex()


class SimplicialCones(Sequence[SimplicialCone]):
    """All the cones, vertex by vertex. They are numbered without being listed, so any one of them is at hand."""

    def __init__(self, polytope: Polytope) -> None:
        self.polytope = polytope

    @cached_property
    def _pulling(self) -> Pulling:
        # The constant form 1 is inside the dual cone. Pulling it first gives one pyramid over each normal cone.
        polytope = self.polytope
        limits.require("cones", polytope.vertex_count, "With at least one for each vertex, the sum")
        incidences = np.pad(polytope.incidences(), ((1, 0), (0, 0)))
        forms = np.vstack([np.eye(1, polytope.ambient_dimension + 1, dtype=np.int64), polytope.facets().rows])
        return Puller(forms, polytope.vertex_rows, incidences.T, apex=0).finished()

    @property
    def size(self) -> int:
        """The number of cones, which may be too large for `len`."""
        return self._pulling.cone_count

    def __len__(self) -> int:
        return self.size

    def _between(self, start: int, stop: int) -> Iterator[SimplicialCone]:
        pulling = self._pulling
        paths = pulling.paths(start, stop)
        tops, bottoms = np.ones((2, stop - start), dtype=object)
        for path, (slacks, numerators, denominators) in zip(paths, pulling.heights, strict=True):
            tops, bottoms = tops * slacks[path] * numerators[path], bottoms * denominators[path]
        apexes = np.array(
            [level.apexes[level.parents[path]] for level, path in zip(pulling.levels, paths, strict=True)]
        )
        vertices, facets = pulling.levels[0].walls[paths[0]].tolist(), np.sort(apexes[1:].T - 1).tolist()
        for vertex, positions, volume in zip(vertices, facets, tops // bottoms, strict=True):
            yield SimplicialCone(self.polytope, vertex, tuple(positions), volume)

    def __iter__(self) -> Iterator[SimplicialCone]:
        for start in range(0, self.size, _CONES_AT_ONCE):
            limits.checkpoint()
            yield from self._between(start, min(start + _CONES_AT_ONCE, self.size))

    @overload
    def __getitem__(self, index: int) -> SimplicialCone: ...
    @overload
    def __getitem__(self, index: slice) -> list[SimplicialCone]: ...
    def __getitem__(self, index: int | slice) -> SimplicialCone | list[SimplicialCone]:
        if isinstance(index, slice):
            return [self[position] for position in limits.track(range(self.size)[index], "Listing cones")]
        position = range(self.size)[index]
        return next(self._between(position, position + 1))

    def listed(self) -> Iterator[SimplicialCone]:
        """Iterate, unless there are too many to write down."""
        advice = "Ask for values of J_C, or in Python for single cones."
        limits.require("cones", self.size, "Listing the simplicial cones", advice)
        limits.require("terms", self.size * self.polytope.ambient_dimension, "Writing the sum of cones", advice)
        return limits.track(self, "Writing cones")

    def as_expr(self, notation: Notation = "auto") -> Any:
        """The sum of the terms as a sympy expression."""
        cones, symbols = self.listed(), coordinate_symbols(self.polytope, notation)
        reciprocals = [as_sympy([(sparse(form), -1)], symbols) for form in self.polytope.facets()]
        return sympy_sum(((cone.volume, [reciprocals[k] for k in cone.facets]) for cone in cones), self.size)

    def _definitions(self, script: Script) -> tuple[list[str], list[list[str]]]:
        """The names g_k, and the formula of each."""
        facets = self.polytope.facets()
        called = [script.spelt(names.subscripted("g", str(k + 1))) for k in range(len(facets))]
        return called, [[f"{name} =", *script.total(sparse(form))] for name, form in zip(called, facets, strict=True)]

    def text(self, notation: Notation = "auto") -> str:
        """The facet forms g_k, and a line for each cone with its vertex and its term."""
        cones, script = self.listed(), Script(self.polytope.coordinate_names(notation), in_latex=False)
        called, definitions = self._definitions(script)
        vertices = [self.polytope.vertex_name(vertex, notation).text for vertex in range(self.polytope.vertex_count)]
        rows = [
            (vertices[cone.vertex], f"{text.number(cone.volume)} / ({' '.join(called[k] for k in cone.facets) or 1})")
            for cone in cones
        ]
        heading = f"{J.text} is the sum of the terms of {text.counted(self.size, 'simplicial cone')}:"
        return "\n".join([script.lines(definitions), "", heading, text.table(["Vertex", "Term"], rows, "ll")])

    def latex(self, notation: Notation = "auto") -> str:
        """The sum of the terms, and the facet forms g_k."""
        cones, script = self.listed(), Script(self.polytope.coordinate_names(notation), in_latex=True)
        called, definitions = self._definitions(script)
        pieces = [f"{J.latex} ="]
        for position, cone in enumerate(cones):
            first, *rest = _latex_term(cone.volume, [called[k] for k in cone.facets] or ["1"])
            pieces += [("+ " if position else "") + first, *rest]
        return script.lines([pieces, *definitions])

    def to_json(self, notation: Notation = "auto") -> dict[str, Any]:
        """The cones and the facets that they refer to, as the command line writes them."""
        return {
            "cones": [{"vertex": cone.vertex, "facets": cone.facets, "volume": cone.volume} for cone in self.listed()],
            "facets": self.polytope.facets().rows.tolist(),
            "coordinate_names": [name.text for name in self.polytope.coordinate_names(notation)],
        }

    def __repr__(self) -> str:
        return f"<The simplicial cones of {repr(self.polytope)[1:-1]}>"

    def __str__(self) -> str:
        return self.text()

    def _repr_latex_(self) -> str:
        if self.size > _SHOWN_IN_JUPYTER:
            return rf"${J.latex} = \sum \mathrm{{Vol}} / \prod g_k(m)$, over {self.size:,} simplicial cones"
        return self.latex()


def _latex_term(volume: exact.Rational, denominator: list[str]) -> list[str]:
    """A fraction; or, where that would not fit a line, pieces with a slash."""
    top = text.number(volume)
    if max(len(top), sum(map(latex.width, denominator))) < latex.LINE_WIDTH - 12:
        return [rf"\frac{{{top}}}{{{' '.join(denominator)}}}"]
    return [*latex.number(volume), r"\big/ \bigl(", *denominator[:-1], denominator[-1] + r"\bigr)"]
