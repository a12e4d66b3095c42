"""Checking a list of claims, and showing the outcome."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, get_args

from polyface import limits
from polyface.errors import InputError
from polyface.facets.claims.claim import Claim
from polyface.facets.claims.completeness import MissingFacets, missing_facets
from polyface.facets.claims.sources import as_claims
from polyface.facets.claims.verdicts import ClaimVerdict, Verdict, judge
from polyface.facets.orbits import facet_orbits
from polyface.models.group import SymmetryGroup
from polyface.models.model import Model, require_model
from polyface.notation import latex, text
from polyface.notation.inequalities import html_table, inequality_entry, prose_entry
from polyface.notation.names import Notation
from polyface.runtime.files import PathLike

if TYPE_CHECKING:
    from concurrent.futures import Executor

_SHOWN_IN_JUPYTER = 200


def check_claims(
    model: Model,
    claims: Any,
    *,
    complete: bool = False,
    up_to_symmetry: bool = False,
    checkpoint: PathLike | None = None,
    executor: Executor | None = None,
) -> ClaimReport:
    """Find for each inequality whether it is a facet, a lower face, slack or violated. No facet list is needed.

    Parameters
    ----------
    claims
        A text, a sympy relation, a sympy expression (claimed to be non-negative), a row ``[b, a_1, ..., a_n]``, or
        any collection of these.
    complete
        Also find the facets that the list lacks. This takes `facet_orbits`, with the `checkpoint` and the `executor`.
    up_to_symmetry
        Let each claim stand for its orbit under the model's group.

    Examples
    --------
    >>> print(check_claims(Model("[ab]"), ["0 <= m_ab <= m_a", "m_a + m_b <= 1"], complete=True))
    facet     0 <= m_ab    # margin a=1,b=1
    facet     m_ab <= m_a    # margin a=1,b=0
    violated  m_a + m_b <= 1    # fails by 1 at the cell a=1,b=1
    <BLANKLINE>
    3 claims: 2 facet, 1 violated.
    The list is not complete. It lacks 2 facets, in 1 orbit:
    m_b - m_ab >= 0    # 2 of 4 missing: margin a=0,b=1
    """
    require_model(model)
    listed = list(as_claims(model, claims))
    if not listed and not complete:
        raise InputError("There is no claim to check.")
    verdicts = tuple(_verdicts(listed, SymmetryGroup(model) if up_to_symmetry else None))
    if not complete:
        return ClaimReport(model, verdicts, None)
    facets = {verdict.claim.form for verdict in verdicts if verdict.verdict == "facet"}
    orbits = facet_orbits(model, checkpoint=checkpoint, executor=executor)
    return ClaimReport(model, verdicts, tuple(missing_facets(orbits, facets, up_to_symmetry=up_to_symmetry)))


def _verdicts(claims: list[Claim], group: SymmetryGroup | None) -> Iterator[ClaimVerdict]:
    first: dict[Hashable, int] = {}
    for number, claim in enumerate(limits.track(claims, "Checking claims"), 1):
        verdict = judge(claim)
        earlier = first.setdefault(group.orbit_key(claim.form) if group else claim.form, number)
        size = group.orbit_size(claim.form) if group else None
        yield replace(verdict, orbit_size=size, repeats=earlier if earlier < number else None)


@dataclass(frozen=True, repr=False)
class ClaimReport:
    """The `verdicts` on some claims, in their order, and the facets that are `missing` if those were asked for."""

    model: Model
    verdicts: tuple[ClaimVerdict, ...]
    missing: tuple[MissingFacets, ...] | None

    @property
    def complete(self) -> bool | None:
        """Whether every facet is among the claims; None if that was not asked."""
        return None if self.missing is None else not self.missing

    @property
    def missing_count(self) -> int | None:
        """How many facets are not among the claims; None if that was not asked."""
        return None if self.missing is None else sum(gap.missing_count for gap in self.missing)

    @property
    def holds(self) -> bool:
        """Whether every claim is a facet, and the list is complete if that was asked."""
        return not self.missing and all(verdict.verdict == "facet" for verdict in self.verdicts)

    def __bool__(self) -> bool:
        return self.holds

    def to_json(self) -> dict[str, Any]:
        """The keys of ``polyface check``."""
        keys = {
            "dimension": self.model.dimension,
            "coordinates": self.model.coordinates.labels(),
            "claims": [verdict.to_json() for verdict in self.verdicts],
            "holds": self.holds,
        }
        if self.missing is None:
            return keys
        missing = [
            gap.orbit.to_json() | {"missing_count": gap.missing_count, "example": gap.example} for gap in self.missing
        ]
        return keys | {"complete": self.complete, "missing_count": self.missing_count, "missing": missing}

    def __repr__(self) -> str:
        return f"<{' '.join(self._summary()).rstrip('.:')}>"

    def __str__(self) -> str:
        return self.text()

    def text(self, notation: Notation = "auto") -> str:
        """A line for each claim, the tally, and a missing facet from each orbit, ready to be added to the list."""
        names = [name.text for name in self.model.coordinates.names(notation)]
        missing = [f"{text.form(gap.example, names)} >= 0    # {gap.explanation}" for gap in self.missing or ()]
        verdicts = map(str, limits.track(self.verdicts, "Writing verdicts"))
        return "\n".join([*verdicts, "", *self._summary(), *missing]).lstrip("\n")

    def latex(self, notation: Notation = "auto") -> str:
        """A table of the claims and of what is missing. It needs the packages amsmath and longtable."""
        names = self.model.coordinates.names(notation)
        rows = [(verdict.claim, verdict.explanation, str(verdict.verdict)) for verdict in self.verdicts]
        rows += [(Claim(self.model, gap.example), gap.explanation, "missing") for gap in self.missing or ()]
        entries = [(inequality_entry(claim.latex_pieces(names)), prose_entry(why), word) for claim, why, word in rows]
        table = latex.table(["Inequality", "Witness", "Verdict"], entries, r"p{0.42\linewidth}p{0.35\linewidth}l")
        return f"{table}\n{latex.prose(' '.join(self._summary()).rstrip('.:'))}."

    def _repr_html_(self) -> str:
        names = [name.text for name in self.model.coordinates.names()]
        rows = [(str(one.claim), str(one.verdict), one.explanation) for one in self.verdicts[:_SHOWN_IN_JUPYTER]]
        gaps = (self.missing or ())[:_SHOWN_IN_JUPYTER]
        rows += [(f"{text.form(gap.example, names)} >= 0", "missing", gap.explanation) for gap in gaps]
        hidden = len(self.verdicts) + len(self.missing or ()) - len(rows)
        caption = repr(self)[1:-1] + (f" ({hidden:,} rows are not shown)" if hidden else "")
        return html_table(["Inequality", "Verdict", "Witness"], rows, caption)

    def _summary(self) -> Iterator[str]:
        counts = Counter(verdict.verdict for verdict in self.verdicts)
        tally = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in get_args(Verdict) if counts[verdict])
        yield f"{text.counted(len(self.verdicts), 'claim')}{': ' if tally else ''}{tally}."
        if self.missing:
            lacking = f"{text.counted(self.missing_count or 0, 'facet')}, in {text.counted(len(self.missing), 'orbit')}"
            yield f"The list is not complete. It lacks {lacking}:"
        elif self.complete:
            yield "The list is complete: no facet is missing."
