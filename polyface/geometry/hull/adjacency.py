"""The compiled search for adjacent rays, from the sets of rows on which they are tight.

Two extreme rays of a cone in d dimensions are adjacent exactly when no third ray is tight on all the rows that they
share. They then share d - 2 rows at least, which few pairs do. A tree finds those pairs: each node holds the union
of the sets below it, and is skipped if even that shares too few rows.
"""

import numpy as np
from numpy.typing import NDArray

from polyface.geometry.compiled import kernel, popcount

Integers = NDArray[np.int64]

FIRST, END, SKIP = range(3)
"""A node's columns: its range of rays, and the next node that is not below it. Nodes are stored in preorder."""

_SAMPLE = 12


@kernel
def _balanced_bit(sets: Integers, first: int, end: int, words: int, tally: Integers) -> int:
    """The row that comes nearest to halving a sample of the sets, or -1 if they all agree."""
    for bit in range(64 * words):
        tally[bit] = 0
    for draw in range(_SAMPLE):
        ray = first + (end - first) * draw // _SAMPLE
        for word in range(words):
            bits = sets[ray, word]
            while bits:
                tally[64 * word + popcount(~bits & (bits - 1))] += 1
                bits &= bits - 1
    best, distance = -1, _SAMPLE
    for bit in range(64 * words):
        if 0 < tally[bit] < _SAMPLE and abs(tally[bit] - _SAMPLE // 2) <= distance:
            best, distance = bit, abs(tally[bit] - _SAMPLE // 2)
    return best


@kernel
def grow_tree(sets: Integers, order: Integers, leaf: int, nodes: Integers, unions: Integers, tally: Integers) -> int:
    """Reorder `sets` and `order` alike, fill `nodes` and `unions`, and return the number of nodes."""
    words = sets.shape[1]
    # The ranges that wait for a node are stacked at the far end of `nodes`.
    count, waiting = 0, len(nodes) - 1
    nodes[waiting, FIRST], nodes[waiting, END] = 0, len(sets)
    while waiting < len(nodes):
        first, end = nodes[waiting, FIRST], nodes[waiting, END]
        nodes[count, FIRST], nodes[count, END], nodes[count, SKIP] = first, end, count + 1
        count, waiting = count + 1, waiting + 1
        bit = _balanced_bit(sets, first, end, words, tally) if end - first > leaf and waiting - count > 3 else -1
        if bit < 0:
            continue
        middle = first
        for ray in range(first, end):
            if sets[ray, bit >> 6] >> (bit & 63) & 1:
                order[ray], order[middle] = order[middle], order[ray]
                for word in range(words):
                    sets[ray, word], sets[middle, word] = sets[middle, word], sets[ray, word]
                middle += 1
        nodes[count - 1, SKIP] = -1
        waiting -= 2
        nodes[waiting, FIRST], nodes[waiting, END] = first, middle
        nodes[waiting + 1, FIRST], nodes[waiting + 1, END] = middle, end
    for node in range(count - 1, -1, -1):
        if nodes[node, SKIP] < 0:
            second = nodes[node + 1, SKIP]
            nodes[node, SKIP] = nodes[second, SKIP]
            for word in range(words):
                unions[node, word] = unions[node + 1, word] | unions[second, word]
        else:
            for word in range(words):
                union = 0
                for ray in range(nodes[node, FIRST], nodes[node, END]):
                    union |= sets[ray, word]
                unions[node, word] = union
    return count


@kernel
def _near(
    sets: Integers, ray: int, words: int, needed: int, nodes: Integers, unions: Integers, found: Integers
) -> tuple[int, int]:
    """List the rays that share `needed` rows with this one, as (shared << 32 | ray). Return their number, and the work."""
    count = work = node = 0
    head = sets[ray, 0]
    while node < len(nodes):
        shared = popcount(head & unions[node, 0])
        for word in range(1, words):
            shared += popcount(sets[ray, word] & unions[node, word])
        work += 4
        if shared < needed:
            node = nodes[node, SKIP]
            continue
        if nodes[node, SKIP] == node + 1:
            first, end = np.uint64(nodes[node, FIRST]), np.uint64(nodes[node, END])
            work += nodes[node, END] - nodes[node, FIRST]
            if words == 1:
                for other in range(first, end):
                    shared = popcount(head & sets[other, 0])
                    if shared >= needed:
                        found[count] = shared << 32 | np.int64(other)
                        count += 1
            else:
                for other in range(first, end):
                    shared = popcount(head & sets[other, 0]) + popcount(sets[ray, 1] & sets[other, 1])
                    for word in range(2, words):
                        shared += popcount(sets[ray, word] & sets[other, word])
                    if shared >= needed:
                        found[count] = shared << 32 | np.int64(other)
                        count += 1
        node += 1
    return count, work * words


@kernel
def _sort_by_shared(found: Integers, count: int, needed: int, most: int, ranked: Integers, tally: Integers) -> None:
    """A counting sort, with the rays that share most first."""
    for rank in range(most - needed + 2):
        tally[rank] = 0
    for k in range(count):
        tally[most - (found[k] >> 32) + 1] += 1
    for rank in range(most - needed):
        tally[rank + 1] += tally[rank]
    for k in range(count):
        rank = most - (found[k] >> 32)
        ranked[tally[rank]] = found[k]
        tally[rank] += 1


@kernel
def crossing_edges(
    sets: Integers,
    words: int,
    dimension: int,
    values: Integers,
    queries: Integers,
    nodes: Integers,
    unions: Integers,
    scratch: Integers,
    edges: Integers,
    budget: int,
) -> tuple[int, int, int]:
    """List the edges from the rays in `queries` to rays whose values have the other sign.

    Stops early when the budget or `edges` runs out. Returns the numbers of queries done and of edges, and the work.
    """
    found, ranked, tally = scratch[0], scratch[1], scratch[2]
    needed = dimension - 2
    count = work = 0
    for done in range(len(queries)):
        if work > budget or count + len(sets) > len(edges):
            return done, count, work
        ray = queries[done]
        near, effort = _near(sets, ray, words, needed, nodes, unions, found)
        work += effort + 8 * near
        size = 0
        for word in range(words):
            size += popcount(sets[ray, word])
        _sort_by_shared(found, near, needed, size, ranked, tally)
        # If a ray is no neighbour, a neighbour shares strictly more. Those seen so far are kept in `found`.
        neighbours = larger = 0
        previous = size
        for k in range(1, near):
            shared, other = ranked[k] >> 32, ranked[k] & 0xFFFFFFFF
            if shared < previous:
                larger, previous = neighbours, shared
            crossing = values[other] < 0 if values[ray] > 0 else values[other] > 0
            if shared == needed and not crossing:
                continue
            head = sets[ray, 0] & sets[other, 0]
            covered = False
            for position in range(larger):
                rival = found[position]
                if head & ~sets[rival, 0]:
                    continue
                covered = True
                for word in range(1, words):
                    if sets[ray, word] & sets[other, word] & ~sets[rival, word]:
                        covered = False
                        break
                if covered:
                    found[position], found[position >> 1] = found[position >> 1], rival
                    work += position + words
                    break
            if not covered:
                work += larger
                found[neighbours] = other
                neighbours += 1
                if crossing:
                    edges[count, 0], edges[count, 1] = ray, other
                    count += 1
    return len(queries), count, work
