"""One chosen image for each orbit of vectors, and the orbit's size.

A vector is known here by its zeros: two that have the same zeros must be equal, as the slacks of extreme rays are.
Each point gets a colour from its pairs with those zeros. The chosen image is the one whose colours are least, first
on the base and then on all the points, and a search down the stabiliser chain finds it. For vectors that their zeros
do not determine, the colour of a point is the rank of its value.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polyface import limits
from polyface.geometry.symmetry.groups import PermutationGroup, Permutations, Vectors, orbit_labels
from polyface.geometry.symmetry.linear import Colours, mixed
from polyface.runtime.compiled import kernel, subroutine

Points = NDArray[np.int32]

_SLICE = 3 * 10**7
_HOPELESS = 10**9
_BLOCK_ENTRIES = 2**20
_wide: Any = np.int64  # numba would turn a mix of signed and unsigned words into a float
_LOW_HALF = 2**32 - 1
_NO_COLOURS = np.empty((0, 0), dtype=np.uint32)
_CHOICE, _BEST_POINT, _RANK = range(3)


class Canonicaliser:
    """Canonical images under a group that keeps `pair_colours`. An image is given as the bytes of its int64 entries.

    Without `pair_colours`, only `least_elements` and `stabiliser` can be used.
    """

    def __init__(self, group: PermutationGroup, pair_colours: Colours = _NO_COLOURS) -> None:
        self.order = group.order
        self._group = group
        self._pair_colours = pair_colours
        self._elements = np.vstack([np.empty((0, group.degree), np.int32), *(x.transversal for x in group.levels)])
        self._starts = np.cumsum([0, *(len(level.transversal) for level in group.levels)])
        targets = (level.transversal[:, level.point] for level in group.levels)
        self._targets = np.concatenate([np.empty(0, np.int32), *targets])
        # Row l weighs the points by their orbits under the levels from l on, which cannot change the weighted sum.
        self._weights = np.empty((len(group.levels), group.degree), dtype=np.uint32)
        for depth, level in enumerate(group.levels):
            labels = orbit_labels(level.generators, group.degree)
            self._weights[depth] = mixed(labels.astype(np.uint32)) | 1

    def orbits(self, vectors: Vectors) -> dict[bytes, int]:
        """The image and the size of each orbit that the vectors meet."""
        found: dict[bytes, int] = {}
        for images, factors in self._slices(vectors):
            for image, position in dict(zip(images, range(len(images)), strict=True)).items():
                if image not in found:
                    found[image] = self.order // math.prod(factors[position].tolist())
        return found

    def images(self, vectors: Vectors) -> list[bytes]:
        """The image of each vector."""
        return [image for images, _ in self._slices(vectors) for image in images]

    def least_elements(self, vectors: NDArray[Any]) -> Vectors:
        """For each of any vectors x, an element p such that ``x[p]`` is the same throughout the orbit of x."""
        points = np.broadcast_to(np.arange(vectors.shape[1]), vectors.shape)
        slices = self._slices(points, _value_colours(vectors))
        return as_vectors([element for elements, _ in slices for element in elements], vectors.shape[1])

    def stabiliser(self, vector: NDArray[Any]) -> PermutationGroup:
        """The elements that fix any vector. Random ones are collected until they generate a group of its order."""
        degree, random = len(vector), np.random.default_rng(0)
        images, factors = next(self._slices(np.arange(degree)[None, :], _value_colours(vector[None, :])))
        back, base = np.argsort(as_vectors(images, degree)[0]), [level.point for level in self._group.levels]
        found = PermutationGroup(degree, [], [])
        while found.order < math.prod(factors[0].tolist()):
            moves = self._group.random_elements(2, random)
            fixing = np.take_along_axis(moves, self.least_elements(vector[moves]), axis=1)[:, back]
            found = PermutationGroup.generated_by([*found.generators, *fixing], degree, base)
        return found

    def _slices(self, vectors: Vectors, given: Colours = _NO_COLOURS) -> Iterator[tuple[list[bytes], Vectors]]:
        depth, degree = len(self._starts) - 1, vectors.shape[1]
        colours, path = np.empty(degree, dtype=np.uint32), np.empty((3, depth), dtype=np.int64)
        products = np.tile(np.arange(degree, dtype=np.int32), (depth + 2, 1))
        while len(vectors):
            limits.checkpoint()
            images = np.array(vectors[: _BLOCK_ENTRIES // degree + 1], dtype=np.int64, order="C")
            factors = np.empty((len(images), depth), dtype=np.int64)
            chain = self._elements, self._targets, self._starts, self._weights
            scratch = colours, products, path, images[0].copy()
            done = _canonicalise(images, factors, given, self._pair_colours, *chain, *scratch)
            yield images[:done].view(f"V{8 * degree}").ravel().tolist(), factors
            vectors, given = vectors[done:], given[done:]


def as_vectors(images: list[bytes], degree: int) -> Vectors:
    """Canonical images as the rows of a matrix."""
    return np.frombuffer(bytearray().join(images), dtype=np.int64).reshape(len(images), degree)


def _value_colours(vectors: NDArray[Any]) -> Colours:
    """Colours that are equal in a row just where its values are, and do not depend on the order of the points."""
    order = np.argsort(vectors, axis=1)
    ascending = np.take_along_axis(vectors, order, axis=1)
    ranks = np.zeros(vectors.shape, dtype=np.uint32)
    np.put_along_axis(ranks, order[:, 1:], np.cumsum(ascending[:, 1:] != ascending[:, :-1], axis=1), axis=1)
    return mixed(ranks)


@subroutine
def _colour(vectors: Vectors, index: int, pair_colours: Colours, colours: Colours) -> None:
    """Sum over the zeros or over the rest, whichever are fewer. The top bit says which of the two a point is."""
    degree, zeros = len(colours), 0
    for point in range(degree):
        colours[point] = 0
        zeros += vectors[index, point] == 0
    for other in range(degree):
        if (vectors[index, other] == 0) == (2 * zeros < degree):
            for point in range(degree):
                colours[point] += pair_colours[other, point]
    for point in range(degree):
        hashed = np.uint32((colours[point] ^ colours[point] >> 15) * 0x2C1B3C6D)
        common = (vectors[index, point] == 0) != (2 * zeros < degree)
        colours[point] = (hashed ^ hashed << 13 & 0xFFFFFFFF) >> 1 | np.int64(common) << 31


@subroutine
def _rank(
    colours: Colours, products: Permutations, level: int, targets: Points, starts: Vectors, weights: Colours
) -> int:
    """A number that alike nodes share: a hash of all the colours, and in its low half the least colour on offer."""
    total, least = 0, _LOW_HALF
    for point in range(len(colours)):
        total += _wide(colours[np.uint32(products[level, point])]) * _wide(weights[level, point])
    for element in range(starts[level], starts[level + 1]):
        least = min(least, _wide(colours[np.uint32(products[level, np.uint32(targets[element])])]))
    return total >> 32 << 32 | least


@subroutine
def _compare(colours: Colours, products: Permutations) -> int:
    """The sign of the leaf's colours against the best leaf's."""
    for point in range(len(colours)):
        here, best = colours[products[-2, point]], colours[products[-1, point]]
        if here != best:
            return -1 if here < best else 1
    return 0


@subroutine
def _root(parents: Vectors, point: int) -> int:
    while parents[point] != point:
        parents[point] = parents[parents[point]]
        point = parents[point]
    return point


@subroutine
def _search(
    colours: Colours,
    elements: Permutations,
    targets: Points,
    starts: Vectors,
    weights: Colours,
    products: Permutations,
    path: Vectors,
    parents: Vectors,
    factors: Vectors,
) -> int:
    """Leave the best element in the last row of `products`, and return the work done.

    Row l of `products` is the product of the choices above level l. A leaf that equals the best one reveals a
    symmetry of the vector, whose cycles are joined in the forest `parents`. Choices that leave the best path for a
    point joined to its own are skipped, and counted in `factors`, whose product is then the stabiliser's order.
    """
    depth, degree = len(factors), len(colours)
    level = work = 0
    known = fork = 0  # The levels of the best path that are known, leaf included; and those that this path shares.
    descending = True
    while level >= 0:
        work += degree
        if work > _HOPELESS:
            raise OverflowError
        if level == depth:
            sign = _compare(colours, products) if known > depth else -1
            level, descending = level - 1, False
            if sign < 0:
                known, fork = depth + 1, depth
                for point in range(degree):
                    products[-1, point], parents[point] = products[depth, point], point
                for above in range(depth):
                    factors[above] = 1
                    path[_BEST_POINT, above] = products[above, targets[path[_CHOICE, above]]]
            elif sign == 0:
                for point in range(degree):
                    parents[_root(parents, products[depth, point])] = _root(parents, products[-1, point])
                level = fork
                factors[level] += 1
            continue
        if descending:
            rank = _rank(colours, products, level, targets, starts, weights)
            if level < known and rank > path[_RANK, level]:
                level, descending = level - 1, False
                continue
            if level >= known or rank < path[_RANK, level]:
                path[_RANK, level], known = rank, level + 1
            path[_CHOICE, level] = starts[level] - 1
        fork, descending = min(fork, level), False
        for element in range(path[_CHOICE, level] + 1, starts[level + 1]):
            target = products[level, np.uint32(targets[element])]
            if colours[np.uint32(target)] != path[_RANK, level] & _LOW_HALF:
                continue
            if known > depth and level == fork and _root(parents, target) == _root(parents, path[_BEST_POINT, level]):
                factors[level] += 1
                continue
            path[_CHOICE, level], descending = element, True
            for point in range(degree):
                products[level + 1, point] = products[level, np.uint32(elements[element, point])]
            break
        level += 1 if descending else -1
    return work


@kernel
def _canonicalise(
    vectors: Vectors,
    factors: Vectors,
    given: Colours,
    pair_colours: Colours,
    elements: Permutations,
    targets: Points,
    starts: Vectors,
    weights: Colours,
    colours: Colours,
    products: Permutations,
    path: Vectors,
    spare: Vectors,
) -> int:
    """Replace vectors by their images for one slice of work, and return how many. Colours may be `given`."""
    work = 0
    for index in range(len(vectors)):
        if work > _SLICE:
            return index
        if len(given):
            for point in range(len(colours)):
                colours[point] = given[index, point]
        else:
            _colour(vectors, index, pair_colours, colours)
        work += pair_colours.size // 16 + _search(
            colours, elements, targets, starts, weights, products, path, spare, factors[index]
        )
        for point in range(len(spare)):
            spare[point] = vectors[index, np.uint32(products[-1, point])]
        for point in range(len(spare)):
            vectors[index, point] = spare[point]
    return len(vectors)
