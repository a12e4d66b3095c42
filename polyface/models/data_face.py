"""The face that holds the data."""

from __future__ import annotations

import html
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from polyface import exact
from polyface.exact.forms import AffineForm
from polyface.faces import proof, zeros
from polyface.geometry.facet_list import Facets
from polyface.geometry.polytope import homogenised
from polyface.junction import weights
from polyface.junction.cover import Cover, Tables
from polyface.models import face_report
from polyface.models.face_certificate import FaceCertificate
from polyface.models.facial_set import FacialSet
from polyface.models.schemes import SamplingScheme
from polyface.tables.table import Table

if TYPE_CHECKING:
    from polyface.models.model import Model


@dataclass(frozen=True, eq=False, repr=False)
class DataFace:
    """The face of a model's polytope that holds a table's t/N, or a given point, in its relative interior.

    With structural zeros, the polytope is the hull of the remaining cells.

    Attributes
    ----------
    model
        The model, with the structural zeros and the unobserved cells taken out.
    scheme
        How the table was sampled.
    table
        The data, summed onto the model's variables; None for a point.
    facial_set
        The cells whose vertices lie on the face: those that some table with the same margins occupies.
    certificate
        Its proof, which has been checked.
    """

    model: Model
    scheme: SamplingScheme
    table: Table | None
    facial_set: FacialSet
    certificate: FaceCertificate

    @property
    def point(self) -> exact.Point:
        """The point m that was located: t/N for a table."""
        whole = self.certificate.point
        return (
            self.model.mean(self.table)
            if whole is None
            else tuple(whole[j - 1] for j in self.model.coordinates.kept[1:])
        )

    @property
    def dimension(self) -> int:
        """k, the dimension of the face, and so the number of free parameters of the extended MLE."""
        return self.certificate.dimension

    @property
    def polytope_dimension(self) -> int:
        """n, the dimension of the polytope."""
        return self.dimension if self.mle_exists else self.model.dimension

    @property
    def cell_count(self) -> int:
        """The number of cells that are no structural zeros."""
        return self.model.cell_count

    @property
    def mle_exists(self) -> bool:
        """Whether the face is the whole polytope."""
        return self.certificate.mle_exists

    @property
    def df(self) -> int:
        """The degrees of freedom of G², corrected for the face: its cells, less 1, less its dimension."""
        return self.facial_set.size - 1 - self.dimension

    @property
    def nominal_df(self) -> int:
        """The degrees of freedom that there would be if the MLE existed."""
        return self.cell_count - 1 - self.polytope_dimension

    def facets(self) -> Facets:
        """The facets through the face. Unless the MLE exists, this needs all the facets of the polytope."""
        if self.mle_exists:
            return Facets(self.model.polytope, exact.integer_matrix([], self.model.dimension + 1))
        return facets_through(self.model, self.point)

    def exposing_form(self) -> AffineForm:
        """An affine form that is 0 on the facial set, and positive on every other vertex."""
        form = weights.stacked(zeros.empty_margins_form(self._cover, self.facial_set.tables), self.certificate.form)
        row = weights.row_of_form(self._cover, form)
        return AffineForm.primitive(
            self.model.coordinates.reduced_rows(exact.integer_matrix([row], len(row)))[0].tolist()
        )

    # Why cells are missing from the facial set

    def empty_margins(self) -> Iterator[dict[str, str]]:
        """The model's margin cells that hold no count, by their labels; those that others imply may be left out."""
        patterns = zeros.empty_margins(self._cover, self.facial_set.tables)
        return map(self.model.labels_of, patterns)

    def other_zeros(self) -> Iterator[dict[str, str]]:
        """Cells, or patterns of them, that the margins force to 0 although no empty margin accounts for them."""
        patterns = zeros.other_zeros(self._cover, self._outside_empty_margins, self.facial_set.tables)
        return map(self.model.labels_of, patterns)

    @property
    def cells_outside_empty_margins(self) -> int:
        """How many cells the facial set would have if empty margins were the only cause of zeros."""
        return self._cover.count(self._outside_empty_margins)

    @cached_property
    def _outside_empty_margins(self) -> Tables:
        return proof.outside_empty_margins(self._cover, self.facial_set.tables)

    @property
    def _cover(self) -> Cover:
        return self.facial_set.cover

    def __str__(self) -> str:
        return face_report.as_text(self)

    def latex(self) -> str:
        """The explanation that `str` gives, as LaTeX paragraphs."""
        return face_report.as_latex(self)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"

    def __repr__(self) -> str:
        return f"<Face of dimension {self.dimension} of the polytope of {self.model}>"


def facets_through(model: Model, point: exact.Point) -> Facets:
    """The facets that are 0 at a point of the polytope."""
    rows = model.polytope.facets().rows
    homogeneous = exact.integer_matrix([homogenised(point, model.dimension)], model.dimension + 1)[0]
    return Facets(model.polytope, rows[exact.product(rows, homogeneous) == 0])
