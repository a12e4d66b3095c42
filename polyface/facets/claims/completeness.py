"""The facets that a list lacks, by orbit."""

from collections import Counter
from collections.abc import Iterator, Set
from typing import NamedTuple

from polyface import limits
from polyface.exact.forms import AffineForm
from polyface.facets.orbits import FacetOrbit, FacetOrbits, classify_facet


class MissingFacets(NamedTuple):
    """An orbit of which a list lacks `missing_count` facets, among them `example`."""

    orbit: FacetOrbit
    missing_count: int
    example: AffineForm

    @property
    def explanation(self) -> str:
        """How much of the orbit is missing, and the example's kind."""
        kind = classify_facet(self.orbit.group.model, self.example)
        return f"{self.missing_count:,} of {self.orbit.size:,} missing: {kind.description}"


def missing_facets(orbits: FacetOrbits, listed: Set[AffineForm], *, up_to_symmetry: bool) -> Iterator[MissingFacets]:
    """What is missing from all the orbits of a model, given some proved facets. No orbit is listed in full."""
    if len(listed) == orbits.facet_count:
        return
    group = orbits.group
    found = Counter(group.orbit_key(facet) for facet in limits.track(listed, "Sorting the claims into orbits"))
    for orbit in limits.track(orbits, "Looking for missing facets"):
        count = found[group.orbit_key(orbit.facet)] if found else 0
        if count < orbit.size and not (count and up_to_symmetry):
            yield MissingFacets(orbit, orbit.size - count, next(f for f in orbit.facets() if f not in listed))
