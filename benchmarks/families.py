"""Whole families of models through the command, beside a release's search for the orbits of one table."""

import json
import resource
import signal
import subprocess
import sys

from benchmarks.harness import Measurement, measure
from benchmarks.report import Options, Section

TRIANGLE = "[ab][bc][ac]"
OURS = [sys.executable, "-m", "polyface"]
FAMILIES = [
    (TRIANGLE, "a=3,b=4"),
    (TRIANGLE, "a=3,b=5"),
    (TRIANGLE, "a=4,b=4"),
    (TRIANGLE, "a=3,b=6"),
    (TRIANGLE, "a=2,b=12"),
    ("[ab][bc][cd][ad]", "a=3,b=3,d=3"),
    ("(a+b+c+d+e)^2", "a=2"),
]
TABLES = ["a=3,b=5,c=7", "a=4,b=4,c=6", "a=3,b=4,c=20", "a=2,b=2,c=60"]
_CAP = 30


def _capped():
    resource.setrlimit(resource.RLIMIT_CPU, (_CAP, _CAP))


def command(program: list[str], arguments: list[str], keys: list[str]):
    def run():
        done = subprocess.run([*program, *arguments, "--format", "json"], capture_output=True, preexec_fn=_capped)
        if done.returncode == -signal.SIGKILL:
            return None
        done.check_returncode()
        answer = json.loads(done.stdout)
        return {key: len(answer[key]) if isinstance(answer[key], list) else answer[key] for key in keys}

    # This fills the cache of compiled kernels.
    subprocess.run([*program, "facets", TRIANGLE, "--levels", "a=3,b=4,c=5", "--orbits"], capture_output=True)
    return run


def orbits(program: list[str], levels: str) -> Measurement:
    arguments = ["facets", TRIANGLE, "--levels", levels, "--orbits"]
    return measure(command, program, arguments, ["facet_count", "orbits"], repeats=1)


def families(yardstick: Measurement | None) -> Section:
    rows = []
    for terms, levels in FAMILIES:
        keys = ["chamber_count", "ray_count", "kinds", "most_levels"]
        ours = measure(command, OURS, ["family", terms, "--levels", levels, "--vary", "c", "--kinds"], keys, repeats=1)
        share = f"{ours.cpu / yardstick.cpu:.2f}" if yardstick else ""
        sizes = [f"{ours.result[key]:,}" for key in keys]
        rows.append([f"`{terms}`", levels, *sizes, ours, f"{ours.megabytes:.0f} MB", share])
    method = (
        "`polyface family --vary c --kinds` on one thread, from the start of the process to the end of its output. "
        "The last column divides the time by that of the release's `facets --orbits` on the single table 3x5x7."
    )
    header = ["model", "levels", "chambers", "rays", "kinds", "most levels", "CPU time", "memory", "against 3x5x7"]
    return Section("Every number of levels", method, header, rows)


def tables(released: dict[str, Measurement]) -> Section:
    rows = []
    for levels in TABLES:
        ours, theirs = orbits(OURS, levels), released.get(levels)
        assert not (theirs and theirs.result) or theirs.result == ours.result
        shown = "" if theirs is None else theirs if theirs.result else f"> {_CAP} s"
        rows.append([levels, *(f"{count:,}" for count in ours.result.values()), ours, shown])
    method = (
        f"`polyface facets {TRIANGLE} --orbits`, timed in the same way. The release takes a hull, and is stopped after "
        f"{_CAP} CPU seconds. Where it finishes, the two agree on the numbers of facets and of orbits."
    )
    return Section("One table with many levels", method, ["levels", "facets", "orbits", "CPU time", "release"], rows)


def run(options: Options) -> list[Section]:
    released = {}
    if options.release:
        released = {levels: orbits([str(options.release)], levels) for levels in TABLES}
    yardstick = released.get(TABLES[0])
    return [families(yardstick if yardstick and yardstick.result else None), tables(released)]
