import pytest


def test_the_counts_and_each_models_evidence(cli):
    answer = cli(
        "census", "--variables", 3, "--levels", "b=3", "--method", "witness", "--list", "--format", "json"
    ).json
    assert (answer["model_count"], answer["decomposable_count"], answer["counterexample_count"]) == (7, 6, 0)
    assert answer["levels"] == [2, 3, 2]
    (witness,) = [model["witness"] for model in answer["models"] if model["model"] == "[ab][ac][bc]"]
    assert witness["point"][:4] == ["1/2", "1/2", "0", "1/2"]


def test_a_second_run_reads_the_journal(cli, tmp_path):
    arguments = ["census", "--variables", 2, "--levels", "2,3", "--journal", tmp_path / "j", "--workers", 1]
    assert "journal" not in cli(*arguments).out
    assert "2 results read from the journal" in cli(*arguments).out
    assert "different files" in cli(*arguments, "--output", tmp_path / "j").err


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--variables", 7], 3, "--limit models"),
        (["--variables", 0], 2, "1 or more"),
        (["--variables", 3, "--levels", "a=x:y"], 2, "numbers of levels"),
        (["--variables", 3, "--levels", "3,2"], 2, "Each of the 3 variables"),
        (["--variables", 3, "--workers", 0], 2, "1 or more"),
        (["--variables", 3, "--journal", "."], 2, "ordinary file"),
        (["--variables", 3, "--limit", "cells=4"], 3, "On the model [a][b][c]"),
        (["--variables", 6, "--timeout", 0.2], 3, "timeout"),
    ],
)
def test_refusals(cli, arguments, status, message):
    run = cli("census", *arguments)
    assert (run.status, run.out) == (status, "")
    assert message in run.err
