"""Every command that writes LaTeX takes a caption and a label, and leaves out its prose when asked."""

import shlex

import pytest

TITANIC = "example:titanic Class*Age+Survived"


@pytest.mark.parametrize(
    "command",
    [
        "model [ab] --matrix design",
        "facets [ab]",
        "facets [ab] --orbits",
        "check [ab] m_ab>=0",
        "verify [ab]",
        "characteristic [ab]",
        "census --variables 2",
        "lattice [ab]",
        "family [ab][bc] --vary c",
        f"face {TITANIC} --fitted",
        f"fit {TITANIC}",
        f"compare {TITANIC} Class+Age+Survived",
    ],
    ids=lambda command: command.replace(TITANIC, "TABLE"),
)
def test_a_fragment_has_its_caption_and_no_prose(cli, command):
    status, out, err = cli(*shlex.split(command), "--fragment", "--caption", "50% of all", "--label", "tab:mine")
    assert status == 0, err
    assert out.count(r"\caption{50\% of all}\label{tab:mine}") == 1
    assert r"\toprule" in out
    assert all(block.startswith(("\\begin", "{")) for block in out.split("\n\n"))


def test_a_caption_does_not_go_with_json(cli):
    status, _, err = cli("facets", "[ab]", "--caption", "Facets", "--format", "json")
    assert status == 2
    assert "--caption writes LaTeX" in err
