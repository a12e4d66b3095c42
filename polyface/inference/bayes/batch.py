"""The closed forms of many decomposable models at once, with the loops over the models inside numpy."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from polyface import limits
from polyface.models.model import Model

_MOST_VARIABLES = 63
_MODELS_AT_ONCE = 4096


def glued_sums(models: Sequence[Model], term: Callable[[int], float]) -> list[float | None]:
    """For each decomposable model, Σ term(clique) - Σ term(separator), where sets are bitsets and term(0) is 0.

    A model that is left to be done singly gets None. All the models have the same variables.

    >>> glued_sums([Model("[ab][bc]"), Model("[ab][bc][ac]")], lambda bits: bits.bit_count() ** 2)
    [7.0, None]
    """
    if len(models[0].variables) > _MOST_VARIABLES:
        return [None] * len(models)
    sums: list[float | None] = []
    for start in limits.track(range(0, len(models), _MODELS_AT_ONCE), "Scoring decomposable models"):
        # A decomposable model has no more cliques than variables, so the rest need no room here.
        generators = [model.generator_bits[: _MOST_VARIABLES + 1] for model in models[start : start + _MODELS_AT_ONCE]]
        cliques = np.array(list(itertools.zip_longest(*generators, fillvalue=0)), dtype=np.int64).T
        separators, decomposable = _separators(cliques)
        decomposable &= np.count_nonzero(cliques, axis=1) <= _MOST_VARIABLES
        sets, where = np.unique(np.stack([cliques, separators]) * decomposable[:, None], return_inverse=True)
        above, below = np.array([term(bits) for bits in sets.tolist()], dtype=float)[where]
        totals = (above - below).sum(axis=1).tolist()
        sums += [total if found else None for total, found in zip(totals, decomposable.tolist(), strict=True)]
    return sums


def _separators(cliques: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """`polyface.junction.structure.running_order` on each row: the cliques' separators, and whether it succeeds."""
    rows = np.arange(len(cliques))
    separators, placed = np.zeros_like(cliques), np.zeros(cliques.shape, dtype=bool)
    seen, succeeds = np.zeros(len(cliques), dtype=np.int64), np.ones(len(cliques), dtype=bool)
    for _ in range(cliques.shape[1]):
        chosen = np.where(placed, 0, 1 + np.bitwise_count(cliques & seen[:, None])).argmax(axis=1)
        separator = cliques[rows, chosen] & seen
        succeeds &= (separator == 0) | (placed & (separator[:, None] & ~cliques == 0)).any(axis=1)
        separators[rows, chosen], placed[rows, chosen] = separator, True
        seen |= cliques[rows, chosen]
    return separators, succeeds
