"""Bridge sampling between the integrand and a fitted distribution whose integral is 1.

With r the ratio of the integrand to the reference density, and any constant c,

    integral = c · E_reference[r / (r + c)] / E_integrand[c / (r + c)].

Both terms lie between 0 and 1, so no rare draw can dominate as in importance sampling. The reference and c are
chosen on draws that are then thrown away, and the error comes from the spread between independent replicates.

References
----------
Bennett (1976), Journal of Computational Physics 22, 245-268. Meng and Wong (1996), Statistica Sinica 6, 831-860.
"""

import contextvars
import math
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
from scipy import optimize, special

from polyface import limits
from polyface.inference.bayes.integration.chains import CHAINS, QUANTILE, Chains, Frame, gibbs_steps
from polyface.inference.bayes.integration.dirichlet import (
    FIT_ITERATIONS,
    VARIATE_STEPS,
    LogDirichlet,
    fit_log_dirichlet,
)
from polyface.inference.bayes.integration.integrand import Integrand
from polyface.inference.bayes.integration.sheared import ShearedSphere, fit_sheared_sphere
from polyface.junction.tree import Floats
from polyface.runtime import blas
from polyface.runtime.compiled import thread_count

_BLOCK_ENTRIES = 2**17
"""The size of the arrays that are worked on at once, so that they stay in the processor's cache."""
_LEAST_SWEEPS = 64
_BATCH_STEPS = 10**8
"""The work between two looks at the deadline, and so between two meetings of the threads."""
_CLOSE_FIT = 0.5
"""The standard deviation of log r below which no other reference is tried."""
_RELIABLE_ERROR = 0.3
"""Past this error too few draws overlap for the normal interval, and the bounds of Jensen's inequality take over."""
_FAR = 2.0**40


class BridgeIntegral:
    """A Monte Carlo estimate of the logarithm of an integral, which `extend` improves."""

    def __init__(self, integrand: Integrand, rng: np.random.Generator) -> None:
        self._rows, self._total = integrand.tree.size, integrand.total
        dimension = integrand.dimension
        pilot_sweeps = max(_LEAST_SWEEPS, dimension**2 // 5)
        self._evaluation_steps = self._rows * (1 + dimension // 24)
        # Refuse an integral of which even a first estimate would pass the limits.
        work, count = f"Integrating over {dimension:,} parameters and {self._rows:,} cells", CHAINS * pilot_sweeps
        sampling = 8 * count * (gibbs_steps(integrand.tree) + self._evaluation_steps + VARIATE_STEPS * dimension)
        limits.require("steps", sampling + FIT_ITERATIONS * count * dimension**2 // 4, work)
        limits.require("entries", 8 * count * dimension, work)
        # The chains and the reference have a stream each, so the figures do not depend on the number of threads.
        chain_rng, self._rng = rng.spawn(2)
        with blas.one_thread():
            self._chains = Chains(integrand, chain_rng)
            points = self._chains.run(pilot_sweeps)
            self._frame = Frame.of(points)
            self._reference = self._better_reference(points)
            self._plan(_LEAST_SWEEPS * (1 + dimension // 16))
        self._sweeps = 0
        self._sums = np.zeros((2, CHAINS))
        self.extend(_LEAST_SWEEPS * (1 + dimension // 16) * self._round_steps)

    def _better_reference(self, points: Floats) -> LogDirichlet | ShearedSphere:
        """Of the two families, the one whose fit has the greater likelihood."""
        whitened = self._frame.whitened(points)
        sheared = fit_sheared_sphere(whitened, self._chains.to_parameters @ self._frame.root)
        some = slice(-_LEAST_SWEEPS * CHAINS, None)
        if (self._chains.log_integrand(points[:, some]) - sheared.log_density(whitened[:, some])).std() < _CLOSE_FIT:
            return sheared
        dirichlet = fit_log_dirichlet(whitened, np.vstack([np.zeros(points.shape[1]), points]), self._total)
        return dirichlet if dirichlet.log_density(whitened).mean() > sheared.log_density(whitened).mean() else sheared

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
            count = min(self._block, rows * CHAINS - done)
            points, log_density = self._reference.draw(self._rng, count, self._frame.root)
            points += self._frame.centre
            ratios.append(self._chains.log_integrand(points) - log_density)
        return np.concatenate(ratios).reshape(-1, CHAINS)

    def _plan(self, sweeps: int) -> None:
        """Choose c, and how many reference draws go with a sweep, for the least variance at a given cost."""
        draw_steps = self._evaluation_steps + self._reference.draw_steps
        sweep_steps = self._chains.sweep_steps + draw_steps // 2
        along, drawn = self._chain_ratios(sweeps), self._reference_ratios(4 * sweeps)
        self._jensen = float(drawn.mean()), float(along.mean())
        correlation_time = max(1.0, len(along) * along.mean(axis=0).var() / (along.var() or 1))
        # A draw far outside the integrand's walls has the weight 0 wherever it is.
        low, high = along.min() - 50, max(along.max(), drawn.max()) + 50
        drawn = np.maximum(drawn, low + 25)

        def planned(draws: int) -> tuple[float, int, float]:
            def imbalance(log_c: float) -> float:
                from_chains = special.expit(log_c - along).mean() / correlation_time
                return from_chains - draws * special.expit(drawn - log_c).mean()

            log_c = optimize.brentq(imbalance, low, high, xtol=0.01)
            one, other = special.expit(log_c - along), special.expit(drawn - log_c)
            variance = correlation_time * one.var() / one.mean() ** 2 + other.var() / other.mean() ** 2 / draws
            return variance * (sweep_steps + draws * draw_steps), draws, log_c

        # The better the reference fits, the less the chains have to add.
        even = max(1, round(sweep_steps * correlation_time**0.5 / draw_steps))
        _, self._draws, self._log_c = min(planned(even * times) for times in (1, 2, 4))
        self._round_steps = CHAINS * (sweep_steps + self._draws * draw_steps)

    @property
    def steps(self) -> int:
        """The work that the estimate rests on."""
        return self._sweeps * self._round_steps

    def extend(self, steps: float) -> None:
        """Do about this much more work."""
        sweeps, batch = math.ceil(steps / self._round_steps), 1 + _BATCH_STEPS // self._round_steps
        with blas.one_thread(), ThreadPoolExecutor(1) as helper:
            for done in limits.track(range(0, sweeps, batch), "Integrating"):
                size = min(batch, sweeps - done)
                pending = helper.submit(contextvars.copy_context().run, self._reference_ratios, size * self._draws)
                if thread_count() == 1:
                    pending.result()
                along = special.expit(self._log_c - self._chain_ratios(size)).sum(axis=0)
                drawn = special.expit(pending.result() - self._log_c).sum(axis=0) / self._draws
                # One assignment, so that an interruption leaves the sums consistent.
                self._sums, self._sweeps = self._sums + np.array([drawn, along]), self._sweeps + size

    def estimate(self) -> tuple[float, float]:
        """The logarithm of the integral, and the half-width of its 99% interval."""
        shift = self._chains.chart.log_jacobian + self._frame.log_volume
        top, bottom = means = self._sums.mean(axis=1)
        if top > 0 and bottom > 0:
            spread = (self._sums.var(axis=1, ddof=1) / means**2).sum()
            if (error := QUANTILE * math.sqrt(spread / CHAINS)) < _RELIABLE_ERROR:
                return shift + self._log_c + math.log(top / bottom), error
        lower, upper = self._jensen
        return shift + (lower + upper) / 2, abs(upper - lower) / 2 + _RELIABLE_ERROR

    @cached_property
    def corner_ratio(self) -> "CornerRatio":
        """The factor by which the integral grows when L(θ) is replaced by its greatest term."""
        return CornerRatio(self._chains, self._total)


class CornerRatio:
    """log α^-n J_C(m) - log I(m, α): the logarithm of the mean of (max p)^-α, which lies between 1 and |I|^α."""

    def __init__(self, chains: Chains, alpha: float) -> None:
        self._chains, self._alpha = chains, alpha
        self._sweeps, self._sums = 0, np.zeros(CHAINS)
        self.extend(_LEAST_SWEEPS * CHAINS * chains.sweep_steps)

    @property
    def steps(self) -> int:
        """The work that the estimate rests on."""
        return self._sweeps * CHAINS * self._chains.sweep_steps

    def extend(self, steps: float) -> None:
        """Do about this much more work."""
        chains = self._chains
        with blas.one_thread():
            for _ in limits.track(range(math.ceil(steps / (16 * CHAINS * chains.sweep_steps))), "Integrating"):
                points = chains.run(16)
                # Far out along a ray, log L is its greatest term.
                gaps = chains.log_partition(points) - chains.log_partition(_FAR * points) / _FAR
                weights = np.exp(self._alpha * gaps).reshape(-1, CHAINS).sum(axis=0)
                self._sums, self._sweeps = self._sums + weights, self._sweeps + 16

    def estimate(self) -> tuple[float, float]:
        """The logarithm, and the half-width of its 99% interval."""
        mean = self._sums.mean()
        return math.log(mean / self._sweeps), QUANTILE * self._sums.std(ddof=1) / mean / math.sqrt(CHAINS)
