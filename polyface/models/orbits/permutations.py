"""Orbits and stabilisers of a group of permutations of variables, from its generators."""

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from polyface import limits
from polyface.models.symmetry import Permutation


class Action(NamedTuple):
    """Where a group can take some variables: one image of them for each place, and generators of what stays put.

    The `stabiliser` permutes their positions in the list, not the variables themselves.
    """

    images: list[tuple[int, ...]]
    stabiliser: tuple[Permutation, ...]


def act(
    generators: Sequence[Permutation], variables: tuple[int, ...], place: Callable[[tuple[int, ...]], Hashable]
) -> Action:
    """The orbit of `place(variables)`, and its stabiliser by Schreier's lemma."""
    images, reached = [variables], {place(variables): variables}
    returns = set()
    for image in images:
        limits.checkpoint()
        for moved in sorted({tuple(map(generator.__getitem__, image)) for generator in generators} - {image}):
            known = reached.setdefault(place(moved), moved)
            if known is moved:
                images.append(moved)
            else:
                returns.add(_quotient(moved, known))
    return Action(images, _sifted(sorted(returns)))


def transversals(generators: Sequence[Permutation], base: Sequence[int]) -> Iterator[list[Permutation]]:
    """For each variable in turn, permutations that take it wherever it can go while those before it stay put."""
    for variable in base:
        images, generators = act(generators, tuple(range(len(base))), operator.itemgetter(variable))
        yield images


def _quotient(first: tuple[int, ...], second: tuple[int, ...]) -> Permutation:
    """The first, followed by the inverse of the second."""
    position = {image: index for index, image in enumerate(second)}
    return tuple(position[image] for image in first)


def _sifted(permutations: Iterable[Permutation]) -> tuple[Permutation, ...]:
    """Sims's filter: generators of the same group, no two of which agree on the first point that they move."""
    kept: dict[tuple[int, int], Permutation] = {}
    for permutation in permutations:
        limits.checkpoint()
        while move := next(((point, image) for point, image in enumerate(permutation) if point != image), None):
            permutation = _quotient(permutation, kept.setdefault(move, permutation))
    return tuple(kept.values())
