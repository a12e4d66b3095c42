"""Orbits of facets, and claims about facets."""
