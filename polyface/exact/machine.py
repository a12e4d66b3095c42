"""The arithmetic behind `wide`, on vectors that are known by their addresses.

Narrow vectors use the processor's integers, and wide ones GMP's. The public functions are entry points, of which
kernels know only the address. So each is compiled once, and the wide ones only when a number first needs them.
"""

from typing import Any

import numpy as np

from polyface.exact import gmp
from polyface.exact.gmp import words_at
from polyface.runtime.compiled import in_place, inlined, kernel

DIMENSION, SAFE, ROOM, ROW_ROOM, VALUE, ELIMINATE = range(6)
"""The first registers. SAFE is the largest entry of a narrow vector, or 0 once they are wide. Then come the limbs for
each entry of a wide vector and of a wide row, and two entry points."""

_LEFT, _RIGHT, KEPT, _OTHER, _DIVISOR, _REMAINDER, ENTRIES = range(48, 160, 16)
"""Where GMP's integers are in the registers, in bytes. The first two are views of limbs that lie elsewhere."""

_BOUND = 2.0**62
_ROUNDING = 2.0**-52
_UNDERFLOW = 2.0**-900
_int64: Any = np.int64
_float64: Any = np.float64


@kernel
def approximate_all(start: int, count: int, room: int, dimension: int) -> None:
    """Set the floats of the wide vectors from an address on, which have `room` limbs for each entry."""
    for k in range(count):
        _approximate(start + 8 * k * dimension * (room + 2), room, dimension)


@in_place
def _approximate(address: int, room: int, dimension: int) -> None:
    """Set a wide vector's floats. Each is below 2⁶⁴, and within four roundings of its entry but for underflow."""
    vector, top = words_at(address), 0
    for j in range(dimension):
        top = max(top, abs(vector[dimension + j]))
    for j in range(dimension):
        entry = 0.0
        for limb in range(top):
            entry = entry * 2.0**-64 + float(np.uint64(vector[2 * dimension + j * room + limb]))
        vector[j] = _float64(-entry if vector[dimension + j] < 0 else entry).view(np.int64)


@inlined
def _size(integer: int) -> int:
    return words_at(integer)[0] >> 32


@inlined
def _entry(view: int, vector: int, room: int, dimension: int, j: int) -> int:
    """Point one of GMP's integers at entry j of a wide vector, for reading."""
    words_at(view)[0] = words_at(vector)[dimension + j] << 32
    words_at(view)[1] = vector + 8 * (2 * dimension + j * room)
    return view


@in_place
def _exact_value(into: int, row: int, vector: int, registers: int) -> int:
    """Leave the product of a wide row and a wide vector in a register, and return its signed size."""
    dimension = words_at(registers)[DIMENSION]
    row_room, room = words_at(registers)[ROW_ROOM], words_at(registers)[ROOM]
    gmp.set_si(registers + into, 0)
    for j in range(dimension):
        if words_at(row)[dimension + j]:
            left = _entry(registers + _LEFT, row, row_room, dimension, j)
            gmp.addmul(registers + into, _entry(registers + _RIGHT, vector, room, dimension, j), left)
    return _size(registers + into)


def wide_value(row: int, vector: int, registers: int) -> int:
    """The bits of `wide.value`. Floats decide where their sum passes a bound on its error, and GMP does elsewhere."""
    dimension = words_at(registers)[DIMENSION]
    total = magnitude = 0.0
    for j in range(dimension):
        term = _int64(words_at(row)[j]).view(np.float64) * _int64(words_at(vector)[j]).view(np.float64)
        total, magnitude = total + term, magnitude + abs(term)
    if abs(total) <= (dimension + 10) * _ROUNDING * magnitude + _UNDERFLOW:
        total = _exact_value(KEPT, row, vector, registers) * _UNDERFLOW
    return _float64(total).view(np.int64)


@in_place
def _divide_out(entries: int, quotients: int, registers: int) -> int:
    """Divide some of GMP's integers by their greatest common divisor, and return the largest size of a quotient.

    The divisor starts as the least entry and shrinks at each remainder, so most entries cost just one division.
    """
    end, divisor, remainder = 16 * words_at(registers)[DIMENSION], registers + _DIVISOR, registers + _REMAINDER
    least = entries
    for entry in range(entries, entries + end, 16):
        if _size(entry) and (not _size(least) or gmp.cmpabs(entry, least) < 0):
            least = entry
    gmp.gcd(divisor, least, least)
    stale = largest = 0
    for j in range(0, end, 16):
        gmp.tdiv_qr(quotients + j, remainder, entries + j, divisor)
        if _size(remainder):
            gmp.gcd(divisor, divisor, remainder)
            stale = j + 16
    for j in range(0, end, 16):
        if j < stale:
            gmp.divexact(quotients + j, entries + j, divisor)
        largest = max(largest, abs(_size(quotients + j)))
    return largest


def eliminate_wide(out: int, kept: int, other: int, row: int, registers: int) -> bool:
    """`wide.eliminate` for wide vectors."""
    dimension = words_at(registers)[DIMENSION]
    room, entries, view = words_at(registers)[ROOM], registers + ENTRIES, registers + _LEFT
    quotients = entries + 16 * dimension
    _exact_value(KEPT, row, kept, registers)
    if _exact_value(_OTHER, row, other, registers) < 0:
        gmp.neg(registers + KEPT, registers + KEPT)
        gmp.neg(registers + _OTHER, registers + _OTHER)
    for j in range(dimension):
        gmp.mul(entries + 16 * j, registers + _OTHER, _entry(view, kept, room, dimension, j))
        gmp.submul(entries + 16 * j, registers + KEPT, _entry(view, other, room, dimension, j))
    if _divide_out(entries, quotients, registers) > room:
        return False
    for j in range(dimension):
        size, limbs = _size(quotients + 16 * j), words_at(words_at(quotients + 16 * j)[1])
        words_at(out)[dimension + j] = size
        for limb in range(room):
            words_at(out)[2 * dimension + j * room + limb] = limbs[limb] if limb < abs(size) else 0
    _approximate(out, room, dimension)
    return True


@inlined
def _gcd(a: int, b: int) -> int:
    """Euclid's method, which ends at its first division in the usual case that b divides a."""
    while b > 1:
        a, b = b, _int64(np.uint64(a) % np.uint64(b))
    return b or a


def eliminate_narrow(out_at: int, kept_at: int, other_at: int, row_at: int, registers: int) -> bool:
    """`wide.eliminate` for narrow vectors. A result that fits 64 bits but is not SAFE is written, and yet fails."""
    dimension, safe = words_at(registers)[DIMENSION], words_at(registers)[SAFE]
    out, kept, other, row = words_at(out_at), words_at(kept_at), words_at(other_at), words_at(row_at)
    a = b = largest_kept = largest_other = largest = 0
    for j in range(dimension):
        a, b = a + row[j] * other[j], b + row[j] * kept[j]
        largest_kept, largest_other = max(largest_kept, abs(kept[j])), max(largest_other, abs(other[j]))
    divisor = _gcd(abs(b), abs(a)) * (1 if a > 0 else -1)
    a, b = a // divisor, b // divisor
    if float(a) * largest_kept + abs(float(b)) * largest_other >= _BOUND:
        return False
    for j in range(dimension):
        out[j] = entry = a * kept[j] - b * other[j]
        largest = max(largest, abs(entry))
    divisor = largest
    for j in range(dimension):
        if divisor <= 1:
            return largest <= safe
        divisor = _gcd(abs(out[j]), divisor)
    for j in range(dimension):
        out[j] //= divisor
    return largest // divisor <= safe
