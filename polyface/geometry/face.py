"""The faces of a polytope, as values."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

import numpy as np

from polyface import exact, limits
from polyface.errors import InputError
from polyface.exact import IntMatrix, Point, bitsets
from polyface.geometry.cones import Cone, Vectors
from polyface.geometry.facet_list import Facets
from polyface.geometry.polytope import Polytope, dehomogenised
from polyface.notation import latex, text
from polyface.notation.names import Notation

_SHOWN_IN_JUPYTER = 200


class Incidences:
    """Which vertices of a polytope lie on which facets, as bitsets of their positions."""

    def __init__(self, polytope: Polytope) -> None:
        self.polytope = polytope

    @cached_property
    def vertex_count(self) -> int:
        """The number of vertices, if a bitset for each of them fits."""
        count = self.polytope.vertex_count
        limits.require(
            "entries", count**2 // 128, f"Holding faces as sets of {text.counted(count, 'vertex', 'vertices')}"
        )
        return count

    @cached_property
    def on_facet(self) -> list[int]:
        """The vertices on each facet."""
        return bitsets.row_bitsets(self.polytope.incidences())

    @cached_property
    def through_vertex(self) -> list[int]:
        """The facets through each vertex."""
        return bitsets.row_bitsets(self.polytope.incidences().T)

    def vertices_on(self, facets: int) -> int:
        """The vertices that lie on all of these facets."""
        return _common(self.vertex_count, self.on_facet, facets)

    def facets_through(self, vertices: int) -> int:
        """The facets that hold all of these vertices."""
        return _common(len(self.on_facet), self.through_vertex, vertices)


def _common(size: int, sets: Sequence[int], chosen: int) -> int:
    return reduce(operator.and_, (sets[position] for position in bitsets.members(chosen)), (1 << size) - 1)


@dataclass(frozen=True, eq=False)
class Face:
    """A face of a polytope, from the empty one to the whole. Get one from `Polytope.face_of` or `Polytope.lattice`.

    ``f & g`` is the `meet`, ``f | g`` the `join`, and ``f <= g`` inclusion.

    Attributes
    ----------
    bits
        The `vertex_indices` as a bitset.

    Examples
    --------
    >>> square = Polytope.from_points([(0, 0), (0, 1), (1, 0), (1, 1)])
    >>> left, top = square.face_of([0, "1/2"]), square.face_of(["1/2", 1])
    >>> (left & top).vertices(), (left | top).dimension
    (((0, 1),), 2)
    >>> print(left)
    A face of dimension 1, with 2 vertices: v_0, v_1
    m_1 = 0
    """

    incidences: Incidences
    bits: int

    @property
    def polytope(self) -> Polytope:
        """The polytope of which this is a face."""
        return self.incidences.polytope

    @property
    def vertex_indices(self) -> tuple[int, ...]:
        """The positions of its vertices in the polytope's ``vertices()``."""
        return tuple(bitsets.members(self.bits))

    @cached_property
    def facet_bits(self) -> int:
        """The `facet_indices` as a bitset."""
        return self.incidences.facets_through(self.bits)

    @property
    def facet_indices(self) -> tuple[int, ...]:
        """The positions in the polytope's ``facets()`` of those that hold it."""
        return tuple(bitsets.members(self.facet_bits))

    @property
    def _rows(self) -> IntMatrix:
        return self.polytope.vertex_rows[list(self.vertex_indices)]

    @cached_property
    def dimension(self) -> int:
        """The dimension; -1 for the empty face."""
        return exact.rank(self._rows) - 1

    def vertices(self) -> tuple[Point, ...]:
        """Its vertices."""
        return tuple(map(dehomogenised, self._rows.tolist()))

    def facets(self) -> Facets:
        """The polytope's facets that hold it. Its own facets are its `lower_covers`."""
        return Facets(self.polytope, self.polytope.facets().rows[list(self.facet_indices)])

    def centre(self) -> Point:
        """The mean of its vertices, a point of its relative interior."""
        self._refuse_empty("centre")
        return mean(self.vertices())

    def as_polytope(self) -> Polytope:
        """The face as a polytope of its own, in the same coordinates."""
        return Polytope.from_points(self.vertices(), self.polytope.ambient_dimension)

    def __contains__(self, point: Iterable[Any]) -> bool:
        m = exact.point(point)
        return m in self.polytope and self.polytope.face_of(m) <= self

    # The order

    def meet(self, other: Face) -> Face:
        """The intersection."""
        return Face(self.incidences, self.bits & self._sibling(other).bits)

    def join(self, other: Face) -> Face:
        """The smallest face that holds both."""
        return spanned(self.incidences, self.bits | self._sibling(other).bits)

    __and__ = meet
    __or__ = join

    def __le__(self, other: Face) -> bool:
        return self.bits & self._sibling(other).bits == self.bits

    def __lt__(self, other: Face) -> bool:
        return self <= other and self.bits != other.bits

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Face) and self.bits == other.bits and self._shares_a_polytope_with(other)

    def __hash__(self) -> int:
        return hash(self.bits)

    def _shares_a_polytope_with(self, other: Face) -> bool:
        return self.polytope is other.polytope or np.array_equal(self.polytope.vertex_rows, other.polytope.vertex_rows)

    def _sibling(self, other: Face) -> Face:
        if not (isinstance(other, Face) and self._shares_a_polytope_with(other)):
            raise InputError("Only faces of the same polytope can be compared or combined.")
        return other

    def lower_covers(self) -> tuple[Face, ...]:
        """The faces that it covers: those inside it, of one dimension less."""
        # The empty set is listed for the sake of a single point, which has no facet to cut it out.
        return self._sorted(_largest_cuts(self.bits, [0, *self.incidences.on_facet]))

    def upper_covers(self) -> tuple[Face, ...]:
        """The faces that cover it: those around it, of one dimension more."""
        if not self.bits:
            return self._sorted(1 << vertex for vertex in range(self.incidences.vertex_count))
        covers = _largest_cuts(self.facet_bits, self.incidences.through_vertex)
        return self._sorted(map(self.incidences.vertices_on, covers))

    def _sorted(self, sets: Iterable[int]) -> tuple[Face, ...]:
        return tuple(sorted((Face(self.incidences, bits) for bits in sets), key=lambda face: face.vertex_indices))

    # Cones

    def tangent_cone(self) -> Cone:
        """The directions that lead into the polytope from the face's relative interior: a ray for each upper cover."""
        self._refuse_empty("tangent or normal cone")
        rows, size = self.polytope.vertex_rows, self.polytope.ambient_dimension
        base = self._rows[0].astype(object)

        def towards(vertices: IntMatrix) -> IntMatrix:
            return exact.primitive_rows(vertices[:, 1:].astype(object) * base[0] - np.outer(vertices[:, 0], base[1:]))

        beyond = [next(bitsets.members(cover.bits & ~self.bits)) for cover in self.upper_covers()]
        along = towards(self._rows[1:])
        equations = exact.integer_matrix(self.polytope.equations(), size + 1)
        normals = (exact.primitive_rows(forms[:, 1:]) for forms in (self.facets().rows, equations))
        return Cone(size, *map(_vectors, (towards(rows[beyond]), along[exact.pivot_columns(along.T)], *normals)))

    def normal_cone(self) -> Cone:
        """The θ for which <θ, x> is largest on the whole face: the polar of the `tangent_cone`."""
        return self.tangent_cone().polar()

    def _refuse_empty(self, what: str) -> None:
        if not self.bits:
            raise InputError(f"The empty face has no {what}.")

    # Display

    def _summary(self) -> str:
        return f"face of dimension {self.dimension}, with {text.counted(self.bits.bit_count(), 'vertex', 'vertices')}"

    def __repr__(self) -> str:
        shown = ", ".join(map(str, self.vertex_indices[:16])) + (", ..." if self.bits.bit_count() > 16 else "")
        return f"<Face on the vertices {shown}>" if self.bits else "<The empty face>"

    def __str__(self) -> str:
        return self.text()

    def text(self, notation: Notation = "auto") -> str:
        """Its vertices, and an equation for each facet that holds it."""
        if not self.bits:
            return "The empty face"
        vertices = ", ".join(self.polytope.vertex_name(index, notation).text for index in self.vertex_indices)
        names = [name.text for name in self.polytope.coordinate_names(notation)]
        lines = [f"A {self._summary()}: {vertices}"]
        for facet in self.facets():
            meaning = self.polytope.facet_meaning(facet)
            lines.append(f"{text.form(facet, names)} = 0" + (f"    # {meaning.name.text}" if meaning else ""))
        return "\n".join(lines)

    def latex_pieces(self, notation: Notation = "auto") -> list[str]:
        """The hull of its vertices, for math mode; a line may break between the pieces."""
        if not self.bits:
            return [r"\varnothing"]
        *first, last = (self.polytope.vertex_name(index, notation).latex for index in self.vertex_indices)
        return [r"\mathrm{conv}\{", *(name + "," for name in first), last + r"\}"]

    def latex(self, notation: Notation = "auto") -> str:
        """Its vertices, its dimension, and an equation for each facet that holds it."""
        names = [name.latex for name in self.polytope.coordinate_names(notation)]
        equations = ([*latex.form(facet, names), "= 0"] for facet in (self.facets() if self.bits else ()))
        return latex.display([["F =", *self.latex_pieces(notation)], [rf"\dim F = {self.dimension}"], *equations])

    def _repr_latex_(self) -> str | None:
        return self.latex() if self.bits.bit_count() + self.facet_bits.bit_count() <= _SHOWN_IN_JUPYTER else None


def spanned(incidences: Incidences, vertices: int) -> Face:
    """The smallest face that holds a bitset of vertices."""
    return Face(incidences, incidences.vertices_on(incidences.facets_through(vertices)) if vertices else 0)


def mean(points: Sequence[Point]) -> Point:
    """The mean of some points."""
    return tuple(exact.rational(Fraction(sum(axis), len(points))) for axis in zip(*points, strict=True))


def _largest_cuts(bits: int, sets: Sequence[int]) -> list[int]:
    """The largest of a set's proper intersections with some others."""
    return bitsets.maximal(cut for other in sets if (cut := bits & other) != bits)


def _vectors(rows: IntMatrix) -> Vectors:
    return tuple(sorted(map(tuple, rows.tolist())))
