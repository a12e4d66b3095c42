"""Some of the extreme rays of a cone that has too many rows for its symmetries to be found."""

import heapq
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from polyface.exact import IntMatrix, words
from polyface.exact.wide import Arithmetic
from polyface.geometry.hull import flips
from polyface.geometry.hull.elimination import rays_tight_on
from polyface.geometry.hull.known_rays import incidence
from polyface.geometry.hull.simplex import some_ray
from polyface.geometry.hull.symmetric_engine import some_orbits
from polyface.geometry.symmetry import Configuration

_MOST_TIGHT_ROWS = 2048
_ORBITS_OF_EDGES = 48
_EDGES_A_RAY = 128


def sampled_rays(rows: IntMatrix, start: NDArray[np.bool_]) -> Iterator[NDArray[np.bool_]]:
    """Walk from a ray on which the rows `start` are tight, and yield at each step the tight rows of some neighbours.

    Most rays have few tight rows, but a random edge nearly always leads to one with many. So each step starts from the
    new ray with the fewest, and takes as many of its edges from each orbit under its own cone's symmetries.
    """
    arithmetic, random = Arithmetic(rows), np.random.default_rng(0)
    first = some_ray(arithmetic, np.flatnonzero(start).tolist(), int(start.argmin()))
    seen = set() if first is None else set(words.as_keys(first))
    waiting = [(incidence(key), key) for key in seen]
    while waiting and waiting[0][0] <= _MOST_TIGHT_ROWS:
        (corner,) = flips.corners(rows, [heapq.heappop(waiting)[1]])
        known = some_orbits(Configuration(corner.rows), _ORBITS_OF_EDGES)
        keys = sorted(known.sizes, key=incidence)[:_ORBITS_OF_EDGES]
        moves = known.cone.group.random_elements(_EDGES_A_RAY // len(keys), random)
        edges = rays_tight_on(corner.rows, words.packed(known.tight(keys)[:, moves].reshape(-1, len(corner.rows))))
        found = flips.far_ends(arithmetic, [(corner, edges)])
        yield words.unpacked(found)[:, : len(rows)]
        for key in set(words.as_keys(found)) - seen:
            seen.add(key)
            heapq.heappush(waiting, (incidence(key), key))
