"""Graphs, as users bring them, to their cliques."""

from collections.abc import Iterable, Mapping
from typing import Any

import igraph

from polyface import limits
from polyface.errors import InputError


def cliques_of(graph: Any, variables: Iterable[object] = ()) -> list[list[str]]:
    """The maximal cliques of an igraph or networkx graph, a mapping to neighbours, or a list of edges.

    Any of the `variables` that the graph lacks is an isolated vertex.
    """
    if isinstance(graph, igraph.Graph):
        names = graph.vs["name"] if "name" in graph.vs.attributes() else range(graph.vcount())
        graph = {name: [names[other] for other in graph.neighbors(vertex)] for vertex, name in enumerate(names)}
    graph = getattr(graph, "adj", graph)
    if isinstance(graph, Mapping):
        # A loop keeps a variable that has no neighbours.
        graph = [(variable, other) for variable, neighbours in graph.items() for other in (variable, *neighbours)]
    try:
        edges = [(str(one), str(other)) for one, other in graph]
    except (TypeError, ValueError):
        raise InputError("A graph's edges must be pairs of variables, such as [('a', 'b'), ('b', 'c')].") from None
    edges += [(str(variable), str(variable)) for variable in variables]
    if not edges:
        return []
    simple = igraph.Graph.TupleList(edges).simplify()
    cliques = simple.maximal_cliques(max_results=limits.current().parameters + 1)
    limits.require("parameters", len(cliques), "The graph")
    return [simple.vs[clique]["name"] for clique in cliques]
