"""Theorems, claims and conjectures as checks that return their witnesses."""
