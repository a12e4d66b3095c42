"""One extreme ray of a face, or the proof that it has none, by the dual simplex method in integers."""

import numpy as np

from polyface.exact import wide, words
from polyface.exact.wide import Arithmetic
from polyface.exact.words import Words
from polyface.geometry.hull.elimination import TOO_NARROW, extend_basis, pivot, solve_equations
from polyface.runtime.compiled import kernel, popcount

NO_RAY, HOPELESS = -1, -3
"""What `find_ray` may return, besides a place and TOO_NARROW."""

EQUATIONS, KEPT, TIGHT = range(3)
"""The sets that `find_ray` is given, and the one that it fills."""

_MOST_WORK = 10**9


@kernel
def find_ray(rows: Words, vectors: Words, registers: Words, basis: Words, sets: Words, slack: int) -> int:
    """Look for a vector that is zero on the EQUATIONS, positive on the row `slack`, and non-negative on the KEPT rows.

    If there is one, return its place in `vectors` and note its TIGHT rows. If all rows are kept, it is an extreme ray.
    """
    count = solve_equations(vectors, basis, rows, sets, EQUATIONS, registers)
    point = TOO_NARROW if count == TOO_NARROW else extend_basis(vectors, count, basis, rows, slack, registers)
    if point < 0:
        return TOO_NARROW if point == TOO_NARROW else NO_RAY
    # Taking the least row, both to enter and to leave, rules out a cycle.
    work = 0
    while work < _MOST_WORK:
        entering = leaving = free = -1
        for word in range(sets.shape[1]):
            bits = sets[KEPT, word]
            while bits and entering < 0:
                row, bits = 64 * word + popcount(~bits & (bits - 1)), bits & (bits - 1)
                entering = row if wide.value(rows, row, vectors, point, registers) < 0 else -1
        work += len(vectors) * (4 * len(vectors) + (entering if entering >= 0 else len(rows)))
        for k in range(count):
            free = k if basis[k] < 0 else free
        # The basis grows only as far as it must, since most faces prove empty long before it is whole.
        for row in range(len(rows) if entering < 0 and free >= 0 else 0):
            if sets[KEPT, row >> 6] >> (row & 63) & 1 and wide.value(rows, row, vectors, free, registers):
                entering = row
                break
        if entering < 0:
            for row in range(len(rows)):
                if not row & 63:
                    sets[TIGHT, row >> 6] = 0
                sets[TIGHT, row >> 6] |= np.int64(wide.value(rows, row, vectors, point, registers) == 0) << (row & 63)
            return point
        place = extend_basis(vectors, count, basis, rows, entering, registers)
        if place == TOO_NARROW:
            return TOO_NARROW
        if place >= 0:
            continue
        for k in range(count):
            is_earlier = k != point and (leaving < 0 or basis[k] < basis[leaving])
            leaving = k if is_earlier and wide.value(rows, entering, vectors, k, registers) > 0 else leaving
        if leaving < 0:
            return NO_RAY
        if not pivot(vectors, count, leaving, rows, entering, registers):
            return TOO_NARROW
        basis[leaving] = entering
    return HOPELESS


def some_ray(arithmetic: Arithmetic, tight: list[int], slack: int) -> Words | None:
    """The tight rows of an extreme ray of a pointed cone that has these rows tight and that one slack, if any has."""
    flags = np.zeros((3, len(arithmetic.rows)), dtype=bool)
    flags[EQUATIONS, tight] = flags[KEPT] = True
    sets, basis = words.packed(flags), np.empty(arithmetic.dimension, dtype=np.int64)
    vectors = arithmetic.empty(len(basis))
    while (place := find_ray(arithmetic.rows, vectors, arithmetic.registers, basis, sets, slack)) == TOO_NARROW:
        vectors = arithmetic.widened(vectors, 0)
    if place == HOPELESS:
        raise OverflowError
    return None if place == NO_RAY else sets[TIGHT:]
