"""A list of facets, and how it is shown."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

from polyface import limits
from polyface.exact import IntMatrix
from polyface.exact.forms import AffineForm
from polyface.notation import latex, text
from polyface.notation.names import Name, Notation

if TYPE_CHECKING:
    from polyface.geometry.polytope import Polytope

_SHOWN_IN_JUPYTER = 60


class Facets(Sequence[AffineForm]):
    """Facets of a polytope, as primitive integer forms that are non-negative on it.

    Attributes
    ----------
    rows
        The forms as one read-only integer matrix.
    """

    def __init__(self, polytope: Polytope, rows: IntMatrix) -> None:
        self.polytope = polytope
        self.rows = rows
        rows.flags.writeable = False

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> AffineForm: ...
    @overload
    def __getitem__(self, index: slice) -> Facets: ...
    def __getitem__(self, index: int | slice) -> AffineForm | Facets:
        if isinstance(index, slice):
            return Facets(self.polytope, self.rows[index])
        return AffineForm(self.rows[index].tolist())

    def __iter__(self) -> Iterator[AffineForm]:
        return (AffineForm(row.tolist()) for row in self.rows)

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and list(self) == list(map(tuple, other))

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return f"<{text.counted(len(self), 'facet')}>"

    def __str__(self) -> str:
        return self.text()

    def text(self, notation: Notation = "auto") -> str:
        """One inequality a line, with the facet's meaning where it has one."""
        names = [name.text for name in self.polytope.coordinate_names(notation)]
        lines = []
        for facet in limits.track(self, "Writing facets"):
            meaning = self.polytope.facet_meaning(facet)
            lines.append(f"{text.form(facet, names)} >= 0" + (f"    # {meaning.name.text}" if meaning else ""))
        return "\n".join(lines)

    def latex(self, notation: Notation = "auto", *, grouped: bool = False) -> str:
        """One inequality a line; or, `grouped`, several a line under the heading of their family."""
        names = [name.latex for name in self.polytope.coordinate_names(notation)]
        formulas: list[list[str]] = []
        families: dict[Name | None, list[list[str]]] = {}
        for facet in limits.track(self, "Writing facets"):
            pieces = latex.form(facet, names)
            pieces[-1] += r" \geq 0"
            meaning = self.polytope.facet_meaning(facet)
            families.setdefault(meaning.family if meaning else None, []).append(pieces)
            formulas.append([*pieces, rf"\qquad ({meaning.name.latex})"] if meaning else pieces)
        return latex.display(_grouped(families) if grouped else formulas)

    def _repr_latex_(self) -> str:
        hidden = len(self) - _SHOWN_IN_JUPYTER
        return self[:_SHOWN_IN_JUPYTER].latex() + (f"\n\nand {hidden:,} more" if hidden > 0 else "")


def _grouped(families: dict[Name | None, list[list[str]]]) -> Iterator[list[str]]:
    for family in sorted(families, key=lambda name: (name is None, name)):
        if family or len(families) > 1:
            yield [(family.latex if family else r"\text{other facets}") + r"\text{:}"]
        short = []
        for pieces in families[family]:
            if sum(map(latex.width, pieces)) < latex.LINE_WIDTH / 2:
                short.append(" ".join(pieces) + r"\qquad")
            else:
                yield pieces
        yield from ([line] for line in latex.wrapped(short, latex.LINE_WIDTH - 12))
