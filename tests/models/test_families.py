import itertools

import pytest

from polyface import InputError, Model
from polyface.models.cycles import cycle_inequalities, is_binary_cycle
from polyface.models.margins import margin_facets


@pytest.mark.parametrize("source", ["[ab][bc][ac]", "[ac][bc][bd][ad]", "[ab][bc][cd][de][ae]"])
def test_the_two_families_are_all_the_facets_of_a_cycle(source):
    model = Model(source)
    families = [*cycle_inequalities(model), *(cell.form for cell in margin_facets(model))]
    assert sorted(families) == list(model.polytope.unsplit().facets("cdd"))


@pytest.mark.parametrize(
    "model",
    [
        Model("[ab][bc]"),
        Model("[abc]"),
        Model("[ab][bc][ac]", {"a": 3}),
        Model("[ab][bc][ac][d]"),
        Model("[ab][bc][ac][de][ef][df]"),
        Model("[a]", {"a": 1}),
    ],
)
def test_other_models_are_refused_at_the_call(model):
    assert not is_binary_cycle(model)
    with pytest.raises(InputError, match="cycle of binary variables"):
        cycle_inequalities(model)


def test_a_long_cycle_yields_its_inequalities_one_by_one():
    cycle = Model([[v, (v + 1) % 80] for v in range(80)])
    assert len(set(itertools.islice(cycle_inequalities(cycle), 100))) == 100
