"""The affine span of the vertices in a set of cells, worked out exactly along the junction tree.

The rank of the design matrix on the set is the dimension of the space of forms, taken as functions on the set.
Forms in the parameters of a subtree can agree with forms in the other parameters only where both are functions of
the separator. So each clique counts the forms that are not, and hands the others up to its parent.
"""

from __future__ import annotations

import numpy as np

from polyface import isolation, limits
from polyface.geometry import exact
from polyface.geometry.exact import IntMatrix
from polyface.models.faces.cliques import Array
from polyface.models.faces.cover import Cover, Tables

_SLOW_ORDER = 800
"""FLINT cannot be interrupted, so larger matrices go to a child process."""

_SLOW_DEFICIENT_ORDER = 250


def dimension(cover: Cover, cells: Tables) -> int:
    """The dimension of the hull of a `consistent` set that is not empty.

    On a block of the tree it is the block's share: its own dimension less that of its separator.
    """
    total = 0
    handed: dict[int, IntMatrix] = {}
    for number in reversed(cells):
        clique, inside = cover.cliques[number], cells[number]
        below = [(child, handed.pop(child)) for child in cover.children[number] if child in handed]
        if not clique.is_glued:
            rank, handed[number] = _split(cover, number, inside, _forms(cover, number, inside, below, own=True))
            total += rank
            continue
        # Every function of a separator that belongs to the model is a form on both sides: this is gluing.
        total -= int(cover.gathered(number, clique.up, inside).sum())
        if clique.is_saturated:
            total += int(inside.sum())
        elif any(forms.size for _, forms in below):
            total += _rank(_forms(cover, number, inside, below, own=False))
        elif inside.all():
            total += len(clique.parameters)
        elif inside.sum() < len(clique.parameters):
            total += _rank(_forms(cover, number, inside, [], own=False))
        else:
            total += _rank(clique.gram(inside.astype(np.int64)))
    return total


def _rank(matrix: IntMatrix) -> int:
    return isolation.run_in_child(exact.rank, matrix) if min(matrix.shape) > _SLOW_ORDER else exact.rank(matrix)


def _forms(cover: Cover, number: int, inside: Array, below: list[tuple[int, IntMatrix]], *, own: bool) -> IntMatrix:
    """As columns, the values on a clique's cells of its parameters and of the forms that its children hand up."""
    clique, cells = cover.cliques[number], np.flatnonzero(inside)
    design = clique.design(cells, clique.own_parameters if own else clique.parameters)
    limits.require("entries", len(cells) * sum(forms.shape[1] for _, forms in below), "The span of the face")
    return np.hstack([design.astype(np.int64), *(forms[cover.down[child][cells]] for child, forms in below)])


def _split(cover: Cover, number: int, inside: Array, forms: IntMatrix) -> tuple[int, IntMatrix]:
    """The rank of some forms modulo the functions of the separator, and a basis of those that are such functions."""
    clique = cover.cliques[number]
    used, first, group = np.unique(clique.up[inside], return_index=True, return_inverse=True)
    differences = forms - forms[first[group]]
    gram = exact.product(differences.T, differences)
    # The reduced echelon form is canonical, so its numbers do not grow from one clique to the next.
    rows = _echelon(np.hstack([gram, forms[first].T]))
    rank = int(rows[:, : len(gram)].any(axis=1).sum())
    basis = exact.primitive_rows(rows[rank:, len(gram) :])
    functions = np.zeros((clique.size_of(clique.separator), len(basis)), dtype=basis.dtype)
    functions[used] = basis.T
    return rank, functions


def _echelon(matrix: IntMatrix) -> IntMatrix:
    limits.checkpoint()
    reduced, _, rank = exact.to_flint(matrix).rref()
    return exact.from_flint(reduced)[:rank]
