"""Everything that is said of one model in a comparison."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from polyface.errors import LimitError
from polyface.inference.bayes import gammas, raftery
from polyface.inference.bayes.estimates import Estimate
from polyface.inference.bayes.evidence import Evidence
from polyface.inference.gluing import Pieces, pieces_of
from polyface.models.model import Model


@dataclass(frozen=True, eq=False, repr=False)
class Candidate:
    """A model, set against a table."""

    model: Model
    evidence: Evidence

    @cached_property
    def pieces(self) -> Pieces:
        """The model's prime parts and separators."""
        return pieces_of(self.model)

    @property
    def dimension(self) -> int:
        """n, the number of parameters."""
        return self.model.dimension

    @cached_property
    def face_dimension(self) -> int:
        """k, the dimension of the face that holds the data."""
        return self.evidence.face_dimension(self.pieces)


@dataclass(frozen=True, eq=False, repr=False)
class Score(Candidate):
    """One model's row of a `Comparison`. All but the attributes below are worked out when they are first asked for.

    Attributes
    ----------
    log_marginal_likelihood
        log I of the posterior less log I of the prior, with no multinomial coefficient.
    posterior_probability, posterior_probability_error
        Among the models compared, if they are equally probable beforehand; and the most that the errors of the
        logarithms move it.
    """

    log_marginal_likelihood: Estimate
    posterior_probability: float
    posterior_probability_error: float

    def __repr__(self) -> str:
        return f"<Score of {self.model}: log marginal likelihood {self.log_marginal_likelihood}>"

    @cached_property
    def log_limit_constant(self) -> Estimate:
        """log c, where the marginal likelihood is c·α^k as α → 0; a `LimitError` if some J_C is out of reach."""
        return self.evidence.log_limit_constant(self.pieces).estimate(self.log_marginal_likelihood.tolerance)

    @cached_property
    def deviance(self) -> float:
        """G² of the extended MLE against the saturated model."""
        return self.evidence.deviance(self.pieces)[0]

    @cached_property
    def deviance_error(self) -> float:
        """The numerical error of G², and so of BIC and AIC. It is 0 unless the counts are huge or a fit stalls."""
        return self.evidence.deviance(self.pieces)[1]

    @property
    def nominal_df(self) -> int:
        """s = |I| - 1 - n."""
        return self.model.cell_count - 1 - self.dimension

    @cached_property
    def df(self) -> int:
        """The degrees of freedom corrected for the face: the size of the facial set, less 1 + k."""
        return self.model.face_of(self.evidence.table).df

    @property
    def bic(self) -> float:
        """G² - s log N with the nominal degrees of freedom. Lower is better, and the saturated model has 0."""
        return self._penalised(self.nominal_df, gammas.log(self.evidence.table.total))

    @property
    def corrected_bic(self) -> float:
        """`bic` with the corrected degrees of freedom."""
        return self._penalised(self.df, gammas.log(self.evidence.table.total))

    @property
    def aic(self) -> float:
        """G² - 2s with the nominal degrees of freedom."""
        return self._penalised(self.nominal_df, 2)

    @property
    def corrected_aic(self) -> float:
        """`aic` with the corrected degrees of freedom."""
        return self._penalised(self.df, 2)

    def _penalised(self, df: int, rate: float) -> float:
        if df > 10**300:
            raise LimitError("The degrees of freedom are too many for floating point.")
        return self.deviance - df * rate

    @cached_property
    def raftery_log_bayes_factor(self) -> float:
        """Raftery's log B against the saturated model. Higher is better."""
        return raftery.raftery_log_bayes_factor(self.evidence.table, self.model)

    @cached_property
    def spiegelhalter_smith_log_bayes_factor(self) -> float:
        """Spiegelhalter and Smith's log B against the saturated model; an `InputError` if a cell is empty."""
        return raftery.spiegelhalter_smith_log_bayes_factor(self.evidence.table, self.model)
