"""The neighbours of one extreme ray.

A ray is known by its set of tight rows, which a symmetry merely permutes. Its edges are the extreme rays of a smaller
cone, that of its tight rows modulo the ray itself. For a polytope's facet these are its ridges, and following one to
the next ray is a flip.
"""

from __future__ import annotations

import time
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polyface import exact, limits
from polyface.errors import LimitError
from polyface.exact import IntMatrix, wide, words
from polyface.exact.wide import Arithmetic
from polyface.exact.words import Words
from polyface.geometry.hull.direct_engine import DoubleDescription
from polyface.geometry.hull.elimination import SLICE, dual_basis, rays_tight_on
from polyface.geometry.symmetry.canonical import Canonicaliser
from polyface.runtime.compiled import kernel

_SAMPLE = 64
_SECONDS_A_UNIT_OF_WORK = 3e-9


class Core(NamedTuple):
    """A corner's tight rows but for the apexes, which are those that are independent of all the others.

    An apex of a pyramid has one edge of its own. Apexes are set aside, since they would only swell the group: any
    permutation of them is a symmetry.
    """

    positions: NDArray[np.intp]
    """Where these rows are among all the rows."""
    rows: IntMatrix
    """The same rows, in coordinates in which they have full rank."""
    axes: IntMatrix
    """Those coordinates' unit vectors, in the corner's coordinates."""
    apex_edges: IntMatrix


class Corner:
    """A cone seen from one extreme ray. `rows` are the tight ones, without a column in which the ray is not 0."""

    def __init__(self, rows: IntMatrix, key: bytes) -> None:
        self._all_rows = rows
        self._set = words.from_keys([key], len(rows))
        self._ray = rays_tight_on(rows, self._set)
        self.is_tight = words.unpacked(self._set)[0, : len(rows)]
        self._kept = np.arange(rows.shape[1]) != np.flatnonzero(self._ray)[0]
        self.rows = rows[self.is_tight][:, self._kept]

    def core(self) -> Core:
        arithmetic = Arithmetic(self.rows)
        vectors = arithmetic.unpacked(dual_basis(arithmetic, np.arange(len(self.rows)))[0])
        values = exact.product(self.rows, vectors.T)
        alone = np.count_nonzero(values, axis=0) == 1
        inside = ~values[:, alone].any(axis=1)
        rows = exact.integer_matrix(values[inside][:, ~alone], int(np.count_nonzero(~alone)))
        return Core(np.flatnonzero(self.is_tight)[inside], rows, vectors[~alone], vectors[alone])

    def neighbours(self, canonicaliser: Canonicaliser, edges: IntMatrix) -> dict[bytes, int]:
        """The orbits of the rays at the far ends of these edges."""
        lifted = np.zeros((len(edges), len(self._kept)), dtype=edges.dtype)
        lifted[:, self._kept] = edges
        arithmetic = Arithmetic(self._all_rows)
        vectors = arithmetic.packed(np.vstack([self._ray, lifted]))
        sets, done = np.empty((len(edges), self._set.shape[1]), dtype=np.int64), 0
        while done < len(sets):
            limits.checkpoint()
            done, fits = _flip(arithmetic.rows, vectors, arithmetic.registers, self._set[0], sets, done)
            vectors = vectors if fits else arithmetic.widened(vectors)
        return canonicaliser.orbits(sets)


def explore(
    rows: IntMatrix, canonicaliser: Canonicaliser, task: tuple[bytes, float]
) -> tuple[bytes, dict[bytes, int] | None, float]:
    """Given an orbit's key and a budget of work: the key, the orbits next to it or else None, and the seconds spent."""
    (key, budget), start = task, time.thread_time()
    corner = Corner(rows, key)
    edges = _edges_within(corner, budget)
    found = None if edges is None else _neighbours_within(corner, canonicaliser, edges, budget)
    return key, found, time.thread_time() - start


def _edges_within(corner: Corner, budget: float) -> IntMatrix | None:
    method = DoubleDescription(corner.rows)
    with suppress(LimitError):
        for _ in method.steps():
            limits.checkpoint()
            if method.would_pass(budget):
                return None
        return method.arithmetic.unpacked(method.vectors)
    return None


def _neighbours_within(
    corner: Corner, canonicaliser: Canonicaliser, edges: IntMatrix, budget: float
) -> dict[bytes, int] | None:
    """Under a huge group the canonical images cost more than the edges, and recursion needs few. So time a sample."""
    if len(edges) <= 4 * _SAMPLE:
        return corner.neighbours(canonicaliser, edges)
    start = time.thread_time()
    found = corner.neighbours(canonicaliser, edges[:_SAMPLE])
    if (time.thread_time() - start) * len(edges) / _SAMPLE > _SECONDS_A_UNIT_OF_WORK * budget:
        return None
    return found | corner.neighbours(canonicaliser, edges[_SAMPLE:])


@kernel
def _flip(rows: Words, vectors: Words, registers: Words, tight: Words, sets: Words, start: int) -> tuple[int, bool]:
    """Add to each edge the least multiple of the ray, vector 0, that makes it feasible, and note its tight rows.

    This is one slice of work. Returns the number of edges that are done, and whether the vectors were wide enough.
    """
    for edge in range(start, len(sets)):
        if (edge - start) * rows.size > SLICE:
            return edge, True
        has_moved = False
        for row in range(len(rows)):
            if not row & 63:
                sets[edge, row >> 6] = 0
            height = wide.value(rows, row, vectors, edge + 1, registers)
            if (height < 0 or not has_moved) and not tight[row >> 6] >> (row & 63) & 1:
                if not wide.eliminate(vectors, edge + 1, edge + 1, 0, rows, row, registers):
                    return edge, False
                # More of the ray lifts the edge off each earlier row, unless the ray itself is tight on that.
                for word in range((row >> 6) + 1):
                    sets[edge, word] &= tight[word]
                height, has_moved = 0.0, True
            sets[edge, row >> 6] |= np.int64(height == 0) << (row & 63)
    return len(sets), True
