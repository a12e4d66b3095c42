"""A model's facets by orbit under its group, each with a tidy representative and a kind."""

from polyface.facets.orbits.kinds import FacetKind, classify_facet
from polyface.facets.orbits.orbit_list import FacetOrbit, FacetOrbits
from polyface.facets.orbits.orbit_search import facet_orbits

__all__ = ["FacetKind", "FacetOrbit", "FacetOrbits", "classify_facet", "facet_orbits"]
