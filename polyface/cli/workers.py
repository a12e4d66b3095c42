"""The options of commands that spread their work; pass them to `polyface.runtime.executors.open_executor`."""

from typing import Annotated

import typer

WorkersOption = Annotated[
    int | None, typer.Option("--workers", metavar="N", help="The number of local processes. Default: one a core.")
]
SchedulerOption = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]
