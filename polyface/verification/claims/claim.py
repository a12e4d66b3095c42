"""A claim: one linear inequality on a model's polytope."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from polyface.errors import InputError
from polyface.geometry import exact
from polyface.geometry.exact import Rational
from polyface.geometry.forms import AffineForm
from polyface.models.model import Model
from polyface.notation import latex, text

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

    def __str__(self) -> str:
        return self.source or f"{text.form(self.form, [name.text for name in self.model.coordinates.names()])} >= 0"

    def _repr_latex_(self) -> str:
        names = [name.latex for name in self.model.coordinates.names()]
        return latex.display([[*latex.form(self.form, names), r"\geq 0"]])


def combination(terms: Sequence[tuple[Rational, Linear]]) -> Linear:
    """The sum of multiples of affine functions."""
    total: dict[int, Rational] = {}
    for factor, linear in terms:
        for column, coefficient in linear.items():
            total[column] = total.get(column, 0) + factor * coefficient
    return {column: coefficient for column, coefficient in total.items() if coefficient}
