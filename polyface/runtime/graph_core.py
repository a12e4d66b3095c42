"""igraph's compiled core, without its Python package.

The package imports matplotlib wherever that is installed, and takes fifty times as long to load as the core, which has
all the algorithms. `Graph` is ``igraph.GraphBase``: it is made from a number of vertices and a list of edges.
"""

import importlib.abc
import importlib.machinery
import importlib.util
import sys
from collections.abc import Iterable, Sequence
from types import ModuleType
from typing import Any

_CORE = "igraph._igraph"


class _HandOver(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Gives the core to a later ``import igraph``, since it cannot be loaded twice."""

    def __init__(self, core: ModuleType) -> None:
        self._core = core

    def find_spec(self, name: str, *_: Any, **__: Any) -> importlib.machinery.ModuleSpec | None:
        return importlib.machinery.ModuleSpec(name, self) if name == _CORE else None

    def create_module(self, _: importlib.machinery.ModuleSpec) -> ModuleType:
        return self._core

    def exec_module(self, _: ModuleType) -> None:
        pass


def _core() -> ModuleType:
    package = None if "igraph" in sys.modules else importlib.util.find_spec("igraph")
    spec = package and importlib.machinery.PathFinder.find_spec(_CORE, package.submodule_search_locations)
    if not (spec and spec.loader):
        return importlib.import_module(_CORE)
    spec.loader.exec_module(core := importlib.util.module_from_spec(spec))
    sys.modules.pop(_CORE, None)  # left there, it would never become an attribute of the package
    sys.meta_path.insert(0, _HandOver(core))
    return core


Graph: Any = _core().GraphBase


def automorphism_count(colours: Sequence[int], edges: Iterable[tuple[int, int]]) -> int:
    """The number of permutations of a graph's vertices that keep their colours and the edges.

    >>> automorphism_count([0, 0, 0, 0], [(0, 1), (1, 2), (2, 3), (3, 0)])
    8
    """
    return _searched(Graph(len(colours), list(edges)).count_automorphisms, colours)


def canonical_form(
    colours: Sequence[int], edges: Iterable[tuple[int, int]]
) -> tuple[tuple[int, ...], tuple[tuple[int, int], ...]]:
    """The colours and edges in a numbering that is the same for all isomorphic graphs. It is not for storing.

    >>> canonical_form([5, 5, 7], [(0, 2)]) == canonical_form([7, 5, 5], [(2, 0)]) != canonical_form([7, 5, 5], [(1, 2)])
    True
    """
    graph = Graph(len(colours), list(edges))
    canonical = graph.permute_vertices(order := _searched(graph.canonical_permutation, colours))
    return tuple(colours[vertex] for vertex in order), tuple(sorted(canonical.get_edgelist()))


def _searched(search: Any, colours: Sequence[int]) -> Any:
    """igraph's searches wrap a timeout or a Ctrl-C in a `SystemError`."""
    try:
        return search(color=list(colours))
    except SystemError as error:
        raise (error.__cause__ or error) from None
