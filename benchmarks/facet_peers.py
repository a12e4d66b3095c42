"""The peers' jobs for hulls. Each is given integer rows, and returns a `summary` of the other description.

The rows are multiples of (1, v) for points, or with `inequalities` the forms that are non-negative on the polytope.
"""

import math
import resource
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction

Rows = list[list[int]]


def summary(rows: Sequence[Sequence[int]]) -> list[int]:
    """The number of rows and the sum of each column: cheap, and the same in any order."""
    return [len(rows), *(int(sum(column)) for column in zip(*rows, strict=True))]


def normaliz(rows: Rows, inequalities: bool = False) -> Callable[[], object]:
    import PyNormaliz

    PyNormaliz.NmzSetNumberOfNormalizThreads(1)

    def work() -> object:
        cone = PyNormaliz.Cone(**{"inequalities" if inequalities else "cone": rows})
        found = cone.ExtremeRays() if inequalities else cone.SupportHyperplanes()
        return lambda: summary(found)

    return work


def ppl(rows: Rows, inequalities: bool = False) -> Callable[[], object]:
    import ppl

    signal.signal(signal.SIGPROF, signal.SIG_DFL)  # PPL takes over the signal by which the harness stops a job.
    system = ppl.Constraint_System() if inequalities else ppl.Generator_System()
    for first, *rest in rows:
        form = ppl.Linear_Expression(rest, first if inequalities else 0)
        system.insert(form >= 0 if inequalities else ppl.point(form, first))

    def work() -> object:
        if inequalities:
            vertices = ppl.C_Polyhedron(system).minimized_generators()
            return lambda: summary([(vertex.divisor(), *vertex.coefficients()) for vertex in vertices])
        facets = ppl.C_Polyhedron(system).minimized_constraints()
        return lambda: summary([(facet.inhomogeneous_term(), *facet.coefficients()) for facet in facets])

    return work


def lrs(rows: Rows, inequalities: bool = False) -> Callable[[], object]:
    given = rows if inequalities else ([Fraction(entry, row[0]) for entry in row] for row in rows)
    header = f"case\n{'H' if inequalities else 'V'}-representation\nbegin\n{len(rows)} {len(rows[0])} rational\n"
    text = header + "".join(" ".join(map(str, row)) + "\n" for row in given) + "end\n"

    def work() -> object:
        seconds = math.ceil(signal.getitimer(signal.ITIMER_PROF)[0] - 0.05)  # The harness's timer counts no child.
        with tempfile.NamedTemporaryFile("w", suffix=".ine") as file:
            file.write(text)
            file.flush()
            run = subprocess.run(
                ["lrs", file.name],
                capture_output=True,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds)),
            )
        if run.returncode in (-signal.SIGKILL, -signal.SIGXCPU):
            signal.raise_signal(signal.SIGPROF)
        return lambda: summary(_lrs_rows(run.stdout.decode()))

    return work


def _lrs_rows(output: str) -> Rows:
    """The last matrix, since lrs starts again in wider integers after an overflow."""
    lines = output.rpartition("\nbegin\n")[2].partition("\nend")[0].splitlines()
    return [_primitive(map(Fraction, line.split())) for line in lines if line.strip() and not line.startswith("*")]


def cdd(rows: Rows) -> Callable[[], object]:
    import cdd.gmp

    points = cdd.gmp.matrix_from_array(rows, rep_type=cdd.RepType.GENERATOR)
    return lambda: summary(
        list(map(_primitive, cdd.gmp.copy_inequalities(cdd.gmp.polyhedron_from_matrix(points)).array))
    )


def _primitive(fractions: Iterable[Fraction]) -> list[int]:
    row = list(fractions)
    scale = math.lcm(*(entry.denominator for entry in row))
    integers = [entry.numerator * (scale // entry.denominator) for entry in row]
    divisor = math.gcd(*integers)
    return [entry // divisor for entry in integers]
