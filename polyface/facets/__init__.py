"""Orbits of facets, claims about them, and their families for every number of levels."""
