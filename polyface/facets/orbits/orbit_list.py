"""Orbits of facets, and how they are shown."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from polyface.exact.forms import AffineForm
from polyface.facets.orbits.group_choice import Group, subject_of
from polyface.facets.orbits.kinds import FacetKind, kind_on
from polyface.facets.orbits.orbit_sequence import OrbitSequence
from polyface.facets.subjects import Subject, in_a_caption, polyhedron_of, table_label
from polyface.models.model import Model
from polyface.notation import layouts, text
from polyface.notation.inline import Inline, Math, with_symbols
from polyface.notation.layouts import Layout
from polyface.notation.names import Notation
from polyface.notation.report import Formulas, Paragraph, Report, Reportable, Rows, Tabular


@dataclass(frozen=True, repr=False)
class FacetOrbit(Reportable):
    """The facets to which a group takes one of them.

    Attributes
    ----------
    group
        The symmetries.
    facet
        The representative. Below full dimension, it is shortened with the set's equations.
    size
        The number of facets in the orbit.

    Examples
    --------
    >>> from polyface import facet_orbits
    >>> orbit = facet_orbits("[ab][bc][ac]")[1]
    >>> orbit.size, orbit.kind.name, len(list(orbit.facets()))
    (4, 'cycle', 4)
    """

    group: Group
    facet: AffineForm
    size: int

    @property
    def subject(self) -> Subject:
        """The model or the polyhedron."""
        return subject_of(self.group)

    @cached_property
    def kind(self) -> FacetKind | None:
        """In a model, whether the representative is a margin facet, a cycle inequality, a lift, or none of those."""
        return kind_on(self.subject, self.facet)

    @property
    def _about(self) -> str:
        return text.counted(self.size, "facet") + (f": {self.kind.description}" if self.kind else "")

    def facets(self) -> Iterator[AffineForm]:
        """Yield the members one by one, starting with the representative, each as `Polyhedron.facets` writes it.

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
        """Give the size, the representative and, in a model, the kind."""
        kind = {"kind": self.kind.name, "description": self.kind.description} if self.kind else {}
        return {"size": self.size, "facet": self.facet, **kind}

    def __repr__(self) -> str:
        return f"<Orbit of {text.counted(self.size, 'facet')}>"

    def report(self, notation: Notation = "auto", *, layout: Layout = "inequality") -> Report:
        """Describe the orbit by its representative; the options are those of `Facets.report`."""
        formula = layouts.writer(polyhedron_of(self.subject), notation, layout)(self.facet)
        return Report(
            Paragraph(with_symbols(f"An orbit of {self._about}. {layouts.LEGENDS[layout]}".strip()), only="latex"),
            Formulas([formula], only="latex"),
            FacetOrbits(self.group, (self,)).report(notation, layout=layout).only("text"),
        )


@dataclass(frozen=True, repr=False)
class FacetOrbits(OrbitSequence[FacetOrbit]):
    """Orbits of facets, the simplest first: in a model, margin facets, cycle inequalities, lifts and others.

    Attributes
    ----------
    group
        The symmetries.
    orbits
        The orbits, which indexing and iteration give too.
    complete
        Whether these are all. If not, a search was stopped, and the counts are lower bounds.

    Examples
    --------
    >>> from polyface import facet_orbits
    >>> facet_orbits("[ab][bc][ac]")
    <16 facets in 2 orbits>
    """

    group: Group
    orbits: tuple[FacetOrbit, ...]

    @property
    def facet_count(self) -> int:
        """The number of facets in all the orbits."""
        return sum(orbit.size for orbit in self.orbits)

    def __repr__(self) -> str:
        return f"<{self._summary()}>"

    def _summary(self) -> str:
        return self._bounded(f"{text.counted(self.facet_count, 'facet')} in {text.counted(len(self), 'orbit')}")

    def _counts(self) -> dict[str, int]:
        return {"facet_count": self.facet_count}

    def report(self, notation: Notation = "auto", *, layout: Layout = "inequality") -> Report:
        """Describe each orbit by its representative, its size and, in a model, its kind.

        The options are those of `Facets.report`. In the default layout, `check_claims` reads the text back.
        """
        subject = self.subject
        write, legend = layouts.writer(polyhedron_of(subject), notation, layout), layouts.LEGENDS[layout]
        has_kinds = isinstance(subject, Model)

        def line(orbit: FacetOrbit) -> Math:
            return write(orbit.facet).noted(orbit._about)

        def row(position: int) -> list[Inline]:
            orbit = self.orbits[position]
            kind = [with_symbols(orbit.kind.short_name)] if orbit.kind else []
            return [str(position + 1), write(orbit.facet), *kind, f"{orbit.size:,}"]

        return Report(
            self._warning(),
            Paragraph(legend, comment=True, only="text"),
            Formulas(Rows(line, self.orbits), only="text"),
            Tabular(
                ["", "Representative", *["Kind"] * has_kinds, "Facets"],
                Rows(row, range(len(self))),
                "rplr" if has_kinds else "rpr",
                caption=(f"{self._summary()} of ", in_a_caption(subject), f". {legend}".strip()),
                label=table_label("orbits" if layout == "inequality" else layout, subject, self.facet_count),
                only="latex",
            ),
        )
