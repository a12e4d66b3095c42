"""The report of `verify`."""

from dataclasses import dataclass

from polyface.errors import unknown_name
from polyface.geometry.facet_list import Facets
from polyface.models.model import Model
from polyface.notation import latex, text
from polyface.notation.inequalities import html_table
from polyface.notation.names import Notation
from polyface.verification.checks import Check

_HEADER = ("Check", "Status", "Evidence")
_FACETS_SHOWN = 32


@dataclass(frozen=True, repr=False)
class Verification:
    """The checks on one model; ``report[name]`` is one of them.

    Attributes
    ----------
    other_facets
        The facets that Theorem 5.1 does not cover, or None if the hull was out of reach.
    """

    model: Model
    checks: tuple[Check, ...]
    margin_facet_count: int
    other_facets: Facets | None

    @property
    def holds(self) -> bool:
        """Whether none of the checks that ran failed."""
        return all(check.status != "failed" for check in self.checks)

    def __bool__(self) -> bool:
        return self.holds

    def __getitem__(self, name: str) -> Check:
        by_name = {check.name: check for check in self.checks}
        if name not in by_name:
            raise unknown_name("check", name, by_name)
        return by_name[name]

    @property
    def _tally(self) -> str:
        statuses = [check.status for check in self.checks]
        return ", ".join(f"{statuses.count(status)} {status}" for status in ("passed", "failed", "skipped"))

    @property
    def _coverage(self) -> str:
        covered = f"Theorem 5.1 gives {text.counted(self.margin_facet_count, 'facet')}"
        if self.other_facets is None:
            return f"{covered}; the others were out of reach."
        if not self.other_facets:
            return f"{covered}, and there are no others."
        some = f"; the first {_FACETS_SHOWN} are" if len(self.other_facets) > _FACETS_SHOWN else ""
        return f"{covered}. It does not cover the other {len(self.other_facets):,}{some}:"

    def text(self, notation: Notation = "auto") -> str:
        """A line for each check, and the facets that Theorem 5.1 does not cover."""
        lines = [text.table(_HEADER, self._rows, "lll"), f"{self._tally}.", "", self._coverage]
        return "\n".join(lines + ([self.other_facets[:_FACETS_SHOWN].text(notation)] if self.other_facets else []))

    def latex(self, notation: Notation = "auto") -> str:
        """The same report, for a paper."""
        rows = ([latex.prose(entry) for entry in row] for row in self._rows)
        columns = r"ll>{\raggedright\arraybackslash}p{0.55\linewidth}"
        parts = [
            f"The model ${latex.breakable(self.model.latex_pieces())}$: {self._tally}.",
            latex.table(_HEADER, rows, columns),
            self._coverage,
        ]
        return "\n".join(parts + ([self.other_facets[:_FACETS_SHOWN].latex(notation)] if self.other_facets else []))

    @property
    def _rows(self) -> list[tuple[str, str, str]]:
        return [(check.name, check.status, check.summary) for check in self.checks]

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Verification of {self.model}: {self._tally}>"

    def _repr_html_(self) -> str:
        return html_table(_HEADER, self._rows, f"{self.model}: {self._tally}")
