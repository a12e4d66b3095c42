"""The census as a user runs it, and its hulls beside the peers'."""

import tempfile
from pathlib import Path

from benchmarks import census_peers
from benchmarks.harness import measure
from benchmarks.report import Options, Section, speedup

WARM_UP = "(a + b + c + d + e)^2"


def whole_census(variables: int, levels: int, workers: int):
    from polyface import census
    from polyface.runtime.executors import open_executor

    def work():
        with tempfile.TemporaryDirectory() as folder, open_executor(workers=workers) as executor:
            return census(variables, levels, journal=Path(folder, "journal.jsonl"), executor=executor).to_json()

    return work


def facet_counts(polytopes: list[list[list[int]]]):
    from polyface import Model, Polytope

    Model(WARM_UP).polytope.unsplit().facets("direct")
    return lambda: [len(Polytope.from_points(row[1:] for row in rows).facets()) for rows in polytopes]


def hulls(options: Options) -> Section:
    from polyface import all_models

    polytopes = [model.polytope.vertex_rows.tolist() for model in all_models(5)]
    ours = measure(facet_counts, polytopes)
    rows, ratios = [["polyface", f"{sum(ours.result):,}", ours, ""]], {}
    for name in ("Normaliz", "PPL"):
        peer = measure(census_peers.facet_counts, name.lower(), polytopes, cap=options.cap, python=options.peer_python)
        assert not peer.finished or peer.result == ours.result
        rows.append([name, f"{sum(peer.result):,}" if peer.finished else "", peer, speedup(ours, peer)])
        ratios[f"180 hulls, against {name}"] = peer.cpu / ours.cpu
    method = "The facets of all 180 models, from their unsplit vertices. The programs agree on every model's count."
    return Section("Five binary variables", method, ["program", "facets", "CPU time", "our speed-up"], rows, ratios)


def censuses() -> Section:
    rows = []
    for variables, levels, workers in [(5, 2, 2), (5, 3, 2), (6, 2, 1), (6, 2, 2)]:
        ours = measure(whole_census, variables, levels, workers, repeats=1)
        assert ours.result["counterexample_count"] == 0
        decided = [f"{sum(counts.values()):,}" for counts in ours.result["decided_by"].values()]
        rows.append([variables, levels, workers, *decided, ours, f"{ours.wall:.3g} s", f"{ours.megabytes:.0f} MB"])
    method = (
        "`census` with a journal, from listing the models to the last result, the workers' start included. "
        "CPU time is over all processes, and memory is that of the largest."
    )
    header = ["variables", "levels", "workers", "by facets", "by witness", "cited", "CPU time", "wall time", "memory"]
    return Section("Whole censuses", method, header, rows)


def run(options: Options) -> list[Section]:
    return [hulls(options), censuses()]
