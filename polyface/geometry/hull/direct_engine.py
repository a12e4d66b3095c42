"""The double description method in 64-bit integers: start from a simplicial cone, and cut it by one row at a time."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.typing import NDArray

from polyface import limits
from polyface.geometry.hull import adjacency
from polyface.geometry.hull.elimination import Integers, combine, dot, dual_basis, largest_safe_entry
from polyface.runtime.compiled import kernel

_SLICE = 10**7
"""The work between two returns to Python. A unit is about one comparison of two words, a nanosecond or so."""

_EDGES_A_SLICE = 4096
_LEAF = 512
_QUERIES_FOR_A_TREE = 100
_PAIRS_FOR_THREADS = 2 * 10**8


class DoubleDescription:
    """The extreme rays of a pointed cone, found in short steps so that the caller can pause or give up.

    Raises `OverflowError` as soon as a number might not fit.
    """

    def __init__(self, rows: Integers, *, threads: int = 1) -> None:
        self._threads = threads
        self._safe = largest_safe_entry(rows)
        self._rays, basis = dual_basis(rows, self._safe)
        self._pending = np.delete(rows, basis, axis=0)
        # Only the rows that cut something off get a bit in the sets.
        self.count = self._bits = self._dimension = rows.shape[1]
        tight = np.zeros((self.count, 64 * _words(self._bits)), dtype=bool)
        tight[:, : self.count] = ~np.eye(self.count, dtype=bool)
        self._sets = np.packbits(tight, axis=1, bitorder="little").view("<i8").T.copy()
        self.rows_left = len(self._pending)
        self.work = self._work_of_last_row = 0

    @property
    def rays(self) -> Integers:
        """The primitive extreme rays of the cone of the rows taken so far."""
        return self._rays[: self.count]

    def steps(self) -> Iterator[None]:
        """Take the remaining rows, yielding often."""
        while self.rows_left:
            values, before = np.empty(self.count, dtype=np.int64), self.work
            taken, negative, positive = _next_cut(self._pending[-self.rows_left :], self.rays, values, _SLICE)
            self.work += taken * self.rays.size
            if negative:
                queries = values < 0 if negative <= positive else values > 0
                edges, total = [np.empty((0, 2), dtype=np.int64)], self.count - negative
                for found in self._crossing_edges(values, queries):
                    edges.append(found)
                    total += len(found)
                    self._require(total)
                    yield
                self._cut(values, np.concatenate(edges))
            self.rows_left -= taken
            self._work_of_last_row = (self.work - before) // taken
            yield

    def would_pass(self, budget: float) -> bool:
        """Whether the work is unfinished and looks set to pass a budget. Rows seldom get much cheaper.

        With at most twice as many rays as rows no other method could do better, whatever the budget.
        """
        worth_asking = self.rows_left > 0 and self.count > 2 * (len(self._pending) + self._dimension)
        return worth_asking and self.work + self.rows_left * self._work_of_last_row // 2 > budget

    def finishes_within(self, budget: float) -> bool:
        """Take rows until none is left or the budget looks too small. A later call goes on from there."""
        with limits.stage("Hull", left := self.rows_left) as advance:
            for _ in self.steps():
                advance(left - self.rows_left)
                left = self.rows_left
                if self.would_pass(budget):
                    return False
        return True

    def _require(self, count: int) -> None:
        limits.require("facets", count, "A step of the hull", "For a model, --orbits may need far less.")
        limits.require("entries", count * (self._dimension + len(self._sets)), "A step of the hull")

    def _crossing_edges(self, values: Integers, queries: NDArray[np.bool_]) -> Iterator[Integers]:
        """The pairs of adjacent rays on opposite sides, in batches; `queries` marks one side."""
        asked = int(np.count_nonzero(queries))
        sets, order, nodes, unions = _tree(self._sets, self.count, asked)
        search = partial(self._search, sets, values[order], nodes, unions)
        waiting = [np.flatnonzero(queries[order])]
        if self._threads == 1 or asked * self.count < _PAIRS_FOR_THREADS:
            while len(waiting[0]):
                edges, waiting[0], work = search(waiting[0])
                self.work += work
                yield order[edges]
            return
        waiting = np.array_split(waiting[0], 8 * self._threads)
        with ThreadPoolExecutor(self._threads) as pool:
            while waiting:
                results = list(pool.map(search, waiting))
                waiting = [rest for _, rest, _ in results if len(rest)]
                self.work += sum(work for _, _, work in results)
                yield order[np.concatenate([edges for edges, _, _ in results])]

    def _search(
        self, sets: Integers, values: Integers, nodes: Integers, unions: Integers, queries: Integers
    ) -> tuple[Integers, Integers, int]:
        """One slice of the search: some edges, the queries that are left, and the work done."""
        scratch = np.empty((3, max(self.count, self._bits + 4)), dtype=np.int64)
        edges = np.empty((_EDGES_A_SLICE, 2), dtype=np.int64)
        done, count, work = adjacency.crossing_edges(
            sets, self._dimension, values, queries, nodes, unions, scratch, edges, _SLICE
        )
        return edges[:count].copy(), queries[done:], work

    def _cut(self, values: Integers, edges: Integers) -> None:
        room, words = self.count + len(edges), _words(self._bits + 1)
        if room > len(self._rays) or words > len(self._sets):
            rays, sets = self.rays, self._sets[:, : self.count]
            self._rays = np.empty((2 * room, self._dimension), dtype=np.int64)
            self._sets = np.zeros((words, 2 * room), dtype=np.int64)
            self._rays[: self.count], self._sets[: len(sets), : self.count] = rays, sets
        self.count = _replace_negative_rays(self._rays, self._sets, values, edges, self._bits, self._safe)
        self._bits += 1
        self.work += 4 * len(edges) * self._dimension


def _words(bits: int) -> int:
    return (bits + 63) // 64


def _tree(sets: Integers, count: int, queries: int) -> tuple[Integers, Integers, Integers, Integers]:
    """The sets in the tree's order, that order, the nodes and their unions. A few queries get a single leaf."""
    order, words = np.arange(count), len(sets)
    if queries < _QUERIES_FOR_A_TREE or count < 4 * _LEAF:
        return sets, order, np.array([[0, count, 1]]), np.full((1, words), -1)
    sets, room = sets[:, :count].copy(), 8 * count // _LEAF + 8
    nodes, unions = np.empty((room, 3), dtype=np.int64), np.empty((room, words), dtype=np.int64)
    size = adjacency.grow_tree(sets, order, _LEAF, nodes, unions, np.empty(64 * words, dtype=np.int64))
    return sets, order, nodes[:size], unions


@kernel
def _next_cut(rows: Integers, rays: Integers, values: Integers, budget: int) -> tuple[int, int, int]:
    """Take rows until one is negative on a ray. Return the rows taken, and the rays on each side of the last."""
    for row in range(len(rows)):
        negative = positive = 0
        for ray in range(len(rays)):
            values[ray] = value = dot(rows, row, rays, ray)
            negative += value < 0
            positive += value > 0
        if negative or row * rays.size > budget:
            return row + 1, negative, positive
    return len(rows), 0, 0


@kernel
def _replace_negative_rays(
    rays: Integers, sets: Integers, values: Integers, edges: Integers, bit: int, safe: int
) -> int:
    """Add a ray where each edge crosses the row, drop the rays beyond it, and return the new count."""
    count, mask = len(values), 1 << (bit & 63)
    for edge in range(len(edges)):
        one, other = edges[edge, 0], edges[edge, 1]
        combine(rays, count, abs(values[other]), rays, one, abs(values[one]), rays, other, safe)
        for word in range(len(sets)):
            sets[word, count] = sets[word, one] & sets[word, other]
        sets[bit >> 6, count] |= mask
        count += 1
    for ray in range(len(values) - 1, -1, -1):
        if values[ray] == 0:
            sets[bit >> 6, ray] |= mask
        elif values[ray] < 0:
            count -= 1
            for j in range(rays.shape[1]):
                rays[ray, j] = rays[count, j]
            for word in range(len(sets)):
                sets[word, ray] = sets[word, count]
    return count
