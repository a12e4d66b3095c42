"""The verdict on one claim."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from frozendict import frozendict

from polyface import exact
from polyface.exact import Rational
from polyface.facets.claims.claim import Claim
from polyface.facets.claims.exposed_face import ExposedFace
from polyface.facets.orbits import FacetKind, classify_facet
from polyface.models.monomials import polynomial_of
from polyface.notation import text
from polyface.notation.inline import with_symbols
from polyface.notation.report import Paragraph, Report, Reportable

Verdict = Literal["facet", "face", "slack", "violated"]


@dataclass(frozen=True, repr=False)
class ClaimVerdict(Reportable):
    """What a claim turned out to be.

    Attributes
    ----------
    verdict
        ``facet``; ``face`` if it is valid and tight on a face of another dimension; ``slack`` if it is valid and never
        tight; or ``violated``.
    minimum, cell
        The least value on the polytope of the larger side less the smaller, and the labels of a cell that has it.
        For a violated claim, this cell is the counterexample.
    face_dimension
        The dimension of the face on which a valid claim is tight, if there is one.
    orbit_size
        How many inequalities the claim stands for, if it was taken up to symmetry.
    repeats
        The position, from 1, of an earlier claim that says the same, if there is one.

    Examples
    --------
    >>> from polyface import check_claims
    >>> verdict = check_claims("[ab]", "m_a + m_b <= 1").verdicts[0]
    >>> verdict.verdict, verdict.minimum, dict(verdict.cell)
    ('violated', -1, {'a': '1', 'b': '1'})
    """

    claim: Claim
    verdict: Verdict
    minimum: Rational
    cell: frozendict[str, str]
    face_dimension: int | None
    orbit_size: int | None = None
    repeats: int | None = None

    @cached_property
    def kind(self) -> FacetKind | None:
        """The kind of a facet."""
        return classify_facet(self.claim.model, self.claim.form) if self.verdict == "facet" else None

    @property
    def explanation(self) -> str:
        """The witness, in a few words."""
        notes = [self._witness()]
        if self.orbit_size is not None:
            notes.append(f"stands for {text.counted(self.orbit_size, 'inequality', 'inequalities')}")
        if self.repeats is not None:
            notes.append(f"{'the same as' if self.orbit_size is None else 'in the orbit of'} claim {self.repeats}")
        return "; ".join(notes)

    def _witness(self) -> str:
        if self.kind is not None:
            return "not a margin, a cycle inequality or a lift" if self.kind.name == "other" else self.kind.description
        if not any(self.claim.form):
            return "tight on the whole polytope"
        if self.verdict == "face":
            return f"dimension {self.face_dimension}, where a facet has {self.claim.model.dimension - 1}"
        amount = text.number(max(self.minimum, -self.minimum))
        if not any(self.claim.form.coefficients):
            return f"{'holds' if self.minimum > 0 else 'fails'} by {amount} everywhere"
        return f"{'least slack' if self.minimum > 0 else 'fails by'} {amount} at the cell {text.cell(self.cell)}"

    def to_json(self) -> dict[str, Any]:
        """Give the claim, the verdict and its witness."""
        return self.claim.to_json() | {
            "verdict": self.verdict,
            "minimum": text.number(self.minimum),
            "cell": dict(self.cell),
            "face_dimension": self.face_dimension,
            "kind": self.kind and self.kind.name,
            "orbit_size": self.orbit_size,
            "repeats": self.repeats,
        }

    def report(self) -> Report:
        """Describe the claim, the verdict and its witness."""
        return Report(
            Paragraph(str(self), only="text"),
            self.claim.report().only("latex"),
            Paragraph(with_symbols(f"Verdict: {self.verdict}; {self.explanation}."), only="latex"),
        )

    def __str__(self) -> str:
        return f"{self.verdict:<8}  {self.claim}    # {self.explanation}"

    def __repr__(self) -> str:
        return f"<{self.verdict}: {self.claim}>"


def judge(claim: Claim) -> ClaimVerdict:
    """The verdict on a claim, from the vertices alone."""
    model = claim.model
    face = ExposedFace(model, polynomial_of(model, claim.form))
    dimension = face.dimension() if face.minimum == 0 else None
    verdict: Verdict
    if dimension is None:
        verdict = "slack" if face.minimum > 0 else "violated"
    else:
        verdict = "facet" if dimension == model.dimension - 1 else "face"
    cell = frozendict(model.labels(face.cell()))
    return ClaimVerdict(claim, verdict, exact.rational(face.minimum * claim.scale), cell, dimension)
