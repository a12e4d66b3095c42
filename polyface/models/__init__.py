"""Hierarchical models, their tables, their polytopes and the faces that hold data."""
