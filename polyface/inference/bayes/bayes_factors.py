"""The Bayes factor (2.24) between two models."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from polyface.inference import arguments
from polyface.inference.bayes.asymptotes import Asymptote
from polyface.inference.bayes.estimates import Estimate
from polyface.inference.bayes.scores import Candidate
from polyface.inference.bayes.wording import alpha_text, paragraph
from polyface.inference.gluing import quotient
from polyface.notation import latex
from polyface.notation.inequalities import html_table


@dataclass(frozen=True, eq=False, repr=False)
class BayesFactor:
    """The first model's marginal likelihood over the second's. Parts that they share cancel, with their errors."""

    first: Candidate
    second: Candidate
    alpha: Fraction
    tolerance: float

    @cached_property
    def log(self) -> Estimate:
        """log B."""
        return self.log_at(self.alpha)

    def log_at(self, alpha: Any, tolerance: float | None = None) -> Estimate:
        """log B at another α, with the same fictive table."""
        pieces = quotient(self.first.pieces, self.second.pieces)
        found = self.first.evidence.log_likelihood(pieces, arguments.checked_alpha(alpha))
        return found.estimate(self.tolerance if tolerance is None else arguments.checked_tolerance(tolerance))

    @cached_property
    def limit(self) -> Asymptote:
        """What happens as α → 0."""
        return Asymptote(self.first, self.second, self.tolerance)

    def to_json(self) -> dict[str, Any]:
        """The factor and its limit as the command line writes them; the exact D is a `Fraction`."""
        limit, constant = self.limit, self.limit.log_constant
        return {
            "log_bayes_factor": self.log.value,
            "error": self.log.error,
            "tolerance_met": self.log.tolerance_met,
            "exponent": limit.exponent,
            "constant": limit.constant_if_in_reach(),
            "log_constant": constant and constant.value,
            "log_constant_error": constant and constant.error,
            "missing": limit.missing,
            "sentence": limit.sentence(),
        }

    def _heading(self) -> str:
        return f"{self.first.model} against {self.second.model}"

    def _size(self) -> str:
        """B itself, if its order of magnitude is known."""
        value = self.log.value
        if self.log.error > 1:
            return ""
        return ", so B = " + (f"{math.exp(value):.3g}" if abs(value) < 700 else f"10^{value / math.log(10):.0f}")

    def __str__(self) -> str:
        at = f"At α = {alpha_text(self.alpha)}, log B = {self.log}{self._size()}."
        return "\n  ".join([self._heading() + ":", at, *str(self.limit).split("\n")])

    def __repr__(self) -> str:
        return f"<Bayes factor of {self._heading()}>"

    def latex(self) -> str:
        """The factor, its asymptote and the sentence."""
        formulas = latex.display([[rf"\log B = {self.log.latex()}"], self.limit.latex_pieces()])
        opening = f"{self._heading()}, at α = {alpha_text(self.alpha)} and as α → 0:"
        return f"\\mbox{{}}{paragraph(opening)}\n{formulas}\n{paragraph(self.limit.sentence())}"

    def _repr_html_(self) -> str:
        heading, *lines = str(self).split("\n")
        return html_table([heading], [[line.strip()] for line in lines], "Bayes factor")
