"""The face lattice of a polytope, and its intervals."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from polyface import limits
from polyface.errors import InputError, LimitError, ProofError
from polyface.exact import bitsets, words
from polyface.geometry.face import Face, Incidences, spanned
from polyface.geometry.polytope import Polytope
from polyface.notation import latex, text

_COUNTED_FOR_JUPYTER = 10**6


class FaceLattice:
    """The faces of a `polytope` between a `bottom` and a `top` face, by default all. They are never stored.

    Iterating gives them by increasing dimension.

    Examples
    --------
    >>> from itertools import product
    >>> lattice = Polytope.from_points(product([0, 1], repeat=3)).lattice
    >>> lattice.f_vector()
    (8, 12, 6)
    >>> corner = lattice.face([0])
    >>> sorted(edge.vertex_indices for edge in lattice.interval(corner).faces(1))
    [(0, 1), (0, 2), (0, 4)]
    """

    def __init__(self, polytope: Polytope, ends: tuple[Face, Face] | None = None) -> None:
        self.polytope = polytope
        self._ends = ends
        self._incidences = ends[0].incidences if ends else Incidences(polytope)

    @cached_property
    def bottom(self) -> Face:
        """The smallest face: the empty one, unless this is an interval."""
        return self._ends[0] if self._ends else Face(self._incidences, 0)

    @cached_property
    def top(self) -> Face:
        """The largest face: the polytope, unless this is an interval."""
        return self._ends[1] if self._ends else Face(self._incidences, (1 << self._incidences.vertex_count) - 1)

    @property
    def dimensions(self) -> range:
        """The dimensions of the faces, those of the two ends included."""
        low, high = (end.dimension for end in self._ends) if self._ends else (-1, self.polytope.dimension)
        return range(low, high + 1)

    def face(self, vertices: Iterable[int]) -> Face:
        """The smallest face that holds the vertices at these positions."""
        return spanned(self._incidences, _positions(vertices, self._incidences.vertex_count, "vertex"))

    def face_on(self, facets: Iterable[int]) -> Face:
        """The intersection of the facets at these positions."""
        chosen = _positions(facets, len(self.polytope.facets()), "facet")
        return Face(self._incidences, self._incidences.vertices_on(chosen))

    def interval(self, bottom: Face | None = None, top: Face | None = None) -> FaceLattice:
        """The faces that hold `bottom` and lie in `top`."""
        ends = bottom or self.bottom, top or self.top
        if not self.bottom <= ends[0] <= ends[1] <= self.top:
            raise InputError("The bottom of an interval must lie in its top, and both in the lattice.")
        return FaceLattice(self.polytope, ends)

    def __contains__(self, face: Face) -> bool:
        return self.bottom <= face <= self.top

    # Listing

    def __iter__(self) -> Iterator[Face]:
        return (face for dimension in self.dimensions for face in self.faces(dimension))

    def faces(self, dimension: int) -> Iterator[Face]:
        """The faces of one dimension, in a fixed order. They are reached from the nearer end of the lattice."""
        if dimension not in self.dimensions:
            return
        below, above = dimension - self.dimensions[0], self.dimensions[-1] - dimension
        if not (below and above):
            yield self.top if below else self.bottom
        elif min(below, above) == 1:
            yield from self._atoms if below == 1 else self._coatoms
        else:
            from polyface.geometry.walk import walk

            steps = min(below, above)
            sets = [face.facet_bits for face in self._atoms] if below < above else [f.bits for f in self._coatoms]
            for _, batch in walk(sets, steps, steps - 1):
                for bits in words.as_bitsets(batch):
                    limits.checkpoint()
                    yield Face(self._incidences, self._incidences.vertices_on(bits) if below < above else bits)

    @cached_property
    def _atoms(self) -> list[Face]:
        return [face for face in self.bottom.upper_covers() if face <= self.top]

    @cached_property
    def _coatoms(self) -> list[Face]:
        is_whole = not self.top.facet_bits
        facets = (Face(self._incidences, bits) for bits in self._incidences.on_facet)
        return [face for face in (facets if is_whole else self.top.lower_covers()) if self.bottom <= face]

    # Counting

    def f_vector(self) -> tuple[int, ...]:
        """How many faces there are of each dimension between the two ends: from the vertices up to the facets."""
        return self._f_vector

    @property
    def size(self) -> int:
        """The number of faces, the two ends included."""
        return sum(self.f_vector()) + min(len(self.dimensions), 2)

    @cached_property
    def _f_vector(self) -> tuple[int, ...]:
        levels = len(self.dimensions) - 2
        if levels <= 0:
            return ()
        if (len(self._atoms) if self._ends else self.polytope.vertex_count) == levels + 1:
            return _simplex(levels)
        limits.require("faces", 2**levels, f"A lattice with faces of {levels:,} dimensions, at the least,")
        if len(self._atoms) < len(self._coatoms):
            counts = _counted([face.facet_bits for face in self._atoms], levels)
        elif self.polytope.is_vertex_transitive and not self._ends and levels > 1:
            counts = self._counted_through_one_vertex(levels)[::-1]
        else:
            counts = _counted([face.bits for face in self._coatoms], levels)[::-1]
        if sum(counts[::2]) - sum(counts[1::2]) != 1 - (-1) ** levels:
            raise ProofError(f"The f-vector {counts} breaks Euler's relation.")
        return tuple(counts)

    def _counted_through_one_vertex(self, levels: int) -> list[int]:
        """Every vertex lies in as many faces of each dimension and size; one of size s is seen from s of them."""
        from polyface.geometry.walk import walk

        vertices = self.polytope.vertex_count
        seen = np.zeros((levels - 1, vertices + 1), dtype=np.int64)
        for depths, faces in walk([face.bits for face in self._coatoms if face.bits & 1], levels - 1):
            np.add.at(seen.reshape(-1), depths * (vertices + 1) + words.sizes(faces), 1)
        shares = (sum(Fraction(count, size) for size, count in enumerate(row) if count) for row in seen.tolist())
        return [*(int(share * vertices) for share in shares), vertices]

    # Display

    def __repr__(self) -> str:
        whole = f"face lattice of {repr(self.polytope)[1:-1]}"
        return f"<An interval in the {whole}>" if self._ends else f"<The {whole}>"

    def _rows(self) -> list[tuple[str, str]]:
        return [(str(d), text.grouped(count)) for d, count in zip(self.dimensions[1:-1], self.f_vector(), strict=True)]

    def __str__(self) -> str:
        return text.table(["Dimension", "Faces"], self._rows(), "rr")

    def latex(self) -> str:
        """The f-vector."""
        pieces = ["f = ("]
        for count in self.f_vector():
            *first, last = latex.number(count)
            pieces += [*first, last + r",\ "]
        return latex.display([[*pieces[:-1], pieces[-1].removesuffix(r",\ ") + ")"]])

    def _repr_latex_(self) -> str | None:
        try:
            with limits.limited(faces=_COUNTED_FOR_JUPYTER, facets=_COUNTED_FOR_JUPYTER // 1000):
                return self.latex()
        except (LimitError, InputError):
            return None


def _counted(coatoms: list[int], levels: int) -> list[int]:
    """The number of faces at each depth."""
    from polyface.geometry.walk import walk

    counts = np.zeros(levels, dtype=np.int64)
    for depths, _ in walk(coatoms, levels):
        counts += np.bincount(depths, minlength=levels)
    return counts.tolist()


def _simplex(dimension: int) -> tuple[int, ...]:
    """The binomial coefficients."""
    limits.require("entries", dimension**2 // 4, "Digit by digit, the f-vector of a simplex")
    counts = [dimension + 1]
    for size in range(2, dimension + 1):
        counts.append(counts[-1] * (dimension + 2 - size) // size)
    return tuple(counts)


def _positions(given: Iterable[Any], count: int, noun: str) -> int:
    positions = list(given)
    for position in positions:
        if not (isinstance(position, int | np.integer) and 0 <= position < count):
            known = f"the positions are 0 to {count - 1}" if count else "the polytope has none"
            raise InputError(f"There is no {noun} at position {position!r}; {known}.")
    return bitsets.bitset(map(operator.index, positions))
