"""Bridge sampling between the integrand and a fitted distribution whose integral is 1.

With r the ratio of the integrand to the reference density, and any constant c,

    integral = c · E_reference[r / (r + c)] / E_integrand[c / (r + c)].

Both terms lie between 0 and 1, so no rare draw can dominate as in importance sampling. The reference and c are
chosen on draws that are then thrown away, and the error comes from the spread between independent replicates.

References
----------
Bennett (1976), Journal of Computational Physics 22, 245-268. Meng and Wong (1996), Statistica Sinica 6, 831-860.
"""

import math

import numpy as np
from scipy import optimize, special

from polyface import limits
from polyface.errors import InputError
from polyface.inference.bayes.integration.chains import CHAINS, VARIATE_STEPS, Chains, Frame, gibbs_steps
from polyface.inference.bayes.integration.dirichlet import FIT_ITERATIONS, fit_log_dirichlet
from polyface.inference.bayes.integration.integrand import Integrand
from polyface.junction.tree import Floats
from polyface.runtime import blas

_QUANTILE = float(special.stdtrit(CHAINS - 1, 0.995))
_BLOCK_ENTRIES = 2**16
"""The size of the arrays that are worked on at once, so that they stay in the processor's cache."""
_LEAST_SWEEPS = 64
_LARGEST_TOTAL = 1e24
_RELIABLE_ERROR = 0.3
"""Past this error too few draws overlap for the normal interval, and the bounds of Jensen's inequality take over."""


class BridgeIntegral:
    """A Monte Carlo estimate of the logarithm of an integral, which `extend` improves."""

    def __init__(self, integrand: Integrand, rng: np.random.Generator) -> None:
        self._rng = rng
        self._rows, self._dimension = integrand.tree.size, integrand.dimension
        self._require_room(integrand)
        with blas.one_thread():
            self._chains = Chains(integrand, rng)
            self._chains.warm_up()
            self._fit_reference(integrand.total)
            self._plan()
        self._sweeps = 0
        self._sums = np.zeros((2, CHAINS))
        self.extend(self._pilot_sweeps * self._round_steps)

    @property
    def _pilot_sweeps(self) -> int:
        return max(_LEAST_SWEEPS, self._dimension**2 // 3)

    @property
    def _draw_steps(self) -> int:
        return self._rows * (1 + self._dimension // 12) + VARIATE_STEPS * (self._dimension + 2)

    def _require_room(self, integrand: Integrand) -> None:
        """Refuse an integral of which even a first estimate would pass the limits."""
        if integrand.total > _LARGEST_TOTAL:
            raise InputError(f"Sampling is in floating point: α and the counts may sum to {_LARGEST_TOTAL:g} at most.")
        work = f"Integrating over {self._dimension:,} parameters and {self._rows:,} cells"
        points = CHAINS * self._pilot_sweeps
        sampling = 5 * points * (gibbs_steps(integrand.tree) + self._draw_steps)
        limits.require("steps", sampling + FIT_ITERATIONS * points * self._dimension**2 // 6, work)
        limits.require("entries", 6 * points * self._dimension, work)

    def _fit_reference(self, total: float) -> None:
        points = self._chains.run(self._pilot_sweeps)
        self._frame = Frame.of(points)
        components = np.vstack([np.zeros(points.shape[1]), points])
        self._reference = fit_log_dirichlet(self._frame.whitened(points), components, total)

    @property
    def _block(self) -> int:
        return CHAINS * max(1, _BLOCK_ENTRIES // (CHAINS * self._rows))

    def _chain_ratios(self, sweeps: int) -> Floats:
        """log r along the chains, with a column for each."""
        ratios = []
        for done in range(0, sweeps * CHAINS, self._block):
            points = self._chains.run(min(self._block // CHAINS, sweeps - done // CHAINS))
            ratios.append(
                self._chains.log_integrand(points) - self._reference.log_density(self._frame.whitened(points))
            )
        return np.concatenate(ratios).reshape(-1, CHAINS)

    def _reference_ratios(self, rows: int) -> Floats:
        """log r at independent draws from the reference, with a column for each replicate."""
        ratios = []
        for done in range(0, rows * CHAINS, self._block):
            limits.checkpoint()
            whitened, log_density = self._reference.draw(self._rng, min(self._block, rows * CHAINS - done))
            ratios.append(self._chains.log_integrand(self._frame.centre + self._frame.root @ whitened) - log_density)
        return np.concatenate(ratios).reshape(-1, CHAINS)

    def _plan(self) -> None:
        """Choose c, and how many reference draws go with a sweep, for the least variance at a given cost."""
        draw_steps = self._draw_steps
        sweep_steps = self._chains.sweep_steps + draw_steps // 2
        along, drawn = self._chain_ratios(self._pilot_sweeps), self._reference_ratios(self._pilot_sweeps)
        self._jensen = float(drawn.mean()), float(along.mean())
        correlation_time = max(1.0, len(along) * along.mean(axis=0).var() / (along.var() or 1))
        self._draws = max(1, round(sweep_steps * correlation_time**0.5 / draw_steps))

        def imbalance(log_c: float) -> float:
            return (
                special.expit(log_c - along).sum() / correlation_time - self._draws * special.expit(drawn - log_c).sum()
            )

        self._log_c = optimize.brentq(imbalance, min(along.min(), drawn.min()) - 50, max(along.max(), drawn.max()) + 50)
        self._round_steps = CHAINS * (sweep_steps + self._draws * draw_steps)

    @property
    def steps(self) -> int:
        """The work that the estimate rests on."""
        return self._sweeps * self._round_steps

    def extend(self, steps: float) -> None:
        """Do about this much more work."""
        sweeps = math.ceil(steps / self._round_steps)
        with blas.one_thread():
            for done in limits.track(range(0, sweeps, _LEAST_SWEEPS), "Integrating"):
                self._sample(min(_LEAST_SWEEPS, sweeps - done))

    def _sample(self, sweeps: int) -> None:
        along = special.expit(self._log_c - self._chain_ratios(sweeps)).sum(axis=0)
        drawn = special.expit(self._reference_ratios(sweeps * self._draws) - self._log_c).sum(axis=0) / self._draws
        # One assignment, so that an interruption leaves the sums consistent.
        self._sums, self._sweeps = self._sums + np.array([drawn, along]), self._sweeps + sweeps

    def estimate(self) -> tuple[float, float]:
        """The logarithm of the integral, and the half-width of its 99% interval."""
        shift = self._chains.chart.log_jacobian + self._frame.log_volume
        top, bottom = means = self._sums.mean(axis=1)
        if top > 0 and bottom > 0:
            spread = (self._sums.var(axis=1, ddof=1) / means**2).sum()
            if (error := _QUANTILE * math.sqrt(spread / CHAINS)) < _RELIABLE_ERROR:
                return shift + self._log_c + math.log(top / bottom), error
        lower, upper = self._jensen
        return shift + (lower + upper) / 2, abs(upper - lower) / 2 + _RELIABLE_ERROR
