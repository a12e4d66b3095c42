"""Theorems 3.1, 3.3 and 5.2 hold on random models, and their checks fail on false claims."""

from dataclasses import replace

import pytest
from hypothesis import given, settings

from polyface import LimitError, Model, Polytope, limited, strategies
from polyface.exact.forms import SparseForm
from polyface.symbolic import characteristic_function
from polyface.symbolic.factors import model_factors
from polyface.symbolic.quotient import LowestTerms
from polyface.verification.theorems.characteristic_checks import boundary_limits, cone_sum_is_closed_form, simple_poles

CHAIN, CYCLE = Model("[ab][bc]"), Model("[ab][bc][ac]")
CHECKS = [simple_poles, boundary_limits, cone_sum_is_closed_form]


def closed_form(model):
    return LowestTerms(model.polytope, list(model_factors(model))).form_powers


@settings(max_examples=15)
@given(strategies.models(max_cells=24) | strategies.nondecomposable_models(max_cells=18))
def test_theorems_3_1_and_3_3(model):
    unsplit = model.polytope.unsplit()
    assert simple_poles(model, unsplit).witness["pole_count"] == len(model.polytope.facets())
    assert len(boundary_limits(model, unsplit).witness["faces"]) == model.dimension + 1


@settings(max_examples=25)
@given(strategies.decomposable_models())
def test_theorem_5_2(model):
    assert cone_sum_is_closed_form(model, model.polytope.unsplit())


def test_false_poles():
    unsplit, poles = CYCLE.polytope.unsplit(), {SparseForm.of_row(facet): 1 for facet in CYCLE.polytope.facets()}
    assert simple_poles(CYCLE, unsplit, poles).witness["numerator_degree"] == 9
    first = next(iter(poles))
    missing = {form: 1 for form in poles if form != first}
    for claim, orders in ((missing, (1, 0)), (poles | {first: 2}, (1, 2)), (poles | {SparseForm({1: 1}): 1}, (0, 1))):
        check = simple_poles(CYCLE, unsplit, claim)
        assert (check.status, check.witness["order"], check.witness["claimed"]) == ("failed", *orders)
    assert simple_poles(CYCLE, unsplit, degree=8).status == "failed"


@pytest.mark.parametrize("change", [{"order": 3}, {"constant": 1}])
def test_false_limits(change):
    true = characteristic_function(CYCLE).boundary_limit
    check = boundary_limits(CYCLE, CYCLE.polytope.unsplit(), lambda y, m: replace(true(y, m), **change))
    assert check.status == "failed"
    assert change.items() <= check.witness["claimed"].items()


def test_false_closed_forms():
    star = Model("[ab][ac][ad]")
    once = {form: min(power, 1) for form, power in closed_form(star).items()}
    assert cone_sum_is_closed_form(star, star.polytope.unsplit(), once).witness["factors_left"] == {
        "m_a": 1,
        "-1 + m_a": 1,
    }
    doubled = closed_form(CHAIN)
    doubled[SparseForm({2: 2})] = doubled.pop(SparseForm({2: 1}))
    assert cone_sum_is_closed_form(CHAIN, CHAIN.polytope.unsplit(), doubled).witness["constant_left"] == 0.5
    assert cone_sum_is_closed_form(CYCLE, CYCLE.polytope.unsplit()).status == "failed"


@pytest.mark.parametrize("check", CHECKS)
def test_the_cone_sum_comes_from_the_vertices_given(check):
    without_a_vertex = Polytope.from_points(CHAIN.polytope.vertices()[1:])
    assert check(CHAIN, without_a_vertex).status == "failed"


@pytest.mark.parametrize("check", CHECKS)
def test_a_costly_check_is_refused(check):
    with limited(cones=20), pytest.raises(LimitError):
        check(CHAIN, CHAIN.polytope.unsplit())
