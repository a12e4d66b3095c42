"""A lower bound on a model's facets from its cycles, by which a hopeless hull is refused before it starts.

The model induced on a chordless cycle is a face, and a polytope has at least as many facets as any face of it. Split
each of the cycle's variables into two groups of levels; each binary facet (5.9) of the groups is then a facet too.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

from polyface import limits
from polyface.errors import argument
from polyface.exact.bitsets import bitset
from polyface.junction.structure import Structure, positions
from polyface.runtime.graph_core import Graph


def refuse_too_many_facets(model: Structure) -> None:
    """Raise `LimitError` if the cycles alone give more facets than may be listed."""
    # No cycle gives more than this power, so small models need no search for them. Structural zeros void the bound.
    if 2 ** sum(model.shape) > limits.current().facets and not model.zeros:
        advice = f"That counts one family alone. {argument('facet_orbits', '--orbits')} may need far less."
        limits.require("facets", lifted_cycle_facet_count(model), "The polytope", advice)


def lifted_cycle_facet_count(model: Structure) -> int:
    """The most facets that one of the model's short cycles gives.

    >>> from polyface import Model
    >>> lifted_cycle_facet_count(Model("[ab][bc][ac]", {"a": 10, "b": 10, "c": 10}).key)
    533731324
    """
    splits = [2 ** (size - 1) - 1 for size in model.shape]
    counts = (2 ** (len(cycle) - 1) * math.prod(map(splits.__getitem__, cycle)) for cycle in _short_cycles(model))
    return max(counts, default=0)


def _short_cycles(model: Structure) -> Iterator[set[int]]:
    """The variables of the cycles in a minimum cycle basis, which have no chords, except the triangles in a term."""
    edges = sorted({pair for generator in model.generators for pair in itertools.combinations(positions(generator), 2)})
    for cycle in Graph(len(model.shape), edges).minimum_cycle_basis():
        variables = {end for edge in cycle for end in edges[edge]}
        if not model.holds(bitset(variables)):
            yield variables
