"""Hierarchical models, their polytopes and the faces that hold data."""
