"""Progress bars on a terminal, and silence anywhere else."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from polyface.limits import Advance, Reporter

_QUIET_SECONDS = 0.5


@contextmanager
def terminal_progress() -> Iterator[Reporter | None]:
    """A reporter that draws a bar on standard error for each stage that lasts, if that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )

    @contextmanager
    def report(description: str, total: int | None) -> Iterator[Advance]:
        shown_from = time.monotonic() + _QUIET_SECONDS
        task, done = None, 0

        def advance(steps: int) -> None:
            nonlocal task, done
            done += steps
            if task is not None:
                bars.update(task, completed=done)
            elif time.monotonic() > shown_from:
                task = bars.add_task(description, total=total, completed=done)

        try:
            yield advance
        finally:
            if task is not None:
                bars.remove_task(task)

    with bars:
        yield report
