"""The polytope of a model, whose facets are glued from those of its prime parts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from polyface import exact, limits
from polyface.errors import InputError
from polyface.exact import IntMatrix
from polyface.exact.forms import AffineForm
from polyface.geometry import hull
from polyface.geometry.polytope import Polytope
from polyface.junction.structure import Structure
from polyface.models.coordinates import MarginCell
from polyface.models.facet_bound import refuse_too_many_facets
from polyface.notation import latex, names, text
from polyface.notation.names import Name, Notation
from polyface.tables.levels import strides

if TYPE_CHECKING:
    from polyface.models.model import Model

_LISTED_FOR_MEMBERSHIP = 64


class ModelPolytope(Polytope):
    """The convex hull of a model's f_i. Vertex number k belongs to cell number k.

    Parameters
    ----------
    model
        The model; its ``polytope`` is this, and is kept for the next use.

    Examples
    --------
    >>> from polyface import Model
    >>> print(Model("[a][b]").polytope.facets())
    m_b >= 0    # margin b=1
    m_a >= 0    # margin a=1
    1 - m_a >= 0    # margin a=0
    1 - m_b >= 0    # margin b=0
    """

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model
        if not model.zero_patterns:
            self.is_vertex_transitive = True  # by permuting each variable's levels

    def __repr__(self) -> str:
        return f"{self.model!r}.polytope"

    @property
    def description(self) -> str:
        return f"the polytope of {self.model}{' with structural zeros' * bool(self.model.zero_patterns)}"

    def __eq__(self, other: object) -> bool:
        return (isinstance(other, ModelPolytope) and self.model.key == other.model.key) or super().__eq__(other)

    __hash__ = Polytope.__hash__

    def __contains__(self, point: Iterable[Any]) -> bool:
        m = exact.point(self._in_order(point), self.ambient_dimension)
        if self._facets_by_engine or self.vertex_count <= _LISTED_FOR_MEMBERSHIP:
            return super().__contains__(m)
        try:
            self.model.face_at(m)
        except InputError:  # The point has been read, so it lies outside.
            return False
        return True

    @property
    def ambient_dimension(self) -> int:
        return self.model.dimension

    @property
    def vertex_count(self) -> int:
        return self.model.cell_count

    @cached_property
    def vertex_rows(self) -> IntMatrix:
        rows = self.model.coordinates.design_rows(self.model.cell_array())
        rows.flags.writeable = False
        return rows

    @cached_property
    def _cells(self) -> IntMatrix:
        return self.model.cell_array()

    @cached_property
    def _equation_rows(self) -> IntMatrix:
        return np.zeros((0, self.ambient_dimension + 1), dtype=np.int64)  # Proposition 2.1: X has full rank

    def unsplit(self) -> Polytope:
        """The hull of the same points, with no knowledge of the model: for checks that must not assume gluing."""
        return Polytope.from_points(self.vertex_rows[:, 1:])

    def _facet_rows(self) -> IntMatrix:
        model = self.model
        if len(model.prime_parts) == 1 and not model.is_saturated:
            vertices = self.vertex_rows
            refuse_too_many_facets(model.key)
            return hull.extreme_rays(vertices)
        width = model.key.column_count
        count = self.margin_facet_count
        limits.require("facets", count, "The polytope")
        limits.require("entries", count * width, "The list of facets")
        pieces = [exact.integer_matrix(list(self._margin_facets), model.dimension + 1)]
        solved: dict[Structure, IntMatrix] = {}
        for part, _ in limits.track(model.prime_parts, "Prime parts"):
            if part.is_saturated:
                continue
            if part.key not in solved:
                solved[part.key] = part.polytope.other_facet_rows()
            rows = solved[part.key]
            count += len(rows)
            limits.require("facets", count, "The polytope")
            limits.require("entries", count * width, "The list of facets")
            lifted = np.zeros((len(rows), width), dtype=rows.dtype)
            lifted[:, model.coordinates.columns_of(part.coordinates)] = rows
            pieces.append(model.coordinates.reduced_rows(lifted))
        return exact.sorted_rows(np.vstack(pieces))

    @property
    def margin_facet_count(self) -> int:
        """How many facets Theorem 5.1 gives."""
        key = self.model.key
        return len(self._margin_facets) if key.zeros else sum(map(key.size_of, filter(None, key.generators)))

    def margin_facets(self) -> Iterator[MarginCell]:
        """The facets of Theorem 5.1. Structural zeros may make a margin cell the same as another, or no facet."""
        model, seen = self.model, set()
        for generator in filter(None, model.generators):
            for cell in model.coordinates.margin_cells(generator):
                if not model.zero_patterns:
                    yield cell
                elif any(cell.form.coefficients) and cell.form not in seen:
                    seen.add(cell.form)
                    limits.checkpoint()
                    if model.with_zeros(cell.labels).dimension == model.dimension - 1:
                        yield cell

    def other_facet_rows(self) -> IntMatrix:
        """The rows of the facets that are no margin cells."""
        facets = self.facets()
        return facets.rows[[facet not in self._margin_facets for facet in facets]]

    @cached_property
    def _margin_facets(self) -> dict[AffineForm, dict[str, str]]:
        cells = limits.track(self.margin_facets(), "Margin facets")
        return {form: labels for labels, form in cells}

    def margin_cell(self, facet: AffineForm) -> dict[str, str] | None:
        """The labels of the margin cell that a facet is, if it is one."""
        labels = self._margin_facets.get(facet)
        return None if labels is None else dict(labels)

    def facet_meaning(self, facet: AffineForm) -> tuple[Name, Name] | None:
        if (labels := self.margin_cell(facet)) is None:
            return None
        margin = "margin " + ", ".join(labels)
        return Name(f"margin {text.cell(labels)}", latex.cell(labels)), Name(margin, latex.label(margin))

    def coordinate_names(self, notation: Notation = "auto") -> tuple[Name, ...]:
        return self.model.coordinates.names(notation)

    def vertex_name(self, index: int, notation: Notation = "auto") -> Name:
        model = self.model
        cell = [index // step % size for step, size in zip(strides(model.shape), model.shape, strict=True)]
        cell = self._cells[index].tolist() if model.zero_patterns else cell
        if model.coordinates.uses_labels(notation):
            return names.labelled("f", model.labels(cell))
        return names.numbered("f", cell)
