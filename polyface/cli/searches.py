"""The options of a long search for orbits, which ``facets --orbits`` and ``check --complete`` share."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from polyface.errors import InputError

CheckpointOption = Annotated[
    Path | None,
    typer.Option("--checkpoint", metavar="FILE", help="Save a long search for orbits here, and resume from it."),
]


@contextmanager
def executor_for(
    flag: str, searching: bool, checkpoint: Path | None, workers: int | None, scheduler: str | None
) -> Iterator[Executor | None]:
    """The executor that the options ask for, if any; without one, the search uses this process's threads."""
    spread = workers is not None or scheduler is not None
    if (spread or checkpoint) and not searching:
        raise InputError(f"--checkpoint, --workers and --scheduler belong to a search for orbits; add {flag}.")
    if not spread:
        yield None
        return
    from polyface.runtime.executors import open_executor

    with open_executor(workers=workers, scheduler=scheduler) as executor:
        yield executor
