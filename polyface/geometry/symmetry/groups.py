"""Permutation groups as stabiliser chains."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polyface import limits

Permutation = NDArray[np.int32]
Permutations = NDArray[np.int32]
Vectors = NDArray[np.int64]

_ELEMENTS_AT_ONCE = 16


@dataclass(frozen=True, eq=False)
class Level:
    """A base point, and for each point of its orbit one element that sends it there and fixes the earlier base."""

    point: int
    generators: tuple[Permutation, ...]
    transversal: Permutations

    @classmethod
    def of(cls, point: int, generators: Sequence[Permutation], degree: int) -> Level:
        """The level of a point under the group that these generate."""
        elements = {point: np.arange(degree, dtype=np.int32)}
        orbit = [point]
        for reached in orbit:
            for generator in generators:
                if (image := generator.item(reached)) not in elements:
                    elements[image] = generator[elements[reached]]
                    orbit.append(image)
        limits.checkpoint()
        return cls(point, tuple(generators), np.array(list(elements.values())))

    def with_generator(self, generator: Permutation) -> Level:
        generators = (*self.generators, generator)
        if (self.positions[generator[self.transversal[:, self.point]]] >= 0).all():
            return Level(self.point, generators, self.transversal)
        return Level.of(self.point, generators, len(generator))

    @cached_property
    def inverses(self) -> Permutations:
        inverses = np.empty_like(self.transversal)
        np.put_along_axis(inverses, self.transversal, self.transversal[:1], axis=1)
        return inverses

    @cached_property
    def positions(self) -> NDArray[np.intp]:
        """For each point, the element that sends the base point there, or -1."""
        positions = np.full(self.transversal.shape[1], -1)
        positions[self.transversal[:, self.point]] = np.arange(len(self.transversal))
        return positions


class PermutationGroup:
    """A group of permutations of 0, ..., degree - 1. Each element is one product of an element from every level.

    Examples
    --------
    >>> square = PermutationGroup.generated_by([[1, 2, 3, 0], [0, 3, 2, 1]], degree=4)
    >>> square.order
    8
    """

    def __init__(self, degree: int, generators: Iterable[Permutation], levels: Iterable[Level]) -> None:
        self.degree = degree
        self.generators = tuple(generators)
        self.levels = tuple(level for level in levels if len(level.transversal) > 1)

    @classmethod
    def generated_by(
        cls, generators: Iterable[Any], degree: int, base: Sequence[int] | None = None
    ) -> PermutationGroup:
        """The group that permutations generate, by the Schreier–Sims method.

        It is faster given a `base`: points that only the identity fixes all of.
        """
        limits.require("entries", degree**2, "A permutation group")
        points = np.arange(degree) if base is None else np.array(base)
        given = [np.array(generator, dtype=np.int32) for generator in generators]
        levels = [Level.of(point, [], degree) for point in points.tolist()]

        def add(element: Permutation, first: int) -> int:
            """Give an element to the levels from `first` to the one whose point it moves, and return that one."""
            last = int(np.argmax(element[points] != points))
            for depth in range(first, last + 1):
                levels[depth] = levels[depth].with_generator(element)
            return last

        depth = max((add(element, 0) for element in given if (element[points] != points).any()), default=-1)
        while depth >= 0:
            missing = _missing_element(levels[depth:])
            depth = depth - 1 if missing is None else add(missing, depth + 1)
        return cls(degree, given, levels)

    def __repr__(self) -> str:
        return f"<A group of {self.order:,} permutations of {self.degree} points>"

    @cached_property
    def order(self) -> int:
        """The number of elements."""
        return math.prod(len(level.transversal) for level in self.levels)

    def random_elements(self, count: int, random: np.random.Generator) -> Permutations:
        """Independent and uniform elements."""
        elements = np.tile(np.arange(self.degree, dtype=np.int32), (count, 1))
        for level in reversed(self.levels):
            elements = level.transversal[random.integers(len(level.transversal), size=(count, 1)), elements]
        return elements

    @cached_property
    def _first_elements(self) -> Permutations:
        return self.random_elements(_ELEMENTS_AT_ONCE, np.random.default_rng(0))

    def endless_elements(self) -> Iterator[Permutation]:
        """Uniform elements, of which the first are kept for the next call."""
        yield from self._first_elements
        random = np.random.default_rng(1)
        while True:
            yield from self.random_elements(_ELEMENTS_AT_ONCE, random)


def orbit_labels(generators: Sequence[NDArray[Any]], degree: int) -> NDArray[np.intp]:
    """For each point, the least point of its orbit."""
    labels = np.arange(degree)
    while True:
        limits.checkpoint()
        previous = labels.copy()
        for generator in generators:
            np.minimum(labels, labels[generator], out=labels)
            labels[generator] = np.minimum(labels, labels[generator])
        if np.array_equal(labels := labels[labels], previous):
            return labels


def _missing_element(levels: Sequence[Level]) -> Permutation | None:
    """A Schreier generator of the first level that the later ones cannot make, sifted as far as it goes."""
    points = np.array([level.point for level in levels])
    transversal = levels[0].transversal
    for generator in levels[0].generators:
        limits.checkpoint()
        # The images of the base decide, so only a failure is worked out on all the points.
        images = generator[transversal[:, points]]
        for depth, level in enumerate(levels):
            if len(level.transversal) > 1:
                images = level.inverses[np.maximum(level.positions[images[:, depth, None]], 0), images]
        if (failed := (images != points).any(axis=1)).any():
            element = generator[transversal[failed.argmax()]]
            for level in levels:
                if (position := level.positions[element[level.point]]) < 0:
                    return element
                element = level.inverses[position][element]
    return None
