"""The search for the moves and the form that settle a face. Nothing here is trusted: `proof` checks what it finds.

Two sets close in on the facial set: the cells *reached* by moves, and those that no form has ruled out, which are
still *possible*. They need not meet. Once their dimensions agree, the possible cells are the facial set.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from polyface import limits
from polyface.models.faces import guides, pools, spans, witnesses
from polyface.models.faces.cover import Cover, Tables
from polyface.models.faces.weights import Weights, added, stacked

WINDOW_CELLS = 600
"""The first windows of a long block have about this many clique cells."""


class Search:
    """The state of one search, which `run` finishes."""

    def __init__(self, cover: Cover, reached: Tables, possible: Tables) -> None:
        self._cover = cover
        self._reached = {number: table.copy() for number, table in reached.items()}
        self._possible = dict(possible)
        self._moves: list[Weights] = []
        self._random = np.random.default_rng(0)

    def run(self) -> tuple[list[Weights], Weights]:
        """The moves, in order, and the form. Blocks meet in margins that the data fix, so each is settled alone."""
        forms = [self._settle(block) for block in limits.track(self._cover.blocks, "Locating the face")]
        return self._moves, added(*forms)

    def _settle(self, block: list[int]) -> Weights:
        form: Weights = {}
        budget, setbacks, gap = WINDOW_CELLS, 0, self._gap(block)
        while gap:
            possible = _on(self._possible, block)
            if pools.is_small(possible) and 2 * budget < pools.size(possible):
                cut = self._sweep(block, budget)
            else:
                cut = self._close(block, (2 * gap + 20) << setbacks, persist=setbacks > 1)
            if cut:
                self._possible |= self._cover.tight(self._cover.minimised(cut, possible)[1])
                form = stacked(form, cut)
            gap, before = self._gap(block), gap
            budget *= 2 if 2 * gap > before else 1
            setbacks += gap == before
        return form

    def _undecided(self, piece: Iterable[int]) -> int:
        return sum(int((self._possible[number] & ~self._reached[number]).sum()) for number in piece)

    def _gap(self, block: list[int]) -> int:
        """By how much the dimensions of the two sets differ."""
        if not self._undecided(block):
            return 0
        outer, inner = (spans.dimension(self._cover, _on(cells, block)) for cells in (self._possible, self._reached))
        return outer - inner

    def _follow(self, move: Weights) -> None:
        gained = {n: [i for i in table if not self._reached[n][i]] for n, table in move.items()}
        if any(gained.values()):
            self._moves.append(move)
            for number, cells in gained.items():
                self._reached[number][cells] = True

    # A whole block

    def _close(self, block: list[int], draws: int, *, persist: bool) -> Weights:
        """Narrow the gap on a whole block, by one programme if it is small, and otherwise on a sample of its cells."""
        cover, possible, reached = self._cover, _on(self._possible, block), _on(self._reached, block)
        if pools.is_small({number: possible[number] & ~reached[number] for number in block}, draws):
            return self._decide(block, possible, draws)
        guide = guides.Guide(cover, reached, possible)
        if form := guide.form():
            return form
        pool = pools.with_draws(cover, reached, guide.chances(self._random), draws, self._random)
        if persist:
            return self._decide(block, pool, draws)
        self._follow(witnesses.move_and_form(cover, reached, pool)[0])
        return {}

    def _decide(self, block: list[int], pool: Tables, draws: int) -> Weights:
        """Decide every cell of a pool. It grows by the cells at which the programme's form is negative, till none is."""
        possible = _on(self._possible, block)
        with limits.stage("Linear programmes") as advance:
            while True:
                move, form = witnesses.move_and_form(self._cover, _on(self._reached, block), pool)
                self._follow(move)
                lowest, slacks = self._cover.minimised(form, possible)
                if lowest == 0:
                    return form
                pool = pools.widened(self._cover, pool, slacks, -lowest, draws, self._random)
                advance(1)

    # Along the tree

    def _sweep(self, block: list[int], budget: int) -> Weights:
        """Look for moves, and then for forms, that lie inside small windows of the tree."""
        for window in limits.track(self._windows(block, budget), "Moves along the junction tree"):
            reached, pool = _on(self._reached, window), _on(self._possible, window)
            self._follow(witnesses.move_and_form(self._cover, reached, pool, sealed=True)[0])
        forms = [
            witnesses.move_and_form(self._cover, _on(self._reached, window), _on(self._possible, window))[1]
            for window in limits.track(self._windows(block, budget), "Forms along the junction tree")
        ]
        return added(*forms)

    def _windows(self, block: list[int], budget: int) -> Iterator[list[int]]:
        """Connected pieces of about `budget` cells, such that each undecided clique is well inside one of them."""
        members, served = set(block), set()
        for centre in block:
            if centre in served or not self._undecided([centre]):
                continue
            window, cells = [centre], 0
            for position, number in enumerate(window):
                cells += int(self._possible[number].sum())
                if position == 0 or 2 * cells <= budget:
                    served.add(number)
                if cells >= budget:
                    break
                neighbours = [self._cover.parents[number], *self._cover.children[number]]
                window += [other for other in neighbours if other in members and other not in window]
            yield sorted(window[: position + 1])


def _on(cells: Tables, piece: Iterable[int]) -> Tables:
    return {number: cells[number] for number in piece}
