"""A claim: one linear inequality on a model's polytope."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from polyface import exact
from polyface.errors import InputError
from polyface.exact import Rational
from polyface.exact.forms import AffineForm
from polyface.models.model import Model
from polyface.notation import latex, text
from polyface.notation.names import Name

Linear = Mapping[int, Rational]
"""An affine function of m, as the coefficient in each column that it uses; column 0 is the constant."""


@dataclass(frozen=True)
class Claim:
    """The claim that `form` is non-negative on the polytope of `model`.

    Attributes
    ----------
    form
        In coprime integers, so that multiples of an inequality have the same one.
    scale
        The positive number by which `form` must be multiplied to give the larger side less the smaller, as written.
    source
        The claim as it was written, if it was text.
    """

    model: Model
    form: AffineForm
    scale: Rational = 1
    source: str = ""

    @classmethod
    def from_row(cls, model: Model, row: Sequence[Rational], source: str = "") -> Self:
        """The claim b + a·m >= 0 of the row ``[b, a_1, ..., a_n]``."""
        if len(row) != model.dimension + 1:
            raise InputError(
                f"A row needs {model.dimension + 1} numbers, the constant and one for each coordinate; got {len(row)}."
            )
        form = AffineForm(exact.primitive(row))
        scale = next((Fraction(given, whole) for given, whole in zip(row, form, strict=True) if whole), 1)
        return cls(model, form, exact.rational(scale), source)

    @classmethod
    def from_linear(cls, model: Model, linear: Linear, source: str = "") -> Self:
        """The claim that an affine function is non-negative."""
        return cls.from_row(model, [linear.get(column, 0) for column in range(model.coordinates.size + 1)], source)

    def latex_pieces(self, names: Sequence[Name]) -> list[str]:
        """The terms of the larger side less the smaller, between which a line may break."""
        return self._terms([name.latex for name in names], times=r"\,")

    def __str__(self) -> str:
        return self.source or " ".join([*self._terms([name.text for name in self.model.coordinates.names()]), ">= 0"])

    def _repr_latex_(self) -> str:
        return latex.display([[*self.latex_pieces(self.model.coordinates.names()), r"\geq 0"]])

    def _terms(self, names: Sequence[str], times: str = " ") -> list[str]:
        return text.signed_terms(zip((self.scale * a for a in self.form), ["", *names], strict=True), times)


def combination(terms: Sequence[tuple[Rational, Linear]]) -> Linear:
    """The sum of multiples of affine functions."""
    total: dict[int, Rational] = {}
    for factor, linear in terms:
        for column, coefficient in linear.items():
            total[column] = total.get(column, 0) + factor * coefficient
    return {column: coefficient for column, coefficient in total.items() if coefficient}
