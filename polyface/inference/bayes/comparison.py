"""Comparing models on one table."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from polyface import limits
from polyface.errors import InputError
from polyface.inference import arguments
from polyface.inference.bayes import comparison_report
from polyface.inference.bayes.bayes_factors import BayesFactor
from polyface.inference.bayes.estimates import Estimate
from polyface.inference.bayes.evidence import Evidence
from polyface.inference.bayes.fictive import FictiveTable
from polyface.inference.bayes.scores import Candidate, Score
from polyface.junction.tree import Floats
from polyface.models.model import Model
from polyface.notation import text

if TYPE_CHECKING:
    import pandas as pd

_RIVALS = 5


def compare(
    data: Any,
    models: Iterable[Model | str],
    *,
    alpha: Any = 1,
    prior: Any = None,
    tolerance: float = arguments.TOLERANCE,
    seed: int = 0,
) -> Comparison:
    """Score hierarchical models by their marginal likelihoods under the Diaconis-Ylvisaker prior.

    Parameters
    ----------
    data
        A `Table`, a DataFrame or an array. Variables that no model names are summed over.
    models
        Models, or their texts, all on the same variables.
    alpha
        The total of the fictive table.
    prior
        A fictive table that is positive in every cell; by default the uniform one. It is scaled to the total α.
    tolerance
        The half-width of the 99% interval to aim for in each logarithm that has no closed form.
    seed
        The same call with the same seed gives the same figures.

    Examples
    --------
    >>> found = compare([[9, 0], [1, 7]], ["[a][b]", "[ab]"])
    >>> print(found.best.model, round(found.best.posterior_probability, 4))
    [ab] 0.9993
    >>> found[0].face_dimension, round(found[0].bic, 2)
    (2, 14.17)

    References
    ----------
    Letac and Massam (2012), Annals of Statistics 40, 861-890.
    """
    alpha, tolerance = arguments.checked_alpha(alpha), arguments.checked_tolerance(tolerance)
    evidence, parsed = _evidence(data, models, prior, seed)
    sums = evidence.log_likelihoods(parsed, alpha)
    # All the sampling comes first, so that models with a part in common are given the same value of it.
    for found in limits.track([found for found in sums if found.sampled], "Reaching the tolerance"):
        found.estimate(tolerance)
    estimates = [found.estimate(tolerance) for found in sums]
    return Comparison(tuple(_scores(parsed, evidence, estimates)), alpha, tolerance)


def _scores(models: Sequence[Model], evidence: Evidence, estimates: Sequence[Estimate]) -> Iterator[Score]:
    values, errors = np.array([one.value for one in estimates]), np.array([one.error for one in estimates])
    values -= values.max()
    low, shares, high = (_shares(values + side * errors, values - side * errors) for side in (-1, 0, 1))
    doubts = np.maximum(high - shares, shares - low)
    return map(Score, models, itertools.repeat(evidence), estimates, shares.tolist(), doubts.tolist())


def _shares(own: Floats, others: Floats) -> Floats:
    """Each model's probability, if it has its log likelihood in `own` and all the rest have theirs in `others`."""
    before, after = (np.logaddexp.accumulate(np.r_[-np.inf, run[:-1]]) for run in (others, others[::-1]))
    return np.exp(-np.logaddexp(0, np.logaddexp(before, after[::-1]) - own))


def bayes_factor(
    data: Any,
    first: Model | str,
    second: Model | str,
    *,
    alpha: Any = 1,
    prior: Any = None,
    tolerance: float = arguments.TOLERANCE,
    seed: int = 0,
) -> BayesFactor:
    """The Bayes factor (2.24) of one model against another, and its limit as α → 0; the options are `compare`'s.

    Examples
    --------
    >>> print(bayes_factor([[3, 0], [0, 2]], "[ab]", "[a][b]"))
    [ab] against [a][b]:
      At α = 1, log B = 2.5903, so B = 13.3.
      B ~ D·α^-1, with D = 12 and log D = 2.4849.
      As α → 0, [ab] wins, although it has more parameters (3 against 2): the empty cells put the data on a smaller
      face of its polytope, of dimension 1 against 2 (Corollary 4.2).
    """
    alpha, tolerance = arguments.checked_alpha(alpha), arguments.checked_tolerance(tolerance)
    evidence, (one, other) = _evidence(data, [first, second], prior, seed)
    return BayesFactor(Candidate(one, evidence), Candidate(other, evidence), alpha, tolerance)


def _evidence(data: Any, models: Iterable[Model | str], prior: Any, seed: int) -> tuple[Evidence, list[Model]]:
    table, parsed = arguments.table_and_models(data, models)
    return Evidence(table, FictiveTable.positive(parsed[0], prior), arguments.checked_seed(seed)), parsed


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Sequence[Score]):
    """The `Score` of each model, in the order given."""

    scores: tuple[Score, ...]
    alpha: Fraction
    tolerance: float

    @overload
    def __getitem__(self, index: int) -> Score: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Score, ...]: ...
    def __getitem__(self, index: int | slice) -> Score | tuple[Score, ...]:
        return self.scores[index]

    def __len__(self) -> int:
        return len(self.scores)

    @cached_property
    def ranked(self) -> tuple[Score, ...]:
        """The scores, from the highest marginal likelihood down."""
        return tuple(sorted(self.scores, key=lambda score: -score.log_marginal_likelihood.value))

    @property
    def best(self) -> Score:
        """The score with the highest marginal likelihood."""
        return self.ranked[0]

    def bayes_factor(self, first: int, second: int) -> BayesFactor:
        """The Bayes factor between the models at two positions. Two errors add up, so its tolerance is √2 times."""
        if not all(position in range(-len(self), len(self)) for position in (first, second)):
            raise InputError(f"Give two models' positions, from 0 to {len(self) - 1}; got {first} and {second}.")
        return BayesFactor(self[first], self[second], self.alpha, self.tolerance * math.sqrt(2))

    @cached_property
    def bayes_factors(self) -> tuple[BayesFactor, ...]:
        """The best model against each of its five nearest rivals."""
        best, *rivals = map(self.scores.index, self.ranked[: _RIVALS + 1])
        return tuple(self.bayes_factor(best, rival) for rival in rivals)

    def to_json(self) -> dict[str, Any]:
        """What the command line writes: a row for each model, and the `bayes_factors`."""
        rows = comparison_report.Rows(self.scores)
        factors = [
            {"first": self.scores.index(factor.first), "second": self.scores.index(factor.second), **factor.to_json()}
            for factor in self.bayes_factors
        ]
        return {
            "alpha": self.alpha,
            "tolerance": self.tolerance,
            "best": self.scores.index(self.best),
            "models": rows.records(),
            "bayes_factors": factors,
            "notes": rows.notes(),
        }

    def to_frame(self, columns: Iterable[str] | None = None) -> pd.DataFrame:
        """A row for each model. Only the columns that are asked for are worked out; by default, all of them."""
        import pandas as pd

        return pd.DataFrame(comparison_report.Rows(self.scores, columns).records()).set_index("model").infer_objects()

    def __str__(self) -> str:
        return comparison_report.as_text(self)

    def latex(self) -> str:
        """The tables and the `bayes_factors`."""
        return comparison_report.as_latex(self)

    def __repr__(self) -> str:
        return f"<Comparison of {text.counted(len(self), 'model')}: the best is {self.best.model}>"

    def _repr_html_(self) -> str:
        return comparison_report.as_html(self)
