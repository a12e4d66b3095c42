"""Hull engines. Each lists the extreme rays of a pointed cone, which serves both facets and vertices."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from polyface import exact
from polyface.errors import InputError, unknown_name
from polyface.exact import IntMatrix
from polyface.geometry.hull import cdd_engine
from polyface.geometry.hull.ray_orbits import RayOrbit, as_symmetries, partition
from polyface.geometry.symmetry import Configuration, PermutationGroup
from polyface.runtime.files import PathLike

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from polyface.geometry.hull.known_rays import KnownRays

__all__ = ["Engine", "RayOrbit", "extreme_rays", "ray_orbits", "using_engine"]

Engine = Literal["auto", "cdd", "direct", "symmetric"]

_engine: ContextVar[Engine] = ContextVar("polyface.engine", default="auto")


@contextmanager
def using_engine(engine: Engine | None) -> Iterator[Engine]:
    """Send every hull inside the block to this engine, and yield its name. None keeps the one in force."""
    if engine is not None and engine not in get_args(Engine):
        raise unknown_name("engine", engine, get_args(Engine))
    token = _engine.set(engine or _engine.get())
    try:
        yield _engine.get()
    finally:
        _engine.reset(token)


def extreme_rays(rows: IntMatrix) -> IntMatrix:
    """The sorted primitive extreme rays of the cone {y : rows @ y >= 0}; the rows must have full column rank.

    Examples
    --------
    >>> extreme_rays(np.array([[1, 0, 0], [1, 2, 0], [1, 0, 2], [1, 1, 1]])).tolist()
    [[0, 0, 1], [0, 1, 0], [2, -1, -1]]
    """
    found = _solve(_cone(rows), _engine.get(), listing=True)
    return exact.sorted_rows(found) if isinstance(found, np.ndarray) else found.all_rays()


def ray_orbits(
    rows: IntMatrix,
    generators: Sequence[Sequence[int]],
    *,
    checkpoint: PathLike | None = None,
    executor: Executor | None = None,
) -> list[RayOrbit]:
    """The orbits of the extreme rays of {y : rows @ y >= 0}, smallest first, each with an arbitrary member.

    Parameters
    ----------
    generators
        Permutations of the rows that linear maps bring about. The orbits are those of the group they generate.
    checkpoint
        A file in which the search saves its state, and from which it resumes.
    executor
        Where to explore orbits. This and `checkpoint` need the symmetric engine, and make the default choose it.

    Examples
    --------
    >>> square = np.array([[1, 0, 0], [1, 0, 1], [1, 1, 0], [1, 1, 1]])
    >>> [orbit.size for orbit in ray_orbits(square, [[1, 0, 3, 2]])]
    [1, 1, 2]
    """
    engine = _engine.get()
    if checkpoint is not None or executor is not None:
        if engine in ("cdd", "direct"):
            raise InputError(f"The {engine} engine can neither save a checkpoint nor use workers; symmetric can.")
        engine = "symmetric"
    cone = _cone(rows)
    symmetries = as_symmetries(generators, rows, cone)
    found = _solve(cone, engine, listing=False, checkpoint=checkpoint, executor=executor)
    if isinstance(found, np.ndarray):
        orbits = partition(exact.sorted_rows(found), cone.rows, symmetries)
    else:
        parts = found.split(PermutationGroup.generated_by(symmetries, len(cone.rows), cone.basis))
        orbits = list(map(RayOrbit, map(tuple, found.rays(found.slacks(parts)).tolist()), parts.values()))
    return sorted(orbits, key=lambda orbit: (orbit.size, orbit.ray))


def _cone(rows: IntMatrix) -> Configuration:
    """The distinct rows, sorted, so that nothing depends on the order they came in."""
    rows = exact.sorted_rows(exact.integer_matrix(rows, rows.shape[1]))
    if exact.rank(rows) < rows.shape[1]:
        raise InputError("The rows do not have full column rank: their cone holds a line, and has no extreme ray.")
    return Configuration(np.delete(rows, np.flatnonzero((rows[1:] == rows[:-1]).all(axis=1)), axis=0))


def _solve(
    cone: Configuration,
    engine: Engine,
    listing: bool,
    checkpoint: PathLike | None = None,
    executor: Executor | None = None,
) -> IntMatrix | KnownRays:
    """The rays, or their orbits under all the linear symmetries, whichever the engine gives."""
    rows = cone.rows
    if not rows.size:
        return rows[:0]
    if engine != "cdd" and rows.dtype != object and not (engine == "auto" and cdd_engine.is_small(rows)):
        from polyface.geometry.hull import choice  # This imports numba, which takes longer than a small hull.

        with suppress(OverflowError):
            return choice.solve(cone, engine, listing, checkpoint, executor)
    return cdd_engine.extreme_rays(rows)
