"""``polyface volume``."""

from __future__ import annotations

from typing import Annotated

import typer

from polyface.cli import inputs, operands, polytope_inputs
from polyface.cli.running import Answer, command


@command(latex=True, hull=True)
def volume(
    source: polytope_inputs.SourceArgument,
    levels: inputs.LevelsOption = None,
    centroid: Annotated[bool, typer.Option("--centroid", help="Find the centre of mass too.")] = False,
    encoding: polytope_inputs.EncodingOption = None,
) -> Answer:
    """Find the exact volume of a polytope, both Euclidean and in the unit of its affine hull's lattice."""
    from polyface.geometry.answers import Measures

    read = operands.read_operands([source], levels, encoding)
    measures = Measures(read[0].polyhedron, with_centroid=centroid)
    return Answer.of(measures, operands.heading(read), keys={"notes": operands.notes(read)})
