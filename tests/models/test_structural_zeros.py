"""Models with structural zeros, against the list of their remaining cells."""

import itertools
import math
import pickle
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from polyface import (
    InputError,
    Model,
    Polytope,
    SymmetryGroup,
    characteristic_function,
    exact,
    facet_orbits,
    is_binary_cycle,
    margin_facets,
    margin_form,
    verify,
)
from polyface import strategies as drawn

small_models = drawn.models(max_cells=24) | drawn.nondecomposable_models(max_cells=24)


@st.composite
def with_zeros(draw):
    """A model with zeros, and its remaining cells found by listing."""
    whole = draw(small_models)
    names = st.sampled_from([*whole.generators, *whole.generators, whole.variables, whole.variables[-2:]])
    zero = names.flatmap(lambda term: st.fixed_dictionaries({v: st.sampled_from(whole.levels[v]) for v in term}))
    zeros = draw(st.lists(zero, min_size=1, max_size=5))
    cells = [cell for cell in whole.cells() if not any(one.items() <= whole.labels(cell).items() for one in zeros)]
    assume(cells)
    return whole.with_zeros(zeros), cells


@given(with_zeros())
def test_the_coordinates_are_the_first_independent_parameters(case):
    model, cells = case
    whole = model.without_zeros()
    design = np.array([(1, *whole.vertex(cell)) for cell in cells])
    kept = exact.pivot_columns(design)
    assert (list(model.cells()), model.cell_count, model.dimension) == (cells, len(cells), len(kept) - 1)
    assert model.coordinates.labels() == [whole.coordinates.labels()[column - 1] for column in kept[1:]]
    assert np.array_equal(model.polytope.vertex_rows, design[:, kept])
    assert model.mean() == tuple(Fraction(int(total), len(cells)) for total in design[:, kept[1:]].sum(axis=0))
    assert model.coordinates.whole_point(model.vertex(cells[-1])) == whole.vertex(cells[-1])


@given(with_zeros())
def test_each_piece_has_the_margin_of_the_remaining_cells(case):
    model, cells = case
    for piece in model.pieces:
        margin = Counter(tuple(cell[model.variables.index(v)] for v in piece.variables) for cell in cells)
        counts = model.remaining_counts(piece.variables[::-1]).T
        assert set(piece.cells()) == set(margin)
        assert {cell: count for cell, count in np.ndenumerate(counts) if count} == margin
    assert sum(times * piece.dimension for piece, times in model.pieces.items()) == model.dimension
    assert model.is_decomposable == all(piece.is_saturated for piece in model.pieces)


@given(with_zeros())
def test_the_glued_facets_are_those_of_the_hull(case):
    model, cells = case
    hull = Polytope.from_points([model.vertex(cell) for cell in cells], model.dimension)
    assert sorted(model.polytope.facets()) == sorted(hull.facets())
    for labels, form in margin_facets(model):
        assert form == margin_form(model, labels)
        assert all((form(model.vertex(cell)) > 0) == (labels.items() <= model.labels(cell).items()) for cell in cells)


def test_a_zero_across_a_separator_ties_the_parts_and_a_whole_margin_cell_does_not():
    assert list(Model("[a][b]", structural_zeros=[{"a": 0, "b": 0}]).pieces.values()) == [1]
    listed = Model("[ab][bc]", structural_zeros=[{"a": 0, "b": 0, "c": level} for level in (0, 1)])
    assert listed.is_decomposable
    assert listed == Model("[ab][bc]", structural_zeros={"a": 0, "b": 0})


def test_the_zeros_are_part_of_the_value_and_of_the_key():
    plain, model = Model("[ab][bc][ac]"), Model("[ab][bc][ac]", structural_zeros=[{"a": 0, "b": 1}])
    assert model != plain
    assert model.key != plain.key
    assert model == pickle.loads(pickle.dumps(model))
    assert repr(model) == "Model('[ab][ac][bc]', structural_zeros=[{'a': '0', 'b': '1'}])"
    assert model.key == Model("[xy][yz][xz]", structural_zeros=[{"x": 0, "y": 1}]).key


def test_the_isomorphism_class_ignores_only_the_order_of_variables_and_levels():
    def kind(terms, levels=None, zeros=()):
        return Model(terms, levels, structural_zeros=zeros).key.isomorphism_class

    assert kind("[ab][bc][cd][ad]") == kind("[ac][bc][bd][ad]")
    assert kind("[ab][bc]", {"a": 3}) == kind("[ab][bc]", {"c": 3}) != kind("[ab][bc]", {"b": 3})
    assert kind("[ab][bc]", zeros={"a": 0, "b": 0}) == kind("[ab][bc]", zeros={"c": 1, "b": 0})
    assert kind("[ab][bc]", zeros={"a": 0, "b": 0}) != kind("[ab][bc]", zeros={"a": 0, "c": 0})


def test_a_long_chain_with_zeros_is_never_listed():
    names = [f"x{index}" for index in range(90)]
    edges = list(itertools.pairwise(names))
    model = Model(edges, structural_zeros=[dict.fromkeys(edge, 1) for edge in edges])
    assert (model.cell_count, model.dimension) == (7540113804746346429, 90)  # the Fibonacci number F_92


def test_what_cannot_respect_the_zeros_refuses_them():
    with pytest.raises(InputError, match="leave no cell"):
        Model("[a][b]", structural_zeros=[{"a": 0}, {"a": 1, "b": 0}, {"b": 1}])
    with pytest.raises(InputError, match="structural zeros"):
        verify(Model("[ab][bc]", structural_zeros={"a": 0, "b": 0}))
    assert not is_binary_cycle(Model("[ab][bc][ac]", structural_zeros={"a": 0, "b": 0}))


@given(with_zeros())
def test_the_characteristic_function_is_that_of_the_hull(case):
    model, cells = case
    glued, whole = characteristic_function(model), characteristic_function(model.polytope.unsplit())
    centre, corner = model.mean(), model.vertex(cells[0])
    assert glued(centre) == whole(centre)
    assert glued.boundary_limit(corner) == whole.boundary_limit(corner)


def test_a_decomposable_model_with_zeros_keeps_its_closed_form():
    function = characteristic_function(Model("[ab][bc]", structural_zeros={"a": 1, "b": 0}))
    assert str(function.as_expr()) == "m_b/(m_a*m_bc*(-m_a + m_b)*(m_b - m_bc)*(-m_bc + m_c)*(-m_b + m_bc - m_c + 1))"


def test_coordinates_that_miss_half_the_lattice_halve_the_function():
    odd = [dict(zip("abc", cell, strict=True)) for cell in ("100", "010", "001", "111")]
    model = Model("[abc]", structural_zeros=odd)  # a regular tetrahedron, of twice the unit volume
    assert characteristic_function(model)(model.mean()) == Fraction(4**4, 2)


def keeps_everything(model, cells, order, levels):
    """Whether a permutation of the variables, with one of each variable's levels, keeps the model and the zeros."""
    moved = {tuple(levels[v][cell[v]] for v in order) for cell in cells}
    terms = {frozenset(model.variables.index(name) for name in term) for term in model.generators}
    same_shape = tuple(model.shape[v] for v in order) == model.shape
    return same_shape and moved == set(cells) and {frozenset(order[v] for v in term) for term in terms} == terms


@settings(max_examples=25)
@given(with_zeros())
def test_the_orbits_are_those_of_the_symmetries_that_keep_the_zeros(case):
    model, cells = case
    orbits, group = facet_orbits(model), SymmetryGroup(model)
    members = [list(orbit.facets()) for orbit in orbits]
    assert sorted(itertools.chain(*members)) == sorted(model.polytope.facets())
    assert [orbit.size for orbit in orbits] == list(map(len, members)) == [group.orbit_size(m[-1]) for m in members]
    assert all(group.orbit_key(one[0]) == group.orbit_key(one[-1]) for one in members)
    assert len({group.orbit_key(orbit.facet) for orbit in orbits}) == len(orbits)
    assert pickle.loads(pickle.dumps(group)).order == group.order
    if math.prod(map(math.factorial, model.shape)) < 300:
        levels = list(itertools.product(*(itertools.permutations(range(size)) for size in model.shape)))
        pairs = itertools.product(itertools.permutations(range(len(model.shape))), levels)
        assert group.order == sum(keeps_everything(model, cells, *pair) for pair in pairs)


DIAGONAL = [f"--structural-zero=a={level},b={level}" for level in range(3)]


def test_the_commands_take_structural_zeros(cli):
    def answer(command, *options):
        return cli(command, "[a][b]", "--levels", "3", *DIAGONAL, *options, "--format", "json").json

    assert [answer("model")[key] for key in ("dimension", "vertex_count")] == [4, 6]
    orbits = answer("facets", "--orbits")
    assert (orbits["group_order"], [orbit["size"] for orbit in orbits["orbits"]]) == (12, [6, 3])
    assert len(answer("facets")["facets"]) == 9
    assert answer("lattice")["f_vector"] == [6, 15, 18, 9]
    hull = Model("[a][b]", 3, structural_zeros=[{"a": i, "b": i} for i in range(3)]).polytope.unsplit()
    assert Fraction(answer("characteristic")["value"]) == characteristic_function(hull)(["1/3"] * 4)
