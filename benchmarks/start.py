"""What a tiny job costs, which is nearly all imports; and reading and writing polytope files."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import ONE_THREAD, measure
from benchmarks.report import Options, Section

COMMANDS = [
    "--help",
    "hull square.ine",
    "model [ab][bc][ac]",
    "facets [ab][bc][ac]",
    "facets [ab][bc][ac] --orbits",
    "lattice [ab][bc][ac]",
    "characteristic [ab][bc][ac]",
    "check [ab] 'm_ab >= 0'",
    "verify [ab][bc]",
    "face table.csv [ab]",
    "compare table.csv [a][b] [ab]",
]
FIRST_CALLS = {
    "the facets of a 3-cube, from its points": lambda pf: pf.Polytope.from_points(_cube_points()).facets(),
    "the vertices of a square, from its inequalities": lambda pf: _square(pf).vertices(),
    "whether a point lies in that square": lambda pf: (1, 1) in _square(pf),
    "the volume of a 3-cube": lambda pf: pf.Polytope.from_points(_cube_points()).volume(),
    "the facets of [ab][bc][ac]": lambda pf: pf.Model("[ab][bc][ac]").polytope.facets(),
    "its f-vector": lambda pf: pf.Model("[ab][bc][ac]").polytope.lattice.f_vector(),
    "its orbits of facets": lambda pf: pf.facet_orbits("[ab][bc][ac]"),
}
TYPES = ("ext", "in", "poi")


def _cube_points():
    return [(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)]


def _square(polyface):
    return polyface.Polytope.from_inequalities([(0, 1, 0), (0, 0, 1), (2, -1, 0), (2, 0, -1)])


def command(program: list[str], line: str, folder: str):
    def work():
        subprocess.run([*program, *shlex.split(line)], cwd=folder, check=True, stdout=subprocess.DEVNULL)

    work()  # which leaves the bytecode and the kernels on disk, as for any user's second run
    return work


def first_call(name: str):
    import hypothesis  # noqa: F401 (as in a test file, where it comes first)

    import polyface

    return lambda: bool(FIRST_CALLS[name](polyface))


def write(variables: int, to: str, path: str):
    import polyface

    polytope = polyface.Model([[f"x{axis}"] for axis in range(variables)]).polytope
    assert len(polytope.vertex_rows) == 2**variables
    return lambda: polyface.write_polytope(polytope, path, to=to)


def read(path: str):
    from polyface import read_polyhedron

    return lambda: read_polyhedron(path).ambient_dimension


def run(options: Options) -> list[Section]:
    programs = [[sys.executable, "-m", "polyface"], *([[str(options.release)]] if options.release else [])]
    with tempfile.TemporaryDirectory() as folder:
        cached = ONE_THREAD | {
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": os.fspath(Path(folder, "bytecode")),
        }
        Path(folder, "square.ine").write_text("begin\n4 3 integer\n0 1 0\n0 0 1\n1 -1 0\n1 0 -1\nend\n")
        Path(folder, "table.csv").write_text("a,b,count\n0,0,3\n0,1,0\n1,0,2\n1,1,4\n")
        commands = [
            [f"`{line}`", *(measure(command, program, line, folder, environment=cached) for program in programs)]
            for line in COMMANDS
        ]
        calls = [[name, measure(first_call, name, environment=cached)] for name in FIRST_CALLS]
        files = []
        for variables, to in ((variables, to) for to in TYPES for variables in (14, 17)):
            path = Path(folder, f"cube.{to}")
            written = measure(write, variables, to, str(path), repeats=1)
            size = f"{path.stat().st_size / 2**20:.1f} MB"
            files.append([f"`.{to}`", f"{2**variables:,}", size, written, measure(read, str(path), repeats=1)])
    timed = "Whole commands, with bytecode and kernels on disk. The square has four rows, and the table four cells."
    deadline = "The first call of a process that has imported Hypothesis and polyface. Its default deadline is 0.2 s."
    return [
        Section("Tiny commands", timed, ["command", "polyface", "release 0.1.0"][: 1 + len(programs)], commands),
        Section("A first call in a property-based test", deadline, ["call", "time"], calls),
        Section("Polytope files", "The vertices of a cube.", ["type", "rows", "size", "writing", "reading"], files),
    ]
