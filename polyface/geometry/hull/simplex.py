"""One extreme ray of a face, or the proof that it has none, by the dual simplex method in integers."""

import numpy as np

from polyface.geometry.hull.elimination import Integers, dot, extend_basis, largest_safe_entry, pivot
from polyface.runtime.compiled import kernel

_HOPELESS = 10**9


@kernel
def find_ray(
    rows: Integers, tight: Integers, slack: int, kept: Integers, vectors: Integers, basis: Integers, safe: int
) -> int:
    """Look for a vector that is zero on the `tight` rows, positive on `slack`, and non-negative on the `kept` ones.

    Returns its place in `vectors`, or -1 if there is none. If the rows span the space, it is an extreme ray.
    """
    count = len(vectors)
    for k in range(count):
        basis[k] = -1
        for j in range(count):
            vectors[k, j] = k == j
    for row in tight:
        used = extend_basis(vectors, count, basis, rows, row, safe)
        if used >= 0:
            count, basis[used] = count - 1, -1
            for j in range(len(vectors)):
                vectors[used, j] = vectors[count, j]
    point = extend_basis(vectors, count, basis, rows, slack, safe)
    if point < 0:
        return -1
    spanning = False
    # Taking the least row, both to enter and to leave, rules out a cycle.
    for _ in range(_HOPELESS // (len(vectors) * (len(kept) + 4 * len(vectors)))):
        violated = leaving = -1
        for row in kept:
            if dot(rows, row, vectors, point) < 0:
                violated = row
                break
        if violated < 0 and spanning:
            return point
        # The basis grows only as far as it must, since most faces prove empty long before it is whole.
        if violated < 0:
            spanning = True
            for row in kept:
                extend_basis(vectors, count, basis, rows, row, safe)
            continue
        if not spanning and extend_basis(vectors, count, basis, rows, violated, safe) >= 0:
            continue
        for k in range(count):
            if k != point and (leaving < 0 or basis[k] < basis[leaving]) and dot(rows, violated, vectors, k) > 0:
                leaving = k
        if leaving < 0:
            return -1
        pivot(vectors, count, leaving, rows, violated, safe)
        basis[leaving] = violated
    raise OverflowError


def some_ray(rows: Integers, tight: list[int], slack: int) -> Integers | None:
    """An extreme ray of the pointed cone {y : rows @ y >= 0} with these rows tight and that one slack, if any."""
    vectors, basis = np.empty((rows.shape[1],) * 2, dtype=np.int64), np.empty(rows.shape[1], dtype=np.int64)
    equations = np.array(tight, dtype=np.int64)
    point = find_ray(rows, equations, slack, np.arange(len(rows)), vectors, basis, largest_safe_entry(rows))
    return None if point < 0 else vectors[point]
