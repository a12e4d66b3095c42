"""Choosing a narrow chordal cover. Sets of variables are bitsets here.

Any cover gives the same face, so heuristics are safe: a poor choice only costs time.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from polyface import limits
from polyface.exact.bitsets import bitset, maximal, members
from polyface.junction import structure
from polyface.junction.cover import Cover, Pattern

if TYPE_CHECKING:
    from polyface.models.model import Model

Graph = dict[int, int]
"""For each variable, itself and its neighbours."""

_SMALL_PART = 2**10
"""Up to this many cells, one table is quicker than several."""

_HOPELESS_CLIQUE = 48
"""Past this many variables, no better order will bring a clique within reach."""


def whole_table(model: Model) -> Cover:
    """The cover with one clique."""
    limits.require("cells", model.cell_count, "The programme on all cells")
    return Cover(model, [tuple(range(len(model.shape)))])


def narrow_cover(model: Model, zeros: Iterable[Pattern] = (), *, finest: bool = False) -> Cover:
    """A cover that has each structural zero inside a clique.

    Unless the `finest` is asked for, a part stays whole where splitting it would save little.

    >>> from polyface import Model
    >>> [clique.variables for clique in narrow_cover(Model("[ab][bc][cd][ad][de]")).cliques]
    [(0, 1, 2, 3), (3, 4)]
    """
    sets = maximal([*model.generator_bits, *map(bitset, zeros)])
    order = structure.running_order(sets) if model.is_decomposable else None
    return Cover(model, [tuple(members(clique)) for clique, _ in order or _ordered(_cliques(model, sets, finest))])


def _cliques(model: Model, sets: Sequence[int], finest: bool) -> list[int]:
    def size(bits: int) -> int:
        return math.prod(model.shape[variable] for variable in members(bits))

    graph = structure.neighbourhoods(sets)
    unsplit = triangulated(graph, size)
    parts = _parts(unsplit, model.generator_bits)
    cliques = []
    for part in parts:
        pieces = unsplit if len(parts) == 1 else triangulated({v: graph[v] & part for v in members(part)}, size)
        cheap = size(part) <= max(_SMALL_PART, 8 * sum(map(size, pieces)))
        narrow = (size(part) - 1).bit_length() <= limits.current().width
        cliques += [part] if cheap and narrow and not finest else pieces
    return cliques


def _parts(cliques: Sequence[int], generators: Sequence[int]) -> list[int]:
    """Cliques, merged across each separator that does not belong to the model."""
    parts: list[int] = []
    for clique, separator in _ordered(cliques):
        limits.checkpoint()
        if any(separator & generator == separator for generator in generators):
            parts.append(clique)
        else:
            parts[next(index for index, part in enumerate(parts) if separator & part == separator)] |= clique
    return parts


def _ordered(cliques: Sequence[int]) -> list[tuple[int, int]]:
    order = structure.running_order(maximal(cliques))
    assert order is not None, "elimination makes a graph chordal"
    return order


def triangulated(graph: Graph, size: Callable[[int], int]) -> list[int]:
    """The cliques with the fewest cells that a few orders of elimination give."""
    tried = [_eliminated(graph, lambda _, variable: variable), _eliminated(graph, _degree)]
    if min(max(map(int.bit_count, cliques)) for cliques in tried) <= _HOPELESS_CLIQUE:
        tried += [_eliminated(graph, _fill), _swept(graph)]
    return min(tried, key=lambda cliques: sum(map(size, cliques)))


def _degree(graph: Graph, variable: int) -> int:
    return graph[variable].bit_count()


def _fill(graph: Graph, variable: int) -> int:
    return sum((graph[variable] & ~graph[other]).bit_count() for other in members(graph[variable]))


def _swept(graph: Graph) -> list[int]:
    """Eliminate in layers from one end, which suits long strips in whatever order their variables come."""
    order = _breadth_first(graph, _breadth_first(graph, min(graph))[-1])
    place = {variable: position for position, variable in enumerate(order)}
    return _eliminated(graph, lambda _, variable: place.get(variable, len(place)))


def _breadth_first(graph: Graph, start: int) -> list[int]:
    order, seen = [start], 1 << start
    for variable in order:
        order += sorted(members(graph[variable] & ~seen), key=lambda other: _degree(graph, other))
        seen |= graph[variable]
    return order


def _eliminated(graph: Graph, cost: Callable[[Graph, int], int]) -> list[int]:
    """The maximal cliques made by removing the cheapest variable and joining its neighbours, again and again."""
    graph = dict(graph)
    costs = {variable: cost(graph, variable) for variable in graph}
    waiting = sorted((price, variable) for variable, price in costs.items())
    cliques, remainders = [], set()
    while graph:
        price, variable = heapq.heappop(waiting)
        if variable not in graph or price != costs[variable]:
            continue
        limits.checkpoint()
        clique = graph.pop(variable)
        rest = clique & ~(1 << variable)
        if clique not in remainders:
            cliques.append(clique)
        remainders.add(rest)
        for other in members(rest):
            graph[other] = (graph[other] | rest) & ~(1 << variable)
        for other in members(rest):
            costs[other] = cost(graph, other)
            heapq.heappush(waiting, (costs[other], other))
    return cliques
