"""``polyface export``."""

import typer

from polyface.cli import polytope_inputs
from polyface.cli.running import Answer, command
from polyface.errors import InputError


@command(hull=True)
def export(
    context: typer.Context,
    source: polytope_inputs.SourceArgument,
    options: polytope_inputs.SourceOptions,
    to: polytope_inputs.ToOption = None,
) -> Answer:
    """Write a model's polytope, or a file's polyhedron, for cdd, lrs, Normaliz or PORTA."""
    chosen = polytope_inputs.file_type(to, context)
    if chosen is None:
        raise InputError("Say what to write: --to ine, ext, in, poi or ieq, or an --output with such a suffix.")
    polytope, model, _, notes = options.read(source)
    coordinates = model.coordinates.labels() if model else [name.text for name in polytope.coordinate_names()]
    return polytope_inputs.file_answer(polytope, notes, chosen, lambda: {"type": chosen, "coordinates": coordinates})
