"""The shape of a generating class: running intersections and prime parts. Sets of variables are bitsets here."""

from collections.abc import Sequence

from polyface import limits
from polyface.exact.bitsets import maximal, members


def running_order(sets: Sequence[int]) -> list[tuple[int, int]] | None:
    """Maximal sets, each with its separator, ordered so that every separator lies in one earlier set.

    A set's separator is what it shares with all the earlier ones. There is such an order exactly when the sets are
    the cliques of a chordal graph, and then a maximum cardinality search finds it; otherwise this returns None.

    References
    ----------
    Tarjan and Yannakakis (1984), SIAM Journal on Computing 13, 566-579.
    """
    waiting = sorted(sets)
    order: list[tuple[int, int]] = []
    seen = 0
    while waiting:
        limits.checkpoint()
        shared = [(candidate & seen).bit_count() for candidate in waiting]
        chosen = waiting.pop(shared.index(max(shared)))
        separator = chosen & seen
        if separator and not any(separator & earlier == separator for earlier, _ in reversed(order)):
            return None
        order.append((chosen, separator))
        seen |= chosen
    return order


def neighbourhoods(generators: Sequence[int]) -> dict[int, int]:
    """For each variable, itself and its neighbours in the interaction graph."""
    neighbours: dict[int, int] = {}
    for generator in generators:
        for variable in members(generator):
            neighbours[variable] = neighbours.get(variable, 0) | generator
    return neighbours


def prime_parts(generators: Sequence[int]) -> list[tuple[int, int]]:
    """The parts left by cutting at every separator that belongs to the model, in a `running_order`.

    Such a separator lies in a generator, so it is the border of a component of the graph without that generator.
    """
    neighbours = neighbourhoods(generators)
    parts = [sum(1 << variable for variable in neighbours)]
    for generator in generators:
        parts = [piece for part in parts for piece in _cut(part, generator & part, neighbours)]
        limits.checkpoint()
    order = running_order(maximal(parts))
    assert order is not None, "parts that meet in separators form a tree"
    return order


def _cut(part: int, removed: int, neighbours: dict[int, int]) -> list[int]:
    """The set `removed`, and each component of the rest of the part together with its border."""
    if not removed:
        return [part]
    pieces = [removed]
    rest = part & ~removed
    while rest:
        reached = frontier = rest & -rest
        while frontier:
            rest &= ~frontier
            for variable in members(frontier):
                reached |= neighbours[variable]
            frontier = reached & rest
        pieces.append(reached & part)
    return maximal(pieces)
