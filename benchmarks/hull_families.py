"""The families on which hull programs are compared, as integer rows of full rank.

They follow Avis and Jordan (*mplrs: a scalable parallel vertex/facet enumeration code*, 2018) and Assarf and others
(*Computing convex hulls and counting integer points with polymake*, 2017).
"""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from operator import mul
from typing import Any, NamedTuple

import polyface
from benchmarks.facet_peers import Rows
from polyface import Polytope, exact
from polyface.exact import IntMatrix


class Case(NamedTuple):
    """`rows` makes the homogenised points, or with `inequalities` the forms."""

    name: str
    inequalities: bool
    rows: Callable[[], Rows]


def points(name: str, make: Callable[[], Iterable[Sequence[Any]]]) -> Case:
    return Case(name, False, lambda: [list(exact.primitive((1, *point))) for point in make()])


def vertices(name: str, make: Callable[[], Polytope]) -> Case:
    return Case(name, False, lambda: _independent_columns(make().vertex_rows))


def facets(name: str, make: Callable[[], Polytope]) -> Case:
    return Case(name, True, lambda: _independent_columns(make().facets().rows))


def _independent_columns(rows: IntMatrix) -> Rows:
    """Without the coordinates that the others determine, so that every program gives the same answer."""
    return rows[:, exact.pivot_columns(rows)].tolist()


def polygons(corners: int, count: int) -> Polytope:
    return reduce(mul, [polyface.cyclic_polytope(corners, 2)] * count)


def cyclic_polar(count: int, dimension: int) -> Polytope:
    curve = polyface.cyclic_polytope(count, dimension)
    return (curve + [-Fraction(sum(axis), count) for axis in zip(*curve.vertices(), strict=True)]).polar()


def knapsack(dimension: int, capacity: int) -> list[tuple[int, ...]]:
    """The ways to fill a knapsack with items whose weights are the Fibonacci numbers from 2 on."""
    weight, following, fillings = 2, 3, [((), capacity)]
    for _ in range(dimension):
        fillings = [((*taken, n), left - n * weight) for taken, left in fillings for n in range(left // weight + 1)]
        weight, following = following, weight + following
    return [taken for taken, _ in fillings]


def kuhn_quandt(dimension: int) -> Polytope:
    """The points x >= 0 with A x <= 10,000, for a random square A with entries from 1 to 1,000."""
    units = [[0, *(int(i == j) for j in range(dimension))] for i in range(dimension)]
    rows = [[10_000, *(-500 - x for x in row)] for row in in_a_box(dimension, dimension, 499)]
    return Polytope.from_inequalities(units + rows)


def zero_one(count: int, dimension: int) -> Rows:
    return [
        [bits >> axis & 1 for axis in range(dimension)] for bits in random.Random(0).sample(range(2**dimension), count)
    ]


def in_a_box(count: int, dimension: int, reach: int) -> Rows:
    draw = random.Random(0).randint
    return [[draw(-reach, reach) for _ in range(dimension)] for _ in range(count)]


def rational_in_a_box(count: int, dimension: int) -> list[list[Fraction]]:
    draw = random.Random(1).randint
    return [[Fraction(top, draw(500, 1000)) for top in point] for point in in_a_box(count, dimension, 1000)]


def near_a_sphere(count: int, dimension: int, radius: int) -> Rows:
    draw = random.Random(0).gauss
    directions = [[draw(0, 1) for _ in range(dimension)] for _ in range(count)]
    return [[round(radius * x / math.hypot(*direction)) for x in direction] for direction in directions]


def on_a_sphere(count: int, dimension: int) -> list[list[Fraction]]:
    """Rational points of the unit sphere, by stereographic projection."""
    squares = ((point, sum(x * x for x in point)) for point in in_a_box(count, dimension - 1, 200))
    return [[Fraction(x, size + 10**4) for x in (*(200 * x for x in point), size - 10**4)] for point, size in squares]


def _hull(make: Callable[..., Any], *sizes: int) -> Callable[[], Polytope]:
    return lambda: Polytope.from_points(make(*sizes))


FROM_POINTS = [
    vertices("cyclic, 30 points in 10", lambda: polyface.cyclic_polytope(30, 10)),
    vertices("cyclic, 200 points in 4", lambda: polyface.cyclic_polytope(200, 4)),
    vertices("four octagons", lambda: polygons(8, 4)),
    vertices("two 60-gons", lambda: polygons(60, 2)),
    vertices("14-cube", lambda: polyface.cube(14)),
    vertices("cross-polytope in 16", lambda: polyface.cross_polytope(16)),
    vertices("permutohedron of 7", lambda: polyface.permutohedron(7)),
    vertices("Birkhoff of 6", lambda: polyface.birkhoff_polytope(6)),
    vertices("metric of 6", lambda: polyface.metric_polytope(6)),
    points("knapsack in 6, capacity 60", lambda: knapsack(6, 60)),
    vertices("Kuhn-Quandt in 8", lambda: kuhn_quandt(8)),
    points("50 random 0/1 points in 11", lambda: zero_one(50, 11)),
    points("30 random 0/1 points in 17", lambda: zero_one(30, 17)),
    points("200 points in [-5, 5]^7", lambda: in_a_box(200, 7, 5)),
    points("60 points in [-100, 100]^8", lambda: in_a_box(60, 8, 100)),
    points("600 points in [-10^12, 10^12]^5", lambda: in_a_box(600, 5, 10**12)),
    points("150 rational points in a box in 6", lambda: rational_in_a_box(150, 6)),
    points("5,000 points near a sphere of radius 50 in 3", lambda: near_a_sphere(5000, 3, 50)),
    points("120 points near a sphere of radius 10^9 in 6", lambda: near_a_sphere(120, 6, 10**9)),
    points("1,000 rational points on a sphere in 4", lambda: on_a_sphere(1000, 4)),
]
FROM_INEQUALITIES = [
    facets("cyclic, 14 points in 8", lambda: polyface.cyclic_polytope(14, 8)),
    facets("polar of the cyclic, 24 points in 12", lambda: cyclic_polar(24, 12)),
    facets("four 16-gons", lambda: polygons(16, 4)),
    facets("16-cube", lambda: polyface.cube(16)),
    facets("cross-polytope in 13", lambda: polyface.cross_polytope(13)),
    facets("permutohedron of 8", lambda: polyface.permutohedron(8)),
    facets("Birkhoff of 7", lambda: polyface.birkhoff_polytope(7)),
    facets("metric of 7", lambda: polyface.metric_polytope(7)),
    facets("knapsack in 10, capacity 100", _hull(knapsack, 10, 100)),
    facets("Kuhn-Quandt in 14", lambda: kuhn_quandt(14)),
    facets("18 random 0/1 points in 9", _hull(zero_one, 18, 9)),
    facets("25 points in [-100, 100]^6", _hull(in_a_box, 25, 6, 100)),
    facets("40 rational points in a box in 5", _hull(rational_in_a_box, 40, 5)),
    facets("300 points near a sphere of radius 1,000 in 4", _hull(near_a_sphere, 300, 4, 1000)),
    facets("300 rational points on a sphere in 4", _hull(on_a_sphere, 300, 4)),
]
