"""The exact geometry of hierarchical log-linear models, and of any rational polyhedron.

The public names are listed in ``__init__.pyi`` and imported on first use, so that the command starts at once.
"""

import sys

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

if sys.modules.keys() & {"hypothesis", "pytest"}:
    # Hypothesis fails an example that takes 0.2 s, so a test's first call must not be the one that imports these.
    for _name in ("Model", "Polytope"):
        __getattr__(_name)
