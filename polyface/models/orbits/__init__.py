"""A model's facets by orbit under its group, each with a tidy representative and a kind."""

from polyface.models.orbits.kinds import FacetKind, classify_facet
from polyface.models.orbits.listing import FacetOrbit, FacetOrbits
from polyface.models.orbits.search import facet_orbits

__all__ = ["FacetKind", "FacetOrbit", "FacetOrbits", "classify_facet", "facet_orbits"]
