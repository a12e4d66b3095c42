"""The neighbours of one extreme ray.

A ray is held as its *slack*: the primitive vector of the rows' values on it, which a symmetry merely permutes. Its
edges are the extreme rays of a smaller cone, that of its tight rows modulo the ray itself. For a polytope's facet
these are its ridges, and following one to the next ray is a flip.
"""

from __future__ import annotations

import math
import time
from dataclasses import dataclass

import numpy as np

from polyface import limits
from polyface.geometry import exact
from polyface.geometry.compiled import kernel
from polyface.geometry.hull.direct_engine import DoubleDescription
from polyface.geometry.hull.elimination import Integers, dual_basis, largest_safe_entry, small
from polyface.geometry.symmetry.canonical import Canonicaliser, as_vectors

_LARGEST_SLACK = 2**30
_BLOCK_ENTRIES = 2**18
_SAMPLE = 64
_SECONDS_A_UNIT_OF_WORK = 3e-9


@dataclass(frozen=True, eq=False)
class Corner:
    """A cone seen from one of its extreme rays. `rows` lacks a column, so that the tight ones have full rank."""

    rows: Integers
    slack: Integers

    @classmethod
    def of(cls, rows: Integers, slack: Integers) -> Corner:
        _, basis = dual_basis(rows[slack == 0], largest_safe_entry(rows))
        return cls(np.ascontiguousarray(rows[:, basis >= 0]), slack)

    @property
    def tight_rows(self) -> Integers:
        """The rows of the cone whose extreme rays are the edges."""
        return self.rows[self.slack == 0]

    def neighbours(self, edges: Integers, canonicaliser: Canonicaliser) -> dict[bytes, int]:
        """The orbits of the rays at the far ends of these edges."""
        found: dict[bytes, int] = {}
        step = _BLOCK_ENTRIES // len(self.rows) + 1
        for start in range(0, len(edges), step):
            slacks = _bounded(exact.product(edges[start : start + step], self.rows.T))
            _flip(slacks, _bounded(self.slack))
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
    method = DoubleDescription(corner.tight_rows)
    for _ in method.steps():
        limits.checkpoint()
        if method.would_pass(budget):
            return None, time.thread_time() - start
    if method.count > 4 * _SAMPLE:
        # Under a huge group the canonical images cost more than the edges. Recursion would need few of them.
        before = time.thread_time()
        corner.neighbours(method.rays[:_SAMPLE], canonicaliser)
        if (time.thread_time() - before) * method.count / _SAMPLE > _SECONDS_A_UNIT_OF_WORK * budget:
            return None, time.thread_time() - start
    return corner.neighbours(method.rays, canonicaliser), time.thread_time() - start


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
