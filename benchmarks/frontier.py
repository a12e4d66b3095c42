"""Polytopes whose facets can be found only by orbit."""

import os
from collections.abc import Callable
from itertools import combinations, product

from benchmarks.facets import Levels, Terms, binary, warm_up
from benchmarks.harness import ONE_THREAD, measure
from benchmarks.report import Options, Section

_CAP = 1800
_ALL_CORES = ONE_THREAD | {"NUMBA_NUM_THREADS": str(os.cpu_count())}

CASES = [binary("K4,4", product("abcd", "efgh"), 36_391_264), binary("K7", combinations("abcdefg", 2), 217_093_472)]


def by_orbit(terms: Terms, levels: Levels) -> Callable[[], object]:
    from polyface import Model, facet_orbits

    def work() -> object:
        sizes = [orbit.size for orbit in facet_orbits(Model(terms, levels))]
        return len(sizes), sum(sizes)

    warm_up()
    return work


def run(options: Options) -> list[Section]:
    rows = []
    for case in CASES:
        found = measure(by_orbit, case.terms, case.levels, cap=_CAP)
        if found.finished:
            orbits, facets = found.result
            assert facets == case.facet_count, case.name
            shared = measure(by_orbit, case.terms, case.levels, cap=2 * _CAP, environment=_ALL_CORES)
            assert shared.result == found.result, case.name
            rows.append([case.name, f"{facets:,}", orbits, found, f"{found.megabytes:.0f} MB", f"{shared.wall:.3g} s"])
        else:
            rows.append([case.name, "not finished", "", found, "", ""])
    method = (
        "`facet_orbits(Model(...))` on one thread with the kernels loaded, until the list is proved complete, or for "
        f"{_CAP // 60} minutes. Orbits are under the model's group. No peer is run: they list every facet."
    )
    header = ["model", "facets", "orbits", "polyface", "its memory", "wall time on all cores"]
    return [Section("By orbit", method, header, rows)]
