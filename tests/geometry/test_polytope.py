"""One suite for every engine."""

import itertools
from fractions import Fraction
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyface import InputError, Polytope, strategies, using_engine
from polyface.geometry.hull import Engine

SQUARE = [(0, 0), (0, 1), (1, 0), (1, 1)]


@pytest.fixture(autouse=True, params=get_args(Engine))
def engine(request):
    with using_engine(request.param):
        yield


def test_duplicate_and_interior_points_are_not_vertices():
    square = Polytope.from_points([*SQUARE, (1, 1), ("1/2", "1/2"), (0, "1/3")])
    assert list(square.vertices()) == SQUARE
    assert square.facets() == [(0, 0, 1), (0, 1, 0), (1, -1, 0), (1, 0, -1)]
    assert square.incidences().astype(int).tolist() == [[1, 0, 1, 0], [1, 1, 0, 0], [0, 0, 1, 1], [0, 1, 0, 1]]
    assert (1, "1/2") in square
    assert (1, "3/2") not in square


def test_redundant_inequalities_are_not_facets():
    interval = Polytope.from_inequalities([(0, 1), (0, 2), (1, -2), (5, -1), (1, 0), (0, 0)])
    assert interval.vertices() == ((0,), (Fraction(1, 2),))
    assert interval.facets() == [(0, 1), (1, -2)]


def test_an_implicit_equation_lowers_the_dimension():
    segment = Polytope.from_inequalities([(0, 1, 0), (0, 0, 1), (1, -1, -1), (-1, 1, 1)])
    assert (segment.dimension, segment.equations(), segment.facets()) == (1, ((-1, 1, 1),), [(0, 1, 0), (1, -1, 0)])
    assert (0, 0) not in segment


@pytest.mark.parametrize(
    "point",
    [
        lambda: Polytope.from_points([(2, "1/3")] * 2),
        lambda: Polytope.from_inequalities([], [(2, -1, 0), (1, 0, -3)]),
        lambda: Polytope.from_inequalities([(-2, 1, 0), (-1, 0, 3), (3, -1, -3)]),
    ],
)
def test_a_single_point(point):
    single = point()
    assert (single.dimension, single.vertices(), len(single.facets())) == (0, ((2, Fraction(1, 3)),), 0)
    assert len(single.equations()) == 2


@pytest.mark.parametrize(
    "empty",
    [
        lambda: Polytope.from_points([], ambient_dimension=2),
        lambda: Polytope.from_inequalities([(-1, 1, 0), (0, -1, 0)]),
        lambda: Polytope.from_inequalities([(-1, 0, 0)]),
        lambda: Polytope.from_inequalities([(0, 1, 0)], [(1, 0, 0)]),
    ],
)
def test_the_empty_set(empty):
    none = empty()
    assert (none.dimension, none.vertices(), len(none.facets()), none.equations()) == (-1, (), 0, ((1, 0, 0),))
    assert (0, 0) not in none


@pytest.mark.parametrize("rows", [[], [(0, 1, 0), (0, 0, 1)], [(0, 1, 0), (1, -1, 0)]])
def test_an_unbounded_set_is_refused(rows):
    with pytest.raises(InputError, match=r"unbounded.*add inequalities"):
        Polytope.from_inequalities(rows, ambient_dimension=2).vertices()


def test_bad_points_are_refused():
    with pytest.raises(InputError, match="Fraction"):
        Polytope.from_points([(0.1, 0)])
    with pytest.raises(InputError, match="position 2 has 1 coordinates"):
        Polytope.from_points([(0, 0), (1,)])


@pytest.mark.parametrize("scale", [2**20, 2**40, 10**30])
def test_numbers_past_64_bits(scale):
    # A cyclic polytope: n(n - 3)/2 facets in dimension 4, whatever the nodes.
    cyclic = Polytope.from_points([[(scale + node**2) ** power for power in range(1, 5)] for node in range(8)])
    assert len(cyclic.facets()) == 20
    assert (cyclic.incidences().sum(axis=1) == 4).all()


def test_more_vertices_than_one_word_holds():
    assert len(Polytope.from_points(itertools.product((0, 1), repeat=8)).facets()) == 16


@given(st.booleans().flatmap(lambda full: strategies.rational_polytopes(max_dimension=4, full_dimensional=full)))
def test_both_descriptions_give_the_same_polytope(polytope):
    again = Polytope.from_inequalities(polytope.facets(), polytope.equations(), polytope.ambient_dimension)
    assert again.vertices() == polytope.vertices()
    assert again.facets() == polytope.facets() == polytope.facets(engine="cdd")
    assert again.equations() == polytope.equations()
