"""Chordal covers of a model, and the passes along their junction trees."""
