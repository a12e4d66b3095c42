"""The polytope that structural zeros leave."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from polyface.exact import IntMatrix
from polyface.geometry.polytope import Polytope
from polyface.junction.cover import Cover, Pattern
from polyface.models.facial_set import FacialSet
from polyface.notation.names import Name, Notation


class RemainingPolytope(Polytope):
    """The hull of the f_i of the cells that are no structural zeros, in the model's coordinates. Nothing is glued."""

    def __init__(self, cover: Cover, zeros: Sequence[Pattern]) -> None:
        super().__init__()
        self._cover = cover
        self._zeros = zeros

    def __repr__(self) -> str:
        return f"<Polytope of {self._cover.model} with structural zeros>"

    @property
    def ambient_dimension(self) -> int:
        return self._cover.model.dimension

    @cached_property
    def vertex_rows(self) -> IntMatrix:
        cells = FacialSet(self._cover, self._cover.allowed(self._zeros)).cell_array()
        return self._cover.model.coordinates.design_rows(cells)

    def _facet_rows(self) -> IntMatrix:
        return Polytope.from_points(self.vertex_rows[:, 1:].tolist()).facets().rows

    def coordinate_names(self, notation: Notation = "auto") -> tuple[Name, ...]:
        return self._cover.model.coordinates.names(notation)
