"""Raftery's note."""

import math

import numpy as np
import pytest
from hypothesis import given

from polyface import InputError, Model, Table, exact, strategies
from polyface.inference.bayes.comparison import compare
from polyface.inference.bayes.raftery import raftery_log_bayes_factor, spiegelhalter_smith_log_bayes_factor


def contrasts_of(model):
    return exact.kernel(model.polytope.vertex_rows.T)


def as_printed(x, contrasts):
    """Spiegelhalter and Smith's formula, term by term."""
    v, cy = contrasts / x @ contrasts.T, contrasts @ np.log(x)
    return (np.linalg.slogdet(contrasts @ contrasts.T)[1] - np.linalg.slogdet(v)[1] - cy @ np.linalg.solve(v, cy)) / 2


@given(strategies.paired(strategies.models(), strategies.sparse_tables))
def test_a_model_and_its_contrasts_give_raftery_s_formula(case):
    model, table = case
    contrasts = contrasts_of(model)
    x = table.to_array().ravel("F").astype(float) + 0.5
    expected = pytest.approx(as_printed(x, contrasts) + len(contrasts) / 2 * math.log(2 / 3), abs=1e-8)
    assert raftery_log_bayes_factor(table, model) == expected
    assert raftery_log_bayes_factor(table, contrasts) == expected
    assert raftery_log_bayes_factor(table, 3 * contrasts.cumsum(axis=0)) == expected


@given(strategies.paired(strategies.models(), lambda model: strategies.tables(model, min_count=1)))
def test_a_model_and_its_contrasts_give_the_original_formula(case):
    model, table = case
    expected = pytest.approx(as_printed(table.to_array().ravel("F").astype(float), contrasts_of(model)), abs=1e-8)
    assert spiegelhalter_smith_log_bayes_factor(table, model) == expected
    assert spiegelhalter_smith_log_bayes_factor(table, contrasts_of(model)) == expected


@given(strategies.models())
def test_the_imaginary_table_of_ones_favours_neither_model(model):
    assert raftery_log_bayes_factor(np.ones(model.shape, dtype=int), model) == pytest.approx(0, abs=1e-9)


def test_relation_1_minus_twice_the_log_factor_is_bic_as_n_grows():
    model = Model("[ab][bc]")
    probabilities = np.einsum("ab,bc->abc", [[0.1, 0.3], [0.4, 0.2]], [[0.7, 0.3], [0.45, 0.55]])
    contrasts = contrasts_of(model)
    # By the note's (2), the difference tends to log Γ_n's limit, so the ratio tends to 1.
    gamma = np.linalg.det(contrasts / probabilities.ravel("F") @ contrasts.T) / np.linalg.det(contrasts @ contrasts.T)
    rng, ratios = np.random.default_rng(0), []
    for total in (10**3, 10**6, 10**9, 10**12):
        (score,) = compare(rng.multinomial(total, probabilities.ravel()).reshape(2, 2, 2), [model])
        ratios.append(-2 * score.raftery_log_bayes_factor / score.bic)
    assert ratios == sorted(ratios)
    assert 0.85 < ratios[-1] < 1
    assert -2 * score.raftery_log_bayes_factor - score.bic == pytest.approx(math.log(gamma * 1.5**2), abs=0.02)


def test_the_units_of_a_contrast_do_not_matter():
    found = raftery_log_bayes_factor([1, 2, 3, 4], [[1e-20, -1e-20, 0, 0], [0, 0, 1e20, -1e20]])
    assert found == pytest.approx(raftery_log_bayes_factor([1, 2, 3, 4], [[1, -1, 0, 0], [0, 0, 1, -1]]))


def test_the_original_names_an_empty_cell():
    table = Table.from_array([[3, 1], [0, 2]], {"Smokes": ["no", "yes"], "Coughs": ["no", "yes"]})
    for model in ("[Smokes][Coughs]", [[1, -1, -1, 1]]):
        with pytest.raises(InputError, match="Smokes=yes,Coughs=no is empty"):
            spiegelhalter_smith_log_bayes_factor(table, model)


@pytest.mark.parametrize(
    ("contrasts", "message"),
    [
        ([[1, -1, 1]], "each of the 4 cells"),
        ([[1, 1, 1, -1]], "no contrast"),
        ([[1, -1, 0, 0], [2, -2, 0, 0]], "rank 1"),
        ([["a", 1, 1, 1]], "numbers"),
        ([[math.nan, 1, 1, 1]], "finite"),
        ([[10**400, -(10**400), 0, 0]], "too large"),
        ([[0, 0, 0, 0]], "rank 0"),
    ],
)
def test_bad_contrasts_are_named(contrasts, message):
    with pytest.raises(InputError, match=message):
        raftery_log_bayes_factor([1, 2, 3, 4], contrasts)
