"""``polyface export``."""

from typing import Any

import typer

from polyface.cli import inputs, polytope_inputs
from polyface.cli.running import Answer, command
from polyface.errors import InputError


@command(hull=True)
def export(
    context: typer.Context,
    source: polytope_inputs.SourceArgument,
    levels: inputs.LevelsOption = None,
    to: polytope_inputs.ToOption = None,
    coordinates: polytope_inputs.CoordinatesOption = None,
    encoding: polytope_inputs.EncodingOption = None,
) -> Answer:
    """Write a model's polytope, or a file's polyhedron, for cdd, lrs, Normaliz or PORTA."""
    chosen = polytope_inputs.file_type(to, context)
    if chosen is None:
        raise InputError("Say what to write: --to ine, ext, in, poi or ieq, or an --output with such a suffix.")
    polyhedron, model, _, notes = polytope_inputs.read_source(source, levels, encoding, coordinates)

    def json() -> dict[str, Any]:
        names = model.coordinates.labels() if model else [name.text for name in polyhedron.coordinate_names()]
        return {"type": chosen, "coordinates": names}

    return polytope_inputs.file_answer(polyhedron, notes, chosen, json)
