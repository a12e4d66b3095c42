"""Sets of small numbers as the bits of Python integers."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray


def bitset(positions: Iterable[int]) -> int:
    """The set with these members."""
    bits = 0
    for position in positions:
        bits |= 1 << position
    return bits


def members(bits: int) -> Iterator[int]:
    """The members, in increasing order.

    >>> list(members(bitset([5, 0, 2])))
    [0, 2, 5]
    """
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def row_bitsets(flags: NDArray[np.bool_]) -> list[int]:
    """For each row, the set of columns in which it is true."""
    return [int.from_bytes(row.tobytes(), "little") for row in np.packbits(flags, axis=1, bitorder="little")]


def maximal(sets: Iterable[int]) -> list[int]:
    """The distinct sets that no other contains, largest first."""
    kept: list[int] = []
    for _, same_size in itertools.groupby(sorted(sorted(set(sets)), key=int.bit_count, reverse=True), int.bit_count):
        kept += [candidate for candidate in same_size if candidate not in map(candidate.__and__, kept)]
    return kept
