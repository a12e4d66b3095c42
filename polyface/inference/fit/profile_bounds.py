"""The profile-likelihood bound of a function of θ that goes to infinity.

The greatest likelihood at each value of c·θ is the maximum of ℓ(θ) + λ c·θ for some λ. That is the fit to the margins
t + λc, which lie in the polytope for small λ > 0 exactly when c·θ goes to -∞. So each trial is an ordinary fit, of just
the blocks that c touches. The likelihood is Poisson's; without the intercept, the other schemes' is the same.
"""

from __future__ import annotations

import math

import numpy as np

from polyface.inference.fit.extended_mle import BlockFit, fit_block
from polyface.junction.cliques import Array
from polyface.junction.cover import Cover, Tables

_MOST_TRIALS = 100
_CLOSE = 5e-3
"""A trial whose G² is this near is corrected along the tangent, which leaves an error of the second order."""

_PRECISION = 1e-7


def upper_bound(cover: Cover, fits: list[BlockFit], total: float, function: Array, deviance: float) -> float:
    """The value of c·θ, with θ_0 the log mean of the baseline cell, at which G² has risen by `deviance`.

    It is NaN if floating point is too coarse to find it.
    """
    if total * np.finfo(float).eps > _CLOSE / 500:
        return math.nan
    trial = _Trials(cover, fits, total, function)
    low, high, multiplier, last = 0.0, math.inf, 0.5, (0.0, 0.0)
    for _ in range(_MOST_TRIALS):
        value, rise = trial(multiplier)
        if abs(rise - deviance) < _CLOSE:
            return value + (deviance - rise) / (2 * multiplier)  # the profile's slope is the multiplier
        low, high = (multiplier, high) if rise < deviance else (low, multiplier)
        secant = math.inf
        if math.isfinite(rise):
            secant = multiplier + (deviance - rise) * (multiplier - last[0]) / ((rise - last[1]) or 1e-300)
            last = multiplier, rise
        multiplier = min(secant if low < secant < high else (low + high) / 2, 2 * multiplier)
    return math.nan


class _Trials:
    """Fits to t + λc, each starting from the last."""

    def __init__(self, cover: Cover, fits: list[BlockFit], total: float, function: Array) -> None:
        self._cover, self._total, self._intercept = cover, total, float(function[0])
        self._tables: Tables = {}  # with the margins c
        self._fits = []
        for block, one in zip(cover.blocks, fits, strict=True):
            if function[cover.columns_in(block)].any():
                self._fits.append(one)
                self._tables |= {number: self._table(number, function) for number in block}
        self._starts: list[Array | None] = [None] * len(self._fits)

    def _table(self, number: int, function: Array) -> Array:
        clique = self._cover.cliques[number]
        margins = np.zeros(clique.size)
        margins[clique.parameters] = function[self._cover.columns(number, clique.parameters)]
        return clique.counts(margins)

    def __call__(self, multiplier: float) -> tuple[float, float]:
        """The value of c·θ and the rise in G², which is infinite if t + λc is outside the polytope."""
        cover, total, grown = self._cover, self._total, self._total + multiplier * self._intercept
        if grown <= 0:
            return math.nan, math.inf
        value, loss = self._intercept * math.log(grown), grown - total - total * math.log1p(grown / total - 1)
        for at, best in enumerate(self._fits):
            shares = {n: (total * table + multiplier * self._tables[n]) / grown for n, table in best.observed.items()}
            if best.theta is None and any((shares[n][table > 0] <= 0).any() for n, table in best.observed.items()):
                return math.nan, math.inf
            cells = {number: cover.allowed[number] for number in shares}
            found = fit_block(cover, cells, shares, math.sqrt(_PRECISION / total), self._starts[at])
            for number, table in found.potentials.items():
                value += self._tables[number] @ table
                loss += total * best.observed[number] @ (best.potentials[number] - table)
            if not found.shortfall < 1e3 * math.sqrt(_PRECISION / total) or loss > 1e3:
                return math.nan, math.inf
            self._starts[at] = found.theta
        return float(value), 2 * float(loss)
