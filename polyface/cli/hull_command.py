"""``polyface hull``."""

from __future__ import annotations

import typer

from polyface.cli import polytope_inputs
from polyface.cli.running import Answer, command


@command(latex=True, hull=True)
def hull(
    context: typer.Context,
    file: polytope_inputs.FileArgument,
    to: polytope_inputs.ToOption = None,
    coordinates: polytope_inputs.CoordinatesOption = None,
    encoding: polytope_inputs.EncodingOption = None,
) -> Answer:
    """Find the vertices, rays, lines, facets and equations of the polyhedron in a file."""
    from polyface.io.polytope_files import read_polytope_file

    chosen = polytope_inputs.file_type(to, context)
    read = read_polytope_file(file, encoding=encoding, names=coordinates)
    polytope, echo = read.polytope, polytope_inputs.echo(file, read)
    keys = {"notes": list(read.notes)}
    if chosen:
        return polytope_inputs.file_answer(polytope, read.notes, chosen, lambda: polytope.to_json() | keys)
    return Answer(
        json=lambda: polytope.to_json() | keys, text=lambda: f"{echo}\n{polytope.text()}", latex=polytope.latex
    )
