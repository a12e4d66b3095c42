"""Rational polytopes, from points or from inequalities."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from polyface import exact, limits
from polyface.errors import InputError, LimitError
from polyface.exact import IntMatrix, Point, bitsets
from polyface.exact.forms import AffineForm
from polyface.geometry import hull
from polyface.geometry.facet_list import Facets
from polyface.notation import latex, names, text
from polyface.notation.names import Name, Notation

if TYPE_CHECKING:
    from polyface.geometry.face import Face
    from polyface.geometry.lattice import FaceLattice

_BLOCK_ENTRIES = 2**22
_HULLED_FOR_JUPYTER = 1000


class FacetMeaning(NamedTuple):
    """What a facet stands for, and the family that it is listed with."""

    name: Name
    family: Name


class Polytope(ABC):
    """A bounded convex set with rational vertices, of any dimension. Nothing is computed until it is asked for.

    Examples
    --------
    >>> triangle = Polytope.from_points([(0, 0), (2, 0), (0, 2), (1, 1), ("1/2", "1/2")])
    >>> triangle.vertices()
    ((0, 0), (0, 2), (2, 0))
    >>> print(triangle.facets())
    m_2 >= 0
    m_1 >= 0
    2 - m_1 - m_2 >= 0
    >>> Polytope.from_inequalities(triangle.facets()).vertices() == triangle.vertices()
    True
    """

    is_vertex_transitive = False
    """Whether symmetries are known to take any vertex to any other."""

    def __init__(self) -> None:
        self._facets_by_engine: dict[str, Facets] = {}

    @staticmethod
    def from_points(points: Iterable[Iterable[Any]], ambient_dimension: int | None = None) -> Polytope:
        """The convex hull of points, which may repeat or lie inside. No points need `ambient_dimension`."""
        return _Hull(_integer_rows(((1, *exact.point(point)) for point in points), ambient_dimension, "point"))

    @staticmethod
    def from_inequalities(
        inequalities: Iterable[Iterable[Any]],
        equations: Iterable[Iterable[Any]] = (),
        ambient_dimension: int | None = None,
    ) -> Polytope:
        """The points m with b + a·m >= 0 for each row ``[b, a_1, ..., a_n]``, and = 0 for each of `equations`."""
        given = [exact.point(row) for row in inequalities]
        rows = _integer_rows([*given, *map(exact.point, equations)], ambient_dimension, "row")
        return _Intersection(rows[: len(given)], rows[len(given) :])

    @property
    @abstractmethod
    def ambient_dimension(self) -> int:
        """The number of coordinates."""

    @property
    @abstractmethod
    def vertex_rows(self) -> IntMatrix:
        """The vertices v, in the order of `vertices`, as the primitive integer multiples of (1, v)."""

    @abstractmethod
    def _facet_rows(self) -> IntMatrix:
        """The sorted primitive rows of the facets, by the engine in force."""

    @property
    def _spanning_rows(self) -> IntMatrix:
        """Homogenised points whose hull this is, if some are cheaper to get than the vertices."""
        return self.vertex_rows

    @property
    def dimension(self) -> int:
        """The dimension of the affine hull; -1 for the empty set."""
        return self.ambient_dimension - len(self._equation_rows)

    @property
    def vertex_count(self) -> int:
        """The number of vertices."""
        return len(self.vertex_rows)

    def vertices(self) -> tuple[Point, ...]:
        """The extreme points, sorted; a model's come in the order of its cells."""
        return tuple(map(dehomogenised, self.vertex_rows.tolist()))

    def facets(self, engine: hull.Engine | None = None) -> Facets:
        """The facets, as sorted rows of coprime integers that are the same for every engine.

        Below full dimension a facet has many forms; this one leaves out the last coordinate of each equation.
        A single point has no facets.
        """
        with hull.using_engine(engine) as name:
            if name not in self._facets_by_engine:
                self._facets_by_engine[name] = Facets(self, self._facet_rows())
            return self._facets_by_engine[name]

    def equations(self) -> tuple[AffineForm, ...]:
        """A basis of the forms that vanish on the polytope. The empty set has the one equation 1 = 0."""
        return tuple(map(AffineForm, self._equation_rows[: 1 if self.dimension < 0 else None].tolist()))

    @cached_property
    def _equation_rows(self) -> IntMatrix:
        return exact.kernel(self._spanning_rows)

    def incidences(self) -> NDArray[np.bool_]:
        """Whether each facet (a row) holds each vertex (a column)."""
        return vanishing(self.facets().rows, self.vertex_rows)

    def __contains__(self, point: Iterable[Any]) -> bool:
        row = np.array(homogenised(point, self.ambient_dimension), dtype=object)
        on_the_flat = not exact.product(self._equation_rows, row).any()
        return on_the_flat and bool((exact.product(self.facets().rows, row) >= 0).all())

    @cached_property
    def lattice(self) -> FaceLattice:
        """All the faces, ordered by inclusion."""
        from polyface.geometry.lattice import FaceLattice

        return FaceLattice(self)

    def face_of(self, point: Iterable[Any]) -> Face:
        """The smallest face that holds a point, which is the one with the point in its relative interior.

        >>> square = Polytope.from_points([(0, 0), (0, 1), (1, 0), (1, 1)])
        >>> square.face_of(["1/3", 1]).vertices()
        ((0, 1), (1, 1))
        """
        row = np.array(homogenised(point, self.ambient_dimension), dtype=object)
        if exact.product(self._equation_rows, row).any():
            raise InputError("The point lies outside the polytope: it is not even in its affine hull.")
        slacks = exact.product(self.facets().rows, row)
        for position in np.flatnonzero(slacks < 0):
            raise InputError(f"The point lies outside the polytope: it breaks {self.facets()[position : position + 1]}")
        return self.lattice.face_on(np.flatnonzero(slacks == 0).tolist())

    def _repr_latex_(self) -> str | None:
        try:
            with limits.limited(facets=_HULLED_FOR_JUPYTER, cells=_HULLED_FOR_JUPYTER):
                vertices, facets = text.counted(self.vertex_count, "vertex", "vertices"), self.facets()
        except (LimitError, InputError):
            return None
        called = [name.latex for name in self.coordinate_names()]
        equations = latex.display([*latex.form(equation, called), "= 0"] for equation in self.equations())
        summary = f"A polytope of dimension {self.dimension}, with {vertices} and {text.counted(len(facets), 'facet')}"
        return "\n".join(filter(None, [summary, equations, facets._repr_latex_()]))

    def coordinate_names(self, notation: Notation = "auto") -> tuple[Name, ...]:
        """What formulas call the coordinates."""
        names.checked(notation)
        return tuple(names.subscripted("m", str(axis + 1)) for axis in range(self.ambient_dimension))

    def vertex_name(self, index: int, notation: Notation = "auto") -> Name:
        """What formulas and pictures call a vertex."""
        return names.subscripted("v", str(index))

    def facet_meaning(self, facet: AffineForm) -> FacetMeaning | None:
        """What a facet stands for, if the polytope knows."""
        return None


class _Hull(Polytope):
    """The convex hull of homogenised points."""

    def __init__(self, points: IntMatrix) -> None:
        super().__init__()
        self._points = points

    def __repr__(self) -> str:
        return f"<Polytope: the hull of {text.counted(len(self._points), 'point')} in Q^{self.ambient_dimension}>"

    @property
    def ambient_dimension(self) -> int:
        return self._points.shape[1] - 1

    @cached_property
    def _spanning_rows(self) -> IntMatrix:
        return _in_order_of_points(self._points)

    def _facet_rows(self) -> IntMatrix:
        points = self._spanning_rows
        if self.dimension <= 0:
            return points[:0]
        pivots = exact.pivot_columns(points)
        return _padded(hull.extreme_rays(points[:, pivots]), pivots, points.shape[1])

    @cached_property
    def vertex_rows(self) -> IntMatrix:
        # A point that is no vertex lies on only some of the facets through a vertex of its face.
        points = self._spanning_rows
        return _read_only(points[with_maximal_rows(vanishing(self.facets().rows, points).T)])


class _Intersection(Polytope):
    """The solutions of inequalities and equations."""

    def __init__(self, inequalities: IntMatrix, equations: IntMatrix) -> None:
        super().__init__()
        self._inequalities = inequalities
        self._given_equations = equations

    def __repr__(self) -> str:
        count = len(self._inequalities) + len(self._given_equations)
        return f"<Polytope: the solutions of {text.counted(count, 'constraint')} in Q^{self.ambient_dimension}>"

    @property
    def ambient_dimension(self) -> int:
        return self._inequalities.shape[1] - 1

    @cached_property
    def vertex_rows(self) -> IntMatrix:
        # The cone over the set, in coordinates on the equations' solutions, and without its lines.
        flat = exact.kernel(self._given_equations)
        positive_scale = np.eye(1, self.ambient_dimension + 1, dtype=np.int64)
        constraints = exact.product(np.vstack([positive_scale, self._inequalities]), flat.T)
        pivots = exact.pivot_columns(constraints)
        rays = exact.product(hull.extreme_rays(constraints[:, pivots]), flat[pivots]) if pivots else flat[:0]
        if not rays[:, 0].any():
            return _read_only(rays[:0])
        directions = np.vstack([rays[rays[:, 0] == 0], exact.product(exact.kernel(constraints), flat)])
        if len(directions):
            direction = ", ".join(map(text.number, exact.primitive(directions[0, 1:].tolist())))
            raise InputError(
                f"The set is unbounded: it goes on for ever in the direction ({direction}). "
                "Only polytopes are supported; add inequalities that bound it."
            )
        return _read_only(_in_order_of_points(exact.primitive_rows(rays)))

    def _facet_rows(self) -> IntMatrix:
        if self.dimension <= 0:
            return self._inequalities[:0]
        tight = vanishing(self._inequalities, self.vertex_rows)
        proper = ~tight.all(axis=1)
        rows = self._inequalities[proper][with_maximal_rows(tight[proper])].astype(object)
        for equation in self._equation_rows.astype(object):
            last = np.flatnonzero(equation)[-1]
            rows = rows * equation[last] - np.outer(rows[:, last], equation)
        return exact.sorted_rows(exact.primitive_rows(rows))


def homogenised(point: Iterable[Any], dimension: int) -> tuple[int, ...]:
    """The primitive integer multiple of (1, point)."""
    return exact.primitive((1, *exact.point(point, dimension)))


def dehomogenised(row: list[int]) -> Point:
    """The point m of which the row is a multiple of (1, m)."""
    return tuple(row[1:]) if row[0] == 1 else tuple(exact.rational(Fraction(entry, row[0])) for entry in row[1:])


def vanishing(forms: IntMatrix, points: IntMatrix) -> NDArray[np.bool_]:
    """Whether each form (a row) is zero at each homogenised point (a column)."""
    # The answer takes a byte an entry, where the limit is meant for numbers of eight.
    limits.require("entries", len(forms) * len(points) // 8, "The table of incidences")
    flags = np.empty((len(forms), len(points)), dtype=bool)
    for block in _blocks(len(forms), len(points)):
        flags[block] = exact.product(forms[block], points.T) == 0
    return flags


def _blocks(rows: int, columns: int) -> Iterator[slice]:
    step = max(_BLOCK_ENTRIES // max(columns, 1), 1)
    for start in range(0, rows, step):
        limits.checkpoint()
        yield slice(start, start + step)


def _integer_rows(rows: Iterable[Point], ambient_dimension: int | None, noun: str) -> IntMatrix:
    listed = [exact.primitive(row) for row in rows]
    if ambient_dimension is None and not listed:
        raise InputError(f"Without a {noun}, the number of coordinates is unknown: give ambient_dimension.")
    width = len(listed[0]) if ambient_dimension is None else ambient_dimension + 1
    for position, row in enumerate(listed, 1):
        if len(row) != width or not row:
            raise InputError(f"The {noun} at position {position} has {len(row) - 1} coordinates, not {width - 1}.")
    return exact.integer_matrix(listed, width)


def _in_order_of_points(rows: IntMatrix) -> IntMatrix:
    distinct = map(list, set(map(tuple, rows.tolist())))
    return exact.integer_matrix(sorted(distinct, key=dehomogenised), rows.shape[1])


def with_maximal_rows(flags: NDArray[np.bool_]) -> list[int]:
    """The positions of the rows whose sets of true columns are maximal, one for each such set."""
    position = {bits: index for index, bits in enumerate(bitsets.row_bitsets(flags))}
    return sorted(position[bits] for bits in bitsets.maximal(position))


def _padded(rows: IntMatrix, columns: list[int], width: int) -> IntMatrix:
    if len(columns) == width:
        return rows
    padded = np.zeros((len(rows), width), dtype=rows.dtype)
    padded[:, columns] = rows
    return padded


def _read_only(rows: IntMatrix) -> IntMatrix:
    rows.flags.writeable = False
    return rows
