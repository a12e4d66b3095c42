"""The compiled steps of the double description method: cut a cone by one row after another.

A cut has three phases, and the kernel can return to Python within each: find the rays on either side of the row, find
the edges that cross it, and put a new ray on each of those.
"""

from typing import Any

import numpy as np

from polyface.exact import wide
from polyface.exact.machine import DIMENSION
from polyface.exact.words import Words
from polyface.geometry.hull.adjacency import END, crossing_edges
from polyface.geometry.hull.elimination import DONE, NEEDS_ROOM, PAUSED, TOO_NARROW, record
from polyface.runtime.compiled import in_place, kernel, popcount

LARGE = 4
"""The status of a cut whose edges are left to the caller, who has a tree and threads."""

SORTING, SEARCHING, CUTTING = range(3)

STATE = record("phase row count bits negative queries asked edges solved made work", np.int64)

TIGHT, SIDES, QUERIES, CUTTERS, SCRATCH = range(5)
"""The rows of `lists`: for each ray its number of tight rows, and its side; the rays on the side with fewer; for each
bit its row; and four for the search."""


@in_place
def _sort(rows: Words, rays: Words, registers: Words, lists: Words, state: Any) -> None:
    """Find the side of each ray, and list those of the smaller side."""
    negative = positive = 0
    for ray in range(state.count):
        height = wide.value(rows, state.row, rays, ray, registers)
        lists[SIDES, ray] = (lists[TIGHT, ray] + 1) * ((height > 0) - (height < 0))
        negative += height < 0
        positive += height > 0
    state.negative, state.queries, state.asked, state.edges, state.solved = negative, 0, 0, 0, 0
    side = -1 if negative <= positive else 1
    for ray in range(state.count if negative else 0):
        if lists[SIDES, ray] * side > 0:
            lists[QUERIES, state.queries] = ray
            state.queries += 1
    state.work += state.count * rays.shape[1]


@in_place
def _replace(rays: Words, sets: Words, lists: Words, edges: Words, state: Any) -> None:
    """Give the new rays, which follow the old, their tight rows; and fill the places of the rays that are cut off."""
    count, words, mask = state.count, (state.bits >> 6) + 1, 1 << (state.bits & 63)
    for edge in range(state.edges):
        tight = 1
        for word in range(words):
            sets[word, count] = common = sets[word, edges[edge, 0]] & sets[word, edges[edge, 1]]
            tight += popcount(common)
        sets[words - 1, count] |= mask
        lists[TIGHT, count] = tight
        count += 1
    for ray in range(state.count - 1, -1, -1):
        if lists[SIDES, ray] == 0:
            sets[words - 1, ray] |= mask
            lists[TIGHT, ray] += 1
        elif lists[SIDES, ray] < 0:
            count -= 1
            wide.copy(rays, ray, rays, count)
            lists[TIGHT, ray] = lists[TIGHT, count]
            for word in range(words):
                sets[word, ray] = sets[word, count]
    lists[CUTTERS, state.bits] = state.row
    state.count, state.bits = count, state.bits + 1
    state.work += 2 * words * state.edges


@kernel
def advance(
    rows: Words,
    rays: Words,
    registers: Words,
    sets: Words,
    lists: Words,
    edges: Words,
    leaf: Words,
    state: Any,
    stop: int,
    large: int,
) -> int:
    """Cut until the work reaches `stop`, and say why that ended. A cut with `large` pairs of rays is LARGE."""
    while state.row < len(rows):
        if state.work > stop:
            return PAUSED
        if state.phase == SORTING:
            _sort(rows, rays, registers, lists, state)
            state.phase, state.row = (SEARCHING, state.row) if state.negative else (SORTING, state.row + 1)
        elif state.phase == SEARCHING:
            if state.asked == state.queries:
                state.phase = CUTTING
                continue
            if state.queries * state.count >= large:
                return LARGE
            if state.edges == len(edges):
                return NEEDS_ROOM
            leaf[0, END] = state.count
            asked, found, work = crossing_edges(
                sets[: state.bits + 63 >> 6],
                registers[DIMENSION],
                lists[SIDES],
                lists[QUERIES][state.asked : state.queries],
                leaf,
                leaf,
                lists[SCRATCH:],
                edges[state.edges :],
                stop - state.work,
            )
            state.asked, state.edges, state.work = state.asked + asked, state.edges + found, state.work + work
        elif state.count + state.edges > len(rays) or state.bits == 64 * len(sets):
            return NEEDS_ROOM
        elif state.solved < state.edges:
            one, other = edges[state.solved, 0], edges[state.solved, 1]
            kept, dropped = (one, other) if lists[SIDES, one] > 0 else (other, one)
            if not wide.eliminate(rays, state.count + state.solved, kept, dropped, rows, state.row, registers):
                return TOO_NARROW
            state.solved += 1
            state.work += wide.cost(rays, registers)
        else:
            _replace(rays, sets, lists, edges, state)
            state.phase, state.row, state.made = SORTING, state.row + 1, state.made + state.edges
    return DONE
