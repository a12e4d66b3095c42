"""The compiled search for adjacent rays, from the sets of rows on which they are tight.

Two extreme rays of a cone in d dimensions are adjacent exactly when no third ray is tight on all the rows that they
share. They then share d - 2 rows at least, which few pairs do. A tree finds those pairs: each node holds the union
of the sets below it, and is skipped if even that shares too few rows.

``sets[w, r]`` is word w of ray r's set, so that one word of many rays can be compared at once.
"""

from typing import Any

import numpy as np

from polyface.geometry.hull.elimination import Integers
from polyface.runtime.compiled import kernel, popcount, subroutine

FIRST, END, SKIP = range(3)
"""A node's columns: its range of rays, and the next node that is not below it. Nodes are stored in preorder."""

_SAMPLE = 12
_CACHED = 1024
_LOW_HALF = 2**32 - 1


@subroutine
def _balanced_bit(sets: Integers, first: int, end: int, words: int, tally: Integers) -> int:
    """The row that comes nearest to halving a sample of the sets, or -1 if they all agree."""
    for bit in range(64 * words):
        tally[bit] = 0
    for draw in range(_SAMPLE):
        ray = first + (end - first) * draw // _SAMPLE
        for word in range(words):
            bits = sets[word, ray]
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
    words = len(sets)
    # The ranges that wait for a node are stacked at the far end of `nodes`.
    count, waiting = 0, len(nodes) - 1
    nodes[waiting, FIRST], nodes[waiting, END] = 0, len(order)
    while waiting < len(nodes):
        first, end = nodes[waiting, FIRST], nodes[waiting, END]
        nodes[count, FIRST], nodes[count, END], nodes[count, SKIP] = first, end, count + 1
        count, waiting = count + 1, waiting + 1
        bit = _balanced_bit(sets, first, end, words, tally) if end - first > leaf and waiting - count > 3 else -1
        if bit < 0:
            continue
        middle = first
        for ray in range(first, end):
            if sets[bit >> 6, ray] >> (bit & 63) & 1:
                order[ray], order[middle] = order[middle], order[ray]
                for word in range(words):
                    sets[word, ray], sets[word, middle] = sets[word, middle], sets[word, ray]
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
                    union |= sets[word, ray]
                unions[node, word] = union
    return count


@subroutine
def _near_in_leaf(
    sets: Integers, ray: int, needed: int, first: int, end: int, found: Integers, count: int, shared: Integers
) -> int:
    """Append the rays that share `needed` rows with this one, as (shared << 32 | ray), and return the new count.

    The loops are in the plain form, with unsigned indices, that the compiler turns into vector instructions.
    """
    start, size = np.uint64(first), np.uint64(end - first)
    for k in range(size):
        shared[k] = popcount(sets[0, ray] & sets[0, start + k])
    for word in range(1, len(sets)):
        bits = sets[word, ray]
        if bits:
            for k in range(size):
                shared[k] += popcount(bits & sets[word, start + k])
    for block in range(0, end - first, 64):
        hits: Any = 0
        for k in range(np.uint64(min(64, end - first - block))):
            hits |= np.int64(shared[np.uint64(block) + k] >= needed) << np.int64(k)
        while hits:
            hit = block + popcount(~hits & (hits - 1))
            found[count] = shared[hit] << 32 | first + hit
            count, hits = count + 1, hits & (hits - 1)
    return count


@subroutine
def _near(
    sets: Integers, ray: int, needed: int, nodes: Integers, unions: Integers, found: Integers, spare: Integers
) -> tuple[int, int]:
    """List the rays of the tree that share `needed` rows with this one. Return their number, and the work done."""
    count = work = node = 0
    while node < len(nodes):
        shared = 0
        for word in range(len(sets)):
            shared += popcount(sets[word, ray] & unions[node, word])
        work += 4
        if shared >= needed and nodes[node, SKIP] == node + 1:
            for first in range(nodes[node, FIRST], nodes[node, END], _CACHED):
                end = min(first + _CACHED, nodes[node, END])
                count = _near_in_leaf(sets, ray, needed, first, end, found, count, spare)
            work += (nodes[node, END] - nodes[node, FIRST]) // 3
        node = node + 1 if shared >= needed else nodes[node, SKIP]
    return count, work * len(sets)


@subroutine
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


@subroutine
def _size(sets: Integers, ray: int) -> int:
    size = 0
    for word in range(len(sets)):
        size += popcount(sets[word, ray])
    return size


@subroutine
def _first_cover(sets: Integers, ray: int, other: int, head: int, rivals: Integers, heads: Integers, count: int) -> int:
    """The position of the first rival that is tight on all the rows that two rays share, or else `count`."""
    for position in range(count):
        if head & ~heads[position] == 0:
            word = 1
            while word < len(sets) and sets[word, ray] & sets[word, other] & ~sets[word, rivals[position]] == 0:
                word += 1
            if word == len(sets):
                return position
    return count


@kernel
def crossing_edges(
    sets: Integers,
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

    Stops when the budget or `edges` runs out, and notes in the upper half of the open query how far it got.
    Returns the numbers of queries done and of edges, and the work.
    """
    found, ranked, heads = scratch[0], scratch[1], scratch[2]
    needed, count, work = dimension - 2, 0, 0
    for done in range(len(queries)):
        ray, resume = queries[done] & _LOW_HALF, queries[done] >> 32
        near, effort = _near(sets, ray, needed, nodes, unions, found, ranked)
        work += effort + 12 * near
        previous = _size(sets, ray)
        _sort_by_shared(found, near, needed, previous, ranked, heads)
        # If a ray is no neighbour, another shares strictly more rows. `found` and `heads` list those that may.
        rivals = larger = 0
        for k in range(1, near):
            shared, other = ranked[k] >> 32, ranked[k] & _LOW_HALF
            if shared < previous:
                larger, previous = rivals, shared
            head = sets[0, ray] & sets[0, other]
            if (values[other] < 0 if values[ray] > 0 else values[other] > 0) and k >= resume:
                if count == len(edges) or (work > budget + 20 * near and k > resume):
                    queries[done] = k << 32 | ray
                    return done, count, work
                # The rows of a simple ray are independent, so any d - 2 of them make an edge.
                tested = 0 if _size(sets, other) == dimension - 1 else larger
                position = _first_cover(sets, ray, other, head, found, heads, tested)
                work += position
                if position < tested:
                    continue
                edges[count, 0], edges[count, 1] = ray, other
                count += 1
            found[rivals], heads[rivals] = other, head
            rivals += 1
        if work > budget:
            return done + 1, count, work
    return len(queries), count, work
