"""Polyhedral cones with both of their descriptions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from polyface import exact
from polyface.notation import latex, text

Vectors = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Cone:
    """The sums of non-negative multiples of `rays` and any multiples of `lines`.

    These are the x with a·x >= 0 for each of the `inequalities` and a·x = 0 for each of the `equations`. All four
    hold primitive integer vectors, and none of them can be left out.

    >>> from polyface import Polytope
    >>> triangle = Polytope.from_points([(0, 0), (2, 0), (0, 1)])
    >>> cone = triangle.face_of([2, 0]).tangent_cone()
    >>> print(cone, "and", cone.polar())
    cone((-2, 1), (-1, 0)) and cone((0, -1), (1, 2))
    >>> (-3, 1) in cone
    True
    """

    ambient_dimension: int
    rays: Vectors
    lines: Vectors
    inequalities: Vectors
    equations: Vectors

    @property
    def dimension(self) -> int:
        """The dimension of the cone's span."""
        return self.ambient_dimension - len(self.equations)

    def polar(self) -> Cone:
        """The θ with θ·x <= 0 on the whole cone, as in (3.2) of Letac and Massam (2012)."""
        rays, inequalities = _opposite(self.inequalities), _opposite(self.rays)
        return Cone(self.ambient_dimension, rays, self.equations, inequalities, self.lines)

    def __contains__(self, vector: Iterable[Any]) -> bool:
        x = exact.point(vector, self.ambient_dimension)

        def at_x(row: tuple[int, ...]) -> exact.Rational:
            return sum(a * entry for a, entry in zip(row, x, strict=True))

        return not any(map(at_x, self.equations)) and all(at_x(row) >= 0 for row in self.inequalities)

    def _summands(self) -> list[tuple[str, Vectors]]:
        return [(name, vectors) for name, vectors in (("cone", self.rays), ("span", self.lines)) if vectors]

    def __str__(self) -> str:
        summands = (f"{name}({', '.join(map(text.vector, vectors))})" for name, vectors in self._summands())
        return " + ".join(summands) or "{0}"

    def latex_pieces(self) -> list[str]:
        """The generators for math mode; a line may break between the pieces."""
        pieces: list[str] = []
        for name, vectors in self._summands():
            pieces.append(("+ " if pieces else "") + rf"\mathrm{{{name}}}\{{")
            for vector in vectors:
                pieces += latex.vector(vector)
                pieces[-1] += ","
            pieces[-1] = pieces[-1].removesuffix(",") + r"\}"
        return pieces or [r"\{0\}"]

    def latex(self) -> str:
        """The generators as a displayed formula."""
        return latex.display([self.latex_pieces()])

    def _repr_latex_(self) -> str:
        return self.latex()


def _opposite(vectors: Vectors) -> Vectors:
    return tuple(sorted(tuple(-entry for entry in vector) for vector in vectors))
