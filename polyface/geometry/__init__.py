"""Exact polyhedra. Nothing here knows any statistics."""
