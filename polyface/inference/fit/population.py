"""The size of a population, of which some cells cannot be observed."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from polyface.exact import IntMatrix
from polyface.inference.fit import fit_wording
from polyface.inference.fit.fit_wording import finite
from polyface.inference.fit.linear_functions import Estimates, Estimator, normal_quantile
from polyface.notation.inline import Inline
from polyface.notation.report import Paragraph, Report, Reportable


@dataclass(frozen=True, repr=False)
class PopulationSize(Reportable):
    """The observed total together with the unobserved cells, which `Fit.population` gives.

    Attributes
    ----------
    observed : float
        The total of the cells that were observed.
    estimate, standard_error : float
        The size, and the error with which it is predicted. They are NaN if the data cannot determine it.
    lower, upper, level : float
        An interval, log-normal in the unobserved part (Chao, 1987), and its level of confidence. If the estimate is
        infinite or the observed total, the interval is made of the cells' profile-likelihood bounds.
    limit : str or None
        ``"+inf"`` or ``"undetermined"`` if the data cannot determine the size.

    Examples
    --------
    >>> from polyface import fit
    >>> print(fit("[a][b]", [[0, 30], [40, 10]], unobserved={"a": 0, "b": 0}).population())
    Population size: 200.0, of which 80.0 were observed (standard error 49.0, 95% interval 135.6 to 339.0).

    References
    ----------
    Chao (1987), Biometrics 43, 783-791.
    """

    observed: float
    estimate: float
    standard_error: float
    lower: float
    upper: float
    limit: str | None
    level: float

    def report(self) -> Report:
        """Describe the estimate, or say why there is none."""

        def size(value: float) -> Inline:
            return fit_wording.decimal(value, ",.1f")

        level, seen = fit_wording.percent(self.level), (size(self.observed), " were observed")
        if self.limit is not None:
            why = "its estimate is infinite" if self.limit == "+inf" else "many sizes fit them equally well"
            bound = (
                "" if math.isnan(self.lower) else (f" With {level} confidence it is at least ", size(self.lower), ".")
            )
            return Report(Paragraph((f"Under this model the data cannot determine the population size: {why}.", bound)))
        interval = fit_wording.interval(self.lower, self.upper, ",.1f")
        error = "on the boundary" if math.isnan(self.standard_error) else ("standard error ", size(self.standard_error))
        details = error, (f", {level} interval ", interval) if interval else ""
        return Report(Paragraph(("Population size: ", size(self.estimate), ", of which ", seen, " (", details, ").")))

    def to_json(self) -> dict[str, Any]:
        """Give the attributes, with null for what is not finite."""
        names = "observed", "estimate", "standard_error", "lower", "upper"
        return {name: finite(getattr(self, name)) for name in names} | {"limit": self.limit}

    def __repr__(self) -> str:
        return f"<Population size: {self.limit or f'{self.estimate:.1f}'}>"


def population_size(
    estimator: Estimator, rows: IntMatrix, logs: Estimates, seen: float, level: float
) -> PopulationSize:
    """The size, from the unobserved cells' rows of the design matrix and the logarithms of their means."""
    nothing, kinds = math.nan, np.array(logs.limit)
    if "+inf" in logs.limit:  # the largest single bound is one for the sum too
        lower = seen + float(np.exp(logs.lower[kinds == "+inf"].max()))
        return PopulationSize(seen, nothing, nothing, lower, math.inf, "+inf", level)
    if "undetermined" in logs.limit:
        return PopulationSize(seen, nothing, nothing, nothing, nothing, "undetermined", level)
    means = np.nan_to_num(np.exp(logs.estimate))
    # Cells that are fitted as 0 add nothing to the estimate, but their bounds widen the interval.
    unseen, room = float(means.sum()), float(np.exp(logs.upper[kinds == "-inf"]).sum())
    if not unseen:
        return PopulationSize(seen, seen, nothing if len(rows) else 0.0, seen, seen + room, None, level)
    variance = float(estimator.poisson_variances(means[None] @ rows)[0]) + unseen
    factor = math.exp(normal_quantile(level) * math.sqrt(math.log1p(variance / unseen**2)))
    ends = seen + unseen / factor, seen + unseen * factor + room
    return PopulationSize(seen, seen + unseen, math.sqrt(variance), *ends, None, level)
