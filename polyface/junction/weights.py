"""Sparse integer tables on the cliques of a cover. Moves and affine forms are both held so.

A form has its coefficient for the parameter j at the cell j of a clique that holds it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from polyface.exact.forms import AffineForm
from polyface.junction.cliques import Array

if TYPE_CHECKING:
    from polyface.junction.cover import Cover, Tables

Weights = dict[int, dict[int, int]]
"""For some cliques, the entries that are not 0, by cell number."""


def dense(entries: Mapping[int, int], size: int, kind: type = object) -> Array:
    """A sparse table with its zeros written out."""
    table: Array = np.zeros(size, dtype=kind)
    table[list(entries)] = np.array(list(entries.values()), dtype=kind)
    return table


def sparse_entries(table: Array) -> dict[int, int]:
    """The inverse of `dense`."""
    cells = np.flatnonzero(table)
    return dict(zip(cells.tolist(), table[cells].tolist(), strict=True))


def dealt(places: Tables, entries: Array) -> Weights:
    """One long vector, dealt out to the listed cells of each clique in turn."""
    weights, start = {}, 0
    for number, listed in places.items():
        part = entries[start : (start := start + len(listed))]
        if part.any():
            weights[number] = dict(zip(listed[part != 0].tolist(), part[part != 0].tolist(), strict=True))
    return weights


def form_of_row(cover: Cover, row: Sequence[int]) -> Weights:
    """A form, from its row ``[b, a_1, ..., a_n]``."""
    whole = range(len(cover.cliques))
    return dealt(cover.parameters_in(whole), np.array(row, dtype=object)[cover.columns_in(whole)])


def row_of_form(cover: Cover, form: Weights) -> AffineForm:
    """The inverse of `form_of_row`."""
    row = [0] * (cover.model.coordinates.size + 1)
    for number, table in form.items():
        for column, weight in zip(cover.columns(number, np.array(list(table))), table.values(), strict=True):
            row[column] += weight
    return AffineForm(row)


def added(*summands: Weights) -> Weights:
    """The sum."""
    total: Weights = {}
    for summand in summands:
        for number, table in summand.items():
            sums = total.setdefault(number, {})
            for cell, weight in table.items():
                sums[cell] = sums.get(cell, 0) + weight
    return {n: kept for n, table in sorted(total.items()) if (kept := {i: w for i, w in sorted(table.items()) if w})}


def scaled(weights: Weights, factor: int) -> Weights:
    """A multiple."""
    return {number: {cell: factor * weight for cell, weight in table.items()} for number, table in weights.items()}


def stacked(first: Weights, second: Weights) -> Weights:
    """One form that does the work of two, where the second may be negative at cells that the first rules out."""
    depth = -sum(weight for table in second.values() for weight in table.values() if weight < 0)
    return added(scaled(first, depth + 1), second)
