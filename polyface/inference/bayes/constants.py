"""The Diaconis-Ylvisaker normalising constant I(m, α)."""

import math
from collections import Counter
from fractions import Fraction
from typing import Any, Literal, get_args

import numpy as np

from polyface import exact
from polyface.errors import InputError, unknown_name
from polyface.inference import arguments
from polyface.inference.bayes import gammas
from polyface.inference.bayes.estimates import Estimate
from polyface.inference.bayes.fictive import FictiveTable
from polyface.inference.bayes.integration.integrand import Integrand
from polyface.inference.bayes.integration.sums import LogSum, combined, log_integral
from polyface.inference.gluing import Piece, pieces_of
from polyface.models.locating import locate_point
from polyface.models.model import Model, require_model
from polyface.tables.table import Table

Method = Literal["auto", "sample"]

ASYMPTOTIC_ALPHA = Fraction(1, 10**12)
"""Below this α an integral is moved along its asymptote, from which it departs by an amount of the order of α."""


def log_normalising_constant(
    model: Model,
    m: Any = None,
    alpha: Any = 1,
    *,
    tolerance: float = arguments.TOLERANCE,
    seed: int = 0,
    method: Method = "auto",
) -> Estimate:
    """log I(m, α), where I(m, α) = ∫ exp(α<θ, m>) / L(θ)^α dθ.

    Parameters
    ----------
    m
        An interior point of the polytope: exact coordinates, or a `Table` whose t/N it is; by default the uniform one.
    tolerance
        The half-width of the 99% interval to aim for, if some part has no closed form.
    method
        ``"sample"`` sends the whole model to the Monte Carlo integrator, with no splitting and no closed form.

    Examples
    --------
    >>> print(log_normalising_constant(Model("[a][b]")))  # 2 log π
    2.2895
    >>> print(log_normalising_constant(Model("[ab][bc][ac]"), alpha=8))
    -10.6966 ± 0.0001

    References
    ----------
    Letac and Massam (2012), Annals of Statistics 40, 861-890, section 2.3 and (5.5).
    """
    require_model(model)
    if method not in get_args(Method):
        raise unknown_name("method", method, get_args(Method))
    alpha, seed = arguments.checked_alpha(alpha), arguments.checked_seed(seed)
    tolerance = arguments.checked_tolerance(tolerance)
    fictive = FictiveTable(model.levels, None if m is None else _table_at(model, m))
    pieces = {model: 1} if method == "sample" and model.dimension else pieces_of(model)
    terms = [(times, log_constant(piece, fictive, alpha, seed, method)) for piece, times in pieces.items()]
    return combined(terms).estimate(tolerance)


def log_constant(piece: Piece, fictive: FictiveTable, alpha: Fraction, seed: int, method: Method = "auto") -> LogSum:
    """log I(m, α) of one piece."""
    if not isinstance(piece, Model):
        shares = Counter(fictive.shares(piece).flat)
        top = math.fsum(times * gammas.log_gamma(alpha * share) for share, times in shares.items())
        return LogSum(top - gammas.log_gamma(alpha), gammas.rounding(alpha))
    used = max(alpha, ASYMPTOTIC_ALPHA)
    integrand = Integrand.of_model(piece, lambda variables: used * fictive.shares(variables))
    integral = log_integral(integrand, seed, f"prior {piece!r}", sample=method == "sample")
    return combined([(1, integral), (piece.dimension, LogSum(gammas.log(used / alpha)))])


def _table_at(model: Model, m: Any) -> Table:
    """A table whose t/N is m. That of a point lies on J ∪ {0}, and some of its counts are negative."""
    face = model.face_of(m) if isinstance(m, Table) else locate_point(model, m)
    if not face.mle_exists:
        raise InputError(
            f"I(m, α) is infinite: m lies on a face of dimension {face.dimension}, and not inside the polytope, "
            f"which has dimension {model.dimension}."
        )
    if face.table is not None:
        return face.table
    inverse = model.moebius_inverse()
    counts = np.array([1, *exact.point(m)], dtype=object) @ inverse.entries.astype(object)
    return Table.from_rows(model.levels, np.array(inverse.row_cells, dtype=np.int64), counts.tolist())
