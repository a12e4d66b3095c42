"""J_C as a formula: its cones, its lowest terms, and their LaTeX."""

import math
from fractions import Fraction

import flint
import pytest
import sympy
from hypothesis import given, settings

from polyface import InputError, LimitError, Model, Polytope, limited, strategies
from polyface.notation.documents import latex_document
from polyface.symbolic import characteristic_function

FORMS = ["factored", "expanded", "cones"]
sources = strategies.rational_polytopes(max_points=7, full_dimensional=True) | strategies.models(
    max_variables=3, max_cells=8
)
cases = strategies.paired(sources, strategies.interior_points)
ODD = {"age": ["<38", ">=38"], "a_b": ["x_1", "{y}"], "share": ["50%", "#&$"]}


def chain(length):
    return Model([(f"x{i}", f"x{i + 1}") for i in range(length - 1)])


def test_example_3_1():
    function = characteristic_function(Polytope.from_points([[0], [1]]))
    (m,) = function.symbols()
    assert function.as_expr("cones") == 1 / m + 1 / (1 - m)
    assert function.as_expr() == 1 / (m * (1 - m))


@pytest.mark.parametrize("n", [1, 2, 5])
def test_example_3_2(n):
    corners = [[int(row == column) for column in range(n)] for row in range(n + 1)]
    for source in (Polytope.from_points(corners), Model("[a]", {"a": n + 1})):
        function = characteristic_function(source)
        m = function.symbols()
        assert function.as_expr() == 1 / (math.prod(m) * (1 - sum(m)))


def test_example_3_3():
    model = Model("[ab][bc]")
    a, b, c, ab, bc = sympy.symbols("m_a m_b m_c m_ab m_bc")
    paper = (
        b * (1 - b) / (ab * bc) / ((1 - a - b + ab) * (a - ab) * (b - ab)) / ((1 - b - c + bc) * (b - bc) * (c - bc))
    )
    assert characteristic_function(model).as_expr() == paper
    unsplit = characteristic_function(model.polytope.unsplit())
    renamed = unsplit.as_expr().xreplace(dict(zip(unsplit.symbols(), (a, b, c, ab, bc), strict=True)))
    assert sympy.cancel(renamed / paper) == 1


@given(cases)
def test_the_cones_are_in_the_normal_cones_and_add_up(case):
    source, m = case
    function = characteristic_function(source)
    cones, vertices = function.cones(), function.polytope.vertices()
    assert sum(cone(m) for cone in cones) == function(m)
    assert {cone.vertex for cone in cones} == set(range(len(vertices)))
    for cone in cones:
        assert not any(form(vertices[cone.vertex]) for form in cone.forms)
        assert cone.volume == abs(flint.fmpz_mat([form.coefficients for form in cone.forms]).det())
    assert [cones[0], cones[-1], *cones[1:3]] == [(listed := list(cones))[0], listed[-1], *listed[1:3]]


@settings(max_examples=15)
@given(cases)
def test_every_form_has_the_same_value(case):
    source, m = case
    function = characteristic_function(source)
    at = dict(zip(function.symbols(), map(sympy.Rational, m), strict=True))
    assert {function.as_expr(form).xreplace(at) for form in FORMS} == {sympy.Rational(function(m))}


@given(cases)
def test_theorem_3_1_the_expansion_is_in_lowest_terms(case):
    source, m = case
    function = characteristic_function(source)
    expansion, polytope = function.expand(), function.polytope
    assert expansion.numerator(m) == function(m) * math.prod(form(m) for form in expansion.denominator)
    assert expansion.numerator_degree <= expansion.denominator_degree - len(m) - 1
    assert expansion.denominator_degree == len(polytope.facets())
    assert all(expansion.numerator(facet.centre()) > 0 for facet in polytope.lattice.faces(len(m) - 1))


@pytest.mark.parametrize(
    ("terms", "sizes"),
    [
        ("[ab][bc]", (2, 2, 8)),
        ("[ab][bc][ac]", (9, 1336, 16)),
        ("[ab][bc][cd][ad]", (15, 156424, 24)),
        ("[abe][bc][cd][ad]", (15, 156424, 28)),
    ],
)
def test_sizes_of_numerators(terms, sizes):
    expansion = characteristic_function(Model(terms)).expand()
    assert (expansion.numerator_degree, expansion.numerator_terms, expansion.denominator_degree) == sizes


@pytest.mark.parametrize("terms", ["[ab][bc][ac][cd]", "[abd][bc][ac]", "[ab][bc][ac][d]", "[ab][ac][ad][ae]"])
def test_the_glued_numerator_is_the_unsplit_one(terms):
    model = Model(terms)
    with limited(terms=10**9):
        glued, unsplit = (characteristic_function(source).expand() for source in (model, model.polytope.unsplit()))
    assert list(glued.numerator.terms()) == list(unsplit.numerator.terms())
    with limited(terms=glued.numerator_terms - 1), pytest.raises(LimitError, match="terms"):
        characteristic_function(model).expand()


def test_a_decomposable_model_is_factored_at_any_size():
    function = characteristic_function(chain(60))
    top, bottom = sympy.fraction(function.as_expr())
    assert (len(top.args), len(bottom.args)) == (2 * 58, 4 * 59)
    with pytest.raises(LimitError, match=r"terms.*factored form"):
        function.expand()
    with pytest.raises(LimitError, match="cones"):
        function.as_expr("cones")


@pytest.mark.parametrize("model", [Model("(a+b+c)^2", {"a": 3, "b": 3, "c": 3}), Model("(a+b+c+d+e+f+g+h)^2")], ids=str)
def test_a_long_numerator_is_refused_with_its_estimate(model):
    function = characteristic_function(model)
    for ask in (function.expand, function.as_expr):
        with pytest.raises(LimitError, match=r"about 10\^\d+ terms.*Ask for its value"):
            ask()
    assert r"\deg N" in function._repr_latex_()


def test_cones_too_many_to_write_can_still_be_read_one_by_one():
    cones = characteristic_function(Model("(a+b+c+d+e)^4")).cones()
    assert cones[cones.size // 2].volume == abs(
        flint.fmpz_mat([g.coefficients for g in cones[cones.size // 2].forms]).det()
    )
    with pytest.raises(LimitError, match="single cones"):
        cones.as_expr()


def test_a_long_sum_is_left_unsorted_but_is_the_same(monkeypatch):
    function = characteristic_function(Model("[ab][ac][ad]"))
    tidy = [function.as_expr(form) for form in FORMS]
    monkeypatch.setattr("polyface.symbolic.formulas._SORTED_TERMS", 2)
    assert [function.as_expr(form).doit() for form in FORMS] == tidy


def test_bad_input():
    function = characteristic_function(Model("[a]"))
    with pytest.raises(InputError, match="Did you mean 'cones'"):
        function.latex("cone")
    with pytest.raises(InputError, match="infinite"):
        function.cones()[0]([Fraction(0)])


def test_text():
    function = characteristic_function(Model("[ab][ac][ad]"))
    assert function.text().splitlines()[1] == "N(m) = (1 - m_a)^2 m_a^2"
    assert function.text("expanded").splitlines()[1] == "N(m) = m_a^2 - 2 m_a^3 + m_a^4"
    assert str(function) == function.text()


def test_latex_compiles_and_stays_on_the_page(typeset):
    labelled = characteristic_function(Model("age*a_b + a_b*share", ODD))
    cycle = characteristic_function(Model("(age + a_b + share)^2", ODD))
    wide = characteristic_function(Model("[abcde]"))
    face = cycle.polytope.lattice.face([0, 1, 2])
    formulas = [
        *(labelled.latex(form, notation) for form in FORMS for notation in ("paper", "labels")),
        cycle.latex("expanded"),
        characteristic_function(chain(30)).latex(),
        *(shown.latex() for shown in (wide, wide.cones(), wide.cones()[0], face, face.normal_cone())),
        *(shown._repr_latex_() for shown in (cycle, cycle.polytope, wide.polytope.lattice)),
        wide.boundary_limit([0] * 31).latex(),
    ]
    page = typeset(latex_document("\n\n".join(formulas)))
    assert all(label in page for label in ("<38", "50%", "#&$"))


@pytest.mark.parametrize("form", ["factored", "expanded"])
def test_a_numerator_among_very_many_coordinates_is_refused(form):
    function = characteristic_function(Model("[ab][bc][ac][z]", {"a": 2, "b": 2, "c": 3, "z": 1000}))
    with pytest.raises(LimitError, match=r"Holding the numerator.*sum of cones"):
        function.in_form(form)
