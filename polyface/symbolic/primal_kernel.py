"""The compiled inner loop of `polyface.symbolic.primal`."""

import numpy as np
from numpy.typing import NDArray

from polyface.runtime.tiers import tiered

Integers = NDArray[np.int64]


@tiered(steps=lambda _, factors, *__: factors.size * (1 + factors.shape[1] // 4))
def sum_of_constant_terms(residues: Integers, factors: Integers, prime: int, series: Integers) -> tuple[int, int]:
    """The coefficient of ε^0 in Σ Π c / (a + εb) modulo a prime, as a fraction; its bottom is 0 if some a + εb is.

    ``factors[term, factor]`` holds the places of c, a and b among the `residues`. `series` is two rows of scratch.
    """
    product, inverse = series[0], series[1]
    sum_top, sum_bottom = 0, 1
    for term in range(len(factors)):
        # With z factors that have a = 0, this is ε^-z / P(ε) times a number: it takes the ε^z of 1 / P.
        poles, top, bottom = 0, 1, 1
        for factor in range(factors.shape[1]):
            if residues[factors[term, factor, 0]] != 1:
                top = top * residues[factors[term, factor, 0]] % prime
            if residues[factors[term, factor, 1]] == 0:
                bottom = bottom * residues[factors[term, factor, 2]] % prime
                poles += 1
                product[poles] = 0
        product[0], degree = 1, 0
        for factor in range(factors.shape[1]):
            a, b = residues[factors[term, factor, 1]], residues[factors[term, factor, 2]]
            if a:
                degree = min(degree + 1, poles)
                for power in range(degree, 0, -1):
                    product[power] = (product[power] * a + product[power - 1] * b) % prime
                product[0] = product[0] * a % prime
        # With p = P(0), the series of p / P(pε) has whole coefficients, so that no division is needed.
        inverse[0], scale = 1, 1
        for power in range(1, poles + 1):
            product[power] = product[power] * scale % prime
            scale = scale * product[0] % prime
            total = 0
            for lower in range(power):
                total += product[power - lower] * inverse[lower] % prime
            inverse[power] = -total % prime
        top, bottom = top * inverse[poles] % prime, bottom * scale % prime * product[0] % prime
        sum_top, sum_bottom = (sum_top * bottom + top * sum_bottom) % prime, sum_bottom * bottom % prime
    return sum_top, sum_bottom
