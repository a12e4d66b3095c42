"""Normaliz's side of `benchmarks.characteristic`. It may run under another Python, so it imports nothing of ours."""

from fractions import Fraction


def _cone(**given):
    import PyNormaliz

    PyNormaliz.NmzSetNumberOfNormalizThreads(1)
    return PyNormaliz.Cone(**given)


def polar_volume(kind, rows, point):
    """J_C as the volume of the dual cone, graded by the homogenised point, in integers of any length.

    `kind` says what `rows` are to that cone: C's vertices are its "inequalities", and C's facets generate the "cone".
    """
    _cone(cone=[[1, 0], [1, 1]]).Multiplicity()

    def work():
        cone = _cone(**{kind: rows}, grading=[point])
        cone.Compute("Multiplicity", "NoGradingDenom", "BigInt")
        return str(Fraction(cone.Multiplicity()) * point[0] ** len(point))

    return work


def f_vector(vertex_rows):
    """From the vertices up to the facets."""
    _cone(cone=[[1, 0], [1, 1]]).FVector()
    return lambda: _cone(cone=vertex_rows).FVector()[1:-1]
