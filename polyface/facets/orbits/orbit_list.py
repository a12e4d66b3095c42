"""Orbits of facets, and how they are shown."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

from polyface.exact.forms import AffineForm
from polyface.facets.orbits.kinds import FacetKind, classify_facet
from polyface.models.group import SymmetryGroup
from polyface.models.model import Model
from polyface.notation import layouts, text
from polyface.notation.inline import Inline, Math, with_symbols
from polyface.notation.layouts import Layout
from polyface.notation.names import Notation
from polyface.notation.report import Formulas, Paragraph, Report, Reportable, Rows, Tabular, label_for


@dataclass(frozen=True, repr=False)
class FacetOrbit(Reportable):
    """The facets to which a model's group takes one of them.

    Attributes
    ----------
    group
        The symmetries of the model.
    facet
        The representative.
    size
        The number of facets in the orbit.

    Examples
    --------
    >>> from polyface import facet_orbits
    >>> orbit = facet_orbits("[ab][bc][ac]")[1]
    >>> orbit.size, orbit.kind.name, len(list(orbit.facets()))
    (4, 'cycle', 4)
    """

    group: SymmetryGroup
    facet: AffineForm
    size: int

    @cached_property
    def kind(self) -> FacetKind:
        """Whether these are margin facets, cycle inequalities, lifts, or none of those."""
        return classify_facet(self.group.model, self.facet)

    def facets(self) -> Iterator[AffineForm]:
        """Yield the members one by one, starting with the representative.

        Returns
        -------
        iterator of AffineForm

        Examples
        --------
        >>> from polyface import facet_orbits
        >>> list(facet_orbits("[a]")[0].facets())
        [(0, 1), (1, -1)]
        """
        return self.group.orbit(self.facet)

    def to_json(self) -> dict[str, Any]:
        """Give the size, the representative and the kind."""
        kind = self.kind
        return {"size": self.size, "facet": self.facet, "kind": kind.name, "description": kind.description}

    def __repr__(self) -> str:
        return f"<Orbit of {text.counted(self.size, 'facet')}>"

    def report(self, notation: Notation = "auto", *, layout: Layout = "inequality") -> Report:
        """Describe the orbit by its representative; the options are those of `Facets.report`."""
        formula = layouts.writer(self.group.model.polytope, notation, layout)(self.facet)
        about = f"{text.counted(self.size, 'facet')}: {self.kind.description}"
        return Report(
            Paragraph(with_symbols(f"An orbit of {about}. {layouts.LEGENDS[layout]}".strip()), only="latex"),
            Formulas([formula], only="latex"),
            FacetOrbits(self.group, (self,)).report(notation, layout=layout).only("text"),
        )


@dataclass(frozen=True, repr=False)
class FacetOrbits(Reportable, Sequence[FacetOrbit]):
    """Orbits of facets: margin facets first, then cycle inequalities, lifts and others.

    Attributes
    ----------
    group
        The symmetries of the model.
    orbits
        The orbits, which indexing and iteration give too.

    Examples
    --------
    >>> from polyface import facet_orbits
    >>> facet_orbits("[ab][bc][ac]")
    <16 facets in 2 orbits>
    """

    group: SymmetryGroup
    orbits: tuple[FacetOrbit, ...]

    def __len__(self) -> int:
        return len(self.orbits)

    @overload
    def __getitem__(self, index: int) -> FacetOrbit: ...
    @overload
    def __getitem__(self, index: slice) -> FacetOrbits: ...
    def __getitem__(self, index: int | slice) -> FacetOrbit | FacetOrbits:
        return FacetOrbits(self.group, self.orbits[index]) if isinstance(index, slice) else self.orbits[index]

    @property
    def facet_count(self) -> int:
        """The number of facets in all the orbits."""
        return sum(orbit.size for orbit in self.orbits)

    def __repr__(self) -> str:
        return f"<{text.counted(self.facet_count, 'facet')} in {text.counted(len(self), 'orbit')}>"

    def to_json(self) -> dict[str, Any]:
        """Give the sizes of the polytope and of the group, the coordinates, and each orbit."""
        model = self.group.model
        return {
            "dimension": model.dimension,
            "vertex_count": model.cell_count,
            "facet_count": self.facet_count,
            "coordinates": model.coordinates.labels(),
            "group_order": self.group.order,
            "orbits": [orbit.to_json() for orbit in self.orbits],
        }

    def report(self, notation: Notation = "auto", *, layout: Layout = "inequality") -> Report:
        """Describe each orbit by its representative, its kind and its size.

        The options are those of `Facets.report`. In the default layout, `check_claims` reads the text back.
        """
        model = self.group.model
        write, legend = layouts.writer(model.polytope, notation, layout), layouts.LEGENDS[layout]

        def line(orbit: FacetOrbit) -> Math:
            return write(orbit.facet).noted(f"{text.counted(orbit.size, 'facet')}: {orbit.kind.description}")

        def row(position: int) -> list[Inline]:
            orbit = self.orbits[position]
            return [str(position + 1), write(orbit.facet), with_symbols(orbit.kind.short_name), f"{orbit.size:,}"]

        counts = f"{text.counted(self.facet_count, 'facet')} in {text.counted(len(self), 'orbit')}"
        return Report(
            Paragraph(legend, comment=True, only="text"),
            Formulas(Rows(line, self.orbits), only="text"),
            Tabular(
                ["", "Representative", "Kind", "Facets"],
                Rows(row, range(len(self))),
                "rplr",
                caption=(f"{counts} of ", model_in_a_caption(model), f". {legend}".strip()),
                label=label_for("orbits" if layout == "inequality" else layout, model, model.shape),
                only="latex",
            ),
        )


def model_in_a_caption(model: Model) -> Inline:
    """The model and its shape, or just its size if it is too long for a caption."""
    if len(str(model)) > 100:
        return f"a model on {len(model.variables):,} variables"
    levels = "binary variables" if set(model.shape) <= {2} else f"{'x'.join(map(str, model.shape))} levels"
    return Math(str(model), model.latex_pieces()), with_symbols(f" with {levels}")
