"""The ``polyface`` command."""

import gc
import os
import sys
from typing import Annotated

import typer

from polyface import limits
from polyface.cli import (
    build_command,
    census_command,
    characteristic_command,
    check_command,
    compare_command,
    draw_command,
    export_command,
    face_command,
    facets_command,
    family_command,
    fit_command,
    hull_command,
    lattice_command,
    model_command,
    programme_commands,
    recheck_command,
    search_command,
    streams,
    verify_command,
    volume_command,
)
from polyface.cli.running import Status

app = typer.Typer(
    help="The exact geometry of hierarchical log-linear models, and of any rational polyhedron.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # rich would read the model [ab] as markup
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"polyface {version('polyface')}", flush=True)
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")] = False,
) -> None:
    pass


# Command modules import the mathematics inside their functions, so that --help is instant.
for command in (
    face_command.face,
    fit_command.fit,
    compare_command.compare,
    compare_command.posterior,
    search_command.search,
    model_command.model,
    facets_command.facets,
    family_command.family,
    lattice_command.lattice,
    characteristic_command.characteristic,
    verify_command.verify,
    check_command.check,
    recheck_command.recheck,
    census_command.census,
    hull_command.hull,
    build_command.build,
    volume_command.volume,
    programme_commands.minimise,
    programme_commands.contains,
    draw_command.draw,
    export_command.export,
):
    settings = check_command.CONTEXT_SETTINGS if command is check_command.check else None
    summary = str(command.__doc__).partition("\n")[0]  # or the list of commands would cut it short
    app.command(no_args_is_help=True, context_settings=settings, short_help=summary)(command)


def main() -> None:
    """Run the command line."""
    # Each thread of OpenBLAS reserves tens of megabytes as it loads, and under a cap on memory it may retry for ever.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # Imports and long answers make many objects and no cycles, so collecting them is waste.
    streams.occupy_closed_descriptors()
    limits.ends_the_process.set(True)
    try:
        app(prog_name="polyface")
    except OSError as error:  # from --help or --version; a command reports its own
        streams.abandon(sys.stdout)
        streams.print_message(f"Cannot write the answer: {error.strerror}.")
        sys.exit(Status.BAD_INPUT)
