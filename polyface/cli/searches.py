"""The options of a search for orbits, which ``facets``, ``hull`` and ``check`` share."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from polyface.errors import InputError

CheckpointOption = Annotated[
    Path | None,
    typer.Option("--checkpoint", metavar="FILE", help="Save a long search for orbits here, and resume from it."),
]
GroupOption = Annotated[
    Literal["model", "levels", "full"] | None,
    typer.Option("--group", help="Permute levels and variables, or levels alone; or use every symmetry."),
]
GeneratorsOption = Annotated[
    list[str] | None,
    typer.Option("--generator", metavar="MAP", help='One of your own group\'s, such as "(x y)" or "x -> 1 - x".'),
]


def chosen_group(flag: str, is_used: bool, group: str | None, generators: list[str] | None) -> str | list[str] | None:
    """The group that the options ask for, as `symmetry_group` takes it."""
    if group and generators:
        raise InputError("--generator makes a group of its own, so it does not go with --group.")
    if (group or generators) and not is_used:
        raise InputError(f"{'--group' if group else '--generator'} chooses the symmetries for orbits; add {flag}.")
    return group or generators or None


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
