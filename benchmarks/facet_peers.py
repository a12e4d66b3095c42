"""The peers' jobs for the facets topic. Each is given the rows (1, v) of the vertices, and returns a `summary`."""

import signal
from collections.abc import Callable, Sequence
from fractions import Fraction
from math import gcd, lcm

Rows = list[list[int]]


def summary(facets: Sequence[Sequence[int]]) -> list[int]:
    """The number of facets and the sum of each coefficient: cheap, and the same in any order."""
    return [len(facets), *(int(sum(column)) for column in zip(*facets, strict=True))]


def normaliz(rows: Rows) -> Callable[[], object]:
    import PyNormaliz

    PyNormaliz.NmzSetNumberOfNormalizThreads(1)
    return lambda: summary(PyNormaliz.Cone(cone=rows).SupportHyperplanes())


def ppl(rows: Rows) -> Callable[[], object]:
    import ppl

    signal.signal(signal.SIGPROF, signal.SIG_DFL)  # PPL takes over the signal by which the harness stops a job.
    points = ppl.Generator_System()
    for row in rows:
        points.insert(ppl.point(ppl.Linear_Expression(row[1:], 0)))

    def work() -> object:
        facets = ppl.C_Polyhedron(points).minimized_constraints()
        return summary([(facet.inhomogeneous_term(), *facet.coefficients()) for facet in facets])

    return work


def cdd(rows: Rows) -> Callable[[], object]:
    import cdd.gmp

    points = cdd.gmp.matrix_from_array(rows, rep_type=cdd.RepType.GENERATOR)
    return lambda: summary(
        list(map(_primitive, cdd.gmp.copy_inequalities(cdd.gmp.polyhedron_from_matrix(points)).array))
    )


def _primitive(row: Sequence[Fraction]) -> list[int]:
    scale = Fraction(lcm(*(entry.denominator for entry in row)), gcd(*(entry.numerator for entry in row)))
    return [int(entry * scale) for entry in row]
