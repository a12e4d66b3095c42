"""Sets of small numbers as rows of 64-bit words, which is how compiled code holds them."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.int64]


def packed(flags: NDArray[np.bool_]) -> Words:
    """For each row, the set of columns in which it is true."""
    padded = np.zeros((len(flags), 64 * ((flags.shape[1] + 63) // 64)), dtype=bool)
    padded[:, : flags.shape[1]] = flags
    return np.packbits(padded, axis=1, bitorder="little").view("<i8")


def unpacked(sets: Words) -> NDArray[np.bool_]:
    """Whether each set (a row) has each number (a column)."""
    return np.unpackbits(sets.view(np.uint8), axis=1, bitorder="little").view(bool)


def from_bitsets(sets: Sequence[int]) -> Words:
    """Sets given as the bits of Python integers."""
    width = ((max(sets) | 1).bit_length() + 63) // 64
    joined = bytearray().join(bits.to_bytes(8 * width, "little") for bits in sets)
    return np.frombuffer(joined, dtype="<i8").reshape(len(sets), width)


def as_bitsets(sets: Words) -> list[int]:
    """Each row as the bits of a Python integer."""
    return [int.from_bytes(row.tobytes(), "little") for row in sets]


def as_keys(sets: Words) -> list[bytes]:
    """Each row as bytes, which can be hashed."""
    return sets.view(f"V{8 * sets.shape[1]}").ravel().tolist()


def from_keys(keys: Iterable[bytes], degree: int) -> Words:
    """Sets of numbers below `degree`, given as bytes."""
    return np.frombuffer(bytearray().join(keys), dtype=np.int64).reshape(-1, (degree + 63) // 64)


def sizes(sets: Words) -> NDArray[np.int64]:
    """The number of members of each set."""
    return np.bitwise_count(sets.view(np.uint64)).sum(axis=1, dtype=np.int64)


def distinct(sets: Words) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first position of each distinct set, and for each row the number of its set among those."""
    order = np.argsort(sets[:, 0]) if sets.shape[1] == 1 else np.lexsort(sets.T)
    ranked = sets[order]
    is_new = np.append(True, (ranked[1:] != ranked[:-1]).any(axis=1))
    numbers = np.empty(len(sets), dtype=np.intp)
    numbers[order] = np.cumsum(is_new) - 1
    return np.minimum.reduceat(order, np.flatnonzero(is_new)), numbers
