"""Facets and vertices by orbit under a group of symmetries, each with a tidy representative."""

from polyface.facets.orbits.group_choice import symmetry_group
from polyface.facets.orbits.kinds import FacetKind, classify_facet
from polyface.facets.orbits.orbit_list import FacetOrbit, FacetOrbits
from polyface.facets.orbits.orbit_search import facet_orbits
from polyface.facets.orbits.vertex_classes import VertexOrbit, VertexOrbits, vertex_orbits

__all__ = [
    "FacetKind",
    "FacetOrbit",
    "FacetOrbits",
    "VertexOrbit",
    "VertexOrbits",
    "classify_facet",
    "facet_orbits",
    "symmetry_group",
    "vertex_orbits",
]
