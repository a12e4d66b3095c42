"""The compiled steps of Quickhull, on the triangulated boundary of the cone that the rows generate.

Here a row is a *point*, and an extreme ray is the normal of a *plane*, which holds one facet. A facet is made of
simplices, each of which knows its corners and the neighbour opposite each. A point that is still outside belongs to
one plane that it *sees*, which means that its value is negative. To add a point, the *apex*, is to drop the simplices
that it sees and to join it to their *horizon*. That has four phases, and the kernel can return to Python in between.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from polyface.exact import wide
from polyface.exact.machine import DIMENSION
from polyface.exact.words import Words
from polyface.geometry.hull.elimination import DONE, NEEDS_ROOM, PAUSED, TOO_NARROW, record
from polyface.runtime.compiled import in_place, inlined, kernel, prefetch

Records = NDArray[Any]
Simplices = NDArray[np.int32]

UNSUITED = 3
"""The status of a cone that this method cannot finish."""

LOOKING, JOINING, SOLVING, ADOPTING = range(4)

PLANE_OF, STAMP, SPARE, QUEUE, CORNERS = range(5)
"""A simplex's columns; its neighbours follow its corners. SPARE and QUEUE are lists of simplices, down the column."""

STATE = record(
    "phase cursor apex stamp visible horizon new solved orphan dropped work "
    "simplices most_simplices planes most_planes",
    np.int64,
)
"""`orphan` and `dropped` start the lists of the points that have lost their plane, and of those planes.
Beyond the most simplices and planes that there have been at once, the arrays are unset."""

PLANE = record("stamp side outside simplex size next spare kept other new", np.int32)
"""`outside` starts the list of its points, farthest first. `size` counts its simplices, and is 0 if it is not in use.
A new plane is a combination of `kept` and `other`. `spare` and `new` are lists of planes, down the column. `new` also
holds the old planes that the apex lies in and extends, whose `kept` is -1."""

POINT = record("key plane next", np.int64, "weight depth")
"""`key` is random and even. `depth` is the value on its plane, times the `weight` that makes points comparable."""

_MATCHED = -1


@in_place
def _look(
    rows: Words, normals: Words, registers: Words, simplices: Simplices, planes: Records, points: Records, state: Any
) -> None:
    """Queue the simplices that the apex sees, count the ridges of their horizon, and orphan their planes' points."""
    corners = (simplices.shape[1] - CORNERS) // 2
    state.stamp += 1
    first = planes[points[state.apex].plane].simplex
    simplices[0, QUEUE], simplices[first, STAMP] = first, state.stamp
    done, visible, horizon = 0, 1, 0
    while done < visible:
        for i in range(corners):
            prefetch(simplices, simplices[simplices[min(done + 1, visible - 1), QUEUE], CORNERS + corners + i])
        for i in range(corners):
            neighbour = simplices[simplices[done, QUEUE], CORNERS + corners + i]
            if simplices[neighbour, STAMP] == state.stamp:
                continue
            plane = planes[simplices[neighbour, PLANE_OF]]
            if plane.stamp != state.stamp:
                height = wide.value(rows, state.apex, normals, simplices[neighbour, PLANE_OF], registers)
                plane.stamp, plane.side = state.stamp, (height > 0) - (height < 0)
            if plane.side < 0:
                simplices[visible, QUEUE], simplices[neighbour, STAMP] = neighbour, state.stamp
                visible += 1
            else:
                horizon += 1
        plane = planes[simplices[simplices[done, QUEUE], PLANE_OF]]
        if plane.simplex >= 0:
            plane.simplex, plane.next = -1, state.dropped
            state.dropped = simplices[simplices[done, QUEUE], PLANE_OF]
            while plane.outside >= 0:
                point, plane.outside = plane.outside, points[plane.outside].next
                points[point].next, state.orphan = state.orphan, point
        done += 1
    state.visible, state.horizon = visible, horizon
    state.work += 40 * visible * corners


@inlined
def _home(mask: int, key: int) -> int:
    return key * 0x2545F4914F6CDD1D >> 32 & mask


@inlined
def _slot(table: Words, mask: int, key: int) -> int:
    """Where a key is in the hash table, or else the empty place for it."""
    slot = _home(mask, key)
    while table[slot, 0] and table[slot, 0] != key:
        slot = slot + 1 & mask
    return slot


@inlined
def _new_plane(planes: Records, kept: int, other: int, simplex: int, state: Any) -> int:
    number = planes[state.planes].spare if state.planes < state.most_planes else state.planes
    planes[state.new].new, state.new, state.planes = number, state.new + 1, state.planes + 1
    state.most_planes = max(state.most_planes, state.planes)
    plane = planes[number]
    plane.kept, plane.other, plane.simplex, plane.size, plane.outside, plane.stamp = kept, other, simplex, 0, -1, 0
    return number


@in_place
def _join(simplices: Simplices, planes: Records, points: Records, table: Words, mask: int, state: Any) -> bool:
    """Replace the queued simplices by those from the apex to the horizon. Return False if two hashes collide.

    Two new simplices are neighbours if they share all corners but one, and find each other by a hash of those. Each
    such set arises exactly twice, so a collision shows as a third arrival.
    """
    corners = (simplices.shape[1] - CORNERS) // 2
    neighbours = CORNERS + corners
    for slot in range(mask + 1):
        table[slot, 0] = 0
    state.new = state.solved = 0
    for done in range(state.visible):
        old, total = simplices[done, QUEUE], 1
        for i in range(corners):
            total += points[simplices[old, CORNERS + i]].key
        for i in range(corners):
            hidden = simplices[old, neighbours + i]
            if simplices[hidden, STAMP] == state.stamp:
                continue
            new = simplices[state.simplices, SPARE] if state.simplices < state.most_simplices else state.simplices
            state.simplices += 1
            state.most_simplices = max(state.most_simplices, state.simplices)
            ridge = total - points[simplices[old, CORNERS + i]].key
            for j in range(corners):
                prefetch(table, _home(mask, ridge - points[simplices[old, CORNERS + j]].key))
            plane, seen = simplices[hidden, PLANE_OF], simplices[old, PLANE_OF]
            if planes[plane].side and (planes[plane].size == 1 or planes[seen].size == 1):
                plane = _new_plane(planes, plane, seen, new, state)
            elif planes[plane].side:
                # The ridge between two facets may be made of several simplices, which all give one plane.
                pair = (plane << 32) + 2 * seen + 2
                slot = _slot(table, mask, pair)
                if not table[slot, 0]:
                    table[slot, 0], table[slot, 1] = pair, _new_plane(planes, plane, seen, new, state)
                plane = table[slot, 1]
            elif planes[plane].kept >= 0 or planes[plane].other != state.stamp:
                planes[plane].kept, planes[plane].other, planes[state.new].new = -1, state.stamp, plane
                state.new += 1
            planes[plane].size += 1
            simplices[new, PLANE_OF], simplices[new, STAMP] = plane, 0
            simplices[new, CORNERS + i], simplices[new, neighbours + i] = state.apex, hidden
            for j in range(corners):
                if simplices[hidden, neighbours + j] == old:
                    simplices[hidden, neighbours + j] = new
                if j == i:
                    continue
                simplices[new, CORNERS + j] = corner = simplices[old, CORNERS + j]
                slot = _slot(table, mask, ridge - points[corner].key)
                if not table[slot, 0]:
                    table[slot, 0], table[slot, 1] = ridge - points[corner].key, new << 32 | j
                elif table[slot, 1] == _MATCHED:
                    return False
                else:
                    simplices[new, neighbours + j] = mate = table[slot, 1] >> 32
                    simplices[mate, neighbours + (table[slot, 1] & 0xFFFFFFFF)] = new
                    table[slot, 1] = _MATCHED
    for done in range(state.visible):
        state.simplices -= 1
        simplices[state.simplices, SPARE] = simplices[done, QUEUE]
        simplices[simplices[done, QUEUE], PLANE_OF] = -1
    state.work += 30 * state.horizon * corners
    return True


@in_place
def _adopt(rows: Words, normals: Words, registers: Words, planes: Records, points: Records, state: Any) -> None:
    """Give the first orphan to a new or extended plane that it sees. If there is none, it is inside."""
    orphan = state.orphan
    point = points[orphan]
    state.orphan, point.plane = point.next, -1
    for k in range(0 if orphan == state.apex else state.new):
        state.work += registers[DIMENSION] + 3
        height = wide.value(rows, orphan, normals, planes[k].new, registers)
        if height < 0:
            plane, point.plane, point.depth = planes[planes[k].new], planes[k].new, height * point.weight
            if plane.outside < 0 or point.depth < points[plane.outside].depth:
                point.next, plane.outside = plane.outside, orphan
            else:
                point.next, points[plane.outside].next = points[plane.outside].next, orphan
            return


@inlined
def table_size(horizon: int, dimension: int) -> int:
    """A power of two with room to spare for the keys of one horizon."""
    size = 16
    while 4 * size < 3 * horizon * dimension:
        size *= 2
    return size


@kernel
def advance(
    rows: Words,
    normals: Words,
    registers: Words,
    simplices: Simplices,
    planes: Records,
    points: Records,
    table: Words,
    state: Any,
    stop: int,
) -> int:
    """Add points until the work reaches `stop`, and say why that ended."""
    while state.work < stop:
        if state.phase == LOOKING:
            while state.cursor < len(points) and points[state.cursor].plane < 0:
                state.cursor += 1
            if state.cursor == len(points):
                return DONE
            state.apex = planes[points[state.cursor].plane].outside
            _look(rows, normals, registers, simplices, planes, points, state)
            state.phase = JOINING
        elif state.phase == JOINING:
            size = table_size(state.horizon, registers[DIMENSION])
            spare = min(len(simplices) - state.simplices, min(len(planes), len(normals)) - state.planes)
            if state.horizon > spare or size > len(table):
                return NEEDS_ROOM
            if not _join(simplices, planes, points, table, size - 1, state):
                return UNSUITED
            state.phase = SOLVING
        elif state.phase == SOLVING and state.solved < state.new:
            new = planes[state.solved].new
            kept, other = planes[new].kept, planes[new].other
            if kept >= 0 and not wide.eliminate(normals, new, kept, other, rows, state.apex, registers):
                return TOO_NARROW
            state.solved += 1
            state.work += wide.cost(normals, registers)
        elif state.phase == SOLVING:
            while state.dropped >= 0:
                state.planes -= 1
                planes[state.planes].spare, planes[state.dropped].size = state.dropped, 0
                state.dropped = planes[state.dropped].next
            # If the apex is on the inner side of no plane, the cone has come to hold a line, and has no such boundary.
            pointed, k = state.new > 0 and planes[planes[0].new].kept >= 0, 0
            while not pointed and k < state.most_planes:
                pointed, k = planes[k].size > 0 and wide.value(rows, state.apex, normals, k, registers) > 0, k + 1
            if not pointed:
                return UNSUITED
            state.phase = ADOPTING
        elif state.orphan >= 0:
            _adopt(rows, normals, registers, planes, points, state)
        else:
            state.phase = LOOKING
    return PAUSED
