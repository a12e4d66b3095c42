"""J_C of cones, of unbounded and flat sets and of faces, against volumes of polars and against limits."""

import math
import pickle
from fractions import Fraction

import pytest
import sympy
from hypothesis import assume, given, settings

from polyface import InputError, Model, Polyhedron, birkhoff_polytope, characteristic_function
from tests.geometry.polyhedra import polyhedra


def pointed(polyhedron):
    assume(not polyhedron.is_empty and not polyhedron.lines())
    return characteristic_function(polyhedron)


def substituted(function, form, point):
    return function.as_expr(form).subs(zip(function.symbols(), function.domain.in_lattice(point), strict=True))


@settings(max_examples=40)
@given(polyhedra())
def test_the_value_is_the_volume_of_the_polar_and_every_formula_gives_it(polyhedron):
    function = pointed(polyhedron)
    m = function.centre()
    u = function.domain.in_lattice(m)
    assert function(m) == function(u) == (function.polytope - u).polar().lattice_volume()
    assert all(substituted(function, form, m) == function(m) for form in ("factored", "expanded", "cones"))
    assert function.evaluate(form="cones").latex()
    assert pickle.loads(pickle.dumps(function))(m) == function(m)


@settings(max_examples=30)
@given(polyhedra())
def test_a_residue_is_the_limit_of_the_function_times_the_lattice_distance(polyhedron):
    function = pointed(polyhedron)
    m = function.centre()
    for facet in polyhedron.facets()[:3]:
        residue, (_, basis) = function.residue(facet), polyhedron.affine_lattice()
        step = math.gcd(*(facet(vector) - facet.constant for vector in basis))
        limit = function.boundary_limit(residue.centre(), m)
        assert (limit.order, limit.constant * facet(m) / step) == (1, residue(residue.centre()))


def test_a_cone_has_the_integral_over_its_polar():
    over_a_square = Polyhedron.from_points([], rays=[(0, 0, 1), (1, 0, 1), (0, 1, 1), (1, 1, 1)], names="x y z")
    x, y, z = sympy.symbols("x y z")
    function = characteristic_function(over_a_square)
    assert sympy.cancel(function.as_expr() - z / (x * y * (z - x) * (z - y))) == 0
    assert function({"z": 3, "x": 1, "y": 1}) == characteristic_function(over_a_square.recession_cone())([1, 1, 3])


def test_faces_have_their_own_function():
    birkhoff = birkhoff_polytope(3)
    function = characteristic_function(birkhoff)
    assert function(function.centre()) == 1458
    face = birkhoff.face_of([1, 0, 0, 0, "1/2", "1/2", 0, "1/2", "1/2"])
    for own in (characteristic_function(face), function.of_face(face), function.of_face("x_11 <= 1")):
        assert own([1, 0, 0, 0, "1/3", "2/3", 0, "2/3", "1/3"]) == Fraction(9, 2)
        assert "x_23 = 1 - x_22" in own.text()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda J: J.residue("m_a >= 0"), "this face has dimension 1"),
        (lambda J: J.residue("m_a <= m_b"), "it is violated"),
        (lambda J: J.of_face("m_a >= 0, m_a <= 1"), "empty"),
        (lambda _: characteristic_function(Polyhedron.from_inequalities([(0, 1, 0)]))([1, 1]), "holds a line"),
    ],
)
def test_what_has_no_function_is_refused(ask, message):
    with pytest.raises(InputError, match=message):
        ask(characteristic_function("[ab]"))


def test_the_face_of_a_table_has_a_function():
    model, counts = Model("[ab][bc]"), [[[1, 1], [1, 1]], [[1, 1], [0, 0]]]
    face, whole = model.face_of(counts), characteristic_function(model)
    assert characteristic_function(face)(face.point) == whole.residue("m_ab >= 0")(face.point)
    assert whole.residue(face)(face.point) == whole.residue("m_ab >= 0")(face.point)
    with pytest.raises(InputError, match="another polyhedron"):
        characteristic_function("[ab][ac]").of_face(face)
    with pytest.raises(InputError, match="fixed margin"):
        characteristic_function(model.face_of(counts, fixed=["a"]))
