"""Regular triangulations, their GKZ vectors and their secondary cones, by reverse search (Avis and Fukuda, 1992).

A *tableau* has a row for each coordinate of the points, the first of which is all ones; then two rows of heights, of
which the second breaks the ties of the first; and then any rows that are to be carried along. It has a column for each
point, and a last one for an objective. The ties that remain are broken by raising the points lexicographically. So the
simplices are the vertices of a simple polyhedron, {y : y·point + height >= 0}, and fraction-free pivots visit each one.

The kernels raise `OverflowError` when an entry passes `safe`. They are plain Python too, and `exactly` then runs them
on Python's integers.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from polyface import exact
from polyface.exact import IntMatrix
from polyface.runtime.compiled import kernel, subroutine

SAFE = 2**30


def exactly(function: Callable[..., Any], rows: IntMatrix, heights: IntMatrix, *sizes: int) -> Any:
    """Call a kernel in 64 bits if that is enough, and in Python's integers if not."""
    if exact.largest_entry(heights) < SAFE:
        with suppress(OverflowError):
            return function(rows, heights.astype(np.int64, copy=False), *sizes, SAFE)
    return function.py_func(rows.astype(object), heights.astype(object), *sizes, math.inf)  # type: ignore[attr-defined]


@subroutine
def _pivot(tableau: IntMatrix, simplex: IntMatrix, volume: int, place: int, point: int, safe: int) -> int:
    """Put a point at one place of the simplex, and return the new volume, which is the tableau's denominator."""
    width, sign = tableau.shape[1], 1 if tableau[place, point] > 0 else -1
    if sign < 0:
        for column in range(width):
            tableau[place, column] = -tableau[place, column]
    new_volume, bits = tableau[place, point], 0
    for row in range(len(tableau)):
        factor = tableau[row, point]
        if row == place or (factor == 0 and new_volume == volume):
            continue
        if volume == 1:
            for column in range(width):
                tableau[row, column] = entry = new_volume * tableau[row, column] - factor * tableau[place, column]
                bits |= abs(entry)
        else:
            for column in range(width):
                entry = (new_volume * tableau[row, column] - factor * tableau[place, column]) // volume
                tableau[row, column] = entry
                bits |= abs(entry)
    if bits >= safe:
        raise OverflowError
    simplex[place] = point
    return new_volume


@subroutine
def _entering(tableau: IntMatrix, simplex: IntMatrix, place: int) -> int:
    """The ratio test: the point of the simplex that lies across the facet opposite this place, or -1 if none does."""
    size, best = len(simplex), -1
    for point in range(tableau.shape[1] - 1):
        if tableau[place, point] >= 0:
            continue
        if best < 0:
            best = point
            continue
        mine, theirs = -tableau[place, best], -tableau[place, point]
        difference = tableau[size, point] * mine - tableau[size, best] * theirs
        if difference == 0:
            difference = tableau[size + 1, point] * mine - tableau[size + 1, best] * theirs
        if difference == 0:
            # The raise of the earliest point that tells the two apart decides. That of `best` favours `point`.
            earliest, difference = best, -1
            for other in range(size):
                gap = tableau[other, best] * theirs - tableau[other, point] * mine
                if gap != 0 and 0 <= simplex[other] < earliest:
                    earliest, difference = simplex[other], gap
        if difference < 0:
            best = point
    return best


@subroutine
def _first_simplex(tableau: IntMatrix, simplex: IntMatrix, safe: int) -> int:
    """Pivot to some simplex, set the objective for which it alone is best, and return its volume."""
    volume, objective = 1, tableau.shape[1] - 1
    for place in range(len(simplex)):
        simplex[place] = -1
    for place in range(len(simplex)):
        point = _entering(tableau, simplex, place)
        if point < 0:
            for column in range(objective):
                tableau[place, column] = -tableau[place, column]
            point = _entering(tableau, simplex, place)
        volume = _pivot(tableau, simplex, volume, place, point, safe)
    for place in range(len(simplex)):
        tableau[place, objective] = volume
    return volume


@subroutine
def _next_simplex(tableau: IntMatrix, simplex: IntMatrix, volume: int, safe: int) -> int:
    """Pivot to a simplex that has not been visited, and return its volume, or 0 if there is none.

    The simplex method, which drops the earliest point that lowers the objective, defines the tree that is searched.
    """
    size, objective, start = len(simplex), tableau.shape[1] - 1, 0
    while True:
        for place in range(start, size):
            cost = tableau[place, objective]
            point = _entering(tableau, simplex, place) if cost > 0 else -1
            is_child = point >= 0
            for other in range(size if is_child else 0):
                lowers = cost * tableau[other, point] < tableau[place, point] * tableau[other, objective]
                is_child = is_child and not (lowers and simplex[other] < point)
            if is_child:
                return _pivot(tableau, simplex, volume, place, point, safe)
        dropped = -1
        for place in range(size):
            if tableau[place, objective] < 0 and (dropped < 0 or simplex[place] < simplex[dropped]):
                dropped = place
        if dropped < 0:
            return 0
        volume = _pivot(tableau, simplex, volume, dropped, _entering(tableau, simplex, dropped), safe)
        start = dropped + 1


@subroutine
def _fill(tableau: IntMatrix, rows: IntMatrix, heights: IntMatrix, size: int) -> None:
    for row in range(len(tableau)):
        tableau[row, -1] = 0
        for point in range(rows.shape[1]):
            if size <= row < size + 2:
                tableau[row, point] = heights[row - size, point]
            else:
                tableau[row, point] = rows[row if row < size else row - 2, point]


@kernel
def gkz_vectors(rows: IntMatrix, heights: IntMatrix, size: int, most: int, safe: int) -> tuple[IntMatrix, int]:
    """For each pair of heights, the total volume of the simplices at each point; and the most simplices met.

    The first `size` rows are the coordinates. The work stops at a triangulation with more than `most` simplices.
    """
    tableau, simplex = np.empty((size + 2, rows.shape[1] + 1), rows.dtype), np.empty(size, np.int64)
    vectors, largest = np.zeros((len(heights), rows.shape[1]), rows.dtype), 0
    for index in range(len(heights)):
        _fill(tableau, rows, heights[index], size)
        volume, count = _first_simplex(tableau, simplex, safe), 0
        while volume and largest <= most:
            for point in simplex:
                vectors[index, point] += volume
            count += 1
            largest = max(largest, count)
            volume = _next_simplex(tableau, simplex, volume, safe)
    return vectors, largest


@kernel
def folding_forms(rows: IntMatrix, heights: IntMatrix, size: int, safe: int) -> IntMatrix:
    """Inequalities on the combinations of the rows after the first `size` that, as heights, give this triangulation.

    They say that it folds upwards between two simplices, and that no point lies below the simplex that holds it. They
    are primitive, distinct and not zero.
    """
    points, dimension = rows.shape[1], len(rows) - size
    tableau, simplex = np.empty((len(rows) + 2, points + 1), rows.dtype), np.empty(size, np.int64)
    forms, count, wanted = np.empty((64, dimension), rows.dtype), 0, np.empty(points + 1, np.int64)
    _fill(tableau, rows, heights, size)
    volume = _first_simplex(tableau, simplex, safe)
    while volume:
        for point in range(points):
            wanted[point] = 1
            for place in range(size):
                wanted[point] &= tableau[place, point] >= 0
        for place in range(size):
            wanted[_entering(tableau, simplex, place)] = 1  # -1 is the spare entry
        for point in range(points):
            if wanted[point]:
                if count == len(forms):
                    forms = _doubled(forms)
                count += _is_new_form(forms, count, tableau, point)
        volume = _next_simplex(tableau, simplex, volume, safe)
    return forms[:count]


@subroutine
def _doubled(forms: IntMatrix) -> IntMatrix:
    more = np.empty((2 * len(forms), forms.shape[1]), forms.dtype)
    for row in range(len(forms)):
        for column in range(forms.shape[1]):
            more[row, column] = forms[row, column]
    return more


@subroutine
def _is_new_form(forms: IntMatrix, count: int, tableau: IntMatrix, point: int) -> bool:
    """Write a point's height above the simplex after the forms so far, and say whether it is to be kept."""
    dimension, divisor = forms.shape[1], 0
    for column in range(dimension):
        forms[count, column] = entry = tableau[len(tableau) - dimension + column, point]
        divisor = divisor if divisor == 1 else math.gcd(divisor, entry)
    for column in range(dimension if divisor > 1 else 0):
        forms[count, column] //= divisor
    for earlier in range(count if divisor else 0):
        column = 0
        while column < dimension and forms[earlier, column] == forms[count, column]:
            column += 1
        if column == dimension:
            return False
    return divisor > 0
