"""The compiled search for adjacent rays, from the sets of rows on which they are tight.

Two extreme rays of a cone in d dimensions are adjacent exactly when no third ray is tight on all the rows that they
share. They then share d - 2 rows at least, which few pairs do. A tree finds those pairs: each node holds the union
of the sets below it, and is skipped if even that shares too few rows.

``sets[w, r]`` is word w of ray r's set, so that one word of many rays can be compared at once.
"""

from typing import Any

import numpy as np

from polyface.exact.words import Words
from polyface.runtime.compiled import in_place, inlined, kernel, popcount

FIRST, END, SKIP = range(3)
"""A node's columns: its range of rays, and the next node that is not below it. Nodes are stored in preorder."""

_SAMPLE = 12
_CACHED = 1024
_LOW_HALF = 2**32 - 1


@in_place
def _balanced_bit(sets: Words, first: int, end: int, words: int, tally: Words) -> int:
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
def grow_tree(sets: Words, order: Words, leaf: int, nodes: Words, unions: Words, tally: Words) -> int:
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


@inlined
def _near_in_leaf(
    sets: Words, ray: int, used: Words, needed: int, first: int, end: int, found: Words, count: int, shared: Words
) -> int:
    """Append the rays that share `needed` rows with this one, as (shared << 32 | ray), and return the new count.

    The loops are in the plain form, with unsigned indices, that the compiler turns into vector instructions.
    """
    start, size = np.uint64(first), np.uint64(end - first)
    word, bits = used[0], sets[used[0], ray]
    for k in range(size):
        shared[k] = popcount(bits & sets[word, start + k])
    for position in range(1, len(used)):
        word, bits = used[position], sets[used[position], ray]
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


@in_place
def _near(
    sets: Words, ray: int, used: Words, needed: int, nodes: Words, unions: Words, found: Words, spare: Words
) -> tuple[int, int]:
    """List the rays of the tree that share `needed` rows with this one. Return their number, and the work done."""
    count = work = node = 0
    while node < len(nodes):
        shared = 0 if node else needed
        for position in range(len(used) if node else 0):
            shared += popcount(sets[used[position], ray] & unions[node, used[position]])
        work += 4
        if shared >= needed and nodes[node, SKIP] == node + 1:
            for first in range(nodes[node, FIRST], nodes[node, END], _CACHED):
                end = min(first + _CACHED, nodes[node, END])
                count = _near_in_leaf(sets, ray, used, needed, first, end, found, count, spare)
            work += (nodes[node, END] - nodes[node, FIRST]) // 3
        node = node + 1 if shared >= needed else nodes[node, SKIP]
    return count, work * len(used)


@in_place
def _sort_by_shared(found: Words, count: int, needed: int, most: int, ranked: Words, tally: Words) -> None:
    """Put the rays that share most first: by insertion if they are few, and else by counting."""
    if count * count < 8 * (most - needed):
        for k in range(count):
            rank = k
            while rank and ranked[rank - 1] < found[k]:
                ranked[rank], rank = ranked[rank - 1], rank - 1
            ranked[rank] = found[k]
        return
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


@inlined
def _first_cover(
    sets: Words, ray: int, used: Words, other: int, head: int, rivals: Words, heads: Words, count: int
) -> int:
    """The position of the first rival that is tight on all the rows that two rays share, or else `count`."""
    for position in range(count):
        if head & ~heads[position] == 0:
            k, rival = len(used) - 1, rivals[position]
            while k and sets[used[k], ray] & sets[used[k], other] & ~sets[used[k], rival] == 0:
                k -= 1
            if not k:
                return position
    return count


@kernel
def crossing_edges(
    sets: Words,
    dimension: int,
    sides: Words,
    queries: Words,
    nodes: Words,
    unions: Words,
    scratch: Words,
    edges: Words,
    budget: int,
) -> tuple[int, int, int]:
    """List the edges from the rays in `queries` to rays on the other side of a row.

    `sides` holds each ray's number of tight rows, plus one, times the sign of its value. The search stops when the
    budget or `edges` runs out, and notes in the upper half of the open query how far it got. It returns the numbers
    of queries done and of edges, and the work.
    """
    found, ranked, heads = scratch[0], scratch[1], scratch[2]
    needed, count, work = dimension - 2, 0, 0
    for done in range(len(queries)):
        ray, resume = queries[done] & _LOW_HALF, queries[done] >> 32
        # Only the words in which the ray has a tight row matter, and of thousands those may be few.
        scratch[3, 0] = words = 0
        for word in range(len(sets)):
            if sets[word, ray]:
                scratch[3, words], words = word, words + 1
        used = scratch[3][: max(words, 1)]
        near, effort = _near(sets, ray, used, needed, nodes, unions, found, ranked)
        work += effort + 12 * near + len(sets)
        previous = abs(sides[ray]) - 1
        _sort_by_shared(found, near, needed, previous, ranked, heads)
        # If a ray is no neighbour, another shares strictly more rows. `found` and `heads` list those that may.
        rivals = larger = 0
        for k in range(1, near):
            shared, other = ranked[k] >> 32, ranked[k] & _LOW_HALF
            if shared < previous:
                larger, previous = rivals, shared
            head = sets[used[0], ray] & sets[used[0], other]
            if sides[other] * sides[ray] < 0 and k >= resume:
                if count == len(edges) or (work > budget + 20 * near and k > resume):
                    queries[done] = k << 32 | ray
                    return done, count, work
                # The rows of a simple ray are independent, so any d - 2 of them make an edge.
                tested = 0 if abs(sides[other]) == dimension else larger
                position = _first_cover(sets, ray, used, other, head, found, heads, tested)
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
