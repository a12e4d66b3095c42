"""Compiled integer elimination. Every product is bounded before it is trusted, or `OverflowError` is raised."""

import math

import numpy as np
from numpy.typing import NDArray

from polyface import limits
from polyface.exact import IntMatrix
from polyface.runtime.compiled import kernel, subroutine

Integers = NDArray[np.int64]

_BOUND = 2.0**62


@kernel
def largest_safe_entry(rows: Integers) -> int:
    """How large a vector's entries may be, if its product with every row is to fit in 64 bits."""
    norm = 1.0
    for i in range(len(rows)):
        total = 0.0
        for j in range(rows.shape[1]):
            total += abs(float(rows[i, j]))
        norm = max(norm, total)
    return int(_BOUND / norm)


@subroutine
def dot(left: Integers, i: int, right: Integers, k: int) -> int:
    """Row i of one matrix times row k of another."""
    total = 0
    for j in range(left.shape[1]):
        total += left[i, j] * right[k, j]
    return total


@subroutine
def combine(out: Integers, at: int, a: int, left: Integers, i: int, b: int, right: Integers, k: int, safe: int) -> None:
    """Make out[at] the primitive multiple of a·left[i] + b·right[k], whose entries must not pass `safe`."""
    largest_left = largest_right = largest = 0
    for j in range(out.shape[1]):
        x, y = left[i, j], right[k, j]
        out[at, j] = entry = a * x + b * y
        largest_left, largest_right = max(largest_left, abs(x)), max(largest_right, abs(y))
        largest = max(largest, abs(entry))
    divisor = largest
    for j in range(out.shape[1]):
        if divisor <= 1:
            break
        divisor = math.gcd(divisor, out[at, j])
    if divisor > 1:
        largest //= divisor
        for j in range(out.shape[1]):
            out[at, j] //= divisor
    if abs(float(a)) * largest_left + abs(float(b)) * largest_right > _BOUND or largest > safe:
        raise OverflowError


@subroutine
def pivot(vectors: Integers, count: int, chosen: int, rows: Integers, row: int, safe: int) -> None:
    """Make the chosen vector positive on the row, and add multiples of it to the rest of `count` until they vanish."""
    height = dot(rows, row, vectors, chosen)
    if height < 0:
        height = -height
        for j in range(vectors.shape[1]):
            vectors[chosen, j] = -vectors[chosen, j]
    for other in range(count):
        value = dot(rows, row, vectors, other)
        if value and other != chosen:
            combine(vectors, other, height, vectors, other, -value, vectors, chosen, safe)


@subroutine
def extend_basis(vectors: Integers, count: int, basis: Integers, rows: Integers, row: int, safe: int) -> int:
    """If the row is independent of the basis, pivot on it and return its place there; else return -1."""
    for k in range(count):
        if basis[k] < 0 and dot(rows, row, vectors, k):
            pivot(vectors, count, k, rows, row, safe)
            basis[k] = row
            return k
    return -1


@kernel
def _extend_by_all(vectors: Integers, basis: Integers, rows: Integers, start: int, stop: int, safe: int) -> None:
    for row in range(start, stop):
        extend_basis(vectors, len(vectors), basis, rows, row, safe)


def dual_basis(rows: Integers, safe: int) -> tuple[Integers, Integers]:
    """Vectors, and the first independent rows.

    Vector k is positive on row basis[k] and zero on the rest of the basis; or basis[k] is -1, and it is zero on all.
    """
    vectors, basis = np.eye(rows.shape[1], dtype=np.int64), np.full(rows.shape[1], -1)
    step = 10**8 // (vectors.size + 1) + 1
    for start in range(0, len(rows), step):
        limits.checkpoint()
        _extend_by_all(vectors, basis, rows, start, min(start + step, len(rows)), safe)
    return vectors, basis


def small(matrix: IntMatrix) -> Integers:
    """The matrix itself, provided that the kernels can take it."""
    if matrix.dtype == object:
        raise OverflowError
    return np.ascontiguousarray(matrix)
