"""Families against plain hulls, and against figures from the literature."""

import json
import pickle
from collections import Counter

import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from polyface import InputError, Model, all_models, check_claims, facet_family, facet_orbits, latex_document
from polyface.facets.families.counts import constant

TRIANGLE = "[ab][bc][ac]"
UNDECOMPOSABLE = [model.generators for model in all_models(4, min_variables=3) if not model.is_decomposable]
GLUED = ["[ab][bc][ac][cd][de][ce]", "[ab][bc][ac][bd][cd][de]", "[ab][bc][cd][de][ae]", "[abe][bce][ace][d]"]


@st.composite
def small_families(draw):
    terms = draw(st.sampled_from([*UNDECOMPOSABLE, *GLUED, "[ab][bc]", "[a][b]", "[a]"]))
    variables = Model(terms).variables
    wider = draw(st.sampled_from([None, *variables]))
    return Model(terms, {wider: 3} if wider else {}), draw(st.sampled_from(variables)), draw(st.integers(2, 4))


@settings(max_examples=60)
@given(small_families())
def test_the_formula_and_the_orbits_are_those_of_the_plain_hull(drawn):
    model, vary, n = drawn
    assume(model.cell_count // len(model.levels[vary]) * n <= 36)
    family = facet_family(model, vary)
    member = family.member(n)
    facets = set(member.polytope.unsplit().facets())
    assert family.count(n) == len(facets)
    assert sum((kind.count for kind in family.kinds), constant(0)) == family.count
    orbits = facet_orbits(member, vary=vary)
    assert orbits == facet_orbits(member, engine="direct")
    assert orbits.facet_count == len(facets)
    assert {orbit.facet for orbit in orbits} <= facets
    by_levels = Counter()
    for orbit in facet_orbits(member, engine="direct"):
        by_levels[orbit.kind.levels.get(vary, 1)] += orbit.size
    if member.shape.count(n) == 1:  # so that no symmetry moves the variable
        for levels in range(1, 5):
            assert sum(kind.count(n) for kind in family.kinds if kind.levels == levels) == by_levels[levels]


@pytest.mark.parametrize(
    ("terms", "levels", "linear", "powers", "sizes"),
    [
        (TRIANGLE, {"a": 3, "b": 3}, 6, {1: 9, 2: -18, 3: 12}, (5, 3)),
        (TRIANGLE, {"a": 3, "b": 4}, 7, {1: -144, 2: 258, 3: -216, 4: 72}, (35, 5)),
        ("(a+b+c+d)^2", {}, 6, {2: 2, 3: 4}, None),
        ("[ab][bc][cd][ad]", {"a": 3, "b": 3, "d": 3}, 6, {1: 18, 2: -108, 3: 72}, None),
        ("[ab][bc]", {"a": 3, "b": 5}, 5, {1: 15}, (0, 0)),
    ],
)
def test_known_formulas(terms, levels, linear, powers, sizes):
    family = facet_family(terms, "c", levels)
    assert (family.count.linear, family.count.powers, family.most_levels) == (linear, powers, max(2, *powers))
    assert sizes in (None, (family.chamber_count, family.ray_count))


def test_large_tables_have_the_facets_that_their_hulls_gave():
    assert facet_family(TRIANGLE, "c", {"a": 3, "b": 5}).count(7) == 24_140_411
    square = facet_family(TRIANGLE, "c", {"a": 4, "b": 4})
    assert (square.count(4), square.count(6), square.most_levels) == (113_740, 30_030_140, 10)


def test_the_formula_does_not_depend_on_which_variable_varies():
    model = Model("[ab][bc][cd][ad][ac]", {"a": 3, "b": 2, "c": 4, "d": 3})
    assert len({facet_family(model, name).count(len(labels)) for name, labels in model.levels.items()}) == 1


def test_kinds_that_are_too_many_to_list_are_still_counted_and_judged():
    family = facet_family("(a+b+c+d)^3", "c", {"a": 3, "b": 3})
    assert family.to_json()["kinds"] is None
    assert family.count(2) == facet_family("(a+b+c+d)^3", "a", {"b": 3}).count(3)
    kind = family.check_lifts(15).kind
    assert kind.kind.levels["c"] == 16
    assert check_claims(kind.model, [kind.facet]).holds


def test_a_link_with_facets_of_its_own():
    wheel = facet_family("[abe][bce][cde][ade]", "e")
    assert (wheel.count.linear, wheel.count.powers) == (24, {})
    assert [kind.count(5) for kind in wheel.kinds] == [80, 40]


def test_each_kind_is_a_facet_that_tells_its_levels_apart():
    for kind in facet_family(TRIANGLE, "c", {"a": 3, "b": 5}).kinds:
        assert check_claims(kind.model, [kind.facet]).holds
        assert kind.kind.levels.get("c", 1) == kind.levels
        assert kind.levels < 3 or kind.count(kind.levels - 1) == 0 < kind.count(kind.levels)


def test_many_levels_take_the_fan_by_default():
    assert facet_orbits(Model(TRIANGLE, {"c": 60})).facet_count == 2**61 + 240
    assert facet_orbits(Model(TRIANGLE, {"a": 12, "b": 3, "c": 4})).facet_count == 1_094_225_004
    # Here the group swaps the varied variable with another.
    square = Model(TRIANGLE, {"a": 3, "b": 4, "c": 4})
    assert facet_orbits(square) == facet_orbits(square, engine="symmetric")


def test_a_family_is_a_value_that_can_be_stored_and_written(typeset):
    family = pickle.loads(
        pickle.dumps(facet_family(Model([["x_1", "n"], ["n", "50%"], ["x_1", "50%"]], {"x_1": 3}), "n"))
    )
    n = sympy.Symbol("n")
    assert sympy.expand(sympy.sympify(family.count) - (5 * n + 6 + 6 * (2**n - 2))) == 0
    stored = json.loads(json.dumps(family.to_json()))
    assert [kind["facet"] for kind in stored["kinds"]] == [list(kind.facet) for kind in family.kinds]
    verdict = family.check_lifts(1)
    page = typeset(latex_document("\n\n".join([family.latex(), family.latex(layout="slack"), verdict.latex()])))
    assert "kinds of facet" in page
    assert "<table>" in family._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((TRIANGLE, "z"), "Unknown variable 'z'"),
        ((TRIANGLE, "c", {"c": 1}), "single level"),
        ((Model(TRIANGLE, structural_zeros=[{"a": 0, "b": 0}]), "c"), "structural zeros"),
        ((Model(TRIANGLE), "c", {"a": 3}), "its levels already"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        facet_family(*arguments)


def test_a_formula_has_values_only_for_two_levels_or_more():
    count = facet_family(TRIANGLE, "c").count
    assert count(100) == 400 + 2**101
    with pytest.raises(InputError, match="2 or more"):
        count(1)
