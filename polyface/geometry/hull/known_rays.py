"""What is known so far of one cone's extreme rays, by orbit."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from functools import cached_property
from itertools import islice

import numpy as np

from polyface import exact, limits
from polyface.geometry.hull.elimination import Integers, small
from polyface.geometry.hull.flips import slacks_of
from polyface.geometry.symmetry import Configuration, PermutationGroup
from polyface.geometry.symmetry.canonical import Canonicaliser, as_vectors
from polyface.geometry.symmetry.images import orbit

_BLOCK_ENTRIES = 2**16
_PARTS_A_TURN = 32


class KnownRays:
    """Orbits under all the linear symmetries of the rows. An orbit's key is its canonical slack, as bytes.

    An orbit is *explored* once all the neighbours of its rays are known, and *waiting* until then.

    Attributes
    ----------
    sizes
        The size of every known orbit.
    waiting
        The waiting orbits, by their number of tight rows.
    too_hard
        Orbits on which the double description has used up its budget.
    complete
        Whether it is proved that there is no other orbit.
    """

    def __init__(self, cone: Configuration) -> None:
        self.cone = cone
        self.sizes: dict[bytes, int] = {}
        self.waiting: dict[int, dict[bytes, None]] = {}
        self.too_hard: set[bytes] = set()
        self.ray_count = self.waiting_ray_count = self.explored_count = 0
        self.complete = False

    @cached_property
    def canonicaliser(self) -> Canonicaliser:
        return Canonicaliser(self.cone.group, self.cone.pair_colours)

    def slacks(self, keys: Iterable[bytes]) -> Integers:
        return as_vectors(list(keys), len(self.cone.rows))

    def rays(self, slacks: Integers) -> Integers:
        """The primitive rays that have these slacks."""
        return small(self.cone.vectors_with(slacks[:, self.cone.basis]))

    def all_rays(self) -> Integers:
        """Every ray of every orbit, sorted."""
        blocks = [np.empty((0, self.cone.rows.shape[1]), dtype=np.int16)]
        for slack, size in zip(self.slacks(self.sizes), self.sizes.values(), strict=True):
            values = orbit(self.cone.group, slack, size)[:, self.cone.basis]
            for block in np.array_split(values, values.size // _BLOCK_ENTRIES + 1):
                limits.checkpoint()
                rays = self.cone.vectors_with(block.astype(np.int64))
                # Sorting is bound by memory, so it is several times faster on narrow numbers.
                blocks.append(rays.astype(np.int16) if exact.largest_entry(rays) < 2**14 else rays)
        return exact.integer_matrix(exact.sorted_rows(np.vstack(blocks)), blocks[0].shape[1])

    def add(self, orbits: dict[bytes, int]) -> None:
        """Take note of some orbits."""
        for key in [key for key in orbits if key not in self.sizes]:
            self.waiting.setdefault(incidence(key), {})[key] = None
            self.sizes[key] = orbits[key]
            self.ray_count += orbits[key]
            self.waiting_ray_count += orbits[key]

    def add_rays(self, rays: Integers) -> None:
        """Take note of the orbits of some extreme rays."""
        self.add(self.canonicaliser.orbits(slacks_of(self.cone.rows, rays)))

    def is_waiting(self, key: bytes) -> bool:
        return key in self.waiting.get(incidence(key), ())

    def mark_explored(self, key: bytes) -> None:
        alike = self.waiting[incidence(key)]
        del alike[key]
        self.explored_count += 1
        self.waiting_ray_count -= self.sizes[key]
        if not alike:
            del self.waiting[incidence(key)]

    def split(self, subgroup: PermutationGroup) -> dict[bytes, int]:
        """The orbits of the same rays under a subgroup.

        From the parts of an orbit that are known, take random steps until the parts' sizes add up to the orbit's.
        Chance decides only how long that takes. A step is an element of the subgroup and then a generator of the
        group: unlike a uniform element, that has a fair chance of reaching a part that is tiny.
        """
        group, degree = self.cone.group, len(self.cone.rows)
        if subgroup.order == group.order:
            return self.sizes
        canonicaliser = Canonicaliser(subgroup, self.cone.pair_colours)
        random = np.random.default_rng(0)
        generators = np.array(group.generators)
        parts: dict[bytes, int] = {}
        for slack, missing in zip(self.slacks(self.sizes), self.sizes.values(), strict=True):
            images, queue = slack[None, :], deque[bytes]()
            while True:
                new = {key: size for key, size in canonicaliser.orbits(images).items() if key not in parts}
                parts |= new
                limits.require("entries", len(parts) * degree, "The list of orbits")
                if not (missing := missing - sum(new.values())):
                    break
                # New parts go first, and each goes to the back once it has had a turn.
                queue.extendleft(new)
                turn = list(islice(queue, _PARTS_A_TURN))
                queue.rotate(-len(turn))
                steps = np.take_along_axis(subgroup.random_elements(len(generators), random), generators, axis=1)
                images = self.slacks(turn)[:, steps].reshape(-1, degree)
        return parts


def incidence(key: bytes) -> int:
    """The number of tight rows."""
    slack = np.frombuffer(key, dtype=np.int64)
    return len(slack) - int(np.count_nonzero(slack))
