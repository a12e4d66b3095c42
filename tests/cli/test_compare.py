"""``polyface compare``."""

import math
from fractions import Fraction

import pytest

MODELS = "[ab][bc][ac]", "[ab][bc]", "[abc]"


@pytest.fixture
def write(tmp_path):
    def written(name, counts):
        rows = [f"{cell // 4},{cell // 2 % 2},{cell % 2},{count}" for cell, count in enumerate(counts)]
        (tmp_path / name).write_text("\n".join(["a,b,c,count", *rows]))
        return tmp_path / name

    return written


@pytest.fixture
def table(write):
    return write("table.csv", [0, 1, 2, 1, 4, 1, 3, 0])


def test_json_keeps_the_order_given(cli, table):
    answer = cli("compare", table, *MODELS, "--format", "json").json
    rows = answer["models"]
    assert [(row["dimension"], row["face_dimension"]) for row in rows] == [(6, 5), (5, 5), (7, 5)]
    assert all(row["tolerance_met"] and row["error"] < 1e-6 for row in rows)
    assert rows[2]["bic"] == rows[2]["raftery_log_bayes_factor"] == 0
    for factor in answer["bayes_factors"]:
        first, second = rows[factor["first"]], rows[factor["second"]]
        assert factor["first"] == answer["best"]
        assert factor["log_constant"] == pytest.approx(first["log_limit_constant"] - second["log_limit_constant"])
        assert math.exp(factor["log_bayes_factor"]) == pytest.approx(
            first["posterior_probability"] / second["posterior_probability"]
        )


def test_d_is_an_exact_string(cli, table):
    (factor,) = cli("compare", table, *MODELS[1:], "--format", "json").json["bayes_factors"]
    assert math.log(Fraction(factor["constant"])) == pytest.approx(factor["log_constant"])


def test_the_prior_is_scaled_to_alpha(cli, table, write):
    def likelihood(*options):
        return cli("compare", table, MODELS[0], *options, "--format", "json").json["models"][0][
            "log_marginal_likelihood"
        ]

    assert likelihood("--prior", write("flat.csv", [7.5] * 8)) == pytest.approx(likelihood())
    assert likelihood("--prior", write("steep.csv", range(1, 9))) != pytest.approx(likelihood())


def test_text_with_the_formula_the_check_and_contrasts(cli, table, tmp_path):
    (contrast := tmp_path / "contrast.txt").write_text("1, -1, -1, 1, -1, 1, 1, -1\n")
    options = [*MODELS[::-1], "--formula", "--check", "--contrasts", contrast]
    run = cli("compare", table, *options)
    assert run.status == 0
    for words in ("is favoured", "D alone decides", "I(m, α) = Γ(", "Proposition 4.1: passed", "indeterminate"):
        assert words in run.out
    answer = cli("compare", table, *options, "--format", "json").json
    assert answer["contrasts"]["raftery_log_bayes_factor"] == pytest.approx(
        answer["models"][2]["raftery_log_bayes_factor"]
    )


def test_latex_compiles_with_odd_names(cli, tmp_path, typeset):
    path = tmp_path / "odd.csv"
    path.write_text("a_b,50%,count\n<38,x,3\n<38,y,0\n$,x,1\n$,y,5\n")
    run = cli("compare", path, '[a_b]["50%"]', '[a_b,"50%"]', "--formula", "--check", "--standalone")
    assert "favoured" in typeset(run.out)


def test_the_plot_is_written(cli, table, tmp_path):
    assert cli("compare", table, *MODELS, "--plot", tmp_path / "b.png").status == 0
    assert (tmp_path / "b.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["[abc]", "[ab]"], "leaves out c"),
        (["[abc]", "--alpha", "-1"], "positive"),
        (["[abc]", "--tolerance", "nan"], "tolerance"),
        (["[abc]", "--plot", "b.png"], "two or more"),
        (["[abc]", "[a][bc]", "--plot", "b.doc"], "picture"),
        (["[abc]", "--prior", "absent.csv"], "absent.csv"),
    ],
)
def test_bad_input_is_named(cli, table, arguments, message):
    run = cli("compare", table, *arguments)
    assert (run.status, message in run.err) == (2, True)
