"""The affine span of the vertices in a set of cells, worked out exactly along the junction tree.

The rank of the design matrix on the set is the dimension of the space of forms, taken as functions on the set.
Forms in the parameters of a subtree can agree with forms in the other parameters only where both are functions of
the separator. So each clique counts the forms that are not, and hands the others up to its parent.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from polyface import isolation, limits
from polyface.geometry import exact
from polyface.geometry.exact import IntMatrix
from polyface.models.faces.cliques import Array, Clique
from polyface.models.faces.cover import Cover, Tables

Result = TypeVar("Result")

_SLOW_ORDER = 800


def dimension(cover: Cover, cells: Tables) -> int:
    """The dimension of the hull of a `consistent` set that is not empty.

    On a block of the tree it is the block's share: its own dimension less that of its separator.
    """
    total = 0
    handed: Tables = {}
    for number in reversed(cells):
        clique, inside = cover.cliques[number], cells[number]
        below = {child: handed.pop(child) for child in cover.children[number] if child in handed}
        if not clique.is_glued:
            rank, handed[number] = _split(clique, inside, _forms(cover, number, inside, clique.own_parameters, below))
            total += rank
            continue
        # Every function of a separator that belongs to the model is a form on both sides: this is gluing.
        total -= int(cover.gathered(number, clique.up, inside).sum())
        if clique.is_saturated:
            total += int(inside.sum())
        elif inside.all() and not below:
            total += len(clique.parameters)
        else:
            total += _interruptibly(exact.rank, _with_the_same_kernel(cover, number, inside, below))
    return total


def undetermined(cover: Cover, cells: Tables) -> Tables:
    """By clique, the parameters that occur in some form that is 0 on the set; a fit on it does not determine them."""
    own = cover.parameters_in(cells)
    handed: Tables = {}
    for number in reversed(list(cells)[1:]):
        below = {child: handed[child] for child in cover.children[number]}
        forms = _forms(cover, number, cells[number], own[number], below)
        handed[number] = _split(cover.cliques[number], cells[number], forms)[1]
    # Downwards: each subtree must cancel some function of its separator, from those that its parent's solutions need.
    needed: Tables = {}
    found = {}
    for number, inside in cells.items():
        below = {child: handed[child] for child in cover.children[number]}
        if number:
            given = needed.pop(number)[cover.cliques[number].up[inside]]
            equations = np.hstack([_forms(cover, number, inside, own[number], below), given])
        else:
            equations = _with_the_same_kernel(cover, number, inside, below)
        solutions, start = _interruptibly(exact.kernel, equations), len(own[number])
        found[number] = own[number][solutions[:, :start].any(axis=0)]
        for child, basis in below.items():
            needed[child] = exact.product(basis, _echelon(solutions[:, start : (start := start + basis.shape[1])]).T)
    return found


def _forms(cover: Cover, number: int, inside: Array, parameters: Array, below: Tables) -> IntMatrix:
    """As columns, the values on a clique's cells of some parameters, and of the forms that its children hand up."""
    cells = np.flatnonzero(inside)
    limits.require("entries", len(cells) * sum(forms.shape[1] for forms in below.values()), "The span of the face")
    design = cover.cliques[number].design(cells, parameters).astype(np.int64)
    return np.hstack([design, *(forms[cover.down[child][cells]] for child, forms in below.items())])


def _with_the_same_kernel(cover: Cover, number: int, inside: Array, below: Tables) -> IntMatrix:
    """The `_forms` of all of a clique's parameters, or their Gram matrix where that is smaller and comes cheaply."""
    clique = cover.cliques[number]
    if below or inside.sum() <= len(clique.parameters):
        return _forms(cover, number, inside, clique.parameters, below)
    return clique.gram(inside.astype(np.int64))


def _split(clique: Clique, inside: Array, forms: IntMatrix) -> tuple[int, IntMatrix]:
    """The rank of some forms modulo the functions of the separator, and a basis of those that are such functions."""
    used, first, group = np.unique(clique.up[inside], return_index=True, return_inverse=True)
    differences = forms - forms[first[group]]
    gram = exact.product(differences.T, differences)
    # The reduced echelon form is canonical, so its numbers do not grow from one clique to the next.
    rows = _interruptibly(_echelon, np.hstack([gram, forms[first].T]))
    rank = int(rows[:, : len(gram)].any(axis=1).sum())
    functions = np.zeros((clique.size_of(clique.separator), len(rows) - rank), dtype=rows.dtype)
    functions[used] = rows[rank:, len(gram) :].T
    return rank, exact.integer_matrix(functions, functions.shape[1])


def _echelon(matrix: IntMatrix) -> IntMatrix:
    reduced, _, rank = exact.to_flint(matrix).rref()
    return exact.primitive_rows(exact.from_flint(reduced)[:rank])


def _interruptibly(function: Callable[[IntMatrix], Result], matrix: IntMatrix) -> Result:
    """FLINT cannot be interrupted, so a large matrix goes to a child process."""
    limits.checkpoint()
    return isolation.run_in_child(function, matrix) if min(matrix.shape) > _SLOW_ORDER else function(matrix)
