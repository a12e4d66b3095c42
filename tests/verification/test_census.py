from concurrent.futures import ThreadPoolExecutor

import pytest

from polyface import Model, using_engine
from polyface.notation.documents import latex_document
from polyface.verification import census as census_module
from polyface.verification.census import census, check_conjecture
from polyface.verification.witness import margin_witness


@pytest.fixture
def here():
    with ThreadPoolExecutor(1) as executor:
        yield executor


def test_five_binary_variables_have_60050_facets(here):
    result = census(5, executor=here)
    assert (result.model_count, result.decomposable_count, result.facet_count) == (180, 27, 60050)
    assert result.decided_by["facets"] == {"decomposable": 27, "others": 153}
    assert not result.counterexamples


def test_cdd_on_the_unsplit_vertices_counts_as_many_facets_as_gluing(here):
    with using_engine("cdd"):
        outcomes = census(4, executor=here).sweep.outcomes
    assert [check.witness["facet_count"] for _, check in outcomes] == [len(m.polytope.facets()) for m, _ in outcomes]


@pytest.mark.parametrize(
    ("model", "method", "way"),
    [
        (Model("[ab][bc][ac][d][e]"), "auto", "facets"),
        (Model("[ab][bc][ac][d][e][f]"), "auto", "witness"),
        (Model("[ab][bc][ac][d][e][f]"), "facets", "facets"),
        (Model("[ab][bc][ac]"), "witness", "witness"),
        (Model("[ab][bc][cd][de][ef]"), "witness", "facets"),
        (Model("[ab][bc][cd][de][ef][fg][gh][hi][ij][jk]"), "auto", "corollary"),
    ],
)
def test_each_model_says_how_it_was_decided(model, method, way):
    check = check_conjecture(model, method)
    assert (check.status, check.witness["decided_by"]) == ("passed", way)


def test_the_report_separates_what_was_cited_from_what_was_computed(here):
    result = census(3, 11, executor=here)
    assert result.facet_count == 0
    assert (result.decided_by["corollary"]["decomposable"], result.decided_by["witness"]["others"]) == (4, 1)
    for report in (str(result), result.latex(), result._repr_html_()):
        assert "cited and not computed" in report
        assert "unsplit" not in report


def test_the_report_and_a_witness_compile(here, typeset):
    witnesses = [margin_witness(Model(model)).latex() for model in ("(a + b + c + d + e)^4", "[50%,a_b][a_b,c][c,50%]")]
    page = typeset(latex_document("\n\n".join([census(3, executor=here).latex(), *witnesses])))
    assert "No counterexample" in page
    assert "Every vertex has" in page


def test_a_counterexample_would_be_reported(here, monkeypatch):
    # In a world where Theorem 5.1 gave every facet, the triangle would refute the conjecture.
    monkeypatch.setattr(census_module, "margin_facets", lambda model: ((None, f) for f in model.polytope.facets()))
    result = census(3, executor=here)
    assert [str(model) for model, _ in result.counterexamples] == ["[ab][ac][bc]"]
    assert result.to_json()["counterexample_count"] == 1
    assert "No counterexample" not in str(result)
