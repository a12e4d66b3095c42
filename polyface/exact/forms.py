"""Affine forms with integer coefficients."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

from polyface import exact
from polyface.exact import Rational


class AffineForm(tuple[int, ...]):
    """The row ``(b, a_1, ..., a_n)``, which stands for b + a·m, and as an inequality for b + a·m >= 0.

    >>> form = AffineForm.primitive(["1/2", -1, 0])
    >>> form, form([3, 7])
    ((1, -2, 0), -5)
    """

    __slots__ = ()

    @classmethod
    def primitive(cls, row: Iterable[Any]) -> Self:
        """The same inequality in coprime integers."""
        return cls(exact.primitive(exact.point(row)))

    @property
    def constant(self) -> int:
        """The term b."""
        return self[0]

    @property
    def coefficients(self) -> tuple[int, ...]:
        """The vector a."""
        return self[1:]

    def __call__(self, point: Sequence[Any]) -> Rational:
        """The exact value at a point."""
        coordinates = exact.point(point, len(self) - 1)
        return self[0] + sum(a * m for a, m in zip(self[1:], coordinates, strict=True) if a)
