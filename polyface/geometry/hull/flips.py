"""The neighbours of one extreme ray.

A ray is known by its set of tight rows, which a symmetry merely permutes. Its edges are the extreme rays of a smaller
cone, that of its tight rows modulo the ray itself. For a polytope's facet these are its ridges, and following one to
the next ray is a flip.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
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

_SAMPLE = 32
_ENTRIES_A_TASK = 10**6
_SECONDS_A_TASK = 0.1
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

    def __init__(self, rows: IntMatrix, ray: IntMatrix, key: bytes) -> None:
        self.ray, self.key = ray, key
        self.is_tight = np.unpackbits(np.frombuffer(key, np.uint8), count=len(rows), bitorder="little").view(bool)
        self._kept = np.arange(len(ray)) != (ray != 0).argmax()
        self.rows = rows[self.is_tight].compress(self._kept, axis=1)

    def lifted(self, edges: IntMatrix) -> IntMatrix:
        """Edges in the coordinates of the whole cone."""
        lifted = np.zeros((len(edges), len(self._kept)), dtype=edges.dtype)
        lifted[:, self._kept] = edges
        return lifted

    def core(self) -> Core:
        arithmetic = Arithmetic(self.rows)
        vectors = arithmetic.unpacked(dual_basis(arithmetic, np.arange(len(self.rows)))[0])
        values = exact.product(self.rows, vectors.T)
        alone = np.count_nonzero(values, axis=0) == 1
        inside = ~values[:, alone].any(axis=1)
        rows = exact.integer_matrix(values[inside][:, ~alone], int(np.count_nonzero(~alone)))
        return Core(np.flatnonzero(self.is_tight)[inside], rows, vectors[~alone], vectors[alone])


class Explored(NamedTuple):
    """The keys that were explored and those that passed their budgets, the orbits next to the first, and the time."""

    done: list[bytes]
    too_hard: list[bytes]
    found: dict[bytes, int]
    seconds: float


def corners(rows: IntMatrix, keys: list[bytes]) -> Iterator[Corner]:
    """The corner at the ray of each key."""
    return map(partial(Corner, rows), rays_tight_on(rows, words.from_keys(keys, len(rows))), keys)


def neighbours(rows: IntMatrix, canonicaliser: Canonicaliser, ways: list[tuple[Corner, IntMatrix]]) -> dict[bytes, int]:
    """The orbits of the rays at the far ends of some edges of some corners."""
    return canonicaliser.orbits(far_ends(Arithmetic(rows), ways)) if ways else {}


def far_ends(arithmetic: Arithmetic, ways: list[tuple[Corner, IntMatrix]]) -> Words:
    """The sets of tight rows of the rays at the far ends of some edges of some corners."""
    vectors = arithmetic.packed(np.vstack([corner.ray for corner, _ in ways] + [c.lifted(edges) for c, edges in ways]))
    tight = words.from_keys((corner.key for corner, _ in ways), len(arithmetic.rows))
    owners = np.repeat(np.arange(len(ways)), [len(edges) for _, edges in ways])
    sets, done = np.empty((len(owners), tight.shape[1]), dtype=np.int64), 0
    while done < len(sets):
        limits.checkpoint()
        done, fits = _flip(arithmetic.rows, vectors, arithmetic.registers, tight, owners, sets, done)
        vectors = vectors if fits else arithmetic.widened(vectors)
    return sets


def explore(rows: IntMatrix, canonicaliser: Canonicaliser, budgets: dict[bytes, float]) -> Explored:
    """Explore some orbits, each within its budget of work. Once that has taken long, the rest are left."""
    start, ways, too_hard = time.thread_time(), [], []
    edge_count = 0
    for corner in corners(rows, list(budgets)):
        edges = _edges_within(corner, budget := budgets[corner.key])
        if edges is None or _seconds_to_follow(rows, canonicaliser, corner, edges) > _SECONDS_A_UNIT_OF_WORK * budget:
            too_hard.append(corner.key)
        else:
            ways.append((corner, edges))
            edge_count += len(edges)
        if edge_count * len(rows) > _ENTRIES_A_TASK or time.thread_time() - start > _SECONDS_A_TASK:
            break
    found = neighbours(rows, canonicaliser, ways)
    return Explored([corner.key for corner, _ in ways], too_hard, found, time.thread_time() - start)


def _edges_within(corner: Corner, budget: float) -> IntMatrix | None:
    method = DoubleDescription(corner.rows)
    with suppress(LimitError):
        for _ in method.steps():
            limits.checkpoint()
            if method.would_pass(budget):
                return None
        return method.arithmetic.unpacked(method.vectors)
    return None


def _seconds_to_follow(rows: IntMatrix, canonicaliser: Canonicaliser, corner: Corner, edges: IntMatrix) -> float:
    """An estimate. Under a huge group the canonical images cost more than the edges, and recursion needs few."""
    if len(edges) <= 16 * _SAMPLE:
        return 0
    start = time.thread_time()
    neighbours(rows, canonicaliser, [(corner, edges[:_SAMPLE])])
    return (time.thread_time() - start) * len(edges) / _SAMPLE


@kernel
def _flip(
    rows: Words, vectors: Words, registers: Words, tight: Words, owners: Words, sets: Words, start: int
) -> tuple[int, bool]:
    """Add to each edge the least multiple of its ray that makes it feasible, and note the rows that are then tight.

    The vectors are the rays, whose sets are `tight`, and then the edges. This is one slice of work. It returns the
    number of edges that are done, and whether the vectors were wide enough.
    """
    for edge in range(start, len(sets)):
        if (edge - start) * rows.size > SLICE:
            return edge, True
        ray, vector, has_moved = owners[edge], len(tight) + edge, False
        for row in range(len(rows)):
            if not row & 63:
                sets[edge, row >> 6] = 0
            height = wide.value(rows, row, vectors, vector, registers)
            if (height < 0 or not has_moved) and not tight[ray, row >> 6] >> (row & 63) & 1:
                if not wide.eliminate(vectors, vector, vector, ray, rows, row, registers):
                    return edge, False
                # More of the ray lifts the edge off each earlier row, unless the ray itself is tight on that.
                for word in range((row >> 6) + 1):
                    sets[edge, word] &= tight[ray, word]
                height, has_moved = 0.0, True
            sets[edge, row >> 6] |= np.int64(height == 0) << (row & 63)
    return len(sets), True
