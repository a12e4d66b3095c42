"""``polyface export``."""

import typer

from polyface.cli import inputs, polytope_inputs
from polyface.cli.running import Answer, command
from polyface.errors import InputError


@command(hull=True)
def export(
    context: typer.Context,
    source: polytope_inputs.SourceArgument,
    levels: inputs.LevelsOption = None,
    structural_zeros: inputs.ZerosOption = None,
    to: polytope_inputs.ToOption = None,
    coordinates: polytope_inputs.CoordinatesOption = None,
    encoding: polytope_inputs.EncodingOption = None,
) -> Answer:
    """Write a model's polytope, or a file's polyhedron, for cdd, lrs, Normaliz or PORTA."""
    chosen = polytope_inputs.file_type(to, context)
    if chosen is None:
        raise InputError("Say what to write: --to ine, ext, in, poi or ieq, or an --output with such a suffix.")
    if read := polytope_inputs.read_if_file(source, levels, encoding, coordinates, structural_zeros):
        keys = {"type": chosen, "coordinates": [name.text for name in read.polytope.coordinate_names()]}
        return polytope_inputs.file_answer(read.polytope, read.notes, chosen, lambda: keys)
    model = inputs.with_zeros(inputs.read_model(source, levels), structural_zeros)
    return polytope_inputs.file_answer(
        model.polytope, (), chosen, lambda: {"type": chosen, "coordinates": model.coordinates.labels()}
    )
