"""One chamber of a fan: its rays, and a way into each of its neighbours."""

from contextlib import suppress

import numpy as np

from polyface import exact
from polyface.exact import IntMatrix, wide
from polyface.geometry import hull
from polyface.geometry.hull.elimination import TOO_NARROW, extend_basis
from polyface.runtime.compiled import kernel, popcount, subroutine

_ROOM = 2048
_SAFE = 2**20


def rays_and_exits(forms: IntMatrix) -> tuple[IntMatrix, IntMatrix]:
    """The rays of the chamber {h : forms @ h >= 0}, and for each wall a point inside it and a direction out through it.

    The forms are primitive and distinct.

    >>> rays, exits = rays_and_exits(np.array([[1, 0], [1, 1], [0, 1]]))
    >>> sorted(rays.tolist()), exits.tolist()
    ([[0, 1], [1, 0]], [[[0, 1], [-1, -1]], [[1, 0], [-1, -1]]])
    """
    if forms.dtype != object and (arithmetic := wide.Arithmetic(forms, _SAFE)).is_narrow:
        with suppress(OverflowError):
            return _in_one_word(arithmetic.rows, arithmetic.registers, _ROOM)
    rays = hull.extreme_rays(forms).astype(object)
    tight = (exact.product(forms, rays.T) == 0).astype(np.int64)
    shared = exact.product(tight, tight.T)
    walls = tight[(shared == shared.diagonal()[:, None]).sum(axis=1) == 1]
    inside = exact.product(walls, rays)
    exits = np.stack([inside, np.broadcast_to(-rays.sum(axis=0), inside.shape)], axis=1)
    width = forms.shape[1]
    return exact.integer_matrix(rays, width), exact.integer_matrix(exits, 2 * width).reshape(exits.shape)


@kernel
def _in_one_word(forms: IntMatrix, registers: IntMatrix, room: int) -> tuple[IntMatrix, IntMatrix]:
    """The double description method for a small cone, in one call, since a fan has many thousands of them.

    Raises `OverflowError` if the numbers, the rays or the forms that cut outgrow their room.
    """
    dimension = count = bits = forms.shape[1]
    if dimension > 62:
        raise OverflowError
    rays, basis = np.empty((room, dimension), np.int64), np.empty(dimension, np.int64)
    tight, values = np.empty(room, np.int64), np.empty(room, np.int64)
    for ray in range(dimension):
        basis[ray], tight[ray] = -1, (1 << dimension) - 1 ^ 1 << ray
        for column in range(dimension):
            rays[ray, column] = ray == column
    for form in range(len(forms)):
        if extend_basis(rays, dimension, basis, forms, form, registers) == TOO_NARROW:
            raise OverflowError
    for form in range(len(forms)):
        cuts = False
        for ray in range(count):
            values[ray] = np.sign(wide.value(forms, form, rays, ray, registers))
            cuts |= values[ray] < 0
        if cuts:
            if bits == 63:
                raise OverflowError
            count = _cut(rays, tight, values, count, 1 << bits, forms, form, registers)
            bits += 1
    exits, walls = np.zeros((bits, 2, dimension), np.int64), 0
    for bit in range(bits):
        common = (1 << bits) - 1
        for ray in range(count):
            common &= tight[ray] if tight[ray] >> bit & 1 else -1
        if common == 1 << bit:
            for ray in range(count):
                for column in range(dimension):
                    exits[walls, 0, column] += rays[ray, column] * (tight[ray] >> bit & 1)
                    exits[walls, 1, column] -= rays[ray, column]
            walls += 1
    return rays[:count].copy(), exits[:walls]


@subroutine
def _cut(
    rays: IntMatrix,
    tight: IntMatrix,
    values: IntMatrix,
    count: int,
    bit: int,
    forms: IntMatrix,
    form: int,
    registers: IntMatrix,
) -> int:
    """Add a ray where each edge crosses a form that has these signs, drop those beyond it, and return the count."""
    total = count
    for below in range(count):
        for above in range(count if values[below] < 0 else 0):
            common = tight[below] & tight[above]
            if values[above] <= 0 or popcount(common) < rays.shape[1] - 2:
                continue
            on_the_face = 0
            for ray in range(count):
                on_the_face += tight[ray] & common == common
            if on_the_face == 2:
                if total == len(rays) or not wide.eliminate(rays, total, above, below, forms, form, registers):
                    raise OverflowError
                tight[total], values[total] = common, 0
                total += 1
    kept = 0
    for ray in range(total):
        if values[ray] >= 0:
            tight[kept] = tight[ray] | bit if values[ray] == 0 else tight[ray]
            for column in range(rays.shape[1]):
                rays[kept, column] = rays[ray, column]
            kept += 1
    return kept
