"""The limit of a Bayes factor as α → 0: B ~ D·α^(k_1 - k_2), by Corollaries 4.1 and 4.2."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import flint

from polyface import exact, limits
from polyface.errors import LimitError
from polyface.inference.bayes.estimates import Estimate
from polyface.inference.bayes.scores import Candidate
from polyface.inference.bayes.wording import paragraph
from polyface.inference.gluing import Pieces, quotient
from polyface.models.model import Model
from polyface.notation import latex, text

_TIE = 1e-9
_SHORT_NUMBER = 30


@dataclass(frozen=True, eq=False, repr=False)
class Asymptote:
    """How the Bayes factor of one model against another behaves as α → 0. Printing it says which wins, and why."""

    first: Candidate
    second: Candidate
    tolerance: float

    @property
    def exponent(self) -> int:
        """k_1 - k_2."""
        return self.first.face_dimension - self.second.face_dimension

    @property
    def log_constant(self) -> Estimate | None:
        """log D, or None if it is `missing`."""
        return None if isinstance(self._log_constant, str) else self._log_constant

    @property
    def missing(self) -> str | None:
        """Why D is missing, if it is. A part that the two models share cancels, so it cannot be the reason."""
        return self._log_constant if isinstance(self._log_constant, str) else None

    @cached_property
    def _log_constant(self) -> Estimate | str:
        try:
            return self.first.evidence.log_limit_constant(self._pieces).estimate(self.tolerance)
        except LimitError as error:
            return str(error)

    @cached_property
    def _pieces(self) -> Pieces:
        return quotient(self.first.pieces, self.second.pieces)

    @cached_property
    def constant(self) -> Fraction | None:
        """D exactly, if the models differ in saturated parts only and the counts are whole; otherwise None.

        Each such part contributes Π m(i) (n(i) - 1)! / (N - 1)! over its occupied cells. A `LimitError` says that
        the counts are too large for the factorials.
        """
        evidence = self.first.evidence
        shares: Counter[exact.Rational] = Counter()
        factorials: Counter[exact.Rational] = Counter()
        for piece, times in self._pieces.items():
            if isinstance(piece, Model):
                return None
            margin = evidence.margin(piece)
            for share, count in zip(evidence.fictive.shares_at(margin), margin.counts, strict=True):
                shares[share] += times
                factorials[count - 1] += times
            factorials[margin.total - 1] -= times
        factorials = Counter({number: times for number, times in factorials.items() if times})
        if any(number.denominator > 1 for number in factorials):
            return None
        digits = sum(abs(times) * math.lgamma(number + 1) for number, times in factorials.items()) / math.log(10)
        # Python's fractions reduce in quadratic time.
        limits.require("steps", int(digits) ** 2, "The exact value of D", "Its logarithm is given.")
        powers = [flint.fmpq(share.numerator, share.denominator) ** times for share, times in shares.items()]
        powers += [flint.fmpq(flint.fmpz.fac_ui(int(number))) ** times for number, times in factorials.items()]
        return Fraction(exact.rational(math.prod(powers)))

    def constant_if_in_reach(self) -> Fraction | None:
        """`constant`, or None where that would pass a limit."""
        try:
            return self.constant
        except LimitError:
            return None

    @property
    def winner(self) -> Model | None:
        """The model that small α favours; None if D decides, and it is 1, missing or too close to 1 to tell."""
        if self.exponent:
            return (self.first if self.exponent < 0 else self.second).model
        found = self.log_constant
        if found is None or abs(found.value) <= found.error + _TIE:
            return None
        return (self.first if found.value > 0 else self.second).model

    def sentence(self) -> str:
        """Which model wins, and why."""
        if not self.exponent:
            return f"As α → 0, both faces have dimension {self.first.face_dimension}, so D alone decides{self._by_d()}."
        winner, loser = sorted([self.first, self.second], key=lambda one: one.face_dimension)
        parameters = f"{winner.dimension} against {loser.dimension}"
        if all(one.face_dimension == one.dimension for one in (winner, loser)):
            return (
                f"As α → 0, {winner.model} wins: the data lie inside both polytopes, and it has fewer parameters, "
                f"{parameters} (Corollary 4.1)."
            )
        faces = f"{winner.face_dimension} against {loser.face_dimension} (Corollary 4.2)."
        if winner.dimension > loser.dimension:
            return (
                f"As α → 0, {winner.model} wins, although it has more parameters ({parameters}): the empty cells put "
                f"the data on a smaller face of its polytope, of dimension {faces}"
            )
        return f"As α → 0, {winner.model} wins: in its polytope, the face of the data has the lower dimension, {faces}"

    def _by_d(self) -> str:
        if self.log_constant is None:
            return ", and D is missing"
        if self.winner is not None:
            return f": it favours {self.winner}, by a factor that stays finite"
        return ": it is too close to 1 to tell" if self.log_constant.error else ": it is 1, and neither model wins"

    def _short_constant(self) -> Fraction | None:
        constant = self.constant_if_in_reach()
        return constant if constant is not None and len(text.number(constant)) <= _SHORT_NUMBER else None

    def __str__(self) -> str:
        if self.log_constant is None:
            return f"B ~ D·α^{self.exponent}, and D is missing. {self.missing}\n{self.sentence()}"
        short = self._short_constant()
        value = "" if short is None else f"D = {short} and "
        return f"B ~ D·α^{self.exponent}, with {value}log D = {self.log_constant}.\n{self.sentence()}"

    def __repr__(self) -> str:
        return f"<Asymptote of {self.first.model} against {self.second.model}>"

    def latex_pieces(self) -> list[str]:
        """The asymptote and its constant, for math mode."""
        pieces = [rf"B \sim D\,\alpha^{{{self.exponent}}},"]
        if self.log_constant is None:
            return [*pieces, r"\quad D \text{ is missing}"]
        if (short := self._short_constant()) is not None:
            pieces.append(rf"\quad D = {''.join(latex.number(short))},")
        return [*pieces, rf"\quad \log D = {self.log_constant.latex()}"]

    def latex(self) -> str:
        """The asymptote, and the sentence."""
        return f"{latex.display([self.latex_pieces()])}\n{paragraph(self.sentence())}"

    def _repr_latex_(self) -> str:
        return latex.display([self.latex_pieces()])
