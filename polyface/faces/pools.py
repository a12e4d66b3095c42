"""Choosing the cells that a programme looks at, where there are too many to take them all.

Floating point and chance only steer here: a poor choice costs another round, never a wrong answer.
"""

from __future__ import annotations

import numpy as np

from polyface import limits
from polyface.junction.cover import Cover, Tables

SMALL_POOL = 128
"""Cliques with no more cells than this, on average, are taken whole."""

_COOLING = (3, 6, 12, 24)


def size(cells: Tables) -> int:
    """The number of clique cells."""
    return sum(int(table.sum()) for table in cells.values())


def is_small(cells: Tables, draws: int) -> bool:
    """Whether a set is better taken whole than sampled."""
    return size(cells) <= max(draws, SMALL_POOL * len(cells))


def widened(cover: Cover, pool: Tables, slacks: Tables, depth: int, draws: int, random: np.random.Generator) -> Tables:
    """The pool, with a cell at which a `minimised` form has its least value, -depth, and others where it is low."""
    pool = with_draws(cover, pool, {number: (slack == 0).astype(float) for number, slack in slacks.items()}, 4, random)
    # A cell with more slack than the depth is not negative, and all cells outside the set are among those.
    heights = {number: (np.minimum(slack, depth) / depth).astype(float) for number, slack in slacks.items()}
    for cooling in _COOLING:
        chances = {number: np.exp(-cooling * height) * (height < 1) for number, height in heights.items()}
        pool = with_draws(cover, pool, chances, draws // (2 * len(_COOLING)) + 1, random)
    return pool


def with_draws(cover: Cover, pool: Tables, chances: Tables, draws: int, random: np.random.Generator) -> Tables:
    """Add the clique cells of random cells, each drawn from the first clique downwards."""
    drawn: Tables = {}
    for number, chance in chances.items():
        limits.checkpoint()
        cells = np.flatnonzero(chance)
        if not drawn:
            drawn[number] = random.choice(cells, draws, p=chance[cells] / chance.sum())
            continue
        up = cover.cliques[number].up
        cells = cells[np.argsort(up[cells], kind="stable")]
        given = cover.down[number][drawn[cover.parents[number]]]
        low, high = np.searchsorted(up[cells], given), np.searchsorted(up[cells], given, side="right")
        sums = np.r_[0, np.cumsum(chance[cells])]
        picks = np.searchsorted(sums, random.uniform(sums[low], sums[high]), side="right") - 1
        drawn[number] = cells[np.clip(picks, low, high - 1)]
    return {number: table | (np.bincount(drawn[number], minlength=len(table)) > 0) for number, table in pool.items()}
