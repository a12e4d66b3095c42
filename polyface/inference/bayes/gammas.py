"""Logarithms of gamma functions of exact numbers, however small."""

import math

from polyface.exact import Rational

_STIRLING_FROM = 1e4
_NEGLIGIBLE = 1e-6


def log(value: Rational) -> float:
    """The logarithm of a positive number, which may be out of the range of a float."""
    return math.log(value.numerator) - math.log(value.denominator)


def log_gamma(value: Rational) -> float:
    """log Γ(value)."""
    return math.lgamma(value) if value >= 1 else math.lgamma(1 + value) - log(value)


def log_rising(start: Rational, count: Rational) -> float:
    """log Γ(start + count) - log Γ(start), without the loss of digits that a large start would bring.

    >>> round(math.exp(log_rising(10**15, 2)) / 1e30, 9)
    1.0
    """
    if start < _STIRLING_FROM:
        return log_gamma(start + count) - log_gamma(start)
    low, rise = float(start), float(count)
    high = low + rise
    return (low - 0.5) * math.log1p(rise / low) + rise * (math.log(high) - 1) + (1 / high - 1 / low) / 12


def rounding(total: Rational, alpha: Rational = 0) -> float:
    """A bound on the rounding error of one table's closed form, whose terms reach N log(N + α); 0 if below 1e-6.

    >>> rounding(10**6), round(rounding(10**15))
    (0.0, 32)
    """
    bound = 2.0**-50 * total * (1 + math.log1p(total + alpha))
    return bound if bound >= _NEGLIGIBLE else 0.0
