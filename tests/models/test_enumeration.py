import itertools

import pytest

from polyface import InputError, LimitError, Model, limited
from polyface.models.enumeration import all_models


def kind(model):
    """The least of a model's relabellings, by brute force, with each variable's number of levels attached."""
    size = dict(zip(model.variables, model.shape, strict=True))
    return min(
        tuple(sorted(tuple(sorted((order.index(name), size[name]) for name in term)) for term in model.generators))
        for order in itertools.permutations(model.variables)
    )


@pytest.mark.parametrize(
    ("variables", "count", "decomposable"), [(1, 1, 1), (2, 2, 2), (3, 5, 4), (4, 20, 10), (5, 180, 27), (6, 16143, 94)]
)
def test_the_known_counts(variables, count, decomposable):
    models = all_models(variables)
    assert (len(models), sum(model.is_decomposable for model in models)) == (count, decomposable)


@pytest.mark.parametrize("shape", [(2, 3, 4), (2, 3, 2), (2, 2, 2, 2), (3, 2, 3, 2), (2, 2, 5, 2), (2, 3, 4, 5)])
def test_every_kind_of_model_is_listed_once(shape):
    levels = dict(zip("abcd", shape, strict=False))
    terms = [term for size in range(2, len(shape) + 1) for term in itertools.combinations(levels, size)]
    choices = itertools.product([False, True], repeat=len(terms))
    labelled = {Model([*itertools.compress(terms, choice), *levels], levels) for choice in choices}
    assert sorted(map(kind, all_models(len(shape), shape))) == sorted(set(map(kind, labelled)))


def test_the_smallest_come_first_and_fewer_variables_take_every_choice_of_levels():
    models = all_models(4, {"b": 3}, min_variables=1)
    sizes = [(len(model.variables), model.cell_count, model.dimension) for model in models]
    assert sizes == sorted(sizes)
    assert len(set(map(kind, models))) == len(models)
    assert {tuple(sorted(model.shape)) for model in models if len(model.shape) == 2} == {(2, 2), (2, 3)}


@pytest.mark.parametrize("variables", [7, 10**9])
def test_too_many_variables_are_refused_before_any_work(variables):
    with pytest.raises(LimitError, match="lower bound"):
        all_models(variables)


def test_too_many_levels_are_refused_before_they_are_labelled():
    with pytest.raises(LimitError, match="Labelling"):
        all_models(5, 10**6)


def test_the_limit_is_on_the_models_themselves():
    with limited(models=20):
        assert len(all_models(4)) == 20
    with limited(models=19), pytest.raises(LimitError):
        all_models(4)


@pytest.mark.parametrize("arguments", [(0,), (2.5,), (3, 1), (3, [2, 2]), (3, {"z": 3}), (2, "22")])
def test_bad_sizes_are_refused(arguments):
    with pytest.raises(InputError):
        all_models(*arguments)
