"""Posterior probabilities among models, some of which may be repeated, sampled or out of reach."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from polyface import limits
from polyface.errors import LimitError
from polyface.inference.bayes.estimates import Estimate
from polyface.inference.bayes.evidence import Evidence
from polyface.junction.tree import Floats
from polyface.models.model import Model


def first_positions(models: Sequence[Model]) -> list[int]:
    """For each model, the first position of one that holds the same distributions."""
    first: dict[tuple[int, ...], int] = {}
    originals = [first.setdefault(model.generator_bits, at) for at, model in enumerate(models)]
    if not models[0].zero_patterns:
        return originals
    # Zeros can make different terms span the same space, and then the two together span no more.
    merged: dict[int, int] = {}
    for at in limits.track(first.values(), "Looking for equal models"):
        model = models[at]
        rivals = (one for one in dict.fromkeys(merged.values()) if models[one].dimension == model.dimension)
        merged[at] = next((one for one in rivals if _joined(models[one], model).dimension == model.dimension), at)
    return [merged[at] for at in originals]


def _joined(one: Model, other: Model) -> Model:
    return Model([*one.generators, *other.generators], one.levels, structural_zeros=one.structural_zeros)


def ceiling(evidence: Evidence, model: Model) -> float:
    """A bound on a log marginal likelihood that is out of reach."""
    with suppress(LimitError):
        greatest = evidence.greatest_likelihood(evidence.pieces(model))
        return greatest.known + greatest.slack
    return 0.0


def probabilities(found: Sequence[Estimate | str], ceilings: Sequence[float]) -> list[tuple[float, float]]:
    """Each model's probability among those that were scored, and the most that errors and the others can move it."""
    estimates = [one for one in found if isinstance(one, Estimate)]
    values, errors = np.array([one.value for one in estimates]), np.array([one.error for one in estimates])
    top = values.max(initial=-np.inf)
    values -= top
    unscored = np.logaddexp.reduce(np.array(ceilings) - top)
    low = _shares(values - errors, values + errors, unscored)
    shares, high = _shares(values, values), _shares(values + errors, values - errors)
    pairs = zip(shares.tolist(), np.maximum(high - shares, shares - low).tolist(), strict=True)
    return [next(pairs) if isinstance(one, Estimate) else (math.nan, math.nan) for one in found]


def _shares(own: Floats, others: Floats, besides: float = -math.inf) -> Floats:
    """Each model's probability, if it has its log likelihood in `own` and all the rest have theirs in `others`."""
    before, after = (np.logaddexp.accumulate(np.r_[-np.inf, run])[:-1] for run in (others, others[::-1]))
    return np.exp(-np.logaddexp(0, np.logaddexp(np.logaddexp(before, after[::-1]), besides) - own))
