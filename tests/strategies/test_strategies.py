import subprocess
import sys
from fractions import Fraction

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from polyface import AffineForm, InputError, Model, Polytope, strategies

PATIENT = settings(max_examples=1000)
TRIANGLE = Model("[ab][ac][bc]")


def tight_facets(model, table):
    return [facet for facet in model.polytope.facets() if not facet(model.mean(table))]


@pytest.mark.parametrize(
    ("family", "belongs"),
    [
        (strategies.models, lambda model: True),
        (strategies.graphical_models, lambda model: model.is_graphical),
        (strategies.decomposable_models, lambda model: model.is_decomposable),
        (strategies.nondecomposable_models, lambda model: not model.is_decomposable),
    ],
)
@given(st.data())
def test_models_are_of_their_family_and_within_their_bounds(family, belongs, data):
    model = data.draw(family(min_variables=4, max_variables=7, max_levels=4, max_cells=200))
    assert belongs(model)
    assert 4 <= len(model.variables) <= 7
    assert max(model.shape) <= 4
    assert model.cell_count <= 200


@pytest.mark.parametrize(
    ("family", "wanted", "variables"),
    [
        (strategies.models, lambda model: True, 1),
        (strategies.models, lambda model: not model.is_graphical, 3),
        (strategies.graphical_models, lambda model: not model.is_decomposable, 4),
        (strategies.decomposable_models, lambda model: any(model.separators), 3),
        (strategies.nondecomposable_models, lambda model: model.is_graphical, 4),
    ],
)
def test_models_shrink_to_few_binary_variables(family, wanted, variables):
    assert find(family(), wanted, settings=PATIENT).shape == (2,) * variables


@given(strategies.paired(strategies.models(max_cells=24), strategies.boundary_tables))
def test_boundary_tables_lie_on_a_facet(pair):
    assert tight_facets(*pair)


def test_some_boundary_tables_have_no_empty_margin():
    def no_empty_margin(table):
        return all(table.margin(generator).to_array().all() for generator in TRIANGLE.generators)

    assert tight_facets(TRIANGLE, find(strategies.boundary_tables(TRIANGLE), no_empty_margin, settings=PATIENT))


@given(strategies.models(max_cells=24), st.data())
def test_tables_on_a_facet_lie_on_no_other(model, data):
    facet = data.draw(st.sampled_from(list(model.polytope.facets())))
    assert tight_facets(model, data.draw(strategies.tables_on_face(model, facet))) == [facet]


@given(strategies.tables_on_face(TRIANGLE, [(0, 0, 0), (1, 0, 0)]))
def test_a_face_may_be_given_by_its_cells(table):
    assert table.cells.tolist() == [[0, 0, 0], [1, 0, 0]]


@given(strategies.paired(strategies.models(), lambda model: strategies.tables(model, max_count=1)))
def test_tables_are_never_empty(pair):
    model, table = pair
    assert table.levels == model.levels
    assert set(table.counts) == {1}


@given(strategies.sparse_tables(Model([[f"x{k}", f"x{k + 1}"] for k in range(59)]), max_occupied=3))
def test_sparse_tables_need_no_list_of_cells(table):
    assert 1 <= len(table.counts) <= 3


@given(strategies.paired(strategies.rational_polytopes(full_dimensional=False), strategies.interior_points))
def test_interior_points_are_inside_every_facet(pair):
    polytope, point = pair
    assert all(facet(point) > 0 for facet in polytope.facets())
    assert not any(equation(point) for equation in polytope.equations())


@given(
    strategies.rational_polytopes(
        min_dimension=2, max_dimension=4, max_points=6, max_numerator=1, full_dimensional=True
    )
)
def test_polytopes_are_full_dimensional_on_request(polytope):
    assert 2 <= polytope.dimension == polytope.ambient_dimension <= 4
    assert polytope.vertex_count <= 6


def test_polytopes_and_points_shrink():
    assert find(strategies.rational_polytopes(), lambda polytope: True).ambient_dimension == 1
    assert find(strategies.interior_points(Model("[a]")), lambda point: True) == (Fraction(1, 2),)
    flat = strategies.rational_polytopes(full_dimensional=False)
    assert find(flat, lambda polytope: 0 < polytope.dimension < polytope.ambient_dimension).ambient_dimension == 2


@pytest.mark.parametrize(
    "make",
    [
        lambda: strategies.models(min_variables=4, max_cells=8),
        lambda: strategies.models(max_levels=1),
        lambda: strategies.nondecomposable_models(max_variables=2),
        lambda: strategies.tables(TRIANGLE, max_count=0),
        lambda: strategies.boundary_tables(Model("[a]", {"a": 1})),
        lambda: strategies.tables_on_face(Model("[a]"), AffineForm([1, -2])),
        lambda: strategies.tables_on_face(Model("[a]"), AffineForm([1, 1])),
        lambda: strategies.tables_on_face(Model("[a]"), [(2,)]),
        lambda: strategies.interior_points(Polytope.from_points([], 1)),
        lambda: strategies.rational_polytopes(min_dimension=3, max_points=3, full_dimensional=True),
    ],
)
def test_bounds_that_nothing_meets_are_refused_at_once(make):
    with pytest.raises(InputError):
        make()


def test_without_hypothesis_the_install_command_is_named():
    script = "import sys; sys.modules['hypothesis'] = None; import polyface.strategies"
    assert "[hypothesis]" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr


@given(strategies.tables_on_face(Model("[a][b]"), [0, 1, 0]))
def test_a_face_may_be_a_plain_row_as_in_json(table):
    assert Model("[a][b]").face_of(table).dimension == 1
