import pytest

import polyface as pf


@pytest.fixture
def files(tmp_path):
    shapes = {
        "trips.ext": pf.travelling_salesman_polytope(6),
        "metric.ine": pf.metric_polytope(5),
        "square.ext": pf.cube(2).named("x y"),
        "empty.ine": pf.Polyhedron.from_inequalities([(-1, 0)]),
        "wedge.ine": pf.Polyhedron.from_inequalities([(0, 0, 1), (0, 1, -1)]),
    }
    for name, polyhedron in shapes.items():
        pf.write_polytope(polyhedron, tmp_path / name)
    return {name.partition(".")[0]: tmp_path / name for name in shapes}


def test_hull_gives_the_other_side_by_orbit(cli, files):
    trips = cli("hull", files["trips"], "--orbits", "--format", "json").json
    assert (trips["facet_count"], trips["group_order"], len(trips["vertices"])) == (100, 720, 60)
    assert ([orbit["size"] for orbit in trips["orbits"]], "facets" in trips) == ([15, 15, 10, 60], False)
    metric = cli("hull", files["metric"], "--orbits", "--format", "json").json
    assert (metric["vertex_count"], len(metric["facets"]), "vertices" in metric) == (32, 40, False)
    assert [(orbit["size"], max(orbit["vertex"])) for orbit in metric["orbits"]] == [(16, "0"), (16, "2/3")]
    assert cli("hull", files["empty"], "--orbits", "--format", "json").json["orbits"] == []


@pytest.mark.parametrize(("options", "more"), [([], []), (["--orbits"], ["--up-to-symmetry"])])
@pytest.mark.parametrize("name", ["trips", "wedge"])
def test_what_facets_prints_is_a_complete_file_of_claims(cli, files, tmp_path, name, options, more):
    claims, proof = tmp_path / "claims.txt", tmp_path / "proof.json"
    cli("facets", files[name], *options, "--output", claims)
    checked = cli(
        "check", files[name], "--file", claims, "--complete", *more, "--certificate", proof, "--format", "json"
    )
    assert (checked.json["holds"], checked.json["complete"]) == (True, True)
    assert cli("recheck", proof, "--format", "json").json["holds"]


def test_a_counterexample_is_a_point_or_a_direction(cli, files):
    answer = cli("check", files["wedge"], "s >= 1", "t <= 4", "--coordinates", "s,t", "--format", "json").json
    witnesses = [(claim["minimum"], claim["point"], claim["direction"]) for claim in answer["claims"]]
    assert (answer["coordinates"], witnesses) == (["s", "t"], [("-1", ["0", "0"], None), ("-inf", None, [1, 1])])


def test_the_choice_of_group(cli, files):
    def sizes(*arguments):
        return [orbit["size"] for orbit in cli("facets", *arguments, "--orbits", "--format", "json").json["orbits"]]

    by_name = [sizes("[ab][bc][ac]", "--group", name) for name in ("levels", "model", "full")]
    assert by_name == [[4, 4, 4, 4], [12, 4], [16]]
    assert sizes(files["square"], "--generator", "(x y)") == [2, 2]
    assert sizes(files["square"], "--generator", "(x y)", "--generator", "x -> 1 - x") == [4]


def test_a_search_on_a_file_takes_a_checkpoint_and_workers(cli, files, tmp_path):
    plain = cli("hull", files["trips"], "--orbits")
    assert cli("hull", files["trips"], "--orbits", "--checkpoint", tmp_path / "state", "--workers", 1) == plain
    assert (tmp_path / "state").exists()
    assert cli("hull", files["trips"], "--orbits", "--checkpoint", tmp_path / "state") == plain


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["facets", "--group", "full"], "add --orbits"),
        (["facets", "--orbits", "--group", "levels"], "is a model's"),
        (["facets", "--orbits", "--vary", "x"], "--vary needs a model"),
        (["hull", "--orbits", "--to", "ine"], "does not go with --orbits"),
        (
            ["check", "x >= 0", "--up-to-symmetry", "--group", "full", "--generator", "(x y)"],
            "does not go with --group",
        ),
        (["check", "m_1 >= 0"], "Unknown coordinate 'm_1'"),
    ],
)
def test_options_that_do_not_fit(cli, files, arguments, message):
    status, _, errors = cli(arguments[0], files["square"], *arguments[1:])
    assert status == 2
    assert message in errors


def test_the_function_of_a_cone_a_face_and_a_residue(cli, files):
    def answer(*arguments):
        return cli("characteristic", *arguments, "--form", "factored", "--format", "json").json

    assert answer(files["wedge"], "--point", "3,1")["value"] == "1/2"
    for option in ("--face", "--residue"):
        edge = answer(files["square"], option, "x <= 1", "--point", "1,1/3")
        assert (edge["value"], edge["dimension"], edge["lattice"]["coordinates"]) == ("9/2", 1, ["y"])
    assert answer("[ab]", "--residue", "m_ab >= 0", "--residue", "m_a >= 0")["denominator"] == "m_b (1 - m_b)"
