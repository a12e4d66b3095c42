from pathlib import Path

import pytest

from polyface import InputError, Model
from polyface.cli.polytope_inputs import SourceOptions


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_segment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("segment.ext").write_text("V-representation\nbegin\n3 3 real\n1 0 1\n1 0.25 1\n1 1/2 1\nend\n")


def test_hull_gives_both_representations(cli):
    answer = cli("hull", "segment.ext", "--format", "json").json
    assert [answer[key] for key in ("dimension", "vertex_count", "facet_count", "equation_count")] == [1, 2, 2, 1]
    assert answer["vertices"] == [["0", "1"], ["1/2", "1"]]
    assert (answer["facets"], answer["equations"]) == ([[0, 1, 0], [1, -2, 0]], [[-1, 0, 1]])
    assert "-1 + m_2 = 0" in cli("hull", "segment.ext").out


def test_hulls_latex_compiles_with_long_numbers(cli, typeset):
    Path("long.ext").write_text("V-representation\nbegin\n1 7 rational\n1 1/2 -1" + f" {'7' * 30}" * 4 + "\nend\n")
    assert "(1/2, −1, 777" in typeset(cli("hull", "long.ext", "--standalone").out)


def test_the_outputs_suffix_chooses_what_is_written(cli):
    assert cli("hull", "segment.ext", "--output", "segment.ine").status == 0
    assert Path("segment.ine").read_text() == cli("hull", "segment.ext", "--to", "ine").out
    written, given = (cli("hull", name, "--format", "json").json for name in ("segment.ine", "segment.ext"))
    assert written == given | {"notes": []}


def test_an_exported_model_has_the_models_facets(cli):
    assert cli("export", "[ab][bc][ac]", "--levels", "a=3", "--output", "model.ext").status == 0
    facets = cli("hull", "model.ext", "--format", "json").json["facets"]
    assert Model("[ab][bc][ac]", {"a": 3}).polytope.facets() == facets


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hull", "segmnet.ext"], "No such file"),
        (["hull", "segment.ext", "--to", "ine", "--output", "out.ext"], "does not go with"),
        (["hull", "segment.ext", "--to", "ine", "--format", "latex"], "not LaTeX"),
        (["export", "[ab]", "--output", "out.txt"], "Say what to write"),
    ],
)
def test_refusals_write_nothing(cli, arguments, message):
    run = cli(*arguments)
    assert run.status == 2
    assert message in run.err
    assert list(Path().iterdir()) == [Path("segment.ext")]


@pytest.mark.parametrize("source", ["[ab][bc]", "a*b", "Sepal.Length:x", "[x.ine]", "a", "[ab]" * 500])
def test_a_model_is_no_file(source):
    assert SourceOptions().read(source).model == Model(source)


@pytest.mark.parametrize("source", ["segmnet.ext", "segment.etx", "data/segment", "a+b (copy).INE"])
def test_a_misspelt_file_is_missing_and_no_model(source):
    with pytest.raises(InputError, match="No such file"):
        SourceOptions().read(source)


def test_a_file_needs_no_suffix_and_takes_no_levels():
    Path("segment.ext").rename("segment")
    assert SourceOptions().read("segment").polytope.vertex_count == 2
    with pytest.raises(InputError, match="--levels goes with a model"):
        SourceOptions(["a=3"]).read("segment")
