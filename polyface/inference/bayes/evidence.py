"""What one table says about each piece of a model. Every result is kept, so models share the work on common pieces."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, TypeVar

import numpy as np

from polyface import limits
from polyface.errors import InputError, LimitError
from polyface.exact import IntMatrix
from polyface.inference import arguments
from polyface.inference.bayes import gammas
from polyface.inference.bayes.batch import glued_sums
from polyface.inference.bayes.constants import ASYMPTOTIC_ALPHA, log_constant
from polyface.inference.bayes.fictive import FictiveTable
from polyface.inference.bayes.integration.integrand import Integrand
from polyface.inference.bayes.integration.sums import LogSum, combined, log_integral
from polyface.inference.gluing import Piece, Pieces, pieces_of, quotient
from polyface.models.data_face import DataFace
from polyface.models.model import Model, Variables
from polyface.tables.table import Table

Result = TypeVar("Result")


class Evidence:
    """A table, with a fictive table and a seed."""

    def __init__(self, table: Table, fictive: FictiveTable, seed: int) -> None:
        if not table.total:
            raise InputError("The table is empty: all its counts are 0.")
        if table.total > arguments.FLOAT_RANGE or min(table.counts) * arguments.FLOAT_RANGE < 1:
            raise InputError("Bayes factors are in floating point, and need counts from 1e-60 to 1e60.")
        self.table, self.fictive, self.seed = table, fictive, seed
        self._kept: dict[Hashable, Any] = {}

    def _once(self, key: Hashable, work: Callable[[], Result]) -> Result:
        if key not in self._kept:
            limits.checkpoint()
            self._kept[key] = work()
        return self._kept[key]

    def margin(self, variables: Variables) -> Table:
        """The table on some variables."""
        return self._once(("margin", variables), lambda: self.table.margin(variables))

    def face(self, model: Model) -> DataFace:
        """The face of the data in a model, or in a part of one."""
        return self._once(("face", model), lambda: model.face_of(self.margin(model.variables)))

    # The marginal likelihood

    def log_likelihoods(self, models: Sequence[Model], alpha: Fraction) -> list[LogSum]:
        """The log marginal likelihood of each model."""
        quick = glued_sums(models, lambda bits: self._piece(models[0].variables_in(bits), alpha).known)
        rounding = 2 * gammas.rounding(self.table.total, alpha)  # of a clique and its separator
        return [
            self.log_likelihood(pieces_of(model), alpha)
            if value is None
            else LogSum(value, rounding * len(model.generator_bits))
            for model, value in zip(models, quick, strict=True)
        ]

    def log_likelihood(self, pieces: Pieces, alpha: Fraction) -> LogSum:
        """The log marginal likelihood of a product of pieces."""
        return combined((times, self._piece(piece, alpha)) for piece, times in pieces.items())

    def _piece(self, piece: Piece, alpha: Fraction) -> LogSum:
        work = partial(self._part, piece) if isinstance(piece, Model) else partial(self._saturated, piece)
        return self._once(("likelihood", piece, alpha), partial(work, alpha))

    def _saturated(self, variables: Variables, alpha: Fraction) -> LogSum:
        """The ratio of two values of (5.5), in which the empty cells cancel."""
        margin = self.margin(variables)
        cells = Counter(zip(self.fictive.shares_at(margin), margin.counts, strict=True))
        top = math.fsum(times * gammas.log_rising(alpha * share, count) for (share, count), times in cells.items())
        return LogSum(top - gammas.log_rising(alpha, margin.total), gammas.rounding(margin.total, alpha))

    def _part(self, part: Model, alpha: Fraction) -> LogSum:
        used = max(alpha, ASYMPTOTIC_ALPHA * min(1, *self.table.counts))

        def weights(variables: Variables) -> IntMatrix:
            return used * self.fictive.shares(variables) + self.margin(variables).to_array()

        posterior = log_integral(Integrand.of_model(part, weights), self.seed, f"posterior {part!r}")
        # Under the uniform prior, parts that differ only in their names have one constant.
        kind = (part.shape, part.generator_bits) if self.fictive.table is None else part
        prior = self._once(("prior", kind, used), lambda: log_constant(part, self.fictive, used, self.seed))
        slide = self.face(part).dimension * gammas.log(alpha / used) if alpha < used else 0.0
        return combined([(1, posterior), (-1, prior), (1, LogSum(slide))])

    # Its limit, c·α^k

    def face_dimension(self, pieces: Pieces) -> int:
        """k. A saturated piece's face is the simplex of its occupied cells."""
        return sum(
            times * (self.face(piece).dimension if isinstance(piece, Model) else len(self.margin(piece).counts) - 1)
            for piece, times in pieces.items()
        )

    def log_limit_constant(self, pieces: Pieces) -> LogSum:
        """log c, or a `LimitError` if the characteristic function of some part is out of reach."""
        terms = []
        for piece, times in pieces.items():
            # A refusal is kept too, since it may take seconds. It holds only under the same limits.
            found = self._once(("limit", piece, limits.current()), partial(self._limit, piece))
            if isinstance(found, str):
                raise LimitError(found)
            terms.append((times, found))
        return combined(terms)

    def _limit(self, piece: Piece) -> LogSum | str:
        if isinstance(piece, Model):
            try:
                return self._part_limit(piece)
            except LimitError as error:
                return f"The part {piece} is out of reach. {error}"
        margin = self.margin(piece)
        logs = [*map(gammas.log, self.fictive.shares_at(margin)), *map(gammas.log_gamma, margin.counts)]
        return LogSum(math.fsum(logs) - gammas.log_gamma(margin.total), gammas.rounding(margin.total))

    def _part_limit(self, part: Model) -> LogSum:
        """c = I_F(t/N, N) J_T(v(m)) / J_C(m), from Theorems 3.2 and 4.1."""
        from polyface.symbolic import characteristic_function, tangent_factor

        m = part.mean(self.fictive.table)
        whole = characteristic_function(part)(m)
        vertices = np.flatnonzero(self.face(part).facial_set.holds(part.cell_array()))
        axes, tangent = tangent_factor(part, vertices.tolist(), m)
        integrand = Integrand.of_face(part, lambda variables: self.margin(variables).to_array(), vertices, axes)
        on_face = log_integral(integrand, self.seed, f"face {part!r}")
        return combined([(1, on_face), (1, LogSum(gammas.log(tangent / whole)))])

    # The fit

    def deviance(self, pieces: Pieces) -> tuple[float, float]:
        """G² of a model against the saturated one, and its numerical error."""
        ratio = quotient({self.table.variables: 1}, pieces)
        found = combined((2 * times, self._greatest_likelihood(piece)) for piece, times in ratio.items())
        return max(0.0, found.known), found.slack

    def _greatest_likelihood(self, piece: Piece) -> LogSum:
        def logarithm() -> LogSum:
            if isinstance(piece, Model):
                from polyface.inference.fit import fit_on

                fitted = fit_on(self.face(piece))
                return LogSum(fitted.log_likelihood, 0.0 if fitted.converged else fitted.deviance_error / 2)
            counts = np.array(self.margin(piece).counts, dtype=float)
            total = self.table.total
            return LogSum(math.fsum(counts * np.log(counts / float(total))), gammas.rounding(total))

        return self._once(("fit", piece), logarithm)
