"""A reference distribution that follows the third moments of the chains: a spherical law under a triangular shear.

It suits a prior on many more cells than parameters, whose walls are too many for a log-Dirichlet distribution, and a
posterior that is nearly Gaussian. Each coordinate is moved by a function of those before it, so the shear has
determinant 1. The uniform prior is invariant under permutations of levels. In orthogonal contrasts that makes nearly
all its third moments 0: of the 7,140 triples among the two-way model's parameters on eight variables, 84 are left.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from polyface import limits
from polyface.inference.bayes.integration import integrand_kernels
from polyface.junction.tree import Floats, Rows

_SIGNIFICANT = 5.5
"""How many standard errors of independent points a third moment must pass to be kept."""
_MOST_TERMS = 32
"""For each coordinate."""


@dataclass(frozen=True, eq=False)
class ShearedSphere:
    """The law of z when ``rotation @ z``, sheared and then standardised, is spherical with a gamma squared radius.

    Attributes
    ----------
    triples, moments, sizes
        The shear, as `integrand_kernels.shear` takes it.
    """

    rotation: Floats
    triples: Rows
    moments: Floats
    sizes: Floats
    centre: Floats
    scales: Floats
    shape: float

    @property
    def draw_steps(self) -> int:
        """The cost of one draw."""
        return 10 * len(self.scales) + len(self.moments) // 2

    def draw(self, rng: np.random.Generator, count: int, matrix: Floats) -> tuple[Floats, Floats]:
        """Columns ``matrix @ z`` for independent points z, and the log density of each z."""
        dimension = len(self.scales)
        points = rng.standard_normal((dimension, count))
        squares = rng.gamma(self.shape, dimension / self.shape, count)
        points *= np.sqrt(squares / np.einsum("ij,ij->j", points, points))
        points *= self.scales
        points += self.centre
        integrand_kernels.shear(points, points, self.triples, self.moments, self.sizes)
        return matrix @ self.rotation.T @ points, self._log_density_at(squares)

    def log_density(self, points: Floats) -> Floats:
        """The log density at each column."""
        points = self.rotation @ points
        standard = (points - _shifts(points, self.triples, self.moments, self.sizes) - self.centre) / self.scales
        return self._log_density_at(np.einsum("ij,ij->j", standard, standard))

    def _log_density_at(self, squares: Floats) -> Floats:
        half, rate = len(self.scales) / 2, self.shape / len(self.scales)
        constant = self.shape * math.log(rate) - math.lgamma(self.shape) + math.lgamma(half) - half * math.log(math.pi)
        return (self.shape - half) * np.log(squares) - rate * squares + constant - np.log(self.scales).sum()


def _shifts(points: Floats, triples: Rows, moments: Floats, sizes: Floats) -> Floats:
    shifts = np.zeros_like(points)
    integrand_kernels.shear(points, shifts, triples, moments, sizes)
    return shifts


def fit_sheared_sphere(points: Floats, to_parameters: Floats) -> ShearedSphere:
    """Fit whitened points, which the matrix takes to the model's parameters."""
    # Whitening the parameters in turn, from the highest interaction down, gives orthogonal contrasts.
    rotation = np.ascontiguousarray(np.linalg.qr(to_parameters[::-1].T).Q.T)
    points = rotation @ points
    dimension = len(points)
    terms = _third_moments(points)
    forms = [_shifts(points, *terms, np.tile(unit, (dimension, 1))) for unit in np.eye(2)]
    sizes = np.array(
        [
            np.linalg.lstsq(np.cov(one, other), [one @ z, other @ z])[0]
            for one, other, z in zip(*forms, points, strict=True)
        ]
    )
    sizes /= points.shape[1]
    residuals = points - sizes[:, :1] * forms[0] - sizes[:, 1:] * forms[1]
    centre, scales = residuals.mean(axis=1, keepdims=True), residuals.std(axis=1, keepdims=True)
    squares = (((residuals - centre) / scales) ** 2).sum(axis=0)
    return ShearedSphere(rotation, *terms, sizes, centre, scales, dimension**2 / squares.var())


def _third_moments(points: Floats) -> tuple[Rows, Floats]:
    """The triples (k, i, j), with i <= k, whose moments stand out from the noise, and those moments."""
    dimension, count = points.shape
    damped = points / np.sqrt((points**2).mean(axis=0))
    moments = np.zeros((dimension,) * 3)
    for k in range(dimension):
        limits.checkpoint()
        moments[k, : k + 1] = points[: k + 1] * damped[k] @ points.T / count
    sizes = np.abs(moments)
    least = max(_SIGNIFICANT / math.sqrt(count), np.sort(sizes, axis=None)[-_MOST_TERMS * dimension :][0])
    return np.ascontiguousarray(np.argwhere(sizes > least)), moments[sizes > least]
