"""One round of the search on a whole block of the tree."""

from __future__ import annotations

import numpy as np

from polyface import limits
from polyface.faces import guides, pools, witnesses
from polyface.junction.cover import Cover, Tables
from polyface.junction.weights import Weights
from polyface.runtime import blas, isolation

_SLOW_PARAMETERS = 1200
"""Past this, single calls into LAPACK and FLINT take seconds, and only a child process can be stopped in time."""

_NEARBY_LAYERS = 1.5

_PATIENCE = 2
"""After this many rounds without progress, the guide is no longer relied on for the form."""


def play(cover: Cover, reached: Tables, possible: Tables, gap: int, setbacks: int) -> tuple[Weights, Weights]:
    """A move and a form, either of which may be empty, that should narrow the `gap` in dimension between two sets.

    Each of the `setbacks`, the rounds that did not, doubles the sample; so the last resort is to take all cells.
    """
    # 2d random vectors surround the origin of d-space only half the time. On a long tree the cliques of different
    # draws recombine, so the draws need only close the part of the gap that lies within a few cliques' width.
    width = sum(len(cover.cliques[number].variables) for number in possible) / len(possible)
    draws = (int(3 * gap * min(1, _NEARBY_LAYERS * width / len(possible))) + 20) << setbacks
    arguments = cover, reached, possible, draws, setbacks >= _PATIENCE
    if sum(map(len, cover.parameters_in(possible).values())) > _SLOW_PARAMETERS:
        return isolation.run_in_child(_play, *arguments)
    return _play(*arguments)


@blas.one_thread()  # a child process starts with the default
def _play(cover: Cover, reached: Tables, possible: Tables, draws: int, persist: bool) -> tuple[Weights, Weights]:
    if pools.is_small({number: possible[number] & ~reached[number] for number in possible}, draws):
        return witnesses.move_and_form(cover, reached, possible)
    guide, random = guides.Guide(cover, reached, possible), np.random.default_rng(draws)
    if form := guide.form():
        return {}, form
    pool = pools.with_draws(cover, reached, guide.chances(random), draws, random)
    if persist:  # the guide's draws avoid the cells off the face, which the form must see
        evenly = {number: table.astype(float) for number, table in possible.items()}
        pool = pools.with_draws(cover, pool, evenly, draws, random)
    with limits.stage("Linear programmes") as advance:
        while True:
            move, form = witnesses.move_and_form(cover, reached, pool)
            lowest, slacks = cover.minimised(form, possible)
            if lowest == 0 or not persist:
                return move, (form if lowest == 0 else {})
            pool = pools.widened(cover, pool, slacks, -lowest, draws, random)
            advance(1)
