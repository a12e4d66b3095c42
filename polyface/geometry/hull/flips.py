"""The neighbours of one extreme ray.

A ray is held as its *slack*: the primitive vector of the rows' values on it, which a symmetry merely permutes. Its
edges are the extreme rays of a smaller cone, that of its tight rows modulo the ray itself. For a polytope's facet
these are its ridges, and following one to the next ray is a flip.
"""

from __future__ import annotations

import math
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from polyface import exact, limits
from polyface.errors import LimitError
from polyface.geometry.hull.direct_engine import DoubleDescription
from polyface.geometry.hull.elimination import Integers, dual_basis, largest_safe_entry, small
from polyface.geometry.symmetry.canonical import Canonicaliser, as_vectors
from polyface.runtime.compiled import kernel

_LARGEST_SLACK = 2**30
_BLOCK_ENTRIES = 2**18
_SAMPLE = 64
_SECONDS_A_UNIT_OF_WORK = 3e-9


@dataclass(frozen=True, eq=False)
class Corner:
    """A cone seen from one of its extreme rays.

    A tight row that is independent of all the other tight rows is the apex of a pyramid, and has one edge of its own.
    Apexes are set aside, since they would only swell the group: any permutation of them is a symmetry.

    Attributes
    ----------
    rows
        All the rows, in coordinates in which those of the core have full rank.
    core
        Which rows are tight and no apex.
    apex_edges
        The values of the rows along each apex's edge.
    """

    slack: Integers
    rows: Integers
    core: NDArray[np.bool_]
    apex_edges: Integers

    @classmethod
    def of(cls, rows: Integers, slack: Integers) -> Corner:
        tight = slack == 0
        vectors, basis = dual_basis(rows[tight], largest_safe_entry(rows))
        values = small(exact.product(vectors[basis >= 0], rows.T))
        alone = np.count_nonzero(values[:, tight], axis=1) == 1
        return cls(slack, values[~alone].T.copy(), tight & ~values[alone].any(axis=0), values[alone])

    @property
    def core_rows(self) -> Integers:
        """The rows of the cone whose extreme rays are the other edges."""
        return self.rows[self.core]

    def neighbours(self, edges: Integers, canonicaliser: Canonicaliser) -> dict[bytes, int]:
        """The orbits of the rays at the far ends of these edges, and of the apexes' edges."""
        found: dict[bytes, int] = {}
        step = _BLOCK_ENTRIES // len(self.rows) + 1
        blocks = (exact.product(edges[start : start + step], self.rows.T) for start in range(0, len(edges), step))
        for values in chain([self.apex_edges.copy()], blocks):
            _flip(slacks := _bounded(values), _bounded(self.slack))
            found |= canonicaliser.orbits(slacks)
        return found


def slacks_of(rows: Integers, rays: Integers) -> Integers:
    """The slack of each ray."""
    return _bounded(exact.primitive_rows(exact.product(rays, rows.T)))


def explore(
    rows: Integers, canonicaliser: Canonicaliser, task: tuple[bytes, float]
) -> tuple[dict[bytes, int] | None, float]:
    """Given an orbit's key and a budget of work, the orbits next to it or else None; and the seconds spent."""
    (key, budget), start = task, time.thread_time()
    corner = Corner.of(rows, as_vectors([key], len(rows))[0])
    edges = _edges_within(corner, budget)
    if edges is None or _seconds_to_follow(corner, edges, canonicaliser) > _SECONDS_A_UNIT_OF_WORK * budget:
        return None, time.thread_time() - start
    return corner.neighbours(edges, canonicaliser), time.thread_time() - start


def _edges_within(corner: Corner, budget: float) -> Integers | None:
    method = DoubleDescription(corner.core_rows)
    with suppress(LimitError):
        for _ in method.steps():
            limits.checkpoint()
            if method.would_pass(budget):
                return None
        return method.rays
    return None


def _seconds_to_follow(corner: Corner, edges: Integers, canonicaliser: Canonicaliser) -> float:
    """An estimate. Under a huge group the canonical images cost more than the edges, and recursion needs few."""
    if len(edges) <= 4 * _SAMPLE:
        return 0
    start = time.thread_time()
    corner.neighbours(edges[:_SAMPLE], canonicaliser)
    return (time.thread_time() - start) * len(edges) / (_SAMPLE + len(corner.apex_edges))


def _bounded(slacks: Integers) -> Integers:
    if exact.largest_entry(slacks) > _LARGEST_SLACK:
        raise OverflowError
    return small(slacks)


@kernel
def _flip(edges: Integers, slack: Integers) -> None:
    """From each edge's values, take away as much of the slack as leaves them all non-negative."""
    for edge in range(len(edges)):
        numerator, denominator = 1, 0
        for row in range(len(slack)):
            if slack[row] and edges[edge, row] * denominator < numerator * slack[row]:
                numerator, denominator = edges[edge, row], slack[row]
        divisor = 0
        for row in range(len(slack)):
            edges[edge, row] = denominator * edges[edge, row] - numerator * slack[row]
            if divisor != 1:
                divisor = math.gcd(divisor, edges[edge, row])
        if divisor > 1:
            for row in range(len(slack)):
                edges[edge, row] //= divisor
