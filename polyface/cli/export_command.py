"""``polyface export``."""

import typer

from polyface.cli import inputs, polytope_inputs
from polyface.cli.running import Answer, command
from polyface.errors import InputError


@command(hull=True)
def export(
    context: typer.Context,
    source: inputs.ModelArgument,
    levels: inputs.LevelsOption = None,
    to: polytope_inputs.ToOption = None,
) -> Answer:
    """Write a model's polytope for cdd, lrs or Normaliz."""
    from polyface.io.exports import polytope_text

    chosen = polytope_inputs.file_type(to, context)
    if chosen is None:
        raise InputError("Say what to write: --to ine, ext or in, or an --output that ends in .ine, .ext or .in.")
    model = inputs.read_model(source, levels)
    contents = polytope_text(model, chosen)
    return Answer(
        json=lambda: {"type": chosen, "coordinates": model.coordinates.labels(), "contents": contents},
        text=lambda: contents,
    )
