"""Logarithms that are known only to within an error."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """A logarithm with the half-width of its 99% interval, and the half-width that was asked for.

    A closed form has the error 0, unless the counts are so large that rounding may pass 1e-6.

    >>> print(Estimate(-1.23456, 0.0042, 0.005), Estimate(-1.23456, 0.2, 0.005), sep="; ")
    -1.235 ± 0.005; -1.2 ± 0.2 (the tolerance of 0.005 was not reached)
    """

    value: float
    error: float
    tolerance: float

    @property
    def tolerance_met(self) -> bool:
        """Whether the error is within the tolerance."""
        return self.error <= self.tolerance

    def __float__(self) -> float:
        return self.value

    def rounded(self) -> tuple[str, str]:
        """The value to the decimal of the error, and the error rounded up; an error of 0 is empty."""
        if not self.error:
            return f"{self.value:z.4f}", ""
        decimals = min(4, max(0, -math.floor(math.log10(self.error))))
        return f"{self.value:z.{decimals}f}", f"{math.ceil(self.error * 10**decimals) / 10**decimals:.{decimals}f}"

    def _written(self, sign: str) -> str:
        return sign.join(filter(None, self.rounded()))

    def _caveat(self) -> str:
        return "" if self.tolerance_met else f" (the tolerance of {self.tolerance:g} was not reached)"

    def __str__(self) -> str:
        return self._written(" ± ") + self._caveat()

    def latex(self) -> str:
        """The estimate, for math mode."""
        return self._written(r" \pm ") + ("" if self.tolerance_met else rf"\text{{{self._caveat()}}}")

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"
