"""The maximum of the likelihood on a set of cells, found block by block. All this is in floating point."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from polyface import limits
from polyface.junction.cliques import Array
from polyface.junction.cover import Cover, Tables


class BlockFit(NamedTuple):
    """The fit of one block. That of the model is the product of these.

    Attributes
    ----------
    potentials
        Tables that add up to the logarithm of the block's probabilities, given its first separator.
    observed, marginals
        The shares of the cliques' cells in the data, and in the fit.
    theta
        The block's parameters, unless it is saturated.
    shortfall
        An estimate of how far the mean log-likelihood is below its supremum.
    """

    potentials: Tables
    observed: Tables
    marginals: Tables
    theta: Array | None
    shortfall: float


def fit_block(cover: Cover, cells: Tables, observed: Tables, goal: float = 0, start: Array | None = None) -> BlockFit:
    """Fit a block on some cells to the margins of clique tables that add up to 1; see `maximise` for the options."""
    first, clique = min(cells), cover.cliques[min(cells)]
    given = _log(cover.gathered(first, clique.up, observed[first]))[clique.up]
    if clique.is_saturated:
        return BlockFit({first: _log(observed[first]) - given}, observed, observed, None, 0.0)
    from polyface.junction.likelihood import Likelihood, maximise  # This imports scipy.

    likelihood = Likelihood(cover, cells)
    estimate, shortfall = maximise(likelihood, likelihood.means(observed), start=start, goal=goal)
    potentials = estimate.potentials | {first: estimate.potentials[first] - given}
    return BlockFit(potentials, observed, estimate.marginals, estimate.theta, shortfall)


def fit_blocks(cover: Cover, face: Tables, cells: Array, shares: Array) -> list[BlockFit]:
    """Fit every block on a facial set to the shares of some cells of the whole table."""
    fits = []
    for block in limits.track(cover.blocks, "Fitting the parts"):
        observed = {n: np.bincount(cover.cliques[n].numbers(cells), shares, cover.cliques[n].size) for n in block}
        fits.append(fit_block(cover, {number: face[number] for number in block}, observed))
    return fits


def potentials_of(fits: list[BlockFit]) -> Tables:
    """Tables that add up to log p on the facial set."""
    return {number: table for one in fits for number, table in one.potentials.items()}


def summed_at(cover: Cover, tables: Tables, cells: Array) -> Array:
    """The sum of some clique tables at each of some cells of the whole table."""
    sums = np.zeros(len(cells))
    for number, table in tables.items():
        limits.checkpoint()
        sums += table[cover.cliques[number].numbers(cells)]
    return sums


def _log(shares: Array) -> Array:
    """Empty cells are off the facial set, where any value will do."""
    return np.log(np.where(shares > 0, shares, 1))
