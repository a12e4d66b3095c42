"""igraph's compiled core, without its Python package.

The package imports matplotlib wherever that is installed, and takes fifty times as long to load as the core, which has
all the algorithms. `Graph` is ``igraph.GraphBase``: it is made from a number of vertices and a list of edges.
"""

import importlib.abc
import importlib.machinery
import importlib.util
import sys
from array import array
from collections.abc import Hashable, Sequence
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


class ColouredGraph:
    """A graph whose vertices have colours, which may be any values that sort. Its symmetries keep the colours.

    >>> square = ColouredGraph("aabb", [(0, 1), (1, 2), (2, 3), (3, 0)])
    >>> square.automorphism_count(), square.automorphisms()
    (2, [[1, 0, 3, 2]])
    """

    def __init__(self, colours: Sequence[Any], edges: Sequence[tuple[int, int]]) -> None:
        self._palette = tuple(sorted(set(colours)))
        number = {colour: position for position, colour in enumerate(self._palette)}
        self._colours = [number[colour] for colour in colours]
        self._graph = Graph(len(colours), edges)

    def automorphisms(self) -> list[list[int]]:
        """Generators of the group of symmetries, each as the images of the vertices."""
        return self._search(self._graph.automorphism_group)

    def automorphism_count(self) -> int:
        """The order of that group."""
        return self._search(self._graph.count_automorphisms)

    def canonical_form(self) -> Hashable:
        """A value that two graphs share exactly when they are isomorphic. It is not for storing."""
        order = self._search(self._graph.canonical_permutation)
        edges = sorted(self._graph.permute_vertices(order).get_edgelist())
        ends = array("i", [end for edge in edges for end in edge]).tobytes()
        return self._palette, tuple(self._colours[vertex] for vertex in order), ends

    def _search(self, method: Any) -> Any:
        try:
            return method(color=self._colours)
        except SystemError as error:  # igraph's way of passing on a timeout or a Ctrl-C
            raise (error.__cause__ or error) from None
