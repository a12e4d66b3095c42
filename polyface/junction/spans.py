"""The affine span of the vertices in a set of cells, worked out exactly along the junction tree.

The rank of the design matrix on the set is the dimension of the space of forms, taken as functions on the set.
Forms in the parameters of a subtree can agree with forms in the other parameters only where both are functions of
the separator. So each clique counts the forms that are not, and hands the others up to its parent.
"""

from __future__ import annotations

import numpy as np

from polyface import exact, limits
from polyface.exact import IntMatrix
from polyface.junction.cliques import Array, Clique
from polyface.junction.cover import Cover, Tables
from polyface.runtime import blas


@blas.one_thread()
def dimension(cover: Cover, cells: Tables) -> int:
    """The dimension of the hull of a `consistent` set that is not empty.

    Every function of a separator that belongs to the model is a form on both sides of it, and so is counted twice
    by the ranks of the blocks. This is gluing; the first block's empty separator takes away the constant.
    """
    total = 0
    for block in cover.blocks:
        shared = cover.gathered(block[0], cover.cliques[block[0]].up, cells[block[0]])
        total += rank(cover, {number: cells[number] for number in block}) - int(shared.sum())
    return total


def rank(cover: Cover, cells: Tables) -> int:
    """The rank of a block's design matrix on a `consistent` set. The search and the proof ask for the same ones."""
    key = min(cells), np.packbits(np.concatenate(list(cells.values()))).tobytes()
    if key not in cover.known_ranks:
        cover.known_ranks[key] = _rank(cover, cells)
    return cover.known_ranks[key]


def _rank(cover: Cover, cells: Tables) -> int:
    first, *rest = cells
    clique, inside = cover.cliques[first], cells[first]
    if clique.is_saturated:
        return int(inside.sum())
    if all(table.all() for table in cells.values()):
        return sum(map(len, cover.parameters_in(cells).values()))
    if not rest:
        candidates, equations = _reduced(clique, inside)
        return len(clique.parameters) - len(candidates) + exact.rank(equations)
    total = 0
    handed: Tables = {}
    for number in reversed(rest):
        forms = _forms(cover, number, cells[number], cover.cliques[number].own_parameters, handed)
        gained, handed[number], _ = _split(cover.cliques[number], cells[number], forms, forms[:0].T)
        total += gained
    return total + exact.rank(_forms(cover, first, inside, clique.parameters, handed))


def equations(cover: Cover, cells: Tables) -> IntMatrix:
    """Rows, in the order of J ∪ {0}, that span the forms which are 0 on a `consistent` set. Those of the blocks do."""
    blocks = [block for block in cover.blocks if not all(cells[number].all() for number in block)]
    found = [vanishing_forms(cover, {number: cells[number] for number in block}) for block in blocks]
    shape = sum(map(len, found)), cover.structure.column_count
    limits.require("entries", shape[0] * shape[1], "The equations of the cells")
    rows, start = np.zeros(shape, dtype=np.result_type(np.int64, *found)), 0
    for block, forms in zip(blocks, found, strict=True):
        rows[start : (start := start + len(forms)), cover.columns_in(block)] = forms
    return rows


@blas.one_thread()
def vanishing_forms(cover: Cover, cells: Tables) -> IntMatrix:
    """As rows, a basis of the forms that are 0 on a `consistent` set, in the order of `Cover.parameters_in`."""
    first, *rest = cells
    if not rest:
        candidates, equations = _reduced(cover.cliques[first], cells[first])
        kernel = exact.kernel(equations)
        return exact.from_flint(exact.to_flint(kernel) * exact.to_flint(candidates))
    own = cover.parameters_in(cells)
    width = start = sum(map(len, own.values()))
    limits.require("entries", width**2, "The equations of the face")
    handed: Tables = {}
    rows_of: Tables = {}  # the coefficients of the forms that are handed up
    found = []
    for number in reversed(cells):
        start -= len(own[number])
        below = [rows_of.pop(child) for child in cover.children[number] if child in cells]
        rows = np.vstack([np.eye(len(own[number]), width, start, dtype=np.int64), *below])
        forms = _forms(cover, number, cells[number], own[number], handed)
        if number == first:
            found.append(exact.product(exact.kernel(forms), rows))
        else:
            _, handed[number], rows = _split(cover.cliques[number], cells[number], forms, rows)
            rows_of[number], vanishing = np.split(rows, [handed[number].shape[1]])
            found.append(vanishing)
    return exact.primitive_rows(np.vstack(found))


def _reduced(clique: Clique, inside: Array) -> tuple[IntMatrix, IntMatrix]:
    """Forms, as rows, whose span holds all that are 0 on a set; and equations for the combinations that are.

    A form is determined by its values at the cells of J ∪ {0}, through the Möbius function (2.9). So those of these
    cells that are in the set need no linear algebra.
    """
    parameters = clique.parameters
    missing = ~inside[parameters]
    signs = 1 - 2 * (np.count_nonzero(clique.levels(parameters), axis=1) % 2)
    candidates = clique.design(parameters, parameters[missing]).T * signs
    others = np.setdiff1d(np.flatnonzero(inside), parameters)
    if len(others) <= len(candidates):
        return candidates, exact.product(clique.design(others, parameters).astype(np.int64), candidates.T)
    return candidates, exact.product(candidates, exact.product(clique.gram(inside.astype(np.int64)), candidates.T))


def _forms(cover: Cover, number: int, inside: Array, parameters: Array, handed: Tables) -> IntMatrix:
    """As columns, the values on a clique's cells of some parameters, and of the forms that its children hand up."""
    cells = np.flatnonzero(inside)
    below = {child: handed.pop(child) for child in cover.children[number] if child in handed}
    limits.require("entries", len(cells) * sum(forms.shape[1] for forms in below.values()), "The span of the face")
    design = cover.cliques[number].design(cells, parameters).astype(np.int64)
    return np.hstack([design, *(forms[cover.down[child][cells]] for child, forms in below.items())])


def _split(clique: Clique, inside: Array, forms: IntMatrix, tags: IntMatrix) -> tuple[int, IntMatrix, IntMatrix]:
    """The rank of some forms modulo the functions of the separator, and a basis of those that are such functions.

    Each form has a row of `tags`, which is combined as it is. Last come the tags of that basis, followed by those of
    the combinations that are 0.
    """
    used, first, group = np.unique(clique.up[inside], return_index=True, return_inverse=True)
    differences, tagged = forms - forms[first[group]], tags.any(axis=0)
    gram = exact.product(differences.T, differences)
    # The reduced echelon form is canonical, so its numbers do not grow from one clique to the next.
    rows = exact.echelon(np.hstack([gram, forms[first].T, tags[:, tagged]]))
    gained = int(rows[:, : len(gram)].any(axis=1).sum())
    values, combined = np.split(rows[gained:, len(gram) :], [len(used)], axis=1)
    values = values[values.any(axis=1)]
    functions = np.zeros((clique.size_of(clique.separator), len(values)), dtype=rows.dtype)
    functions[used] = values.T
    new_tags = np.zeros((len(combined), tags.shape[1]), dtype=rows.dtype)
    new_tags[:, tagged] = combined
    return gained, functions, new_tags
