"""Check that no circle of imports has more than four files, and that no two modules have the same name.

Imports inside functions and under TYPE_CHECKING count. Run it with the package's name, by default polyface.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator

import grimp
import igraph

MOST_FILES = 4


def faults(package: str) -> Iterator[str]:
    """A description of each circle that is too large, with the imports that close it, and of each repeated name."""
    imports = grimp.build_graph(package, cache_dir=None)
    edges = [
        (module, other) for module in imports.modules for other in imports.find_modules_directly_imported_by(module)
    ]
    for circle in igraph.Graph.TupleList(sorted(edges), directed=True).connected_components("strong").subgraphs():
        if circle.vcount() > MOST_FILES:
            names = circle.vs["name"]
            closing = [" -> ".join(names[end] for end in circle.es[edge].tuple) for edge in circle.feedback_arc_set()]
            heading = f"A circle of imports has {len(names)} files: {', '.join(sorted(names))}. These imports close it:"
            yield "\n    ".join([heading, *closing])
    by_name = defaultdict(list)
    for module in sorted(imports.modules):
        if not imports.find_children(module):
            by_name[module.rpartition(".")[2]].append(module)
    yield from (
        f"The name {name} is used by {' and '.join(alike)}." for name, alike in by_name.items() if len(alike) > 1
    )


if __name__ == "__main__":
    sys.exit("\n".join(faults(sys.argv[1] if sys.argv[1:] else "polyface")) or None)
