"""Hull engines. Each lists the extreme rays of a pointed cone, which serves both facets and vertices."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, get_args

from polyface.errors import unknown_name
from polyface.geometry import exact
from polyface.geometry.exact import IntMatrix
from polyface.geometry.hull import cdd_engine

Engine = Literal["auto", "cdd"]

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
    return exact.sorted_rows(cdd_engine.extreme_rays(rows))
