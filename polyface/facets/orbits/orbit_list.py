"""Orbits of facets, and how they are shown."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

from polyface.exact.forms import AffineForm
from polyface.facets.orbits.kinds import FacetKind, classify_facet
from polyface.models.group import SymmetryGroup
from polyface.notation import latex, text
from polyface.notation.inequalities import html_table, inequality_entry
from polyface.notation.names import Notation

_SHOWN_IN_JUPYTER = 200


@dataclass(frozen=True, repr=False)
class FacetOrbit:
    """The `size` facets to which a model's group takes the representative, `facet`."""

    group: SymmetryGroup
    facet: AffineForm
    size: int

    @cached_property
    def kind(self) -> FacetKind:
        """Whether these are margin facets, cycle inequalities, lifts, or none of those."""
        return classify_facet(self.group.model, self.facet)

    def facets(self) -> Iterator[AffineForm]:
        """The members, one by one, starting with the representative."""
        return self.group.orbit(self.facet)

    def to_json(self) -> dict[str, Any]:
        """The keys of ``polyface facets --orbits``."""
        kind = self.kind
        return {"size": self.size, "facet": self.facet, "kind": kind.name, "description": kind.description}

    def __repr__(self) -> str:
        return f"<Orbit of {text.counted(self.size, 'facet')}>"

    def __str__(self) -> str:
        return FacetOrbits(self.group, (self,)).text()

    def _repr_html_(self) -> str:
        return FacetOrbits(self.group, (self,))._repr_html_()


@dataclass(frozen=True, repr=False)
class FacetOrbits(Sequence[FacetOrbit]):
    """Orbits of facets under `group`: margin facets first, then cycle inequalities, lifts and others."""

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

    def __str__(self) -> str:
        return self.text()

    def text(self, notation: Notation = "auto") -> str:
        """One representative a line. `check_claims` reads it back, to be taken up to symmetry."""
        names = [name.text for name in self.group.model.coordinates.names(notation)]
        return "\n".join(
            f"{text.form(orbit.facet, names)} >= 0    # {text.counted(orbit.size, 'facet')}: {orbit.kind.description}"
            for orbit in self.orbits
        )

    def latex(self, notation: Notation = "auto") -> str:
        """A table with a row for each orbit, and the total. It needs the packages amsmath and longtable."""
        names = [name.latex for name in self.group.model.coordinates.names(notation)]
        rows = []
        for number, orbit in enumerate(self.orbits, 1):
            inequality = inequality_entry(latex.form(orbit.facet, names))
            rows.append([str(number), inequality, rf"\raggedright {orbit.kind.latex()}", f"{orbit.size:,}"])
        total = ["", "", "total", f"{self.facet_count:,}"]
        columns = r"rp{0.5\linewidth}p{0.19\linewidth}r"
        return latex.table(["", "Representative", "Kind", "Facets"], [*rows, total], columns)

    def _repr_html_(self) -> str:
        names = [name.text for name in self.group.model.coordinates.names()]
        rows = [
            [f"{text.form(orbit.facet, names)} ≥ 0", orbit.kind.description, f"{orbit.size:,}"]
            for orbit in self.orbits[:_SHOWN_IN_JUPYTER]
        ]
        hidden = f"; the first {_SHOWN_IN_JUPYTER} are shown" if len(self) > _SHOWN_IN_JUPYTER else ""
        return html_table(["Representative", "Kind", "Facets"], rows, repr(self)[1:-1] + hidden)
