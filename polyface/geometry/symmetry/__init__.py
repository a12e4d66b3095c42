"""Permutation groups, the linear symmetries of integer rows, and canonical images under a group.

A permutation is an array p, and it takes the vector x to ``x[p]``.
"""

from polyface.geometry.symmetry.groups import PermutationGroup
from polyface.geometry.symmetry.linear import Configuration

__all__ = ["Configuration", "PermutationGroup"]
