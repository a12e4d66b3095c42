"""``polyface hull``."""

from __future__ import annotations

from typing import Annotated

import typer

from polyface.cli import polytope_inputs
from polyface.cli.running import Answer, command


@command(latex=True, hull=True)
def hull(
    context: typer.Context,
    file: Annotated[str, typer.Argument(metavar="FILE", help="An .ine or .ext file, as cdd and lrs use.")],
    to: polytope_inputs.ToOption = None,
    encoding: polytope_inputs.EncodingOption = None,
) -> Answer:
    """Find the vertices, facets and equations of the polytope in a file."""
    from polyface.io.exports import polytope_text
    from polyface.io.polytope_files import read_polytope_file

    chosen = polytope_inputs.file_type(to, context)
    read = read_polytope_file(file, encoding=encoding)
    polytope, echo = read.polytope, polytope_inputs.echo(file, read)
    keys = {"notes": list(read.notes)}
    if chosen:
        contents = polytope_text(polytope, chosen)
        return Answer(json=lambda: {**polytope.to_json(), **keys, "contents": contents}, text=lambda: contents)
    return Answer(
        json=lambda: polytope.to_json() | keys, text=lambda: f"{echo}\n{polytope.text()}", latex=polytope.latex
    )
