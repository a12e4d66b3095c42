"""The peer's job for the volume topic."""

from collections.abc import Callable
from fractions import Fraction


def normaliz(points: list[list[int]]) -> Callable[[], object]:
    import PyNormaliz

    PyNormaliz.NmzSetNumberOfNormalizThreads(1)
    return lambda: str(Fraction(*PyNormaliz.NmzResult(PyNormaliz.NmzCone(polytope=points), "Volume")))
