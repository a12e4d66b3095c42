"""Files that release 0.1.0 wrote, byte for byte. They must keep opening, so never write them again."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import polyface

MOST = 7


def small(model):
    return model.dimension <= MOST


@pytest.fixture
def stored(tmp_path):
    return lambda name: Path(shutil.copy(Path(__file__).with_name(name), tmp_path))


def test_a_face_certificate(cli, stored):
    run = cli("recheck", stored("face-certificate-1.json"))
    assert run.status == 0
    assert "dimension 17, with 28 cells" in run.out


def test_a_claim_certificate(stored):
    outcome = polyface.recheck(stored("claim-certificate-1.json"))
    assert outcome.holds
    proved = ["dimension 6", "facet of dimension 5", "face of dimension 1", "is violated", "facet of dimension 5"]
    assert all(words in str(statement) for words, statement in zip(proved, outcome.statements, strict=True))


def test_an_unfinished_census_journal(stored):
    journal = stored("census-journal-1.jsonl")
    before = journal.read_bytes()
    with ThreadPoolExecutor(1) as executor:
        resumed, fresh = (polyface.census(4, journal=file, executor=executor) for file in (journal, None))
    assert resumed.to_json() == fresh.to_json() | {"resumed_count": 10}
    assert journal.read_bytes().startswith(before)
    assert len(journal.read_bytes().splitlines()) == 1 + 20


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the digest is of Python 3.11's compiled code")
def test_the_journal_of_an_unchanged_conjecture(stored):
    with ThreadPoolExecutor(1) as executor:
        found = polyface.sweep(small, 4, journal=stored("sweep-journal-1.jsonl"), exhaustive=True, executor=executor)
    assert (found.resumed_count, len(found.outcomes), str(found.counterexample)) == (16, 28, "[ab][ac][ad][bc]")


def test_an_unfinished_hull_checkpoint(stored):
    """It holds the cut polytope of K7 with one orbit unexplored, and that orbit's cone, half solved."""
    checkpoint = stored("hull-checkpoint-1.json")
    assert [len(cone["waiting"]) for cone in json.loads(checkpoint.read_text())["cones"]] == [1, 5]
    model = polyface.Model("(a+b+c+d+e+f)^2")
    for _ in ("resumed", "finished"):
        orbits = polyface.facet_orbits(model, checkpoint=checkpoint)
        assert (orbits.facet_count, len(orbits)) == (116_764, 24)
