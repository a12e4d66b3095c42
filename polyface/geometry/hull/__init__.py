"""Hull engines. Each lists the extreme rays of a pointed cone, which serves both facets and vertices."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Literal, NamedTuple, get_args

import numpy as np

from polyface.errors import unknown_name
from polyface.files import PathLike
from polyface.geometry import exact
from polyface.geometry.exact import IntMatrix
from polyface.geometry.hull import cdd_engine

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
    """The sorted primitive extreme rays of the cone {y : rows @ y >= 0}; the rows must have full column rank."""
    engine = _engine.get()
    rows = exact.integer_matrix(rows, rows.shape[1])
    if engine != "cdd" and rows.dtype != object and not (engine == "auto" and cdd_engine.is_small(rows)):
        from polyface.geometry.hull import direct_engine

        with suppress(OverflowError):
            return exact.sorted_rows(direct_engine.extreme_rays(exact.sorted_rows(rows)))
    return exact.sorted_rows(cdd_engine.extreme_rays(rows))


class RayOrbit(NamedTuple):
    """One extreme ray, and the number of rays in its orbit."""

    ray: tuple[int, ...]
    size: int


def ray_orbits(
    rows: IntMatrix,
    generators: Sequence[Sequence[int]],
    *,
    checkpoint: PathLike | None = None,
    executor: Executor | None = None,
) -> list[RayOrbit]:
    """The orbits of the extreme rays under the group that these permutations of the rows generate."""
    rays = extreme_rays(rows)
    unseen = {tight.tobytes(): ray for tight, ray in zip(exact.product(rays, rows.T) == 0, rays.tolist(), strict=True)}
    orbits = []
    while unseen:
        key, ray = unseen.popitem()
        orbit = [np.frombuffer(key, dtype=bool)]
        for tight in orbit:
            images = (tight[np.asarray(generator)] for generator in generators)
            orbit += [image for image in images if unseen.pop(image.tobytes(), None)]
        orbits.append(RayOrbit(tuple(ray), len(orbit)))
    return sorted(orbits, key=lambda orbit: (orbit.size, orbit.ray))
