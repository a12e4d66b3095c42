"""Affine forms with integer coefficients."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

from polyface import exact
from polyface.exact import Rational
from polyface.notation import names
from polyface.notation.inline import Math
from polyface.notation.report import Formulas, Report, Reportable


class AffineForm(tuple[int, ...], Reportable):
    """The row ``(b, a_1, ..., a_n)``, which stands for b + a·m, and as an inequality for b + a·m >= 0.

    Examples
    --------
    >>> form = AffineForm.primitive(["1/2", -1, 0])
    >>> form, form([3, 7])
    ((1, -2, 0), -5)
    """

    __slots__ = ()
    __str__ = tuple.__repr__

    @classmethod
    def primitive(cls, row: Iterable[Any]) -> Self:
        """Make the same inequality in coprime integers."""
        return cls(exact.primitive(exact.point(row)))

    @property
    def constant(self) -> int:
        """The term b."""
        return self[0]

    @property
    def coefficients(self) -> tuple[int, ...]:
        """The vector a."""
        return self[1:]

    def report(self) -> Report:
        """Describe the form as a sum, with its coordinates numbered from m_1."""
        return Report(Formulas([Math.form(self, [names.subscripted("m", str(k)) for k in range(1, len(self))])]))

    def to_json(self) -> list[int]:
        """Give the row."""
        return list(self)

    def __call__(self, point: Sequence[Any]) -> Rational:
        """The exact value at a point."""
        coordinates = exact.point(point, len(self) - 1)
        return self[0] + sum(a * m for a, m in zip(self[1:], coordinates, strict=True) if a)
